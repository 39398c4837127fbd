//! The smallest hashes of a text's shingles: a fair sample, drawn alike from every text.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Sample {
    /// In order, each once.
    pub(crate) hashes: Vec<u32>,
    /// Every shingle up to this one is in the sample.
    pub(crate) bound: u32,
}

/// Draws a [`Sample`] in one pass and constant memory.
pub(crate) struct Sampler {
    sample: Sample,
    size: usize,
}

impl Sampler {
    pub(crate) fn new(size: usize) -> Self {
        Self { sample: Sample { hashes: Vec::new(), bound: u32::MAX }, size }
    }

    pub(crate) fn add(&mut self, hash: u32) {
        if hash <= self.sample.bound {
            self.sample.hashes.push(hash);
            if self.sample.hashes.len() >= self.size * 4 {
                self.tidy();
            }
        }
    }

    fn tidy(&mut self) {
        self.sample.hashes.sort_unstable();
        self.sample.hashes.dedup();
        self.sample = self.sample.cut(self.size);
    }

    pub(crate) fn finish(mut self) -> Sample {
        self.tidy();
        self.sample
    }
}

/// How two samples overlap, in the range that both cover.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Overlap {
    pub(crate) shared: usize,
    pub(crate) ours: usize,
    pub(crate) theirs: usize,
}

impl Sample {
    pub(crate) fn cut(&self, size: usize) -> Self {
        match self.hashes.get(..size).filter(|_| self.hashes.len() > size) {
            Some(kept) => Self { hashes: kept.to_vec(), bound: kept[size - 1] },
            None => self.clone(),
        }
    }

    /// Counts only the hashes that `counts` accepts.
    pub(crate) fn overlap(&self, other: &Self, counts: impl Fn(u32) -> bool) -> Overlap {
        let bound = self.bound.min(other.bound);
        let within = |hash: &&u32| **hash <= bound;
        let ours = self.hashes.iter().take_while(within).filter(|hash| counts(**hash)).count();
        let mut overlap = Overlap { ours, ..Overlap::default() };
        for hash in other.hashes.iter().take_while(within).filter(|hash| counts(**hash)) {
            overlap.theirs += 1;
            overlap.shared += usize::from(self.hashes.binary_search(hash).is_ok());
        }
        overlap
    }
}

impl Overlap {
    /// Fewer shared shingles than this are a stock phrase or two.
    const FEWEST: usize = 12;

    /// The share of the longer text that is in both, in percent.
    pub(crate) fn likeness(self) -> u8 {
        self.percent_of(self.ours.max(self.theirs))
    }

    /// The share of their text that is in ours, in percent.
    pub(crate) fn kept(self) -> u8 {
        self.percent_of(self.theirs)
    }

    fn percent_of(self, whole: usize) -> u8 {
        if self.shared < Self::FEWEST { 0 } else { (self.shared * 100 / whole) as u8 }
    }
}
