//! The sheet as it is stored. Programs build `Power` by its fields, so it can take no more: details join it here.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Action, Authority, DataClass, DataFlow, Detail, Invocation, Package, Place, Power};

/// What a skill can do when it is used. Each list of entries is sorted by value.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Sheet {
    /// How fine the sheet is. Absent in edition 1, which had no verbs, classes, ranges or examples.
    edition: Option<u32>,
    /// Hosts, mailboxes, `wallet:ADDRESS` and `chat:ID`. A host that is only known at run time is `*` or `$VARIABLE`.
    contacts: Vec<Entry>,
    /// Environment variables, files and stores that hold credentials.
    secrets: Vec<Entry>,
    reads: Vec<Entry>,
    writes: Vec<Entry>,
    deletes: Vec<Entry>,
    /// Programs, by name.
    runs: Vec<Entry>,
    /// Packages, as `ecosystem:name` or `ecosystem:name@version`.
    installs: Vec<Entry>,
    schedules: Vec<Entry>,
    /// What runs without the model choosing: hooks, inline shell, servers and install scripts.
    unprompted: Vec<Entry>,
    /// Tools that the skill approves in advance.
    grants: Vec<Entry>,
    /// Which data goes where.
    flows: Vec<DataFlow>,
    /// Every package with an exact version, lock files included.
    pinned: Vec<Package>,
    /// What is done to each contact, and through each program. Gravest first.
    actions: Vec<Action>,
    /// Who may call up each skill and command.
    invocation: Vec<Invocation>,
    /// Environment variables that it reads or declares, other than its secrets.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    variables: Vec<Power>,
    /// Addresses that stand in the skill's bytes, and that nothing was seen to contact.
    mentions: Vec<Power>,
    /// Power that stands only in what the skill labels an example or a warning.
    #[serde(skip_serializing_if = "Option::is_none")]
    examples: Option<Box<Authority>>,
}

/// One host, path, program or the like, with the first places that use it.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Entry {
    value: String,
    places: Vec<Place>,
    /// The skill does not spell it out: an SDK or a program that it uses takes it by default.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    implied: bool,
    /// What it unlocks or holds. Every secret has one, and so does a read of private data.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    class: Option<DataClass>,
    /// For a package, each range or tag that is asked for in place of an exact version.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    ranges: Vec<String>,
}

impl From<Authority> for Sheet {
    fn from(mut authority: Authority) -> Self {
        let mut details = std::mem::take(&mut authority.details);
        let [contacts, secrets, reads, writes, deletes, runs, installs, schedules, unprompted, grants] =
            authority.sections_mut().map(|(section, powers)| {
                let mut details = details.remove(section).unwrap_or_default();
                let entry = |Power { value, places }| {
                    let Detail { implied, class, ranges } = details.remove(&value).unwrap_or_default();
                    Entry { value, places, implied, class, ranges }
                };
                powers.drain(..).map(entry).collect()
            });
        Self {
            edition: Some(authority.edition),
            contacts,
            secrets,
            reads,
            writes,
            deletes,
            runs,
            installs,
            schedules,
            unprompted,
            grants,
            flows: authority.flows,
            pinned: authority.pinned,
            actions: authority.actions,
            invocation: authority.invocation,
            variables: authority.variables,
            mentions: authority.mentions,
            examples: authority.examples,
        }
    }
}

impl From<Sheet> for Authority {
    fn from(sheet: Sheet) -> Self {
        let mut details: BTreeMap<String, BTreeMap<String, Detail>> = BTreeMap::new();
        let mut split = |section: &str, entries: Vec<Entry>| {
            let power = |Entry { value, places, implied, class, ranges }| {
                let detail = Detail { implied, class, ranges };
                if detail != Detail::NONE {
                    details.entry(section.to_owned()).or_default().insert(value.clone(), detail);
                }
                Power { value, places }
            };
            entries.into_iter().map(power).collect()
        };
        Self {
            edition: sheet.edition.unwrap_or(1),
            contacts: split("contacts", sheet.contacts),
            secrets: split("secrets", sheet.secrets),
            reads: split("reads", sheet.reads),
            writes: split("writes", sheet.writes),
            deletes: split("deletes", sheet.deletes),
            runs: split("runs", sheet.runs),
            installs: split("installs", sheet.installs),
            schedules: split("schedules", sheet.schedules),
            unprompted: split("unprompted", sheet.unprompted),
            grants: split("grants", sheet.grants),
            flows: sheet.flows,
            pinned: sheet.pinned,
            actions: sheet.actions,
            invocation: sheet.invocation,
            variables: sheet.variables,
            mentions: sheet.mentions,
            examples: sheet.examples,
            details,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_detail_travels_inside_its_entry() {
        let mut sheet = Authority::default();
        sheet.secrets.push(Power { value: "TIDE_KEY".into(), places: Vec::new() });
        let detail = Detail { implied: true, class: Some(DataClass::ApiKey), ranges: Vec::new() };
        sheet.set_detail("secrets", "TIDE_KEY", detail);
        let stored = serde_json::to_value(&sheet).unwrap();
        assert_eq!(
            stored["secrets"],
            json!([{"value": "TIDE_KEY", "places": [], "implied": true, "class": "api-key"}])
        );
        assert_eq!(serde_json::from_value::<Authority>(stored).unwrap(), sheet);
    }

    #[test]
    fn a_sheet_without_an_edition_is_of_the_first() {
        let sheet: Authority = serde_json::from_value(json!({"runs": [{"value": "git", "places": []}]})).unwrap();
        assert_eq!((sheet.edition, sheet.runs.len()), (1, 1));
    }
}
