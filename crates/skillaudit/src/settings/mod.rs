//! The choices of the person who runs the audit. None is ever read unasked from the tree under audit.

mod args;
mod units;

use std::path::PathBuf;

use skillaudit_core::Options;

use self::args::LimitArgs;
pub(crate) use self::args::SettingsArgs;
use crate::status::FailOn;
use crate::supervisor::Budget;

/// The flags laid over the settings file, laid over the defaults.
#[derive(Debug, Default)]
pub(crate) struct Settings {
    pub(crate) fail_on: FailOn,
    pub(crate) allow_incomplete: bool,
    pub(crate) options: Options,
    pub(crate) budget: Budget,
}

impl Settings {
    pub(crate) fn resolve(args: &SettingsArgs) -> anyhow::Result<Self> {
        let mut settings = Self::default();
        settings.allow_incomplete |= args.allow_incomplete;
        settings.options.trusted_hosts.extend_from_slice(&args.trust_host);
        settings.options.excluded_paths.extend_from_slice(&args.exclude);
        settings.set_limits(&args.limits);
        Ok(settings)
    }

    fn set_limits(&mut self, chosen: &LimitArgs) {
        let (limits, budget) = (&mut self.options.limits, &mut self.budget);
        limits.file_bytes = chosen.max_file_size.unwrap_or(limits.file_bytes);
        limits.total_bytes = chosen.max_total_size.unwrap_or(limits.total_bytes);
        limits.files = chosen.max_files.unwrap_or(limits.files);
        limits.nesting = chosen.max_nesting.unwrap_or(limits.nesting);
        budget.memory_bytes = chosen.max_memory.unwrap_or(budget.memory_bytes);
        budget.cpu_per_file = chosen.max_cpu_seconds.unwrap_or(budget.cpu_per_file);
    }

    /// Everything here that can change an audit.
    pub(crate) fn identity(&self) -> String {
        format!("{:?} {:?}", self.options, self.budget)
    }
}

/// Where the user keeps `skillaudit.toml`.
pub(crate) fn user_folder() -> Option<PathBuf> {
    own_folder("XDG_CONFIG_HOME", "APPDATA", ".config")
}

/// Only an absolute path counts, since a relative one could lie in the tree under audit.
fn own_folder(xdg_variable: &str, windows_variable: &str, under_home: &str) -> Option<PathBuf> {
    let named = |variable| std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let home = || std::env::home_dir().filter(|home| home.is_absolute()).map(|home| home.join(under_home));
    let base = named(xdg_variable).or_else(|| named(windows_variable).filter(|_| cfg!(windows))).or_else(home)?;
    Some(base.join("skillaudit"))
}
