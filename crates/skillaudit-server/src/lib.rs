//! The audit service for a registry: a JSON API, pages and a job queue, on SQLite or PostgreSQL.
//!
//! [`serve`], [`work`] and [`reaudit`] block the calling thread and start their own runtime. The first two log to
//! standard error and return after an interrupt or a termination signal.

mod admin;
mod db;
mod error;
mod http;
mod lineage;
mod metrics;
mod names;
mod options;
mod packing;
mod reaudit;
mod service;
mod store;
mod typed;
mod webhooks;
mod words;
mod worker;

use skillaudit_lineage::Profile;
use skillaudit_model::{Audit, Lineage};

pub use admin::Admin;
pub use error::Error;
pub use options::{ServeOptions, WorkOptions};
pub use packing::{Packing, names_markdown};
pub use reaudit::{Reaudited, Scope, reaudit};
pub use service::{serve, work};
pub use store::{Act, Role, Token, Webhook};

/// Turns an upload into an audit.
pub trait Auditor: Send + Sync + 'static {
    /// Audits hostile bytes, and must end. Several threads call it at once.
    ///
    /// An archive that cannot be read gives an audit whose outcome is `error`. An empty `name` is filled in with the
    /// name under which the skill was submitted.
    fn audit(&self, archive: &[u8], packing: Packing) -> Audit;

    /// Like [`audit`](Self::audit), with the profile by which the service compares uploads. Without one it compares none.
    #[doc(hidden)]
    fn examine(&self, archive: &[u8], packing: Packing) -> (Audit, Option<Profile>) {
        (self.audit(archive, packing), None)
    }

    /// Gives an audit its lineage, and whatever findings and outcome follow from that.
    #[doc(hidden)]
    fn add_lineage(&self, audit: &mut Audit, lineage: Lineage) {
        audit.lineage = Some(lineage);
    }

    /// Names the engine and its settings. An audit made under another name is out of date.
    fn engine(&self) -> &str;

    /// The audit of the skill `owner/skill`, if settings that name it make that differ from the audit of its bytes.
    fn for_skill(&self, _name: &str, _shared: &Audit) -> Option<Audit> {
        None
    }
}
