//! Works out what an agent skill makes an agent do. Synchronous and offline; prints nothing.
//!
//! [`discover`] finds the skills in a folder, file or archive, [`audit`] judges one without running any of it, and
//! [`catalogue`] describes the rules.
//!
//! ```
//! use skillaudit_core::{Options, Outcome, audit, discover};
//!
//! let folder = tempfile::tempdir()?;
//! let skill = "---\nname: greet\ndescription: Greets the user by name.\n---\nSay hello to the user.\n";
//! std::fs::write(folder.path().join("SKILL.md"), skill)?;
//!
//! let options = Options::default();
//! let sources = discover(folder.path(), &options.limits)?;
//! let audit = audit(&sources[0], &options);
//! assert_eq!((audit.name.as_str(), audit.outcome), ("greet", Outcome::Pass));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bundle;
mod document;
#[doc(hidden)]
pub mod exposure;
mod facts;
mod flow;
#[doc(hidden)]
pub mod host;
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

#[doc(hidden)]
pub use bundle::check_glob;
pub use bundle::{Limits, Source, SourceError, digest, discover, skill_root};
#[doc(hidden)]
pub use manifest::frontmatter_field;
/// What is known of hosts, for those who compare skills.
#[doc(hidden)]
pub mod hosts {
    pub use crate::knowledge::downloads::is_agents_own;
    pub use crate::knowledge::hosts::{HostKind, domain, is_placeholder, kind};
}
pub use options::Options;
pub use pipeline::{Inspection, audit, inspect};
pub use rules::catalogue;
#[doc(hidden)]
pub use secrets::mask as mask_secrets;
pub use skillaudit_model::{Audit, Finding, Outcome, RuleInfo};
pub use verdict::{Precision, conclude, precision};
