//! A glance at a skill's header, for when a whole audit would be too slow or has no place to give.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

const HEADER_BYTES: u64 = 16 << 10;

/// A skill's `SKILL.md` in any of its spellings, or the skill itself if it is a lone file.
pub fn main_file(skill: &Path) -> Option<PathBuf> {
    let is_main = |path: &PathBuf| matches!(super::name_of(path).to_lowercase().as_str(), "skill.md" | "skills.md");
    let usual = [skill.join("SKILL.md"), skill.to_owned()].into_iter().find(|path| path.is_file());
    usual.or_else(|| {
        std::fs::read_dir(skill).ok()?.flatten().map(|entry| entry.path()).filter(is_main).find(|path| path.is_file())
    })
}

/// The line of a top-level key, and its value.
pub fn field(file: &Path, key: &str) -> Option<(u32, String)> {
    let mut head = Vec::new();
    File::open(file).ok()?.take(HEADER_BYTES).read_to_end(&mut head).ok()?;
    skillaudit_core::frontmatter_field(&head, key)
}
