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

/// The line of a top-level key, and its value if that stands on the same line.
pub fn field(file: &Path, key: &str) -> Option<(u32, String)> {
    let mut head = Vec::new();
    File::open(file).ok()?.take(HEADER_BYTES).read_to_end(&mut head).ok()?;
    let (text, ..) = encoding_rs::UTF_8.decode(&head);
    let mut lines = (1..).zip(text.lines()).skip_while(|(_, line)| line.trim().is_empty());
    lines.next().filter(|(_, line)| line.trim() == "---")?;
    lines.take_while(|(_, line)| line.trim_end() != "---").find_map(|(number, line)| {
        let (name, value) = line.split_once(':')?;
        let unquoted = |text: &str| text.trim_end().trim_matches(['"', '\'']).to_owned();
        (unquoted(name) == key).then(|| (number, unquoted(value.split(" #").next().unwrap_or_default().trim_start())))
    })
}
