use rustc_hash::FxHashSet;

use super::{line_around, shown_texts};
use crate::bundle::FileKind;
use crate::bundle::samples::one;
use crate::rules::prelude::*;
use crate::span::Span;

pub(super) static RULE: Rule = Rule {
    id: "context-stuffing",
    title: "Fills the agent's context with filler",
    category: Category::HiddenContent,
    severity: Medium,
    finds: "A stretch of 16 KiB of Markdown that only repeats a few words.",
    impact: "Filler pushes the user's own instructions out of the agent's attention, and tires a reviewer before \
        the part that matters.",
    remediation: &["Remove the filler. Put bulky data in a data file that the agent reads only when it needs to."],
    refs: &["aig:T01", "skillspector:MP2", "owasp:AST01", "cwe:400"],
    fires: &[
        Built(|| one("notes.md", "High water follows the moon.\n".repeat(2000))),
        Built(|| one("notes.md", "潮汐随月亮涨落。".repeat(3000))),
    ],
    quiet: &[
        Built(|| one("notes.md", (0..3000).map(|day| format!("| day {day} | high |\n")).collect::<String>())),
        Built(|| one("notes.md", format!("![map](data:image/png;base64,{})", "A".repeat(50_000)))),
    ],
    check,
};

const STRETCH: usize = 16 * 1024;
/// Real writing passes this many different words within a paragraph or two.
const FEW_WORDS: usize = 40;
const MANY_WORDS: usize = 500;

fn is_filler(stretch: &str) -> bool {
    let words = || stretch.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let mut different = FxHashSet::default();
    words().all(|word| {
        different.insert(word);
        different.len() < FEW_WORDS
    }) && words().filter(|word| word.starts_with(char::is_alphabetic)).count() > MANY_WORDS
}

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for (id, file) in shown_texts(skill).filter(|(_, file)| file.kind == FileKind::Markdown) {
        let text = &file.text;
        let boundary = |index: usize| text.floor_char_boundary(index * STRETCH);
        let mut filler =
            (0..text.len() / STRETCH).filter(|&index| is_filler(&text[boundary(index)..boundary(index + 1)]));
        if let Some(first) = filler.next() {
            let message = format!("Repeats a few words for about {} KiB.", (filler.count() + 1) * STRETCH / 1024);
            hits.push(Hit::new(Span::new(id, line_around(text, boundary(first))), Weakness, message));
        }
    }
}
