//! The choices of the person who runs the audit. None is ever read unasked from the tree under audit.

pub mod baseline;
mod choices;
mod file;
mod node;
mod policy;
mod skillspector;
mod suppression;
mod unused;
mod values;

use std::path::{Path, PathBuf};

use anyhow::anyhow;
use skillaudit_core::Options;

pub use self::choices::{Choices, ChosenLimits};
use self::node::Checked;
use self::policy::Policy;
pub use self::unused::UnusedSettings;
pub use self::values::{parse_glob, parse_host, parse_seconds, parse_size};
use crate::notices::Notices;
use crate::status::FailOn;
use crate::supervisor::Budget;
use crate::{files, paths};

const FILE_NAME: &str = "skillaudit.toml";
const FILE_VARIABLE: &str = "SKILLAUDIT_CONFIG";

/// The flags laid over the settings file, laid over the defaults.
#[derive(Debug, Default)]
pub struct Settings {
    /// The settings file, if one was read.
    file: Option<PathBuf>,
    pub fail_on: FailOn,
    pub allow_incomplete: bool,
    pub options: Options,
    pub budget: Budget,
    pub policy: Policy,
    /// PEM files of the certificates and keys that may vouch for a publisher.
    pub trusted_roots: Vec<PathBuf>,
}

impl Settings {
    pub fn resolve(chosen: &Choices, notices: &Notices) -> anyhow::Result<Self> {
        let mut settings = Self { file: chosen.file.clone(), ..Self::default() };
        settings.policy.notices = notices.clone();
        if let Some(path) = settings.file.clone() {
            read(&path, |text, name| file::load(text, name, &mut settings))?;
        }
        if let Some(path) = &chosen.baseline {
            baseline::load(path, &mut settings.policy)?;
        }
        settings.allow_incomplete |= chosen.allow_incomplete;
        settings.options.trusted_hosts.extend_from_slice(&chosen.trusted_hosts);
        settings.options.excluded_paths.extend_from_slice(&chosen.excluded_paths);
        settings.trusted_roots.extend_from_slice(&chosen.trusted_roots);
        settings.set_limits(&chosen.limits);
        settings.policy.mention_expired();
        Ok(settings)
    }

    fn set_limits(&mut self, chosen: &ChosenLimits) {
        let (limits, budget) = (&mut self.options.limits, &mut self.budget);
        limits.file_bytes = chosen.max_file_size.unwrap_or(limits.file_bytes);
        limits.total_bytes = chosen.max_total_size.unwrap_or(limits.total_bytes);
        limits.files = chosen.max_files.unwrap_or(limits.files);
        limits.nesting = chosen.max_nesting.unwrap_or(limits.nesting);
        budget.memory_bytes = chosen.max_memory.unwrap_or(budget.memory_bytes);
        budget.cpu_per_file = chosen.max_cpu_seconds.unwrap_or(budget.cpu_per_file);
    }

    /// Everything here that can change what a worker returns.
    pub fn analysis_identity(&self) -> String {
        format!("{:?} {:?}", self.options, self.budget)
    }

    pub fn unused(&self) -> UnusedSettings {
        UnusedSettings::beside(self.file.as_deref(), self.policy.notices.clone())
    }
}

/// Gives a file's text and name to `interpret`, and puts the name before any mistake.
fn read<T>(path: &Path, interpret: impl FnOnce(&str, &str) -> Checked<T>) -> anyhow::Result<T> {
    let name = path.display().to_string();
    interpret(&files::read_text(path)?, &name).map_err(|mistake| anyhow!("{name}:{mistake}"))
}

/// The file that the environment names, or else the user's own if there is one.
pub fn default_file() -> Option<PathBuf> {
    let named = std::env::var_os(FILE_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
    named.or_else(|| Some(user_folder()?.join(FILE_NAME)).filter(|path| path.exists()))
}

/// Where the user keeps `skillaudit.toml`.
pub fn user_folder() -> Option<PathBuf> {
    own_folder("XDG_CONFIG_HOME", "APPDATA", ".config")
}

/// Where `--cache` keeps its entries by default.
pub fn cache_folder() -> Option<PathBuf> {
    own_folder("XDG_CACHE_HOME", "LOCALAPPDATA", ".cache")
}

/// Only an absolute path counts, since a relative one could lie in the tree under audit.
fn own_folder(xdg_variable: &str, windows_variable: &str, under_home: &str) -> Option<PathBuf> {
    let named = |variable| std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let home = || paths::home().map(|home| home.join(under_home));
    let base = named(xdg_variable).or_else(|| named(windows_variable).filter(|_| cfg!(windows))).or_else(home)?;
    Some(base.join("skillaudit"))
}
