//! The audit service for a registry: a JSON API, pages and a job queue, on SQLite or PostgreSQL.
//!
//! [`serve`], [`work`] and [`reaudit`] block the calling thread and start their own runtime. The first two log to
//! standard error and return after an interrupt or a termination signal.

mod db;
mod error;
mod http;
mod metrics;
mod names;
mod options;
mod packing;
mod reaudit;
mod service;
mod store;
mod worker;

use skillaudit_model::Audit;

pub use error::Error;
pub use options::{ServeOptions, WorkOptions};
pub use packing::Packing;
pub use reaudit::{Reaudited, Scope, reaudit};
pub use service::{serve, work};

/// Turns an upload into an audit.
pub trait Auditor: Send + Sync + 'static {
    /// Audits hostile bytes, and must end. Several threads call it at once.
    ///
    /// An archive that cannot be read gives an audit whose outcome is `error`. An empty `name` is filled in with the
    /// name under which the skill was submitted.
    fn audit(&self, archive: &[u8], packing: Packing) -> Audit;

    /// Names the engine and its settings. An audit made under another name is out of date.
    fn engine(&self) -> &str;
}
