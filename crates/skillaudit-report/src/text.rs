//! Makes a skill's text safe to show, and the small phrases that every format shares.

use std::borrow::Cow;

use skillaudit_model::{EngineStatus, Outcome, printable};

/// The longest sentence or paragraph that a report for people shows, in characters.
pub(crate) const PARAGRAPH: usize = 2000;
/// The longest name, path or host.
pub(crate) const NAME: usize = 200;

/// Hostile text as one line that neither a terminal nor a CI log acts on.
pub fn one_line(text: &str) -> Cow<'_, str> {
    let text = clip(text, PARAGRAPH);
    let flat = if text.contains(['\n', '\t']) { Cow::Owned(text.replace(['\n', '\t'], " ")) } else { text };
    let shown = then(flat, printable);
    then(shown, without_log_commands)
}

/// Like [`one_line`], for a name or a path.
pub(crate) fn short(text: &str) -> String {
    one_line(&clip(text, NAME)).into_owned()
}

/// Applies a step that seldom changes anything, without copying when it does not.
fn then<'a>(text: Cow<'a, str>, step: impl Fn(&str) -> Cow<'_, str>) -> Cow<'a, str> {
    match step(&text) {
        Cow::Owned(changed) => Cow::Owned(changed),
        Cow::Borrowed(_) => text,
    }
}

/// CI runners obey a line that starts with `::`, and these anywhere in a line.
pub(crate) const LOG_COMMANDS: [&str; 3] = ["##[", "##vso[", "##teamcity["];

/// Spells out one character of each CI log command in a line.
pub(crate) fn without_log_commands(line: &str) -> Cow<'_, str> {
    let mut line = with_bracket_as(line, "\\u{5b}");
    if line.trim_start().starts_with("::") {
        line = Cow::Owned(line.replacen(':', "\\u{3a}", 1));
    }
    line
}

/// Replaces the bracket of each of the [`LOG_COMMANDS`].
pub(crate) fn with_bracket_as<'a>(text: &'a str, bracket: &str) -> Cow<'a, str> {
    let mut text = Cow::Borrowed(text);
    if text.contains("##") {
        for command in LOG_COMMANDS {
            if text.contains(command) {
                text = Cow::Owned(text.replace(command, &command.replace('[', bracket)));
            }
        }
    }
    text
}

/// At most `limit` characters, the last an ellipsis if any were cut.
pub(crate) fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return Cow::Borrowed(text);
    }
    let mut rest = text.char_indices().skip(limit.saturating_sub(1));
    match (rest.next(), rest.next()) {
        (Some((cut, _)), Some(_)) => Cow::Owned(format!("{}…", &text[..cut])),
        _ => Cow::Borrowed(text),
    }
}

/// Splits a sentence at its backticks; a piece is paired with whether it is code.
pub(crate) fn code_spans(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let paired = text.matches('`').count().is_multiple_of(2);
    let pieces = text.splitn(if paired { usize::MAX } else { 1 }, '`');
    pieces.enumerate().map(|(index, piece)| (piece, index % 2 == 1)).filter(|(piece, _)| !piece.is_empty())
}

/// `1 note`, `2 notes`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `file:line`, not yet escaped.
pub(crate) fn place(file: &str, line: u32) -> String {
    format!("{}:{line}", clip(file, NAME))
}

/// A trail's note as a list item: with a capital and without a full stop. Not yet escaped.
pub(crate) fn step_note(note: &str) -> String {
    let mut rest = note.strip_suffix('.').unwrap_or(note).chars();
    rest.next().into_iter().flat_map(char::to_uppercase).chain(rest).collect()
}

/// A file of a skill as the user would type it.
pub fn path_in(skill: &str, file: &str) -> String {
    let skill = skill.trim_end_matches(['/', '\\']);
    let lower = skill.to_ascii_lowercase();
    if matches!(skill, "" | ".") {
        file.to_owned()
    } else if lower.ends_with(".md") && skill.rsplit(['/', '\\']).next() == Some(file) {
        skill.to_owned()
    } else if [".zip", ".skill", ".tar", ".tgz", ".tar.gz"].iter().any(|ending| lower.ends_with(ending)) {
        format!("{skill}!/{file}")
    } else {
        format!("{skill}/{file}")
    }
}

pub(crate) fn outcome_title(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Pass => "Pass",
        Outcome::Review => "Review",
        Outcome::Block => "Block",
        Outcome::Error => "Error",
    }
}

pub(crate) fn engine_status(status: EngineStatus) -> &'static str {
    match status {
        EngineStatus::Ran => "ran",
        EngineStatus::Skipped => "skipped",
        EngineStatus::Failed => "failed",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_line_defuses_escapes_breaks_and_log_commands() {
        assert_eq!(one_line("a\n\x1b[2J"), "a \\u{1b}[2J");
        assert_eq!(one_line(" ::error::x ##[group]"), " \\u{3a}:error::x ##\\u{5b}group]");
        assert_eq!(one_line("std::fs ## [a]"), "std::fs ## [a]");
    }

    #[test]
    fn clip_counts_characters() {
        assert_eq!(clip("ééé", 3), "ééé");
        assert_eq!(clip("éééé", 3), "éé…");
    }

    #[test]
    fn an_odd_backtick_makes_no_code() {
        assert_eq!(code_spans("a `b` c").collect::<Vec<_>>(), [("a ", false), ("b", true), (" c", false)]);
        assert_eq!(code_spans("a `b").collect::<Vec<_>>(), [("a `b", false)]);
    }

    #[test]
    fn paths_follow_the_kind_of_target() {
        assert_eq!(path_in(".", "a.py"), "a.py");
        assert_eq!(path_in("skills/x/", "a.py"), "skills/x/a.py");
        assert_eq!(path_in("docs/x.md", "x.md"), "docs/x.md");
        assert_eq!(path_in("x.zip", "a.py"), "x.zip!/a.py");
    }
}
