use std::fmt::Display;
use std::io::Write;

use skillaudit_model::printable;

/// Why the service could not start, could not reach its database, or would not do what was asked.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    /// None for a failure of the service's own.
    pub(crate) refusal: Option<Refusal>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Refusal {
    Invalid,
    Missing,
    Conflict,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), refusal: None }
    }

    pub(crate) fn invalid(message: impl Display) -> Self {
        Self { refusal: Some(Refusal::Invalid), ..Self::new(message) }
    }

    pub(crate) fn missing(message: impl Display) -> Self {
        Self { refusal: Some(Refusal::Missing), ..Self::new(message) }
    }

    pub(crate) fn conflict(message: impl Display) -> Self {
        Self { refusal: Some(Refusal::Conflict), ..Self::new(message) }
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        match error {
            sqlx::Error::Database(error) => Self::new(error.message()),
            sqlx::Error::PoolTimedOut => Self::new("the database did not answer"),
            error => Self::new(error),
        }
    }
}

/// Writes one line to standard error. A closed log must not stop the service.
pub(crate) fn log(message: impl Display) {
    let line = format!("{} {}\n", now(), printable(&message.to_string()).replace('\n', " "));
    let _ = std::io::stderr().write_all(line.as_bytes());
}

pub(crate) fn now() -> String {
    rfc_3339(jiff::Timestamp::now())
}

/// In UTC and whole seconds, so that times sort as text.
pub(crate) fn rfc_3339(time: jiff::Timestamp) -> String {
    time.strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}
