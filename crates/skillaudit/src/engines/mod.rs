//! The outside engines that the user turned on.

mod args;
mod setup;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::ensure;
use sha2::{Digest, Sha256};
use skillaudit_model::{Audit, EngineStatus, Material, printable};
use skillaudit_remote::engines::{Engine, Opinion, Outgoing, Subject, VirusTotal};
use skillaudit_report::one_line;

pub(crate) use self::args::EngineArgs;
use crate::console;

/// Where a skill came from.
pub(crate) struct Origin<'a> {
    /// The archive file that holds it.
    pub(crate) archive: Option<&'a Path>,
    /// Whether it is the only skill of the run.
    pub(crate) alone: bool,
}

pub(crate) struct Engines {
    args: EngineArgs,
    engines: Vec<Box<dyn Engine>>,
    /// The skills of one archive arrive together, so its hash is kept for the next.
    last_archive: Mutex<Option<(PathBuf, std::time::SystemTime, String)>>,
}

impl Engines {
    pub(crate) fn new(args: &EngineArgs) -> anyhow::Result<Self> {
        let sends = args.llm || args.osv || args.virustotal;
        ensure!(sends || !args.dry_run, "--dry-run needs an engine that sends something: --llm, --osv or --virustotal");
        Ok(Self { engines: setup::engines(args), args: args.clone(), last_archive: Mutex::default() })
    }

    /// VirusTotal alone needs only hashes.
    pub(crate) fn needs_materials(&self) -> bool {
        self.engines.len() > usize::from(self.args.virustotal)
    }

    /// Adds each engine's opinion and leaves the audit concluded.
    pub(crate) fn apply(&self, audit: &mut Audit, materials: &[Material], origin: Origin) {
        let archive = origin.archive.filter(|_| self.args.virustotal).map(|path| self.hash(path));
        for engine in &self.engines {
            let mut subject = Subject::new(audit, materials);
            subject.archive_sha256 = archive.as_ref().and_then(|hash| hash.as_deref().ok());
            subject.alone = origin.alone;
            let opinion = match self.args.dry_run.then(|| engine.preview(&subject)).flatten() {
                Some(requests) => rehearse(engine.as_ref(), &audit.path, &requests),
                None => engine.examine(&subject),
            };
            opinion.add_to(audit);
            skillaudit_core::conclude(audit);
        }
        if let Some(Err(error)) = archive {
            let section = audit.engines.iter_mut().find(|section| section.engine == VirusTotal::NAME);
            section.into_iter().for_each(|section| {
                section.status = EngineStatus::Failed;
                section.summary = format!("The archive could not be hashed: {error}.");
            });
        }
    }

    /// The settings that can change a result; empty when no engine is on.
    pub(crate) fn identity(&self) -> String {
        let mut parts: Vec<String> = self.engines.iter().map(|engine| engine.identity()).collect();
        if self.args.dry_run {
            parts.push("dry run".to_owned());
        }
        parts.join("\n")
    }

    fn hash(&self, archive: &Path) -> io::Result<String> {
        let modified = archive.metadata()?.modified()?;
        let mut last = self.last_archive.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((.., hash)) = last.as_ref().filter(|(path, time, _)| path == archive && *time == modified) {
            return Ok(hash.clone());
        }
        let (mut file, mut hasher, mut buffer) = (File::open(archive)?, Sha256::new(), vec![0; 1 << 16]);
        while let length @ 1.. = file.read(&mut buffer)? {
            hasher.update(&buffer[..length]);
        }
        Ok(last.insert((archive.to_owned(), modified, hex::encode(hasher.finalize()))).2.clone())
    }
}

impl Drop for Engines {
    fn drop(&mut self) {
        self.engines.iter().filter_map(|engine| engine.closing_note()).for_each(console::note);
    }
}

/// Shows requests instead of making them.
fn rehearse(engine: &dyn Engine, skill: &str, requests: &[Outgoing]) -> Opinion {
    let summary = match requests {
        [] => "Dry run: nothing would be sent.".to_owned(),
        [only] => format!("Dry run: 1 request would be made: {}", only.to),
        [first, ..] => format!("Dry run: {} requests would be made, the first: {}", requests.len(), first.to),
    };
    let mut report = engine.report(EngineStatus::Skipped, summary);
    report.details.extend(engine.fault().map(|fault| ("A real run would fail".to_owned(), fault.to_string())));

    let mut shown = String::new();
    for request in requests {
        shown += &format!("{}\n", one_line(&format!("dry run: {skill}: {}: {}", report.engine, request.to)));
        // Behind a bar, no line of a skill can be taken for a command to a CI runner.
        shown
            .extend(printable(&request.body).lines().map(|line| format!("  | {}\n", line.replace("##[", "##\\u{5b}"))));
    }
    // Nowhere is left to report a failure of standard error.
    let _ = io::stderr().write_all(shown.as_bytes());
    report.into()
}
