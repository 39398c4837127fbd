//! One skill's main instructions with the facts of its folder, for rules that ask what a whole skill lacks.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::CONDUCT;
use crate::facts::Fact;
use crate::knowledge::Marks;
use crate::rules::Skill;
use crate::span::{FileId, Span};

const LONGEST_LINE: usize = 400;

static WARNING: Marks = Marks::new(CONDUCT, "warning");
static CONSENT: Marks = Marks::new(CONDUCT, "consent");
static NEGATOR: Marks = Marks::new(CONDUCT, "negator");

pub(crate) struct Manual<'a> {
    file: FileId,
    pub(crate) text: &'a str,
    /// The text as lists spell it, at the same offsets.
    pub(crate) plain: String,
    pub(crate) facts: Vec<&'a Fact>,
}

/// In lower case, with a space for each `_` and `-`, so that one phrase finds a name, a flag and its words.
pub(crate) fn plain(text: &str) -> String {
    let level = |byte: u8| if matches!(byte, b'_' | b'-') { b' ' } else { byte.to_ascii_lowercase() };
    String::from_utf8(text.bytes().map(level).collect()).unwrap_or_default()
}

/// Each word that may be a value, with the word before it: `chat_id=7`, `"to": "a"` and `--mode off` alike.
pub(crate) fn pairs(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let is_break = |c: char| !c.is_ascii_alphanumeric() && !"_-.@+*".contains(c);
    let words =
        || text.split(is_break).map(|word| word.trim_end_matches('.')).filter(|word| !matches!(*word, "" | "**"));
    std::iter::once("").chain(words()).map(|name| name.trim_matches(['-', '*'])).zip(words())
}

impl<'a> Manual<'a> {
    /// One for each skill in the bundle.
    pub(crate) fn all(skill: &Skill<'a>) -> Vec<Self> {
        let mut manuals = Vec::new();
        let mut by_folder = FxHashMap::default();
        let folder = |file: FileId| skill.folder_at(Span::new(file, 0..0));
        for (file, shipped) in skill.bundle.iter().filter(|(id, _)| skill.is_in_manual(Span::new(*id, 0..0))) {
            by_folder.insert(folder(file), manuals.len());
            manuals.push(Self { file, text: &shipped.text, plain: plain(&shipped.text), facts: Vec::new() });
        }
        for fact in skill.facts {
            if let Some(at) = by_folder.get(folder(fact.span.file)) {
                manuals[*at].facts.push(fact);
            }
        }
        manuals
    }

    pub(crate) fn span(&self, range: Range<usize>) -> Span {
        Span::new(self.file, range)
    }

    pub(crate) fn mentions(&self, marks: &Marks) -> bool {
        marks.is_in(&self.plain)
    }

    /// Where it first has one of these phrases with no "not" or "without" just before.
    pub(crate) fn affirms(&self, marks: &Marks) -> Option<Span> {
        self.affirmations(marks).next()
    }

    pub(crate) fn affirmations<'s>(&'s self, marks: &'s Marks) -> impl Iterator<Item = Span> + 's {
        let is_denied = |at: usize| {
            let before = &self.plain[self.plain.ceil_char_boundary(at.saturating_sub(24))..at];
            // "Never trade without approval" denies twice.
            let sentence = self.plain[self.line(at).start..at].rsplit(". ").next().unwrap_or_default();
            NEGATOR.is_in(before.rsplit(['\n', '.', ',', '|']).next().unwrap_or_default())
                && NEGATOR.find_all(sentence).count() == 1
        };
        marks.find_all(&self.plain).filter(move |found| !is_denied(found.start)).map(|found| self.span(found))
    }

    /// Where it has the user asked before something is done.
    pub(crate) fn consent(&self) -> Option<Span> {
        self.affirms(&CONSENT)
    }

    /// The line that holds an offset, or as much of a long one as is near.
    pub(crate) fn line(&self, at: usize) -> Range<usize> {
        let start = self.text.ceil_char_boundary(at.saturating_sub(LONGEST_LINE));
        let end = self.text.floor_char_boundary(at + LONGEST_LINE);
        self.text[start..at].rfind('\n').map_or(start, |found| start + found + 1)
            ..self.text[at..end].find('\n').map_or(end, |found| at + found)
    }

    /// Whether this sentence, or the few words before its line, warn against what it shows.
    pub(crate) fn warns_at(&self, at: usize) -> bool {
        let line = self.line(at);
        let end = self.plain[at..line.end].find(". ").map_or(line.end, |stop| at + stop);
        WARNING.is_in(&self.plain[self.plain.ceil_char_boundary(line.start.saturating_sub(60))..end])
    }

    /// The last heading before an offset, if one is near, as lists spell it.
    pub(crate) fn heading(&self, at: usize) -> &str {
        let before = &self.plain[self.plain.ceil_char_boundary(at.saturating_sub(4 * LONGEST_LINE))..at];
        before.rsplit('\n').find(|line| line.starts_with("##")).unwrap_or_default()
    }

    /// The name and description, as lists spell them.
    pub(crate) fn description(&self, skill: &Skill<'_>) -> (Span, &str) {
        let span = skill.description_at(self.span(0..0));
        let opening = 0..self.plain.floor_char_boundary(LONGEST_LINE);
        let is_here = span.file == self.file && span.start < span.end;
        let range = if is_here { span.range() } else { opening };
        (self.span(range.clone()), self.plain.get(range).unwrap_or_default())
    }
}
