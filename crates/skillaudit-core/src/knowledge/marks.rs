//! A list of names or phrases in a data file, read when it is first used.

use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::rows;

/// The entries of every `key: a, b c, {d|e} f` row with one key.
#[derive(Debug)]
pub(crate) struct Marks {
    table: &'static str,
    key: &'static str,
    entries: OnceLock<Vec<String>>,
    searcher: OnceLock<Option<AhoCorasick>>,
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
        let read = || {
            let lines = rows(self.table).filter(|(key, _)| *key == self.key);
            let entries: Vec<_> = lines.flat_map(|(_, line)| line.trim().split(", ")).flat_map(expanded).collect();
            debug_assert!(!entries.is_empty(), "no row is named `{}`", self.key);
            entries
        };
        self.entries.get_or_init(read).iter().map(String::as_str)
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

    /// Where entries stand in lower-case text as whole words. One that ends in `*` may go on.
    pub(crate) fn find_all<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let build = || {
            let stems = self.iter().map(|entry| entry.trim_end_matches('*'));
            AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(stems).ok()
        };
        let joins = |at: usize| {
            let is_letter = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_alphanumeric);
            at > 0 && is_letter(at - 1) && is_letter(at)
        };
        let found = self.searcher.get_or_init(build).iter().flat_map(move |it| it.find_overlapping_iter(text));
        let may_go_on = |index: usize| self.entries.get().is_some_and(|entries| entries[index].ends_with('*'));
        found
            .filter(move |it| !joins(it.start()) && (!joins(it.end()) || may_go_on(it.pattern().as_usize())))
            .map(|it| it.range())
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
        self.find_all(text).next().is_some()
    }
}

fn expanded(entry: &str) -> Vec<String> {
    let Some((before, (choices, after))) = entry.split_once('{').and_then(|(a, rest)| Some((a, rest.split_once('}')?)))
    else {
        return vec![entry.to_owned()];
    };
    let endings = expanded(after);
    choices.split('|').flat_map(|choice| endings.iter().map(move |end| [before, choice, end].concat())).collect()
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
