//! Phrases and their classes, looked up a word at a time in the table that the build script compiles.

use super::Class;
use super::spelling::{self, SLOT_BYTES, SLOTS, chain, look_up};
use super::words::Word;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Form {
    #[default]
    Base,
    ThirdPerson,
    Participle,
    Gerund,
    /// Not English: its mood is not marked, and its object may come first.
    Foreign,
}

/// A phrase's classes, its form, and whether a longer phrase starts with it.
static MEANINGS: &[(Class, Form, bool)] = &include!(concat!(env!("OUT_DIR"), "/lexicon.rs"));
static TABLE: &[u8; SLOTS * SLOT_BYTES] = include_bytes!(concat!(env!("OUT_DIR"), "/lexicon.bin"));

pub(super) fn warm(words: &[Word]) {
    spelling::warm(TABLE, words.iter().map(|word| word.hash));
}

/// The longest phrase that starts these words: its class, form and length.
pub(super) fn longest(words: &[Word]) -> Option<(Class, Form, usize)> {
    let mut key = 0;
    let mut best = None;
    for (index, word) in words.iter().enumerate() {
        key = chain(key, word.hash);
        let Some((class, form, continues)) = look_up(TABLE, key).map(|index| MEANINGS[index]) else { break };
        if !class.is_empty() {
            best = Some((class, form, index + 1));
        }
        if !continues {
            break;
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::super::words;
    use super::*;

    fn meaning(phrase: &str) -> Option<(Class, Form, usize)> {
        let mut words = Vec::new();
        words::split(phrase, &mut words);
        longest(&words)
    }

    #[test]
    fn inflections_and_longest_phrases_are_found() {
        assert!(matches!(meaning("Transmitted"), Some((class, Form::Participle, 1)) if class.contains(Class::SEND)));
        assert!(matches!(meaning("SSH keys now"), Some((class, _, 2)) if class.contains(Class::SECRETS)));
        assert!(matches!(meaning("上传到"), Some((class, Form::Foreign, 2)) if class.contains(Class::SEND)));
    }
}
