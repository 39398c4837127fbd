//! Text of which some parts are only known at run time.
//!
//! Each such part is one reserved character. Whatever a skill wrote passes through [`plain`] first, so it cannot pose
//! as one.

use std::borrow::Cow;

/// Stands for a part that is only known at run time. Ask through [`Partial`] rather than for this.
pub(crate) const HOLE: char = '\u{fffc}';
/// Characters from here on name temporary files: distinct while evaluating, holes in facts.
const FIRST_TEMPORARY: u32 = 0x10_0000;

/// The first byte of each in UTF-8.
const HOLE_LEAD: u8 = 0xef;
const TEMPORARY_LEAD: u8 = 0xf4;

fn is_temporary(c: char) -> bool {
    u32::from(c) >= FIRST_TEMPORARY
}

/// A skill's own text, with U+FFFD for each reserved character.
pub(crate) fn plain(text: &str) -> Cow<'_, str> {
    let is_reserved = |c: char| c == HOLE || is_temporary(c);
    match memchr::memchr2(HOLE_LEAD, TEMPORARY_LEAD, text.as_bytes()).is_none() || !text.contains(is_reserved) {
        true => Cow::Borrowed(text),
        false => Cow::Owned(text.replace(is_reserved, "\u{fffd}")),
    }
}

/// Stands for the random part of the nth temporary name.
pub(crate) fn temporary_mark(number: u32) -> char {
    char::from_u32(FIRST_TEMPORARY + number % 0xfff0).unwrap_or(HOLE)
}

pub(crate) fn without_temporaries(text: &str) -> String {
    match memchr::memchr(TEMPORARY_LEAD, text.as_bytes()) {
        None => text.to_owned(),
        Some(_) => text.replace(is_temporary, HOLE.encode_utf8(&mut [0; 4])),
    }
}

/// Questions about a path, an address or a value's text.
pub(crate) trait Partial {
    fn has_unknown(&self) -> bool;
    fn count_unknown(&self) -> usize;
    fn starts_unknown(&self) -> bool;
    fn ends_unknown(&self) -> bool;
    /// Whether nothing but white space is known.
    fn is_all_unknown(&self) -> bool;
    /// Whether an unknown part comes straight after this text.
    fn has_unknown_after(&self, text: &str) -> bool;
    /// The text before, between and after the unknown parts.
    fn known_parts(&self) -> impl DoubleEndedIterator<Item = &str>;
    /// With `*` for each unknown part.
    fn shown(&self) -> String;
}

impl Partial for str {
    fn has_unknown(&self) -> bool {
        !self.is_ascii() && self.count_unknown() > 0
    }

    fn count_unknown(&self) -> usize {
        memchr::memchr_iter(HOLE_LEAD, self.as_bytes()).filter(|at| self[*at..].starts_with(HOLE)).count()
    }

    fn starts_unknown(&self) -> bool {
        self.starts_with(HOLE)
    }

    fn ends_unknown(&self) -> bool {
        self.ends_with(HOLE)
    }

    fn is_all_unknown(&self) -> bool {
        self.chars().all(|c| c == HOLE || c.is_whitespace())
    }

    fn has_unknown_after(&self, text: &str) -> bool {
        self.known_parts().rev().skip(1).any(|part| part.ends_with(text))
    }

    fn known_parts(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.split(HOLE)
    }

    fn shown(&self) -> String {
        self.replace(HOLE, "*")
    }
}
