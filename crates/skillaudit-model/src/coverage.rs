use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What was read, and what was not.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Coverage {
    /// False when instructions or code went unread.
    pub complete: bool,
    /// Each file that was not fully read, with the reason.
    pub gaps: Vec<Gap>,
    pub files: Vec<FileRecord>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Gap {
    pub file: String,
    pub reason: String,
    /// True when instructions or code may have gone unread; false for a note on depth.
    pub unread: bool,
}

/// Why a file was not offered for judgement at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Omission {
    /// The user's settings leave it out.
    Excluded,
    /// The skill runs a script that it does not ship.
    NotSupplied,
}

impl Omission {
    /// The [`Gap::reason`] that stands for it. Stored audits hold these words, so they do not change.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Excluded => "excluded by the user's settings",
            Self::NotSupplied => "the instructions run it, but it was not among the files",
        }
    }
}

impl Gap {
    pub fn left_out(file: String, why: Omission) -> Self {
        Self { file, reason: why.reason().to_owned(), unread: false }
    }

    /// Its kind, if it is a file that was left out and not one that was read in part.
    pub fn omission(&self) -> Option<Omission> {
        [Omission::Excluded, Omission::NotSupplied].into_iter().find(|kind| kind.reason() == self.reason)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FileRecord {
    pub path: String,
    /// The type by content: `markdown`, `python`, `image`, `archive`, `executable` and so on.
    pub kind: String,
    pub bytes: u64,
    pub lines: u32,
    /// Whether it is a script or a program.
    pub executable: bool,
    /// In hex; given for archives and native executables.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
}
