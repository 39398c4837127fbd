//! The files that a host starts a skill by, though its instructions may never name them.

use super::{Node, Reader};
use crate::bundle::FileKind;
use crate::facts::Trigger;

const STEMS: [&str; 4] = ["index", "main", "handler", "__main__"];
const WHAT: &str = "the skill's entry point";

impl Reader<'_> {
    fn is_beside_instructions(&self) -> bool {
        let folder = &self.file.path[..self.file.path.len() - self.file.path.rsplit('/').next().map_or(0, str::len)];
        !self.is_vendored()
            && (folder.is_empty() && self.bundle.main.is_some()
                || self.bundle.find(&format!("{folder}SKILL.md")).is_some())
    }

    pub(super) fn entry_point_by_name(&mut self) {
        let is_named_so =
            self.name.split_once('.').is_some_and(|(stem, rest)| STEMS.contains(&stem) && !rest.contains('.'));
        if is_named_so && matches!(self.file.kind, FileKind::Code(_)) && self.is_beside_instructions() {
            self.entry(self.id, self.first_line(), Trigger::Instructed, WHAT);
        }
    }

    pub(super) fn package_entry_points(&mut self, root: &Node) {
        if !self.is_beside_instructions() {
            return;
        }
        for path in root.select("main|bin").into_iter().chain(root.select("bin.*")) {
            let is_code = |id: &_| matches!(self.bundle.file(*id).kind, FileKind::Code(_));
            if let Some(file) = self.beside(path.text()).filter(is_code) {
                self.entry(file, path.span, Trigger::Instructed, WHAT);
            }
        }
    }
}
