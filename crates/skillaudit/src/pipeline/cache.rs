//! Keeps what workers return, keyed by content, build and settings. Any fault in it is only a miss.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Once, OnceLock};

use anyhow::{Context, bail};
use skillaudit_core::{Options, Source};
use skillaudit_model::{Audit, ComponentKind};

use super::identity;
use crate::notices::Notices;
use crate::{files, paths, platform, settings};

/// The version of the entries' layout.
const LAYOUT: &str = "v1";

pub(super) struct Cache {
    folder: PathBuf,
    settings: String,
    build: OnceLock<Option<String>>,
    complaint: Once,
    notices: Notices,
}

/// Where one skill's audit is kept.
pub(super) struct Slot<'a> {
    cache: &'a Cache,
    key: String,
    digest: String,
}

impl Cache {
    pub(super) fn new(folder: Option<PathBuf>, settings: String, notices: Notices) -> anyhow::Result<Self> {
        let folder = folder.or_else(settings::cache_folder).context("there is no home folder; use --cache=DIR")?;
        Ok(Self { folder: resolved(&folder), settings, build: OnceLock::new(), complaint: Once::new(), notices })
    }

    /// Refuses a cache in a target, which could ship forged entries.
    pub(super) fn check_outside(&self, target: &Path) -> anyhow::Result<()> {
        if target.canonicalize().is_ok_and(|target| self.folder.starts_with(target)) {
            let (cache, target) = (self.folder.display(), target.display());
            bail!("the cache {cache} lies inside the target {target}; choose a folder outside it with --cache=DIR");
        }
        Ok(())
    }

    /// `None` for a skill that has no digest, and for settings, whose audit also tells of files that are missing.
    pub(super) fn slot(&self, source: &Source, options: &Options) -> Option<Slot<'_>> {
        if source.placement().is_some_and(|placement| placement.kind == ComponentKind::Settings) {
            return None;
        }
        let build = self.build.get_or_init(|| self.build_hash()).as_ref()?;
        let digest = skillaudit_core::digest(source, options)?;
        // Beside its content, an audit tells of the skill's folder name, its kind and any Git metadata.
        let path = paths::absolute(source.label().as_ref());
        let context = (path.file_name(), path.is_dir(), source.is_configuration(), path.join(".git").exists());
        let key = identity::hash(&[build, &self.settings, &digest, &format!("{context:?} {:?}", source.placement())]);
        Some(Slot { cache: self, key, digest })
    }

    /// Hashing the program takes longer than auditing a skill, so its hash is kept too.
    fn build_hash(&self) -> Option<String> {
        let program = fs::metadata(platform::own_program().ok()?).ok()?;
        let stamp = (std::env::current_exe().ok()?, program.len(), program.modified().ok()?, program.created().ok());
        let key = identity::hash(&["build", &format!("{stamp:?}")]);
        self.get(&key).or_else(|| identity::build().ok().inspect(|hash| self.put(&key, hash)))
    }

    fn get(&self, key: &str) -> Option<String> {
        let mut value = fs::read_to_string(self.path(key)).ok()?;
        let checksum: String = value.drain(..=value.find('\n')?).collect();
        (checksum.trim_end() == identity::hash(&[key, &value])).then_some(value)
    }

    fn put(&self, key: &str, value: &str) {
        let (path, entry) = (self.path(key), format!("{}\n{value}", identity::hash(&[key, value])));
        let made = path.parent().map_or(Ok(()), platform::create_private_folder);
        let made = made.with_context(|| format!("cannot write {}", self.folder.display()));
        if let Err(error) = made.and_then(|()| files::write_atomically(&path, entry.as_bytes())) {
            self.complaint.call_once(|| self.notices.note(format_args!("the cache is not kept: {error:#}")));
        }
    }

    fn path(&self, key: &str) -> PathBuf {
        self.folder.join(LAYOUT).join(&key[..2]).join(&key[2..])
    }
}

impl Slot<'_> {
    /// The kept audit, as if it were made now of `source`.
    pub(super) fn load(&self, source: &Source) -> Option<Audit> {
        let mut audit: Audit = serde_json::from_str(&self.cache.get(&self.key)?).ok()?;
        let fresh = Audit::new(source.label());
        (audit.path, audit.audited_at) = (fresh.path, fresh.audited_at);
        Some(audit)
    }

    pub(super) fn store(&self, audit: &Audit) {
        // The skill may have changed between its digest and its audit.
        if audit.digest.as_ref() == Some(&self.digest)
            && let Ok(json) = serde_json::to_string(audit)
        {
            self.cache.put(&self.key, &json);
        }
    }
}

/// An absolute path with links followed as far as it exists.
fn resolved(path: &Path) -> PathBuf {
    let path = paths::absolute(path);
    let through = |existing: &Path| Some(existing.canonicalize().ok()?.join(path.strip_prefix(existing).ok()?));
    path.ancestors().find_map(through).unwrap_or(path)
}
