//! Reads a skill's owner, name and version from the folders that the operator filed it under.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::records::Record;
use crate::paths;

const FIELDS: [&str; 4] = ["{owner}", "{name}", "{version}", "*"];
/// Folders that sort skills by kind, and name no owner.
const SHELVES: [&str; 5] = ["skills", "plugins", "examples", "src", "packages"];

/// A pattern such as `{owner}/{name}`, for the first folders beneath a target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout(String);

impl FromStr for Layout {
    type Err = &'static str;

    fn from_str(pattern: &str) -> Result<Self, Self::Err> {
        let rest = FIELDS.iter().fold(pattern.to_owned(), |rest, field| rest.replace(field, "\0"));
        if rest.contains(['{', '}']) || rest.contains("\0\0") || !(pattern.contains("{owner}") || pattern == "*") {
            return Err(
                "expected {owner}, and any of {name}, {version} and *, with something between each two: {owner}/{name}",
            );
        }
        Ok(Self(pattern.trim_matches('/').to_owned()))
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl Layout {
    /// The usual layout that most of these skills lie in, each given as its path within its target.
    pub(super) fn guess(skills: &[&Path]) -> Option<Self> {
        let usual = |skill: &&Path| match &folders(skill)[..] {
            [folder, ..] if folder.split_once("--").is_some_and(|(owner, _)| !owner.is_empty()) => "{owner}--{name}",
            [first, ..] if first.starts_with('.') || SHELVES.contains(&first.as_str()) => "",
            [_, _] => "{owner}/{name}",
            [_, _, last]
                if last.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit()) && last.contains('.') =>
            {
                "{owner}/{name}/{version}"
            }
            _ => "",
        };
        let mut patterns: Vec<&str> = skills.iter().map(usual).collect();
        patterns.sort_unstable();
        let most = patterns.chunk_by(|a, b| a == b).find(|same| same.len() * 2 > skills.len())?;
        most[0].parse().ok()
    }

    /// The pattern starts at the target, since the folders further down are a skill's own to name. If the skill lies
    /// less deep than that, the pattern ends at the skill.
    pub(super) fn read(&self, skill: &Path, target: &Path) -> Option<Record> {
        let (all, patterns) = (folders(skill), self.0.split('/'));
        let start = folders(target).len().min(all.len().checked_sub(patterns.clone().count())?);
        let mut record = Record::default();
        patterns.zip(&all[start..]).try_for_each(|(pattern, folder)| fill(&mut record, pattern, folder))?;
        Some(record)
    }
}

fn folders(path: &Path) -> Vec<String> {
    path.iter().map(|part| part.to_string_lossy().into_owned()).collect()
}

/// Each field takes as little as it can, so no name can lengthen the owner before it.
fn fill(record: &mut Record, mut pattern: &str, mut folder: &str) -> Option<()> {
    let next_field = |pattern: &str| pattern.find(['{', '*']).unwrap_or(pattern.len());
    (folder, pattern) = (folder.strip_prefix(&pattern[..next_field(pattern)])?, &pattern[next_field(pattern)..]);
    while let Some(field) = FIELDS.into_iter().find(|field| pattern.starts_with(field)) {
        let (separator, later) = pattern[field.len()..].split_at(next_field(&pattern[field.len()..]));
        let (value, rest) =
            if later.is_empty() { (folder.strip_suffix(separator)?, "") } else { folder.split_once(separator)? };
        let value = Some(value.to_owned()).filter(|value| !value.is_empty());
        match field {
            "{owner}" => record.owner = Some(value?),
            "{name}" => record.name = value,
            "{version}" => record.version = value,
            _ => {}
        }
        (pattern, folder) = (later, rest);
    }
    folder.is_empty().then_some(())
}

/// How the skills of an index were filed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Filing {
    layout: Layout,
    roots: Vec<String>,
}

impl Filing {
    pub(super) fn new(layout: Layout, folders: &[String]) -> Self {
        let root = |folder: &String| paths::absolute(folder.as_ref()).to_string_lossy().into_owned();
        Self { layout, roots: folders.iter().map(root).collect() }
    }

    /// Holds only within the indexed folders. Elsewhere a folder's name says nothing of an owner.
    pub(super) fn read(&self, skill: &Path) -> Option<Record> {
        self.layout.read(skill, self.roots.iter().map(Path::new).find(|root| skill.starts_with(root))?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(pattern: &str, skill: &str, target: &str) -> Option<String> {
        let record = pattern.parse::<Layout>().unwrap().read(skill.as_ref(), target.as_ref())?;
        Some([record.owner, record.name, record.version].map(Option::unwrap_or_default).join(" "))
    }

    #[test]
    fn a_pattern_reads_the_first_folders_beneath_the_target() {
        assert_eq!(read("{owner}--{name}", "/r/ana--tides--x", "/r").unwrap(), "ana tides--x ");
        assert_eq!(read("*/@{owner}/{name}-v{version}", "/r/a/@ana/tides-v2", "/r").unwrap(), "ana tides 2");
        assert_eq!(read("{owner}/{name}", "/r/mal/x/ana/tides", "/r").unwrap(), "mal x ");
        assert_eq!(read("{owner}/{name}", "/r/ana/tides", "/r/ana/tides").unwrap(), "ana tides ");
        assert_eq!(read("{owner}--{name}", "/r/tides", "/r"), None);
    }

    #[test]
    fn a_pattern_needs_an_owner_and_separators() {
        for pattern in ["{name}", "{owner}{name}", "{owner}/{slug}", ""] {
            assert!(pattern.parse::<Layout>().is_err(), "{pattern}");
        }
    }

    #[test]
    fn only_a_layout_that_most_skills_follow_is_guessed() {
        let guess = |skills: &[&str]| Layout::guess(&skills.iter().map(Path::new).collect::<Vec<_>>()).map(|it| it.0);
        assert_eq!(guess(&["ana--tides", "bo--maps", "loose"]).unwrap(), "{owner}--{name}");
        assert_eq!(guess(&["ana/tides/1.0.0"]).unwrap(), "{owner}/{name}/{version}");
        assert_eq!([guess(&["skills/tides", "skills/maps"]), guess(&["tides", "maps", "ana--x"])], [None, None]);
    }
}
