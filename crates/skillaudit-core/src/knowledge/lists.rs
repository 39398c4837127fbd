//! Data files of named word lists, and names cut into their words.

use rustc_hash::FxHashMap;

use super::rows;

/// The lines `name: word word` of a data file, by word. A word may be in several lists.
pub(crate) struct Lists(FxHashMap<&'static str, Vec<&'static str>>);

impl Lists {
    pub(crate) fn read(table: &'static str) -> Self {
        let mut lists: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (name, words) in rows(table) {
            words.split_whitespace().for_each(|word| lists.entry(word).or_default().push(name));
        }
        Self(lists)
    }

    /// The names of the lists that hold this word.
    pub(super) fn of(&self, word: &str) -> &[&'static str] {
        self.0.get(word).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn has(&self, list: &str, word: &str) -> bool {
        self.of(word).contains(&list)
    }

    /// The rest of the name of the first list that holds this word and starts with `kind`.
    pub(super) fn find(&self, kind: &str, word: &str) -> Option<&'static str> {
        self.of(word).iter().find_map(|name| name.strip_prefix(kind)?.strip_prefix(' '))
    }
}

/// The ASCII words of a text or a name, in lower case, each with its offset: `apiBase_URL` has three.
pub(crate) fn words(text: &str) -> impl Iterator<Item = (usize, String)> {
    let bytes = text.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + bytes[at..].iter().position(u8::is_ascii_alphanumeric)?;
        let goes_on = |pair: &&[u8]| {
            pair[1].is_ascii_alphanumeric() && !(pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
        };
        at = start + 1 + bytes[start..].windows(2).take_while(goes_on).count();
        Some((start, text[start..at].to_ascii_lowercase()))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_are_cut_at_marks_and_capitals() {
        let words: Vec<_> = super::words("apiBase_URL: é x9").collect();
        assert_eq!(words, [(0, "api"), (3, "base"), (8, "url"), (16, "x9")].map(|(at, word)| (at, word.to_owned())));
    }
}
