//! How a skill stands to the skills of an index.

use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Place, PowerChange};

/// What comparing a skill with known ones showed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Lineage {
    /// Who this skill was taken to belong to. Null if nothing but the skill itself says.
    pub owner: Option<String>,
    /// Null if no known skill is like it.
    pub closest: Option<Relative>,
    /// Another owner's skill whose name this one's passes for.
    pub imitates: Option<KnownSkill>,
}

/// A skill in an index. Its owner and date are the operator's word.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct KnownSkill {
    pub name: String,
    pub owner: Option<String>,
    pub version: Option<String>,
    /// When this version came, as RFC 3339 in UTC.
    pub published: Option<String>,
    /// When its first version came, if that was another.
    pub first_published: Option<String>,
    /// Whether the operator said that it came before any skill that is compared with it.
    pub original: bool,
    pub digest: Option<String>,
    /// Where it lay when it was indexed. Empty in the service.
    pub path: String,
}

impl KnownSkill {
    /// `owner/name`, or the name alone.
    pub fn label(&self) -> String {
        self.owner.as_ref().map_or_else(|| self.name.clone(), |owner| format!("{owner}/{}", self.name))
    }
}

/// A known skill that is like this one, and what this one adds to it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Relative {
    pub skill: KnownSkill,
    pub relation: Relation,
    /// The estimated percentage of the longer text that is in both, boilerplate aside. 100 only for the same bytes.
    pub likeness: u8,
    /// The estimated percentage of the known skill's text that is in this one.
    pub kept: u8,
    /// How many lines were compared.
    pub lines: u32,
    /// How many of them are new, and not merely moved or reworded.
    pub added_lines: u32,
    /// The same two counts for its `SKILL.md` files alone.
    pub manual_lines: u32,
    pub added_manual_lines: u32,
    /// The first of the new lines, starting with those that add power.
    pub passages: Vec<AddedLines>,
    /// Authority that only this one has.
    pub gained: Vec<PowerChange>,
    /// The downloads, recipients and secrets that only this one has.
    pub additions: Vec<Addition>,
}

impl Relative {
    pub fn new(skill: KnownSkill, relation: Relation) -> Self {
        let (passages, gained, additions) = Default::default();
        Self {
            skill,
            relation,
            likeness: 0,
            kept: 0,
            lines: 0,
            added_lines: 0,
            manual_lines: 0,
            added_manual_lines: 0,
            passages,
            gained,
            additions,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Relation {
    /// The known skill is not this owner's, and came first.
    Copy,
    /// The known skill is not this owner's, and nothing says which came first.
    Alike,
    /// The known skill is not this owner's, and came later.
    Source,
    /// The same owner's skill of the same name.
    Version,
    /// The same owner's skill of another name.
    SameOwner,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AddedLines {
    pub file: String,
    pub line: u32,
    pub end_line: u32,
    pub text: String,
}

impl AddedLines {
    pub fn new(file: String, lines: RangeInclusive<u32>, text: String) -> Self {
        Self { file, line: *lines.start(), end_line: *lines.end(), text }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Addition {
    pub kind: AdditionKind,
    /// An indicator, such as `link:files.example/setup.zip`, or a secret's name.
    pub value: String,
    pub place: Place,
    pub excerpt: String,
}

impl Addition {
    pub fn new(kind: AdditionKind, value: String, place: Place) -> Self {
        Self { kind, value, place, excerpt: String::new() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum AdditionKind {
    Download,
    Recipient,
    Secret,
}
