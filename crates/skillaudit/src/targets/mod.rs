//! Turns a target as it was typed into something on disk.

#[cfg(feature = "remote")]
mod fetching;

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use anyhow::bail;
use skillaudit_core::{Limits, Source, SourceError};
use skillaudit_model::{Audit, Gap, Provenance};
use skillaudit_remote::address;
pub use skillaudit_remote::address::is_remote;

#[cfg(feature = "remote")]
use self::fetching::fetch;
use crate::notices::Notices;

/// Set by a program that wants downloads removed when it is interrupted. One that embeds us keeps its own handlers.
pub static OWNS_SIGNALS: AtomicBool = AtomicBool::new(false);

pub struct Resolved {
    pub path: PathBuf,
    /// Stands for `path` in reports.
    pub label: String,
    provenance: Option<Provenance>,
    omissions: Vec<Withheld>,
    /// Keeps a download on disk until its audits end.
    folder: Option<tempfile::TempDir>,
}

/// A path that the source left out.
struct Withheld {
    path: PathBuf,
    reason: &'static str,
    is_submodule: bool,
}

impl Resolved {
    pub(crate) fn local(path: PathBuf, label: &str) -> Self {
        Self { path, label: label.to_owned(), provenance: None, omissions: Vec::new(), folder: None }
    }

    /// A file that is removed with its folder when its audits end.
    pub fn temporary(path: PathBuf, label: &str, folder: tempfile::TempDir) -> Self {
        Self { folder: Some(folder), ..Self::local(path, label) }
    }

    pub(crate) fn skills(&self, limits: &Limits) -> Result<Vec<Source>, SourceError> {
        // An agent's file leads to others on this machine, which a download or an upload must never do.
        let agents_file = self.folder.is_none().then(|| crate::installed::agents_file(&self.path)).flatten();
        agents_file.map_or_else(|| skillaudit_core::discover(&self.path, limits), |source| Ok(vec![source]))
    }

    /// All of it as one bundle; or as one for each subfolder, if it holds nothing but those.
    pub(crate) fn everything(&self, limits: &Limits) -> Result<Vec<Source>, SourceError> {
        let entries = std::fs::read_dir(&self.path).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
        let is_part = |entry: &std::fs::DirEntry| {
            entry.file_type().is_ok_and(|kind| kind.is_dir()) && !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        if entries.as_ref().is_ok_and(Vec::is_empty) {
            return skillaudit_core::discover(&self.path, limits);
        }
        let parts = entries.ok().filter(|entries| entries.iter().all(is_part));
        let paths = parts.map_or_else(|| vec![self.path.clone()], |parts| parts.iter().map(|it| it.path()).collect());
        // The search says what is wrong with a file that is missing, or is a broken archive.
        if !self.path.is_dir() && !crate::installed::is_script(&self.path) {
            skills_in(&self.path, limits)?;
        }
        Ok(paths.iter().map(|path| Source::whole(path)).collect())
    }

    /// Makes an audit of something under `path` speak of the target as it was typed, and of what the source withheld.
    pub fn amend(&self, audit: &mut Audit) {
        for omission in &self.omissions {
            // Spelled as the audit spells paths, which matters for a name that is not UTF-8.
            let omitted = Source::whole(&omission.path);
            let Ok(inside) = Path::new(omitted.label()).strip_prefix(&audit.path) else { continue };
            let file = inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            // That a pointer does not parse as a script says nothing about the file that it stands for.
            audit.coverage.gaps.retain(|gap| gap.file != file);
            audit.coverage.gaps.push(Gap { file, reason: omission.reason.to_owned(), unread: true });
            audit.coverage.complete = false;
            // A pointer holds its file's hash, but nothing on disk stands for a submodule.
            audit.digest.take_if(|_| omission.is_submodule);
        }
        if let Some(inside) = audit.path.strip_prefix(&*self.path.to_string_lossy()) {
            audit.path = format!("{}{inside}", self.label);
        }
        if self.folder.as_ref().and_then(|folder| folder.path().file_name()).is_some_and(|name| *name == *audit.name) {
            "unnamed".clone_into(&mut audit.name);
        }
        audit.source.clone_from(&self.provenance);
    }
}

pub fn resolve(target: &str, notices: &Notices) -> anyhow::Result<Resolved> {
    if !is_remote(target) {
        if target.starts_with("git@") && target.contains(':') && !Path::new(target).exists() {
            bail!("no such file or folder; for a repository, write ssh://{}", target.replacen(':', "/", 1));
        }
        return Ok(Resolved::local(target.into(), target));
    }
    fetch(target, notices)
}

#[cfg(not(feature = "remote"))]
fn fetch(_target: &str, _notices: &Notices) -> anyhow::Result<Resolved> {
    bail!(crate::left_out("a remote target", "remote"))
}

/// A target as reports show it.
pub fn label(target: &str) -> String {
    if is_remote(target) { address::without_secrets(target) } else { target.to_owned() }
}

/// A remote target without its ref or version.
pub fn without_version(target: &str) -> &str {
    let source = target.split('#').next().unwrap_or(target);
    match source.rsplit_once('@') {
        Some((name, _)) if !source.contains("://") && !name.ends_with(':') => name,
        _ => source,
    }
}

/// The skills at `path`, where there need not be any.
pub fn skills_in(path: &Path, limits: &Limits) -> Result<Vec<Source>, SourceError> {
    match skillaudit_core::discover(path, limits) {
        Err(error) if error.is_no_skill() => Ok(Vec::new()),
        Err(_) if matches!(path.try_exists(), Ok(false)) => Ok(Vec::new()),
        found => found,
    }
}

/// Whether a local target is missing or has no skill in it.
pub fn holds_nothing(target: &str, limits: &Limits) -> bool {
    !is_remote(target) && skills_in(Path::new(target), limits).is_ok_and(|skills| skills.is_empty())
}

/// Which target could not be audited and why, if this one could not.
pub fn failure(audit: &Audit) -> Option<String> {
    audit.error.as_ref().map(|cause| format!("{}: {cause}", audit.path))
}
