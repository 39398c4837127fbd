//! Hashes that stand for what they are made from.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::LazyLock;

use foldhash::quality::RandomState;

/// The seed is secret, so that a skill cannot hide a step behind another with the same hash. Digests are only ever
/// compared for equality, which keeps audits the same from run to run.
static SEED: LazyLock<RandomState> = LazyLock::new(RandomState::default);

pub(super) fn digest(value: impl Hash) -> u64 {
    SEED.hash_one(value)
}

pub(super) fn digester() -> impl Hasher {
    SEED.build_hasher()
}
