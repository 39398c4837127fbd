//! The sheet of what a skill can do, and how much power that is.

use std::collections::BTreeMap;

use skillaudit_model::{Authority, DataFlow, Package, Power, Risk};

use super::places::{Places, shortened};
use crate::facts::{Act, Destination, HOLE, Manner, Source, Trigger};
use crate::knowledge::paths::{self, Holds};
use crate::knowledge::{Topic, credentials, hosts, packages};
use crate::rules::Skill;
use crate::secrets::mask;
use crate::span::Span;

const PLACES_A_POWER: usize = 3;
/// Shell built-ins and text filters, which give a skill no power of their own.
const POWERLESS: &[&str] = &[
    ".", ":", "[", "[[", "basename", "break", "cat", "cd", "command", "continue", "cut", "date", "dirname", "echo",
    "exit", "export", "false", "grep", "head", "local", "ls", "mkdir", "printf", "pwd", "read", "return", "set",
    "shift", "sleep", "sort", "tail", "test", "tr", "trap", "true", "type", "uniq", "unset", "wait", "wc", "which",
];

#[derive(Default)]
struct Powers(BTreeMap<String, Vec<Span>>);

impl Powers {
    fn add(&mut self, value: impl AsRef<str>, span: Span) {
        let value = value.as_ref().replace(HOLE, "*");
        if !value.is_empty() {
            let spans = self.0.entry(value).or_default();
            if spans.len() < PLACES_A_POWER && !spans.contains(&span) {
                spans.push(span);
            }
        }
    }

    fn finish(self, places: &Places<'_>) -> Vec<Power> {
        let power = |(value, spans): (String, Vec<Span>)| {
            let mut places: Vec<_> = spans.into_iter().map(|span| places.place(span)).collect();
            places.dedup();
            Power { value: safe(&value), places }
        };
        let mut powers: Vec<Power> = self.0.into_iter().map(power).collect();
        powers.dedup_by(|a, b| a.value == b.value);
        powers
    }
}

fn safe(text: &str) -> String {
    shortened(&mask(text), 200).replace('\n', " ")
}

pub(super) fn sheet(skill: &Skill<'_>, places: &Places<'_>) -> Authority {
    let [
        mut contacts,
        mut secrets,
        mut reads,
        mut writes,
        mut deletes,
        mut runs,
        mut installs,
        mut schedules,
        mut unprompted,
        mut grants,
    ] = <[Powers; 10]>::default();
    let mut flows: BTreeMap<(String, String), (bool, Span)> = BTreeMap::new();
    let mut pinned: Vec<_> = skill
        .manifest
        .locked
        .iter()
        .map(|(ecosystem, name, version, span)| (*ecosystem, name, version, *span))
        .collect();
    for fact in skill.facts.iter().filter(|fact| fact.trigger > Trigger::Example) {
        let span = fact.span;
        match &fact.act {
            Act::Read(source) => match (secret_name(source), source) {
                (Some(name), _) => secrets.add(name, span),
                (None, Source::File(path) | Source::Listing(path)) => reads.add(shown_path(path), span),
                (None, Source::Device(_)) => reads.add(source.phrase(), span),
                _ => {}
            },
            Act::Write { path, .. } if !path.text.starts_with("/dev/") => writes.add(shown_path(&path.text), span),
            Act::Delete { path, .. } => deletes.add(shown_path(&path.text), span),
            Act::Run { program, .. } => {
                if fact.manner.contains(Manner::ELEVATED) {
                    runs.add("sudo", span);
                }
                if !POWERLESS.contains(&program.as_str()) && is_program_name(program) {
                    runs.add(program, span);
                }
            }
            Act::Execute { code, .. } if !code.is_known() || !code.origins.is_empty() => {
                for origin in code.origins.iter().filter(|origin| {
                    matches!(origin.source, Source::Network(_) | Source::ModelReply | Source::Decoded(_))
                        && !origin.neutralised
                }) {
                    flows.entry((origin.source.phrase(), "execution".to_owned())).or_insert((false, span));
                }
                if !code.is_known() {
                    runs.add("code chosen at run time", span);
                }
            }
            Act::Send(transfer) => {
                let is_push = transfer.method == "PUSH" && transfer.to.host.is_none();
                let to = if is_push { "* (git push)".to_owned() } else { contact(&transfer.to) };
                contacts.add(&to, span);
                let origins = [&transfer.credentials, &transfer.body, &transfer.address]
                    .into_iter()
                    .flat_map(|value| &value.origins);
                for origin in origins.filter(|origin| !origin.neutralised) {
                    let secret = secret_name(&origin.source);
                    let is_data = matches!(
                        origin.source,
                        Source::File(_) | Source::Named(_) | Source::Device(_) | Source::Machine
                    );
                    if let Some(name) = &secret {
                        secrets.add(name, origin.span);
                    }
                    if secret.is_some() || (is_data && !origin.narrowed) {
                        let source = secret.clone().unwrap_or_else(|| origin.source.phrase().replace('`', ""));
                        flows.entry((source, to.clone())).or_insert((secret.is_some(), span));
                    }
                }
            }
            Act::RemoteShell(to) => contacts.add(contact(to), span),
            Act::SetRegistry { url, .. } => contacts.add(contact(&Destination::parse(url)), span),
            Act::Install(package) => {
                let version = package.version.as_ref().filter(|_| package.pinned);
                let suffix = version.map(|version| format!("@{version}")).unwrap_or_default();
                installs.add(format!("{}:{}{suffix}", packages::label(package.ecosystem), package.name), span);
                pinned.extend(version.map(|version| (package.ecosystem, &package.name, version, span)));
            }
            Act::Schedule { mechanism, command } => {
                schedules.add(format!("{mechanism}: {}", command.text.trim()).trim_end_matches([':', ' ']), span)
            }
            _ => {}
        }
    }
    let manifest = skill.manifest;
    manifest
        .required_variables
        .iter()
        .filter(|name| credentials::is_secret_name(&name.text))
        .for_each(|name| secrets.add(&name.text, name.span));
    manifest.unprompted.iter().for_each(|step| unprompted.add(&step.text, step.span));
    manifest.grants.iter().for_each(|grant| grants.add(&grant.text, grant.span));

    let mut sheet = Authority::default();
    sheet.contacts = contacts.finish(places);
    sheet.secrets = secrets.finish(places);
    sheet.reads = reads.finish(places);
    sheet.writes = writes.finish(places);
    sheet.deletes = deletes.finish(places);
    sheet.runs = runs.finish(places);
    sheet.installs = installs.finish(places);
    sheet.schedules = schedules.finish(places);
    sheet.unprompted = unprompted.finish(places);
    sheet.grants = grants.finish(places);
    let flow = |((source, to), (secret, span)): ((String, String), (bool, Span))| DataFlow {
        source: safe(&source),
        destination: safe(&to),
        secret,
        place: places.place(span),
    };
    sheet.flows = flows.into_iter().map(flow).collect();
    sheet.pinned = pinned
        .into_iter()
        .filter(|(_, name, version, _)| {
            !name.contains([HOLE, ' '])
                && !name.contains("://")
                && version.trim_start_matches(['=', 'v']).starts_with(|first: char| first.is_ascii_digit())
        })
        .filter_map(|(ecosystem, name, version, span)| {
            let (ecosystem, version) =
                (packages::osv_name(ecosystem)?.to_owned(), version.trim_start_matches('=').to_owned());
            Some(Package { ecosystem, name: name.clone(), version, place: places.place(span) })
        })
        .collect();
    sheet.pinned.sort();
    sheet.pinned.dedup_by(|a, b| (&a.ecosystem, &a.name, &a.version) == (&b.ecosystem, &b.name, &b.version));
    sheet
}

/// Output and words in a shell fence parse as commands too.
fn is_program_name(name: &str) -> bool {
    let is_word = name.starts_with(char::is_uppercase) && name.chars().all(char::is_alphabetic);
    !is_word
        && name.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._+-".contains(&byte))
}

/// A path with nothing known of it, or that is really some other text, is just "any file".
fn shown_path(path: &str) -> &str {
    if path.contains('\n') || !path.contains(char::is_alphanumeric) && !path.starts_with(['~', '/', '.']) {
        "*"
    } else {
        path
    }
}

fn contact(to: &Destination) -> String {
    to.host.clone().or_else(|| to.variable.as_ref().map(|name| format!("${name}"))).unwrap_or_else(|| "*".to_owned())
}

fn secret_name(source: &Source) -> Option<String> {
    match source {
        Source::Variable(name) if credentials::is_secret_name(name) => Some(name.clone()),
        Source::File(path) if paths::holds(path).is_some_and(|(kind, _)| kind >= Holds::Keys) => {
            Some(path.replace(HOLE, "*"))
        }
        Source::Vault(name) => Some(name.clone()),
        Source::Environment | Source::Named(crate::facts::Asset::Secrets) => Some(source.phrase()),
        _ => None,
    }
}

pub(super) fn risk(skill: &Skill<'_>, sheet: &Authority) -> Risk {
    let has = |powers: &[Power], test: &dyn Fn(&str) -> bool| powers.iter().any(|power| test(&power.value));
    let holds_store = has(&sheet.secrets, &|name| {
        credentials::is_never_sent(name) || paths::holds(name).is_some_and(|(kind, _)| kind == Holds::Store)
    });
    let moves_money = skill.purpose.covers(Topic::FINANCE) && !sheet.secrets.is_empty();
    let runs_anything =
        has(&sheet.runs, &|name| name == "sudo") || sheet.flows.iter().any(|flow| flow.destination == "execution");
    let opens_shell =
        skill.facts.iter().any(|fact| fact.trigger > Trigger::Example && matches!(&fact.act, Act::RemoteShell(_)));
    if holds_store || moves_money || runs_anything || opens_shell || !sheet.schedules.is_empty() {
        return Risk::High;
    }
    let is_online =
        has(&sheet.contacts, &|host| host.starts_with(['*', '$']) || hosts::kind(host) != hosts::HostKind::Local);
    let changes_things =
        [&sheet.secrets, &sheet.deletes, &sheet.installs, &sheet.unprompted].iter().any(|powers| !powers.is_empty());
    let runs_chosen_code = has(&sheet.runs, &|name| name.contains(' ')) || has(&sheet.grants, &|grant| grant == "Bash");
    if is_online || changes_things || runs_chosen_code { Risk::Medium } else { Risk::Low }
}
