//! The safe way to embed skillaudit: audits of agent skills, made in supervised worker processes.
//!
//! ```no_run
#![doc = include_str!("../examples/embed.rs")]
//! ```
//!
//! # The worker
//!
//! A parser can abort, stall or eat memory on a hostile file, so analysis runs in other processes. They are copies of
//! your own program if `main` starts with [`serve_if_worker`], or else of the `skillaudit` program that
//! [`Builder::worker`] names. With neither, [`Builder::build`] fails. `PATH` is never searched.
//!
//! The library prints nothing and sets no signal handler. Remarks go to [`Builder::on_notice`].

mod auditor;
mod builder;
mod engines;
mod error;
mod notices;
mod platform;
mod signature;

// What the command line needs beyond the documented interface. These may change in any release.
#[doc(hidden)]
pub mod comparison;
#[doc(hidden)]
pub mod confine;
#[doc(hidden)]
pub mod files;
#[doc(hidden)]
pub mod gate;
#[doc(hidden)]
pub mod installed;
#[doc(hidden)]
pub mod lineage;
#[doc(hidden)]
pub mod lock;
#[doc(hidden)]
pub mod paths;
#[doc(hidden)]
pub mod pipeline;
#[doc(hidden)]
pub mod policy;
#[doc(hidden)]
pub mod rulebook;
#[doc(hidden)]
pub mod settings;
#[doc(hidden)]
pub mod status;
#[doc(hidden)]
pub mod supervisor;
#[doc(hidden)]
pub mod targets;

pub use auditor::Auditor;
pub use builder::Builder;
pub use error::Error;
#[doc(inline)]
pub use lock::{Approved, Approving, Check, Refusal, Selection, Signer, Stamp, Status, Verification};
pub use notices::Notice;
pub use skillaudit_core::Limits;
#[doc(inline)]
pub use supervisor::serve_if_worker;
pub use {skillaudit_model as model, skillaudit_report as report};

/// Why this build cannot do `what`.
#[doc(hidden)]
pub fn left_out(what: &str, feature: &str) -> String {
    format!("{what} needs the `{feature}` feature, which this build left out: build with `--features {feature}`")
}
