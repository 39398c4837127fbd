//! What `approve` and `verify` share: which lock, and which skills.

use std::path::PathBuf;

use anyhow::Context;
use skillaudit::Builder;
use skillaudit::lock::{FILE_NAME, Selection};
use skillaudit::pipeline::Pipeline;
use skillaudit::settings;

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
    approvals: ApprovalArgs,

    #[command(flatten)]
    audit: AuditArgs,
}

#[derive(Clone, clap::Args)]
pub(crate) struct ApprovalArgs {
    /// Fail an unchanged skill too, if it has a blocking finding that was not approved
    #[arg(long)]
    strict: bool,

    /// Accept only a lock that a key in this file signed; the format is that of ssh-keygen
    #[arg(long, value_name = "PATH")]
    allowed_signers: Option<PathBuf>,
}

impl ApprovalArgs {
    pub(crate) fn add_to(&self, mut builder: Builder) -> Builder {
        (builder.choices.strict, builder.choices.allowed_signers) = (self.strict, self.allowed_signers.clone());
        builder
    }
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

    pub(crate) fn pipeline(&self) -> anyhow::Result<Pipeline> {
        Pipeline::new(self.approvals.add_to(self.audit.builder()?))
    }

    pub(crate) fn selection(&self) -> Selection {
        match self.targets.as_slice() {
            _ if self.installed => Selection::Installed,
            [] => Selection::Targets(vec![".".to_owned()]),
            targets => Selection::Targets(targets.to_vec()),
        }
    }
}
