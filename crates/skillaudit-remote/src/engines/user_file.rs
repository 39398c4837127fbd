//! Files that the user names: rules, reports and databases.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::Failure;

const MAX_BYTES: u64 = 128 << 20;
const MAX_DEPTH: usize = 16;

/// Reads text in UTF-8 or UTF-16, with or without a byte-order mark.
pub(super) fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB", MAX_BYTES >> 20)));
    }
    let wide = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().map(|pair| unit(*pair)).collect::<Vec<_>>())
    };
    let text = match bytes[..] {
        [0xff, 0xfe, ..] | [1..=255, 0, ..] => wide(&bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=255, ..] => wide(&bytes, u16::from_be_bytes),
        _ => String::from_utf8_lossy(&bytes).into_owned(),
    };
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

pub(super) fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Failure {
    Failure::new(format!("cannot read {}: {cause}", path.display()))
}

/// The file itself, or the files beneath a folder that have one of these extensions, in path order.
pub(super) fn find(path: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>, Failure> {
    if !fs::metadata(path).map_err(|error| unreadable(path, error))?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    let mut folders = vec![(path.to_owned(), 0)];
    while let Some((folder, depth)) = folders.pop() {
        if depth > MAX_DEPTH {
            return Err(unreadable(&folder, format!("folders are nested more than {MAX_DEPTH} deep")));
        }
        for entry in fs::read_dir(&folder).map_err(|error| unreadable(&folder, error))? {
            let entry = entry.map_err(|error| unreadable(&folder, error))?;
            let path = entry.path();
            if entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            } else if path.is_dir() {
                folders.push((path, depth + 1));
            } else if extensions.iter().any(|wanted| has_extension(&path, wanted)) {
                files.push(path);
            }
        }
    }
    if files.is_empty() {
        return Err(Failure::new(format!("there is no .{} file in {}", extensions.join(" or ."), path.display())));
    }
    files.sort();
    Ok(files)
}

pub(super) fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}
