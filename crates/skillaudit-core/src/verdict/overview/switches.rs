//! The settings by which someone who installs a skill can make it safer: a trial mode, or a step that is on by default.

use std::sync::LazyLock;

use memchr::memmem;

use super::values::is_upkeep;
use crate::bundle::FileKind;
use crate::knowledge::{Lists, words};
use crate::rules::Skill;
use crate::span::Span;

/// The topics of the claims, which are followed by the switch as it is written.
pub(super) const TRIAL: &str = "trial: ";
pub(super) const AUTOMATIC: &str = "automatic: ";

const MOST_OF_A_KIND: usize = 3;
/// Only this many bytes of each file are read.
const MOST_READ: usize = 64 << 10;
const LONGEST_NAME: usize = 32;

static WORDS: LazyLock<Lists> = LazyLock::new(|| Lists::read(include_str!("../../../data/overview/switches.txt")));

pub(super) fn all(skill: &Skill<'_>) -> Vec<(String, Span)> {
    let mut found: Vec<(String, Span)> = Vec::new();
    let mut keep = |kind: &str, switch: &str, span: Span| {
        let value = format!("{kind}{switch}");
        let alike = || found.iter().filter(|(known, _)| known.starts_with(kind));
        if alike().count() < MOST_OF_A_KIND && alike().all(|(known, _)| *known != value) {
            found.push((value, span));
        }
    };
    for (id, file) in skill.bundle.iter() {
        let text = &file.text[..file.text.floor_char_boundary(MOST_READ)];
        let is_manual = skill.is_in_manual(Span::new(id, 0..0));
        if is_manual {
            for at in memmem::find_iter(text.as_bytes(), "--") {
                trial(&text[at..]).into_iter().for_each(|flag| keep(TRIAL, flag, Span::new(id, at..at)));
            }
        }
        if is_manual || (file.kind == FileKind::Data && !is_upkeep(&file.path)) {
            let starts = memmem::find_iter(text.as_bytes(), "auto");
            for at in starts.filter(|&at| !text[..at].ends_with(is_in_name)) {
                automatic(&text[at..]).into_iter().for_each(|key| keep(AUTOMATIC, key, Span::new(id, at..at)));
            }
        }
    }
    found
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_')
}

fn name(text: &str) -> &str {
    &text[..text.bytes().take(LONGEST_NAME).take_while(|&byte| is_in_name(byte.into())).count()]
}

/// `--dry-run`, or `--network testnet`.
fn trial(text: &str) -> Option<&str> {
    let flag = Some(name(text)).filter(|flag| flag[2..].starts_with(char::is_alphabetic))?;
    if WORDS.has("trial flag", flag) {
        return Some(flag);
    }
    let value = name(text[flag.len()..].strip_prefix([' ', '='])?);
    WORDS.has("trial value", value).then(|| &text[..flag.len() + 1 + value.len()])
}

/// `auto_install: true`, or `autoFix` with `enabled: true` beneath it.
fn automatic(text: &str) -> Option<&str> {
    let key = name(text);
    let (_, step) = words(key).nth(1)?;
    let after = text[key.len()..].trim_start_matches('"').trim_start_matches(' ').strip_prefix([':', '='])?;
    let after = &after[..after.floor_char_boundary(2 * LONGEST_NAME)];
    let is_on = words(after).map(|(_, word)| word).find(|word| word != "enabled").is_some_and(|word| word == "true");
    (is_on && WORDS.has("step", &step)).then_some(key)
}
