//! What the caller lays over the settings file.

use std::path::PathBuf;
use std::time::Duration;

use crate::gate::Decision;

#[derive(Clone, Debug, Default)]
pub struct Choices {
    pub file: Option<PathBuf>,
    pub baseline: Option<PathBuf>,
    pub allow_incomplete: bool,
    pub trusted_hosts: Vec<String>,
    pub trusted_roots: Vec<PathBuf>,
    pub excluded_paths: Vec<String>,
    pub limits: ChosenLimits,
    pub strict: bool,
    pub allowed_signers: Option<PathBuf>,
    pub gate: ChosenGate,
}

#[derive(Clone, Debug, Default)]
pub struct ChosenLimits {
    pub max_file_size: Option<u64>,
    pub max_total_size: Option<u64>,
    pub max_files: Option<usize>,
    pub max_nesting: Option<usize>,
    pub max_memory: Option<u64>,
    pub max_cpu_seconds: Option<Duration>,
}

impl ChosenLimits {
    pub(super) fn over(&self, under: &Self) -> Self {
        Self {
            max_file_size: self.max_file_size.or(under.max_file_size),
            max_total_size: self.max_total_size.or(under.max_total_size),
            max_files: self.max_files.or(under.max_files),
            max_nesting: self.max_nesting.or(under.max_nesting),
            max_memory: self.max_memory.or(under.max_memory),
            max_cpu_seconds: self.max_cpu_seconds.or(under.max_cpu_seconds),
        }
    }
}

/// How a gate decides. `None` leaves it to the settings beneath.
#[derive(Clone, Debug, Default)]
pub struct ChosenGate {
    /// The lock of approved skills, if not the user's own.
    pub lock: Option<PathBuf>,
    pub require_approval: Option<bool>,
    pub allow_no_new_power: Option<bool>,
    pub on_review: Option<Decision>,
    /// Names that Claude Code's gate lets through when no file has them.
    pub built_in: Vec<String>,
    /// The files to which each decision is added.
    pub logs: Vec<PathBuf>,
}

impl ChosenGate {
    pub(super) fn over(self, under: Self) -> Self {
        let further = self.logs.into_iter().filter(|log| !under.logs.contains(log));
        Self {
            lock: self.lock.or(under.lock),
            require_approval: self.require_approval.or(under.require_approval),
            allow_no_new_power: self.allow_no_new_power.or(under.allow_no_new_power),
            on_review: self.on_review.or(under.on_review),
            built_in: [under.built_in, self.built_in].concat(),
            logs: under.logs.iter().cloned().chain(further).collect(),
        }
    }
}
