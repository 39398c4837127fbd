//! The safe way to embed skillaudit.

mod builder;
mod engines;
mod notices;
mod platform;

// What the command line needs beyond the documented interface. These may change in any release.
#[doc(hidden)]
pub mod comparison;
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
pub mod rulebook;
#[doc(hidden)]
pub mod settings;
#[doc(hidden)]
pub mod status;
#[doc(hidden)]
pub mod supervisor;
#[doc(hidden)]
pub mod targets;

pub use builder::Builder;
pub use notices::Notice;

/// Why this build cannot do `what`.
#[doc(hidden)]
pub fn left_out(what: &str, feature: &str) -> String {
    format!("{what} needs the `{feature}` feature, which this build left out: build with `--features {feature}`")
}
