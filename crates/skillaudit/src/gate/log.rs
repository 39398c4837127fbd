//! The record of a gate's decisions: one line of JSON each.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, ensure};
use serde::Serialize;
use skillaudit_model::{Audit, Outcome};

use super::{Decision, Ruling};
use crate::lock::{Check, Signer, Stamp, Status};
use crate::{files, platform};

/// Shared with the thread that decides, so that a refusal at the deadline is recorded too.
#[derive(Clone, Default)]
pub(super) struct Log(Arc<Mutex<Draft>>);

#[derive(Default, Serialize)]
struct Draft {
    #[serde(skip)]
    files: Vec<PathBuf>,
    /// None for a request that is about no skill.
    decision: Option<&'static str>,
    reason: String,
    /// The name or path that the agent asked about.
    request: Option<String>,
    skills: Vec<Skill>,
    /// Who signed the lock.
    signer: Option<Signer>,
}

#[derive(Serialize)]
struct Skill {
    path: String,
    digest: Option<String>,
    /// None when approved bytes needed no audit.
    outcome: Option<Outcome>,
    status: Status,
    approved: Option<Stamp>,
    /// The clauses and rules of the policy that it breaks.
    breaches: Vec<String>,
}

impl Log {
    fn draft(&self) -> MutexGuard<'_, Draft> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn keep_in(&self, files: &[PathBuf]) {
        self.draft().files = files.to_vec();
    }

    pub(super) fn signed_by(&self, signer: Option<&Signer>) {
        self.draft().signer = signer.cloned();
    }

    pub(super) fn recognised(&self, path: &str, digest: String, approved: Option<Stamp>) {
        let (path, digest, status) = (path.to_owned(), Some(digest), Status::Unchanged);
        self.draft().skills.push(Skill { path, digest, outcome: None, status, approved, breaches: Vec::new() });
    }

    pub(super) fn audited(&self, audit: &Audit, check: Option<&Check>) {
        let mut breaches: Vec<String> = audit.breaches().map(|breach| breach.clause().to_owned()).collect();
        breaches.sort();
        breaches.dedup();
        self.draft().skills.push(Skill {
            path: audit.path.clone(),
            digest: audit.digest.clone(),
            outcome: Some(audit.outcome),
            status: check.map_or(Status::NeverApproved, |check| check.status),
            approved: check.and_then(|check| check.approved.clone()),
            breaches,
        });
    }

    pub(super) fn decided(&self, request: &str, ruling: &Ruling) {
        let mut draft = self.draft();
        (draft.decision, draft.reason) = (Some(ruling.decision.as_str()), ruling.reason.clone());
        draft.request = Some(request.chars().take(500).collect());
    }

    /// Writes the decision, or the failure that stands for a denial.
    pub(super) fn write(&self, gate: &str, failure: Option<&anyhow::Error>) -> anyhow::Result<()> {
        #[derive(Serialize)]
        struct Line<'a> {
            time: String,
            gate: &'a str,
            user: Option<String>,
            #[serde(flatten)]
            draft: &'a Draft,
        }
        let mut draft = self.draft();
        if let Some(error) = failure {
            (draft.decision, draft.reason) = (Some(Decision::Deny.as_str()), format!("{error:#}"));
        }
        if draft.decision.is_none() || draft.files.is_empty() {
            return Ok(());
        }
        let line =
            Line { time: format!("{:.3}", jiff::Timestamp::now()), gate, user: platform::login_name(), draft: &draft };
        let line = files::harmless_json(&serde_json::to_string(&line)?) + "\n";
        // One log that cannot be written does not cost the others.
        let written = draft
            .files
            .iter()
            .map(|path| append(path, &line).with_context(|| format!("cannot write the log {}", path.display())));
        written.collect::<Vec<_>>().into_iter().collect()
    }
}

/// One write to the file's end, so that the lines of gates that run at once do not mix.
fn append(path: &Path, line: &str) -> anyhow::Result<()> {
    // A pipe could hold the answer back until the agent gave up and went ahead.
    ensure!(path.metadata().map_or(true, |file| file.is_file()), "it is not a plain file");
    path.parent().map(platform::create_private_folder).transpose()?;
    Ok(File::options().create(true).append(true).open(path)?.write_all(line.as_bytes())?)
}
