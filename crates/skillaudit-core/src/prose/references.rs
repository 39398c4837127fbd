//! Which of a skill's files its instructions lead to.

use rustc_hash::FxHashMap;

use crate::bundle::{Bundle, FileKind};
use crate::span::{FileId, Span};

/// For each file, the place that first names it on a path from the main instructions.
pub(super) fn first_mentions(bundle: &Bundle) -> Vec<Option<Span>> {
    let mut mentions = vec![None; bundle.files.len()];
    let mut by_name: FxHashMap<&str, Vec<FileId>> = FxHashMap::default();
    let mut waiting = Vec::new();
    for (id, file) in bundle.iter() {
        if Some(id) == bundle.main || is_loaded_by_name(&file.path) {
            mentions[id.0 as usize] = Some(Span::new(id, 0..0));
            waiting.push(id);
            continue;
        }
        // Naming a container leads to all that it holds.
        for part in file.path.split("!/") {
            by_name.entry(part.rsplit('/').next().unwrap_or(part)).or_default().push(id);
        }
    }
    while let Some(id) = waiting.pop().filter(|_| !by_name.is_empty()) {
        let text = &bundle.file(id).text;
        let mut end = 0;
        for mark in memchr::memchr2_iter(b'.', b'/', text.as_bytes()) {
            if mark < end {
                continue;
            }
            let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'-');
            let stem = if text.as_bytes()[mark] == b'/' {
                0
            } else {
                1 + text.as_bytes()[..mark].iter().rev().take_while(is_name).count()
            };
            end = mark + 1 + text.as_bytes()[mark + 1..].iter().take_while(is_name).count();
            let start = mark + 1 - stem;
            let name = text[start..end].trim_end_matches('.');
            for named in by_name.remove(name).unwrap_or_default() {
                if mentions[named.0 as usize].is_none() {
                    mentions[named.0 as usize] = Some(Span::new(id, start..start + name.len()));
                    if matches!(bundle.file(named).kind, FileKind::Markdown | FileKind::Text) {
                        waiting.push(named);
                    }
                }
            }
        }
    }
    mentions
}

/// Files that an agent reads into its prompt without being pointed to them.
fn is_loaded_by_name(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let name = path.rsplit('/').next().unwrap_or_default();
    matches!(
        name,
        "skill.md" | "claude.md" | "agents.md" | "gemini.md" | "soul.md" | "boot.md" | "heartbeat.md" | "hook.md"
    ) || (name.ends_with(".md")
        && path.split('/').any(|folder| matches!(folder, "commands" | "agents" | "output-styles")))
}
