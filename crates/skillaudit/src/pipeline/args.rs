//! The flags that every auditing command shares.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::engines::EngineArgs;
use crate::settings::SettingsArgs;

#[derive(Clone, Debug, Default, clap::Args)]
pub(crate) struct AuditArgs {
    /// Audit this many skills at once [default: one a core]
    #[arg(short, long, value_name = "N", help_heading = "Speed")]
    pub(crate) jobs: Option<NonZeroUsize>,

    /// Reuse the analysis of unchanged skills, kept in your cache folder or in DIR
    #[arg(long, value_name = "DIR", num_args = 0..=1, require_equals = true, help_heading = "Speed")]
    pub(crate) cache: Option<Option<PathBuf>>,

    /// Print the time spent in each stage to standard error
    #[arg(long, help_heading = "Speed")]
    pub(crate) timings: bool,

    #[command(flatten)]
    pub(crate) settings: SettingsArgs,

    #[command(flatten)]
    pub(crate) engines: EngineArgs,
}
