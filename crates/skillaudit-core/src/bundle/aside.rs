//! What tools leave in a skill: Git's metadata and the Finder's attribute files.
//! It is left out of the audit and the digest, unless the skill refers to it.

use aho_corasick::AhoCorasick;
use memchr::memmem;

use super::entry::{Entry, shown};
use super::layout::file_name;
use super::source::Shipment;

pub(super) const GIT_NOTE: &str = "Git's own metadata is left out, except for files in it that the skill refers to";
const FINDER_NOTE: &str = "an attribute file of the macOS Finder, left out because the skill does not refer to it";
const APPLE_DOUBLE: &[u8] = b"\0\x05\x16\x07";
/// References are followed from file to file this many times; then all that remains is read.
const MAX_ROUNDS: usize = 8;

/// Takes the metadata out of entries that are already in memory.
pub(super) fn leave_out(shipment: &mut Shipment) {
    let is_noted = shipment.notes.iter().any(|note| note.file == ".git");
    let has_git = !is_noted && shipment.entries.iter().any(|entry| entry.name == b".git/HEAD");
    let is_git = |entry: &mut Entry| entry.trick.is_none() && has_git && entry.name.starts_with(b".git/");
    let git: Vec<Entry> = shipment.entries.extract_if(.., is_git).collect();
    let is_litter = |entry: &mut Entry| {
        entry.trick.is_none()
            && entry.bytes().starts_with(APPLE_DOUBLE)
            && file_name(&shown(&entry.name)).starts_with("._")
    };
    let litter: Vec<Entry> = shipment.entries.extract_if(.., is_litter).collect();
    let named = |entries: Vec<Entry>| entries.into_iter().map(|entry| (entry.name.clone(), entry)).collect();
    for name in admit(shipment, named(litter), |entry| entry) {
        shipment.note(&shown(&name), FINDER_NOTE);
    }
    if has_git {
        if mentions_git(&shipment.entries) {
            admit(shipment, named(git), |entry| entry);
        }
        shipment.note(".git", GIT_NOTE);
    }
}

pub(super) fn mentions_git(entries: &[Entry]) -> bool {
    let finder = memmem::Finder::new(".git");
    entries.iter().any(|entry| {
        let text = words(entry);
        finder.find_iter(&text).any(|at| !text.get(at + 4).is_some_and(u8::is_ascii_alphanumeric))
    })
}

/// Moves the candidates that the skill refers to into the shipment, and returns the names of the rest.
pub(super) fn admit<T>(
    shipment: &mut Shipment,
    mut candidates: Vec<(Vec<u8>, T)>,
    mut read: impl FnMut(T) -> Entry,
) -> Vec<Vec<u8>> {
    let mut searched = 0;
    for round in 0..=MAX_ROUNDS {
        if candidates.is_empty() || searched == shipment.entries.len() {
            break;
        }
        let handles = AhoCorasick::new(candidates.iter().map(|(name, _)| handle(name)));
        let mut is_named = vec![round == MAX_ROUNDS || handles.is_err(); candidates.len()];
        for (entry, handles) in shipment.entries[searched..].iter().zip(handles.iter().cycle()) {
            for found in handles.find_overlapping_iter(&*words(entry)) {
                is_named[found.pattern()] = true;
            }
        }
        searched = shipment.entries.len();
        let mut is_named = is_named.into_iter();
        let admitted = candidates.extract_if(.., |_| is_named.next() == Some(true));
        shipment.entries.extend(admitted.map(|(_, candidate)| read(candidate)));
    }
    candidates.into_iter().map(|(name, _)| name).collect()
}

/// What a reference to a file must contain: the whole path for Git's own files, the name for any other.
fn handle(path: &[u8]) -> &[u8] {
    let text = std::str::from_utf8(path).unwrap_or_default();
    let name = file_name(text);
    let is_gits = match text.split('/').collect::<Vec<_>>()[..] {
        [".git", "hooks", _] => name.ends_with(".sample"),
        [".git", "objects", ..] => name.starts_with("pack-") || !name.contains('.'),
        [".git", "refs" | "logs" | "info" | "modules" | "worktrees" | "lfs", ..] => {
            crate::lang::Language::from_name(&super::layout::extension(name)).is_none()
        }
        [".git", "config" | "description" | "index" | "packed-refs" | "shallow" | "COMMIT_EDITMSG"] => true,
        [".git", _] => name.ends_with("HEAD"),
        _ => false,
    };
    if is_gits || name.is_empty() { path } else { name.as_bytes() }
}

/// An entry's text in UTF-8, or the target of a link.
fn words(entry: &Entry) -> std::borrow::Cow<'_, [u8]> {
    match (&entry.body, crate::text::decode(entry.bytes())) {
        (super::entry::Body::Link(target), _) => target.into(),
        (_, Some(std::borrow::Cow::Owned(text))) => text.into_bytes().into(),
        _ => entry.bytes().into(),
    }
}
