//! Works out what an agent skill makes an agent do. Synchronous and offline; prints nothing.
#![allow(dead_code, unused_imports)]

mod bundle;
mod document;
mod facts;
mod flow;
mod knowledge;
mod lang;
mod manifest;
mod options;
mod pipeline;
mod prose;
mod rules;
mod secrets;
mod span;
#[doc(hidden)]
pub mod testing;
mod text;
mod verdict;

pub use bundle::{Limits, Source, SourceError, digest, discover, skill_root};
pub use options::Options;
pub use pipeline::{Inspection, audit, inspect};
pub use rules::catalogue;
#[doc(hidden)]
pub use secrets::mask as mask_secrets;
pub use skillaudit_model::{Audit, Finding, Outcome};
pub use verdict::conclude;
