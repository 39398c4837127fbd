//! A Bloom filter: it may claim a hash that it was never given, and never denies one that it was.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Filter {
    bits: Vec<u8>,
    marks: u8,
}

impl Filter {
    /// Each further bit a hash makes a false claim about 0.62 times as likely.
    pub(crate) fn of(mut hashes: Vec<u64>, bits_each: usize) -> Self {
        hashes.sort_unstable();
        hashes.dedup();
        let bytes = if hashes.is_empty() { 0 } else { (hashes.len() * bits_each).div_ceil(8).max(32) };
        let mut filter = Self { bits: vec![0; bytes], marks: (bits_each * 7).div_ceil(10) as u8 };
        for hash in hashes {
            for bit in filter.places(hash) {
                filter.bits[bit / 8] |= 1 << (bit % 8);
            }
        }
        filter
    }

    pub(crate) fn holds(&self, hash: u64) -> bool {
        !self.bits.is_empty() && self.places(hash).all(|bit| self.bits[bit / 8] & (1 << (bit % 8)) != 0)
    }

    fn places(&self, hash: u64) -> impl Iterator<Item = usize> + use<> {
        let size = self.bits.len() as u64 * 8;
        let next = |state: &u64| Some(state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1));
        std::iter::successors(Some(hash), next)
            .take(self.marks.into())
            .map(move |state| (((state >> 32) * size) >> 32) as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::words::join;

    #[test]
    fn it_holds_all_that_it_was_given_and_little_else() {
        let filter = Filter::of((0..1000).map(|n| join(&[n])).collect(), 10);
        assert!((0..1000).all(|n| filter.holds(join(&[n]))));
        assert!((1000..11_000).filter(|n| filter.holds(join(&[*n]))).count() < 150);
        assert!(!Filter::of(Vec::new(), 10).holds(1));
    }
}
