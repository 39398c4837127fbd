//! Random words that closely follow a hint of a credential. That is reason to mask one, and none to report it.

use super::shape::{LISTS, is_issued, is_placeholder};
use super::{Evidence, Secret};
use crate::knowledge::Marks;

/// How far back a hint may stand.
const REACH: usize = 40;

static CUES: Marks = Marks::new(LISTS, "cue");

/// Whether the text ends in a flag that programs take a login with, as `-p`, `-su name:` and `-U name%`.
fn ends_in_flag(before: &str) -> bool {
    let mut words = before.rsplit(' ');
    let user = words.next().unwrap_or_default().trim_matches(['"', '\'']);
    let is_flag = |word: &str| {
        word.starts_with('-')
            && (word.len() <= 4 && word.ends_with(['u', 'U', 'p', 'P', 'k', 'w', 'a']) || word.ends_with("user"))
    };
    user == "-p" || (user.is_empty() || user.ends_with([':', '%'])) && words.next().is_some_and(is_flag)
}

/// Whether a name with a hint in it comes just before, with at most a scheme such as `Bot` between them.
fn ends_in_name(before: &str) -> bool {
    let before = before.to_ascii_lowercase().replace("%20", " ").replace("%3d", "=");
    let is_sign = |c: char| " :=\"'\\".contains(c);
    let mut words = before.split(|c: char| is_sign(c) || "?&;/".contains(c)).filter(|word| !word.is_empty()).rev();
    let has_cue = |word: &str| CUES.iter().any(|cue| word.ends_with(cue));
    // Any cookie may be the session, and a login is a pair.
    let is_listed = before.contains("cookie") && before.ends_with('=') || before.contains("auth=(");
    before.ends_with(is_sign)
        && (is_listed || words.next().is_some_and(has_cue) || words.next() == Some("authorization"))
}

pub(super) fn after_cue(text: &str, start: usize, end: usize) -> Option<Secret> {
    let before = text[text.ceil_char_boundary(start.saturating_sub(REACH))..start].rsplit('\n').next()?;
    let after = text[end..].trim_start_matches(['"', '\'']);
    let is_login = before.ends_with("://") && after.starts_with(':');
    let is_cued = is_login || after.starts_with(" | sudo -S") || ends_in_flag(before) || ends_in_name(before);
    let word = &text[start..end];
    // What goes on as a host or a path is a name, however odd.
    let is_whole =
        !after.starts_with('/') && !after.strip_prefix('.').is_some_and(|it| it.starts_with(char::is_alphabetic));
    // On a blockchain a token is a public address.
    let is_address = word.starts_with("0x") && word.len() == 42;
    (is_cued && is_whole && !is_address && is_issued(word) && !is_placeholder(word)).then_some(Secret {
        range: start..end,
        kind: "a key or token",
        evidence: Evidence::Placed,
    })
}
