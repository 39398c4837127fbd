//! A skill packed and named for the service. The same files always give the same bytes, which lets a run resume.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, bail, ensure};
use sha2::{Digest, Sha256};
use skillaudit::{files, paths};
use skillaudit_server::names_markdown;
use tar::{EntryType, Header};

/// Far more than a service takes by default. It keeps a stray huge file out of memory.
const MAX_BYTES: u64 = 256 << 20;
const MAX_DEPTH: usize = 128;

// Names that the user chose, in place of those that the skill's place and files give.
#[derive(clap::Args)]
pub(crate) struct Names {
    /// The skills' owner [default: the name of the folder that holds each skill]
    #[arg(long, value_parser = parse_name)]
    owner: Option<String>,

    /// The name, for a single skill [default: the name of its folder or archive]
    #[arg(long, value_parser = parse_name)]
    pub(crate) skill: Option<String>,

    /// The skills' version [default: the one each declares, or else a hash of its files]
    #[arg(long, value_parser = parse_version)]
    version: Option<String>,
}

pub(crate) struct Parcel {
    pub(crate) owner: String,
    pub(crate) skill: String,
    pub(crate) version: String,
    pub(crate) archive: Vec<u8>,
    pub(crate) media_type: &'static str,
}

impl Parcel {
    /// Packs a folder, or takes an archive or Markdown file as it is.
    pub(crate) fn of(path: &Path, names: &Names) -> anyhow::Result<Self> {
        let path = paths::absolute(path);
        let is_folder = path.is_dir();
        let archive = if is_folder { pack(&path)? } else { read(&path, MAX_BYTES)? };
        let main = if is_folder { main_file(&path) } else { Some(path.clone()) };
        let home = path.parent().filter(|_| is_main(&path)).unwrap_or(&path);
        let own_name = home.file_name().unwrap_or_default().to_string_lossy();
        let own_name = if home.is_dir() { &own_name } else { without_extension(&own_name) };
        // Never the owner that a skill claims: it could claim anyone's.
        let holder = home.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        let owner = names.owner.clone().or_else(|| slug(&holder)).context("its place gives no owner; use --owner")?;
        let skill =
            names.skill.clone().or_else(|| slug(own_name)).context("its name has no ASCII letter; use --skill")?;
        let declared = || registry_version(&path).or_else(|| frontmatter_version(&files::read_text(&main?).ok()?));
        let hashed = || format!("sha256-{:.12}", hex::encode(Sha256::digest(&archive)));
        let version = names.version.clone().or_else(declared).unwrap_or_else(hashed);
        let is_markdown = !is_folder && names_markdown(&path.to_string_lossy());
        let media_type = if is_markdown { "text/markdown" } else { "application/octet-stream" };
        Ok(Self { owner, skill, version, archive, media_type })
    }

    pub(crate) fn label(&self) -> String {
        format!("{}/{}@{}", self.owner, self.skill, self.version)
    }
}

/// Whether a skill has Git metadata, which is no part of a release and changes with every fetch.
pub(crate) fn is_checkout(skill: &Path) -> bool {
    skill.join(".git/HEAD").is_file()
}

fn parse_name(name: &str) -> Result<String, &'static str> {
    let valid = parse_version(name).ok().filter(|name| !name.contains('+'));
    valid.map(|name| name.to_ascii_lowercase()).ok_or("expected up to 100 ASCII letters, digits and `._-`")
}

fn parse_version(version: &str) -> Result<String, &'static str> {
    let valid = version.len() <= 100
        && version.starts_with(|c: char| c.is_ascii_alphanumeric())
        && version.chars().all(|c| c.is_ascii_alphanumeric() || "._+-".contains(c));
    valid.then(|| version.to_owned()).ok_or("expected up to 100 ASCII letters, digits and `._+-`")
}

fn slug(name: &str) -> Option<String> {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c)).filter(|word| !word.is_empty());
    parse_name(words.collect::<Vec<_>>().join("-").trim_start_matches(['.', '_', '-'])).ok()
}

fn without_extension(name: &str) -> &str {
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    stem.strip_suffix(".tar").unwrap_or(stem)
}

fn is_main(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    (name.eq_ignore_ascii_case("skill.md") || name.eq_ignore_ascii_case("skills.md")) && path.is_file()
}

fn main_file(folder: &Path) -> Option<std::path::PathBuf> {
    fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path()).filter(|path| is_main(path)).min()
}

/// The version in a registry's record or a plugin's manifest.
fn registry_version(folder: &Path) -> Option<String> {
    ["_meta.json", ".claude-plugin/plugin.json"].iter().find_map(|name| {
        let path = Some(folder.join(name)).filter(|path| path.is_file())?;
        let record: serde_json::Value = serde_json::from_str(&files::read_text(&path).ok()?).ok()?;
        parse_version(record.get("version").or(record.pointer("/latest/version"))?.as_str()?).ok()
    })
}

/// `version`, at the top of the frontmatter or directly under `metadata`.
fn frontmatter_version(text: &str) -> Option<String> {
    let field = |key| skillaudit_core::frontmatter_field(text.as_bytes(), key);
    parse_version(&field("version").or_else(|| field("metadata.version"))?.1).ok()
}

/// A plain tar in name order, with no times, owners or permissions. A compressor's output would change with its version.
fn pack(folder: &Path) -> anyhow::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    append_folder(&mut archive, folder, Path::new(""), 0)?;
    Ok(archive.into_inner()?)
}

fn append_folder(archive: &mut tar::Builder<Vec<u8>>, root: &Path, inside: &Path, depth: usize) -> anyhow::Result<()> {
    ensure!(depth <= MAX_DEPTH, "its folders are nested more than {MAX_DEPTH} deep");
    let entries = fs::read_dir(root.join(inside)).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let mut entries = entries.with_context(|| format!("cannot read {}", root.join(inside).display()))?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let (name, kind) = (inside.join(entry.file_name()), entry.file_type()?);
        let mut header = Header::new_gnu();
        header.set_mode(0o644);
        header.set_size(0);
        if kind.is_dir() {
            if !(name == Path::new(".git") && is_checkout(root)) {
                append_folder(archive, root, &name, depth + 1)?;
            }
        } else if kind.is_symlink() {
            // The link itself: what it points to may be anything of the sender's.
            header.set_entry_type(EntryType::Symlink);
            archive.append_link(&mut header, &name, fs::read_link(entry.path())?)?;
        } else if kind.is_file() {
            let bytes = read(&entry.path(), MAX_BYTES.saturating_sub(archive.get_ref().len() as u64))?;
            header.set_size(bytes.len() as u64);
            archive.append_data(&mut header, &name, bytes.as_slice())?;
        } else {
            bail!("{} is a pipe, socket or device", name.display());
        }
    }
    Ok(())
}

fn read(path: &Path, most: u64) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(most + 1).read_to_end(&mut bytes));
    read.with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(bytes.len() as u64 <= most, "it is larger than {} MiB", MAX_BYTES >> 20);
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_declared_version_is_the_skills_own() {
        let version = |frontmatter: &str| frontmatter_version(&format!("---\n{frontmatter}\n---\nversion: 9"));
        assert_eq!(version("name: a\nversion: \"1.2.0\" # stable").as_deref(), Some("1.2.0"));
        assert_eq!(version("metadata:\n  tool:\n    version: 3\n  version: '1.0'").as_deref(), Some("1.0"));
        assert_eq!(version("metadata:\n  a: b\nrequires:\n  version: 3"), None);
        assert_eq!(version("metadata: {version: 1.10}").as_deref(), Some("1.10"));
        assert_eq!(version("version: ../../1?a=b"), None);
    }

    #[test]
    fn a_folders_name_becomes_one_that_the_service_takes() {
        assert_eq!(slug("Tide Times (v2)").as_deref(), Some("tide-times-v2"));
        assert_eq!(slug(".claude").as_deref(), Some("claude"));
        assert_eq!(slug("潮汐"), None);
    }
}
