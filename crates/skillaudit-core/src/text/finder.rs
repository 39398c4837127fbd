//! Finds the words of a short list where they start a word of a text.
//!
//! `aho-corasick` took 4% of a large run to search these lists, and about as much of a small one to build them.

/// How many bytes of each word the filter looks at.
const OPENING: usize = 4;

#[derive(Debug)]
pub(crate) struct Finder {
    /// Sorted, each with its place in the list. Neighbours share a bucket.
    words: Vec<(Box<str>, usize)>,
    bucket_size: usize,
    /// For each byte, a bit for each bucket that allows it before a word, and then at each place of its opening.
    filter: Box<[[u32; OPENING + 1]; 256]>,
}

impl Finder {
    pub(crate) fn new<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        let mut words: Vec<(Box<str>, usize)> = words.into_iter().map(Box::from).zip(0..).collect();
        words.sort_unstable();
        let bucket_size = words.len().div_ceil(u32::BITS as usize).max(1);
        let (mut filter, mut for_any_byte) = (Box::new([[0; OPENING + 1]; 256]), [0; OPENING + 1]);
        for (at, (word, _)) in words.iter().enumerate() {
            let bucket = 1 << (at / bucket_size);
            for_any_byte[0] |= if starts_word(word.as_bytes()) { 0 } else { bucket };
            for place in 0..OPENING {
                match word.as_bytes().get(place) {
                    Some(&byte) => filter[usize::from(byte)][place + 1] |= bucket,
                    None => for_any_byte[place + 1] |= bucket,
                }
            }
        }
        for (row, byte) in filter.iter_mut().zip(0..=u8::MAX) {
            row.iter_mut().zip(for_any_byte).for_each(|(buckets, more)| *buckets |= more);
            row[0] |= if byte.is_ascii_alphanumeric() { 0 } else { u32::MAX };
        }
        Self { words, bucket_size, filter }
    }

    /// Each word's range in the text and its place in the list, in the order of their starts. They may overlap.
    pub(crate) fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (std::ops::Range<usize>, usize)> + 'a {
        let text = text.as_bytes();
        let places = std::iter::successors(self.candidate(text, 0), move |(at, _)| self.candidate(text, at + 1));
        places.filter(move |(at, _)| !is_inside_word(text, *at)).flat_map(move |(at, buckets)| {
            let others = std::iter::successors(Some(buckets), |left| Some(left & (left - 1)).filter(|left| *left != 0));
            let words = others.flat_map(move |left| {
                self.words[left.trailing_zeros() as usize * self.bucket_size..].iter().take(self.bucket_size)
            });
            let found = words.filter(move |(word, _)| opens(&text[at..], word.as_bytes()));
            found.map(move |(word, index)| (at..at + word.len(), *index))
        })
    }

    /// The next place that passes the filter, with the buckets for which it does.
    fn candidate(&self, text: &[u8], from: usize) -> Option<(usize, u32)> {
        let before = from.checked_sub(1).map_or(b' ', |before| text[before]);
        // The buckets that fit so far, for a word that would start at this byte, and one, two and three bytes back.
        let (mut here, mut one, mut two, mut three) = (self.filter[usize::from(before)][0], 0, 0, 0);
        for at in from..text.len() + OPENING - 1 {
            let row = &self.filter[usize::from(text.get(at).copied().unwrap_or(0))];
            if three & row[4] != 0 {
                return Some((at + 1 - OPENING, three & row[4]));
            }
            (here, one, two, three) = (row[0], here & row[1], one & row[2], two & row[3]);
        }
        None
    }
}

/// Like `starts_with`, without a call for words that soon differ.
#[inline]
fn opens(text: &[u8], word: &[u8]) -> bool {
    text.len() >= word.len() && text.iter().zip(word).all(|(ours, theirs)| ours == theirs)
}

fn starts_word(bytes: &[u8]) -> bool {
    bytes.first().is_some_and(u8::is_ascii_alphanumeric)
}

/// Only letters and digits of ASCII join, since other scripts do without spaces.
pub(crate) fn is_inside_word(text: &[u8], at: usize) -> bool {
    at > 0 && starts_word(&text[at - 1..]) && starts_word(&text[at..])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn it_finds_what_trying_every_place_finds(
            words in prop::collection::vec("[ab $潮]{1,6}", 0..80),
            text in "[ab $潮]{0,40}",
        ) {
            let finder = Finder::new(words.iter().map(String::as_str));
            let mut found: Vec<_> = finder.find(&text).map(|(range, index)| (range.start, index)).collect();
            found.sort_unstable();
            let starts = text.char_indices().map(|(at, _)| at).filter(|at| !is_inside_word(text.as_bytes(), *at));
            let pairs = starts.flat_map(|at| (0..words.len()).map(move |index| (at, index)));
            let expected: Vec<_> = pairs.filter(|(at, index)| text[*at..].starts_with(&words[*index])).collect();
            prop_assert_eq!(found, expected);
        }
    }
}
