//! `verify`: sets audits against approvals.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::ensure;
use serde::Serialize;
use skillaudit_model::{Audit, Diff, DiffVerdict, Finding, Outcome};

use super::approval::{in_plain_text, plain};
use super::{Approval, Lock, Scrutiny, Selection, Signer, Stamp, slot};
use crate::pipeline::Pipeline;
use crate::{paths, targets};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Status {
    Unchanged,
    NoNewPower,
    NewPower,
    /// It gained no power, but its approval's last day is over.
    Expired,
    NeverApproved,
    Gone,
    /// It could not be audited.
    Error,
}

impl Status {
    pub fn words(self) -> &'static str {
        match self {
            Self::Unchanged => "unchanged",
            Self::NoNewPower => "changed, no new power",
            Self::NewPower => "changed, new power",
            Self::Expired => "approval expired",
            Self::NeverApproved => "never approved",
            Self::Gone => "gone",
            Self::Error => "not audited",
        }
    }
}

/// How skills stand against a lock.
#[derive(Debug)]
#[non_exhaustive]
pub struct Verification {
    pub checks: Vec<Check>,
    pub signer: Option<Signer>,
    /// Whether a skill is not as approved, or has an objection.
    pub failed: bool,
    /// Why some could not be audited, each naming its target.
    pub troubles: Vec<String>,
}

/// Audits the selection and checks it against the lock at `path`.
pub fn verify(
    pipeline: &Pipeline,
    path: &Path,
    selection: &Selection,
    allow_no_new_power: bool,
) -> anyhow::Result<Verification> {
    ensure!(path.exists(), "there is no lock at {}: `skillaudit approve` writes one", path.display());
    let lock = Lock::open(path, &pipeline.settings().scrutiny)?;
    let allow_no_new_power = pipeline.settings().allows_no_new_power(allow_no_new_power);
    let survey = selection.survey(pipeline, &lock)?;
    let checks = lock.compare(&survey.targets, &survey.audits);
    let failed = checks.iter().any(|check| match check.status {
        _ if !check.objections.is_empty() => true,
        Status::Unchanged | Status::Error => false,
        Status::NoNewPower | Status::Gone => !allow_no_new_power,
        Status::NewPower | Status::Expired | Status::NeverApproved => true,
    });
    let troubles = survey.audits.iter().filter_map(targets::failure).collect();
    Ok(Verification { checks, signer: lock.signer, failed, troubles })
}

/// How one skill stands against the lock.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    pub status: Status,
    pub name: String,
    pub path: String,
    /// The `path` of the lock's entry that it was compared with.
    pub approved_as: Option<String>,
    /// Who made that entry, when and why.
    pub approved: Option<Stamp>,
    /// The findings that fail it whatever its status: breaches of the policy, and blocks that no approval covers.
    pub objections: Vec<Finding>,
    pub error: Option<String>,
    /// From the approved version to this one. Null when there is nothing to tell.
    pub diff: Option<Diff>,
}

impl Check {
    fn of(audit: &Audit, approval: Option<&Approval>, scrutiny: &Scrutiny) -> Self {
        let diff = match approval {
            _ if audit.error.is_some() => None,
            // A lock keeps no mentions, so all would seem new.
            Some(approval) => {
                let mut diff = Diff::between(&approval.audit(), &in_plain_text(audit));
                diff.mentioned.clear();
                Some(diff)
            }
            None => Some(Diff::added(audit)),
        };
        let status = match diff.as_ref().map(|diff| diff.verdict) {
            None => Status::Error,
            Some(_) if approval.is_none() => Status::NeverApproved,
            Some(DiffVerdict::Unchanged) => Status::Unchanged,
            // What was not hashed may have changed in any way.
            Some(DiffVerdict::NoNewPower) if audit.digest.is_some() => Status::NoNewPower,
            Some(_) => Status::NewPower,
        };
        let is_expired = status <= Status::NoNewPower && approval.is_some_and(Approval::has_expired);
        let mut check = Self {
            status: if is_expired { Status::Expired } else { status },
            approved: approval.and_then(|approval| approval.approved.clone()),
            objections: audit.breaches().cloned().collect(),
            name: audit.name.clone(),
            path: audit.path.clone(),
            approved_as: approval.map(|approval| approval.path.clone()),
            error: audit.error.clone(),
            diff: diff.filter(|diff| status != Status::Unchanged || !diff.new_findings.is_empty()),
        };
        let blocks: Vec<Finding> = match scrutiny {
            Scrutiny { refuses_blocks: true, .. } => audit.findings.iter().filter(is_block).cloned().collect(),
            Scrutiny { strict: true, .. } if status == Status::Unchanged => check.new_blocks().cloned().collect(),
            _ => Vec::new(),
        };
        check.objections.extend(blocks);
        check
    }

    /// The blocking findings that its approval does not list.
    pub(super) fn new_blocks(&self) -> impl Iterator<Item = &Finding> {
        self.diff.iter().flat_map(|diff| &diff.new_findings).filter(is_block)
    }

    fn gone(approval: &Approval) -> Self {
        let (name, path) = (approval.name.clone(), approval.path.clone());
        let (approved_as, approved) = (Some(path.clone()), approval.approved.clone());
        Self {
            status: Status::Gone,
            name,
            path,
            approved_as,
            approved,
            objections: Vec::new(),
            error: None,
            diff: None,
        }
    }
}

fn is_block(finding: &&Finding) -> bool {
    finding.outcome() == Outcome::Block
}

impl Lock {
    /// A check for each audit, then one for each approved skill under `targets` that is no longer there.
    pub(super) fn compare(&self, targets: &[String], audits: &[Audit]) -> Vec<Check> {
        // Those that still hold come last, and so win.
        let (expired, holding): (Vec<_>, Vec<_>) = self.approvals.values().partition(|it| it.has_expired());
        let by_digest: HashMap<&str, &Approval> =
            expired.into_iter().chain(holding).map(|it| (it.digest.as_str(), it)).collect();
        let mut checks = Vec::new();
        for audit in audits {
            let same_bytes = || by_digest.get(audit.digest.as_deref()?).copied();
            let approval = self
                .approvals
                .get(&self.key(&audit.path))
                .or_else(same_bytes)
                .or_else(|| self.predecessor(audit, false));
            checks.push(Check::of(audit, approval, &self.scrutiny));
        }

        let present: HashSet<_> = checks.iter().filter_map(|check| check.approved_as.as_ref()).collect();
        let failed: Vec<_> =
            audits.iter().filter(|audit| audit.error.is_some()).map(|audit| audit.path.as_str()).collect();
        let is_gone = |approval: &&Approval| {
            let under = |target: &str| self.is_under(approval, target);
            !present.contains(&approval.path)
                && targets.iter().any(|target| under(&targets::label(target)))
                && !failed.iter().any(|path| under(path))
        };
        let gone: Vec<Check> = self.approvals.values().filter(is_gone).map(Check::gone).collect();
        checks.extend(gone);
        checks
    }

    /// Checks one skill for a gate. A `staged` one lies in a temporary folder, on its way to replace its namesake.
    pub fn check(&self, audit: &Audit, staged: bool) -> Check {
        let same_bytes = audit.digest.as_deref().and_then(|digest| self.of_digest(digest));
        Check::of(
            audit,
            same_bytes
                .or_else(|| self.approvals.get(&self.key(&audit.path)))
                .or_else(|| self.predecessor(audit, staged)),
            &self.scrutiny,
        )
    }

    /// Whether `target` holds, or held, an approved skill.
    pub(super) fn covers(&self, target: &str) -> bool {
        self.approvals.values().any(|approval| self.is_under(approval, target))
    }

    /// The approval of an earlier version under another path: in the same slot, or of the same name.
    /// A namesake that is still in its own place is another skill.
    fn predecessor(&self, audit: &Audit, staged: bool) -> Option<&Approval> {
        let slots = self.slots.get_or_init(|| {
            self.approvals.keys().filter_map(|key| Some((slot(&self.location(key)?), key.clone()))).collect()
        });
        let in_slot = slots.get(&slot(Path::new(&audit.path))).and_then(|key| self.approvals.get(key));
        let name = plain(&audit.name);
        let may_have_moved = |approval: &Approval| {
            staged || targets::is_remote(&audit.path) || self.location(&approval.path).is_none_or(|path| !path.exists())
        };
        let is_namesake =
            |approval: &&Approval| audit.error.is_none() && approval.name == name && may_have_moved(approval);
        in_slot.or_else(|| self.approvals.values().find(is_namesake))
    }

    fn is_under(&self, approval: &Approval, target: &str) -> bool {
        let starts = |path: &str, root: &str| {
            path.strip_prefix(root.trim_end_matches(['/', '\\']))
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '\\', '!']))
        };
        match self.location(&approval.path) {
            Some(_) if targets::is_remote(target) => false,
            Some(path) => starts(&path.to_string_lossy(), &paths::absolute(Path::new(target)).to_string_lossy()),
            None => starts(&approval.path, target),
        }
    }
}
