//! Finds secrets in text, and masks them.

mod named;
#[cfg(test)]
mod tests;
mod typed;

use std::borrow::Cow;
use std::ops::Range;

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

/// Whether a value is there to be replaced, or was plainly typed by hand.
fn is_placeholder(value: &str) -> bool {
    const WORDS: [&str; 24] = [
        "example",
        "your",
        "xxxx",
        "sample",
        "dummy",
        "fake",
        "placeholder",
        "changeme",
        "change-me",
        "change_me",
        "replace",
        "redacted",
        "insert",
        "secret",
        "password",
        "token",
        "_here",
        "-here",
        "demo",
        "mock",
        "abcdef",
        "123456",
        "abc123",
        "a1b2c3",
    ];
    let lower = value[..value.floor_char_boundary(256)].to_ascii_lowercase();
    let repeats = lower.as_bytes().windows(6).any(|run| run.iter().all(|byte| *byte == run[0]));
    repeats
        || lower.contains("...")
        || lower.split(['-', '_']).any(|part| part == "test")
        || WORDS.iter().any(|word| lower.contains(word))
}

/// Whether characters vary as a generator's do, and not as those of words and names.
fn is_random(value: &str) -> bool {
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
