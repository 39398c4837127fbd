//! OSV's data dumps, read in place.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use zip::ZipArchive;

use super::Matches;
use super::record::{Name, Record, Release, nullable};
use crate::engines::{Failure, lock, user_file};

const MAX_RECORD_BYTES: u64 = 32 << 20;

pub(super) struct Database {
    pub(super) path: PathBuf,
    shelves: Vec<Shelf>,
}

/// One zip or loose record. It is indexed when a skill first needs it; only the index stays in memory.
struct Shelf {
    path: PathBuf,
    index: OnceLock<Result<Index, Failure>>,
}

struct Index {
    zip: Option<Mutex<ZipArchive<BufReader<File>>>>,
    entries: HashMap<Name, Vec<usize>>,
    ecosystems: HashSet<String>,
}

/// The part of a record that the index needs.
#[derive(Deserialize)]
struct Heading {
    #[serde(rename = "id")]
    _id: serde::de::IgnoredAny,
    #[serde(default, deserialize_with = "nullable")]
    affected: Vec<Mention>,
}

#[derive(Deserialize)]
struct Mention {
    package: Option<Name>,
}

impl Database {
    pub(super) fn open(path: &Path) -> Result<Self, Failure> {
        let files = user_file::find(path, &["zip", "json"])?;
        let shelves = files.into_iter().map(|path| Shelf { path, index: OnceLock::new() }).collect();
        Ok(Self { path: path.to_owned(), shelves })
    }

    /// Changes when a dump is replaced by another of a different size, without reading hundreds of megabytes.
    pub(super) fn edition(&self) -> u64 {
        self.shelves.iter().filter_map(|shelf| shelf.path.metadata().ok()).map(|file| file.len()).sum()
    }

    pub(super) fn look_up(&self, releases: &[Release], matches: &mut Matches) -> Result<(), Failure> {
        let mut uncovered: Vec<&str> = releases.iter().map(|release| release.package.ecosystem.as_str()).collect();
        uncovered.dedup();
        let names: Vec<Name> = releases.iter().map(|release| release.package.canonical()).collect();
        for shelf in &self.shelves {
            let index = shelf.index.get_or_init(|| Index::build(&shelf.path)).as_ref().map_err(Failure::clone)?;
            uncovered.retain(|&ecosystem| !index.ecosystems.contains(ecosystem));
            for ((release, name), found) in releases.iter().zip(&names).zip(matches.iter_mut()) {
                for &entry in index.entries.get(name).into_iter().flatten() {
                    let record: Record = index.read(&shelf.path, entry)?;
                    if record.affects(release) {
                        found.push(Arc::new(record));
                    }
                }
            }
        }
        if uncovered.is_empty() {
            return Ok(());
        }
        let (missing, path) = (uncovered.join(" or "), self.path.display());
        Err(Failure::new(format!("there is no {missing} record in {path}, so those packages were not checked")))
    }
}

impl Index {
    fn build(path: &Path) -> Result<Self, Failure> {
        let mut index = Self { zip: None, entries: HashMap::new(), ecosystems: HashSet::new() };
        let mut records = vec![0];
        if !user_file::has_extension(path, "json") {
            let file = File::open(path).map_err(|error| user_file::unreadable(path, error))?;
            let zip = ZipArchive::new(BufReader::new(file)).map_err(|error| user_file::unreadable(path, error))?;
            let is_record = |name: &[u8]| name.ends_with(b".json") && !name.starts_with(b"__MACOSX/");
            records = zip.file_names_raw().enumerate().filter(|(_, name)| is_record(name)).map(|(at, _)| at).collect();
            index.zip = Some(Mutex::new(zip));
        }
        for entry in records {
            let heading: Heading = index.read(path, entry)?;
            for package in heading.affected.into_iter().filter_map(|mention| mention.package) {
                let entries = index.entries.entry(package.canonical()).or_default();
                if entries.last() != Some(&entry) {
                    entries.push(entry);
                }
                index.ecosystems.insert(package.ecosystem);
            }
        }
        Ok(index)
    }

    fn read<T: DeserializeOwned>(&self, path: &Path, entry: usize) -> Result<T, Failure> {
        let (name, text) = match &self.zip {
            None => (String::new(), user_file::read_text(path)),
            Some(zip) => {
                let mut zip = lock(zip);
                let member = zip.by_index(entry).map_err(|error| user_file::unreadable(path, error))?;
                let name = format!("!/{}", String::from_utf8_lossy(member.name_raw()));
                (name, std::io::read_to_string(member.take(MAX_RECORD_BYTES)))
            }
        };
        let text = text.map_err(|error| user_file::unreadable(path, error))?;
        serde_json::from_str(&text)
            .map_err(|error| Failure::new(format!("{}{name} is not an OSV record: {error}", path.display())))
    }
}
