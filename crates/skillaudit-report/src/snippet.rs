//! A finding's source lines, cut to size, with the flagged part set apart.

use skillaudit_model::{Finding, printable};

use crate::text::clip;

/// Longer flagged passages keep their head and their last lines.
const MOST_LINES: usize = 12;

/// One line of source: printable, without tabs, and not yet escaped for any format.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Line {
    pub(crate) number: u32,
    pub(crate) before: String,
    pub(crate) flagged: String,
    pub(crate) after: String,
    /// Whether lines were left out above this one.
    pub(crate) follows_gap: bool,
}

/// The lines of a finding, each of about `width` characters at most.
pub(crate) fn lines(finding: &Finding, width: usize) -> Vec<Line> {
    let (text, first_line, start, end) = match &finding.context {
        Some(context) => (&context.text, context.first_line, context.start as usize, context.end as usize),
        None => (&finding.excerpt, finding.line, 0, finding.excerpt.len()),
    };
    let mut offset = 0;
    let mut parts = Vec::new();
    for (index, whole) in text.split_inclusive('\n').enumerate() {
        let line = whole.trim_end_matches(['\n', '\r']);
        let from = line.floor_char_boundary(start.saturating_sub(offset));
        let to = line.floor_char_boundary(end.saturating_sub(offset)).max(from);
        let from = to - line[from..to].trim_start_matches([' ', '\t']).len();
        parts.push((first_line.saturating_add(index as u32), &line[..from], &line[from..to], &line[to..]));
        offset += whole.len();
    }
    let has_text = |(_, before, flagged, after): &(u32, &str, &str, &str)| {
        [before, flagged, after].iter().any(|part| !part.trim().is_empty())
    };
    parts.truncate(parts.iter().rposition(has_text).map_or(0, |last| last + 1));
    parts.drain(..parts.iter().position(has_text).unwrap_or(0));
    if parts.len() > MOST_LINES {
        let first_flagged = parts.iter().position(|(_, _, flagged, _)| !flagged.is_empty()).unwrap_or(0);
        parts.drain(..first_flagged.saturating_sub(2));
    }
    if parts.len() > MOST_LINES {
        parts.drain(MOST_LINES - 3..parts.len() - 3);
    }
    let blank = |text: &str| text.len() - text.trim_start_matches([' ', '\t']).len();
    let indents = parts
        .iter()
        .filter(|part| has_text(part))
        .map(|(_, before, flagged, after)| blank(if before.is_empty() && flagged.is_empty() { after } else { before }));
    let indent = indents.min().unwrap_or(0);

    let mut previous = None;
    let lines = parts.into_iter().map(|(number, before, flagged, after)| {
        let follows_gap = previous.replace(number).is_some_and(|previous: u32| number - previous > 1);
        let (before, after) = if flagged.is_empty() {
            (String::new(), [before, after].concat())
        } else {
            (before.to_owned(), after.to_owned())
        };
        let dedent = |text: &str| shown(&text[indent.min(blank(text))..]);
        let (before, after) =
            if flagged.is_empty() { (before, dedent(&after)) } else { (dedent(&before), shown(&after)) };
        fit(Line { number, before, flagged: shown(flagged), after, follows_gap }, width)
    });
    lines.collect()
}

fn shown(text: &str) -> String {
    printable(text).replace('\t', "    ")
}

/// Gives the room to the flagged part first.
fn fit(mut line: Line, width: usize) -> Line {
    let length = |text: &str| text.chars().count();
    let before = length(&line.before);
    let room_before = width.saturating_sub(length(&line.flagged) + length(&line.after)).max(width / 4);
    if before > room_before && before + length(&line.flagged) > width {
        line.before = std::iter::once('…').chain(line.before.chars().skip(before - room_before + 1)).collect();
    }
    let room = width.saturating_sub(length(&line.before));
    if length(&line.flagged) > room {
        line.after.clear();
    }
    line.flagged = clip(&line.flagged, room).into_owned();
    line.after = clip(&line.after, room.saturating_sub(length(&line.flagged))).into_owned();
    line
}

#[cfg(test)]
mod tests {
    use skillaudit_model::Context;

    use super::*;

    fn cut(text: &str, start: u32, end: u32, width: usize) -> Vec<String> {
        let mut finding = Finding::default();
        finding.context = Some(Context { first_line: 7, text: text.to_owned(), start, end });
        let show = |line: &Line| format!("{} {}[{}]{}", line.number, line.before, line.flagged, line.after);
        lines(&finding, width).iter().map(show).collect()
    }

    #[test]
    fn common_indentation_and_blank_edges_go() {
        assert_eq!(cut("\r\n  if a:\r\n    run(x)\r\n\r\n", 15, 18, 80), ["8 []if a:", "9   [run](x)"]);
    }

    #[test]
    fn the_flagged_part_of_a_long_line_stays_in_view() {
        let text = format!("{}bad{}", "a".repeat(500), "z".repeat(500));
        assert_eq!(cut(&text, 500, 503, 20), ["7 …aaaa[bad]zzzzzzzzzzz…"]);
    }

    #[test]
    fn offsets_that_make_no_sense_do_not_panic() {
        assert_eq!(cut("é", 1, 900, 80), ["7 [é]"]);
        assert_eq!(cut("ab", 2, 1, 80), ["7 []ab"]);
    }

    #[test]
    fn a_long_passage_keeps_its_ends() {
        let cut = cut(&"x\n".repeat(100), 0, 200, 80);
        assert_eq!((cut.len(), cut[0].as_str(), cut[11].as_str()), (MOST_LINES, "7 [x]", "106 [x]"));
    }
}
