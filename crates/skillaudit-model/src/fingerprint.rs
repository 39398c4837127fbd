//! Every way in which a finding gets its fingerprint. Baselines and locks store them, so none may ever change.

use sha2::{Digest, Sha256};

/// The most of a flagged text that counts.
const FLAGGED_BYTES: usize = 64 << 10;

/// For a finding made outside the engine: its rule, its file, and what tells it from others there.
pub fn of(parts: &[&str]) -> String {
    digest(parts)[..32].to_owned()
}

/// For the engine's findings. White space in the flagged text does not count.
pub fn of_text(rule: &str, file: &str, subject: &str, flagged: &str) -> String {
    let mut hasher = Sha256::new();
    let flagged = &flagged[..flagged.floor_char_boundary(FLAGGED_BYTES)];
    for part in [rule, file, subject].into_iter().chain(flagged.split_whitespace()) {
        hasher.update(part.as_bytes());
        hasher.update([0]);
    }
    hex::encode(&hasher.finalize()[..12])
}

/// For a finding between two installed skills.
pub fn of_pair(rule: &str, file: &str, other: &str) -> String {
    hex::encode(&Sha256::digest([rule, file, other].join("\0"))[..16])
}

/// SHA-256, in hex, over length-prefixed parts, so that no two lists share their input.
pub fn digest(parts: &[&str]) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hex::encode(hasher.finalize())
}

#[cfg(test)]
mod tests {
    #[test]
    fn stored_fingerprints_keep_their_values() {
        assert_eq!(super::of(&["rule", "SKILL.md", "x"]), "0b2a2c041b98d24d4e1d69c30a3831a9");
        assert_eq!(super::of_text("rule", "SKILL.md", "x", " a\n b "), "444143f6c47cb391fa6ece8c");
        assert_eq!(super::of_pair("rule", "SKILL.md", "x"), "c9272c5f8be2494f4bfcc78e301339e4");
    }
}
