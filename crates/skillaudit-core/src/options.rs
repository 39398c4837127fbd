use serde::{Deserialize, Serialize};

use crate::Limits;

/// The choices of the person who runs the audit. Nothing in a skill can change them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Options {
    pub limits: Limits,
    /// Hosts, with their subdomains, that may receive data and supply code.
    pub trusted_hosts: Vec<String>,
    /// Globs of paths inside a skill to leave unanalysed. Coverage lists each file left out.
    pub excluded_paths: Vec<String>,
    /// Files that broke an earlier attempt, to be read in small pieces.
    #[doc(hidden)]
    pub fragile_files: Vec<String>,
    /// Files that broke an attempt even in pieces, to be reported as unread.
    #[doc(hidden)]
    pub abandoned_files: Vec<String>,
    /// How many bytes of files to read, after an attempt at all of them ran out of memory.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub byte_allowance: Option<u64>,
    /// Whether to return the files and decoded layers for outside engines.
    #[doc(hidden)]
    pub keep_materials: bool,
    /// Whether to fill in the audit's `facts`.
    #[serde(default)]
    pub keep_facts: bool,
}
