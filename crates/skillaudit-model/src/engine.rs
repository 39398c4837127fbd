use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Finding;

/// What one outside engine said.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EngineReport {
    /// `llm`, `osv`, `virustotal`, `yara` or `import:NAME`.
    pub engine: String,
    /// The heading of its section.
    pub title: String,
    pub status: EngineStatus,
    /// The result in a sentence, or why it was skipped or failed.
    pub summary: String,
    /// Labelled facts for its section, such as the model's overview or the tokens used.
    pub details: Vec<(String, String)>,
    /// Findings that are shown but do not count. Those that count are among the audit's findings.
    pub advisory: Vec<Finding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum EngineStatus {
    Ran,
    Skipped,
    Failed,
}
