//! `approve`: records skills in a lock, all or none.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use jiff::civil::Date;
use skillaudit_model::{Audit, FileRecord, Outcome};

use super::approval::{Stamp, plain};
use super::survey::Survey;
use super::{Check, Lock, Selection, Signer, Status, storage};
use crate::pipeline::Pipeline;
use crate::settings::is_past;
use crate::{files, platform, targets};

/// What goes on record beside the skills.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Approving {
    /// Approve a skill even though its outcome is `block`. Nothing approves a breach of the policy.
    pub force: bool,
    pub reason: Option<String>,
    /// Who approves, if not the user's login name. It is a claim: only a signature proves it.
    pub by: Option<String>,
    /// The approval's last day, in UTC.
    pub expires: Option<Date>,
    /// The SSH key with which `ssh-keygen` signs the lock.
    pub key: Option<PathBuf>,
}

#[derive(Debug)]
pub enum Approved {
    /// `checks` say how each audit stood before, and then which approvals were dropped as gone.
    Written { audits: Vec<Audit>, checks: Vec<Check>, signer: Option<Signer> },
    /// The lock was left as it was.
    Refused(Vec<Refusal>),
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Refusal {
    pub path: String,
    /// Follows the path: `is blocked: ...`.
    pub cause: String,
    /// Whether [`Approving::force`] would get past it.
    pub is_forcible: bool,
}

/// Audits the selection and records it in the lock at `path`. Any number of runs may share a lock.
pub fn approve(pipeline: &Pipeline, path: &Path, selection: &Selection, how: &Approving) -> anyhow::Result<Approved> {
    how.check()?;
    files::check_writable(path)?;
    let scrutiny = &pipeline.settings().scrutiny;
    let read = || if path.exists() { Lock::read(path, scrutiny) } else { Ok(Lock::empty(path, scrutiny)) };
    let earlier = storage::holding(path, read)?;
    if how.key.is_none() {
        ensure!(scrutiny.allowed_signers.is_none(), "your settings accept only a signed lock: give --sign KEY");
        ensure!(earlier.signer.is_none(), "{} is signed: give --sign KEY, or delete its .sig file", path.display());
    }
    let survey = selection.survey(pipeline, &earlier)?;
    for audit in &survey.audits {
        if let Some(failure) = targets::failure(audit) {
            bail!("{failure}; nothing was approved");
        }
        if earlier.lies_in(&audit.path) && audit.coverage.files.iter().any(is_instructions) {
            bail!("the lock would lie inside the skill {} and change it: give --lock a path outside", audit.path);
        }
    }
    // The audits took long, so the lock is read again.
    storage::holding(path, || record(read()?, &earlier, survey, how))
}

fn record(mut lock: Lock, earlier: &Lock, survey: Survey, how: &Approving) -> anyhow::Result<Approved> {
    let mut checks = lock.compare(&survey.targets, &survey.audits);
    // What another run approved meanwhile may be newer than this one's look at the folder.
    checks.retain(|check| check.status != Status::Gone || earlier.approvals.contains_key(&check.path));
    let refusals = survey.audits.iter().zip(&checks).filter_map(|(audit, check)| refusal(audit, check, &lock));
    let refusals: Vec<Refusal> = refusals.filter(|refusal| !(how.force && refusal.is_forcible)).collect();
    if !refusals.is_empty() {
        return Ok(Approved::Refused(refusals));
    }
    let stamp = how.stamp();
    let is_explicit = how.reason.is_some() || how.by.is_some() || how.expires.is_some();
    let approvals = survey.audits.iter().map(|audit| lock.approval_of(audit, &stamp, is_explicit));
    let approvals = approvals.collect::<anyhow::Result<Vec<_>>>()?;
    checks.iter().for_each(|check| lock.forget_if_superseded(check));
    lock.approvals.extend(approvals.into_iter().map(|approval| (approval.path.clone(), approval)));
    let signer = lock.write(how.key.as_deref()).context("nothing was approved")?;
    Ok(Approved::Written { audits: survey.audits, checks, signer })
}

fn refusal(audit: &Audit, check: &Check, lock: &Lock) -> Option<Refusal> {
    let is_blocked = audit.outcome == Outcome::Block;
    let (cause, is_forcible) = match audit.breaches().next() {
        Some(breach) => (format!("breaks your policy at {}:{}: {}", breach.file, breach.line, breach.message), false),
        None if is_blocked && lock.scrutiny.refuses_blocks => {
            (format!("is blocked, and the managed settings let no user accept that: {}", audit.summary), false)
        }
        None if is_blocked && (check.status != Status::Unchanged || check.new_blocks().next().is_some()) => {
            (format!("is blocked: {}", audit.summary), true)
        }
        None => return None,
    };
    Some(Refusal { path: audit.path.clone(), cause, is_forcible })
}

/// Tells a skill from loose agent settings, whose digest covers only their own files.
fn is_instructions(file: &FileRecord) -> bool {
    let path = file.path.to_lowercase();
    matches!(path.as_str(), "skill.md" | "skills.md") || path.ends_with("plugin.json")
}

impl Approving {
    fn check(&self) -> anyhow::Result<()> {
        for (name, text) in [("reason", &self.reason), ("approver", &self.by)] {
            ensure!(text.as_ref().is_none_or(|text| !text.trim().is_empty()), "the {name} is empty");
        }
        match self.expires {
            Some(last) if is_past(last) => bail!("the approval would have expired already, after {last}"),
            _ => Ok(()),
        }
    }

    fn stamp(&self) -> Stamp {
        Stamp {
            by: self.by.clone().or_else(platform::login_name).map(|name| plain(name.trim())),
            at: jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
            reason: self.reason.as_deref().map(|reason| plain(reason.trim())),
            expires: self.expires,
        }
    }
}
