//! The agents, and where each keeps what it loads, as `data/places.toml` lists them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use serde::Deserialize;

static PLACES: LazyLock<Places> =
    LazyLock::new(|| toml::from_str(include_str!("../../data/places.toml")).expect("the tests read the same table"));

#[derive(Deserialize)]
struct Places {
    variables: BTreeMap<String, Vec<String>>,
    agents: BTreeMap<String, Row>,
}

#[derive(Deserialize)]
struct Row {
    #[serde(default)]
    aliases: Vec<String>,
    #[serde(default)]
    needs: Vec<String>,
    #[serde(flatten)]
    places: BTreeMap<Holds, Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Agent(&'static str);

impl Agent {
    pub const CLAUDE: Self = Self("claude");

    pub fn all() -> impl Iterator<Item = Self> {
        PLACES.agents.keys().map(|name| Self(name))
    }

    /// The agent of this name or alias, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        Self::all().find(|agent| agent.0 == name || agent.aliases().contains(&name))
    }

    pub fn as_str(self) -> &'static str {
        self.0
    }

    pub fn aliases(self) -> &'static [String] {
        &PLACES.agents[self.0].aliases
    }

    pub(super) fn needs(self) -> &'static [String] {
        &PLACES.agents[self.0].needs
    }

    pub(super) fn patterns(self, holds: Holds) -> &'static [String] {
        PLACES.agents[self.0].places.get(&holds).map_or(&[], Vec::as_slice)
    }
}

/// The agents' own hidden folders and files, such as `~/.codex`, `~/.config/goose` and `./.cursor`.
pub(crate) fn own_folders() -> BTreeSet<String> {
    let places = PLACES.agents.values().flat_map(|row| row.places.values()).chain(PLACES.variables.values()).flatten();
    let outermost = |place: &String| {
        let place = place.replace("$XDG_CONFIG_HOME", "~/.config");
        let start = ["~/.config/", "~/.", "./."].into_iter().find(|start| place.starts_with(start))?;
        Some(format!("{start}{}", place[start.len()..].split('/').next()?))
    };
    places.filter_map(outermost).filter(|place| !["~/.config", "./.github"].contains(&place.as_str())).collect()
}

/// The paths that a variable stands for, unless the environment replaces them.
pub(super) fn defaults_of(variable: &str) -> &'static [String] {
    &PLACES.variables[variable]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    System,
    User,
    Project,
}

impl Scope {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::User => "user",
            Self::Project => "project",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Holds {
    Skills,
    /// Their skills are named after the plugin, so they shadow no other.
    Plugins,
    /// One plugin, with or without a manifest.
    Packages,
    Commands,
    Workflows,
    Subagents,
    Instructions,
    Settings,
}

impl Holds {
    pub(super) const ALL: [Self; 8] = [
        Self::Skills,
        Self::Plugins,
        Self::Packages,
        Self::Commands,
        Self::Workflows,
        Self::Subagents,
        Self::Instructions,
        Self::Settings,
    ];
}
