//! Tells the steps that install a skill from its work. They are done beforehand, so they get no power and raise no question.
//!
//! The author chooses the headings, and can only lose power by them.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use skillaudit_model::{Audit, Place, Power};

use crate::confine::knowledge::{is_listed, list};
use crate::files;

/// A power with this many places may have more, which the sheet does not keep.
const MOST_PLACES: usize = 3;

pub(super) struct SetUp<'a> {
    audit: &'a Audit,
    folder: Option<PathBuf>,
    /// Where a program is run that only sets a machine up.
    installers: HashSet<(&'a str, u32)>,
    /// By file, whether each line stands under a heading about setting up.
    lines: RefCell<HashMap<String, Vec<bool>>>,
}

impl<'a> SetUp<'a> {
    pub(super) fn of(audit: &'a Audit, folder: Option<PathBuf>) -> Self {
        let installers = audit.authority.runs.iter().filter(|power| is_listed("set-up", &power.value));
        let installers = installers.flat_map(|power| &power.places).map(|it| (it.file.as_str(), it.line)).collect();
        Self { audit, folder, installers, lines: RefCell::default() }
    }

    /// Whether the power is used for nothing else.
    pub(super) fn is_all_of(&self, power: &Power) -> bool {
        power.places.len() < MOST_PLACES && self.is_start_of(power)
    }

    /// Whether it is used for nothing else in the places that the sheet keeps.
    pub(super) fn is_start_of(&self, power: &Power) -> bool {
        !power.places.is_empty() && power.places.iter().all(|place| self.holds(place))
    }

    fn holds(&self, Place { file, line }: &Place) -> bool {
        let name = file.rsplit('/').next().unwrap_or(file).to_lowercase();
        if self.installers.contains(&(file.as_str(), *line))
            || list("set-up-files").any(|start| name.starts_with(start))
        {
            return true;
        }
        let mut lines = self.lines.borrow_mut();
        let lines =
            lines.entry(file.clone()).or_insert_with(|| self.read(file).map(|it| marked(&it)).unwrap_or_default());
        lines.get((*line as usize).wrapping_sub(1)) == Some(&true)
    }

    /// Only a plain file that the audit read as Markdown.
    fn read(&self, file: &str) -> Option<String> {
        self.audit.coverage.files.iter().find(|it| it.path == file && it.kind == "markdown")?;
        let path = self.folder.as_ref()?.join(Path::new(file));
        path.symlink_metadata().ok().filter(|it| it.is_file()).and_then(|_| files::read_text(&path).ok())
    }
}

/// For each line, whether it is in a section about setting up. The title is no section.
fn marked(text: &str) -> Vec<bool> {
    let (mut section, mut is_fenced) = (None, false);
    let mark = |line: &str| {
        is_fenced ^= ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
        let level = line.bytes().take_while(|byte| *byte == b'#').count();
        if level > 0 && !is_fenced && section.is_none_or(|outer| level <= outer) {
            let title = line.to_lowercase().replace("set up", "setup");
            let mut words = title.split(|c: char| !c.is_alphanumeric());
            let is_about = words.any(|word| {
                list("set-up-headings").any(|it| if it.is_ascii() { word == it } else { word.contains(it) })
            });
            section = (is_about && level > 1).then_some(level);
        }
        section.is_some()
    };
    text.lines().map(mark).collect()
}
