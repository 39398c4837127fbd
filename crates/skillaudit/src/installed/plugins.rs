//! Claude Code's plugins, by its own records.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value;
use skillaudit_model::Origin;

use super::agents::{Agent, Holds};
use super::origins::origin;
use super::places::{Machine, Root, descend, name_of};
use super::records::{self, entries, items, select, texts};
use crate::paths;

const MARKET_LIST: &str = ".claude-plugin/marketplace.json";

/// A plugin's folder, or a record that cannot be read.
pub(crate) struct Plugin {
    pub(crate) name: String,
    pub(crate) root: Root,
    pub(super) origin: Option<Origin>,
}

impl Plugin {
    pub(crate) fn at(root: Root) -> Self {
        Self { name: name_of(&root.path), root, origin: None }
    }

    pub(crate) fn has_manifest(&self) -> bool {
        self.root.path.join(".claude-plugin/plugin.json").exists()
    }

    /// Without a manifest its folder is no bundle, and a search for skills passes over its subagents.
    pub(crate) fn roots(&self) -> Vec<Root> {
        let subagents = Root { holds: Holds::Subagents, ..self.root.at(self.root.path.join("agents")) };
        let is_loose = self.root.fault.is_none() && !self.has_manifest();
        [self.root.clone()].into_iter().chain(is_loose.then_some(subagents)).collect()
    }
}

/// Each marketplace's `source`, by name, with the file that declares it.
type Markets = BTreeMap<String, Vec<(Root, Value)>>;

impl Machine {
    pub fn claude_plugin_folder(&self) -> Option<PathBuf> {
        Some(self.claude_store("$CLAUDE_CODE_PLUGIN_CACHE_DIR").pop()?.path)
    }

    fn claude_store(&self, pattern: &str) -> Vec<Root> {
        self.expand(Agent::CLAUDE, Holds::Plugins, pattern)
    }

    /// Those in its stores, and those that run from a marketplace on this machine.
    pub(crate) fn claude_plugins(&self) -> Vec<Plugin> {
        let (mut found, mut markets, mut ids) = (Vec::new(), Markets::new(), BTreeSet::new());
        for (file, settings) in self.settings_of(Agent::CLAUDE) {
            ids.extend(entries(&settings["enabledPlugins"]).map(|(id, _)| id.clone()));
            add_markets(&mut markets, &Root { holds: Holds::Plugins, ..file }, &settings["extraKnownMarketplaces"]);
        }
        let stores = ["$CLAUDE_CODE_PLUGIN_CACHE_DIR", "$CLAUDE_CODE_PLUGIN_SEED_DIR"].map(|it| self.claude_store(it));
        for store in stores.concat() {
            let known = store.at(store.path.join("known_marketplaces.json"));
            add_markets(&mut markets, &known, &read(&known, &mut found));
            let list = store.at(store.path.join("installed_plugins.json"));
            // `{"plugins": {"NAME@MARKETPLACE": [{"installPath": ...}]}}`, or the older form without the list.
            for (id, installs) in entries(&read(&list, &mut found)["plugins"]) {
                ids.insert(id.clone());
                found.extend(items(installs).iter().filter_map(|install| listed(id, install, &list, &markets)));
            }
            for plugin in descend(vec![store], "cache/*/*") {
                let market = name_of(plugin.path.parent().unwrap_or(&plugin.path));
                ids.insert(format!("{}@{market}", name_of(&plugin.path)));
                // Replaced versions linger. Only the agent's own list may rule one out, never a mark inside it.
                if !found.iter().any(|listed| listed.root.path.starts_with(&plugin.path)) {
                    found.extend(cached(plugin));
                }
            }
        }
        for (market, declarations) in &markets {
            let is_used = |name: &str| ids.contains(&format!("{name}@{market}"));
            for (file, source) in declarations {
                let plugins = in_place(market, file, source, &mut found);
                found.extend(plugins.into_iter().filter(|plugin| is_used(&plugin.name)));
            }
        }
        found
    }
}

/// A record's content. One that cannot be read is listed among the plugins.
fn read(record: &Root, found: &mut Vec<Plugin>) -> Value {
    let failed = |cause| found.push(Plugin::at(record.failing(record.path.clone(), cause)));
    records::json(&record.path).map_err(failed).unwrap_or_default()
}

fn add_markets(markets: &mut Markets, file: &Root, table: &Value) {
    for (name, market) in entries(table) {
        markets.entry(name.clone()).or_default().push((file.clone(), market["source"].clone()));
    }
}

fn listed(id: &str, install: &Value, list: &Root, markets: &Markets) -> Option<Plugin> {
    let folder = PathBuf::from(install["installPath"].as_str()?);
    let (name, market) = id.split_once('@').unwrap_or((id, ""));
    let address = markets.get(market).and_then(|declared| declared.last()).and_then(|(_, source)| {
        let repository = source["repo"].as_str().map(|repository| format!("github:{repository}"));
        repository.or_else(|| texts(source, "url|path").next().map(str::to_owned))
    });
    let version = texts(install, "gitCommitSha").chain(texts(install, "version")).next();
    let origin = Some(origin(address.as_deref().unwrap_or(id), version, &list.path));
    (!matches!(folder.try_exists(), Ok(false))).then(|| Plugin { name: name.to_owned(), root: list.at(folder), origin })
}

/// The cache is `MARKETPLACE/PLUGIN/VERSION`.
fn cached(plugin: Root) -> Vec<Plugin> {
    let name = name_of(&plugin.path);
    let versions = if plugin.path.join(".claude-plugin").exists() { vec![plugin] } else { descend(vec![plugin], "*") };
    let versions = versions.into_iter().filter(|version| version.fault.is_some() || version.path.is_dir());
    versions.map(|root| Plugin { name: name.clone(), root, origin: None }).collect()
}

/// The plugins of a marketplace that is a folder here. They run from that folder, not from their cached copies.
/// And the list of any marketplace, for each plugin whose hooks or servers are written in it.
fn in_place(market: &str, file: &Root, source: &Value, found: &mut Vec<Plugin>) -> Vec<Plugin> {
    let base = file.project.as_deref().or(file.path.parent()).unwrap_or(&file.path);
    let path = paths::expand(source["path"].as_str().unwrap_or_default(), base);
    let (manifest, is_local) = match source["source"].as_str() {
        Some("directory") => (path.join(MARKET_LIST), true),
        Some("file") => (path, true),
        _ => (file.path.with_file_name("marketplaces").join(market).join(MARKET_LIST), false),
    };
    let folder =
        manifest.ancestors().skip(1).find(|folder| !folder.ends_with(".claude-plugin")).unwrap_or(Path::new(""));
    let market = read(&file.at(manifest.clone()), found);
    let bases = [folder.to_owned(), folder.join(market["metadata"]["pluginRoot"].as_str().unwrap_or_default())];
    let mut plugins = Vec::new();
    for entry in select(&market, "plugins").into_iter().flat_map(items) {
        let Some(name) = entry["name"].as_str() else { continue };
        if select(entry, "hooks|mcpServers").iter().any(|part| !part.is_string()) {
            let root = Root { holds: Holds::Settings, ..file.at(manifest.clone()) };
            plugins.push(Plugin { name: name.to_owned(), root, origin: None });
        }
        let Some(source) = entry["source"].as_str().filter(|_| is_local) else { continue };
        let places: BTreeSet<PathBuf> = bases.iter().map(|base| paths::absolute(&base.join(source))).collect();
        plugins.extend(places.into_iter().map(|place| Plugin {
            name: name.to_owned(),
            root: file.at(place),
            origin: Some(origin(&folder.to_string_lossy(), None, &file.path)),
        }));
    }
    plugins
}
