//! What the templates call.

use skillaudit_model::printable;

pub(super) use crate::http::lookup::{address, audit_page};
use crate::store::{Need, Release};

/// The most characters of a skill's text that a list shows.
const EXCERPT: usize = 240;

/// A skill's or a caller's text, short and with nothing invisible in it. The template escapes it.
pub(super) fn shown(text: &str) -> String {
    match text.char_indices().nth(EXCERPT) {
        Some((end, _)) => format!("{}…", printable(&text[..end])),
        None => whole(text),
    }
}

pub(super) fn whole(text: &str) -> String {
    printable(text).into_owned()
}

/// A summary without the author's words that open it, which would crowd the cause out of a list.
pub(super) fn gist(summary: &str) -> &str {
    let quoted = summary.strip_prefix("In its author's words: “").and_then(|rest| rest.split_once("” "));
    quoted.map_or(summary, |(_, rest)| rest)
}

/// A text's stretches, each with whether it stands between backticks.
pub(super) fn stretches(text: &str) -> Vec<(String, bool)> {
    shown(text).split('`').map(str::to_owned).zip([false, true].into_iter().cycle()).collect()
}

/// The date of an RFC 3339 time.
pub(super) fn day(time: &str) -> &str {
    time.split('T').next().unwrap_or_default()
}

/// The date and minute of an RFC 3339 time.
pub(super) fn minute(time: &str) -> String {
    format!("{time:.16}").replace('T', " ")
}

pub(super) fn count(number: impl ToString, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// Where a list leads: to a version's case for those at the desk, and otherwise to its audit.
pub(super) fn link(release: &Release, at_desk: &bool) -> String {
    if *at_desk { format!("/desk/audits/{}", release.id) } else { audit_page(release) }
}

pub(super) fn heading(need: &Need) -> &'static str {
    match need {
        Need::Appeal => "Appealed by its owner",
        Need::Return => "Back after a block or a takedown",
        Need::Suspect => "Shares something rare with blocked skills",
        Need::Disputed => "Disputed by a model",
        Need::Block => "Blocked by the audit",
        Need::Review => "Sent to review by the audit",
        Need::Error => "Could not be audited",
    }
}
