//! The choices that make an [`Auditor`].

use std::num::NonZeroUsize;
use std::path::PathBuf;

use skillaudit_remote::engines::Engine;

use crate::notices::{Notice, Notices};
use crate::settings::Choices;

/// Makes an [`Auditor`].
#[derive(Default)]
pub struct Builder {
    #[doc(hidden)]
    pub choices: Choices,
    pub(crate) jobs: Option<NonZeroUsize>,
    pub(crate) cache: Option<Option<PathBuf>>,
    pub(crate) timings: bool,
    pub(crate) engines: Vec<Box<dyn Engine>>,
    pub(crate) dry_run: bool,
    pub(crate) notices: Notices,
}

impl Builder {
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
    pub fn engine(mut self, engine: Box<dyn Engine>) -> Self {
        self.engines.push(engine);
        self
    }

    /// Gives what the engines would send as [`Notice`]s, and sends nothing.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }

    /// Hears the run's remarks, from any thread. Without a listener they are dropped.
    pub fn on_notice(self, listener: impl Fn(Notice) + Send + Sync + 'static) -> Self {
        Self { notices: Notices::to(listener), ..self }
    }
}
