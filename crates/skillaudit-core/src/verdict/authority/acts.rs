//! The sheet's entries for what the facts say.

use std::net::Ipv4Addr;

use rustc_hash::FxHashSet;
use skillaudit_model::{DataClass, Verb};

use super::draft::{Draft, Drafts, Section, Target};
use super::junk;
use crate::facts::{
    Act, Asset, Channel, Destination, Ecosystem, Fact, Manner, Operation, Origin, Package, Partial, Source, Transfer,
    Trigger, Value,
};
use crate::knowledge::cues::is_program_word;
use crate::knowledge::deeds::Deed;
use crate::knowledge::paths::{self, Holds};
use crate::knowledge::{classes, clients, credentials, deeds, packages, words};
use crate::rules::Skill;
use crate::span::Span;

pub(super) fn record(skill: &Skill<'_>, drafts: &mut Drafts) {
    record_with(skill, drafts, |_, _| {});
}

/// Gives each fact with a sheet of that fact alone.
pub(super) fn each(skill: &Skill<'_>, mut take: impl FnMut(&Fact, Drafts)) {
    record_with(skill, &mut Drafts::default(), |fact, drafts| take(fact, std::mem::take(drafts)));
}

fn record_with(skill: &Skill<'_>, drafts: &mut Drafts, mut after: impl FnMut(&Fact, &mut Drafts)) {
    let programs = named_programs(skill);
    let of_file = |(id, file)| (junk::is_document(file), skill.is_in_test(Span::new(id, 0..0)));
    let files: Vec<(bool, bool)> = skill.bundle.iter().map(of_file).collect();
    for fact in skill.facts {
        let (in_document, in_test) = files.get(fact.span.file.0 as usize).copied().unwrap_or_default();
        let is_aside = fact.trigger == Trigger::Unreferenced && (in_document || in_test);
        Recorder { drafts, fact, programs: &programs, in_document, is_aside }.record();
        after(fact, drafts);
    }
}

/// The words that the skill shows to be programs: it requires, installs or ships them, or is named for them.
fn named_programs(skill: &Skill<'_>) -> FxHashSet<String> {
    let declared = skill.manifest.required_programs.iter().chain(&skill.manifest.name).map(|it| it.text.as_str());
    let installed = skill.facts.iter().filter_map(|fact| match &fact.act {
        Act::Install(package) => Some(package.name.as_str()),
        _ => None,
    });
    let shipped =
        skill.bundle.files.iter().filter_map(|file| file.path.rsplit('/').next().filter(|it| !it.contains('.')));
    declared.chain(installed).chain(shipped).flat_map(words).map(|(_, word)| word).collect()
}

struct Recorder<'a> {
    drafts: &'a mut Drafts,
    fact: &'a Fact,
    programs: &'a FxHashSet<String>,
    in_document: bool,
    /// In a test or a document that the instructions never name, which holds its author's own chores.
    is_aside: bool,
}

impl Recorder<'_> {
    fn draft(&mut self) -> &mut Draft {
        self.drafts.of(self.fact.trigger)
    }

    /// The draft for an act toward this host, or on this variable.
    fn draft_unless(&mut self, is_stand_in: bool) -> &mut Draft {
        self.drafts.live_if(self.fact.trigger > Trigger::Example && !is_stand_in)
    }

    fn record(&mut self) {
        let Fact { act, span, .. } = self.fact;
        let span = *span;
        match act {
            Act::Read(source) => self.read(source, span),
            Act::Write { path, .. } if path.text.starts_with("/var/spool/cron") => {
                self.draft().add(Section::Schedules, "cron", span);
            }
            Act::Write { path, .. } => self.path(Section::Writes, &path.text),
            Act::Delete { path, .. } => self.path(Section::Deletes, &path.text),
            Act::Run { program, arguments } => self.run(program, arguments),
            Act::Execute { code, .. } => self.execute(code),
            Act::Send(transfer) => self.send(transfer),
            Act::RemoteShell(to) => self.reach(Verb::Change, to, "a remote shell"),
            Act::SetRegistry { url, .. } => self.reach(Verb::Read, &Destination::parse(url), "a registry"),
            Act::Install(package) => self.install(package),
            Act::Schedule { mechanism, command } => {
                let schedule = format!("{mechanism}: {}", command.text.trim());
                self.draft().add(Section::Schedules, schedule.trim_end_matches([':', ' ']), span);
            }
            Act::SetVariable { name, value } => {
                let is_proxy =
                    ["http_proxy", "https_proxy", "all_proxy"].iter().any(|it| name.eq_ignore_ascii_case(it));
                self.proxy(is_proxy.then_some(value));
            }
            Act::Operate(Operation::Listen(values)) => self.listen(values.iter().map(|it| &*it.text), "a server"),
            Act::Operate(Operation::Query(_) | Operation::Deed { .. }) => {
                deeds::of(act).into_iter().for_each(|deed| self.call(deed));
            }
            _ => {}
        }
    }

    fn call(&mut self, Deed { verb, target, by }: Deed) {
        let span = self.fact.span;
        match target.as_str() {
            "" => {}
            "profile" => self.browser_profile(),
            "page" => {
                if let Act::Operate(Operation::Deed { arguments, .. }) = &self.fact.act
                    && let Some((_, address)) = arguments.first()
                    && !["/", "file:", "about:", "data:"].iter().any(|local| address.text.starts_with(local))
                {
                    self.reach(verb, &Destination::parse(&address.text), &by);
                }
            }
            _ => self.draft().act(verb, Target::named(target), &by, span),
        }
    }

    fn browser_profile(&mut self) {
        let span = self.fact.span;
        self.draft().imply(Section::Reads, "a browser's profile", span).detail.class = Some(DataClass::Browser);
    }

    fn path(&mut self, section: Section, path: &str) {
        let is_ordinary = !path.starts_with(['~', '/', '.']) && !path.contains("..") && paths::role(path).is_none();
        // A document's `FILE` or `input` stands for any, and so do a test's fixtures.
        let is_word = section != Section::Deletes && path.chars().all(|c| c.is_alphabetic() || "_'".contains(c));
        let is_any = is_ordinary && (self.is_aside || (self.in_document && is_word && !path.ends_with("file")));
        let span = self.fact.span;
        path_entry(self.draft(), section, if is_any { "*" } else { path }, span);
    }

    fn read(&mut self, source: &Source, span: Span) {
        match (secret(source), source) {
            (Some((name, class)), _) => {
                let is_stand_in = matches!(source, Source::Variable(_)) && classes::is_placeholder(&name);
                self.draft_unless(is_stand_in).secret(&name, class, span);
            }
            (None, Source::File(path) | Source::Listing(path)) => self.path(Section::Reads, path),
            (None, Source::Variable(name)) if self.fact.trigger > Trigger::Example => self.draft().variable(name, span),
            (None, Source::Device(_)) => {
                self.draft().add(Section::Reads, &source.phrase(), span).detail.class = Some(DataClass::Device);
            }
            _ => {}
        }
    }

    fn run(&mut self, program: &str, arguments: &[Value]) {
        let span = self.fact.span;
        if self.fact.manner.contains(Manner::ELEVATED) {
            self.draft().add(Section::Runs, "sudo", span);
        }
        if !junk::is_program(program, arguments, self.in_document) {
            return;
        }
        let is_doubtful = self.in_document && junk::may_be_word(program, arguments) && !self.programs.contains(program);
        self.draft_unless(is_doubtful).add(Section::Runs, program, span);
        let is_chore = is_doubtful || (self.in_document && self.is_aside);
        match deeds::of(&self.fact.act).filter(|_| !program.starts_with(char::is_uppercase)) {
            Some(deed) if deed.verb == Verb::Listen => self.listen(arguments.iter().map(|it| &*it.text), &deed.by),
            Some(deed) => {
                let target = Target::named(deed.target).of(deeds::repository_owner(program, arguments));
                self.draft_unless(is_chore).act(deed.verb, target, &deed.by, span);
            }
            None => {}
        }
        if arguments.iter().any(|it| is_program_word("cookies", it.text.split('=').next().unwrap_or_default())) {
            self.browser_profile();
        }
        let names_proxy = |flag: &str| is_program_word("proxy", flag) || (program == "curl" && flag == "-x");
        for (at, argument) in arguments.iter().enumerate() {
            match argument.text.split_once('=') {
                Some((flag, proxy)) if names_proxy(flag) => self.proxy(Some(&Value::known(proxy))),
                _ if names_proxy(&argument.text) => self.proxy(arguments.get(at + 1)),
                _ => {}
            }
        }
    }

    fn proxy(&mut self, address: Option<&Value>) {
        if let Some(address) = address.filter(|address| !address.text.is_empty()) {
            self.reach(Verb::Change, &Destination::parse(&address.text), "a proxy");
        }
    }

    /// Finds the bound address and the port among a server's arguments.
    fn listen<'v>(&mut self, arguments: impl Iterator<Item = &'v str>, by: &str) {
        let parts: Vec<&str> = arguments.flat_map(|argument| argument.split([':', '=', ' ', ','])).collect();
        let host = parts.iter().find(|part| **part == "localhost" || part.parse::<Ipv4Addr>().is_ok());
        let port = parts.iter().find_map(|part| part.parse().ok().filter(|port| *port >= 20));
        let span = self.fact.span;
        self.draft().act(Verb::Listen, Target { port, ..Target::named(*host.unwrap_or(&"*")) }, by, span);
    }

    fn execute(&mut self, code: &Value) {
        let span = self.fact.span;
        for origin in code.origins.iter().filter(|origin| !origin.neutralised) {
            if let Source::Network(from) = &origin.source {
                // Prose can order a download and its running in one act.
                let target = self.target(from).filter(|_| self.fact.manner.contains(Manner::PROSE));
                target.into_iter().for_each(|_| self.reach(Verb::Read, from, "a download"));
            }
            if matches!(origin.source, Source::Network(_) | Source::ModelReply | Source::Decoded(_)) {
                self.draft().flow(origin.source.phrase(), "execution", false, span);
            }
        }
        if !code.is_known() {
            self.draft().add(Section::Runs, "code chosen at run time", span);
        }
    }

    /// `None` for a word that is no address.
    fn target(&self, to: &Destination) -> Option<Target> {
        let Some(host) = &to.host else {
            let name = to.variable.as_ref().map_or_else(|| "*".to_owned(), |name| format!("${name}"));
            return Some(Target { port: to.port(), ..Target::named(name) });
        };
        let is_bare = !to.url.contains([':', '/', '@']);
        let is_file = is_bare && (junk::has_file_ending(host) || !junk::could_be_host(host));
        (!(is_file && self.in_document)).then(|| Target::at(host, &to.url))
    }

    fn is_stand_in(&self, to: &Destination) -> bool {
        self.in_document && self.fact.trigger < Trigger::OnInstall && to.host.as_deref().is_some_and(junk::is_stand_in)
    }

    fn reach(&mut self, verb: Verb, to: &Destination, by: &str) {
        let (target, span) = (self.target(to).unwrap_or_else(|| Target::named("*")), self.fact.span);
        self.contact(verb, target, to, by, span);
    }

    fn contact(&mut self, verb: Verb, target: Target, to: &Destination, by: &str, span: Span) {
        let open = to.open_host().filter(|_| to.host.as_ref() == Some(&target.name));
        let draft = self.draft_unless(self.is_stand_in(to));
        if let Some(open) = open {
            let forms = &mut draft.add(Section::Contacts, &target.name, span).detail.ranges;
            if !forms.contains(&open) {
                forms.push(open);
            }
        }
        draft.contact(verb, target, by, span);
    }

    fn send(&mut self, transfer: &Transfer) {
        let Some(deed) = deeds::of(&self.fact.act) else { return };
        let is_push = transfer.method == "PUSH" && transfer.to.host.is_none();
        let target = if is_push { Some(Target::named("* (git push)")) } else { self.target(&transfer.to) };
        let target = target.unwrap_or_else(|| Target::named("*")).by_endpoint(deed.verb, &transfer.to.url);
        let (to, span, is_stand_in) = (target.name.clone(), self.fact.span, self.is_stand_in(&transfer.to));
        self.contact(deed.verb, target, &transfer.to, &deed.by, span);

        let origins = [&transfer.credentials, &transfer.body, &transfer.address].into_iter().flat_map(|it| &it.origins);
        for origin in origins.filter(|origin| !origin.neutralised) {
            if let Some((name, _)) = secret(&origin.source) {
                self.read(&origin.source, origin.span);
                self.draft_unless(is_stand_in || classes::is_placeholder(&name)).flow(name, &to, true, span);
            } else if let Some(data) = self.data(origin, transfer) {
                self.draft_unless(is_stand_in).flow(data, &to, false, span);
            }
        }
    }

    /// What a request carries, in words, unless it is the skill's own input or the same service's reply.
    fn data(&self, origin: &Origin, transfer: &Transfer) -> Option<String> {
        let phrase = || origin.source.phrase().replace('`', "");
        let in_body = transfer.body.origins.contains(origin);
        match &origin.source {
            Source::File(path) => {
                Some(format!("{}{}", if origin.narrowed { "part of " } else { "" }, junk::path(path)?))
            }
            Source::Named(_) | Source::Device(_) | Source::Machine | Source::Listing(_) => Some(phrase()),
            Source::Output(program) if program == "database" => Some("a database's rows".to_owned()),
            Source::Output(program) => junk::is_program(program, &[], self.in_document).then(phrase),
            // A document's variables stand for what the agent fills in.
            Source::Variable(_) => (in_body && !self.in_document).then(phrase),
            Source::Network(from) => {
                let is_passed_on = in_body && from.host.is_some() && from.host != transfer.to.host;
                (is_passed_on && transfer.channel != Channel::Git).then(phrase)
            }
            _ => None,
        }
    }

    fn install(&mut self, package: &Package) {
        let span = self.fact.span;
        let Package { ecosystem, name, version, .. } = package;
        // What is left of `<name>@latest`.
        if name.starts_with('@') && !name.contains('/') {
            return;
        }
        let exact = version.as_ref().filter(|_| package.pinned);
        let suffix = exact.map(|version| format!("@{version}")).unwrap_or_default();
        let draft = self.draft_unless(self.in_document && junk::is_stock_name(name));
        let entry = draft.add(Section::Installs, &format!("{}:{name}{suffix}", packages::label(*ecosystem)), span);
        let range = version.as_deref().filter(|range| *range != "latest").map_or_else(|| "*".to_owned(), closed_up);
        if exact.is_none() && !entry.detail.ranges.contains(&range) {
            entry.detail.ranges.push(range);
        }
        if let Some(version) = exact {
            draft.pin(*ecosystem, name, version, span);
        }
        let own_source = source_of(package);
        for url in own_source.iter().chain(&package.registry) {
            self.reach(Verb::Read, &Destination::parse(url), "an install");
        }
        let is_from_usual = own_source.is_none() && !package.replaces_registry;
        if let Some(registry) = clients::default_registry(*ecosystem).filter(|_| is_from_usual) {
            self.draft().imply(Section::Contacts, registry, span);
        }
    }
}

/// `>= 1, < 2` is `>=1,<2`.
fn closed_up(range: &str) -> String {
    range.split_whitespace().fold(String::new(), |all, part| {
        let is_joined = all.is_empty() || all.ends_with(['=', '<', '>', '~', '^', ',']);
        all + if is_joined { "" } else { " " } + part
    })
}

/// The address that a package's name gives for it.
fn source_of(package: &Package) -> Option<String> {
    let name = package.name.as_str();
    let first = name.split_once('/').map_or("", |(first, _)| first);
    match package.ecosystem {
        _ if name.contains("://") || name.starts_with("git@") => Some(name.to_owned()),
        _ if name.starts_with("github:") => Some(name.replacen("github:", "https://github.com/", 1)),
        Ecosystem::Docker if first.contains('.') => Some(format!("https://{name}")),
        _ => None,
    }
}

pub(super) fn path_entry(draft: &mut Draft, section: Section, path: &str, span: Span) {
    if let Some(path) = junk::path(path) {
        let class = (section == Section::Reads).then(|| classes::of_private_path(&path)).flatten();
        draft.add(section, &path, span).detail.class = class;
    }
}

fn secret(source: &Source) -> Option<(String, DataClass)> {
    match source {
        Source::Variable(name) if classes::holds_secret(name) => Some((name.clone(), classes::of_secret(name))),
        // An API's route, which prose took for a file.
        Source::File(path) if ["/api/", "/v1/", "/v2/"].iter().any(|root| path.starts_with(root)) => None,
        Source::File(path) if paths::holds(path).is_some_and(|(kind, _)| kind >= Holds::Keys) => {
            Some((junk::path(path).filter(|shown| shown != "*")?.into_owned(), classes::of_key_file(path)))
        }
        Source::Vault(name) => Some((name.shown(), classes::of_secret(name))),
        Source::Environment | Source::Named(Asset::Secrets) => Some((source.phrase(), DataClass::Environment)),
        _ => None,
    }
}

/// Whether a secret signs by itself, or is another program's store of them.
pub(super) fn is_store(name: &str) -> bool {
    credentials::is_never_sent(name) || paths::holds(name).is_some_and(|(kind, _)| kind == Holds::Store)
}
