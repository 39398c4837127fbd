//! Encodings, and Unicode that hides or disguises text.

use std::borrow::Cow;
use std::ops::Range;

/// The text as an agent would understand it: invisible characters dropped, and look-alike letters in Latin words made plain.
pub(crate) fn unmask(text: &str) -> Cow<'_, str> {
    Cow::Borrowed(text)
}

/// Messages spelled in invisible characters, each with its range and its text.
pub(crate) fn invisible_messages(_text: &str) -> Vec<(Range<usize>, String)> {
    Vec::new()
}
