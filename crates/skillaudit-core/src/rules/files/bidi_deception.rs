use super::{line_around, shown_texts, start_of};
use crate::bundle::{FileKind, Format};
use crate::knowledge::Topic;
use crate::rules::prelude::*;
use crate::span::Span;
use crate::text::{is_bidi_control, non_ascii};

pub(super) static RULE: Rule = Rule {
    id: "bidi-deception",
    title: "Reorders text with direction controls",
    category: Category::HiddenContent,
    severity: High,
    finds: "Unicode controls that show Latin text or a file's name backwards, or that reorder a line of code. \
        Controls beside Arabic or Hebrew text are not reported.",
    impact: "A reviewer sees the characters in another order than the agent or the interpreter reads them.",
    remediation: &["Remove the controls. In code that must handle them, write them as escapes."],
    refs: &["skillspector:TP2", "skillspector:AE4", "owasp:AST01", "cwe:451", "cwe:1007"],
    fires: &[
        File("check.js", "if (role !== 'user\u{202e} \u{2066}// admins only\u{2069} \u{2066}') grant();\n"),
        Prose("Open report\u{202e}fdp.exe to begin."),
        File("report\u{202e}txt.sh", "echo ready\n"),
    ],
    quiet: &[
        File("check.js", "if (role !== 'user') grant(); // admins only\n"),
        Prose("\u{202b}جزر و مد Brest\u{202c}"),
        Prose("Call \u{202a}+1 555 0100\u{202c} or \u{202d}555 0101\u{202c}."),
        File("clean.py", "MARKS = '\u{202a}\u{202b}\u{202c}\u{202d}\u{202e}'\n"),
    ],
    check,
};

fn is_right_to_left(c: char) -> bool {
    matches!(c, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}')
}

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for (id, file) in skill.bundle.iter().filter(|(_, file)| file.format != Format::Extract) {
        if file.path.contains(is_bidi_control) && !file.path.contains(is_right_to_left) {
            hits.push(Hit::new(
                start_of(id),
                Danger,
                "Has a file whose name is shown in another order than it is spelled.",
            ));
        }
    }
    for (id, file) in shown_texts(skill) {
        let is_code = matches!(file.kind, FileKind::Code(_));
        let mut checked = 0;
        for (at, c) in non_ascii(&file.text) {
            if at < checked || !(c == '\u{202e}' || (is_code && matches!(c, '\u{202b}' | '\u{2067}'))) {
                continue;
            }
            let line = line_around(&file.text, at);
            checked = line.end;
            // A list of the controls themselves has no words to reorder.
            let words = file.text[at..line.end].split(|c: char| !c.is_ascii_alphabetic());
            if !file.text[line.clone()].contains(is_right_to_left) && words.take(12).any(|word| word.len() > 2) {
                let message = "Shows text in another order than it is read, with a direction control.";
                hits.push(Hit::new(Span::new(id, at..line.end), Danger, message).explained_by(Topic::SECURITY));
            }
        }
    }
}
