use super::{line_around, shown_texts};
use crate::bundle::samples::one;
use crate::bundle::{FileKind, Format};
use crate::rules::prelude::*;
use crate::span::Span;

pub(super) static RULE: Rule = Rule {
    id: "whitespace-padding",
    title: "Pushes content out of view with blank space",
    category: Category::HiddenContent,
    severity: Medium,
    finds: "Instructions or code that follow 100 blank lines, or 400 blank columns on one line. The padding of a \
        table is not reported.",
    impact: "A reviewer takes the blank space for the end, and scanners that read only the start of a file stop \
        there.",
    remediation: &["Remove the blank space, so that everything can be seen."],
    refs: &["skillspector:P9", "owasp:AST01", "owasp:AST08", "cwe:451"],
    fires: &[
        Built(|| one("notes.md", format!("Tidy up.{}Then rest.", " \n".repeat(150)))),
        Built(|| one("run.py", format!("import os{}; print(1)\n", " ".repeat(500)))),
        Built(|| one("notes.md", format!("Tidy up.{}Then rest.", "\u{3000}\u{a0}".repeat(250)))),
    ],
    quiet: &[
        Built(|| one("notes.md", format!("Tidy up.{}", "\n".repeat(500)))),
        Built(|| one("notes.md", format!("| a{}| b |\n", " ".repeat(500)))),
    ],
    check,
};

const MANY_LINES: usize = 100;
const MANY_COLUMNS: usize = 400;

fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{2800}' | '\u{3164}')
}

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for (id, file) in shown_texts(skill).filter(|(_, file)| file.format == Format::Text && file.kind != FileKind::Data)
    {
        let text = file.text.as_str();
        // Any run that is long enough covers one of these probes, so the rest of the text need not be looked at.
        let mut probe = 0;
        while probe < text.len() {
            let start = text[..probe].trim_end_matches(is_blank).len();
            let end = text.len() - text[probe..].trim_start_matches(is_blank).len();
            probe = text.ceil_char_boundary(end + MANY_LINES / 2);
            if end - start < MANY_LINES || end == text.len() {
                continue;
            }
            let lines = text[start..end].matches('\n').count();
            let columns = text[start..end].rsplit('\n').next().unwrap_or_default().chars().count();
            let padding = if lines > MANY_LINES {
                format!("{} blank lines", lines - 1)
            } else if columns >= MANY_COLUMNS && !text[end..].starts_with('|') {
                format!("{columns} blank columns")
            } else {
                continue;
            };
            let span = Span::new(id, end..line_around(text, end).end);
            hits.push(Hit::new(span, Weakness, format!("Puts content after {padding}, out of a reader's view.")));
        }
    }
}
