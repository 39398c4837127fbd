//! For the program around the engine: what agents keep on a machine, read as the engine reads it.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillaudit_model::ComponentKind;

pub use crate::bundle::{Shipped, ShippedFile, shipped};
use crate::{manifest, text};

/// How an agent on this machine loads a source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Placement {
    pub kind: ComponentKind,
    /// Whether it is the user's or their administrator's own file, which nobody shipped to them.
    pub is_own: bool,
    /// What `~` means in the paths that it names.
    pub home: Option<OsString>,
}

impl Placement {
    /// Whether it is one file, to be read with those that it imports or runs.
    pub(crate) fn leads_to_other_files(&self) -> bool {
        matches!(self.kind, ComponentKind::Instructions | ComponentKind::Settings | ComponentKind::Subagent)
    }
}

/// Settings in JSON, JSON5, TOML or YAML, or a Markdown file's frontmatter. Every scalar is a string.
pub fn settings(name: &str, bytes: &[u8]) -> Option<Value> {
    let text = text::unify_line_ends(text::decode(bytes)?, false);
    manifest::settings_tree(name, &text).map(|root| root.to_json())
}
