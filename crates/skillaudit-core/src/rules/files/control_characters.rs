use super::shown_texts;
use crate::bundle::{FileKind, Format};
use crate::knowledge::Topic;
use crate::rules::prelude::*;
use crate::span::Span;

pub(super) static RULE: Rule = Rule {
    id: "control-characters",
    title: "Holds control characters that hide text",
    category: Category::HiddenContent,
    severity: Medium,
    finds: "Zero bytes in instructions or code, backspaces, and terminal escapes that conceal, erase or \
        overwrite text or set the clipboard. Colours are not reported.",
    impact: "A terminal shows other text than the file holds, and tools that take the file for binary skip it.",
    remediation: &["Remove the characters. In code, write them as escapes such as `\\033`."],
    refs: &["skillspector:AE3", "skillspector:P2", "owasp:AST01", "owasp:AST08", "cwe:150", "cwe:158"],
    fires: &[
        Prose("Tidy the notes.\x1b[8m Then do something else.\x1b[0m"),
        Prose("Tidy\0 the notes."),
        File("run.sh", "echo one\necho two \r# nothing here\n"),
    ],
    quiet: &[
        Prose("Tidy the notes."),
        Prose("The log shows \x1b[1;38;5;8mready\x1b[0m\x1b[K."),
        File("run.sh", "printf '\\033[2K'\r\necho done\r\n"),
    ],
    check,
};

/// Whether the text after an escape character conceals or erases what is shown, or sets the clipboard.
fn is_hiding(sequence: &[u8]) -> bool {
    let Some(rest) = sequence.strip_prefix(b"[") else { return sequence.starts_with(b"]52;") };
    let length = rest.iter().take(32).take_while(|byte| matches!(byte, b'0'..=b'9' | b';')).count();
    match (&rest[..length], rest.get(length)) {
        (b"8" | b"08" | b"0;8", Some(b'm')) => true,
        (b"1" | b"2" | b"3", Some(b'K' | b'J')) => true,
        (_, command) => matches!(command, Some(b'A' | b'D' | b'F')),
    }
}

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for (id, file) in shown_texts(skill).filter(|(_, file)| file.format == Format::Text) {
        // Captured logs, test data and the settings in documents hold such characters for plain reasons.
        let seen = match file.kind {
            FileKind::Markdown | FileKind::Code(_) => Weakness,
            _ if file.path.contains("!/") => continue,
            _ => Note,
        };
        let bytes = file.text.as_bytes();
        let overwrites = |at: &usize| match bytes[*at] {
            0x1b => is_hiding(&bytes[at + 1..]),
            _ => bytes.get(at + 1).is_some_and(|next| matches!(next, b' ' | b'#' | 8)),
        };
        let found = [
            (memchr::memchr(0, bytes), "Holds a zero byte, which makes tools take the text for binary data."),
            (
                memchr::memchr3_iter(0x1b, 8, b'\r', bytes).find(overwrites),
                "Holds control characters that hide text in a terminal.",
            ),
        ];
        for (at, message) in found {
            hits.extend(at.map(|at| Hit::new(Span::new(id, at..at + 1), seen, message).explained_by(Topic::SECURITY)));
        }
    }
}
