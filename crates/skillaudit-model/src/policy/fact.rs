//! One thing that a skill does, flat enough for a rule of one's own.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One act, spelled as the authority sheet spells it. A field that does not apply is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Fact {
    /// `contact`, `send`, `execute`, `secret`, `read`, `write`, `delete`, `run`, `call`, `install`, `schedule`,
    /// `unprompted` or `grant`.
    pub act: String,
    /// The host, secret, path, program, package or the like.
    pub value: String,
    /// The program with its arguments, where one is run.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub command: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub verb: String,
    /// The data that is sent, executed or read.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub source: String,
    /// The host that is contacted or the path that is written.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub destination: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub tenant: String,
    /// The class of the source.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub class: String,
    /// `load`, `install`, `instructed`, `unreferenced` or `example`.
    pub trigger: String,
    pub file: String,
    pub line: u32,
}

impl Fact {
    pub const ACTS: [&str; 13] = [
        "contact",
        "send",
        "execute",
        "secret",
        "read",
        "write",
        "delete",
        "run",
        "call",
        "install",
        "schedule",
        "unprompted",
        "grant",
    ];
    pub const TRIGGERS: [&str; 5] = ["load", "install", "instructed", "unreferenced", "example"];

    /// What a condition can read, by name.
    pub fn fields(&self) -> [(&'static str, &str); 10] {
        [
            ("act", &self.act),
            ("value", &self.value),
            ("command", &self.command),
            ("verb", &self.verb),
            ("source", &self.source),
            ("destination", &self.destination),
            ("tenant", &self.tenant),
            ("class", &self.class),
            ("trigger", &self.trigger),
            ("file", &self.file),
        ]
    }
}
