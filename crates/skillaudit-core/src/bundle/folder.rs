//! Reading a skill from the file system. Links are never followed, and only regular files are opened.

use std::collections::{BTreeSet, VecDeque};
use std::ffi::OsString;
use std::fs::{self, FileType};
use std::io;
use std::path::{Path, PathBuf};

use super::entry::{Body, Entry, shown};
use super::limits::Budget;
use super::source::{Shipment, cause};
use super::{aside, layout};

/// The name of a folder, even when it is given as `.`.
pub(super) fn name(folder: &Path) -> String {
    let own = |path: &Path| path.file_name().map(|name| shown(name.as_encoded_bytes()));
    own(folder).or_else(|| own(&folder.canonicalize().ok()?)).unwrap_or_default()
}

pub(super) fn entry_name(relative: &Path) -> Vec<u8> {
    relative.iter().map(|part| part.as_encoded_bytes()).collect::<Vec<_>>().join(&b'/')
}

pub(super) fn read(root: &Path, budget: &mut Budget) -> io::Result<Shipment> {
    let mut shipment = Shipment { folder: name(root), ..Shipment::default() };
    let mut has_git = false;
    let mut set_git_aside = |relative: &Path, kind: FileType| {
        let is_git = relative == Path::new(".git") && kind.is_dir() && root.join(".git/HEAD").is_file();
        has_git |= is_git;
        is_git
    };
    for (relative, kind) in list(root, Path::new(""), budget, &mut set_git_aside)? {
        shipment.entries.push(entry(root, &relative, kind, budget));
    }
    if has_git {
        let mut listing = Vec::new();
        if aside::mentions_git(&shipment.entries) {
            listing = list(root, Path::new(".git"), &mut Budget::new(&budget.limits), &mut |_, _| false)?;
        }
        let candidates = listing.into_iter().map(|item| (entry_name(&item.0), item)).collect();
        aside::admit(&mut shipment, candidates, |(relative, kind)| entry(root, &relative, kind, budget));
        shipment.note(".git", aside::GIT_NOTE);
    }
    aside::leave_out(&mut shipment);
    Ok(shipment)
}

pub(super) fn read_lone_file(path: &Path, budget: &mut Budget) -> io::Result<Shipment> {
    let own_name = path.file_name().unwrap_or_default();
    let mut shipment = Shipment { first: Some(shown(own_name.as_encoded_bytes())), ..Shipment::default() };
    let body = file(path, budget)?;
    // A download that failed must not pass for the skill that it should have been.
    if let Body::File(bytes) = &body {
        let opening = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
        if opening.is_empty() {
            return Err(io::Error::other("the file is empty"));
        } else if opening.get(..14).is_some_and(|start| start.eq_ignore_ascii_case(b"<!doctype html")) {
            return Err(io::Error::other("the file is a web page, not a skill"));
        }
    }
    shipment.entries.push(Entry::new(own_name.as_encoded_bytes(), body));
    if layout::main_rank(&own_name.to_string_lossy()).is_some() {
        let parent = path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
        shipment.folder = name(parent);
        if fs::read_dir(parent).is_ok_and(|mut children| children.nth(1).is_some()) {
            shipment.note(".", "only the file that was named is audited; name its folder to audit the files beside it");
        }
    } else {
        shipment.folder = shown(path.file_stem().unwrap_or_default().as_encoded_bytes());
    }
    Ok(shipment)
}

/// Reads these paths, and the scripts beneath the root that they name.
pub(super) fn read_configuration(root: &Path, paths: &[OsString], budget: &mut Budget) -> Shipment {
    let mut shipment = Shipment { folder: name(root), ..Shipment::default() };
    let mut pending: VecDeque<PathBuf> = paths.iter().map(PathBuf::from).collect();
    let mut known: BTreeSet<PathBuf> = pending.iter().cloned().collect();
    while let Some(relative) = pending.pop_front() {
        if let Err(reason) = budget.count_file() {
            shipment.entries.push(Entry::new(entry_name(&relative), Body::unread(reason)));
            break;
        }
        let kind = root.join(&relative).symlink_metadata().map(|metadata| metadata.file_type());
        let entry = entry(root, &relative, kind.map_err(|error| cause(&error)), budget);
        for named in layout::named_paths(&shown(&entry.name), entry.bytes()) {
            let bases = relative.ancestors().skip(1);
            let script = bases.map(|base| base.join(named)).find(|script| is_plainly_beneath(root, script));
            pending.extend(script.filter(|script| known.insert(script.clone())));
        }
        shipment.entries.push(entry);
    }
    shipment
}

fn is_plainly_beneath(root: &Path, relative: &Path) -> bool {
    let mut folders = relative.ancestors().skip(1).filter(|folder| *folder != Path::new(""));
    root.join(relative).is_file() && folders.all(|folder| !root.join(folder).is_symlink())
}

/// What is at a path, or why that is not known.
type Kind = Result<FileType, String>;

/// Lists breadth first with the main document foremost, so that a limit cuts off what matters least.
fn list(
    root: &Path,
    start: &Path,
    budget: &mut Budget,
    skip: &mut dyn FnMut(&Path, FileType) -> bool,
) -> io::Result<Vec<(PathBuf, Kind)>> {
    let mut listing = Vec::new();
    let mut pending = VecDeque::from([start.to_owned()]);
    while let Some(folder) = pending.pop_front() {
        let children = match children(&root.join(&folder)) {
            Ok(children) => children,
            Err(error) if folder == Path::new("") => return Err(error),
            Err(error) => {
                listing.push((folder, Err(format!("the folder cannot be listed: {}", cause(&error)))));
                continue;
            }
        };
        for (_, name, kind) in children {
            let relative = folder.join(name);
            if let Err(reason) = budget.count_file() {
                listing.push((relative, Err(reason)));
                return Ok(listing);
            }
            match kind {
                _ if skip(&relative, kind) => {}
                _ if kind.is_dir() => pending.push_back(relative),
                _ => listing.push((relative, Ok(kind))),
            }
        }
    }
    Ok(listing)
}

fn children(folder: &Path) -> io::Result<Vec<(bool, OsString, FileType)>> {
    let mut children = Vec::new();
    for child in fs::read_dir(folder)? {
        let child = child?;
        let name = child.file_name();
        children.push((!name.to_str().is_some_and(layout::marks_skill), name, child.file_type()?));
    }
    children.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));
    Ok(children)
}

fn entry(root: &Path, relative: &Path, kind: Kind, budget: &mut Budget) -> Entry {
    let path = root.join(relative);
    let body = match kind {
        Ok(kind) if kind.is_file() => file(&path, budget),
        Ok(kind) if kind.is_symlink() => {
            path.read_link().map(|to| Body::Link(to.into_os_string().into_encoded_bytes()))
        }
        Ok(kind) => Ok(Body::Special(special_name(kind))),
        Err(reason) => Ok(Body::unread(reason)),
    };
    Entry::new(entry_name(relative), body.unwrap_or_else(|error| Body::unread(cause(&error))))
}

pub(super) fn file(path: &Path, budget: &mut Budget) -> io::Result<Body> {
    let mut file = fs::File::open(path)?;
    let size = file.metadata()?.len();
    Ok(budget.read(&mut file, size))
}

#[cfg(unix)]
fn special_name(kind: FileType) -> &'static str {
    use std::os::unix::fs::FileTypeExt;
    match kind {
        _ if kind.is_fifo() => "named pipe",
        _ if kind.is_socket() => "socket",
        _ => "device",
    }
}

#[cfg(not(unix))]
fn special_name(_kind: FileType) -> &'static str {
    "device"
}
