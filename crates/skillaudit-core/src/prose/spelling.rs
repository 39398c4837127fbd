//! Words and phrases as hashes. The build script shares this file, to compile the word lists.

const SEED: u64 = 0xcbf2_9ce4_8422_2325;

fn mix(hash: u64, c: u32) -> u64 {
    (hash ^ u64::from(c)).wrapping_mul(0x0100_0000_01b3)
}

pub(super) fn hash_of_char(c: char) -> u64 {
    mix(SEED, c.into())
}

/// The key of a phrase that is one word longer. No key is zero, which marks an empty slot.
pub(super) fn chain(key: u64, hash: u64) -> u64 {
    (key.rotate_left(23) ^ hash).wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1
}

/// A table of phrases has this many slots, each a key and the index of its meaning.
pub(super) const SLOTS: usize = 1 << 16;
pub(super) const SLOT_BYTES: usize = 10;

pub(super) fn look_up(table: &[u8; SLOTS * SLOT_BYTES], key: u64) -> Option<usize> {
    let (table, _) = table.as_chunks::<SLOT_BYTES>();
    for slot in slots(key) {
        let [stored @ .., low, high] = table[slot];
        match u64::from_le_bytes(stored) {
            0 => break,
            stored if stored == key => return Some(u16::from_le_bytes([low, high]).into()),
            _ => {}
        }
    }
    None
}

/// Loads each word's slot at once. One by one, the look-ups would each wait for memory.
pub(super) fn warm(table: &[u8; SLOTS * SLOT_BYTES], hashes: impl Iterator<Item = u64>) {
    let first_byte = |hash| slots(chain(0, hash)).next().map_or(0, |slot| table[slot * SLOT_BYTES]);
    std::hint::black_box(hashes.fold(0, |all, hash| all ^ first_byte(hash)));
}

/// The slots to try for a key, in order.
pub(super) fn slots(key: u64) -> impl Iterator<Item = usize> {
    ((key >> 48) as usize..).map(|slot| slot % SLOTS)
}

/// Whether the character is a word by itself.
pub(super) fn stands_alone(c: char) -> bool {
    is_ideograph(c) || matches!(c, '❌' | '🚫' | '⛔' | '✗')
}

pub(super) fn is_ideograph(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

/// Whether it has Chinese characters, and no Japanese or Korean ones.
pub(super) fn is_chinese(text: &str) -> bool {
    let is_han = |c: char| ('\u{3400}'..='\u{9fff}').contains(&c);
    !text.is_ascii() && text.chars().any(is_han) && text.chars().all(|c| is_han(c) || !is_ideograph(c))
}

/// [`plain_word`] for most words: ASCII letters up to a space or the end.
pub(super) fn lone_word(bytes: &[u8]) -> Option<(usize, u64)> {
    let (mut length, mut hash) = (0, SEED);
    while let Some(lower) = bytes.get(length).map(|byte| byte | 0x20).filter(u8::is_ascii_lowercase) {
        (length, hash) = (length + 1, mix(hash, lower.into()));
    }
    (length > 0 && matches!(bytes.get(length), None | Some(b' '))).then_some((length, hash))
}

/// The length and hash of the word that starts the text.
pub(super) fn plain_word(text: &str) -> (usize, u64) {
    let mut hash = SEED;
    for (at, c) in text.char_indices() {
        if c.is_ascii_alphanumeric() {
            hash = mix(hash, c.to_ascii_lowercase().into());
        } else if matches!(c, '\'' | '’') {
            // "don't" and "user's" are one word; French "l'utilisateur" is two.
            let is_elision = at == 1 && !text.starts_with(['I', 'i']);
            if is_elision || !text[at + c.len_utf8()..].starts_with(char::is_alphabetic) {
                return (at + if is_elision { c.len_utf8() } else { 0 }, hash);
            }
        } else if !c.is_ascii() && c.is_alphanumeric() && !is_ideograph(c) {
            hash = c.to_lowercase().fold(hash, |hash, lower| mix(hash, lower.into()));
        } else {
            return (at, hash);
        }
    }
    (text.len(), hash)
}
