//! The choices that make an [`Auditor`].

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use skillaudit_core::Limits;
use skillaudit_remote::engines::Engine;

use crate::notices::{Notice, Notices};
use crate::pipeline::Pipeline;
use crate::settings::{Choices, ChosenLimits, parse_glob, parse_host};
use crate::{Auditor, Error, supervisor};

/// Makes an [`Auditor`]. It reads no settings but those named here and the machine's managed ones.
#[derive(Default)]
pub struct Builder {
    #[doc(hidden)]
    pub choices: Choices,
    pub(crate) worker: Option<PathBuf>,
    pub(crate) jobs: Option<NonZeroUsize>,
    pub(crate) cache: Option<Option<PathBuf>>,
    pub(crate) timings: bool,
    pub(crate) engines: Vec<Box<dyn Engine>>,
    pub(crate) dry_run: bool,
    pub(crate) notices: Notices,
}

impl Builder {
    /// Reads a `skillaudit.toml`. The other choices are laid over it.
    pub fn settings(mut self, file: impl Into<PathBuf>) -> Self {
        self.choices.file = Some(file.into());
        self
    }

    /// Sets aside the findings that this baseline accepts.
    pub fn baseline(mut self, file: impl Into<PathBuf>) -> Self {
        self.choices.baseline = Some(file.into());
        self
    }

    /// Lets this host and its subdomains receive data and supply code.
    pub fn trust_host(mut self, host: impl Into<String>) -> Self {
        self.choices.trusted_hosts.push(host.into());
        self
    }

    /// Trusts the publishers that the certificates or public keys in this PEM file vouch for.
    pub fn trust_root(mut self, file: impl Into<PathBuf>) -> Self {
        self.choices.trusted_roots.push(file.into());
        self
    }

    /// Leaves out the files of each skill that match this glob. Coverage lists them.
    pub fn exclude(mut self, glob: impl Into<String>) -> Self {
        self.choices.excluded_paths.push(glob.into());
        self
    }

    /// How much of one skill is read.
    pub fn limits(mut self, limits: &Limits) -> Self {
        self.choices.limits = ChosenLimits {
            max_file_size: Some(limits.file_bytes),
            max_total_size: Some(limits.total_bytes),
            max_files: Some(limits.files),
            max_nesting: Some(limits.nesting),
            ..self.choices.limits
        };
        self
    }

    /// The memory that one worker may hold.
    pub fn max_memory(mut self, bytes: u64) -> Self {
        self.choices.limits.max_memory = Some(bytes);
        self
    }

    /// The CPU time that one file may take.
    pub fn max_cpu_per_file(mut self, time: Duration) -> Self {
        self.choices.limits.max_cpu_seconds = Some(time);
        self
    }

    /// Analyses in this `skillaudit` program, of the library's version, and not in copies of the running one.
    pub fn worker(self, program: impl Into<PathBuf>) -> Self {
        Self { worker: Some(program.into()), ..self }
    }

    /// Audits this many skills at once. The default is one a core.
    pub fn jobs(self, jobs: NonZeroUsize) -> Self {
        Self { jobs: Some(jobs), ..self }
    }

    /// Reuses the analysis of unchanged skills, kept in `folder` or else in the user's cache folder.
    pub fn cache(self, folder: Option<PathBuf>) -> Self {
        Self { cache: Some(folder), ..self }
    }

    /// Gives the time spent in each stage as a [`Notice`] when the auditor is dropped.
    pub fn timings(self, timings: bool) -> Self {
        Self { timings, ..self }
    }

    /// Adds an outside engine's opinion to each audit. Engines run in the order given.
    #[doc(hidden)]
    pub fn engine(mut self, engine: Box<dyn Engine>) -> Self {
        self.engines.push(engine);
        self
    }

    /// Gives what the engines would send as [`Notice`]s, and sends nothing.
    #[doc(hidden)]
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }

    /// Hears the run's remarks, from any thread. Without a listener they are dropped.
    pub fn on_notice(self, listener: impl Fn(Notice) + Send + Sync + 'static) -> Self {
        Self { notices: Notices::to(listener), ..self }
    }

    /// Checks the choices and reads the files that they name. Workers start when they are first needed.
    pub fn build(mut self) -> Result<Auditor, Error> {
        normalise(&mut self.choices.trusted_hosts, parse_host)?;
        normalise(&mut self.choices.excluded_paths, parse_glob)?;
        self.worker = supervisor::check_program(self.worker.as_deref()).map_err(Error::Worker)?;
        Pipeline::new(self).map(Auditor::new).map_err(Error::settings)
    }
}

fn normalise(values: &mut [String], parse: fn(&str) -> Result<String, String>) -> Result<(), Error> {
    for value in values {
        *value = parse(value).map_err(|cause| Error::Settings(format!("`{value}`: {cause}")))?;
    }
    Ok(())
}
