//! Paths as people write them.

use std::path::{Component, Path, PathBuf};

pub fn home() -> Option<PathBuf> {
    std::env::home_dir().filter(|home| home.is_absolute())
}

/// An absolute path without `.` or `..`. Links are left as they are, and nothing needs to exist.
pub fn absolute(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            Component::CurDir => {}
            other => plain.push(other),
        }
    }
    plain
}

/// `path` relative to `base` if it lies there, or else starting with `~` if it can; always with `/`.
pub fn shorten(path: &Path, base: &Path) -> String {
    let slashed = |path: &Path| path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let home = home();
    let at_home = home.as_ref().and_then(|home| path.strip_prefix(home).ok());
    let base_is_nearer = at_home.is_none() || home.as_ref().is_some_and(|home| !home.starts_with(base));
    match (path.strip_prefix(base).ok().filter(|_| base_is_nearer).map(slashed), at_home) {
        (Some(inside), _) if inside.is_empty() => ".".to_owned(),
        // A folder may be called `~` or `github:x`.
        (Some(inside), _) if inside.starts_with(['~', '-']) || inside.contains(':') => format!("./{inside}"),
        (Some(inside), _) => inside,
        (None, Some(inside)) => format!("~/{}", slashed(inside)),
        (None, None) => slashed(path),
    }
}

/// The reverse of [`shorten`].
pub fn expand(text: &str, base: &Path) -> PathBuf {
    match text.strip_prefix("~/").zip(home()) {
        Some((inside, home)) => absolute(&home.join(inside)),
        None => absolute(&base.join(text)),
    }
}

/// The folders in `folder`, links to folders included, in order. One that cannot be read has none.
pub fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut folders: Vec<PathBuf> = entries.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
    folders.sort();
    folders
}
