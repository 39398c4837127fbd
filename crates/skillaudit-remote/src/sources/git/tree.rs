//! Writes a git tree to disk byte for byte.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Component, Path, PathBuf};

use skillaudit_model::printable;

use super::process::Git;
use crate::sources::{Error, Job, Omission, OmissionKind};

const LFS_POINTER: &[u8] = b"version https://";
/// Git LFS takes nothing longer for a pointer, and no system takes anything longer for a link.
const HEAD_BYTES: u64 = 4096;

pub(super) struct Entry {
    mode: Mode,
    id: String,
    path: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    File,
    Executable,
    Link,
    Submodule,
}

pub(super) fn list(git: &Git, tree: &str, max_files: usize) -> Result<Vec<Entry>, Error> {
    let mut entries = Vec::new();
    for record in BufReader::new(git.run(&["ls-tree", "-r", "-z", tree], b"")?).split(0) {
        if entries.len() == max_files {
            return Err(Error::TooLarge(format!("{max_files} files")));
        }
        entries.push(entry(&record?)?);
    }
    Ok(entries)
}

/// Reads `MODE TYPE ID\tPATH`.
fn entry(record: &[u8]) -> Result<Entry, Error> {
    let mut halves = record.splitn(2, |&byte| byte == b'\t');
    let head = String::from_utf8_lossy(halves.next().unwrap_or_default());
    let name = halves.next().unwrap_or_default();
    #[cfg(unix)]
    let path = PathBuf::from(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name));
    #[cfg(not(unix))]
    let path = PathBuf::from(&*String::from_utf8_lossy(name));

    // Git refuses to check these out too. A `.git` folder would be left out of the audit.
    let is_plain = |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    if name.is_empty() || !path.components().all(is_plain) || (cfg!(windows) && name.contains(&b':')) {
        return Err(refusal(&path, "has a name that no checkout may hold"));
    }
    let mode = match head.split(' ').next() {
        Some("120000") => Mode::Link,
        Some("160000") => Mode::Submodule,
        Some("100755") => Mode::Executable,
        _ => Mode::File,
    };
    Ok(Entry { mode, id: head.rsplit(' ').next().unwrap_or_default().to_owned(), path })
}

fn refusal(path: &Path, why: &str) -> Error {
    Error::Source(format!("the repository's entry {:.200} {why}", printable(&path.to_string_lossy())))
}

/// Links are made last, when every folder exists, so that nothing is ever written through one.
pub(super) fn write(git: &Git, job: &Job, entries: &[Entry], root: &Path) -> Result<Vec<Omission>, Error> {
    let blobs = entries.iter().filter(|entry| entry.mode != Mode::Submodule);
    let ids: String = blobs.flat_map(|entry| [&entry.id, "\n"]).collect();
    let mut objects = BufReader::new(git.run(&["cat-file", "--batch"], ids.as_bytes())?);
    let (mut omissions, mut links) = (Vec::new(), Vec::new());
    fs::create_dir(root)?;
    for entry in entries {
        job.time_left()?;
        let path = root.join(&entry.path);
        let cannot_write = |error: io::Error| match error.kind() {
            io::ErrorKind::AlreadyExists => refusal(&entry.path, "collides with another of the same name"),
            _ => refusal(&entry.path, &format!("cannot be written: {error}")),
        };
        fs::create_dir_all(path.parent().unwrap_or(root)).map_err(cannot_write)?;
        if entry.mode == Mode::Submodule {
            omissions.push(Omission { path, kind: OmissionKind::Submodule });
            continue;
        }
        let head = copy_object(&mut objects, &path, entry.mode).map_err(cannot_write)?;
        if entry.mode == Mode::Link {
            links.push((path, head));
        } else if head.starts_with(LFS_POINTER) && String::from_utf8_lossy(&head).contains("\noid sha256:") {
            omissions.push(Omission { path, kind: OmissionKind::LargeFile });
        }
    }
    if cfg!(unix) {
        make_links(&links, entries, root)?;
    }
    Ok(omissions)
}

/// Copies the next object of `git cat-file --batch` to a new file, and returns its first bytes.
fn copy_object(objects: &mut impl BufRead, path: &Path, mode: Mode) -> io::Result<Vec<u8>> {
    let mut header = String::new();
    objects.read_line(&mut header)?;
    let size = header.trim_end().split_once(" blob ").and_then(|(_, size)| size.parse::<u64>().ok());
    let mut object = objects.take(size.ok_or_else(|| io::Error::other("the server did not send it"))?);
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if mode == Mode::Executable { 0o755 } else { 0o644 });
    let mut file = options.write(true).create_new(true).open(path)?;
    let mut head = Vec::new();
    object.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    file.write_all(&head)?;
    io::copy(&mut object, &mut file)?;
    object.into_inner().read_exact(&mut [0])?;
    Ok(head)
}

/// Turns the files that hold links' targets into links.
///
/// Inside a skill the audit judges a link without following it. Elsewhere the search for skills does
/// follow links, so one that leads to this machine's own files stays a plain file.
fn make_links(links: &[(PathBuf, Vec<u8>)], entries: &[Entry], root: &Path) -> io::Result<()> {
    for (path, target) in links.iter().filter(|(_, target)| !target.is_empty() && !target.contains(&0)) {
        fs::remove_file(path)?;
        #[cfg(unix)]
        std::os::unix::fs::symlink(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(target), path)?;
    }
    let is_main = |entry: &&Entry| entry.path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md"));
    let skills: HashSet<PathBuf> =
        entries.iter().filter(is_main).filter_map(|entry| Some(root.join(entry.path.parent()?))).collect();
    let real_root = root.canonicalize()?;
    for (path, target) in links {
        let leaves = path.canonicalize().is_ok_and(|real| !real.starts_with(&real_root));
        if leaves && !path.ancestors().any(|folder| skills.contains(folder)) {
            fs::remove_file(path)?;
            fs::write(path, target)?;
        }
    }
    Ok(())
}
