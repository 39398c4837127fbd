//! Turns a target as it was typed into something on disk.

use std::path::PathBuf;

use skillaudit_core::Limits;
use skillaudit_model::{Audit, Provenance};

pub(crate) struct Resolved {
    pub(crate) path: PathBuf,
    /// Stands for `path` in reports.
    pub(crate) label: String,
    pub(crate) provenance: Option<Provenance>,
    /// Keeps a download on disk until its audits end.
    pub(crate) guard: Option<tempfile::TempDir>,
}

impl Resolved {
    /// A file that is removed with its folder when its audits end.
    pub(crate) fn temporary(path: PathBuf, label: &str, folder: tempfile::TempDir) -> Self {
        Self { path, label: label.to_owned(), provenance: None, guard: Some(folder) }
    }

    /// Makes an audit of something under `path` speak of the target as it was typed.
    pub(crate) fn amend(&self, audit: &mut Audit) {
        if let Some(inside) = audit.path.strip_prefix(&*self.path.to_string_lossy()) {
            audit.path = format!("{}{inside}", self.label);
        }
        audit.source.clone_from(&self.provenance);
    }
}

pub(crate) fn resolve(target: &str, _limits: &Limits) -> anyhow::Result<Resolved> {
    Ok(Resolved { path: target.into(), label: label(target), provenance: None, guard: None })
}

/// A target as reports show it.
pub(crate) fn label(target: &str) -> String {
    target.to_owned()
}
