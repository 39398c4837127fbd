use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Grade, Intent, Mitigation, Outcome, Place, RuleInfo};

/// One fault, with its evidence and remedy.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    pub rule: String,
    pub title: String,
    pub category: Category,
    pub severity: Severity,
    pub confidence: Confidence,
    /// What it rests on. An outside engine's finding has no grade.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grade: Option<Grade>,
    /// The signs that harm is meant.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub intent: Vec<Intent>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mitigations: Vec<Mitigation>,
    /// Its severity before the mitigations, where they lowered it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unmitigated: Option<Severity>,
    /// Relative to the skill, with `/`; inside a container, `data.zip!/s.sh`.
    pub file: String,
    /// Lines count from 1 in the file as shipped.
    pub line: u32,
    pub end_line: u32,
    /// Columns count characters from 1; `end_column` is just past the last one.
    pub column: u32,
    pub end_column: u32,
    /// The shared helper that carries out the step, when the finding stands at the caller that is at fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub helper: Option<Place>,
    pub excerpt: String,
    /// The excerpt among its neighbouring lines.
    pub context: Option<Context>,
    pub message: String,
    pub impact: String,
    pub remediation: Vec<String>,
    /// Survives moved lines and edits elsewhere; changes with the step or its destination.
    pub fingerprint: String,
    /// Like the fingerprint without the file's path, so it is the same for a skill alone and within its plugin.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub content_hash: String,
    /// Ids in other taxonomies, such as `aig:T08` and `cwe:502`.
    pub refs: Vec<String>,
    /// The steps from trigger to source to sink.
    pub trail: Vec<TrailStep>,
    /// The outside engine that found it, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub engine: Option<String>,
    /// A model's analysis of the finding in this skill. Its words never change its weight.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model_note: Option<String>,
    /// The attack path, in a model's words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model_route: Option<String>,
    /// The impact, in a model's words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model_impact: Option<String>,
    /// Why a model holds the finding to be wrong. It counts all the same.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub disputed: Option<String>,
}

impl Finding {
    /// A finding with the rule's texts and severity, at the first line of `file`.
    /// Its maker adds the confidence, message, excerpt and fingerprint.
    #[doc(hidden)]
    pub fn of_rule(rule: &RuleInfo, file: &str) -> Self {
        let owned = |texts: &[&str]| texts.iter().map(|&text| text.to_owned()).collect();
        let mut finding = Self {
            rule: rule.id.to_owned(),
            title: rule.title.to_owned(),
            category: rule.category,
            severity: rule.severity,
            file: file.to_owned(),
            impact: rule.impact.to_owned(),
            remediation: owned(rule.remediation),
            refs: owned(rule.refs),
            ..Self::default()
        };
        finding.point_at(1, 1);
        finding
    }

    /// Moves it to whole lines of its file.
    #[doc(hidden)]
    pub fn point_at(&mut self, line: u32, end_line: u32) {
        self.line = line.max(1);
        self.end_line = end_line.max(self.line);
        (self.column, self.end_column) = (1, 1);
    }

    /// The outcome that this finding alone would give.
    pub fn outcome(&self) -> Outcome {
        match (self.severity, self.confidence) {
            (Severity::Info | Severity::Low, _) | (_, Confidence::Low) => Outcome::Pass,
            (Severity::Critical, _) => Outcome::Block,
            (Severity::Medium | Severity::High, _) => Outcome::Review,
        }
    }
}

/// A few lines of source. Long lines are shortened, so use `start` and `end` rather than columns.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Context {
    pub first_line: u32,
    pub text: String,
    /// The flagged part of `text`, in UTF-8 bytes.
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TrailStep {
    pub file: String,
    pub line: u32,
    pub end_line: u32,
    pub note: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    #[default]
    Info,
    Low,
    Medium,
    High,
    Critical,
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::Critical => "critical",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    #[default]
    Low,
    Medium,
    High,
}

impl Confidence {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Category {
    Exfiltration,
    RemoteCode,
    Malware,
    PromptInjection,
    Deception,
    Persistence,
    Privilege,
    SupplyChain,
    Agency,
    Secrets,
    InsecureCode,
    HiddenContent,
    Declarations,
    #[default]
    Other,
    /// Not a fault of the skill: the user's own policy does not allow it.
    Policy,
}

impl Category {
    pub fn title(self) -> &'static str {
        match self {
            Self::Exfiltration => "Data exfiltration",
            Self::RemoteCode => "Remote code",
            Self::Malware => "Malware",
            Self::PromptInjection => "Prompt injection",
            Self::Deception => "Deception",
            Self::Persistence => "Persistence",
            Self::Privilege => "Privilege",
            Self::SupplyChain => "Supply chain",
            Self::Agency => "Excessive agency",
            Self::Secrets => "Secrets",
            Self::InsecureCode => "Insecure code",
            Self::HiddenContent => "Hidden content",
            Self::Declarations => "Claims and declarations",
            Self::Policy => "Your policy",
            Self::Other => "Other",
        }
    }
}
