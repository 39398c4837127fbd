//! Which files a name can mean to Claude Code. Where it could mean several, all of them are returned,
//! so that a harmless namesake cannot stand in for the skill that will run.

use std::path::{Path, PathBuf};

use crate::installed::{Machine, command_files, frontmatter, name_of};
use crate::{files, paths};

/// The skills, commands and whole plugins that `NAME`, `PLUGIN:NAME` or `FOLDER:NAME` can mean.
pub(super) fn resolve(name: &str, cwd: &Path, extra_folders: &[PathBuf]) -> Vec<PathBuf> {
    let (qualifier, leaf) = name.rsplit_once(':').map_or((None, name), |(qualifier, leaf)| (Some(qualifier), leaf));
    let plugin_name = name.split_once(':').map(|(plugin, _)| plugin);
    // The agent may have left the folder that it started in.
    let start = std::env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from).filter(|start| start != cwd);
    let machines: Vec<Machine> = [cwd].into_iter().chain(start.as_deref()).map(Machine::of_user).collect();

    let mut folders: Vec<PathBuf> =
        machines.iter().flat_map(Machine::claude_folders).map(|(_, folder)| folder).collect();
    folders.extend(extra_folders.iter().map(|folder| folder.join(".claude")));
    let nested = qualifier.map(Path::new).filter(|folder| folder.is_relative());
    folders.extend(machines.iter().filter_map(|machine| Some(machine.project.join(nested?).join(".claude"))));
    folders.sort();
    folders.dedup();

    let mut plugins = machines[0].claude_plugins();
    let in_place = folders.iter().flat_map(|folder| paths::subfolders(&folder.join("skills")));
    let in_place = in_place.filter(|skill| skill.join(".claude-plugin").is_dir());
    plugins.extend(in_place.chain(extra_folders.iter().cloned()).map(|plugin| (name_of(&plugin), plugin)));
    let is_meant = |(installed_as, plugin): &(String, PathBuf)| match plugin_name {
        Some(name) => same(installed_as, name) || declared_name(plugin).is_some_and(|declared| same(&declared, name)),
        None => false,
    };

    let mut found: Vec<PathBuf> =
        plugins.iter().filter(|plugin| is_meant(plugin)).map(|(_, path)| path.clone()).collect();
    // `plugin:review` is not the user's own `review`, but it may be a command in a folder called `plugin`.
    let is_near = |path: &PathBuf| {
        qualifier.is_none_or(|qualifier| path.to_string_lossy().contains(&qualifier.replace(':', "/")))
    };
    found.extend(
        folders
            .iter()
            .flat_map(|folder| called(name, leaf, folder))
            .filter(|path| is_near(path) || name_of(path) == name),
    );
    if found.is_empty() {
        // A plugin's skill and a nested one answer to their bare names when nothing else does.
        let has_it = |plugin: &PathBuf| !called(name, leaf, plugin).is_empty() || is_called(leaf, plugin);
        found.extend(plugins.into_iter().map(|(_, plugin)| plugin).filter(has_it));
        found.extend(
            machines.iter().flat_map(Machine::nested_claude_folders).flat_map(|folder| called(name, leaf, &folder)),
        );
    }
    found.sort();
    found.dedup();
    found
}

/// What goes by either name in a folder's `skills` and `commands`.
fn called(name: &str, leaf: &str, folder: &Path) -> Vec<PathBuf> {
    let skills = [folder.join("skills"), folder.join("skills/synced")].map(|skills| paths::subfolders(&skills));
    let candidates = skills.into_iter().flatten().chain(command_files(&folder.join("commands")));
    candidates.filter(|skill| same(&name_of(skill), name) || is_called(leaf, skill)).collect()
}

fn is_called(name: &str, skill: &Path) -> bool {
    let declared = || frontmatter::field(&frontmatter::main_file(skill)?, "name");
    same(name_of(skill).trim_end_matches(".md"), name) || declared().is_some_and(|(_, declared)| same(&declared, name))
}

fn declared_name(plugin: &Path) -> Option<String> {
    let manifest = Some(plugin.join(".claude-plugin/plugin.json")).filter(|manifest| manifest.is_file())?;
    let manifest: serde_json::Value = serde_json::from_str(&files::read_text(&manifest).ok()?).ok()?;
    manifest["name"].as_str().map(str::to_owned)
}

fn same(a: &str, b: &str) -> bool {
    a.to_lowercase() == b.to_lowercase()
}
