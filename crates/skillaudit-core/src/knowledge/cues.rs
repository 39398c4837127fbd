//! What the words around an address or a variable say that it is for.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::lists::{Lists, words};
use super::{hosts, rows};

const CUES: &str = include_str!("../../data/knowledge/cues.txt");

bitflags::bitflags! {
    /// The lists of `cues.txt`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Cue: u32 {
        const FETCH = 1;
        const OPEN = 1 << 1;
        const SERVICE = 1 << 2;
        const NAME = 1 << 3;
        const REFERENCE = 1 << 4;
        const OUTPUT = 1 << 5;
        const NEGATION = 1 << 6;
        const RECIPIENT = 1 << 7;
        const WALLET = 1 << 8;
        const CHAT = 1 << 9;
        const NEEDED = 1 << 10;
        const NAMESPACE = 1 << 11;
        const LOOKALIKE = 1 << 12;
        const LOOK = 1 << 13;
        const EVERYDAY = 1 << 14;
        const SIGNUP = 1 << 15;
        const GIVING = 1 << 16;
    }
}

static BY_WORD: LazyLock<FxHashMap<&str, Cue>> = LazyLock::new(|| {
    let mut cues: FxHashMap<_, Cue> = FxHashMap::default();
    for (name, words) in rows(CUES) {
        let cue = Cue::from_name(&name.to_ascii_uppercase()).unwrap_or_default();
        words.split_whitespace().for_each(|word| *cues.entry(word).or_default() |= cue);
    }
    cues
});
static UNSPACED: LazyLock<Vec<(&str, Cue)>> =
    LazyLock::new(|| BY_WORD.iter().filter(|(word, _)| !word.is_ascii()).map(|(word, cue)| (*word, *cue)).collect());
static PROGRAMS: LazyLock<Lists> = LazyLock::new(|| Lists::read(include_str!("../../data/knowledge/programs.txt")));

pub(crate) fn of(word: &str) -> Cue {
    BY_WORD.get(word).copied().unwrap_or_default()
}

/// The cue of each word, from the last word to the first. Most are empty.
pub(crate) fn nearest_first(text: &str) -> Vec<Cue> {
    let mut found: Vec<(usize, Cue)> = words(text).map(|(at, word)| (at, of(&word))).collect();
    if !text.is_ascii() {
        found.extend(UNSPACED.iter().filter_map(|(word, cue)| Some((text.rfind(word)?, *cue))));
        found.sort_by_key(|(at, cue)| (*at, cue.bits()));
    }
    found.into_iter().rev().map(|(_, cue)| cue).collect()
}

pub(crate) fn all_in(text: &str) -> Cue {
    nearest_first(text).into_iter().collect()
}

/// Whether its addresses name a vocabulary or a badge, and are not fetched.
pub(crate) fn is_namespace(host: &str) -> bool {
    (of(host) | of(hosts::domain(host))).contains(Cue::NAMESPACE)
}

/// Whether a label or a segment of an address is in this list of `addresses.txt`.
pub(crate) fn is_address_word(list: &str, word: &str) -> bool {
    static WORDS: LazyLock<Lists> = LazyLock::new(|| Lists::read(include_str!("../../data/knowledge/addresses.txt")));
    WORDS.has(list, word)
}

/// Whether a word is in this list of `programs.txt`.
pub(crate) fn is_program_word(list: &str, word: &str) -> bool {
    PROGRAMS.has(list, word)
}
