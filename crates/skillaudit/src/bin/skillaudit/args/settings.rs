//! The flags that choose or override settings.

use std::path::PathBuf;
use std::time::Duration;

use skillaudit::settings::{self, Choices, ChosenLimits, parse_glob, parse_host, parse_seconds, parse_size};

#[derive(Clone, Debug, Default, clap::Args)]
pub(crate) struct SettingsArgs {
    /// Read settings from this file [default: $SKILLAUDIT_CONFIG, or skillaudit.toml in your settings folder]
    #[arg(long, value_name = "PATH", help_heading = "Settings")]
    pub(crate) config: Option<PathBuf>,

    /// Set aside the findings that this baseline accepts
    #[arg(short, long, value_name = "PATH", help_heading = "Settings")]
    pub(crate) baseline: Option<PathBuf>,

    /// Do not exit 2 when instructions or code went unread
    #[arg(long, help_heading = "Settings")]
    pub(crate) allow_incomplete: bool,

    /// Let this host and its subdomains receive data and supply code (repeatable)
    #[arg(long, value_name = "HOST", value_parser = parse_host, help_heading = "Settings")]
    pub(crate) trust_host: Vec<String>,

    /// Trust the publishers that the certificates or public keys in this PEM file vouch for (repeatable)
    #[arg(long, value_name = "PATH", help_heading = "Settings")]
    pub(crate) trust_root: Vec<PathBuf>,

    /// Leave out the files of each skill that match this glob (repeatable)
    #[arg(long, value_name = "GLOB", value_parser = parse_glob, help_heading = "Settings")]
    pub(crate) exclude: Vec<String>,

    #[command(flatten)]
    pub(crate) limits: LimitArgs,
}

#[derive(Clone, Debug, Default, clap::Args)]
pub(crate) struct LimitArgs {
    /// The largest file to read, such as 20MB
    #[arg(long, value_name = "SIZE", value_parser = parse_size, help_heading = "Limits")]
    pub(crate) max_file_size: Option<u64>,

    /// The most to read of one skill, unpacked
    #[arg(long, value_name = "SIZE", value_parser = parse_size, help_heading = "Limits")]
    pub(crate) max_total_size: Option<u64>,

    /// The most files to read of one skill
    #[arg(long, value_name = "N", help_heading = "Limits")]
    pub(crate) max_files: Option<usize>,

    /// How deep to open archives within archives
    #[arg(long, value_name = "N", help_heading = "Limits")]
    pub(crate) max_nesting: Option<usize>,

    /// The memory that one worker may hold
    #[arg(long, value_name = "SIZE", value_parser = parse_size, help_heading = "Limits")]
    pub(crate) max_memory: Option<u64>,

    /// The CPU time that one file may take
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, help_heading = "Limits")]
    pub(crate) max_cpu_seconds: Option<Duration>,
}

impl SettingsArgs {
    pub(super) fn choices(&self) -> Choices {
        let LimitArgs { max_file_size, max_total_size, max_files, max_nesting, max_memory, max_cpu_seconds } =
            self.limits;
        Choices {
            file: self.config.clone().or_else(settings::default_file),
            baseline: self.baseline.clone(),
            allow_incomplete: self.allow_incomplete,
            trusted_hosts: self.trust_host.clone(),
            trusted_roots: self.trust_root.clone(),
            excluded_paths: self.exclude.clone(),
            limits: ChosenLimits { max_file_size, max_total_size, max_files, max_nesting, max_memory, max_cpu_seconds },
            ..Choices::default()
        }
    }
}
