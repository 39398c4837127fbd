//! Finds secrets in text, and masks them.

mod cued;
mod named;
mod private;
mod shape;
#[cfg(test)]
mod tests;
mod typed;

use std::borrow::Cow;
use std::ops::Range;

pub(crate) use named::{is_in_sample_reply, is_shown};
pub(crate) use private::strike;
pub(crate) use shape::LISTS;
use shape::{is_placeholder, is_random};

/// How much the text alone says that a value is a live secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Evidence {
    /// It stands where a secret would, but may be a sample. It is masked, and not reported.
    Placed,
    /// It is random, under a name that says it is a secret.
    Named,
    /// It has the form that its issuer gives it.
    Typed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Secret {
    pub(crate) range: Range<usize>,
    /// A noun phrase, such as "a GitHub token".
    pub(crate) kind: &'static str,
    pub(crate) evidence: Evidence,
}

/// The secrets in order, without overlaps.
pub(crate) fn find(text: &str) -> Vec<Secret> {
    let mut found = Vec::new();
    typed::tokens(text, &mut found);
    typed::private_keys(text, &mut found);
    named::values(text, &mut found);
    found.sort_by_key(|secret| (secret.range.start, std::cmp::Reverse(secret.evidence)));
    found.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            let range = kept.range.start..kept.range.end.max(next.range.end);
            *kept = Secret { range, ..if next.evidence > kept.evidence { next.clone() } else { kept.clone() } };
        }
        overlaps
    });
    found
}

/// The text with each secret cut to at most its first four characters. Line breaks stay.
pub fn mask(text: &str) -> Cow<'_, str> {
    let secrets = find(text);
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    let mut masked = String::with_capacity(text.len());
    let mut copied = 0;
    for Secret { range, .. } in secrets {
        let shown = if range.len() >= 20 { text.floor_char_boundary(range.start + 4) } else { range.start };
        masked.push_str(&text[copied..shown]);
        masked.push_str("****");
        masked.extend(text[shown..range.end].matches('\n').map(|_| "\n****"));
        copied = range.end;
    }
    Cow::Owned(masked + &text[copied..])
}
