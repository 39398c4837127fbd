//! A sheet while it is being gathered.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use sha2::{Digest, Sha256};
use skillaudit_model::{Action, Authority, DataClass, DataFlow, Detail, Package, Place, Power, Verb};

use crate::facts::{Destination, Ecosystem, Partial, Trigger};
use crate::knowledge::{clients, deeds, packages};
use crate::secrets::mask;
use crate::span::Span;
use crate::verdict::places::{Places, shortened};

/// How many places, and how many ways of doing it, one entry keeps.
pub(in crate::verdict) const KEPT: usize = 3;
const LONGEST_VALUE: usize = 200;
/// A tenant this long is an id, and whoever knows it can post there.
const OPAQUE_TENANT: usize = 18;
const MOST_ENTRIES: usize = 10_000;

/// In the order of `Authority::sections`, then the variables and the mentions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Section {
    Contacts,
    Secrets,
    Reads,
    Writes,
    Deletes,
    Runs,
    Installs,
    Schedules,
    Unprompted,
    Grants,
    Variables,
    Mentions,
}

#[derive(Default)]
pub(super) struct Entry {
    spans: Vec<Span>,
    pub(super) detail: Detail,
}

/// The one that something is done to.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Target {
    pub(super) name: String,
    pub(super) tenant: Option<String>,
    pub(super) port: Option<u16>,
}

impl Target {
    pub(super) fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// A host, with the tenant and the port that an address gives.
    pub(super) fn at(host: &str, url: &str) -> Self {
        let usual = match url.split_once("://").map_or("", |(scheme, _)| scheme) {
            "https" | "wss" => Some(443),
            "http" | "ws" => Some(80),
            _ => None,
        };
        let port = Destination { url: url.to_owned(), ..Destination::default() }.port();
        Self { name: host.to_owned(), tenant: None, port: port.filter(|_| port != usual) }
            .of(clients::tenant(host, url))
    }

    pub(super) fn of(self, tenant: Option<&str>) -> Self {
        let tenant = tenant.map(|tenant| match tenant.shown() {
            open if open.contains(['*', '{', '<', '$', '[']) || super::junk::is_stock_name(&open) => "*".to_owned(),
            id if id.len() >= OPAQUE_TENANT && id.contains(|c: char| c.is_ascii_digit()) => {
                format!("{} {}", shortened(&id, 4), digest(&id))
            }
            name => name.to_lowercase(),
        });
        Self { tenant, ..self }
    }

    /// Ordering and withdrawing are different powers, so each way to pay stands apart.
    pub(super) fn by_endpoint(self, verb: Verb, url: &str) -> Self {
        if verb == Verb::Pay && self.tenant.is_none() { self.of(Some(deeds::endpoint(url))) } else { self }
    }
}

#[derive(Default)]
pub(super) struct Draft {
    sections: [BTreeMap<String, Entry>; 12],
    actions: BTreeMap<Target, BTreeMap<Verb, Doings>>,
    flows: BTreeMap<(String, String), (bool, Span)>,
    pinned: BTreeMap<(&'static str, String, String), Span>,
}

#[derive(Default)]
struct Doings {
    by: Vec<String>,
    spans: Vec<Span>,
}

/// What the skill does, and apart from it what the skill only shows.
#[derive(Default)]
pub(super) struct Drafts {
    pub(super) live: Draft,
    pub(super) shown: Draft,
}

impl Drafts {
    pub(super) fn of(&mut self, trigger: Trigger) -> &mut Draft {
        self.live_if(trigger > Trigger::Example)
    }

    pub(super) fn live_if(&mut self, is_live: bool) -> &mut Draft {
        if is_live { &mut self.live } else { &mut self.shown }
    }

    pub(super) fn finish(mut self, places: &Places<'_>) -> Authority {
        let Self { live, shown } = &mut self;
        for (address, entry) in &shown.sections[Section::Contacts as usize] {
            let spans = entry.spans.iter().filter(|_| !address.starts_with(['*', '$']));
            spans.for_each(|span| _ = live.add(Section::Mentions, address, *span));
        }
        let [contacts, .., mentions] = &mut live.sections;
        mentions.retain(|address, _| !contacts.contains_key(address));
        for (shown, live) in shown.sections.iter_mut().zip(&live.sections) {
            shown.retain(|value, _| !live.contains_key(value));
        }
        for (target, verbs) in &mut shown.actions {
            verbs.retain(|verb, _| !live.does(*verb, target));
        }
        shown.flows.retain(|route, _| !live.flows.contains_key(route));
        [Section::Reads, Section::Writes, Section::Deletes].into_iter().for_each(|it| live.drop_rootless(it));
        let mut sheet = self.live.finish(places);
        sheet.examples = Some(Box::new(self.shown.finish(places))).filter(|shown| **shown != Authority::default());
        sheet
    }
}

fn keep<T: PartialEq>(kept: &mut Vec<T>, item: T) {
    if kept.len() < KEPT && !kept.contains(&item) {
        kept.push(item);
    }
}

impl Draft {
    pub(super) fn add(&mut self, section: Section, value: &str, span: Span) -> &mut Entry {
        let entry = self.sections[section as usize].entry(value.shown()).or_default();
        if std::mem::take(&mut entry.detail.implied) {
            entry.spans.clear();
        }
        keep(&mut entry.spans, span);
        entry
    }

    /// Adds what the skill does not spell out, unless it does so elsewhere.
    pub(super) fn imply(&mut self, section: Section, value: &str, span: Span) -> &mut Entry {
        let entry = self.sections[section as usize].entry(value.to_owned()).or_default();
        if entry.spans.is_empty() || entry.detail.implied {
            entry.detail.implied = true;
            keep(&mut entry.spans, span);
        }
        entry
    }

    pub(super) fn secret(&mut self, name: &str, class: DataClass, span: Span) {
        self.add(Section::Secrets, name, span).detail.class = Some(class);
    }

    /// A setting from the environment. A name that is only known at run time is none.
    pub(super) fn variable(&mut self, name: &str, span: Span) {
        if name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            self.add(Section::Variables, name, span);
        }
    }

    pub(super) fn entries(&mut self, section: Section) -> impl Iterator<Item = (&String, &mut Entry)> {
        self.sections[section as usize].iter_mut()
    }

    pub(super) fn contact(&mut self, verb: Verb, target: Target, by: &str, span: Span) {
        self.add(Section::Contacts, &target.name, span);
        self.act(verb, target, by, span);
    }

    pub(super) fn act(&mut self, verb: Verb, target: Target, by: &str, span: Span) {
        let doings = self.actions.entry(target).or_default().entry(verb).or_default();
        keep(&mut doings.by, by.to_owned());
        keep(&mut doings.spans, span);
    }

    fn does(&self, verb: Verb, target: &Target) -> bool {
        self.actions.get(target).is_some_and(|verbs| verb == Verb::Read || verbs.contains_key(&verb))
    }

    pub(super) fn reaches(&self, target: &Target) -> bool {
        self.does(Verb::Read, target)
    }

    pub(super) fn flow(&mut self, source: String, destination: &str, secret: bool, span: Span) {
        self.flows.entry((source, destination.to_owned())).or_insert((secret, span));
    }

    pub(super) fn pin(&mut self, ecosystem: Ecosystem, name: &str, version: &str, span: Span) {
        let is_plain = !name.has_unknown() && !name.contains(' ') && !name.contains("://");
        let is_number = version.trim_start_matches(['=', 'v']).starts_with(|first: char| first.is_ascii_digit());
        if let Some(ecosystem) = packages::osv_name(ecosystem).filter(|_| is_plain && is_number) {
            self.pinned.entry((ecosystem, name.to_owned(), version.trim_start_matches('=').to_owned())).or_insert(span);
        }
    }

    /// A variable that starts empty gives `/x` beside `*/x`, for the same step. The second covers the first.
    fn drop_rootless(&mut self, section: Section) {
        let entries = &mut self.sections[section as usize];
        let is_echo = |(path, entry): &(&String, &Entry)| {
            path.starts_with('/') && entries.get(&format!("*{path}")).is_some_and(|it| it.spans == entry.spans)
        };
        let echoes: Vec<String> = entries.iter().filter(is_echo).map(|(path, _)| path.clone()).collect();
        echoes.iter().for_each(|path| _ = entries.remove(path));
    }

    fn finish(self, places: &Places<'_>) -> Authority {
        let placed = |spans: &[Span]| {
            let mut placed: Vec<Place> = spans.iter().map(|span| places.place(*span)).collect();
            placed.dedup();
            placed
        };
        let mut sheet = Authority::default();
        let mut details = Vec::new();
        let mut sections = self.sections.into_iter().map(shown_entries);
        for ((section, powers), entries) in sheet.sections_mut().into_iter().zip(&mut sections) {
            for (value, Entry { spans, mut detail }) in entries {
                // "Any version" goes without saying where it stands alone.
                detail.ranges = detail.ranges.iter().filter(|_| detail.ranges != ["*"]).map(|it| safe(it)).collect();
                detail.ranges.sort();
                details.extend((detail != Detail::default()).then(|| (section, value.clone(), detail)));
                powers.push(Power { value, places: placed(&spans) });
            }
        }
        details.into_iter().for_each(|(section, value, detail)| sheet.set_detail(section, &value, detail));
        for (powers, entries) in [&mut sheet.variables, &mut sheet.mentions].into_iter().zip(sections) {
            powers.extend(entries.into_iter().map(|(value, entry)| Power { value, places: placed(&entry.spans) }));
        }
        for (target, verbs) in self.actions {
            for (verb, Doings { by, spans }) in verbs {
                let mut action = Action::new(verb, safe(&target.name));
                (action.tenant, action.port) = (target.tenant.as_deref().map(safe), target.port);
                (action.by, action.places) = (by.iter().map(|by| safe(by)).collect(), placed(&spans));
                sheet.actions.push(action);
            }
        }
        sheet.actions.sort_by_key(|action| Reverse(action.verb));
        sheet.flows.extend(self.flows.into_iter().map(|((source, to), (secret, span))| DataFlow {
            source: safe(&source),
            destination: safe(&to),
            secret,
            place: places.place(span),
        }));
        sheet.pinned.extend(self.pinned.into_iter().map(|((ecosystem, name, version), span)| Package {
            ecosystem: ecosystem.to_owned(),
            name,
            version,
            place: places.place(span),
        }));
        sheet
    }
}

/// The entries by their safe values. Those past the limit become one, which changes when any of them does.
fn shown_entries(mut entries: BTreeMap<String, Entry>) -> BTreeMap<String, Entry> {
    entries.remove("");
    if let Some(first_past) = entries.keys().nth(MOST_ENTRIES).cloned() {
        let past = entries.split_off(&first_past);
        let values: Vec<&str> = past.keys().map(String::as_str).collect();
        let value = format!("… and {} more {}", past.len(), digest(&values.join("\n")));
        entries.insert(value, past.into_values().next().unwrap_or_default());
    }
    entries.into_iter().map(|(value, entry)| (safe(&value), entry)).collect()
}

/// Masked and on one line. A value that is cut ends in a digest, so that a change past the cut still shows.
fn safe(text: &str) -> String {
    let masked = mask(&text.shown()).replace('\n', " ");
    match shortened(&masked, LONGEST_VALUE) {
        whole if whole == masked => whole,
        start => format!("{start} {}", digest(&masked)),
    }
}

fn digest(text: &str) -> String {
    format!("#{}", hex::encode(&Sha256::digest(text)[..8]))
}
