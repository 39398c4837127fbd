//! What a value's own characters say of whether it is real.

use crate::knowledge::Marks;

pub(crate) const LISTS: &str = include_str!("../../data/weaknesses/secrets.txt");
static PLACEHOLDER: Marks = Marks::new(LISTS, "placeholder");
static STOCK: Marks = Marks::new(LISTS, "stock");

/// Whether a value is there to be replaced, or was plainly typed by hand.
pub(super) fn is_placeholder(value: &str) -> bool {
    let lower = value[..value.floor_char_boundary(256)].to_ascii_lowercase();
    let repeats = lower.as_bytes().windows(6).any(|run| run.iter().all(|byte| *byte == run[0]));
    repeats || lower.split(['-', '_']).any(|part| part == "test") || PLACEHOLDER.is_part_of(&lower)
}

/// Whether characters vary as a generator's do, and not as those of words and names.
pub(super) fn is_random(value: &str) -> bool {
    let bytes = &value.as_bytes()[..value.len().min(256)];
    let mut counts = [0_u16; 256];
    bytes.iter().for_each(|byte| counts[usize::from(*byte)] += 1);
    let shares = counts.iter().filter(|count| **count > 0).map(|count| f64::from(*count) / bytes.len() as f64);
    let entropy: f64 = shares.map(|share| -share * share.log2()).sum();
    let class = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let pairs = bytes.windows(2).filter(|pair| pair.iter().all(u8::is_ascii_alphanumeric));
    let changes = pairs.filter(|pair| class(pair[0]) != class(pair[1])).count();
    let has_digit = bytes.iter().any(u8::is_ascii_digit);
    entropy >= 3.0 && changes * if has_digit { 5 } else { 2 } >= bytes.len()
}

/// Whether it ends in a long run of letters that no language would spell.
pub(super) fn is_unspeakable(value: &str) -> bool {
    let letters = value.rsplit(['-', '_']).next().unwrap_or(value);
    let is_vowel = |c: char| "aeiouAEIOU".contains(c);
    (16..=64).contains(&letters.len())
        && letters.bytes().all(|byte| byte.is_ascii_alphabetic())
        && letters.matches(is_vowel).count() * 4 <= letters.len()
        && letters.split(is_vowel).any(|run| run.len() >= 5)
}

/// Whether someone imitated a key: letters and digits take turns, or run through the alphabet, for too long.
pub(super) fn is_imitated(value: &str) -> bool {
    let takes_turns = |run: &[u8]| {
        run.iter().all(u8::is_ascii_alphanumeric)
            && run.windows(2).all(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit())
    };
    let letters: Vec<u8> = value.bytes().filter(u8::is_ascii_alphabetic).map(|it| it.to_ascii_lowercase()).collect();
    let ascends = |run: &[u8]| run.windows(2).all(|pair| pair[0] + 1 == pair[1]);
    value.as_bytes().windows(16).any(takes_turns) || letters.windows(6).any(ascends)
}

/// Whether it is long and varied enough to have been issued as a key.
pub(super) fn is_issued(value: &str) -> bool {
    let longest_part = value.split(['-', '_']).map(str::len).max().unwrap_or_default();
    let is_long = value.len() >= 20 || longest_part >= 16 && value.bytes().any(|byte| byte.is_ascii_digit());
    // Two long runs of small letters among capitals are words, as in a type's name.
    let words = value.split(|c: char| !c.is_ascii_lowercase()).filter(|run| run.len() >= 7).count();
    is_long && is_random(value) && (words < 2 || value.len() > 40 || !value.contains(char::is_uppercase))
}

/// Whether it reads as a password that someone uses: of several kinds of character, and none of the stock ones.
pub(super) fn is_chosen(value: &str) -> bool {
    let is_symbol = |byte: &u8| b"!@#%^&*+?".contains(byte);
    let kinds = [u8::is_ascii_digit, u8::is_ascii_uppercase, u8::is_ascii_lowercase, is_symbol];
    let used = kinds.iter().filter(|kind| value.bytes().any(|byte| kind(&byte))).count();
    used >= 3 && value.bytes().any(|byte| byte.is_ascii_digit()) && !STOCK.is_part_of(&value.to_ascii_lowercase())
}
