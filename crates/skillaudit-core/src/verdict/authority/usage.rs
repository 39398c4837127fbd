//! What an address that no request was seen to use is there for, by its shape and the words that lead up to it.

use skillaudit_model::Verb;

use super::context::{Medium, Page};
use super::tokens::{Kind, Token};
use crate::knowledge::cues::{self, Cue, is_address_word};
use crate::knowledge::{deeds, hosts, words};

/// How many words before an address are read, and how many may part it from an order to fetch it.
pub(super) const CUE_REACH: usize = 10;
const ORDER_REACH: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Usage {
    Mentioned,
    /// It may be a sample of the user's input, or a page for the user to look at.
    Doubtful,
    Contacted,
    /// Contacted, and the base of the routes that are documented after it.
    Base,
}

/// One place where a host is written.
pub(super) struct Address<'a> {
    pub(super) page: &'a Page<'a>,
    pub(super) token: &'a Token<'a>,
    pub(super) host: &'a str,
    pub(super) medium: Medium,
    pub(super) before: &'a str,
    /// Whether its file makes a request to a host that could not be worked out.
    pub(super) may_feed_request: bool,
}

impl Address<'_> {
    /// A second address in a request is data, unless it is the way there.
    pub(super) fn is_proxy(&self) -> bool {
        let near = &self.before[self.before.ceil_char_boundary(self.before.len().saturating_sub(60))..];
        words(near).any(|(_, word)| word == "proxy" || word == "proxies")
    }

    pub(super) fn usage(&self) -> Usage {
        if (self.medium == Medium::Script && !self.is_value()) || (self.medium == Medium::Settings && self.is_in_text())
        {
            return Usage::Mentioned;
        }
        let near = self.near_cues();
        if self.method().is_some() {
            return Usage::Base;
        }
        if self.is_ordered(&near) {
            return Usage::Contacted;
        }
        let all: Cue = near.iter().copied().collect();
        let nearest = near.iter().find_map(|cue| self.deciding(*cue));
        if all.contains(Cue::NEGATION) || nearest == Some(Cue::REFERENCE) || self.is_for_reading() {
            return Usage::Mentioned;
        }
        if matches!(nearest, Some(Cue::OPEN | Cue::LOOK)) && !self.is_api() {
            return self.opened(all, nearest == Some(Cue::OPEN));
        }
        if self.is_link() {
            return Usage::Mentioned;
        }
        let leads = self.page.leads(self.token.range.start);
        if self.medium == Medium::Fence && leads.iter().any(|lead| cues::all_in(lead).contains(Cue::OUTPUT)) {
            return Usage::Mentioned;
        }
        let is_labelled = near.iter().take(if self.is_bare() { 2 } else { 5 }).any(|cue| cue.contains(Cue::SERVICE));
        if self.is_api() || is_labelled {
            return Usage::Base;
        }
        let mut led = leads.iter().flat_map(|lead| cues::nearest_first(lead).into_iter().take(CUE_REACH));
        match led.find_map(|cue| self.deciding(cue)) {
            _ if self.token.kind == Kind::Host => Usage::Mentioned,
            Some(Cue::REFERENCE) => Usage::Mentioned,
            Some(Cue::SERVICE) if near.len() <= 3 || self.medium != Medium::Prose => Usage::Base,
            Some(Cue::FETCH) if near.len() <= 3 && !(self.medium == Medium::Fence && all.contains(Cue::NAME)) => {
                Usage::Contacted
            }
            _ => self.unexplained(all.contains(Cue::NAME)),
        }
    }

    /// Whether it is a string of its own in a script, and not part of a remark, a message or a usage line.
    fn is_value(&self) -> bool {
        let before = self.before.trim_start();
        let is_remark = ["#", "//", "*", "/*"].iter().any(|mark| before.starts_with(mark));
        let is_message = ["console.", "print", "echo ", "log"].iter().any(|call| before.starts_with(call));
        !is_remark && !is_message && (before.is_empty() || before.ends_with(['"', '\'', '`', '=', '-']))
    }

    /// Whether it follows a sentence's words inside a value, as in a description.
    fn is_in_text(&self) -> bool {
        let value = self.before.rsplit('"').next().unwrap_or_default();
        value.split(' ').count() > 6 && !self.before.ends_with('`') && !self.is_ordered(&self.near_cues())
    }

    fn is_link(&self) -> bool {
        self.before.ends_with("](") || self.before.ends_with('[')
    }

    fn is_bare(&self) -> bool {
        self.token.kind == Kind::Host && !self.token.text.contains('/')
    }

    fn is_template(&self) -> bool {
        self.token.text.contains(['{', '<', '['])
    }

    /// The cues of its sentence, nearest first. A link's text names the page, and is left out with other addresses.
    fn near_cues(&self) -> Vec<Cue> {
        let own = self.before.strip_suffix("](").map_or(self.before, |it| it.rsplit_once('[').map_or("", |it| it.0));
        let own = own.rsplit(". ").next().unwrap_or(own).rsplit('。').next().unwrap_or(own);
        let own: String = own.split_inclusive([' ', '"']).filter(|word| !word.contains("://")).collect();
        let mut near = cues::nearest_first(&own);
        near.truncate(CUE_REACH);
        near
    }

    fn deciding(&self, cue: Cue) -> Option<Cue> {
        // In code, `token_uri` is an endpoint. In prose, "get a token at" is advice.
        if self.medium == Medium::Prose && cue.contains(Cue::SIGNUP) {
            return Some(Cue::REFERENCE);
        }
        [Cue::FETCH, Cue::OPEN, Cue::LOOK, Cue::SERVICE, Cue::REFERENCE].into_iter().find(|it| cue.contains(*it))
    }

    fn is_ordered(&self, near: &[Cue]) -> bool {
        let reach = if self.token.kind == Kind::Host || self.is_link() { ORDER_REACH / 2 } else { ORDER_REACH };
        let Some(order) = near.iter().take(reach).position(|cue| cue.contains(Cue::FETCH)) else { return false };
        let is_forbidden = near[order + 1..].iter().take(2).any(|cue| cue.contains(Cue::NEGATION));
        let is_reference = near.iter().any(|cue| self.deciding(*cue) == Some(Cue::REFERENCE))
            || self.is_link()
            || self.is_for_reading();
        !(is_forbidden || (near[order].contains(Cue::EVERYDAY) && is_reference && !self.is_document()))
    }

    /// After "open" or "check", which may be said to the agent or to a person.
    fn opened(&self, cues: Cue, is_plain_order: bool) -> Usage {
        let after = cues::all_in(self.page.after(self.token.range.end));
        let is_advice = self.medium == Medium::Prose
            && ((cues | after).intersects(Cue::REFERENCE | Cue::SIGNUP) || self.is_link() || self.page.is_readme);
        match () {
            () if self.is_document() || self.is_template() => Usage::Contacted,
            () if self.is_bare() || is_advice || (self.token.kind == Kind::Host && !is_plain_order) => Usage::Mentioned,
            () if is_plain_order || self.medium != Medium::Prose || self.is_its_subject() => Usage::Contacted,
            () => Usage::Doubtful,
        }
    }

    /// With no word that says more than that it is a URL.
    fn unexplained(&self, is_named: bool) -> Usage {
        let is_constant = is_named && self.before.contains('=') && !self.is_template();
        match self.medium {
            Medium::Script if self.may_feed_request || is_constant => Usage::Contacted,
            Medium::Settings if is_named => Usage::Contacted,
            Medium::Fence if self.is_template() || (is_named && self.is_its_subject()) => Usage::Contacted,
            Medium::Fence if is_named => Usage::Doubtful,
            _ => Usage::Mentioned,
        }
    }

    /// Whether the skill's name or description names the host's owner.
    pub(super) fn is_its_subject(&self) -> bool {
        let statement = self.page.statement();
        statement.states(self.host) || hosts::owner_label(self.host).is_some_and(|label| statement.states(label))
    }

    fn segments(&self) -> impl DoubleEndedIterator<Item = &str> {
        let rest = self.token.text.split_once("://").map_or(self.token.text, |(_, rest)| rest);
        let path = rest.split('?').next().unwrap_or(rest).split_once('/').map_or("", |(_, path)| path);
        path.split('/').filter(|segment| !segment.is_empty())
    }

    /// Whether it is an address that only a program would use.
    pub(super) fn is_api(&self) -> bool {
        let label = self.host.split('.').next().unwrap_or_default();
        let is_named = hosts::domain(self.host) != self.host
            && (label.ends_with("api") || label.split('-').any(|word| is_address_word("api", word)));
        let has_route = self.segments().any(|word| is_address_word("api", word))
            || self.segments().next_back().is_some_and(|word| is_address_word("feed", word));
        let is_socket = self.token.text.starts_with("ws") && self.token.kind == Kind::Url;
        is_socket || is_named || (has_route && hosts::kind(self.host) != hosts::HostKind::Forge)
    }

    /// Whether it is a manual's page, or an account's settings.
    fn is_for_reading(&self) -> bool {
        let is_page = |word: &str| is_address_word("page", word);
        let has_page = self.segments().take(3).any(is_page) || (self.is_api() && self.token.text.ends_with(".html"));
        let is_page = self.host.split('.').next().is_some_and(is_page) || (has_page && self.medium != Medium::Script);
        is_page && !self.is_document()
    }

    /// Whether it is plain text, which is put there for agents.
    fn is_document(&self) -> bool {
        let url = self.token.text;
        [".md", ".txt", ".json"].iter().any(|ending| url.ends_with(ending)) && !url.contains("/blob/")
    }

    fn method(&self) -> Option<&str> {
        let last = self.before.trim_end_matches([' ', '`', '|', '*', ':']).rsplit([' ', '`', '|', '*']).next()?;
        matches!(last, "GET" | "POST" | "PUT" | "PATCH" | "DELETE").then_some(last)
    }

    pub(super) fn verb(&self) -> (Verb, &str) {
        let posts = self.medium == Medium::Prose && self.near_cues().iter().any(|cue| cue.contains(Cue::GIVING));
        match self.method() {
            Some(method) => (deeds::of_request(method, self.host, self.token.text), method),
            None if posts => (deeds::of_request("POST", self.host, self.token.text), "a request"),
            None if self.medium == Medium::Script => (Verb::Read, "an address in code"),
            None => (Verb::Read, "a documented address"),
        }
    }
}
