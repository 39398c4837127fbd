//! The outside engines that the user turned on.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use sha2::{Digest, Sha256};
use skillaudit_model::{Audit, EngineStatus, Material, printable};
use skillaudit_remote::engines::{Engine, Opinion, Outgoing, Subject};
use skillaudit_report::one_line;

use crate::notices::Notices;

/// The one engine that needs only hashes.
const VIRUSTOTAL: &str = "virustotal";

/// Where a skill came from.
pub(crate) struct Origin<'a> {
    /// The archive file that holds it.
    pub(crate) archive: Option<&'a Path>,
    /// Whether it is the only skill of the run.
    pub(crate) alone: bool,
}

pub(crate) struct Engines {
    dry_run: bool,
    notices: Notices,
    engines: Vec<Box<dyn Engine>>,
    /// The skills of one archive arrive together, so its hash is kept for the next.
    last_archive: Mutex<Option<(PathBuf, std::time::SystemTime, String)>>,
}

impl Engines {
    pub(crate) fn new(engines: Vec<Box<dyn Engine>>, dry_run: bool, notices: Notices) -> Self {
        engines
            .iter()
            .filter(|_| !dry_run)
            .filter_map(|engine| engine.opening_note())
            .for_each(|note| notices.note(note));
        Self { engines, dry_run, notices, last_archive: Mutex::default() }
    }

    fn wants_hashes(&self) -> bool {
        self.engines.iter().any(|engine| engine.report(EngineStatus::Skipped, String::new()).engine == VIRUSTOTAL)
    }

    /// VirusTotal alone needs only hashes.
    pub(crate) fn needs_materials(&self) -> bool {
        self.engines.len() > usize::from(self.wants_hashes())
    }

    /// Adds each engine's opinion. The audit is then to be concluded again.
    pub(crate) fn apply(&self, audit: &mut Audit, materials: &[Material], origin: Origin) {
        let archive = origin.archive.filter(|_| self.wants_hashes()).map(|path| self.hash(path));
        for engine in &self.engines {
            skillaudit_core::conclude(audit);
            let mut subject = Subject::new(audit, materials);
            subject.archive_sha256 = archive.as_ref().and_then(|hash| hash.as_deref().ok());
            subject.alone = origin.alone;
            let opinion = match self.dry_run.then(|| engine.preview(&subject)).flatten() {
                Some(requests) => rehearse(engine.as_ref(), &audit.path, &requests, &self.notices),
                None => engine.examine(&subject),
            };
            opinion.add_to(audit);
        }
        if let Some(Err(error)) = archive {
            let section = audit.engines.iter_mut().find(|section| section.engine == VIRUSTOTAL);
            section.into_iter().for_each(|section| {
                section.status = EngineStatus::Failed;
                section.summary = format!("The archive could not be hashed: {error}.");
            });
        }
    }

    /// The settings that can change a result; empty when no engine is on.
    pub(crate) fn identity(&self) -> String {
        let mut parts: Vec<String> = self.engines.iter().map(|engine| engine.identity()).collect();
        if self.dry_run {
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
        self.engines.iter().filter_map(|engine| engine.closing_note()).for_each(|note| self.notices.note(note));
    }
}

/// Shows requests instead of making them.
fn rehearse(engine: &dyn Engine, skill: &str, requests: &[Outgoing], notices: &Notices) -> Opinion {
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
    notices.lines(shown);
    report.into()
}
