//! Text as hashed words. Stored sketches depend on every detail here, so a change needs a new [`EDITION`](crate::EDITION).

const START: u64 = 0xcbf2_9ce4_8422_2325;
const STEP: u64 = 0x0000_0100_0000_01b3;
/// From here on, scripts put no spaces between words, so each character counts as one.
const UNSPACED: char = '\u{2e80}';

/// Replaces `words` with a hash for each word of the line. Case, punctuation and invisible characters do not count.
pub(crate) fn split(line: &str, words: &mut Vec<u64>) {
    words.clear();
    let add = |word: u64, c: char| (word ^ u64::from(c)).wrapping_mul(STEP);
    let mut word = START;
    for c in line.chars() {
        if c.is_ascii_alphanumeric() {
            word = add(word, c.to_ascii_lowercase());
            continue;
        }
        let is_letter = !c.is_ascii() && c.is_alphanumeric();
        if is_letter && c < UNSPACED {
            word = c.to_lowercase().fold(word, add);
        } else if !matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}'..='\u{2064}' | '\u{feff}') {
            if word != START {
                words.push(std::mem::replace(&mut word, START));
            }
            if is_letter {
                words.push(add(START, c));
            }
        }
    }
    if word != START {
        words.push(word);
    }
}

/// One well-spread hash for words in their order.
pub(crate) fn join(words: &[u64]) -> u64 {
    let folded =
        words.iter().fold(START, |hash, word| (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let spread = (folded ^ (folded >> 31)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    spread ^ (spread >> 29)
}

/// The hash of each run of three words.
pub(crate) fn shingles(words: &[u64]) -> impl Iterator<Item = u32> {
    words.windows(3).map(|run| (join(run) >> 32) as u32)
}

/// The hash of each two neighbouring words.
pub(crate) fn pairs(words: &[u64]) -> impl Iterator<Item = u64> {
    words.windows(2).map(join)
}

pub(crate) fn of(text: &str) -> Vec<u64> {
    let mut words = Vec::new();
    split(text, &mut words);
    words
}

/// How many words a reader sees in a line that was split into `words`. An address is one, and an ideograph half of one.
pub(crate) fn count(line: &str, words: &[u64]) -> usize {
    if line.is_ascii() { line.split_ascii_whitespace().count().min(words.len()) } else { words.len() / 2 }
}

/// The start of a text, on one line.
pub(crate) fn clipped(text: &str, most: usize) -> String {
    let text = text.trim();
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_words_count() {
        assert_eq!(of("- **Check** the Ti\u{200b}des, ÉTÉ!"), of("check the tides été"));
        assert_ne!(join(&of("check the tides")), join(&of("the tides check")));
        assert_eq!(of("查看潮汐").len(), 4);
    }

    #[test]
    fn hashes_stay_as_stored_indexes_have_them() {
        assert_eq!(join(&of("check the tides")), 0xb124_a368_b0c2_9a94);
    }
}
