//! Outside opinions on an audit: a model, OSV, VirusTotal, YARA rules and other scanners' reports.
//!
//! An engine reads an audit and adds to it. It has no way to remove or soften a finding.
#![cfg_attr(not(feature = "engines"), allow(dead_code))]

#[cfg(feature = "engines")]
mod evidence;
#[cfg(feature = "engines")]
mod health;
#[cfg(feature = "engines")]
mod import;
#[cfg(feature = "engines")]
mod key;
#[cfg(feature = "engines")]
mod llm;
#[cfg(feature = "engines")]
mod osv;
mod rules;
#[cfg(feature = "engines")]
mod service;
#[cfg(feature = "engines")]
mod user_file;
#[cfg(feature = "engines")]
mod virustotal;
#[cfg(feature = "engines")]
mod yara;

use skillaudit_model::{Audit, EngineReport, EngineStatus, Finding, Material, ModelOverview};

#[cfg(feature = "engines")]
pub use import::Import;
#[cfg(feature = "engines")]
pub use key::Key;
#[cfg(feature = "engines")]
pub use llm::{Agent, Depth, Host, Llm, LlmOptions, Provider, Scope};
#[cfg(feature = "engines")]
pub use osv::Osv;
pub use rules::catalogue;
#[cfg(feature = "engines")]
pub use virustotal::{Quota, VirusTotal};
#[cfg(feature = "engines")]
pub use yara::Yara;

/// Why an engine could not do its work: a clause that names the cause and holds no key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Failure(String);

impl Failure {
    pub fn new(cause: impl Into<String>) -> Self {
        Self(cause.into())
    }
}

/// One skill, as the engines see it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Subject<'a> {
    pub audit: &'a Audit,
    pub materials: &'a [Material],
    /// The SHA-256, in hex, of the local archive that the skill came from.
    pub archive_sha256: Option<&'a str>,
    /// Whether it is the only skill of the run.
    pub alone: bool,
}

impl<'a> Subject<'a> {
    pub fn new(audit: &'a Audit, materials: &'a [Material]) -> Self {
        Self { audit, materials, archive_sha256: None, alone: true }
    }
}

/// A request that an engine would make.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outgoing {
    /// The method and address, or the command.
    pub to: String,
    pub body: String,
}

/// A source of outside opinions. One value serves every skill of a run, from any thread.
pub trait Engine: Send + Sync {
    /// A report with this engine's name and heading.
    fn report(&self, status: EngineStatus, summary: String) -> EngineReport;

    /// Changes with any setting, rule or data file that can change its opinions. It holds no key.
    fn identity(&self) -> String;

    /// Why it will fail on every skill, if that is known before the first.
    fn fault(&self) -> Option<Failure> {
        None
    }

    fn examine(&self, subject: &Subject<'_>) -> Opinion;

    /// What [`examine`](Self::examine) would send; `None` for an engine that never sends anything.
    fn preview(&self, _subject: &Subject<'_>) -> Option<Vec<Outgoing>> {
        None
    }

    /// A line that the user should see before anything is sent, such as where it will go.
    fn opening_note(&self) -> Option<String> {
        None
    }

    /// A line about the whole run so far, such as what it cost.
    fn closing_note(&self) -> Option<String> {
        None
    }
}

/// What an engine adds to an audit. One that fails half-way still gives what it found.
#[derive(Clone, Debug, PartialEq)]
pub struct Opinion {
    pub report: EngineReport,
    /// Findings that count towards the outcome.
    pub findings: Vec<Finding>,
    /// A model's remarks, by index into the audit's findings.
    remarks: Vec<(usize, Remark)>,
    overview: Option<ModelOverview>,
}

/// What a model says of a finding that is not its own.
#[derive(Clone, Debug, PartialEq)]
enum Remark {
    Agrees { note: Option<String>, route: Option<String>, impact: Option<String> },
    Disputes(String),
}

impl Opinion {
    /// Adds it to the audit that it was formed on. The caller then concludes the audit again.
    pub fn add_to(self, audit: &mut Audit) {
        for (index, remark) in self.remarks {
            let Some(finding) = audit.findings.get_mut(index) else { continue };
            match remark {
                Remark::Agrees { note, route, impact } => {
                    (finding.model_note, finding.model_route, finding.model_impact) = (note, route, impact);
                }
                Remark::Disputes(reason) => finding.disputed = Some(reason),
            }
        }
        audit.model_overview = self.overview.or(audit.model_overview.take());
        for mut finding in self.findings {
            finding.engine = Some(self.report.engine.clone());
            audit.findings.push(finding);
        }
        audit.engines.push(self.report);
    }

    fn detail(&mut self, label: impl Into<String>, text: impl Into<String>) {
        self.report.details.push((label.into(), text.into()));
    }

    fn fail(&mut self, failure: &Failure) {
        self.report.status = EngineStatus::Failed;
        self.report.summary = failed(failure);
    }
}

impl From<EngineReport> for Opinion {
    fn from(report: EngineReport) -> Self {
        Self { report, findings: Vec::new(), remarks: Vec::new(), overview: None }
    }
}

/// An engine that was asked for and could not be set up. It fails on every skill, so none passes quietly.
#[derive(Clone, Debug)]
pub struct Broken {
    pub engine: String,
    pub title: String,
    pub failure: Failure,
}

impl Engine for Broken {
    fn report(&self, status: EngineStatus, summary: String) -> EngineReport {
        section(&self.engine, &self.title, status, summary)
    }

    fn fault(&self) -> Option<Failure> {
        Some(self.failure.clone())
    }

    fn identity(&self) -> String {
        format!("{} broken", self.engine)
    }

    fn examine(&self, _subject: &Subject<'_>) -> Opinion {
        self.report(EngineStatus::Failed, failed(&self.failure)).into()
    }
}

fn section(engine: &str, title: &str, status: EngineStatus, summary: String) -> EngineReport {
    let (engine, title) = (engine.to_owned(), title.to_owned());
    EngineReport { engine, title, status, summary, details: Vec::new(), advisory: Vec::new() }
}

fn failed(failure: &Failure) -> String {
    let mut cause = failure.0.trim_end_matches('.').to_owned();
    // Only a plain word is capitalised: a cause may start with a path or a host.
    if cause.split(' ').next().is_some_and(|word| !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase())) {
        cause[..1].make_ascii_uppercase();
    }
    cause + "."
}

/// `1 file`, `2 files`.
fn count(number: usize, noun: &str) -> String {
    match (number, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{number} {stem}ies"),
        _ if noun.ends_with('h') => format!("{number} {noun}es"),
        _ => format!("{number} {noun}s"),
    }
}

/// Every guarded value here stays valid if its holder panics.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Maps `items` on up to `threads` threads, keeping their order.
fn map_in_parallel<T: Sync, R: Send>(items: &[T], threads: usize, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let queue = std::sync::Mutex::new(items.iter().enumerate());
    let next = || lock(&queue).next();
    let results = std::sync::Mutex::new(Vec::new());
    let drain = || {
        while let Some((index, item)) = next() {
            let result = work(item);
            lock(&results).push((index, result));
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..threads.min(items.len()) {
            scope.spawn(drain);
        }
        drain();
    });
    let mut results = std::mem::take(&mut *lock(&results));
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
