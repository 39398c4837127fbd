//! Reading the user's own files, and replacing files whole or not at all.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

const TEXT_LIMIT_MIB: u64 = 64;

/// Reads a settings-like file saved as UTF-8, UTF-16 or Windows-1252, with any line ends.
pub fn read_text(path: &Path) -> anyhow::Result<String> {
    decode(&read_bytes(path)?, path)
}

pub(crate) fn read_bytes(path: &Path) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take((TEXT_LIMIT_MIB << 20) + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    if bytes.len() as u64 > TEXT_LIMIT_MIB << 20 {
        bail!("{} is larger than {TEXT_LIMIT_MIB} MiB", path.display());
    }
    Ok(bytes)
}

pub(crate) fn decode(bytes: &[u8], path: &Path) -> anyhow::Result<String> {
    let encoding = match bytes {
        [1..=127, 0, ..] => encoding_rs::UTF_16LE,
        [0, 1..=127, ..] => encoding_rs::UTF_16BE,
        bytes if str::from_utf8(bytes).is_err() => encoding_rs::WINDOWS_1252,
        _ => encoding_rs::UTF_8,
    };
    // A byte-order mark overrides the guess.
    let (text, _, malformed) = encoding.decode(bytes);
    if malformed || text.contains('\0') {
        bail!("{} is not text; save it as UTF-8", path.display());
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

pub fn write_atomically(path: &Path, mut bytes: &[u8]) -> anyhow::Result<()> {
    copy_atomically(path, &mut bytes)
}

/// Puts `content` at `path`, so that a failure leaves the old file whole. A link is replaced, never followed.
pub fn copy_atomically(path: &Path, content: &mut impl Read) -> anyhow::Result<()> {
    replace(path, content).with_context(|| format!("cannot write {}", path.display()))
}

/// Refuses a path that cannot be written, before the work that would fill it.
pub fn check_writable(path: &Path) -> anyhow::Result<()> {
    if path.is_dir() {
        bail!("cannot write {}: it is a folder", path.display());
    }
    if !is_stream(path) {
        tempfile::tempfile_in(folder_of(path)).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

fn replace(path: &Path, content: &mut impl Read) -> io::Result<()> {
    if is_stream(path) {
        return io::copy(content, &mut File::options().append(true).open(path)?).map(drop);
    }
    // `create_new` gives the usual permissions, where a temporary file's would be private.
    let mut draft =
        tempfile::Builder::new().prefix(".skillaudit-").make_in(folder_of(path), |draft| File::create_new(draft))?;
    if let Some(old) = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    io::copy(content, draft.as_file_mut())?;
    draft.persist(path)?;
    Ok(())
}

/// Devices and pipes are written to, since they cannot be replaced.
fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|alias| path.starts_with(alias))
        || fs::symlink_metadata(path).is_ok_and(|old| !old.is_file() && !old.is_dir() && !old.is_symlink())
}

/// The Git repository that holds the current folder.
pub fn repository() -> Option<PathBuf> {
    repository_of(&std::env::current_dir().ok()?)
}

pub fn repository_of(folder: &Path) -> Option<PathBuf> {
    folder.ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The same JSON with the characters escaped that could act on a terminal or reorder a line.
pub fn harmless_json(json: &str) -> String {
    let mut harmless = String::with_capacity(json.len());
    for c in json.chars() {
        if matches!(c, '\n' | ' '..='~') || c.is_alphanumeric() {
            harmless.push(c);
        } else {
            harmless.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        }
    }
    harmless
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Failing;

    impl Read for Failing {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::StorageFull.into())
        }
    }

    #[test]
    fn a_failed_write_leaves_the_old_file_and_no_litter() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("report.json");
        write_atomically(&path, b"old").unwrap();
        assert!(copy_atomically(&path, &mut b"new".chain(Failing)).is_err());
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings");
        let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
        for saved in ["\u{feff}a é\r\n".into(), b"a \xe9\r".to_vec(), utf16("\u{feff}a é\n"), utf16("a é\n")] {
            fs::write(&path, saved).unwrap();
            assert_eq!(read_text(&path).unwrap(), "a é\n");
        }
    }
}
