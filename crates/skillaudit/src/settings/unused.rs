//! Notices a settings file in the tree under audit, whose owner may expect it to count.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use skillaudit_model::Audit;

use super::FILE_NAME;
use crate::notices::Notices;

pub struct UnusedSettings {
    used: Vec<PathBuf>,
    searched: HashSet<PathBuf>,
    found: Option<PathBuf>,
    notices: Notices,
}

impl UnusedSettings {
    pub(super) fn beside(used: &[PathBuf], notices: Notices) -> Self {
        Self {
            used: used.iter().filter_map(|path| path.canonicalize().ok()).collect(),
            searched: HashSet::new(),
            found: None,
            notices,
        }
    }

    /// Looks in the skill and in the folders that its path leads through.
    pub fn look_around(&mut self, audit: &Audit) {
        if self.found.is_some() {
            return;
        }
        let is_unused = |path: &PathBuf| path.canonicalize().ok().is_none_or(|path| !self.used.contains(&path));
        let shipped = audit.coverage.files.iter().filter(|file| file.path.rsplit('/').next() == Some(FILE_NAME));
        let shipped = shipped.map(|file| Path::new(&audit.path).join(&file.path));
        let folders = Path::new(&audit.path).ancestors().skip(1).filter(|_| audit.source.is_none());
        let folders = folders.take_while(|folder| self.searched.insert(folder.to_path_buf()));
        let above = folders.map(|folder| folder.join(FILE_NAME)).filter(|path| path.is_file());
        self.found = shipped.chain(above).find(is_unused);
    }

    pub fn mention(self) {
        if let Some(path) = self.found {
            let path = path.strip_prefix(".").unwrap_or(&path).display();
            self.notices.note(format_args!(
                "{path} was not used, since settings never come unasked from the tree under audit; \
                 if you trust it, pass --config {path}"
            ));
        }
    }
}
