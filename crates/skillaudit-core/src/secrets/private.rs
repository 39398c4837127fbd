//! The keys in a user's own settings. They have any form, so they are known by where they stand, and are then struck
//! from wherever the audit repeats them.

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashSet;
use serde_json::Value;
use skillaudit_model::{Audit, Material};

use super::shape::is_random;

/// How the word before a key ends: a flag, a variable, a header, a scheme or a query's field.
const CUES: [&str; 15] = [
    "key",
    "tok",
    "token",
    "secret",
    "pass",
    "password",
    "passwd",
    "pwd",
    "_pat",
    "-p",
    "auth",
    "authorization",
    "bearer",
    "basic",
    "credentials",
];
/// An excerpt may cut a key, so any piece this long counts.
const PIECE: usize = 12;

pub(crate) fn strike(settings: &str, audit: &mut Audit, materials: &mut [Material]) {
    // As in `mask`, a long key keeps its start, so that one can be told from another.
    let hidden = keys(settings).into_iter().map(|key| &key.as_bytes()[if key.len() >= 20 { 4 } else { 0 }..]);
    let pieces: Vec<&[u8]> = hidden.flat_map(|key| key.windows(PIECE.min(key.len()))).collect();
    let Some(pieces) = AhoCorasick::new(&pieces).ok().filter(|_| !pieces.is_empty()) else { return };
    materials.iter_mut().for_each(|material| strike_text(&pieces, &mut material.text));
    let struck = serde_json::to_value(&*audit).and_then(|mut fields| {
        strike_value(&pieces, &mut fields);
        (fields["path"], fields["digest"]) = (audit.path.clone().into(), audit.digest.clone().into());
        serde_json::from_value(fields)
    });
    *audit = struck.unwrap_or_else(|_| Audit::failed(&audit.path, "its keys could not be masked"));
}

fn keys(text: &str) -> Vec<&str> {
    let words = || text.split(|c: char| !c.is_ascii_alphanumeric() && !"_-+.~".contains(c)).filter(|it| !it.is_empty());
    let labels: FxHashSet<&str> = words().filter(|word| word.contains('.')).flat_map(|it| it.split('.')).collect();
    let (mut keys, mut previous, mut read_to) = (Vec::new(), "", 0);
    for word in words() {
        let start = word.as_ptr() as usize - text.as_ptr() as usize;
        let (gap, after) = (&text[read_to..start], &text[start + word.len()..]);
        let cue = previous.to_ascii_lowercase();
        let is_cued = CUES.iter().any(|ending| cue.ends_with(ending)) && !gap.contains(['$', '{', '}', ']']);
        let is_commit = word.len() == 40 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_in_address = matches!(gap, "/" | "=") && word.len() >= 20 && is_random(word) && !is_commit;
        // A host or a file's name must stay, or a false cue could hide it. Only a web token has dots too.
        let is_name = word.starts_with('-')
            || word.contains('.') && (!word.starts_with("eyJ") || word.len() < 80)
            || word.contains('_') && !word.contains(char::is_lowercase)
            || after.starts_with("\":");
        let is_opaque = word.len() >= 8 && (word.contains(|c: char| c.is_ascii_digit()) || is_random(word));
        if (is_cued || is_in_address) && is_opaque && !is_name && !labels.contains(word) {
            keys.push(word);
        }
        (previous, read_to) = (word, start + word.len());
    }
    keys
}

fn strike_value(pieces: &AhoCorasick, value: &mut Value) {
    match value {
        Value::String(text) => strike_text(pieces, text),
        Value::Array(items) => items.iter_mut().for_each(|item| strike_value(pieces, item)),
        Value::Object(fields) => fields.values_mut().for_each(|field| strike_value(pieces, field)),
        _ => {}
    }
}

/// The length stays, since findings point into their excerpts.
fn strike_text(pieces: &AhoCorasick, text: &mut String) {
    for found in pieces.find_overlapping_iter(text.as_str()).collect::<Vec<_>>() {
        text.replace_range(found.range(), &"*".repeat(found.len()));
    }
}
