use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::policy::Fact;
use crate::{Authority, Component, Coverage, EngineReport, Finding, ModelOverview, Power, Signature, Unjudged};

/// The version of the audit's JSON form. Fields are only ever added within a version.
pub const SCHEMA: u32 = 1;

/// The result of auditing one skill.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Audit {
    pub schema: u32,
    pub auditor_version: String,
    /// RFC 3339, in UTC.
    pub audited_at: String,
    /// The skill's folder, starting with the target as it was typed.
    pub path: String,
    pub name: String,
    pub version: Option<String>,
    pub description: Option<String>,
    /// What its author says it is for, cut to a sentence: from the description, or else from the opening paragraph.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub purpose: Option<String>,
    /// A versioned SHA-256 of every entry. Null if any byte was not hashed.
    pub digest: Option<String>,
    /// Where a remote target was read from.
    pub source: Option<Provenance>,
    /// The agents that load it. Only `installed` gives this.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub installed: Vec<Installation>,
    /// What it is to those agents, and where it came from. Only `installed` gives this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub component: Option<Component>,
    /// The publisher's signature, if the skill ships one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<Signature>,
    pub outcome: Outcome,
    /// The cause, when the outcome is `error`.
    pub error: Option<String>,
    pub risk: Risk,
    /// What it is for, the gravest that it can do, and why this outcome.
    pub summary: String,
    /// What the person who installs it should do.
    pub guidance: String,
    /// The overview that a model wrote, if one reviewed the whole skill and was not talked round.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model_overview: Option<ModelOverview>,
    /// What the rules cannot judge. Absent once the skill is blocked, or a model has reviewed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unjudged: Option<Unjudged>,
    pub authority: Authority,
    /// What the skill says that it never does, such as `read-only`.
    pub promises: Vec<Power>,
    /// What its manual says that it does, by topic, and the switches that it offers. Only the overview relies on these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub claims: Vec<Power>,
    /// Each act with its trigger. Given only when the settings have rules of the user's own, which read these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<Fact>,
    /// Gravest first.
    pub findings: Vec<Finding>,
    /// The closest known skill, and what this one adds to it. Only `--index` and the service give this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lineage: Option<crate::Lineage>,
    pub coverage: Coverage,
    pub engines: Vec<EngineReport>,
    /// Findings that the user's settings, baseline or lock set aside.
    pub suppressed: Vec<Suppressed>,
}

impl Audit {
    /// An audit of `path` with nothing in it yet, stamped with the current time.
    pub fn new(path: impl Into<String>) -> Self {
        let path = path.into();
        let name = path.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next();
        Self {
            schema: SCHEMA,
            auditor_version: env!("CARGO_PKG_VERSION").to_owned(),
            audited_at: jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
            name: name.unwrap_or_default().to_owned(),
            path,
            ..Self::default()
        }
    }

    /// The audit of a target that could not be audited.
    pub fn failed(path: impl Into<String>, cause: impl Into<String>) -> Self {
        let cause = cause.into();
        Self {
            outcome: Outcome::Error,
            summary: format!("This target could not be audited: {cause}."),
            guidance: "Do not install it until an audit succeeds.".to_owned(),
            error: Some(cause),
            ..Self::new(path)
        }
    }
}

/// The verdict, ordered from harmless to grave; `Error` sorts last so that it never passes a gate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Pass,
    Review,
    Block,
    #[default]
    Error,
}

impl Outcome {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Review => "review",
            Self::Block => "block",
            Self::Error => "error",
        }
    }
}

/// How much power the skill has when used as meant, whatever the outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Risk {
    #[default]
    Low,
    Medium,
    High,
}

impl Risk {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        }
    }
}

/// What was read for a remote target.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Provenance {
    pub url: String,
    pub commit: Option<String>,
    /// SHA-256 of the downloaded bytes, in hex.
    pub sha256: Option<String>,
    pub version: Option<String>,
}

/// One path by which an agent loads a skill.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Installation {
    pub agent: String,
    /// `system`, `user` or `project`.
    pub scope: String,
    pub path: String,
}

/// A finding that the user set aside.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Suppressed {
    pub finding: Finding,
    pub reason: String,
    /// The file that asked for it.
    pub by: String,
    pub expires: Option<String>,
}
