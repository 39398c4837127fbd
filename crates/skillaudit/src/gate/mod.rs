//! Answers an agent that asks whether it may install or use a skill. Whatever goes wrong, the answer is no.

pub mod claude;
mod claude_names;
mod log;
pub mod openclaw;

use std::io::Read;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use serde::de::DeserializeOwned;
use skillaudit_core::Source;
use skillaudit_model::{Audit, EngineStatus, Finding, Outcome};

use self::log::Log;
use crate::lock::{self, Check, Lock, Status};
use crate::pipeline::Pipeline;
use crate::{rulebook, settings};

/// How long after the audit's deadline the gate answers without it.
const GRACE: Duration = Duration::from_millis(250);

/// What a gate needs before its settings are read.
pub struct GateOptions {
    pub deadline: Duration,
    /// Where to record that the settings could not be read.
    pub logs: Vec<PathBuf>,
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
    /// Whether it rests on the policy or the managed settings, which no approval outranks.
    is_final: bool,
}

/// The flags and settings, as resolved.
struct Terms {
    require_approval: bool,
    allow_no_new_power: bool,
    on_review: Decision,
    built_in: Vec<String>,
}

struct Gate {
    options: Terms,
    log: Log,
    pipeline: Pipeline,
    lock: Option<Lock>,
}

/// Runs all of a gate's work, reading the request included, so that a stall or a panic ends in an error.
/// So does a decision that cannot be logged.
fn in_time<T: Send + 'static>(
    agent: &str,
    options: GateOptions,
    opener: Opener,
    work: impl FnOnce(Gate) -> anyhow::Result<T> + Send + 'static,
) -> anyhow::Result<T> {
    let limit = options.deadline;
    let deadline = Instant::now() + limit;
    let (sender, receiver) = mpsc::channel();
    let log = Log::default();
    log.keep_in(&options.logs);
    let shared = log.clone();
    std::thread::Builder::new()
        .spawn(move || sender.send(Gate::open(opener, deadline, shared).and_then(work)).is_ok())?;
    let answer = receiver.recv_timeout(limit + GRACE).unwrap_or_else(|error| match error {
        RecvTimeoutError::Timeout => bail!("there was no answer within the deadline of {limit:?}"),
        RecvTimeoutError::Disconnected => bail!("the check broke down"),
    });
    let logged = log.write(agent, answer.as_ref().err());
    answer.and_then(|answer| logged.map(|()| answer))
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
    fn open(opener: Opener, deadline: Instant, log: Log) -> anyhow::Result<Self> {
        let pipeline = opener()?.with_deadline(deadline);
        let (chosen, scrutiny) = (&pipeline.settings().gate, &pipeline.settings().scrutiny);
        log.keep_in(&chosen.logs);
        // Never the project's own lock: a cloned repository could ship its own approval.
        let users =
            || Some(settings::user_folder()?.join(lock::FILE_NAME)).filter(|path| path.symlink_metadata().is_ok());
        let lock = chosen.lock.clone().or_else(users).map(|path| Lock::open(&path, scrutiny)).transpose()?;
        log.signed_by(lock.as_ref().and_then(|lock| lock.signer.as_ref()));
        let options = Terms {
            require_approval: chosen.require_approval.unwrap_or_default(),
            allow_no_new_power: chosen.allow_no_new_power.unwrap_or_default(),
            on_review: chosen.on_review.unwrap_or(Decision::Ask),
            built_in: chosen.built_in.clone(),
        };
        Ok(Self { options, log, pipeline, lock })
    }

    /// Whether the source is approved bytes that nothing could object to. Hashing is far quicker than an audit.
    fn recognises(&self, source: &Source) -> bool {
        let settings = self.pipeline.settings();
        let needs_audit = settings.has_policy() || settings.scrutiny.strict || settings.scrutiny.refuses_blocks;
        let Some(lock) = self.lock.as_ref().filter(|_| !needs_audit && source.path().is_dir()) else { return false };
        let mut options = skillaudit_core::Options::default();
        options.limits = self.pipeline.limits().clone();
        let Some(digest) = skillaudit_core::digest(source, &options) else { return false };
        lock.vouching_for(&digest).map(|stamp| self.log.recognised(source.label(), digest, stamp.clone())).is_some()
    }

    /// The sternest ruling on any of `sources`. See [`Lock::check`] for `staged`.
    fn judge(&self, mut sources: Vec<Source>, staged: bool) -> anyhow::Result<Ruling> {
        sources.retain(|source| !self.recognises(source));
        let mut sternest = Ruling::default();
        self.pipeline.audit_sources(sources, |audit| {
            let check = self.lock.as_ref().map(|lock| lock.check(&audit, staged));
            self.log.audited(&audit, check.as_ref());
            let bar = self.bar(&audit);
            let is_final = bar.is_some();
            let (decision, reason) = bar.map_or_else(|| self.rule(&audit, check), |reason| (Decision::Deny, reason));
            if (decision, is_final) >= (sternest.decision, sternest.is_final) {
                sternest = Ruling { decision, reason, path: audit.path, findings: audit.findings, is_final };
            }
            Ok(())
        })?;
        Ok(sternest)
    }

    /// Why no approval can let it through.
    fn bar(&self, audit: &Audit) -> Option<String> {
        if audit.breaches().next().is_some() {
            return Some(format!("your policy does not allow it{}", listed(audit.breaches().map(Finding::clause), 6)));
        }
        let is_barred = audit.outcome == Outcome::Block && self.pipeline.settings().scrutiny.refuses_blocks;
        is_barred.then(|| format!("its audit says block{}", causes(audit)))
    }

    fn rule(&self, audit: &Audit, check: Option<Check>) -> (Decision, String) {
        if let Some(cause) = &audit.error {
            return (Decision::Deny, format!("it could not be audited: {}", rulebook::quote(cause, 160)));
        }
        if audit.engines.iter().any(|engine| engine.status == EngineStatus::Failed) {
            return (Decision::Deny, "an outside engine failed".to_owned());
        }
        let status = check.as_ref().map_or(Status::NeverApproved, |check| check.status);
        let lapsed = if status == Status::Expired { "its approval has expired, and " } else { "" };
        match status {
            Status::Unchanged if check.as_ref().is_some_and(|check| !check.objections.is_empty()) => {
                (Decision::Deny, format!("its audit now blocks on more than was approved{}", causes(audit)))
            }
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
            _ if audit.outcome >= Outcome::Block => {
                (Decision::Deny, format!("{lapsed}its audit says block{}", causes(audit)))
            }
            Status::Expired if self.options.require_approval => (Decision::Deny, "its approval has expired".to_owned()),
            _ if self.options.require_approval => (Decision::Deny, "it was never approved".to_owned()),
            _ if audit.outcome == Outcome::Review => {
                (self.options.on_review, format!("{lapsed}its audit says review{}", causes(audit)))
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
