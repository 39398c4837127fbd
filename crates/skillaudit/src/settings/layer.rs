//! What one party has set: the administrator, or the user with their files and flags.

use std::collections::BTreeMap;
use std::path::PathBuf;

use skillaudit_model::Severity;

use super::floor::Leave;
use super::suppression::Suppression;
use super::{Choices, ChosenGate, ChosenLimits};
use crate::policy::Terms;
use crate::status::FailOn;

#[derive(Debug, Default)]
pub(super) struct Layer {
    /// The files that it was read from, each after those that it extends.
    pub(super) files: Vec<PathBuf>,
    pub(super) fail_on: Option<FailOn>,
    pub(super) allow_incomplete: Option<bool>,
    pub(super) trusted_hosts: Vec<String>,
    pub(super) trusted_roots: Vec<PathBuf>,
    pub(super) excluded_paths: Vec<String>,
    pub(super) limits: ChosenLimits,
    pub(super) severities: BTreeMap<&'static str, Severity>,
    pub(super) suppressions: Vec<Suppression>,
    pub(super) baseline: Option<PathBuf>,
    pub(super) terms: Terms,
    pub(super) strict: Option<bool>,
    pub(super) allowed_signers: Option<PathBuf>,
    pub(super) gate: ChosenGate,
    pub(super) users_may: Vec<Leave>,
}

impl Layer {
    /// Flags override the files' values and add to their lists.
    pub(super) fn choose(&mut self, chosen: &Choices) {
        self.allow_incomplete = chosen.allow_incomplete.then_some(true).or(self.allow_incomplete);
        self.trusted_hosts.extend_from_slice(&chosen.trusted_hosts);
        self.trusted_roots.extend_from_slice(&chosen.trusted_roots);
        self.excluded_paths.extend_from_slice(&chosen.excluded_paths);
        self.limits = chosen.limits.over(&self.limits);
        self.baseline.clone_from(&chosen.baseline);
        self.strict = chosen.strict.then_some(true).or(self.strict);
        self.allowed_signers = chosen.allowed_signers.clone().or(self.allowed_signers.take());
        self.gate = chosen.gate.clone().over(std::mem::take(&mut self.gate));
    }
}
