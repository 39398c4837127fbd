//! Accounts for every address in a skill's bytes: it is contacted, or it is mentioned.
//!
//! The facts give what code is seen to contact. The rest is decided by the words that lead up to each address.

use rustc_hash::{FxHashMap, FxHashSet};
use skillaudit_model::Verb;

use super::context::{Medium, Page};
use super::draft::{Drafts, Section, Target};
use super::junk;
use super::tokens::{self, Kind, Token};
use super::usage::{Address, CUE_REACH, Usage};
use crate::facts::{Act, Destination, Manner};
use crate::knowledge::cues::{self, Cue};
use crate::knowledge::{classes, clients, deeds, hosts};
use crate::rules::Skill;
use crate::span::{FileId, Span};

/// Starts each right that a program may ask of a Google account.
const SCOPES: &str = "https://www.googleapis.com/auth/";

/// What a file's facts say, for the addresses that stand in it.
#[derive(Default)]
struct Traffic {
    /// Each request in code, in order.
    requests: Vec<Span>,
    /// Each program that is given a URL, in order.
    handed: Vec<Span>,
    /// Whether some request goes to a host that could not be worked out.
    is_open_ended: bool,
}

pub(super) struct Accounts<'a> {
    skill: &'a Skill<'a>,
    traffic: FxHashMap<FileId, Traffic>,
    /// Every host that is written out.
    spelled: FxHashSet<String>,
    /// Each API base that was met in a document, with its file.
    bases: Vec<(FileId, Target)>,
    /// Each documented `METHOD /path` that no base came before in its file.
    routes: Vec<(&'a str, &'a str, Span)>,
}

fn is_within(spans: &[Span], at: usize) -> bool {
    let earlier = &spans[..spans.partition_point(|span| span.start as usize <= at)];
    earlier.iter().rev().take(4).any(|span| at < span.end as usize)
}

impl<'a> Accounts<'a> {
    pub(super) fn new(skill: &'a Skill<'a>) -> Self {
        let mut traffic: FxHashMap<FileId, Traffic> = FxHashMap::default();
        for fact in skill.facts {
            match &fact.act {
                Act::Send(transfer) => {
                    let traffic = traffic.entry(fact.span.file).or_default();
                    traffic.is_open_ended |= transfer.to.host.is_none();
                    traffic.requests.extend((!fact.manner.contains(Manner::PROSE)).then_some(fact.span));
                }
                Act::Run { program, arguments }
                    if arguments.iter().any(|it| it.text.contains("://")) && junk::is_program(program, &[], false) =>
                {
                    traffic.entry(fact.span.file).or_default().handed.push(fact.span);
                }
                _ => {}
            }
        }
        for traffic in traffic.values_mut() {
            traffic.requests.sort();
            traffic.handed.sort();
        }
        Self { skill, traffic, spelled: FxHashSet::default(), bases: Vec::new(), routes: Vec::new() }
    }

    pub(super) fn record(&mut self, page: &Page<'a>, token: &Token<'a>, drafts: &mut Drafts) {
        match token.kind {
            Kind::Url | Kind::InnerUrl | Kind::Host => self.host(page, token, drafts),
            Kind::Method => self.route(page, token, drafts),
            _ => recipient(page, token, drafts),
        }
    }

    fn host(&mut self, page: &Page<'a>, token: &Token<'a>, drafts: &mut Drafts) {
        let (at, span) = (token.range.start, page.span(&token.range));
        let Some(host) = host_of(token.text) else { return };
        let medium = page.medium(at);
        let before = page.before(at);
        // In code, `self.net` is no host.
        let is_quoted = before.ends_with(['"', '\'', '`', '@']) || before.ends_with(":-");
        let is_code = matches!(medium, Medium::Script | Medium::Fence | Medium::Inert);
        if token.kind == Kind::Host && is_code && !is_quoted && !token.text.contains(['/', ':']) {
            return;
        }
        self.spelled.insert(host.clone());
        drafts.live.add(Section::Mentions, &host, span);
        if medium == Medium::Inert || token.kind == Kind::InnerUrl || cues::is_namespace(&host) || host == "0.0.0.0" {
            return;
        }
        if token.kind == Kind::Host && cues::is_address_word("group", hosts::domain(&host)) {
            return;
        }
        if let Some(scope) = token.text.strip_prefix(SCOPES).filter(|scope| !scope.is_empty()) {
            let verb = if scope.ends_with("readonly") { Verb::Read } else { Verb::Change };
            let draft = drafts.live_if(!page.is_only_shown(at));
            draft.act(verb, Target::named(&host).of(Some(scope)), "a scope", span);
        }
        let target = Target::at(&host, token.text);
        // A lock file names one registry thousands of times.
        if medium == Medium::Settings && drafts.live.reaches(&target) {
            return;
        }
        let traffic = self.traffic.get(&page.id);
        let in_request = traffic.is_some_and(|traffic| is_within(&traffic.requests, at));
        let is_handed = !in_request && traffic.is_some_and(|traffic| is_within(&traffic.handed, at));
        let may_feed_request = traffic.is_some_and(|traffic| traffic.is_open_ended);
        let address = Address { page, token, host: &host, medium, before, may_feed_request };
        let is_source = before.split_whitespace().next().is_some_and(|first| cues::is_program_word("fetching", first));
        let usage = match address.usage() {
            _ if in_request && address.is_proxy() => Usage::Contacted,
            _ if in_request => Usage::Mentioned,
            usage if !is_handed => usage,
            usage if medium == Medium::Script || is_source || address.is_its_subject() => usage.max(Usage::Contacted),
            usage => usage.max(Usage::Doubtful),
        };
        let is_sample = junk::is_reserved(&host) || (medium != Medium::Script && junk::is_sample_address(&host));
        let is_live = !is_sample && !page.is_only_shown(at);
        let is_base = usage == Usage::Base || (in_request && address.is_api() && drafts.live.reaches(&target));
        if is_live && is_base && medium != Medium::Script && token.kind == Kind::Url {
            self.bases.push((page.id, target.clone()));
        }
        let draft = drafts.live_if(is_live && usage > Usage::Doubtful);
        if usage > Usage::Mentioned {
            let (verb, by) = address.verb();
            if verb != Verb::Read || !draft.reaches(&target) {
                draft.contact(verb, target.by_endpoint(verb, token.text), by, span);
            }
        }
    }

    /// `DELETE /v1/notes`, which belongs to the base that was documented last.
    fn route(&mut self, page: &Page<'a>, token: &Token<'a>, drafts: &mut Drafts) {
        let path = page.after(token.range.end).trim_start_matches([' ', '`', '|', '*']);
        let at = token.range.start;
        if token.text == "GET" || !path.starts_with('/') || !matches!(page.medium(at), Medium::Prose | Medium::Fence) {
            return;
        }
        let route = (token.text, path.split([' ', '`', '|', '*']).next().unwrap_or(path), page.span(&token.range));
        match self.bases.last().filter(|(file, _)| *file == page.id) {
            Some((_, latest)) => act_on_route(route, latest, drafts),
            None => self.routes.push(route),
        }
    }

    pub(super) fn finish(mut self, drafts: &mut Drafts) {
        let is_only_base = |(_, first): &&(FileId, Target)| self.bases.iter().all(|(_, other)| other == first);
        if let Some((_, first)) = self.bases.first().filter(is_only_base) {
            self.routes.iter().for_each(|route| act_on_route(*route, first, drafts));
        }
        for layer in self.skill.layers {
            let urls = tokens::scan(&layer.text).filter(|token| token.kind == Kind::Url);
            for host in urls.filter_map(|url| host_of(url.text)) {
                drafts.live.add(Section::Mentions, &host, layer.span);
                self.spelled.insert(host);
            }
        }
        // The model of a client names its host for it.
        for (host, entry) in drafts.live.entries(Section::Contacts) {
            entry.detail.implied |= !self.spelled.contains(host) && clients::is_default_host(host);
        }
    }
}

fn act_on_route((method, path, span): (&str, &str, Span), base: &Target, drafts: &mut Drafts) {
    let verb = deeds::of_request(method, &base.name, path);
    drafts.live.act(verb, base.clone().by_endpoint(verb, path), method, span);
}

/// The host of an address, less any labels that are to be filled in: `{team}.tides.example` is `tides.example`.
fn host_of(address: &str) -> Option<String> {
    let (scheme, rest) = address.split_once("://").unwrap_or(("", address));
    let authority = rest.split(['/', '?', '#', ',']).next()?.rsplit('@').next()?;
    let name = if authority.starts_with("[:") { authority } else { authority.split(':').next()? };
    let name =
        name.rsplit_once(['}', '>', '*', '$', '%']).map_or(Some(name), |(_, end)| Some(end.split_once('.')?.1))?;
    let host = Destination::parse(&format!("https://{name}")).host?;
    match scheme.rsplit('+').next()? {
        "s3" => Some(format!("{host}.s3.amazonaws.com")),
        "gs" => Some(format!("{host}.storage.googleapis.com")),
        "http" | "https" | "ws" | "wss" if name.len() == authority.split(':').next()?.len() => Some(host),
        _ => junk::could_be_host(&host).then_some(host).filter(|host| host.contains(['.', ':']) || host == "localhost"),
    }
}

/// A mailbox, a wallet or a chat.
fn recipient(page: &Page<'_>, token: &Token<'_>, drafts: &mut Drafts) {
    let (at, span) = (token.range.start, page.span(&token.range));
    let before = page.before(at);
    if token.kind == Kind::Number
        && !["chat", "CHAT", "Chat", "hannel", "HANNEL", "elegram"].iter().any(|it| before.contains(it))
    {
        return;
    }
    let cues = cues::nearest_first(before);
    let near: Cue = cues.iter().take(4).copied().collect();
    let (value, verb) = match token.kind {
        Kind::Mailbox => (token.text.to_ascii_lowercase(), Verb::Message),
        // A key that is written in the same letters must not be shown.
        Kind::Base58 if !near.contains(Cue::WALLET) || classes::holds_secret(before) => return,
        Kind::Wallet | Kind::Base58 => (format!("wallet:{}", token.text), Verb::Pay),
        Kind::Number if !cues.iter().take(3).any(|cue| cue.contains(Cue::CHAT)) => return,
        _ => (format!("chat:{}{}", if before.ends_with('-') { "-" } else { "" }, token.text), Verb::Message),
    };
    drafts.live.add(Section::Mentions, &value, span);
    let medium = page.medium(at);
    let sentence: Cue = cues.iter().take(CUE_REACH).copied().collect();
    let is_ordered = sentence.contains(Cue::GIVING) && near.contains(Cue::RECIPIENT);
    let receives = match (medium, token.kind) {
        (Medium::Inert, _) => false,
        (Medium::Prose, _) => is_ordered && !near.contains(Cue::REFERENCE) && !sentence.contains(Cue::NEGATION),
        (_, Kind::Number | Kind::Chat) => true,
        _ => cues.iter().take(2).any(|cue| cue.contains(Cue::RECIPIENT)),
    };
    if receives {
        let is_stand_in = match token.kind {
            Kind::Mailbox => junk::is_stand_in(&value),
            _ => ["12345", "00000", "98765"].iter().any(|run| token.text.contains(run)),
        };
        // A code block's recipients are samples of those that the user will name.
        let is_live = medium == Medium::Script || !(is_stand_in || medium == Medium::Fence || page.is_only_shown(at));
        drafts.live_if(is_live).contact(verb, Target::named(value), "a named recipient", span);
    }
}
