//! Answers on disk, one file for each request. A damaged or outdated entry is a miss.

use std::io::{self, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

pub(super) struct Cache {
    pub(super) folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    version: u32,
    answer: String,
}

impl Cache {
    pub(super) fn get(&self, key: &str) -> Option<String> {
        let entry: Entry = serde_json::from_slice(&std::fs::read(self.path(key)).ok()?).ok()?;
        (entry.version == VERSION).then_some(entry.answer)
    }

    pub(super) fn put(&self, key: &str, answer: &str) -> io::Result<()> {
        std::fs::create_dir_all(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&serde_json::to_vec(&Entry { version: VERSION, answer: answer.to_owned() })?)?;
        file.persist(self.path(key))?;
        Ok(())
    }

    fn path(&self, key: &str) -> PathBuf {
        self.folder.join(format!("{key}.json"))
    }
}
