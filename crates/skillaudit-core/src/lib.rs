//! Works out what an agent skill makes an agent do. Synchronous and offline; prints nothing.
#![allow(dead_code, unused_imports)]

mod bundle;
mod facts;
mod flow;
mod lang;
mod manifest;
mod options;
mod pipeline;
mod rules;
mod span;
mod text;

pub use bundle::{Limits, Source, SourceError, digest, discover};
pub use options::Options;
pub use pipeline::{Inspection, audit, conclude, inspect};
pub use rules::catalogue;
pub use skillaudit_model::{Audit, Finding, Outcome};
