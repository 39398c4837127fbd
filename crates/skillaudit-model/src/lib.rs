//! The audit: the one versioned result that every report, gate and service reads.
//!
//! Secrets are masked before an audit is made. Its other text comes from the skill and is hostile:
//! pass it through [`printable`] and the escaping of the output format before showing it.

mod audit;
mod authority;
mod component;
mod coverage;
mod diff;
mod engine;
mod evidence;
mod finding;
#[doc(hidden)]
pub mod fingerprint;
mod lineage;
mod material;
pub mod policy;
mod printable;
mod review;
mod rule;
mod signature;

pub use audit::{Audit, Installation, Outcome, Provenance, Risk, SCHEMA, Suppressed};
pub use authority::{
    Action, Authority, DataClass, DataFlow, Detail, Invocation, Invoker, Package, Place, Power, SHEET_EDITION, Verb,
};
pub use component::{Component, ComponentKind, Origin, Server};
pub use coverage::{Coverage, FileRecord, Gap, Omission};
pub use diff::{Change, Diff, DiffSide, DiffVerdict, PowerChange, Redirect};
pub use engine::{EngineReport, EngineStatus};
pub use evidence::{Grade, Intent, Mitigation, MitigationKind};
pub use finding::{Category, Confidence, Context, Finding, Severity, TrailStep};
pub use lineage::{AddedLines, Addition, AdditionKind, KnownSkill, Lineage, Relation, Relative};
pub use material::Material;
pub use printable::printable;
pub use review::{ModelOverview, Unjudged};
pub use rule::RuleInfo;
pub use signature::{Signature, SignatureStatus};
