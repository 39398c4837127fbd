use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One thing that an agent loads, as an inventory lists it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Component {
    pub kind: ComponentKind,
    /// What an installer recorded of it. The record is not checked against the source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    /// The MCP servers that it configures.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub servers: Vec<Server>,
    /// Its hooks and helper commands, each as `EVENT: ACTION`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hooks: Vec<String>,
    /// What it lets the agent do without asking.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub permissions: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ComponentKind {
    #[default]
    Skill,
    Plugin,
    Command,
    Subagent,
    /// Standing instructions or rules, with the files that they import.
    Instructions,
    /// Hooks, permissions and MCP servers, with the scripts that they name.
    Settings,
}

impl ComponentKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Skill => "skill",
            Self::Plugin => "plugin",
            Self::Command => "command",
            Self::Subagent => "subagent",
            Self::Instructions => "instructions",
            Self::Settings => "settings",
        }
    }
}

/// Where something came from, by an installer's own record.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Origin {
    /// Such as `github:owner/repo`, `clawhub:owner/slug`, `npm:name` or an address.
    pub source: String,
    /// A version, tag or commit.
    pub version: Option<String>,
    /// The file that says so.
    pub recorded_in: String,
}

/// An MCP server as it is configured. Secrets are named, never given.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Server {
    pub name: String,
    pub command: Option<String>,
    /// The package that the command fetches and runs, as a package URL.
    pub package: Option<String>,
    pub address: Option<String>,
    /// The variables and headers that carry a secret to it.
    pub secrets: Vec<String>,
}
