//! Answers an agent that asks whether it may install or use a skill. Whatever goes wrong, the answer is no.

pub(crate) mod claude;
mod claude_names;
pub(crate) mod openclaw;

use std::io::Read;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use serde::de::DeserializeOwned;
use skillaudit_core::Source;
use skillaudit_model::{Audit, EngineStatus, Finding, Outcome};

use crate::lock::{self, Check, Lock, Status};
use crate::pipeline::{AuditArgs, Pipeline};
use crate::{rulebook, settings};

/// How long after the audit's deadline the gate answers without it.
const GRACE: Duration = Duration::from_millis(250);

#[derive(Clone, clap::Args)]
pub(crate) struct GateArgs {
    /// The lock of approved skills [default: skillaudit.lock in your settings folder, if there is one]
    #[arg(long, value_name = "PATH")]
    lock: Option<PathBuf>,

    /// Refuse every skill that the lock does not approve
    #[arg(long)]
    require_approval: bool,

    /// Let through an approved skill that changed without gaining power
    #[arg(long)]
    allow_no_new_power: bool,

    /// What to do with a skill whose outcome is `review`
    #[arg(long, value_name = "DECISION", value_enum, default_value_t = Decision::Ask)]
    on_review: Decision,

    /// Refuse when there is no answer by then; keep it below the agent's own timeout
    #[arg(long, value_name = "SECONDS", default_value = "8", value_parser = parse_deadline)]
    deadline: Duration,

    #[command(flatten)]
    audit: AuditArgs,
}

fn parse_deadline(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=3600.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected from 0.001 to 3600 seconds")
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
enum Decision {
    #[default]
    Allow,
    Ask,
    Deny,
}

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
    args: GateArgs,
    pipeline: Pipeline,
    lock: Option<Lock>,
}

/// Runs all of a gate's work, reading the request included, so that a stall or a panic ends in an error.
fn in_time<T: Send + 'static>(
    args: GateArgs,
    work: impl FnOnce(Gate) -> anyhow::Result<T> + Send + 'static,
) -> anyhow::Result<T> {
    let limit = args.deadline;
    let deadline = Instant::now() + limit;
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || sender.send(Gate::open(args, deadline).and_then(work)).is_ok())?;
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
    fn open(args: GateArgs, deadline: Instant) -> anyhow::Result<Self> {
        // Never the project's own lock: a cloned repository could ship its own approval.
        let users =
            || Some(settings::user_folder()?.join(lock::FILE_NAME)).filter(|path| path.symlink_metadata().is_ok());
        let lock = args.lock.clone().or_else(users).map(|path| Lock::read(&path)).transpose()?;
        Ok(Self { pipeline: Pipeline::new(&args.audit)?.with_deadline(deadline), args, lock })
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
            Status::NoNewPower if self.args.allow_no_new_power => (Decision::Allow, String::new()),
            Status::NoNewPower => {
                let decision = if self.args.require_approval { Decision::Deny } else { Decision::Ask };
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
            _ if self.args.require_approval => (Decision::Deny, "it was never approved".to_owned()),
            _ if audit.outcome == Outcome::Review => {
                (self.args.on_review, format!("its audit says review{}", causes(audit)))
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
