//! Without the `signatures` feature a signed lock is refused, since it cannot be checked.

use std::path::Path;

use anyhow::bail;

use super::Signer;

pub(super) fn sign(_: &str, _: &Path) -> anyhow::Result<String> {
    bail!(crate::left_out("signing a lock", "signatures"))
}

pub(super) fn check(_: &str, name: &str, _: &[&[u8]], _: Option<&Path>) -> anyhow::Result<Signer> {
    bail!("{name}: {}", crate::left_out("a signed lock", "signatures"))
}
