//! Finding the skills in a target.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, FileType};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::entry::shown;
use super::layout::{self, Role};
use super::source::{Location, cause};
use super::{Limits, Source, SourceError, archive, folder, packed};

/// How far beneath a link named `skills` or after an agent the search goes.
const DEPTH_BEHIND_LINKS: usize = 6;
const HEAD_BYTES: u64 = 1024;

/// The skills in a folder, Markdown file or archive, in path order.
pub fn discover(target: &Path, limits: &Limits) -> Result<Vec<Source>, SourceError> {
    let mut sources = match head(target)? {
        None => in_folder(target, limits)?,
        Some(head) => in_file(target, &head, limits)?,
    };
    if sources.is_empty() {
        return Err(SourceError(SourceError::NO_SKILL.to_owned()));
    }
    sources.sort_by(|a, b| a.label().cmp(b.label()));
    Ok(sources)
}

pub(super) fn label(path: &Path) -> String {
    let text = shown(path.as_os_str().as_encoded_bytes());
    match text.trim_end_matches(std::path::is_separator) {
        "" => text,
        trimmed => trimmed.to_owned(),
    }
}

/// The start of a file, or `None` for a folder.
fn head(target: &Path) -> Result<Option<Vec<u8>>, SourceError> {
    let metadata = fs::metadata(target)?;
    if metadata.is_dir() {
        return Ok(None);
    } else if !metadata.is_file() {
        return Err(SourceError("it is a pipe, socket or device, not a folder or a file".to_owned()));
    }
    let mut head = Vec::new();
    fs::File::open(target)?.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(Some(head))
}

/// Where all of a target is, without a search for skills.
pub(super) fn as_one(target: &Path, limits: &Limits) -> Result<Location, SourceError> {
    Ok(match head(target)? {
        None => Location::Folder(target.into()),
        Some(head) if archive::Packing::of(&head).is_none() => Location::LoneFile(target.into()),
        Some(_) => Location::Packed { archive: target.into(), part: packed::everything(target, limits)? },
    })
}

fn in_file(path: &Path, head: &[u8], limits: &Limits) -> Result<Vec<Source>, SourceError> {
    let label = label(path);
    if archive::Packing::of(head).is_some() {
        return packed::discover(path, &label, limits);
    }
    let extension = layout::extension(&label);
    let has_frontmatter = || crate::text::decode(head).is_some_and(|text| text.trim_start().starts_with("---"));
    let cause = match extension.as_str() {
        "md" | "markdown" | "mdx" | "mdc" => None,
        _ if head.is_empty() => Some("the file is empty"),
        "zip" | "skill" | "tar" | "gz" | "tgz" if !has_frontmatter() => {
            Some("the archive is corrupt: it does not start like a zip, tar or gzip file")
        }
        _ if has_frontmatter() => None,
        _ => Some("not a skill: expected a folder, a Markdown file, or a zip, .skill, tar or tar.gz archive"),
    };
    match cause {
        Some(cause) => Err(SourceError(cause.to_owned())),
        None => Ok(vec![Source::new(label, Location::LoneFile(path.into()))]),
    }
}

fn in_folder(root: &Path, limits: &Limits) -> Result<Vec<Source>, SourceError> {
    let children = list(root)?;
    if is_skill(root, &children) {
        return Ok(vec![skill(root)]);
    }
    let mut search = Search { root, root_name: folder::name(root), limits, found: Found::default() };
    search.among(root, children, usize::MAX);
    search.descend();
    search.follow_links();
    let Found { skills, mut others, mut configuration, .. } = search.found;
    if configuration.iter().any(|(_, role)| *role == Role::Configuration) {
        configuration.sort_by(|a, b| a.0.cmp(&b.0));
        let paths = configuration.into_iter().map(|(path, _)| path).collect();
        others.push(Source::new(label(root), Location::Configuration { root: root.into(), paths }));
    }
    others.extend(skills.iter().map(|path| skill(path)));
    Ok(others)
}

fn skill(path: &Path) -> Source {
    Source::new(label(path), Location::Folder(path.into()))
}

type Children = Vec<(OsString, FileType)>;

fn list(folder: &Path) -> io::Result<Children> {
    fs::read_dir(folder)?.map(|child| child.and_then(|child| Ok((child.file_name(), child.file_type()?)))).collect()
}

fn is_skill(folder: &Path, children: &Children) -> bool {
    children.iter().any(|(name, kind)| {
        let name = name.to_str().unwrap_or_default();
        (layout::marks_skill(name) && !kind.is_dir())
            || (layout::MANIFEST_FOLDERS.contains(&name) && folder.join(name).join("plugin.json").exists())
    })
}

struct Search<'a> {
    root: &'a Path,
    root_name: String,
    limits: &'a Limits,
    found: Found,
}

#[derive(Default)]
struct Found {
    skills: Vec<PathBuf>,
    others: Vec<Source>,
    configuration: Vec<(OsString, Role)>,
    /// Folders still to list, each with how much deeper the search may go.
    pending: Vec<(PathBuf, usize)>,
    links: BTreeSet<(PathBuf, usize)>,
}

impl Search<'_> {
    fn descend(&mut self) {
        while let Some((folder, depth)) = self.found.pending.pop() {
            match list(&folder) {
                Ok(children) if is_skill(&folder, &children) => self.found.skills.push(folder),
                Ok(children) if depth > 0 => self.among(&folder, children, depth - 1),
                Ok(_) => {}
                Err(error) => self.unreadable(&folder, format!("the folder cannot be searched: {}", cause(&error))),
            }
        }
    }

    fn among(&mut self, folder: &Path, children: Children, depth: usize) {
        for (name, kind) in children {
            let path = folder.join(&name);
            let name = name.to_str().unwrap_or_default();
            if kind.is_dir() {
                if name != ".git" || !path.join("HEAD").is_file() {
                    self.found.pending.push((path, depth));
                }
            } else if kind.is_symlink() && path.is_dir() {
                let holds_skills = name == "skills" || layout::is_agent_folder(name);
                let reach = if holds_skills { DEPTH_BEHIND_LINKS } else { 1 };
                self.note_configuration(&path);
                self.found.links.insert((path, depth.min(reach)));
            } else if layout::extension(name) == "skill" && path.is_file() {
                match discover(&path, self.limits) {
                    Ok(sources) => self.found.others.extend(sources),
                    Err(error) => self.unreadable(&path, error.0),
                }
            } else {
                self.note_configuration(&path);
            }
        }
    }

    fn note_configuration(&mut self, path: &Path) {
        if let Ok(relative) = path.strip_prefix(self.root)
            && let Some(role) = layout::role(&self.root_name, &shown(&folder::entry_name(relative)))
        {
            self.found.configuration.push((relative.into(), role));
        }
    }

    /// Links come last, so that a skill that is also met under its own name is audited once, there.
    fn follow_links(&mut self) {
        if self.found.links.is_empty() {
            return;
        }
        let Ok(root) = self.root.canonicalize() else { return };
        let own_place = |skill: &PathBuf| skill.strip_prefix(self.root).ok().map(|relative| root.join(relative));
        let mut audited: BTreeSet<PathBuf> = self.found.skills.iter().filter_map(own_place).collect();
        let mut followed = BTreeSet::new();
        while let Some((link, depth)) = self.found.links.pop_first() {
            let Ok(target) = link.canonicalize() else { continue };
            let was_searched = target.starts_with(&root) && !target.iter().any(|part| part == ".git");
            if was_searched || root.starts_with(&target) || !followed.insert(target) {
                continue;
            }
            let known = self.found.skills.len();
            self.found.pending.push((link, depth));
            self.descend();
            let mut behind = self.found.skills.split_off(known);
            behind.sort();
            behind.retain(|skill| skill.canonicalize().map_or(true, |place| audited.insert(place)));
            self.found.skills.extend(behind);
        }
    }

    fn unreadable(&mut self, path: &Path, cause: String) {
        self.found.others.push(Source::new(label(path), Location::Unreadable { path: path.into(), cause }));
    }
}
