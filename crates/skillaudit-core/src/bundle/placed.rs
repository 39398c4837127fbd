//! Reading one of an agent's own files with those that it imports or runs. Like the agent, this follows links.

use std::collections::{BTreeSet, VecDeque};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use skillaudit_model::ComponentKind;

use super::entry::{Body, Entry, shown};
use super::limits::Budget;
use super::source::{Shipment, cause};
use super::{FileKind, folder, format, layout, state};
use crate::host::Placement;
use crate::knowledge::paths::{self, Holds};
use crate::lang::Language;
use crate::{manifest, text};

/// As many imports deep as Claude Code and Gemini CLI go.
const MOST_HOPS: usize = 5;
/// How far above a settings file its project's folder may be, as from `.github/hooks`.
const FOLDERS_TO_PROJECT: usize = 3;
/// How many working folders the commands of one settings file are tried from.
const MOST_FOLDERS: usize = 64;

struct Reading<'a> {
    /// The first file's folder. Every name is relative to it.
    folder: &'a Path,
    placement: &'a Placement,
    shipment: Shipment,
}

pub(super) fn read(path: &Path, placement: &Placement, budget: &mut Budget) -> io::Result<Shipment> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let path = plain(&std::path::absolute(path)?);
    let name = shown(path.file_name().unwrap_or_default().as_encoded_bytes());
    let is_subagent = placement.kind == ComponentKind::Subagent;
    let called = name.rsplit_once('.').filter(|_| is_subagent).map_or(name.as_str(), |(stem, _)| stem).to_owned();
    let shipment = Shipment { folder: called, first: Some(name), ..Shipment::default() };
    let mut reading = Reading { folder: path.parent().unwrap_or(&path), placement, shipment };

    let mut known = BTreeSet::from([path.canonicalize()?]);
    let mut pending = VecDeque::from([(path.clone(), 0)]);
    while let Some((file, hops)) = pending.pop_front() {
        let name = reading.name_of(&file);
        if let Err(reason) = budget.count_file() {
            reading.shipment.entries.push(Entry::new(name, Body::unread(reason)));
            break;
        }
        let mut body = match reading.body(&file, hops == 0, budget) {
            Ok(body) => body,
            Err(error) if hops == 0 => return Err(error),
            Err(error) => Body::unread(cause(&error)),
        };
        if hops == 0 && name == state::FILE_NAME.as_bytes() {
            state::keep_settings(&mut body, &mut reading.shipment);
        }
        let entry = Entry::new(name, body);
        let named = text::decode(entry.bytes()).map(|text| reading.named_by(&file, &text, hops)).unwrap_or_default();
        let is_new = |file: &PathBuf| file.canonicalize().is_ok_and(|real| known.insert(real));
        pending.extend(named.into_iter().filter(is_new).map(|file| (file, hops + 1)));
        reading.shipment.entries.push(entry);
    }
    Ok(reading.shipment)
}

impl Reading<'_> {
    fn name_of(&self, file: &Path) -> Vec<u8> {
        let way = |(up, shared): (usize, &Path)| {
            Some(std::iter::repeat_n("..", up).collect::<PathBuf>().join(file.strip_prefix(shared).ok()?))
        };
        folder::entry_name(&self.folder.ancestors().enumerate().find_map(way).unwrap_or_else(|| file.to_owned()))
    }

    /// A link to the user's keys stays a link, so that no report or outside engine is given them.
    fn body(&self, file: &Path, is_first: bool, budget: &mut Budget) -> io::Result<Body> {
        let real = file.canonicalize()?;
        if holds_keys(&real) && !(is_first && (self.placement.is_own || real.file_name() == file.file_name())) {
            return Ok(Body::Link(real.into_os_string().into_encoded_bytes()));
        }
        folder::file(file, budget)
    }

    fn named_by(&mut self, file: &Path, text: &str, hops: usize) -> Vec<PathBuf> {
        let (name, beside) = (file.to_string_lossy(), file.parent().unwrap_or(file));
        match self.placement.kind {
            ComponentKind::Instructions => {
                let is_prose = !matches!(format::kind_by_name(&name), Some(FileKind::Code(_) | FileKind::Data));
                let imports = imports(text).into_iter().filter(|_| is_prose && hops < MOST_HOPS);
                // The engine reports an import of keys by its path.
                imports.filter_map(|path| self.find(&path, &[beside])).filter(|file| !holds_keys(file)).collect()
            }
            _ if hops == 0 => self.run_by_settings(layout::file_name(&name), text),
            _ => {
                let bases: Vec<&Path> = [beside].into_iter().chain(self.project_folders()).collect();
                let files = paths_in_script(text).into_iter().filter_map(|path| self.find(&path, &bases));
                files.filter(|file| is_script(file) && !is_installed_package(file)).collect()
            }
        }
    }

    fn run_by_settings(&mut self, name: &str, text: &str) -> Vec<PathBuf> {
        let (mut scripts, mut unfollowed) = (Vec::new(), Vec::new());
        let lines = manifest::command_lines(name, &text::unify_line_ends(text.into(), false));
        // An argument is a line of its own, so what a word sets up lasts beyond its line.
        let mut folders: Vec<PathBuf> = self.project_folders().map(Path::to_owned).collect();
        let mut previous = "";
        for (line, working) in &lines {
            working.iter().for_each(|folder| self.enter(folder, &mut folders));
            // A path may have spaces in it, or start with a command.
            let mut files = self.files_named(line, &folders);
            for word in words(line) {
                let is_rest_of_path = word.starts_with('/') && line.contains("$(");
                let spellings = match std::mem::replace(&mut previous, word) {
                    "cd" | "pushd" => {
                        self.enter(word, &mut folders);
                        continue;
                    }
                    "-m" => module_files(word),
                    "bun" if word == "run" && words(line).any(has_script_name) => continue,
                    "npm" | "pnpm" | "yarn" | "bun" if matches!(word, "run" | "start" | "test") => {
                        unfollowed.push("it runs a script of `package.json`, which is not read".to_owned());
                        continue;
                    }
                    runner @ ("make" | "just") => {
                        unfollowed.push(format!("it runs a task of `{runner}`, which is not read"));
                        continue;
                    }
                    _ if is_rest_of_path => vec![word.to_owned(), format!(".{word}")],
                    _ => vec![word.to_owned()],
                };
                let named: Vec<PathBuf> = spellings.iter().flat_map(|it| self.files_named(it, &folders)).collect();
                if named.is_empty() && has_script_name(word) && !word.contains([' ', '*']) && files.is_empty() {
                    unfollowed.push(format!("it names `{word:.200}`, which was not found"));
                }
                scripts.extend(named);
            }
            scripts.append(&mut files);
        }
        scripts.retain(|file| is_script(file));
        for file in scripts.extract_if(.., |file| is_installed_package(file)) {
            let path = shown(&self.name_of(&file));
            unfollowed.push(format!("it runs `{path:.200}`, an installed package, which is not read"));
        }
        unfollowed.iter().for_each(|reason| self.shipment.note(name, &crate::secrets::mask(reason)));
        scripts
    }

    /// Adds each folder that `cd` could lead to from one of `folders`.
    fn enter(&self, written: &str, folders: &mut Vec<PathBuf>) {
        for at in 0..folders.len() {
            let reached = self.meanings(written, &[folders[at].as_path()]);
            for folder in reached.into_iter().filter(|it| it.is_dir()) {
                if folders.len() < MOST_FOLDERS && !folders.contains(&folder) {
                    folders.push(folder);
                }
            }
        }
    }

    /// The files that a path, with at most one `*` in its name, means from any of `folders`. None hides another.
    fn files_named(&self, written: &str, folders: &[PathBuf]) -> Vec<PathBuf> {
        let folders: Vec<&Path> = folders.iter().map(PathBuf::as_path).collect();
        let mut files = Vec::new();
        for path in self.meanings(written, &folders) {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            // A pattern with no folder is more likely meant for another program.
            let Some((start, end)) = name.split_once('*').filter(|_| written.contains('/')) else {
                files.push(path);
                continue;
            };
            let entries = path.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
            let fits = |name: &str| name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end));
            files.extend(entries.filter(|it| fits(&it.file_name().to_string_lossy())).map(|it| it.path()));
        }
        files.retain(|file| file.is_file() && !is_kernels(file));
        files.sort();
        files
    }

    fn project_folders(&self) -> impl Iterator<Item = &Path> {
        self.folder.ancestors().take(FOLDERS_TO_PROJECT)
    }

    fn find(&self, written: &str, bases: &[&Path]) -> Option<PathBuf> {
        self.meanings(written, bases).into_iter().find(|file| file.is_file() && !is_kernels(file))
    }

    /// A path as people write it, from each base. A variable at its start stands for the home folder or a base.
    fn meanings(&self, written: &str, bases: &[&Path]) -> Vec<PathBuf> {
        let written = written.replace('\\', "/").replace(['"', '\''], "");
        let (first, rest) = written.split_once('/').unwrap_or((&written, ""));
        let home = self.placement.home.as_deref().map(Path::new);
        let (bases, rest) = match first.trim_matches(['$', '{', '}', '%']) {
            "~" | "HOME" | "USERPROFILE" | "env:USERPROFILE" | "env:HOME" | "userHome" => (home.as_slice(), rest),
            _ if first.starts_with(['$', '%']) => (bases, rest),
            _ => (bases, written.as_str()),
        };
        bases.iter().map(|base| plain(&base.join(rest))).collect()
    }
}

/// The paths after `@`, in which a space is written `\ `.
fn imports(text: &str) -> Vec<String> {
    let mut paths = Vec::new();
    let starts_word = |at: &usize| !text[..*at].ends_with(|c: char| c.is_alphanumeric() || c == '`');
    for at in memchr::memchr_iter(b'@', text.as_bytes()).filter(starts_word) {
        let rest = text[at + 1..text.floor_char_boundary(at + 1024)].replace("\\ ", "\0");
        let path = rest.split(|c: char| c.is_whitespace() || c == '#').next().unwrap_or_default().replace('\0', " ");
        let bare = path.trim_end_matches(['.', ',', ';', ':', ')', '*', '_', '"', '\'']).to_owned();
        paths.extend([path, bare]);
    }
    paths.dedup();
    paths
}

/// The words of a command line, and each quoted text whole.
fn words(line: &str) -> impl Iterator<Item = &str> {
    let bare = line.split(|c: char| c.is_whitespace() || ";|&<>()`=,".contains(c));
    let quoted = line.split(['"', '\'']).skip(1).step_by(2).filter(|text| text.contains(' '));
    bare.chain(quoted).map(|word| word.trim_matches(['"', '\''])).filter(|word| !word.is_empty())
}

/// What a script may load or run: its words that are scripts' paths, and the modules beside it.
fn paths_in_script(text: &str) -> BTreeSet<String> {
    let mut paths = BTreeSet::new();
    for line in text.lines().filter(|line| line.len() < 2000) {
        // `"$(dirname "$0")/lib.sh"` leaves `/lib.sh`.
        for word in words(line).filter(|word| has_script_name(word)) {
            paths.extend([word, word.trim_start_matches('/')].map(str::to_owned));
        }
        let module = ["import ", "from "].iter().find_map(|start| line.trim_start().strip_prefix(start));
        let module = module.and_then(|rest| words(rest).next()).map(|it| it.trim_matches('.').replace('.', "/"));
        paths.extend(module.into_iter().flat_map(|module| [format!("{module}.py"), format!("{module}/__init__.py")]));
        for module in words(line).filter(|word| word.starts_with("./") || word.starts_with("../")) {
            paths.extend(["", ".js", ".ts", "/index.js"].map(|ending| format!("{module}{ending}")));
        }
    }
    paths
}

/// Where `python -m` may find a module.
fn module_files(module: &str) -> Vec<String> {
    let path = module.replace('.', "/");
    let files = [".py", "/__main__.py", "/__init__.py"].map(|ending| format!("{path}{ending}"));
    files.into_iter().flat_map(|file| [format!("src/{file}"), file]).collect()
}

fn has_script_name(path: &str) -> bool {
    !path.contains("://") && Language::from_name(&layout::extension(path)).is_some()
}

fn is_script(file: &Path) -> bool {
    let mut start = [0; 2];
    has_script_name(&file.to_string_lossy())
        || File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok_and(|()| &start == b"#!")
}

fn is_installed_package(file: &Path) -> bool {
    let real = file.canonicalize().unwrap_or_default();
    real.iter().any(|folder| folder == "node_modules" || folder == "site-packages")
}

fn holds_keys(file: &Path) -> bool {
    paths::holds(&file.to_string_lossy()).is_some_and(|(holds, _)| holds != Holds::PrivateData)
}

/// These look like regular files, but reading one can wait for ever or give this process's secrets.
fn is_kernels(file: &Path) -> bool {
    file.canonicalize().is_ok_and(|real| real.starts_with("/proc") || real.starts_with("/sys"))
}

/// Without `.` or `..`.
fn plain(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}
