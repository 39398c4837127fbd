use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Keeps the weightiest items of a stream, in bounded memory. Among equals the earliest stay.
pub(crate) struct Gravest<W, T> {
    kept: BTreeMap<(Reverse<W>, usize), T>,
    capacity: usize,
    offered: usize,
}

impl<W: Ord, T> Gravest<W, T> {
    pub(crate) fn new(capacity: usize) -> Self {
        Self { kept: BTreeMap::new(), capacity, offered: 0 }
    }

    /// Makes the item only if it has a place.
    pub(crate) fn offer(&mut self, weight: W, make: impl FnOnce() -> T) {
        let key = (Reverse(weight), self.offered);
        self.offered += 1;
        if self.kept.len() >= self.capacity {
            if self.kept.last_key_value().is_none_or(|(lightest, _)| *lightest < key) {
                return;
            }
            self.kept.pop_last();
        }
        self.kept.insert(key, make());
    }

    pub(crate) fn offered(&self) -> usize {
        self.offered
    }

    pub(crate) fn dropped(&self) -> usize {
        self.offered - self.kept.len()
    }

    /// Gravest first.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        self.kept.values()
    }
}

#[cfg(test)]
mod tests {
    use super::Gravest;

    #[test]
    fn a_late_grave_item_displaces_the_latest_slight_one() {
        let mut kept = Gravest::new(2);
        for (weight, name) in [(1, "a"), (1, "b"), (1, "c"), (9, "d")] {
            kept.offer(weight, || name);
        }
        assert_eq!((kept.iter().copied().collect::<Vec<_>>(), kept.dropped()), (vec!["d", "a"], 2));
    }
}
