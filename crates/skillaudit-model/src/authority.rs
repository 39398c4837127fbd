use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a skill can do when it is used. Each list is sorted by value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Authority {
    /// Hosts and mail addresses. A host that is only known at run time is `*` or `$VARIABLE`.
    pub contacts: Vec<Power>,
    /// Environment variables and files that hold credentials.
    pub secrets: Vec<Power>,
    pub reads: Vec<Power>,
    pub writes: Vec<Power>,
    pub deletes: Vec<Power>,
    /// Programs, by name.
    pub runs: Vec<Power>,
    /// Packages, as `ecosystem:name` or `ecosystem:name@version`.
    pub installs: Vec<Power>,
    pub schedules: Vec<Power>,
    /// What runs without the model choosing: hooks, inline shell, servers and install scripts.
    pub unprompted: Vec<Power>,
    /// Tools that the skill approves in advance.
    pub grants: Vec<Power>,
    /// Which data goes where.
    pub flows: Vec<DataFlow>,
    /// Every package with an exact version, lock files included.
    pub pinned: Vec<Package>,
}

impl Authority {
    /// Each list of powers with its field name, in the order that reports show them.
    pub fn sections(&self) -> [(&'static str, &[Power]); 10] {
        [
            ("contacts", &self.contacts),
            ("secrets", &self.secrets),
            ("reads", &self.reads),
            ("writes", &self.writes),
            ("deletes", &self.deletes),
            ("runs", &self.runs),
            ("installs", &self.installs),
            ("schedules", &self.schedules),
            ("unprompted", &self.unprompted),
            ("grants", &self.grants),
        ]
    }
}

/// One host, path, program or the like, with the first places that use it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Power {
    pub value: String,
    pub places: Vec<Place>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    pub file: String,
    pub line: u32,
}

/// Data that is read, passes through a step and arrives somewhere.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct DataFlow {
    /// A variable, a path, or a phrase such as `the conversation`.
    pub source: String,
    /// A host, or `execution`.
    pub destination: String,
    /// Whether the source is a credential.
    pub secret: bool,
    /// The step that moves it.
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Package {
    /// As OSV spells it: `PyPI`, `npm`, `crates.io`, `Go`, `RubyGems`, `NuGet`, `Packagist`.
    pub ecosystem: String,
    pub name: String,
    pub version: String,
    pub place: Place,
}
