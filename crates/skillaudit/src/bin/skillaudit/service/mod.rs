//! What the service's commands share.

pub(crate) mod client;
pub(crate) mod parcel;

use std::io::{IsTerminal, stderr};
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use skillaudit_server::{Admin, Auditor, WorkOptions};

use crate::args::AuditArgs;
use crate::console;

#[derive(clap::Args)]
pub(crate) struct DatabaseArgs {
    /// The SQLite file, or a postgres:// URL
    #[arg(long, value_name = "FILE|URL", default_value = "skillaudit.db", global = true)]
    #[arg(env = "SKILLAUDIT_DATABASE", hide_env_values = true)]
    database: String,
}

#[derive(clap::Args)]
pub(crate) struct QueueArgs {
    #[command(flatten)]
    database: DatabaseArgs,

    /// Hand a worker's jobs to another once it has been silent this long; give every process the same
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(2..=86_400))]
    lease: u64,
}

impl DatabaseArgs {
    pub(crate) fn admin(&self) -> anyhow::Result<Admin> {
        Ok(Admin::open(&self.database)?)
    }

    pub(crate) fn resolve(self, audit: &AuditArgs) -> anyhow::Result<(WorkOptions, Arc<dyn Auditor>)> {
        let pipeline = audit.pipeline()?;
        let mut options = WorkOptions::new(self.database);
        options.jobs = pipeline.jobs();
        Ok((options, pipeline.into_auditor()))
    }
}

impl QueueArgs {
    pub(crate) fn resolve(self, audit: &AuditArgs) -> anyhow::Result<(WorkOptions, Arc<dyn Auditor>)> {
        let (mut options, auditor) = self.database.resolve(audit)?;
        options.lease = Duration::from_secs(self.lease);
        Ok((options, auditor))
    }
}

/// A bar on a terminal, and elsewhere a line now and then.
pub(crate) struct Progress {
    doing: &'static str,
    total: usize,
    bar: ProgressBar,
}

impl Progress {
    const LINE_EVERY: u64 = 500;

    pub(crate) fn new(doing: &'static str, total: usize) -> Self {
        let bar = if stderr().is_terminal() { ProgressBar::new(total as u64) } else { ProgressBar::hidden() };
        let style = ProgressStyle::with_template(&format!("{doing} [{{bar:30}}] {{pos}}/{{len}}, {{eta}} left"));
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
        Self { doing, total, bar: bar.with_style(style).with_finish(ProgressFinish::AndClear) }
    }

    pub(crate) fn advance(&self) {
        self.bar.inc(1);
        let done = self.bar.position();
        if self.bar.is_hidden() && done.is_multiple_of(Self::LINE_EVERY) {
            console::note(format_args!("{}: {done} of {}", self.doing.to_lowercase(), self.total));
        }
    }

    /// Writes above the bar.
    pub(crate) fn above<T>(&self, write: impl FnOnce() -> T) -> T {
        self.bar.suspend(write)
    }
}
