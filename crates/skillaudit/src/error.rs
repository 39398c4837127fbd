//! Why a call to the library gave no result.

use std::path::PathBuf;

/// A call that could not be answered. A skill that cannot be read is no such error: its audit says `error`.
///
/// A message may quote a hostile file name; [`model::printable`](crate::model::printable) makes it safe to show.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A choice, or a settings or baseline file, is wrong. For a file, the message has its name and line.
    #[error("{0}")]
    Settings(String),
    /// A lock could not be read, trusted or written, or a skill that it was to record could not be audited.
    #[error("{0}")]
    Lock(String),
    /// No program can serve as the worker.
    #[error("{0}")]
    Worker(String),
    /// The path was searched in full and holds no skill.
    #[error("{}: no skill found", .0.display())]
    NoSkill(PathBuf),
    /// The path could not be searched, or a result that needs all of it would be incomplete.
    #[error("{}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: String },
}

impl Error {
    pub(crate) fn lock(error: anyhow::Error) -> Self {
        Self::Lock(format!("{error:#}"))
    }

    pub(crate) fn settings(error: anyhow::Error) -> Self {
        Self::Settings(format!("{error:#}"))
    }
}
