//! Rendered audit pages. Their keys come from the database, so no process serves one that another has outdated.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use axum::body::Bytes;

use crate::store::Release;

const GENERATION_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key {
    release: i64,
    /// Grows with each new version, audit and decision of the skill.
    changes: i64,
}

impl Key {
    pub(super) fn new(release: &Release, history: &[Release]) -> Self {
        Self { release: release.id, changes: history.iter().map(|release| 1 + release.changes).sum() }
    }
}

/// Two generations: when the young one is full it becomes the old one, and a page that is used again is young again.
#[derive(Default)]
pub(crate) struct Cache(Mutex<Generations>);

#[derive(Default)]
struct Generations {
    young: HashMap<Key, Bytes>,
    young_bytes: usize,
    old: HashMap<Key, Bytes>,
}

impl Cache {
    pub(super) fn get(&self, key: Key) -> Option<Bytes> {
        let mut generations = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(page) = generations.young.get(&key) {
            return Some(page.clone());
        }
        let page = generations.old.remove(&key)?;
        drop(generations);
        Some(self.keep(key, page))
    }

    pub(super) fn keep(&self, key: Key, page: Bytes) -> Bytes {
        let mut generations = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if generations.young_bytes + page.len() > GENERATION_BYTES {
            generations.old = std::mem::take(&mut generations.young);
            generations.young_bytes = 0;
        }
        generations.young_bytes += page.len();
        generations.young.insert(key, page.clone());
        page
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_in_use_stays_while_the_others_are_dropped() {
        let (cache, key) = (Cache::default(), |release| Key { release, changes: 1 });
        let page = Bytes::from(vec![0; GENERATION_BYTES / 4]);
        for release in 0..20 {
            cache.keep(key(release), page.clone());
            assert!(cache.get(key(0)).is_some());
        }
        assert!(cache.get(key(1)).is_none());
    }
}
