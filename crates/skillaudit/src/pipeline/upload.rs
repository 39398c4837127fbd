//! The pipeline as the service's auditor.

use std::sync::Arc;
use std::{fs, io};

use skillaudit_core::{Source, skill_root};
use skillaudit_lineage::Profile;
use skillaudit_model::{Audit, FileRecord, Lineage, Outcome};
use skillaudit_server::{Auditor, Packing};

use super::Pipeline;
use super::plan::Entry;
use crate::lineage::{Depth, rules};
use crate::targets::Resolved;

/// Versions with the same bytes share an audit, so it must not depend on the name that any of them was given.
const LABEL: &str = "upload";

struct Uploads {
    pipeline: Pipeline,
    engine: String,
}

impl Pipeline {
    pub fn into_auditor(mut self) -> Arc<dyn Auditor> {
        // The service compares uploads by their text, which the cache does not hold.
        (self.depth, self.cache) = (Some(Depth::Text), None);
        let outside = self.engines.identity();
        let outside: String =
            outside.lines().filter_map(|line| line.split(' ').next()).map(|name| format!(" +{name}")).collect();
        let engine = format!("skillaudit {}{outside} ({:.16})", env!("CARGO_PKG_VERSION"), self.identity());
        Arc::new(Uploads { pipeline: self, engine })
    }
}

impl Auditor for Uploads {
    fn audit(&self, archive: &[u8], packing: Packing) -> Audit {
        self.examine(archive, packing).0
    }

    fn add_lineage(&self, audit: &mut Audit, lineage: Lineage) {
        rules::add(audit, lineage);
        self.pipeline.settle(audit);
        conclude(audit);
    }

    fn examine(&self, archive: &[u8], packing: Packing) -> (Audit, Option<Profile>) {
        let (mut audit, traced) = match spool(archive, packing) {
            Ok(target) => {
                // One bundle, so that no file lies outside the audit, and only a supervised worker opens it.
                let source = Ok(Source::whole(&target.path));
                self.pipeline.examine(&Entry { path: LABEL.to_owned(), source, target: Some(Arc::new(target)) }, false)
            }
            Err(error) => {
                (Audit::failed(LABEL, format!("it cannot be held in a temporary file: {}", error.kind())), None)
            }
        };
        if lacks_skill(&audit) {
            audit =
                Audit::failed(LABEL, "the archive must hold one skill, with SKILL.md or a plugin manifest at its top");
        }
        conclude(&mut audit);
        if audit.name == LABEL {
            audit.name.clear();
        }
        (audit, traced.map(|traced| traced.profile))
    }

    fn for_skill(&self, name: &str, shared: &Audit) -> Option<Audit> {
        let settings = Some(self.pipeline.settings()).filter(|settings| settings.names_skills())?;
        let mut own = shared.clone();
        // What was set aside under the label is judged again under the name.
        own.findings.extend(own.suppressed.drain(..).map(|entry| entry.finding));
        settings.apply(&mut own, Some(name));
        conclude(&mut own);
        (own.suppressed != shared.suppressed).then_some(own)
    }

    fn engine(&self) -> &str {
        &self.engine
    }
}

/// The guidance must not take the label for a folder of the reader's.
fn conclude(audit: &mut Audit) {
    let label = std::mem::take(&mut audit.path);
    skillaudit_core::conclude(audit);
    audit.path = label;
}

/// A skill deeper down is read only as documents, so a milder verdict than `block` would mean nothing.
fn lacks_skill(audit: &Audit) -> bool {
    let is_marker = |file: &FileRecord| skill_root(&file.path) == Some("");
    audit.outcome < Outcome::Block && audit.coverage.complete && !audit.coverage.files.iter().any(is_marker)
}

/// Saves an upload, still packed, where a worker can read it.
fn spool(archive: &[u8], packing: Packing) -> io::Result<Resolved> {
    let guard = tempfile::Builder::new().prefix("skillaudit-").tempdir()?;
    let folder = guard.path().join(LABEL);
    let path = match packing {
        Packing::Markdown => fs::create_dir(&folder).map(|()| folder.join("SKILL.md"))?,
        Packing::Tar => folder.with_extension("tar"),
        Packing::TarGz => folder.with_extension("tgz"),
        _ => folder.with_extension("zip"),
    };
    fs::write(&path, archive)?;
    Ok(Resolved::temporary(path, LABEL, guard))
}
