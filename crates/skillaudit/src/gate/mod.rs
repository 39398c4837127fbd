//! Answers an agent that asks whether it may install or use a skill. Whatever goes wrong, the answer is no.

pub mod claude;
mod claude_names;
pub mod openclaw;

use std::io::Read;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use serde::de::DeserializeOwned;
use skillaudit_core::Source;
use skillaudit_model::{Audit, EngineStatus, Finding, Outcome};

use crate::lock::{self, Check, Lock, Status};
use crate::pipeline::Pipeline;
use crate::{rulebook, settings};

/// How long after the audit's deadline the gate answers without it.
const GRACE: Duration = Duration::from_millis(250);

/// How a gate decides.
pub struct GateOptions {
    /// The lock of approved skills, if not the user's own.
    pub lock: Option<PathBuf>,
    pub require_approval: bool,
    pub allow_no_new_power: bool,
    pub on_review: Decision,
    pub deadline: Duration,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Decision {
    #[default]
    Allow,
    Ask,
    Deny,
}

impl Decision {
    pub const ALL: &[Self] = &[Self::Allow, Self::Ask, Self::Deny];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Deny => "deny",
        }
    }
}

/// Makes the gate's pipeline. It runs under the deadline, and its error is a refusal like any other.
pub type Opener = Box<dyn FnOnce() -> anyhow::Result<Pipeline> + Send>;

/// A decision on one skill. A model may read its reason, so that holds none of the skill's own words.
#[derive(Default)]
struct Ruling {
    decision: Decision,
    reason: String,
    /// The skill that was ruled on.
    path: String,
    findings: Vec<Finding>,
}

struct Gate {
    options: GateOptions,
    pipeline: Pipeline,
    lock: Option<Lock>,
}

/// Runs all of a gate's work, reading the request included, so that a stall or a panic ends in an error.
fn in_time<T: Send + 'static>(
    options: GateOptions,
    opener: Opener,
    work: impl FnOnce(Gate) -> anyhow::Result<T> + Send + 'static,
) -> anyhow::Result<T> {
    let limit = options.deadline;
    let deadline = Instant::now() + limit;
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new()
        .spawn(move || sender.send(Gate::open(options, opener, deadline).and_then(work)).is_ok())?;
    match receiver.recv_timeout(limit + GRACE) {
        Ok(answer) => answer,
        Err(RecvTimeoutError::Timeout) => bail!("there was no answer within the deadline of {limit:?}"),
        Err(RecvTimeoutError::Disconnected) => bail!("the check broke down"),
    }
}

fn read_request<T: DeserializeOwned>(max_kib: u64) -> anyhow::Result<T> {
    let mut bytes = Vec::new();
    std::io::stdin().take((max_kib << 10) + 1).read_to_end(&mut bytes).context("cannot read the request")?;
    ensure!(bytes.len() as u64 <= max_kib << 10, "the request is larger than {max_kib} KiB");
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(text.trim_start().starts_with('{'), "the request is malformed: expected one JSON object on standard input");
    serde_json::from_str(&text).context("the request is malformed")
}

impl Gate {
    fn open(options: GateOptions, opener: Opener, deadline: Instant) -> anyhow::Result<Self> {
        // Never the project's own lock: a cloned repository could ship its own approval.
        let users =
            || Some(settings::user_folder()?.join(lock::FILE_NAME)).filter(|path| path.symlink_metadata().is_ok());
        let lock = options.lock.clone().or_else(users).map(|path| Lock::read(&path)).transpose()?;
        Ok(Self { pipeline: opener()?.with_deadline(deadline), options, lock })
    }

    /// The sternest ruling on any of `sources`. See [`Lock::check`] for `staged`.
    fn judge(&self, mut sources: Vec<Source>, staged: bool) -> anyhow::Result<Ruling> {
        // Hashing is far quicker than an audit, which matters for a large plugin.
        if let Some(lock) = &self.lock {
            let mut options = skillaudit_core::Options::default();
            options.limits = self.pipeline.limits().clone();
            let may_hash = |source: &Source| source.path().is_dir();
            sources.retain(|source| {
                !(may_hash(source)
                    && skillaudit_core::digest(source, &options).is_some_and(|digest| lock.has_digest(&digest)))
            });
        }
        let mut sternest = Ruling::default();
        self.pipeline.audit_sources(sources, |audit| {
            let (decision, reason) = self.rule(&audit, self.lock.as_ref().map(|lock| lock.check(&audit, staged)));
            if decision >= sternest.decision {
                sternest = Ruling { decision, reason, path: audit.path, findings: audit.findings };
            }
            Ok(())
        })?;
        Ok(sternest)
    }

    fn rule(&self, audit: &Audit, check: Option<Check>) -> (Decision, String) {
        if let Some(cause) = &audit.error {
            return (Decision::Deny, format!("it could not be audited: {}", rulebook::quote(cause, 160)));
        }
        if audit.engines.iter().any(|engine| engine.status == EngineStatus::Failed) {
            return (Decision::Deny, "an outside engine failed".to_owned());
        }
        match check.as_ref().map_or(Status::NeverApproved, |check| check.status) {
            Status::Unchanged => (Decision::Allow, String::new()),
            Status::NoNewPower if self.options.allow_no_new_power => (Decision::Allow, String::new()),
            Status::NoNewPower => {
                let decision = if self.options.require_approval { Decision::Deny } else { Decision::Ask };
                (decision, "it has changed since it was approved, though it gained no power".to_owned())
            }
            Status::NewPower if check.as_ref().and_then(|it| it.diff.as_ref()).is_some_and(|it| it.incomparable) => {
                let why = "its approval is from a version 1 lock, whose coarser sheet cannot rule out new power";
                (Decision::Deny, format!("it has changed, and {why}"))
            }
            Status::NewPower => {
                (Decision::Deny, format!("it has changed since it was approved, with new power{}", gains(check)))
            }
            _ if audit.outcome >= Outcome::Block => (Decision::Deny, format!("its audit says block{}", causes(audit))),
            _ if self.options.require_approval => (Decision::Deny, "it was never approved".to_owned()),
            _ if audit.outcome == Outcome::Review => {
                (self.options.on_review, format!("its audit says review{}", causes(audit)))
            }
            _ => (Decision::Allow, String::new()),
        }
    }
}

/// The kinds of power gained, such as `: secret flow, host`.
fn gains(check: Option<Check>) -> String {
    let changes = check.and_then(|check| check.diff).map(|diff| diff.changes()).unwrap_or_default();
    listed(changes.iter().filter(|change| change.serious).map(|change| change.label), 6)
}

/// The titles of the gravest findings, from our own manual.
fn causes(audit: &Audit) -> String {
    let serious = audit.findings.iter().filter(|finding| finding.outcome() > Outcome::Pass);
    let titles = serious
        .map(|finding| rulebook::rule(&finding.rule).map_or("A finding of an outside engine", |rule| rule.title));
    listed(titles.chain((!audit.coverage.complete).then_some("Some of it could not be read")), 3)
}

fn listed<'a>(items: impl Iterator<Item = &'a str>, most: usize) -> String {
    let mut distinct = Vec::new();
    for item in items {
        if distinct.len() < most && !distinct.contains(&item) {
            distinct.push(item);
        }
    }
    if distinct.is_empty() { String::new() } else { format!(" ({})", distinct.join("; ")) }
}
