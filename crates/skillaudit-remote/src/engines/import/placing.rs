//! Ties another scanner's paths to a skill's files.

use std::collections::HashSet;
use std::path::Path;

use skillaudit_model::Audit;

use crate::engines::evidence;

pub(super) struct Skill<'a> {
    audit: &'a Audit,
    /// The components of its folder's absolute path.
    folder: Vec<String>,
    files: HashSet<&'a str>,
}

impl<'a> Skill<'a> {
    pub(super) fn of(audit: &'a Audit) -> Self {
        let path =
            std::path::absolute(&audit.path).map_or_else(|_| audit.path.clone(), |path| path.display().to_string());
        let folder = components(&path).into_iter().map(str::to_owned).collect();
        Self { audit, folder, files: audit.coverage.files.iter().map(|file| file.path.as_str()).collect() }
    }

    /// Whether this is the skill's name, or a path to its folder.
    pub(super) fn answers_to(&self, name: &str) -> bool {
        name == self.audit.name || name == self.audit.path || self.is_folder(name)
    }

    /// The file that `path` names by way of the skill's folder.
    pub(super) fn file_under(&self, path: &str) -> Option<&'a str> {
        self.splits(path).find(|(folder, _)| self.is_folder(folder)).map(|(_, file)| file)
    }

    /// The file that `path` names if it is relative to this skill. No path at all means the whole skill.
    pub(super) fn bare_file(&self, path: &str) -> Option<&'a str> {
        if path.is_empty() {
            return Some(evidence::main_file(self.audit));
        }
        self.files.get(path.trim_start_matches("./")).copied()
    }

    /// For a path known to lie in this skill: the file that it ends with, else the path as given.
    pub(super) fn best_guess<'p>(&self, path: &'p str) -> &'p str
    where
        'a: 'p,
    {
        self.bare_file(path).or_else(|| Some(self.splits(path).next()?.1)).unwrap_or(path)
    }

    /// Each way to read `path` as a folder and one of the skill's files, longest file first.
    fn splits<'p>(&self, path: &'p str) -> impl Iterator<Item = (&'p str, &'a str)> {
        path.match_indices('/').filter_map(move |(at, _)| Some((&path[..at], *self.files.get(&path[at + 1..])?)))
    }

    fn is_folder(&self, path: &str) -> bool {
        let theirs = components(path);
        let shared = theirs.iter().rev().zip(self.folder.iter().rev()).take_while(|(a, b)| a == b).count();
        let absolute = path.starts_with('/') || path.get(1..2) == Some(":");
        // The other scanner may have run on another machine or in a container.
        shared > 0 && (shared == theirs.len() || absolute && !Path::new(path).exists())
    }
}

fn components(path: &str) -> Vec<&str> {
    let mut components = Vec::new();
    for component in path.split(['/', '\\']) {
        match component {
            "" | "." => {}
            ".." => drop(components.pop()),
            name => components.push(name),
        }
    }
    components
}
