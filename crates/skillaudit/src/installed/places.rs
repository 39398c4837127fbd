//! Where each agent keeps its skills.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::paths;

/// How far below the project nested `.claude` folders are looked for, and in how many folders.
const NESTING: usize = 6;
pub(super) const FOLDERS_SEARCHED: usize = 5_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agent {
    Claude,
    Codex,
    Copilot,
    Cursor,
    Gemini,
    Openclaw,
    Opencode,
    Windsurf,
}

impl Agent {
    pub const ALL: &[Self] = &[Claude, Codex, Copilot, Cursor, Gemini, Openclaw, Opencode, Windsurf];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Copilot => "copilot",
            Self::Cursor => "cursor",
            Self::Gemini => "gemini",
            Self::Openclaw => "openclaw",
            Self::Opencode => "opencode",
            Self::Windsurf => "windsurf",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    Skills,
    /// Each Markdown file is a skill.
    Commands,
    /// Their skills are named after the plugin, so they shadow no other.
    Plugins,
}

/// A folder that an agent loads from. It need not exist.
#[derive(Clone, Debug)]
pub struct Root {
    pub agent: Agent,
    pub scope: Scope,
    pub holds: Holds,
    pub path: PathBuf,
}

use Agent::{Claude, Codex, Copilot, Cursor, Gemini, Openclaw, Opencode, Windsurf};

const IN_PROJECT: [(&str, &[Agent]); 7] = [
    (".agents/skills", &[Codex, Copilot, Gemini, Openclaw, Opencode]),
    (".codex/skills", &[Codex]),
    (".cursor/skills", &[Cursor]),
    (".gemini/skills", &[Gemini]),
    (".github/skills", &[Copilot]),
    (".opencode/skills", &[Opencode]),
    (".windsurf/skills", &[Windsurf]),
];

const AT_HOME: [(&str, &[Agent]); 6] = [
    (".agents/skills", &[Codex, Openclaw]),
    (".codeium/windsurf/skills", &[Windsurf]),
    (".config/opencode/skills", &[Opencode]),
    (".copilot/skills", &[Copilot]),
    (".cursor/skills", &[Cursor]),
    (".gemini/skills", &[Gemini]),
];

const CLAUDE_MANAGED: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode/.claude"
} else if cfg!(windows) {
    r"C:\Program Files\ClaudeCode\.claude"
} else {
    "/etc/claude-code/.claude"
};

/// One user's agents, seen from one project.
pub struct Machine {
    pub(super) home: Option<PathBuf>,
    pub project: PathBuf,
    nested: OnceCell<Vec<PathBuf>>,
    /// Whether the search for them stopped at its limit.
    pub(super) cut_short: AtomicBool,
}

impl Machine {
    pub fn of_user(project: &Path) -> Self {
        Self {
            home: paths::home(),
            project: paths::absolute(project),
            nested: OnceCell::new(),
            cut_short: AtomicBool::new(false),
        }
    }

    pub fn roots(&self) -> Vec<Root> {
        let mut roots = Vec::new();
        let mut add = |agents: &[Agent], scope, holds, path: PathBuf| {
            roots.extend(agents.iter().map(|&agent| Root { agent, scope, holds, path: path.clone() }));
        };
        let nested = self.nested_claude_folders().into_iter().map(|folder| (Scope::Project, folder));
        for (scope, folder) in self.claude_folders().into_iter().chain(nested) {
            add(&[Claude], scope, Holds::Skills, folder.join("skills"));
            add(&[Claude], scope, Holds::Commands, folder.join("commands"));
        }
        self.claude_plugins().into_iter().for_each(|(_, path)| add(&[Claude], Scope::User, Holds::Plugins, path));

        add(&[Codex], Scope::System, Holds::Skills, "/etc/codex/skills".into());
        if let Some(home) = &self.home {
            AT_HOME.iter().for_each(|(path, agents)| add(agents, Scope::User, Holds::Skills, home.join(path)));
            add(&[Gemini], Scope::User, Holds::Plugins, home.join(".gemini/extensions"));
        }
        if let Some(codex) = self.own_folder("CODEX_HOME", ".codex") {
            add(&[Codex], Scope::User, Holds::Skills, codex.join("skills"));
            add(&[Codex], Scope::User, Holds::Plugins, codex.join("plugins/cache"));
        }
        if let Some(openclaw) = self.own_folder("OPENCLAW_STATE_DIR", ".openclaw") {
            add(&[Openclaw], Scope::User, Holds::Skills, openclaw.join("skills"));
            add(&[Openclaw], Scope::User, Holds::Plugins, openclaw.join("extensions"));
            let is_workspace = |folder: &PathBuf| name_of(folder).starts_with("workspace");
            for workspace in paths::subfolders(&openclaw).into_iter().filter(is_workspace) {
                add(&[Openclaw], Scope::User, Holds::Skills, workspace.join("skills"));
                add(&[Openclaw], Scope::User, Holds::Skills, workspace.join(".agents/skills"));
            }
        }
        for folder in self.project_folders() {
            IN_PROJECT.iter().for_each(|(path, agents)| add(agents, Scope::Project, Holds::Skills, folder.join(path)));
        }
        add(&[Openclaw], Scope::Project, Holds::Skills, self.project.join("skills"));
        roots
    }

    /// The folders with `skills` and `commands` that Claude Code loads at start, in order of precedence.
    pub fn claude_folders(&self) -> Vec<(Scope, PathBuf)> {
        let user = self.own_folder("CLAUDE_CONFIG_DIR", ".claude").map(|folder| (Scope::User, folder));
        let project = self.project_folders().into_iter().map(|folder| (Scope::Project, folder.join(".claude")));
        [(Scope::System, CLAUDE_MANAGED.into())].into_iter().chain(user).chain(project).collect()
    }

    /// The `.claude` folders below the project, which load once the agent works there.
    pub fn nested_claude_folders(&self) -> Vec<PathBuf> {
        self.nested.get_or_init(|| self.search_below()).clone()
    }

    fn search_below(&self) -> Vec<PathBuf> {
        let mut found = Vec::new();
        // A home folder is no project, and far too large to search.
        let is_project = self.home.as_ref().is_none_or(|home| !home.starts_with(&self.project));
        let mut pending = VecDeque::from_iter(is_project.then(|| (self.project.clone(), 0)));
        for _ in 0..FOLDERS_SEARCHED {
            let Some((folder, depth)) = pending.pop_front() else { return found };
            for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
                let name = entry.file_name().to_string_lossy().into_owned();
                let is_skipped = name.starts_with('.') || matches!(name.as_str(), "node_modules" | "target");
                if name == ".claude" && depth > 0 {
                    found.push(entry.path());
                } else if !is_skipped && depth < NESTING && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    pending.push_back((entry.path(), depth + 1));
                }
            }
        }
        self.cut_short.store(true, Ordering::Relaxed);
        found
    }

    pub fn claude_plugin_folder(&self) -> Option<PathBuf> {
        let default = || Some(self.own_folder("CLAUDE_CONFIG_DIR", ".claude")?.join("plugins"));
        variable("CLAUDE_CODE_PLUGIN_CACHE_DIR").or_else(default)
    }

    /// Each installed plugin's name and folder. The cache is `MARKETPLACE/PLUGIN/VERSION`.
    pub fn claude_plugins(&self) -> Vec<(String, PathBuf)> {
        let Some(plugins) = self.claude_plugin_folder() else { return Vec::new() };
        let mut found = listed_plugins(&plugins.join("installed_plugins.json"));
        for plugin in paths::subfolders(&plugins.join("cache")).iter().flat_map(|market| paths::subfolders(market)) {
            // Replaced versions linger. Only the agent's own list may rule one out, never a mark inside it.
            if !found.iter().any(|(_, listed)| listed.starts_with(&plugin)) {
                let has_versions = !plugin.join(".claude-plugin").exists();
                let versions = if has_versions { paths::subfolders(&plugin) } else { vec![plugin.clone()] };
                found.extend(versions.into_iter().map(|version| (name_of(&plugin), version)));
            }
        }
        found
    }

    /// The project's folder and its parents up to the root of its repository; without one, up to the home folder.
    fn project_folders(&self) -> Vec<&Path> {
        let mut folders: Vec<&Path> =
            self.project.ancestors().take_while(|folder| Some(*folder) != self.home.as_deref()).collect();
        folders.truncate(
            folders.iter().position(|folder| folder.join(".git").exists()).map_or(usize::MAX, |root| root + 1),
        );
        folders
    }

    fn own_folder(&self, overriding_variable: &str, at_home: &str) -> Option<PathBuf> {
        variable(overriding_variable).or_else(|| Some(self.home.as_ref()?.join(at_home)))
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(|value| paths::absolute(value.as_ref()))
}

pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Reads `{"plugins": {"NAME@MARKETPLACE": [{"installPath": ...}]}}`, or the older form without the list.
fn listed_plugins(path: &Path) -> Vec<(String, PathBuf)> {
    let list = crate::files::read_text(path).ok().and_then(|text| serde_json::from_str(&text).ok());
    let list: serde_json::Value = list.unwrap_or_default();
    let mut found = Vec::new();
    for (id, installs) in list["plugins"].as_object().into_iter().flatten() {
        let installs = installs.as_array().map_or(std::slice::from_ref(installs), Vec::as_slice);
        let folders = installs.iter().filter_map(|install| install["installPath"].as_str()).map(PathBuf::from);
        let name = id.split('@').next().unwrap_or(id);
        found.extend(folders.filter(|folder| folder.is_dir()).map(|folder| (name.to_owned(), folder)));
    }
    found
}
