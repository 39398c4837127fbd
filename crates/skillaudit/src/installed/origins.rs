//! Where each skill came from, by the lock files of those who installed it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use skillaudit_core::mask_secrets;
use skillaudit_model::Origin;
use skillaudit_remote::address::without_secrets;

use super::agents::{Agent, Holds, Scope};
use super::places::{Machine, Root, name_of};
use super::records::{self, entries, texts};
use crate::notices::Notices;

pub(super) fn origin(source: &str, version: Option<&str>, recorded_in: &Path) -> Origin {
    let mut origin = Origin::default();
    origin.source = mask_secrets(&without_secrets(source)).into_owned();
    origin.version = version.filter(|version| !version.is_empty()).map(str::to_owned);
    origin.recorded_in = recorded_in.display().to_string();
    origin
}

pub(super) struct Origins<'a> {
    notices: &'a Notices,
    plugins: Vec<(PathBuf, Origin)>,
    /// The lock of the `skills` installer, for the user's own folders.
    users_locks: Vec<Root>,
    read: HashMap<PathBuf, Value>,
}

impl<'a> Origins<'a> {
    pub(super) fn of(machine: &Machine, notices: &'a Notices) -> Self {
        let plugins = machine.claude_plugins().into_iter().filter_map(|it| Some((it.root.path, it.origin?))).collect();
        let locks = ["$XDG_STATE_HOME/skills/.skill-lock.json", "~/.agents/.skill-lock.json"];
        let users_locks = locks.map(|lock| machine.expand(Agent::CLAUDE, Holds::Settings, lock)).concat();
        Self { notices, plugins, users_locks, read: HashMap::new() }
    }

    /// Records outside the skill come first, since it could ship one of its own.
    pub(super) fn find(&mut self, place: &Root, declared_name: &str) -> Option<Origin> {
        match place.holds {
            Holds::Skills => self
                .by_skills_installer(place, declared_name)
                .or_else(|| self.by_clawhub(&place.path))
                .or_else(|| by_git(&place.path)),
            Holds::Plugins | Holds::Packages => {
                let recorded = self.plugins.iter().find(|(folder, _)| place.path.starts_with(folder));
                recorded.map(|(_, origin)| origin.clone()).or_else(|| self.by_package_manager(&place.path))
            }
            _ => None,
        }
    }

    fn record(&mut self, path: &Path) -> &Value {
        self.read.entry(path.to_owned()).or_insert_with(|| {
            let complain = |cause| self.notices.note(format_args!("{} gives no origins: {cause}", path.display()));
            records::json(path).map_err(complain).unwrap_or_default()
        })
    }

    fn by_skills_installer(&mut self, place: &Root, declared_name: &str) -> Option<Origin> {
        let locks: Vec<PathBuf> = match place.scope {
            Scope::Project => place.project.iter().map(|project| project.join("skills-lock.json")).collect(),
            _ => self.users_locks.iter().map(|lock| lock.path.clone()).collect(),
        };
        // It makes a folder's name from the declared one. Going by that alone would lend an origin to any impostor.
        let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let folder = name_of(&place.path);
        let key = if letters(declared_name) == letters(&folder) { declared_name } else { &folder };
        locks.iter().find_map(|lock| {
            let skills = &self.record(lock)["skills"];
            let entry = skills.get(&folder).or(skills.get(key))?;
            let source = match (entry["sourceType"].as_str(), entry["source"].as_str()?) {
                (Some("github"), name) if !name.contains(':') => format!("github:{name}"),
                (Some("node_modules"), name) => format!("npm:{name}"),
                (_, name) => entry["sourceUrl"].as_str().unwrap_or(name).to_owned(),
            };
            Some(origin(&source, entry["ref"].as_str(), lock))
        })
    }

    fn by_clawhub(&mut self, skill: &Path) -> Option<Origin> {
        let hub = |entry: &Value, slug: &str, version, record: &Path| {
            let owner = entry["ownerHandle"].as_str().map(|owner| format!("{owner}/")).unwrap_or_default();
            origin(&format!("clawhub:{owner}{slug}"), entry[version].as_str(), record)
        };
        let (slug, workspace) = (name_of(skill), skill.ancestors().nth(2)?);
        let locked = [".clawhub", ".clawdhub"].into_iter().find_map(|folder| {
            let lock = workspace.join(folder).join("lock.json");
            Some(hub(self.record(&lock)["skills"].get(&slug)?, &slug, "version", &lock))
        });
        locked.or_else(|| {
            let own = skill.join(".clawhub/origin.json");
            let entry = self.record(&own);
            Some(hub(entry, entry["slug"].as_str()?, "installedVersion", &own))
        })
    }

    fn by_package_manager(&mut self, plugin: &Path) -> Option<Origin> {
        if plugin.parent()?.ends_with("npm/projects") {
            let manifest = plugin.join("package.json");
            let (name, wanted) = entries(&self.record(&manifest)["dependencies"]).next()?;
            let (source, wanted) = (format!("npm:{name}"), origin("", wanted.as_str(), &manifest));
            let (key, lock) = (format!("node_modules/{name}"), plugin.join("package-lock.json"));
            return Some(match self.record(&lock)["packages"][key]["version"].as_str() {
                Some(version) => origin(&source, Some(version), &lock),
                None => origin(&source, wanted.version.as_deref(), &manifest),
            });
        }
        let gemini = plugin.join(".gemini-extension-install.json");
        let record = self.record(&gemini);
        let installed = record["source"].as_str().map(|it| origin(it, texts(record, "ref|releaseTag").next(), &gemini));
        installed.or_else(|| by_git(plugin))
    }
}

/// A clone's first remote, and the commit that is checked out.
fn by_git(folder: &Path) -> Option<Origin> {
    let git = folder.join(".git");
    let settings = records::text(&git.join("config"))?;
    let address = settings.lines().find_map(|line| line.trim().strip_prefix("url")?.trim_start().strip_prefix('='))?;
    let head = records::text(&git.join("HEAD"))?;
    let commit = match head.trim().strip_prefix("ref: ") {
        None => Some(head.clone()),
        Some(branch) => records::text(&git.join(branch)).or_else(|| {
            let packed = records::text(&git.join("packed-refs"))?;
            packed.lines().find_map(|line| line.strip_suffix(branch)).map(str::to_owned)
        }),
    };
    let is_commit = |text: &&str| matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    Some(origin(address.trim(), commit.as_deref().map(str::trim).filter(is_commit), &git.join("config")))
}
