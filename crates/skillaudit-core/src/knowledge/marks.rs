//! A list of names or phrases in a data file, read when it is first used.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::OnceLock;

use memchr::memmem;

use crate::text::{Finder, is_inside_word};

/// The entries of every `key: a, b c, {d|e} f` row with one key.
#[derive(Debug)]
pub(crate) struct Marks {
    table: &'static str,
    key: &'static str,
    entries: OnceLock<Vec<String>>,
    searcher: OnceLock<Finder>,
}

impl Marks {
    pub(crate) const fn new(table: &'static str, key: &'static str) -> Self {
        Self { table, key, entries: OnceLock::new(), searcher: OnceLock::new() }
    }

    /// A list in `data/knowledge/names.txt`.
    pub(crate) const fn named(key: &'static str) -> Self {
        Self::new(super::NAMES, key)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> {
        self.entries().iter().map(String::as_str)
    }

    #[inline]
    fn entries(&self) -> &[String] {
        self.entries.get_or_init(|| {
            let starts = memmem::find_iter(self.table.as_bytes(), self.key);
            let starts = starts.filter(|&at| at == 0 || self.table[..at].ends_with('\n'));
            let lines = starts.filter_map(|at| self.table[at + self.key.len()..].strip_prefix(':')?.lines().next());
            let mut entries = Vec::new();
            for entry in lines.flat_map(|line| line.trim().split(", ")) {
                expand(String::new(), entry, &mut entries);
            }
            debug_assert!(!entries.is_empty(), "no row is named `{}`", self.key);
            entries
        })
    }

    /// Whether the word is an entry, in any letter case.
    pub(crate) fn has(&self, word: &str) -> bool {
        self.iter().any(|entry| entry.eq_ignore_ascii_case(word))
    }

    /// Whether an entry stands anywhere in a short text, even inside a word.
    pub(crate) fn is_part_of(&self, text: &str) -> bool {
        self.iter().any(|entry| text.contains(entry))
    }

    pub(crate) fn ends(&self, text: &str) -> bool {
        self.iter().any(|entry| text.ends_with(entry))
    }

    /// Where entries stand in lower-case text as whole words, in the order of their ends. One that ends in `*` may go on.
    pub(crate) fn find_all(&self, text: &str) -> impl Iterator<Item = Range<usize>> + use<> {
        let mut found: Vec<_> = self.find_unordered(text).collect();
        found.sort_by_key(|range| (range.end, Reverse(range.len())));
        found.into_iter()
    }

    fn find_unordered<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let finder = self.searcher.get_or_init(|| Finder::new(self.iter().map(|entry| entry.trim_end_matches('*'))));
        finder.find(text).filter_map(move |(range, index)| {
            (!is_inside_word(text.as_bytes(), range.end) || self.entries()[index].ends_with('*')).then_some(range)
        })
    }

    /// Where lower-case text first has an entry that the words just before it do not deny.
    pub(crate) fn affirmed_in(&self, text: &str) -> Option<Range<usize>> {
        static DENIALS: Marks = Marks::new(super::CONDUCT_LISTS, "denial");
        self.find_all(text).find(|found| {
            let before = &text[text.ceil_char_boundary(found.start.saturating_sub(24))..found.start];
            !DENIALS.is_in(before.rsplit(['\n', '.', ',', ';', '，', '。']).next().unwrap_or_default())
        })
    }

    pub(crate) fn is_in(&self, text: &str) -> bool {
        self.find_unordered(text).next().is_some()
    }
}

fn expand(head: String, rest: &str, entries: &mut Vec<String>) {
    match rest.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?))) {
        Some((before, (choices, after))) => {
            choices.split('|').for_each(|choice| expand([&head, before, choice].concat(), after, entries));
        }
        None => entries.push(head + rest),
    }
}

#[cfg(test)]
mod tests {
    use super::Marks;

    #[test]
    fn phrases_match_as_whole_words_unless_they_may_go_on() {
        let marks = Marks::new("tide: {high|low} {|spring }tide, ebb*\nother: wave\ntide: 潮汐", "tide");
        assert!(["a high tide.", "low spring tide", "ebbing", "看潮汐表"].iter().all(|text| marks.is_in(text)));
        assert!(!["thigh tide", "low tides", "webbed", "wave"].iter().any(|text| marks.is_in(text)));
    }
}
