//! What `confine` and `run` share: the user's answers, and where the commands start.

use std::path::PathBuf;

use anyhow::Context;
use skillaudit::confine::{Answers, Confiner, Host, Site};
use skillaudit::lock::FILE_NAME;
use skillaudit::pipeline::Pipeline;
use skillaudit::settings;

use super::AuditArgs;

#[derive(clap::Args)]
pub(crate) struct ConfineArgs {
    /// The folder in which commands start
    #[arg(long, value_name = "DIR", default_value = ".", value_hint = clap::ValueHint::DirPath)]
    pub(crate) workdir: PathBuf,

    /// Allow only what this lock approved
    #[arg(long, value_name = "PATH")]
    lock: Option<PathBuf>,

    /// Allow only what the lock in your settings folder approved
    #[arg(long, conflicts_with = "lock")]
    user: bool,

    /// Allow HOST, HOST:PORT or *.DOMAIN too (repeatable)
    #[arg(long, value_name = "HOST", value_parser = Host::parse, help_heading = "Answers")]
    allow_host: Vec<Host>,

    /// Allow reading this file or folder too (repeatable)
    #[arg(long, value_name = "PATH", help_heading = "Answers")]
    allow_read: Vec<String>,

    /// Allow reading and writing this file or folder too (repeatable)
    #[arg(long, value_name = "PATH", help_heading = "Answers")]
    allow_write: Vec<String>,

    /// Pass on this environment variable too (repeatable)
    #[arg(long, value_name = "NAME", value_parser = Answers::parse_variable, help_heading = "Answers")]
    allow_env: Vec<String>,

    /// Allow the power that rests on this finding (repeatable)
    #[arg(long, value_name = "FINGERPRINT", value_parser = Answers::parse_fingerprint, help_heading = "Answers")]
    accept: Vec<String>,

    #[command(flatten)]
    pub(crate) audit: AuditArgs,
}

impl ConfineArgs {
    pub(crate) fn answers(&self) -> Answers {
        Answers {
            hosts: self.allow_host.clone(),
            reads: self.allow_read.clone(),
            writes: self.allow_write.clone(),
            variables: self.allow_env.clone(),
            accepted: self.accept.clone(),
        }
    }

    pub(crate) fn confiner(&self, pipeline: &Pipeline) -> anyhow::Result<Confiner> {
        let own_lock = || settings::user_folder().context("cannot find your settings folder: give --lock");
        let lock = if self.user { Some(own_lock()?.join(FILE_NAME)) } else { self.lock.clone() };
        let mut site = Site::new(&self.workdir)?;
        let settings = &self.audit.settings;
        [&settings.config, &settings.baseline].into_iter().flatten().for_each(|path| site.seal(path));
        let mut confiner = Confiner { site, answers: self.answers(), lock: None };
        lock.map_or(Ok(()), |lock| confiner.use_lock(&lock, pipeline))?;
        Ok(confiner)
    }
}
