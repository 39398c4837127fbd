//! From the table's patterns to the places on this machine.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::agents::{self, Agent, Holds, Scope};
use super::records::{self, texts};
use crate::paths;

/// How far below the project nested files are looked for, and in how many folders.
const NESTING: usize = 6;
const FOLDERS_SEARCHED: usize = 5_000;
/// The names that a pattern may put after `**/`.
const NESTED: [&str; 7] =
    [".claude", ".cursor", "CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md"];

/// A place that an agent loads from. It need not exist.
#[derive(Clone, Debug)]
pub struct Root {
    pub agent: Agent,
    pub scope: Scope,
    pub holds: Holds,
    pub path: PathBuf,
    /// The folder of the project that it belongs to.
    pub(crate) project: Option<PathBuf>,
    /// Why it cannot be read, if that is known already.
    pub(crate) fault: Option<String>,
}

impl Root {
    /// A `.claude` folder somewhere in the project.
    pub(crate) fn in_project(path: PathBuf) -> Self {
        let project = path.parent().map(Path::to_owned);
        Self { agent: Agent::CLAUDE, scope: Scope::Project, holds: Holds::Skills, path, project, fault: None }
    }

    /// The places that a relative pattern names within this one.
    pub(crate) fn within(&self, pattern: &str, holds: Holds) -> Vec<Self> {
        descend(vec![Self { holds, ..self.clone() }], pattern)
    }

    pub(crate) fn at(&self, path: PathBuf) -> Self {
        Self { path, ..self.clone() }
    }

    pub(crate) fn failing(&self, path: PathBuf, cause: String) -> Self {
        Self { fault: Some(cause), ..self.at(path) }
    }
}

/// One user's agents, seen from one project.
pub struct Machine {
    pub(super) home: Option<PathBuf>,
    pub project: PathBuf,
    added: Vec<PathBuf>,
    looks_below: bool,
    below: OnceCell<Below>,
    settings: RefCell<BTreeMap<Agent, Vec<(Root, Value)>>>,
}

/// What lies in the project's subfolders, and loads once the agent works there.
#[derive(Default)]
struct Below {
    found: Vec<PathBuf>,
    /// What was not searched, in sentences.
    remarks: Vec<String>,
}

impl Machine {
    pub fn of_user(project: &Path) -> Self {
        Self {
            home: paths::home(),
            project: paths::absolute(project),
            added: Vec::new(),
            looks_below: true,
            below: OnceCell::new(),
            settings: RefCell::default(),
        }
    }

    /// With further folders that Claude Code was started with, and with or without the project's subfolders.
    pub(crate) fn seeing(self, added: &[PathBuf], looks_below: bool) -> Self {
        Self { added: added.iter().map(|folder| paths::absolute(folder)).collect(), looks_below, ..self }
    }

    /// The places of these agents, or of every agent that is in use if none is named.
    pub fn roots(&self, agents: &[Agent]) -> Vec<Root> {
        let is_there =
            |agent, pattern: &String| self.expand(agent, Holds::Skills, pattern).iter().any(|it| it.path.exists());
        let in_use = |agent: &Agent| agent.needs().is_empty() || agent.needs().iter().any(|it| is_there(*agent, it));
        let agents = if agents.is_empty() { Agent::all().filter(in_use).collect() } else { agents.to_vec() };
        let mut roots: Vec<Root> =
            agents.iter().flat_map(|&agent| Holds::ALL.map(|holds| self.places(agent, holds))).flatten().collect();
        if agents.contains(&Agent::CLAUDE) {
            roots.extend(self.claude_plugins().into_iter().flat_map(|plugin| plugin.roots()));
        }
        roots
    }

    pub(crate) fn places(&self, agent: Agent, holds: Holds) -> Vec<Root> {
        agent.patterns(holds).iter().flat_map(|pattern| self.expand(agent, holds, pattern)).collect()
    }

    /// Every `.claude` folder, whether or not it exists.
    pub(crate) fn claude_folders(&self) -> Vec<Root> {
        self.expand(Agent::CLAUDE, Holds::Skills, "$claude")
    }

    /// The added folders, any of which may be a plugin.
    pub(crate) fn added_plugins(&self) -> Vec<Root> {
        self.expand(Agent::CLAUDE, Holds::Plugins, "$added")
    }

    pub(super) fn expand(&self, agent: Agent, holds: Holds, pattern: &str) -> Vec<Root> {
        if let Some((folder, key)) = pattern.strip_suffix('}').and_then(|it| it.rsplit_once("/{")) {
            let settings = self.settings_of(agent);
            let names = settings.iter().flat_map(|(_, settings)| texts(settings, key)).filter(|it| !it.is_empty());
            return names.flat_map(|name| descend(self.expand(agent, holds, folder), name)).collect();
        }
        let (start, rest) = pattern.split_once('/').unwrap_or((pattern, ""));
        let root = |scope, path: &Path| {
            let project = (scope == Scope::Project).then(|| path.to_owned());
            Root { agent, scope, holds, path: path.to_owned(), project, fault: None }
        };
        let in_project = |folder: &Path| root(Scope::Project, folder);
        let starts: Vec<Root> = match start {
            "." => self.project_folders().into_iter().map(in_project).collect(),
            ".." => self.project.ancestors().map(in_project).collect(),
            "**" => self.folders_below_with(rest.split('/').next().unwrap_or(rest)).map(in_project).collect(),
            "~" => self.home.iter().map(|home| root(Scope::User, home)).collect(),
            "$project" => vec![in_project(&self.project)],
            "$checkout" => self.main_checkout().iter().map(|folder| in_project(folder)).collect(),
            "$added" => self.added.iter().map(|folder| in_project(folder)).collect(),
            _ if start.starts_with('{') => self.named_in_settings(agent, holds, start.trim_matches(['{', '}'])),
            _ if start.starts_with('$') => match from_environment(&start[1..]) {
                Some(paths) => paths.iter().map(|path| root(Scope::User, path)).collect(),
                None => agents::defaults_of(&start[1..]).iter().flat_map(|it| self.expand(agent, holds, it)).collect(),
            },
            _ if Path::new(pattern).is_absolute() => vec![root(Scope::System, format!("{start}/").as_ref())],
            _ => Vec::new(),
        };
        descend(starts, rest)
    }

    /// The agent's settings files that can be read, with what they say.
    pub(super) fn settings_of(&self, agent: Agent) -> Vec<(Root, Value)> {
        if let Some(known) = self.settings.borrow().get(&agent) {
            return known.clone();
        }
        // Claude Code's state file can be large, and names no folder.
        let files = self.places(agent, Holds::Settings).into_iter().filter(|it| !it.path.ends_with(".claude.json"));
        let read: Vec<_> = files.filter_map(|root| records::settings(&root.path).map(|it| (root, it))).collect();
        self.settings.borrow_mut().insert(agent, read.clone());
        read
    }

    fn named_in_settings(&self, agent: Agent, holds: Holds, key: &str) -> Vec<Root> {
        let mut roots = Vec::new();
        for (file, settings) in self.settings_of(agent) {
            let base = file.project.as_deref().or(file.path.parent()).unwrap_or(&file.path);
            for text in texts(&settings, key).filter(|text| !text.is_empty() && !text.contains("://")) {
                let is_list = key.starts_with("env.");
                for path in if is_list { std::env::split_paths(text).collect() } else { vec![PathBuf::from(text)] } {
                    let path = paths::expand(&path.to_string_lossy(), base);
                    let plain = path.ancestors().find(|it| !it.to_string_lossy().contains('*')).unwrap_or(&path);
                    let rest = path.strip_prefix(plain).unwrap_or(&path).to_string_lossy().replace('\\', "/");
                    roots.extend(descend(vec![Root { holds, ..file.at(plain.to_owned()) }], &rest));
                }
            }
        }
        roots
    }

    /// The project's folder and its parents up to the root of its repository; without one, up to the home folder.
    pub(super) fn project_folders(&self) -> Vec<&Path> {
        let mut folders: Vec<&Path> =
            self.project.ancestors().take_while(|folder| Some(*folder) != self.home.as_deref()).collect();
        folders.truncate(
            folders.iter().position(|folder| folder.join(".git").exists()).map_or(usize::MAX, |root| root + 1),
        );
        folders
    }

    /// In a linked worktree, `.git` is a file that leads to the repository that the checkouts share.
    fn main_checkout(&self) -> Option<PathBuf> {
        let worktree = *self.project_folders().last()?;
        let own = worktree.join(records::text(&worktree.join(".git"))?.strip_prefix("gitdir:")?.trim());
        let shared = paths::absolute(&own.join(records::text(&own.join("commondir"))?.trim()));
        shared.parent().filter(|_| shared.ends_with(".git")).map(Path::to_owned)
    }

    fn folders_below_with(&self, name: &str) -> impl Iterator<Item = &Path> {
        debug_assert!(NESTED.contains(&name), "{name}");
        let found = self.looks_below.then(|| &self.below.get_or_init(|| self.search_below()).found);
        found.into_iter().flatten().filter(move |path| path.ends_with(name)).filter_map(|path| path.parent())
    }

    /// Where the search below the project could not look.
    pub(super) fn remarks(&self) -> &[String] {
        self.below.get().map_or(&[], |below| &below.remarks)
    }

    fn search_below(&self) -> Below {
        let mut below = Below::default();
        // A home folder is no project, and far too large to search.
        let is_project = self.home.as_ref().is_none_or(|home| !home.starts_with(&self.project));
        let mut pending = VecDeque::from_iter(is_project.then(|| (self.project.clone(), 0)));
        for _ in 0..FOLDERS_SEARCHED {
            let Some((folder, depth)) = pending.pop_front() else { return below };
            let entries = std::fs::read_dir(&folder).inspect_err(|error| {
                below.remarks.push(format!("{} was not searched: {}", folder.display(), error.kind()));
            });
            for entry in entries.into_iter().flatten().flatten() {
                let name = entry.file_name().to_string_lossy().into_owned();
                let is_skipped = name.starts_with('.') || matches!(name.as_str(), "node_modules" | "target");
                if NESTED.contains(&name.as_str()) && depth > 0 {
                    below.found.push(entry.path());
                } else if !is_skipped && depth < NESTING && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    pending.push_back((entry.path(), depth + 1));
                }
            }
        }
        below.remarks.push(format!("nested skills were looked for in only the first {FOLDERS_SEARCHED} folders"));
        below
    }
}

fn from_environment(name: &str) -> Option<Vec<PathBuf>> {
    let value = std::env::var_os(name).filter(|value| !value.is_empty() && !name.contains(char::is_lowercase))?;
    let is_list = name.ends_with("_DIRS") || name.ends_with("_SEED_DIR");
    let values = if is_list { std::env::split_paths(&value).collect() } else { vec![PathBuf::from(value)] };
    let values = values.iter().filter(|path| *path != Path::new(""));
    Some(values.map(|path| paths::expand(&path.to_string_lossy(), Path::new("."))).collect())
}

/// Follows the names in `rest` from each root. A folder that cannot be listed stays, with its fault.
pub(super) fn descend(mut roots: Vec<Root>, rest: &str) -> Vec<Root> {
    for name in rest.split('/').filter(|name| !name.is_empty()) {
        let step = |root: Root| match name.split_once('*') {
            _ if root.fault.is_some() => vec![root],
            None => vec![Root { path: root.path.join(name), ..root }],
            Some(_) if name == "**" => folders_within(root),
            Some((before, after)) => {
                let fits = |name: String| name.strip_prefix(before).is_some_and(|rest| rest.ends_with(after));
                children(&root).into_iter().filter(|it| it.fault.is_some() || fits(name_of(&it.path))).collect()
            }
        };
        roots = roots.into_iter().flat_map(step).collect();
    }
    roots
}

/// A folder and all beneath it, following links.
pub(super) fn folders_within(root: Root) -> Vec<Root> {
    let (mut found, mut pending, mut seen) = (Vec::new(), vec![root], std::collections::HashSet::new());
    while let Some(folder) = pending.pop() {
        if folder.path.is_dir() && folder.path.canonicalize().is_ok_and(|real| seen.insert(real)) {
            pending.extend(children(&folder).into_iter().filter(|child| child.fault.is_none()));
            found.push(folder);
        }
    }
    found
}

/// What is in a folder, in order; or the folder itself, with the reason that it cannot be listed.
pub(super) fn children(root: &Root) -> Vec<Root> {
    let list = |entries: std::fs::ReadDir| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>();
    match std::fs::read_dir(&root.path).and_then(list) {
        Ok(mut paths) => {
            paths.sort();
            paths.into_iter().map(|path| root.at(path)).collect()
        }
        Err(error) if is_absence(&error) => Vec::new(),
        Err(error) => vec![root.failing(root.path.clone(), format!("the folder cannot be listed: {}", error.kind()))],
    }
}

pub(super) fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
