use std::ops::Range;

use crate::text::ByteSet;

/// Longer runs of words are cut at a space, so that work stays in step with the input.
const LONGEST: usize = 1500;
/// What may end a sentence or a quotation. The last two start the stops of Chinese.
static SIGNS: ByteSet = ByteSet::of(b"`\".!?\n\xe3\xef");

/// The sentences of a block of words. A line break ends one unless the next line carries it on.
pub(crate) fn sentences(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let mut found = Vec::new();
    let mut start = 0;
    let mut in_code = false;
    let mut in_quotes = false;
    let mut at = 0;
    loop {
        let short = &bytes[at..bytes.len().min(start + LONGEST).max(at)];
        at += SIGNS.first_in(short);
        let Some(&byte) = bytes.get(at) else { break };
        let mut next = at + 1;
        let ends = match byte {
            b'`' => {
                in_code = !in_code;
                false
            }
            b'"' if !in_code => {
                in_quotes = !in_quotes && bytes[next..bytes.len().min(next + 400)].contains(&b'"');
                false
            }
            b'.' | b'!' | b'?' if !in_code && !in_quotes => {
                next += bytes[next..].iter().take(3).take_while(|byte| matches!(byte, b'*' | b')' | b'_')).count();
                text[next..].chars().next().is_none_or(char::is_whitespace) && !is_abbreviation(&text[start..at])
            }
            b'\n' => !continues(&text[start..at], &text[next..]),
            b' ' => at - start > LONGEST,
            0xe3 | 0xef if ["。", "！", "？"].iter().any(|stop| bytes[at..].starts_with(stop.as_bytes())) => {
                next = at + 3;
                !in_code
            }
            _ => at - start > 2 * LONGEST && text.is_char_boundary(next),
        };
        if ends {
            push_trimmed(&mut found, text, start..next);
            (start, in_code, in_quotes) = (next, false, false);
        }
        at = next;
    }
    push_trimmed(&mut found, text, start..text.len());
    found
}

fn push_trimmed(found: &mut Vec<Range<usize>>, text: &str, range: Range<usize>) {
    let piece = &text[range.clone()];
    let start = range.end - piece.trim_start().len();
    let end = range.start + piece.trim_end().len();
    if start < end {
        found.push(start..end);
    }
}

fn is_abbreviation(before: &str) -> bool {
    let word = before.rsplit([' ', '(', '\n', '*']).next().unwrap_or_default();
    matches!(word, "e.g" | "i.e" | "vs" | "cf" | "E.g")
        || (word.len() == before.trim_start().len() && word.parse::<u8>().is_ok())
}

fn continues(before: &str, after: &str) -> bool {
    let after = after.trim_start_matches([' ', '\t', '>', '#']);
    let before = before.trim_end();
    let Some(first) = after.chars().next().filter(|&first| first != '\n') else { return false };
    let is_item = after.starts_with(['-', '*', '|', '+', '•'])
        || after[..after.floor_char_boundary(6)]
            .split_once(". ")
            .is_some_and(|(number, _)| number.parse::<u8>().is_ok());
    let line = before.rsplit('\n').next().unwrap_or_default();
    let was_wrapped = line.len() > 55 && line.ends_with(|last: char| last.is_alphanumeric() || last == ',');
    !is_item
        && !before.is_empty()
        && (first.is_lowercase() || was_wrapped || line.ends_with(" to") || line.ends_with(','))
}

#[cfg(test)]
mod tests {
    fn split(text: &str) -> Vec<&str> {
        super::sentences(text).into_iter().map(|range| &text[range]).collect()
    }

    #[test]
    fn stops_inside_code_names_and_abbreviations_end_nothing() {
        assert_eq!(split("Run `a. b` on x.py, e.g. now. Then stop."), ["Run `a. b` on x.py, e.g. now.", "Then stop."]);
    }

    #[test]
    fn a_wrapped_line_carries_on_and_a_label_does_not() {
        assert_eq!(split("Send the\nreport\nNote: none"), ["Send the\nreport", "Note: none"]);
        assert_eq!(split("先读。再写"), ["先读。", "再写"]);
    }
}
