//! The flags that commands share, and how they become the library's settings.

mod confine;
#[cfg(feature = "engines")]
mod engine_setup;
#[cfg_attr(not(feature = "engines"), path = "no_engines.rs")]
mod engines;
mod lock;
mod owners;
mod settings;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use skillaudit::Builder;
use skillaudit::pipeline::Pipeline;

pub(crate) use self::confine::ConfineArgs;
use self::engines::EngineArgs;
pub(crate) use self::lock::{ApprovalArgs, LockArgs};
pub(crate) use self::owners::OwnerArgs;
use self::settings::SettingsArgs;
use crate::console;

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

impl AuditArgs {
    pub(crate) fn builder(&self) -> anyhow::Result<Builder> {
        let mut builder = Builder::default().timings(self.timings).on_notice(console::notice);
        builder.choices = self.settings.choices();
        builder = self.jobs.into_iter().fold(builder, Builder::jobs);
        builder = self.cache.clone().into_iter().fold(builder, Builder::cache);
        self.engines.add_to(builder)
    }

    pub(crate) fn pipeline(&self) -> anyhow::Result<Pipeline> {
        Pipeline::new(self.builder()?)
    }
}

/// Parses one of the library's values by its name.
pub(crate) fn one_of<T: Copy + Send + Sync + 'static>(
    values: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let named = move |typed: String| values.iter().copied().find(|&value| name(value).eq_ignore_ascii_case(&typed));
    PossibleValuesParser::new(values.iter().copied().map(name))
        .try_map(move |typed| named(typed).ok_or("no such value"))
}
