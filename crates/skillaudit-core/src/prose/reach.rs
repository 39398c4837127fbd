//! Which of a skill's files reach the agent. A skill's files stand the same alone as within a plugin or repository.

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};
use skillaudit_model::ComponentKind;

use crate::bundle::{Bundle, FileKind};
use crate::knowledge::Lists;
use crate::span::{FileId, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    /// The agent's host loads it.
    Loaded,
    /// Instructions that reach the agent first name it here.
    Named(Span),
    /// It may be read by a person, by a script, or by an agent that looks around.
    Unreferenced,
    /// A record, a trial or data that nothing loads or points to.
    Inert,
}

static NAMES: LazyLock<Lists> = LazyLock::new(|| Lists::read(include_str!("../../data/knowledge/reach.txt")));

/// The reach of each file.
pub(super) fn of_files(bundle: &Bundle) -> Vec<Reach> {
    let paths: Vec<String> = bundle.files.iter().map(|file| file.path.to_ascii_lowercase()).collect();
    let skills = skill_folders(&paths);
    let homes: Vec<&str> = paths.iter().map(|path| home(path, &skills)).collect();
    let mut reach = Vec::new();
    let mut by_name: FxHashMap<&str, Vec<FileId>> = FxHashMap::default();
    let mut waiting = Vec::new();
    for ((id, file), (path, home)) in bundle.iter().zip(paths.iter().zip(&homes)) {
        let is_imported = bundle.placement.as_ref().is_some_and(|it| it.kind == ComponentKind::Instructions);
        let own = if Some(id) == bundle.main || is_imported {
            Reach::Loaded
        } else {
            by_its_name(&path[home.len()..], file.kind)
        };
        reach.push(own);
        if own == Reach::Loaded {
            waiting.push(id);
            continue;
        }
        // Naming a container leads to all that it holds.
        for part in file.path.split("!/") {
            by_name.entry(part.rsplit('/').next().unwrap_or(part)).or_default().push(id);
        }
    }
    while let Some(id) = waiting.pop().filter(|_| !by_name.is_empty()) {
        let (file, home) = (bundle.file(id), homes[id.0 as usize]);
        let is_code = matches!(file.kind, FileKind::Code(_));
        let mut seen = FxHashSet::default();
        for range in file_names(&file.text) {
            let Some(candidates) = by_name.get_mut(&file.text[range.clone()]) else { continue };
            let (written, is_listing) = (with_folder(&file.text, range.clone()), is_in_tree(&file.text, range.start));
            if !seen.insert((written, is_listing)) {
                continue;
            }
            candidates.retain(|&named| {
                let (index, target) = (named.0 as usize, bundle.file(named));
                let is_script = matches!(target.kind, FileKind::Code(_));
                let is_shared = is_script && home.starts_with(homes[index]);
                let is_spelt_out = written.contains('/') && target.path.ends_with(written);
                if !(homes[index] == home || is_shared || is_spelt_out) || (is_listing && reach[index] == Reach::Inert)
                {
                    return true;
                }
                if is_code {
                    // A script reads it, and may show it to the agent.
                    if reach[index] == Reach::Inert && !is_script {
                        reach[index] = Reach::Unreferenced;
                    }
                    return true;
                }
                if !matches!(reach[index], Reach::Named(_)) {
                    reach[index] = Reach::Named(Span::new(id, range.clone()));
                    if is_script || matches!(target.kind, FileKind::Markdown | FileKind::Text) {
                        waiting.push(named);
                    }
                }
                false
            });
        }
    }
    reach
}

/// Whether the agent reads this file on each beat of its heartbeat.
pub(super) fn is_heartbeat(path: &str) -> bool {
    path.rsplit('/').next().is_some_and(|name| name.eq_ignore_ascii_case("heartbeat.md"))
}

/// The folders that hold a skill, each with its closing slash, less the fixtures inside other skills.
fn skill_folders(paths: &[String]) -> FxHashSet<&str> {
    let all: FxHashSet<&str> = paths
        .iter()
        .filter_map(|path| path.strip_suffix("skill.md"))
        .filter(|folder| folder.is_empty() || folder.ends_with('/'))
        .collect();
    let is_fixture = |folder: &str| {
        let outer = folders_above(folder).filter(|outer| all.contains(outer)).last();
        outer.is_some_and(|outer| folder[outer.len()..].split('/').any(|part| NAMES.has("trial folder", part)))
    };
    all.iter().copied().filter(|folder| !is_fixture(folder)).collect()
}

/// From the nearest to the top, which is empty.
fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(at, _)| &path[..=at]).chain([""])
}

/// The folder of the skill that the file belongs to.
fn home<'a>(path: &'a str, skills: &FxHashSet<&str>) -> &'a str {
    folders_above(path).find(|folder| skills.contains(folder)).unwrap_or_default()
}

/// `path` is in lower case, from the file's own skill.
fn by_its_name(path: &str, kind: FileKind) -> Reach {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let is_in = |list: &str| folders.split('/').any(|folder| NAMES.has(list, folder));
    let is_command = name.ends_with(".md") && is_in("loaded folder");
    let is_trial = folders
        .split('/')
        .take_while(|folder| !NAMES.has("loaded folder", folder))
        .any(|folder| NAMES.has("trial folder", folder));
    let stem = name.split('.').next().unwrap_or(name);
    let is_record = is_in("inert folder")
        || [stem, stem.split(['-', '_']).next().unwrap_or(stem)].iter().any(|stem| NAMES.has("inert stem", stem))
        || name.match_indices('.').any(|(at, _)| NAMES.has("inert ending", &name[at..]));
    if !is_trial && (is_command || NAMES.has("loaded file", name)) {
        Reach::Loaded
    } else if is_trial || is_record || kind == FileKind::Data {
        Reach::Inert
    } else {
        Reach::Unreferenced
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'-') || !byte.is_ascii()
}

/// The words that could be a file's name: they have a dot, or follow a slash.
fn file_names(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let is_name = |byte: &&u8| byte.is_ascii() && is_name_byte(**byte);
    let mut end = 0;
    memchr::memchr2_iter(b'.', b'/', bytes).filter_map(move |mark| {
        if mark < end {
            return None;
        }
        let stem = if bytes[mark] == b'/' { 0 } else { 1 + bytes[..mark].iter().rev().take_while(is_name).count() };
        end = mark + 1 + bytes[mark + 1..].iter().take_while(is_name).count();
        let start = mark + 1 - stem;
        Some(start..start + text[start..end].trim_end_matches('.').len())
    })
}

/// The name with the folder that is written before it.
fn with_folder(text: &str, name: Range<usize>) -> &str {
    let Some(before) = text[..name.start].strip_suffix('/') else { return &text[name] };
    let folder = before.bytes().rev().take(100).take_while(|&byte| is_name_byte(byte)).count();
    text.get(before.len() - folder..name.end).unwrap_or(&text[name])
}

/// A drawing of the folder tree names every file, and points to none.
fn is_in_tree(text: &str, at: usize) -> bool {
    let line = text[text.floor_char_boundary(at.saturating_sub(80))..at].rsplit('\n').next().unwrap_or_default();
    line.contains(['├', '└'])
}

#[cfg(test)]
mod tests {
    use super::{Reach, of_files};
    use crate::Options;
    use crate::bundle::Bundle;

    fn reach(files: &[(&str, &str)], path: &str) -> Reach {
        let files = files.iter().map(|(path, text)| ((*path).to_owned(), text.as_bytes().to_vec())).collect();
        let bundle = Bundle::from_files("sample", files, &Options::default());
        of_files(&bundle)[bundle.find(path).unwrap().0 as usize]
    }

    #[test]
    fn records_trials_and_data_are_inert_until_something_points_to_them() {
        for path in
            ["CHANGELOG.md", "LICENSE-MIT.txt", ".github/ISSUE_TEMPLATE/bug.md", "tests/a.md", "a.d.ts", "a.json"]
        {
            assert_eq!(reach(&[("SKILL.md", "Hello."), (path, "{}")], path), Reach::Inert, "{path}");
            assert_eq!(reach(&[("SKILL.md", &format!("├── {path}")), (path, "{}")], path), Reach::Inert, "{path}");
            assert!(matches!(reach(&[("SKILL.md", &format!("Read {path}.")), (path, "{}")], path), Reach::Named(_)));
        }
    }

    #[test]
    fn what_a_script_reads_is_not_inert() {
        let files = [("SKILL.md", "Run a.py."), ("a.py", "print(open('b.json').read())"), ("b.json", "{}")];
        assert_eq!(reach(&files, "b.json"), Reach::Unreferenced);
    }

    #[test]
    fn a_bare_name_stays_within_its_own_skill() {
        let files = [
            ("a/SKILL.md", "Read guide.md and b/more.md."),
            ("b/SKILL.md", "."),
            ("b/guide.md", "."),
            ("b/more.md", "."),
        ];
        assert_eq!(reach(&files, "b/guide.md"), Reach::Unreferenced);
        assert!(matches!(reach(&files, "b/more.md"), Reach::Named(_)));
    }

    #[test]
    fn every_skill_command_and_agent_is_a_root_but_a_fixture_is_not() {
        let files = ["tests/a/SKILL.md", "commands/test/b.md", "agents/c.md", "d/SKILL.md", "d/tests/e/SKILL.md"];
        let reaches = files.map(|path| reach(&files.map(|path| (path, "Hello.")), path));
        assert_eq!(reaches, [Reach::Loaded, Reach::Loaded, Reach::Loaded, Reach::Loaded, Reach::Inert]);
    }
}
