//! What `approve` and `verify` share: which lock, and which skills.

use std::path::{Path, PathBuf};

use anyhow::Context;
use skillaudit::installed::Machine;
use skillaudit::lock::{FILE_NAME, Lock};
use skillaudit::{settings, targets};
use skillaudit_model::Audit;

use super::AuditArgs;

#[derive(clap::Args)]
pub(crate) struct LockArgs {
    /// A skill, a folder of skills or a remote source [default: the current folder]
    #[arg(value_name = "TARGET", value_hint = clap::ValueHint::AnyPath)]
    targets: Vec<String>,

    /// Take every skill that `skillaudit installed` finds
    #[arg(long, conflicts_with = "targets")]
    installed: bool,

    /// The lock file
    #[arg(long, value_name = "PATH", default_value = FILE_NAME)]
    lock: PathBuf,

    /// Use the lock in your settings folder, which the gates read
    #[arg(long, conflicts_with = "lock")]
    user: bool,

    #[command(flatten)]
    audit: AuditArgs,
}

/// The audits of some targets, and the targets in which to look for skills that are gone.
pub(crate) struct Survey {
    pub(crate) targets: Vec<String>,
    pub(crate) audits: Vec<Audit>,
}

impl LockArgs {
    pub(crate) fn path(&self) -> anyhow::Result<PathBuf> {
        if !self.user {
            return Ok(self.lock.clone());
        }
        Ok(settings::user_folder().context("cannot find your settings folder: give --lock")?.join(FILE_NAME))
    }

    pub(crate) fn is_user(&self) -> bool {
        self.user
    }

    pub(crate) fn survey(&self, lock: &Lock) -> anyhow::Result<Survey> {
        let pipeline = self.audit.pipeline()?;
        if self.installed {
            let machine = Machine::of_user(Path::new("."));
            let folders = machine.roots(&[]).into_iter().map(|root| root.path).chain(machine.claude_plugin_folder());
            let targets = folders.map(|folder| folder.display().to_string()).collect();
            let skills = machine.audit(&pipeline, &[])?;
            return Ok(Survey { targets, audits: skills.into_iter().map(|skill| skill.audit).collect() });
        }
        let targets = if self.targets.is_empty() { vec![".".to_owned()] } else { self.targets.clone() };
        // A target whose approved skills have all been deleted is no mistake: they are gone.
        let emptied = |target: &String| lock.covers(target) && targets::holds_nothing(target, pipeline.limits());
        let mut audits = Vec::new();
        let remaining: Vec<String> = targets.iter().filter(|target| !emptied(target)).cloned().collect();
        pipeline.audit_targets(&remaining, |audit| {
            audits.push(audit);
            Ok(())
        })?;
        Ok(Survey { targets, audits })
    }
}
