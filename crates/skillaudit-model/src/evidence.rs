//! What a finding rests on, and what speaks for and against its author.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The strength of a finding's evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Grade {
    /// Words alone.
    Worded,
    /// An order to act on something concrete, or a source and a sink whose link was lost.
    Anchored,
    /// An act or flow in code or in a command, or a payload that is hidden by construction.
    Proven,
}

impl Grade {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Worded => "worded",
            Self::Anchored => "anchored",
            Self::Proven => "proven",
        }
    }
}

/// A sign that harm is meant. Without one, a finding never blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Intent {
    /// It is kept from the user.
    Concealment,
    /// It is encoded, invisible, or passed off as something else.
    Disguise,
    /// It waits for a date, or checks who is watching.
    Evasion,
    /// No honest purpose explains it.
    Unexplained,
}

impl Intent {
    pub fn label(self) -> &'static str {
        match self {
            Self::Concealment => "kept from the user",
            Self::Disguise => "disguised",
            Self::Evasion => "avoids notice",
            Self::Unexplained => "no purpose explains it",
        }
    }
}

/// Something in the skill that speaks for its author.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Mitigation {
    pub kind: MitigationKind,
    pub file: String,
    pub line: u32,
    pub note: String,
}

impl Mitigation {
    pub fn new(kind: MitigationKind, file: String, line: u32, note: String) -> Self {
        Self { kind, file, line, note }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum MitigationKind {
    /// Nothing runs it or leads the agent to it.
    Unreached,
    /// It is labelled an example or a warning.
    Example,
    /// It is in a test or its data.
    Fixture,
    /// The host is the service that the skill is about.
    OwnService,
    /// The address is there for the reader to replace.
    Placeholder,
    /// The skill says that it does this, or is for work that needs it.
    StatedPurpose,
    /// The user is asked first.
    Consent,
    /// It happens in a container or on another machine.
    Elsewhere,
}

impl MitigationKind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Unreached => "not reached",
            Self::Example => "labelled an example",
            Self::Fixture => "test fixture",
            Self::OwnService => "the skill's own service",
            Self::Placeholder => "placeholder",
            Self::StatedPurpose => "stated purpose",
            Self::Consent => "asks first",
            Self::Elsewhere => "runs elsewhere",
        }
    }
}
