//! What a model's review adds to an audit, and when one is worth asking for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A model's own words on a skill. They carry no weight, and the skill may have steered them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ModelOverview {
    pub summary: String,
    /// What to do before installing. It may be empty.
    pub guidance: String,
}

impl ModelOverview {
    pub fn new(summary: impl Into<String>, guidance: impl Into<String>) -> Self {
        Self { summary: summary.into(), guidance: guidance.into() }
    }
}

/// What rules cannot judge in a skill that no model has reviewed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Unjudged {
    /// One sentence.
    pub summary: String,
    /// Whether the skill has real power, and text that the rules did not settle.
    pub review_suggested: bool,
}

impl Unjudged {
    pub fn new(summary: impl Into<String>, review_suggested: bool) -> Self {
        Self { summary: summary.into(), review_suggested }
    }
}
