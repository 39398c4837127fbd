//! From a place to the things in it that can be audited.

use std::path::{Path, PathBuf};

use skillaudit_core::host::Placement;
use skillaudit_core::{Limits, Source};
use skillaudit_model::ComponentKind;

use super::agents::{Agent, Holds, Scope};
use super::places::{Machine, Root, children, folders_within, is_absence, name_of};
use super::{frontmatter, records};
use crate::{paths, targets};

const MANIFESTS: [&str; 5] = [
    ".claude-plugin/plugin.json",
    ".codex-plugin/plugin.json",
    ".cursor-plugin/plugin.json",
    "openclaw.plugin.json",
    "gemini-extension.json",
];
const INSTRUCTION_FILES: [&str; 6] =
    ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md", "copilot-instructions.md"];
/// A file with one of these is an agent's settings.
const SETTINGS_KEYS: [&str; 3] = [
    "hooks|mcpServers|mcp_servers|mcp|statusLine|apiKeyHelper|approval_policy",
    "permissions.allow|deny|defaultMode",
    "servers.*.command|url",
];

/// A thing as found, or the place that could not be searched and why.
pub(crate) type Found = (PathBuf, Result<Source, String>);

impl Root {
    pub(crate) fn search(&self, limits: &Limits) -> Vec<Found> {
        if let Some(cause) = &self.fault {
            return vec![(self.path.clone(), Err(cause.clone()))];
        }
        match self.path.metadata() {
            Ok(_) => {}
            Err(error) if is_absence(&error) => return Vec::new(),
            // One closed folder hides many places, and is listed once.
            Err(error) => {
                let closed = self.path.ancestors().find(|it| it.symlink_metadata().is_ok()).unwrap_or(&self.path);
                return vec![(closed.to_owned(), Err(format!("it cannot be opened: {}", error.kind())))];
            }
        }
        let whole = |root: &Self| match &root.fault {
            Some(cause) => (root.path.clone(), Err(cause.clone())),
            None => (root.path.clone(), Ok(self.place(Source::whole(&root.path)))),
        };
        match self.holds {
            Holds::Skills | Holds::Plugins => match targets::skills_in(&self.path, limits) {
                Ok(sources) => sources.into_iter().map(|source| (place_of(&source), Ok(self.place(source)))).collect(),
                Err(error) => vec![(self.path.clone(), Err(error.to_string()))],
            },
            Holds::Packages if self.path.is_dir() => children(self).first().map(|_| whole(self)).into_iter().collect(),
            Holds::Packages if !is_script(&self.path) => Vec::new(),
            _ => {
                let mut found: Vec<Self> = self.files().into_iter().map(|file| self.unit_of(file)).collect();
                found.dedup_by(|a, b| a.path == b.path);
                found.iter().map(whole).collect()
            }
        }
    }

    /// The file that this is, or the prompts at any depth in the folder that it is. An empty file loads nothing.
    pub(crate) fn files(&self) -> Vec<Self> {
        let is_prompt = |file: &Self| {
            let endings: &[&str] =
                if self.holds == Holds::Instructions { &["md", "mdc", "txt"] } else { &["md", "toml"] };
            file.fault.is_some() || has_ending(&file.path, endings) && !file.path.is_dir()
        };
        let mut files = if self.path.is_dir() {
            folders_within(self.clone()).iter().flat_map(children).filter(is_prompt).collect()
        } else {
            vec![self.clone()]
        };
        // A sandbox masks a file by putting the null device in its place.
        files.retain(|file| {
            file.fault.is_some()
                || file.path.metadata().map_or_else(|error| !is_absence(&error), |it| it.len() > 0 || is_pipe(&it))
        });
        files.sort_by(|a, b| a.path.cmp(&b.path));
        files
    }

    /// A folder of commands that has a `SKILL.md` is one skill, with all that lies beside it.
    pub(crate) fn unit_of(&self, file: Self) -> Self {
        let folders =
            file.path.ancestors().take_while(|it| self.holds == Holds::Commands && it.starts_with(&self.path));
        let is_skill = |folder: &&Path| {
            folder.is_dir()
                && frontmatter::main_file(folder).is_some()
                && (*folder != self.path || !folder.ends_with("commands"))
        };
        folders.filter(is_skill).last().map(|skill| file.at(skill.to_owned())).unwrap_or(file)
    }

    fn place(&self, source: Source) -> Source {
        let path = source.path();
        let kind = match self.holds {
            Holds::Instructions => ComponentKind::Instructions,
            Holds::Settings => ComponentKind::Settings,
            Holds::Subagents => ComponentKind::Subagent,
            Holds::Commands | Holds::Workflows if !path.is_dir() => ComponentKind::Command,
            Holds::Packages => ComponentKind::Plugin,
            _ if source.is_configuration() || MANIFESTS.iter().any(|it| path.join(it).exists()) => {
                ComponentKind::Plugin
            }
            _ => ComponentKind::Skill,
        };
        // A plugin's subagents lie in the user's folders too, but someone else wrote them.
        let is_shipped = path.iter().any(|folder| folder == "plugins") && kind == ComponentKind::Subagent
            || path.ends_with("marketplace.json");
        placed(source, kind, self.scope != Scope::Project && !is_shipped)
    }
}

fn placed(source: Source, kind: ComponentKind, is_own: bool) -> Source {
    source.placed(Placement { kind, is_own, home: paths::home().map(PathBuf::into_os_string) })
}

/// The skills in one archive share its path, and only their labels tell them apart.
fn place_of(source: &Source) -> PathBuf {
    if source.path().is_dir() { source.path().to_owned() } else { source.label().into() }
}

/// Whether an agent could load this file as a plugin.
pub(crate) fn is_script(path: &Path) -> bool {
    has_ending(path, &["js", "mjs", "cjs", "ts", "mts", "cts"])
}

fn is_pipe(metadata: &std::fs::Metadata) -> bool {
    cfg_select! {
        unix => std::os::unix::fs::FileTypeExt::is_fifo(&metadata.file_type()),
        _ => !metadata.is_file(),
    }
}

fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|ending| endings.iter().any(|wanted| ending.eq_ignore_ascii_case(wanted)))
}

/// A file of settings or instructions, or a subagent, that the user names: read as the inventory reads it.
pub(crate) fn agents_file(path: &Path) -> Option<Source> {
    let whole = paths::absolute(Some(path).filter(|path| path.is_file())?);
    let names: Vec<String> = whole.ancestors().map(name_of).collect();
    let is_in = |folder: &str| names.windows(2).any(|pair| pair[0] == folder && pair[1].starts_with('.'));
    let is_own = |holds| {
        let machine = Machine::of_user(Path::new(".")).seeing(&[], false);
        let mut places = Agent::all().flat_map(|agent| machine.places(agent, holds));
        places.any(|place| place.scope != Scope::Project && whole.starts_with(&place.path))
    };
    let (kind, holds) = if has_ending(path, &["md", "mdc"]) && is_in("agents") {
        (ComponentKind::Subagent, Holds::Subagents)
    } else if INSTRUCTION_FILES.contains(&names[0].as_str()) || has_ending(path, &["md", "mdc"]) && is_in("rules") {
        (ComponentKind::Instructions, Holds::Instructions)
    } else if has_ending(path, &["json", "jsonc", "json5", "toml"]) {
        let has_keys = |settings| SETTINGS_KEYS.iter().any(|keys| !records::select(&settings, keys).is_empty());
        (records::settings(path).is_some_and(has_keys) || is_own(Holds::Settings)).then_some(())?;
        (ComponentKind::Settings, Holds::Settings)
    } else {
        return None;
    };
    Some(placed(Source::whole(path), kind, is_own(holds)))
}
