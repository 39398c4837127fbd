//! The sheet of what a skill can do.

mod action;
mod detail;
mod json;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::action::{Action, Invocation, Invoker, Verb};
pub use self::detail::{DataClass, Detail};

/// The edition of the sheets that this version makes. Edition 1 had no verbs, classes, ranges or examples.
pub const SHEET_EDITION: u32 = 2;

/// What a skill can do when it is used. Each list is sorted by value.
///
/// An entry may have a [`Detail`], which JSON gives inside the entry and Rust through [`Authority::detail`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "json::Sheet", into = "json::Sheet")]
#[non_exhaustive]
pub struct Authority {
    /// How fine the sheet is. One of an earlier edition cannot show that a later version gained nothing.
    pub edition: u32,
    /// Hosts, mailboxes, `wallet:ADDRESS` and `chat:ID`. A host that is only known at run time is `*` or `$VARIABLE`.
    pub contacts: Vec<Power>,
    /// Environment variables, files and stores that hold credentials.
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
    /// What is done to each contact, and through each program. Gravest first.
    pub actions: Vec<Action>,
    /// Who may call up each skill and command.
    pub invocation: Vec<Invocation>,
    /// Environment variables that it reads or declares, other than its secrets.
    pub variables: Vec<Power>,
    /// Addresses that stand in the skill's bytes, and that nothing was seen to contact.
    pub mentions: Vec<Power>,
    /// Power that stands only in what the skill labels an example or a warning.
    pub examples: Option<Box<Authority>>,
    /// By section, then by value.
    details: BTreeMap<String, BTreeMap<String, Detail>>,
}

impl Default for Authority {
    fn default() -> Self {
        Self { edition: SHEET_EDITION, ..json::Sheet::default().into() }
    }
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

    /// Like [`sections`](Self::sections), for changing them.
    pub fn sections_mut(&mut self) -> [(&'static str, &mut Vec<Power>); 10] {
        [
            ("contacts", &mut self.contacts),
            ("secrets", &mut self.secrets),
            ("reads", &mut self.reads),
            ("writes", &mut self.writes),
            ("deletes", &mut self.deletes),
            ("runs", &mut self.runs),
            ("installs", &mut self.installs),
            ("schedules", &mut self.schedules),
            ("unprompted", &mut self.unprompted),
            ("grants", &mut self.grants),
        ]
    }

    /// What more is known of the entry `value` in `section`, such as `secrets`. Most entries have an empty one.
    pub fn detail(&self, section: &str, value: &str) -> &Detail {
        static NONE: Detail = Detail::NONE;
        self.details.get(section).and_then(|details| details.get(value)).unwrap_or(&NONE)
    }

    pub fn set_detail(&mut self, section: &str, value: &str, detail: Detail) {
        if detail != *self.detail(section, value) {
            self.details.entry(section.to_owned()).or_default().insert(value.to_owned(), detail);
        }
    }

    /// The secrets, and then the reads, that hold data of this class.
    pub fn holding(&self, class: DataClass) -> impl Iterator<Item = &Power> {
        [("secrets", &self.secrets), ("reads", &self.reads)].into_iter().flat_map(move |(section, powers)| {
            powers.iter().filter(move |power| self.detail(section, &power.value).class == Some(class))
        })
    }

    /// The actions with this verb.
    pub fn doing(&self, verb: Verb) -> impl Iterator<Item = &Action> {
        self.actions.iter().filter(move |action| action.verb == verb)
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
