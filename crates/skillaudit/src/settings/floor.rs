//! The managed settings, which a user can tighten and cannot loosen.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use skillaudit_core::Limits;

use super::layer::Layer;
use super::{ChosenGate, ChosenLimits};
use crate::notices::Notices;
use crate::status::FailOn;
use crate::supervisor::Budget;

/// Fixed, since the user owns the environment. On Windows any user may create a folder in `ProgramData`.
const MANAGED_FILE: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/skillaudit/skillaudit.toml"
} else if cfg!(windows) {
    r"C:\Program Files\skillaudit\skillaudit.toml"
} else {
    "/etc/skillaudit/skillaudit.toml"
};
const TRIAL_VARIABLE: &str = "SKILLAUDIT_MANAGED";

/// What the managed settings may leave to the user. None of it lifts a clause of the policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Leave {
    /// Suppressions, baselines, milder severities, and approving a blocked skill.
    AcceptFindings,
    TrustHosts,
    AllowIncomplete,
    Cache,
}

impl Leave {
    pub(super) const ALL: &[Self] = &[Self::AcceptFindings, Self::TrustHosts, Self::AllowIncomplete, Self::Cache];

    pub(super) fn as_str(self) -> &'static str {
        match self {
            Self::AcceptFindings => "accept-findings",
            Self::TrustHosts => "trust-hosts",
            Self::AllowIncomplete => "allow-incomplete",
            Self::Cache => "cache",
        }
    }
}

/// The machine's managed file. Only where there is none can the environment name one.
pub(super) fn managed_file() -> Option<PathBuf> {
    let named = std::env::var_os(TRIAL_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
    present_or(Path::new(MANAGED_FILE), named)
}

/// A file that is there, or may be, counts even if it cannot be read: reading it then fails the run.
fn present_or(file: &Path, other: Option<PathBuf>) -> Option<PathBuf> {
    match file.symlink_metadata() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => other,
        _ => Some(file.to_owned()),
    }
}

/// What is left to enforce once the user's layer is held to the managed one.
#[derive(Debug)]
pub(super) struct Floor {
    pub(super) file: PathBuf,
    pub(super) fail_on: Option<FailOn>,
    pub(super) allow_no_new_power: Option<bool>,
    /// Whether the managed settings say who may approve.
    pub(super) names_signers: bool,
    users_may: Vec<Leave>,
    notices: Notices,
}

impl Floor {
    pub(super) fn of(managed: &mut Layer, file: PathBuf, notices: &Notices) -> Self {
        // Where approvals are required or signed, they are of bytes: other words with the same power are unapproved.
        if managed.gate.require_approval == Some(true) || managed.allowed_signers.is_some() {
            managed.gate.allow_no_new_power.get_or_insert(false);
        }
        Self {
            file,
            fail_on: managed.fail_on,
            allow_no_new_power: managed.gate.allow_no_new_power,
            names_signers: managed.allowed_signers.is_some(),
            users_may: managed.users_may.clone(),
            notices: notices.clone(),
        }
    }

    pub(super) fn leaves(&self, leave: Leave) -> bool {
        self.users_may.contains(&leave)
    }

    pub(super) fn mention(&self, overruled: &str) {
        let file = self.file.display();
        self.notices.note(format_args!("not applied, since {file} does not allow it: {overruled}"));
    }

    /// Moves the managed values into the user's layer, less whatever of the user's would loosen them.
    /// Each keeps its own severities and policy.
    pub(super) fn hold(&self, user: &mut Layer, managed: &mut Layer) {
        let mut overruled = Vec::new();
        let mut overrule = |what: &'static str, applies: bool| overruled.extend(applies.then_some(what));
        let accepts = self.leaves(Leave::AcceptFindings);
        overrule("suppressions", join(&mut user.suppressions, &mut managed.suppressions, accepts));
        overrule("the baseline", !accepts && user.baseline.take().is_some());
        overrule(
            "trusted hosts",
            join(&mut user.trusted_hosts, &mut managed.trusted_hosts, self.leaves(Leave::TrustHosts)),
        );
        // Either would let a skill past a clause: an excluded file is on no sheet, and a root vouches for any signer.
        overrule("excluded files", join(&mut user.excluded_paths, &mut managed.excluded_paths, false));
        overrule("trusted roots", join(&mut user.trusted_roots, &mut managed.trusted_roots, false));

        let incomplete = managed.allow_incomplete.or(Some(false).filter(|_| !self.leaves(Leave::AllowIncomplete)));
        overrule("allow-incomplete", sterner(&mut user.allow_incomplete, incomplete, Ord::min));
        overrule("fail-on", sterner(&mut user.fail_on, managed.fail_on, Ord::min));
        overrule("strict", sterner(&mut user.strict, managed.strict, Ord::max));
        overrule("allowed signers", sterner(&mut user.allowed_signers, managed.allowed_signers.take(), |_, it| it));
        overrule("lower limits", raise_limits(&mut user.limits, &managed.limits));

        let (gate, mut floor) = (&mut user.gate, std::mem::take(&mut managed.gate));
        overrule("the gate's lock", sterner(&mut gate.lock, floor.lock.clone(), |_, it| it));
        overrule("require-approval", sterner(&mut gate.require_approval, floor.require_approval, Ord::max));
        overrule("allow-no-new-power", sterner(&mut gate.allow_no_new_power, floor.allow_no_new_power, Ord::min));
        overrule("on-review", sterner(&mut gate.on_review, floor.on_review, Ord::max));
        let takes_unapproved = floor.require_approval != Some(true);
        overrule("built-in names", join(&mut gate.built_in, &mut floor.built_in, takes_unapproved));
        *gate = ChosenGate::over(std::mem::take(gate), floor);

        if !overruled.is_empty() {
            self.mention(&overruled.join(", "));
        }
    }
}

/// Puts the managed entries first, and keeps the user's only by leave. True if any was dropped.
fn join<T>(user: &mut Vec<T>, managed: &mut Vec<T>, has_leave: bool) -> bool {
    let is_dropped = !has_leave && !user.is_empty();
    if has_leave {
        managed.append(user);
    }
    *user = std::mem::take(managed);
    is_dropped
}

/// Keeps the sterner of two values. True if that is not what the user asked for.
fn sterner<T: Clone + PartialEq>(user: &mut Option<T>, managed: Option<T>, pick: impl Fn(T, T) -> T) -> bool {
    let asked = user.clone();
    *user = match (user.take(), managed) {
        (Some(user), Some(managed)) => Some(pick(user, managed)),
        (user, managed) => user.or(managed),
    };
    asked.is_some() && asked != *user
}

/// A lower limit would leave files unread, and so turn a `block` into a `review`.
fn raise_limits(user: &mut ChosenLimits, managed: &ChosenLimits) -> bool {
    let (mut limits, mut budget) = (Limits::default(), Budget::default());
    super::set_limits(&mut limits, &mut budget, managed);
    [
        sterner(&mut user.max_file_size, Some(limits.file_bytes), Ord::max),
        sterner(&mut user.max_total_size, Some(limits.total_bytes), Ord::max),
        sterner(&mut user.max_files, Some(limits.files), Ord::max),
        sterner(&mut user.max_nesting, Some(limits.nesting), Ord::max),
        sterner(&mut user.max_memory, Some(budget.memory_bytes), Ord::max),
        sterner(&mut user.max_cpu_seconds, Some(budget.cpu_per_file), Ord::max),
    ]
    .contains(&true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_environment_cannot_replace_the_machines_file() {
        let folder = tempfile::tempdir().unwrap();
        let (machines, named) = (folder.path().join("skillaudit.toml"), Some(PathBuf::from("lax.toml")));
        assert_eq!(present_or(&machines, named.clone()), named);
        std::fs::write(&machines, "").unwrap();
        assert_eq!(present_or(&machines, named), Some(machines));
    }
}
