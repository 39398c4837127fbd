use std::fmt::Display;
use std::io::Write;

use skillaudit_model::printable;

/// Why the service could not start, or could not reach its database.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(message: impl Display) -> Self {
        Self(message.to_string())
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

/// The time in RFC 3339, in UTC.
pub(crate) fn now() -> String {
    jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}
