//! Which files a name can mean to Claude Code. Where it could mean several, all of them are returned,
//! so that a harmless namesake cannot stand in for the skill that will run.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::installed::{Agent, Holds, Machine, Plugin, Root, frontmatter, name_of, records};
use crate::paths;

/// What one session of Claude Code can load.
pub(super) struct Session {
    /// The agent may have left the folder that it started in.
    projects: Vec<PathBuf>,
    /// The `.claude` folders that load at the start.
    folders: Vec<Root>,
    plugins: Vec<Plugin>,
}

#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub(super) name: &'a str,
    pub(super) is_subagent: bool,
}

/// `NAME`, `PLUGIN:NAME` or `FOLDER:NAME`.
#[derive(Clone, Copy)]
struct Name<'a> {
    whole: &'a str,
    qualifier: Option<&'a str>,
    leaf: &'a str,
}

/// Finds what goes by a name in a `.claude` folder or a plugin.
type Lookup = fn(Name<'_>, &Root) -> Vec<Root>;

impl Session {
    pub(super) fn at(cwd: &Path, added: &[PathBuf]) -> Self {
        let start = std::env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from).filter(|start| start != cwd);
        let projects: Vec<PathBuf> = [cwd.to_owned()].into_iter().chain(start).collect();
        let (mut folders, mut plugins) = (Vec::new(), Vec::new());
        for machine in projects.iter().map(|project| Machine::of_user(project).seeing(added, false)) {
            folders.extend(machine.claude_folders());
            plugins.extend(machine.claude_plugins());
            let named = machine.places(Agent::CLAUDE, Holds::Plugins).into_iter().chain(machine.added_plugins());
            for root in named {
                plugins.extend(subfolders(&root).into_iter().map(Plugin::at).filter(Plugin::has_manifest));
                plugins.push(Plugin::at(root));
            }
        }
        let skills =
            distinct(folders.clone()).into_iter().flat_map(|it| subfolders(&part(&it, "skills", Holds::Plugins)));
        plugins.extend(skills.map(Plugin::at).filter(Plugin::has_manifest));
        Self { projects, folders: distinct(folders), plugins }
    }

    /// All that a call can load: what the name can mean, the skills that a subagent has put into its prompt as it
    /// starts, and the subagent that a skill runs in. Claude Code calls no hook for the last two.
    pub(super) fn loaded_by(&self, call: Call<'_>) -> Vec<Root> {
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        let mut pending = vec![(call.name.to_owned(), call.is_subagent)];
        while let Some((name, is_subagent)) = pending.pop() {
            if !seen.insert((name.clone(), is_subagent)) {
                continue;
            }
            for root in self.resolve(&name, if is_subagent { subagents_called } else { skills_called }) {
                let next = if is_subagent { preloaded_by(&name, &root) } else { forked_by(&name, &root) };
                pending.extend(next.into_iter().map(|name| (name, !is_subagent)));
                found.push(root);
            }
        }
        distinct(found)
    }

    fn resolve(&self, whole: &str, called: Lookup) -> Vec<Root> {
        let name = Name::of(whole);
        let prefix = whole.split_once(':').map(|(plugin, _)| plugin);
        let is_meant = |plugin: &&Plugin| {
            let declared = || records::settings(&plugin.root.path.join(".claude-plugin/plugin.json"));
            let declares = |prefix| declared().is_some_and(|it| same(it["name"].as_str().unwrap_or_default(), prefix));
            // A record of plugins that cannot be read could have named any.
            prefix.is_some_and(|prefix| plugin.root.fault.is_some() || same(&plugin.name, prefix) || declares(prefix))
        };
        let mut found: Vec<Root> = self.plugins.iter().filter(is_meant).flat_map(Plugin::roots).collect();

        let nested = name.qualifier.map(Path::new).filter(|folder| folder.is_relative());
        let nested =
            self.projects.iter().filter_map(|project| Some(Root::in_project(project.join(nested?).join(".claude"))));
        // `plugin:review` is not the user's own `review`, but it may be a command in a folder called `plugin`.
        let is_near = |root: &Root| {
            let holds = |qualifier: &str| root.path.to_string_lossy().contains(&qualifier.replace(':', "/"));
            name.qualifier.is_none_or(holds) || name_of(&root.path) == whole
        };
        found.extend(self.folders.iter().cloned().chain(nested).flat_map(|it| called(name, &it)).filter(is_near));
        if found.is_empty() {
            // A plugin's skill and a nested one answer to their bare names when nothing else does.
            let has_it =
                |plugin: &&Plugin| !called(name, &plugin.root).is_empty() || is_called(name.leaf, &plugin.root.path);
            let names: HashSet<&str> = self.plugins.iter().filter(has_it).map(|it| it.name.as_str()).collect();
            found.extend(self.plugins.iter().filter(|it| names.contains(it.name.as_str())).flat_map(Plugin::roots));
            if !found.is_empty() {
                found.extend(self.plugins.iter().map(|it| it.root.clone()).filter(|root| root.fault.is_some()));
            }
            let below = self.projects.iter().flat_map(|project| Machine::of_user(project).claude_folders());
            let is_new = |folder: &Root| self.folders.iter().all(|known| known.path != folder.path);
            found.extend(below.filter(is_new).flat_map(|folder| called(name, &folder)));
        }
        distinct(found)
    }
}

impl<'a> Name<'a> {
    fn of(whole: &'a str) -> Self {
        let (qualifier, leaf) = whole.rsplit_once(':').map_or((None, whole), |(it, leaf)| (Some(it), leaf));
        Self { whole, qualifier, leaf }
    }
}

/// The skills that a subagent of this name has put into its prompt as it starts, given what the name resolved to.
fn preloaded_by(name: &str, subagent: &Root) -> Vec<String> {
    let files = match subagent.holds {
        Holds::Subagents if subagent.path.is_file() => vec![subagent.clone()],
        _ => subagents_called(Name::of(name), subagent),
    };
    let headers: Vec<_> = files.iter().filter_map(|file| records::settings(&file.path)).collect();
    let lists = headers.iter().flat_map(|header| records::texts(header, "skills"));
    let names =
        lists.flat_map(|list| list.split([',', ' ', '\n'])).map(|it| it.trim_matches(['[', ']', '"', '\'', '/']));
    names.filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

/// The subagents that a skill of this name is run in, given what the name resolved to.
fn forked_by(name: &str, skill: &Root) -> Vec<String> {
    let inside = if skill.holds == Holds::Plugins { skills_called(Name::of(name), skill) } else { Vec::new() };
    let files = inside.iter().chain([skill]).filter_map(|it| frontmatter::main_file(&it.path));
    files.filter_map(|file| frontmatter::field(&file, "agent")).map(|(_, agent)| agent).collect()
}

fn skills_called(name: Name<'_>, folder: &Root) -> Vec<Root> {
    let answers = |root: &Root| same(&name_of(&root.path), name.whole) || is_called(name.leaf, &root.path);
    let skills = ["skills", "skills/synced"].map(|skills| subfolders(&part(folder, skills, Holds::Skills)));
    let mut found: Vec<Root> = skills.into_iter().flatten().filter(answers).collect();
    let commands = part(folder, "commands", Holds::Commands);
    let is_its_folder = |file: &Root| {
        same(&name_of(&file.path), "skill.md") && file.path.parent().is_some_and(|it| same(&name_of(it), name.leaf))
    };
    let files = commands.files().into_iter().filter(|file| answers(file) || is_its_folder(file));
    found.extend(files.map(|file| commands.unit_of(file)));
    let workflows = folder.within("workflows/*.js", Holds::Workflows);
    found.extend(workflows.into_iter().filter(|script| is_workflow_called(name.leaf, &script.path)));
    found
}

fn subagents_called(name: Name<'_>, folder: &Root) -> Vec<Root> {
    part(folder, "agents", Holds::Subagents).files().into_iter().filter(|it| is_called(name.leaf, &it.path)).collect()
}

fn is_called(name: &str, skill: &Path) -> bool {
    let declared = || frontmatter::field(&frontmatter::main_file(skill)?, "name");
    same(name_of(skill).trim_end_matches(".md"), name) || declared().is_some_and(|(_, declared)| same(&declared, name))
}

/// A workflow goes by the `name` in the `meta` that it exports.
fn is_workflow_called(name: &str, script: &Path) -> bool {
    let text = records::text(script).unwrap_or_default();
    let mut values = text.split("name").skip(1).filter_map(|after| {
        let value = after.trim_start_matches(['"', '\'']).trim_start().strip_prefix(':')?.trim_start();
        value.strip_prefix(['"', '\'', '`'])?.split(['"', '\'', '`']).next()
    });
    same(name_of(script).trim_end_matches(".js"), name) || values.any(|value| same(value, name))
}

fn part(folder: &Root, name: &str, holds: Holds) -> Root {
    Root { holds, ..folder.at(folder.path.join(name)) }
}

fn subfolders(root: &Root) -> Vec<Root> {
    paths::subfolders(&root.path).into_iter().map(|path| root.at(path)).collect()
}

fn distinct(mut roots: Vec<Root>) -> Vec<Root> {
    roots.sort_by(|a, b| a.path.cmp(&b.path));
    roots.dedup_by(|a, b| a.path == b.path);
    roots
}

fn same(a: &str, b: &str) -> bool {
    a.to_lowercase() == b.to_lowercase()
}
