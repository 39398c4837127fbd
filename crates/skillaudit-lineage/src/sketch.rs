//! What is kept of a known skill. None of its text can be read back.

use serde::{Deserialize, Serialize};

use crate::filter::Filter;
use crate::sample::{Overlap, Sample};

/// How many shingles a sketch keeps of each part.
pub(crate) const SAMPLE_SIZE: usize = 64;
/// How many of those a store lists it under.
const LISTED: usize = 16;

/// Samples of a skill's text. The manual is sampled alone too, so that adding or dropping scripts hides no copy of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outline {
    pub(crate) manual: Sample,
    pub(crate) whole: Sample,
}

/// A skill's compact stand-in: enough to tell a copy, and which of the copy's lines and powers are new.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sketch {
    pub outline: Outline,
    /// Its lines, powers and links.
    pub(crate) contents: Filter,
    /// The pairs of words in its manual, which tell a reworded line from a new one.
    pub(crate) wording: Filter,
    /// In order, the keys of what a finding may call new. A filter would not do, since a false claim can be searched for.
    pub(crate) held: Vec<i64>,
    /// Its words, counted.
    pub length: u32,
}

impl Outline {
    /// How alike the two are, in percent, boilerplate included.
    pub fn likeness(&self, other: &Self) -> u8 {
        self.overlaps(other, |_| true).map(Overlap::likeness).into_iter().max().unwrap_or(0)
    }

    /// Whether one could be a copy of the other.
    pub(crate) fn is_related(&self, other: &Self) -> bool {
        self.overlaps(other, |_| true).into_iter().chain(other.overlaps(self, |_| true)).any(is_close)
    }

    pub(crate) fn overlaps(&self, other: &Self, counts: impl Fn(u32) -> bool) -> [Overlap; 2] {
        [self.manual.overlap(&other.manual, &counts), self.whole.overlap(&other.whole, &counts)]
    }

    pub(crate) fn cut(&self, size: usize) -> Self {
        Self { manual: self.manual.cut(size), whole: self.whole.cut(size) }
    }

    /// The smallest `each` hashes of each part, in order and each once.
    pub(crate) fn smallest(&self, each: usize) -> Vec<u32> {
        let parts = [&self.manual, &self.whole].into_iter();
        let mut hashes: Vec<u32> = parts.flat_map(|sample| sample.hashes.iter().take(each).copied()).collect();
        hashes.sort_unstable();
        hashes.dedup();
        hashes
    }

    pub(crate) fn listed(&self) -> Vec<u32> {
        self.smallest(LISTED)
    }
}

/// Much of both is shared, or nearly all of theirs is within a longer text of ours.
pub(crate) fn is_close(overlap: Overlap) -> bool {
    overlap.likeness() >= 45 || overlap.kept() >= 80
}

impl Sketch {
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_allocvec(&(crate::EDITION, self)).unwrap_or_default()
    }

    /// `None` for damaged bytes, or those of another edition.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (edition, sketch): (u32, Self) = postcard::from_bytes(bytes).ok()?;
        (edition == crate::EDITION).then_some(sketch)
    }

    pub(crate) fn holds(&self, key: i64) -> bool {
        self.held.binary_search(&key).is_ok()
    }
}
