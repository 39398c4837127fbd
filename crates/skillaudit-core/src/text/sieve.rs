//! A short text that is searched for many things, most of which it lacks.

const WORDS: usize = 16;

pub(crate) struct Sieve {
    text: String,
    /// A bit for the hash of each two neighbouring bytes.
    pairs: [u64; WORDS],
}

fn place_of(pair: &[u8]) -> (usize, u64) {
    let hash = (usize::from(pair[0]) * 41 + usize::from(pair[1])) % (WORDS * 64);
    (hash / 64, 1 << (hash % 64))
}

impl Sieve {
    pub(crate) fn new(text: String) -> Self {
        let mut pairs = [0; WORDS];
        text.as_bytes().windows(2).map(place_of).for_each(|(word, bit)| pairs[word] |= bit);
        Self { text, pairs }
    }

    #[inline]
    pub(crate) fn has(&self, part: &str) -> bool {
        let may_have = part.as_bytes().windows(2).map(place_of).all(|(word, bit)| self.pairs[word] & bit != 0);
        may_have && self.text.contains(part)
    }

    pub(crate) fn has_any(&self, parts: &[&str]) -> bool {
        parts.iter().any(|part| self.has(part))
    }
}

impl std::ops::Deref for Sieve {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Sieve;

    proptest! {
        #[test]
        fn it_has_what_its_text_contains(text in "[ab/潮]{0,12}", part in "[ab/潮]{0,4}") {
            prop_assert_eq!(Sieve::new(text.clone()).has(&part), text.contains(&part));
        }
    }
}
