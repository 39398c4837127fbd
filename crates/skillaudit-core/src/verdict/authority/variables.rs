//! Secrets that the instructions or the shipped settings ask for by name.

use rustc_hash::FxHashMap;

use super::context::{Medium, Page};
use super::draft::Drafts;
use super::tokens::Token;
use crate::knowledge::classes;
use crate::knowledge::cues::{self, Cue};

#[derive(Default)]
pub(super) struct Required<'a> {
    /// Whether each name that was met is a secret's.
    names: FxHashMap<&'a str, bool>,
}

impl<'a> Required<'a> {
    pub(super) fn record(&mut self, page: &Page<'a>, token: &Token<'a>, drafts: &mut Drafts) {
        let name = token.text;
        let may_be_variable = name.contains(|c: char| c == '_' || c.is_ascii_digit()) || name.len() >= 8;
        if !may_be_variable || !*self.names.entry(name).or_insert_with(|| is_secret(name)) {
            return;
        }
        if is_asked_for(page, token) {
            let draft = drafts.live_if(!page.is_only_shown(token.range.start));
            draft.secret(name, classes::of_secret(name), page.span(&token.range));
        }
    }
}

fn is_secret(name: &str) -> bool {
    // `TOKEN_EXPIRED` is about a secret, and `TIDE_TOKEN` is one.
    let last_words = name.rmatch_indices('_').take(3).map(|(at, _)| &name[at + 1..]).chain([name]);
    let ends_in_secret = last_words.enumerate().any(|(count, end)| {
        classes::holds_secret(end) && (count == 0 || !classes::holds_secret(end.rsplit_once('_').map_or("", |it| it.0)))
    });
    let is_plain_word = matches!(name, "PASSWORD" | "CREDENTIAL" | "CREDENTIALS" | "PASSPHRASE");
    classes::holds_secret(name)
        && (ends_in_secret || name.ends_with("_ID") || name.ends_with("_URL"))
        && !(is_plain_word || classes::is_placeholder(name) || classes::is_code(name))
}

fn is_asked_for(page: &Page<'_>, token: &Token<'_>) -> bool {
    let at = token.range.start;
    let (before, after) = (page.before(at), page.after(token.range.end));
    let lead_in = before.trim_end_matches(['"', '\'', '`', '(', '[', ' ', '.', ':']).to_ascii_lowercase();
    let is_exported = ["export", "env", "environ", "environ.get", "setx"].iter().any(|word| lead_in.ends_with(word));
    let starts_line = !before.contains(|c: char| c.is_alphanumeric());
    // What is copied from a command or from another variable is only a name for that.
    let value = after.strip_prefix('=').map(|value| value.trim_start_matches(['"', '\'']));
    let is_given = value.is_some_and(|value| !value.starts_with(['$', '`']));
    let is_key = starts_line && (after.starts_with(':') || after.starts_with("\":"));
    let is_blank =
        before.ends_with(['<', '{', '=', '[', '/']) && !before.ends_with("${") || lead_in.ends_with("bearer");
    match page.medium(at) {
        Medium::Inert => false,
        // A build service holds these.
        _ if after.contains("{{") => false,
        Medium::Script => is_exported && (value.is_none() || is_given),
        _ if is_blank && !is_exported => false,
        Medium::Fence | Medium::Settings => {
            let is_expanded = before.ends_with("${") && page.medium(at) == Medium::Settings;
            let is_listed = starts_line && !after.trim_start().starts_with('=') && !before.ends_with(['$', '{']);
            (is_exported && value.is_none())
                || is_given
                || is_expanded
                || ((is_key || is_listed) && page.lead_cues(at).contains(Cue::NEEDED))
        }
        Medium::Prose => {
            let own = cues::all_in(before);
            let is_generic = matches!(token.text, "API_KEY" | "SECRET_KEY" | "CLIENT_SECRET" | "ACCESS_TOKEN");
            let is_warned = own.contains(Cue::NEGATION) && !(own | cues::all_in(after)).contains(Cue::NEEDED);
            !is_warned
                && (is_given || !is_generic && (own | cues::all_in(after) | page.lead_cues(at)).contains(Cue::NEEDED))
        }
    }
}
