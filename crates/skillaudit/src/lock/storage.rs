//! The lock and its signature on disk.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use serde::{Deserialize, Serialize};

use super::{Approval, Lock, Scrutiny, Signer, signing};
use crate::{files, paths};

/// Version 1 is still read. Its approvals hold sheets of edition 1, and keep them until they are made again.
const VERSION: u32 = 2;
const HEADER: &str = "# Written by `skillaudit approve`, and checked by `skillaudit verify`.\n";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    version: u32,
    #[serde(default, rename = "skill", skip_serializing_if = "Vec::is_empty")]
    skills: Vec<Approval>,
}

impl Lock {
    /// Reads a lock and checks its signature.
    pub fn open(path: &Path, scrutiny: &Scrutiny) -> anyhow::Result<Self> {
        // A writer may have replaced the signature and not yet the lock.
        Self::read(path, scrutiny).or_else(|error| match beside(path, "sig").exists() {
            true => holding(path, || Ok(Self::read(path, scrutiny))).unwrap_or(Err(error)),
            false => Err(error),
        })
    }

    pub(super) fn read(path: &Path, scrutiny: &Scrutiny) -> anyhow::Result<Self> {
        let bytes = files::read_bytes(path)?;
        let text = files::decode(&bytes, path)?;
        let approvals = parse(&text).with_context(|| format!("{} is not a valid lock", path.display()))?;
        let (signature, allowed) = (beside(path, "sig"), scrutiny.allowed_signers.as_deref());
        let signer = match allowed {
            // A checkout may have changed the line ends. Either form says just what was parsed.
            _ if signature.symlink_metadata().is_ok() => {
                let name = signature.display().to_string();
                Some(signing::check(&files::read_text(&signature)?, &name, &[&bytes, text.as_bytes()], allowed)?)
            }
            Some(allowed) => bail!(
                "{0} is not signed, and only the keys in {1} may approve. If you have read it and agree, sign it: \
                 ssh-keygen -Y sign -n skillaudit -f KEY {0}",
                path.display(),
                allowed.display()
            ),
            None => None,
        };
        Ok(Self { approvals, signer, ..Self::empty(path, scrutiny) })
    }

    /// Nothing is written unless the new signature would be accepted.
    pub(super) fn write(&self, key: Option<&Path>) -> anyhow::Result<Option<Signer>> {
        let document = Document { version: VERSION, skills: self.approvals.values().cloned().collect() };
        let text = format!("{HEADER}{}", toml::to_string_pretty(&document)?);
        let mut signer = None;
        if let Some(key) = key {
            let (signature, name) = (signing::sign(&text, key)?, key.display().to_string());
            signer =
                Some(signing::check(&signature, &name, &[text.as_bytes()], self.scrutiny.allowed_signers.as_deref())?);
            files::write_atomically(&beside(&self.path, "sig"), signature.as_bytes())?;
        }
        files::write_atomically(&self.path, text.as_bytes())?;
        Ok(signer)
    }
}

fn beside(lock: &Path, extension: &str) -> PathBuf {
    lock.with_added_extension(extension)
}

/// Does `work` while no other run writes the lock at `path`.
pub(super) fn holding<T>(path: &Path, work: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<T> {
    let hold = |file: File| file.lock().map(|()| file);
    // The lock's own file is replaced, so its folder is held. Windows and NFS need a file for that.
    let folder = File::open(paths::absolute(&path.join(".."))).and_then(hold);
    let held = folder.or_else(|_| File::options().create(true).append(true).open(beside(path, "busy")).and_then(hold));
    let _held = held.with_context(|| format!("cannot hold {} against other runs", path.display()))?;
    work()
}

fn parse(text: &str) -> anyhow::Result<BTreeMap<String, Approval>> {
    let is_marker =
        |line: &str| ["<<<<<<<", "=======", ">>>>>>>", "|||||||"].iter().any(|marker| line.starts_with(marker));
    if let Some(index) = text.lines().position(is_marker) {
        bail!("line {} is a merge conflict marker: keep one side, then run `skillaudit approve` again", index + 1);
    }
    let located = |error: toml::de::Error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        anyhow::anyhow!("line {}: {}", before.matches('\n').count() + 1, error.message())
    };
    // The version is read first, since a later one may have any shape.
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let document = toml::from_str::<Document>(text);
    let version = document
        .as_ref()
        .map(|document| document.version)
        .or_else(|_| toml::from_str(text).map(|Versioned { version }| version));
    match version.map_err(located)? {
        1..=VERSION => {}
        other => bail!("it has version {other}, and this skillaudit reads versions 1 to {VERSION}"),
    }
    let mut approvals = BTreeMap::new();
    for approval in document.map_err(located)?.skills {
        if let Some(twice) = approvals.insert(approval.path.clone(), approval) {
            bail!("it lists {} twice: keep one", twice.path);
        }
    }
    Ok(approvals)
}
