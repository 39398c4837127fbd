//! The documented way in.

use std::path::{Path, PathBuf};
use std::{fs, io};

use skillaudit_core::Source;
use skillaudit_model::{Audit, Diff};

use crate::installed::Machine;
use crate::lock::{self, Approved, Approving, Selection, Verification};
use crate::pipeline::{Pipeline, Plan};
use crate::settings::baseline::{Draft, Wanted};
use crate::targets::Resolved;
use crate::{Builder, Error, comparison};

/// Audits skills in supervised worker processes, so that no file can crash, stall or exhaust the caller.
///
/// Any number of threads may share one. Its workers end when it is dropped. A path is always a local one;
/// only a [`Selection`] can name a remote source.
pub struct Auditor {
    pipeline: Pipeline,
}

impl Auditor {
    pub fn builder() -> Builder {
        Builder::default()
    }

    pub(crate) fn new(pipeline: Pipeline) -> Self {
        Self { pipeline }
    }

    /// One audit for each skill in a folder, an archive or a Markdown file, in path order.
    pub fn audit(&self, path: impl AsRef<Path>) -> Result<Vec<Audit>, Error> {
        let mut audits = Vec::new();
        self.audit_each(path, |audit| audits.push(audit))?;
        Ok(audits)
    }

    /// As [`audit`](Self::audit), but hands over each audit when it is ready, so that a registry needs little memory.
    pub fn audit_each(&self, path: impl AsRef<Path>, each: impl FnMut(Audit)) -> Result<(), Error> {
        let path = path.as_ref();
        self.run(Resolved::local(path.to_owned(), &path.to_string_lossy()), each)
    }

    /// One audit for each skill in an upload: an archive, or a `SKILL.md`. `file_name` is used as a label, and for
    /// its extension. The bytes are held in a temporary file meanwhile, and never unpacked on disk.
    pub fn audit_bytes(&self, file_name: &str, bytes: &[u8]) -> Result<Vec<Audit>, Error> {
        let unreadable = |error: io::Error| Error::Unreadable { path: file_name.into(), cause: error.to_string() };
        let folder = tempfile::Builder::new().prefix("skillaudit-").tempdir().map_err(unreadable)?;
        let path = folder.path().join(Path::new(file_name).file_name().unwrap_or("upload".as_ref()));
        fs::write(&path, bytes).map_err(unreadable)?;
        let mut audits = Vec::new();
        self.run(Resolved::temporary(path, file_name, folder), |audit| audits.push(audit))?;
        Ok(audits)
    }

    /// Audits one skill whose files are in memory, each with its path inside the skill.
    pub fn audit_files(&self, name: &str, files: Vec<(String, Vec<u8>)>) -> Audit {
        self.pipeline.audit_source(Source::from_files(name, files))
    }

    /// What each skill gained and lost from `old` to `new`.
    pub fn diff(&self, old: impl AsRef<Path>, new: impl AsRef<Path>) -> Result<Vec<Diff>, Error> {
        let (old, new) = (old.as_ref(), new.as_ref());
        let (before, after) = (self.audit_all_of(old)?, self.audit_all_of(new)?);
        Ok(comparison::pair(&old.to_string_lossy(), &before, &new.to_string_lossy(), &after))
    }

    /// The text of a baseline that accepts each present finding above a note, for [`Builder::baseline`].
    pub fn baseline(&self, path: impl AsRef<Path>, reason: &str) -> Result<String, Error> {
        if reason.trim().is_empty() {
            return Err(Error::Settings("a baseline needs a reason".to_owned()));
        }
        let wanted = Wanted::All { reason: reason.to_owned(), notes: false };
        let mut draft = Draft::new(wanted, None).map_err(Error::settings)?;
        self.audit_all_of(path.as_ref())?.iter().for_each(|audit| draft.add(audit));
        draft.into_json().map_err(|error| Error::settings(error.into()))
    }

    /// Audits the selection and records it in the lock file, all of it or none.
    pub fn approve(&self, lock: impl AsRef<Path>, selection: &Selection, how: &Approving) -> Result<Approved, Error> {
        lock::approve(&self.pipeline, lock.as_ref(), selection, how).map_err(Error::lock)
    }

    /// Audits the selection and says how each skill stands against the lock file.
    pub fn verify(&self, lock: impl AsRef<Path>, selection: &Selection) -> Result<Verification, Error> {
        lock::verify(&self.pipeline, lock.as_ref(), selection, false).map_err(Error::lock)
    }

    /// One audit for each thing that the user's agents load in `project`. [`Audit::installed`] says who loads it.
    pub fn installed(&self, project: impl AsRef<Path>) -> Result<Vec<Audit>, Error> {
        let project = project.as_ref();
        let unreadable = |cause| Error::Unreadable { path: project.to_owned(), cause };
        fs::read_dir(project).map_err(|error| unreadable(error.to_string()))?;
        let found = Machine::of_user(project).inventory(&self.pipeline, &[]);
        Ok(found.map_err(|error| unreadable(format!("{error:#}")))?.into_iter().map(|skill| skill.audit).collect())
    }

    fn run(&self, target: Resolved, mut each: impl FnMut(Audit)) -> Result<(), Error> {
        let path = PathBuf::from(&target.label);
        let plan = Plan::of_resolved(target, self.pipeline.limits()).map_err(|error| match error.is_no_skill() {
            true => Error::NoSkill(path.clone()),
            false => Error::Unreadable { path: path.clone(), cause: error.to_string() },
        })?;
        let hand_over = |audit| {
            each(audit);
            Ok(())
        };
        self.pipeline.run(&plan, hand_over).map_err(|error| Error::Unreadable { path, cause: format!("{error:#}") })
    }

    /// A skill that could not be audited would seem to have no power and no findings.
    fn audit_all_of(&self, path: &Path) -> Result<Vec<Audit>, Error> {
        let audits = self.audit(path)?;
        match audits.iter().find_map(|audit| Some((&audit.path, audit.error.as_ref()?))) {
            Some((path, cause)) => Err(Error::Unreadable { path: path.into(), cause: cause.clone() }),
            None => Ok(audits),
        }
    }
}
