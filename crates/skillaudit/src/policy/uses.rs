//! What an audit uses, as a clause is asked about it.

use std::collections::{HashMap, HashSet};

use skillaudit_model::policy::{Clause, Effect, Subject, Use, usual_registry};
use skillaudit_model::{Action, Audit, Authority, ComponentKind, DataClass, Place, Power, Verb};

/// The ways in which the sheet says that a host supplies packages.
const SUPPLYING: [&str; 2] = ["an install", "a registry"];

pub(super) struct Placed {
    pub(super) used: Use,
    pub(super) place: Option<Place>,
}

fn placed(used: Use, places: &[Place]) -> Placed {
    Placed { used, place: places.first().cloned() }
}

/// What the clause is about in the audit as a whole, and not on a sheet.
pub(super) fn of_audit(audit: &Audit, clause: &Clause) -> Vec<Placed> {
    let at = |file: &str| Some(Place { file: file.to_owned(), line: 1 });
    // The user's own instructions and settings have no publisher.
    let is_published = |kind| matches!(kind, ComponentKind::Skill | ComponentKind::Plugin);
    match clause.subject {
        Subject::Unread => {
            let unread = audit.coverage.gaps.iter().filter(|gap| gap.unread);
            unread.map(|gap| Placed { used: Use::new(Subject::Unread, &gap.file), place: at(&gap.file) }).collect()
        }
        Subject::Signers if audit.component.as_ref().is_none_or(|it| is_published(it.kind)) => {
            let signature = audit.signature.as_ref();
            let signer = signature.and_then(|it| it.verified_signer()).unwrap_or_default();
            vec![Placed { used: Use::new(Subject::Signers, signer), place: signature.and_then(|it| at(&it.file)) }]
        }
        _ => Vec::new(),
    }
}

pub(super) fn of_sheet(sheet: &Authority, clause: &Clause) -> Vec<Placed> {
    let subject = clause.subject;
    let plain = |power: &Power| placed(Use::new(subject, &power.value), &power.places);
    let all = |powers: &[Power]| powers.iter().map(plain).collect();
    match subject {
        Subject::Hosts => hosts(sheet),
        Subject::Secrets => {
            let classed = |section, it: &Power| {
                placed(Use::secret(&it.value, sheet.detail(section, &it.value).class), &it.places)
            };
            let private = sheet.reads.iter().map(|it| classed("reads", it)).filter(|it| it.used.class.is_some());
            let doubtful = if clause.effect == Effect::Deny { possible_secrets(sheet, clause) } else { Vec::new() };
            sheet.secrets.iter().map(|it| classed("secrets", it)).chain(private).chain(doubtful).collect()
        }
        Subject::Commands => commands(sheet),
        Subject::Verbs => sheet.actions.iter().map(|it| placed(Use::action(it.verb, &whom(it)), &it.places)).collect(),
        Subject::Reads => {
            let files =
                sheet.secrets.iter().filter(|it| it.value.starts_with(['~', '.']) || it.value.contains(['/', '.']));
            sheet.reads.iter().chain(files).map(plain).collect()
        }
        Subject::Writes => sheet.writes.iter().chain(&sheet.deletes).map(plain).collect(),
        // A lock file's entries can be denied, but nobody could list them all to allow them.
        Subject::Packages if clause.effect == Effect::Deny => {
            sheet.installs.iter().map(plain).chain(pinned(sheet)).collect()
        }
        Subject::Packages => all(&sheet.installs),
        Subject::PackageSources => package_sources(sheet),
        Subject::Unprompted => all(&sheet.unprompted),
        Subject::Schedules => all(&sheet.schedules),
        Subject::Grants => all(&sheet.grants),
        _ => Vec::new(),
    }
}

/// The target with its tenant. A payment's is an endpoint, and a port is no part of a policy.
fn whom(action: &Action) -> String {
    match &action.tenant {
        Some(tenant) if action.verb != Verb::Pay => format!("{}/{tenant}", action.target),
        _ => action.target.clone(),
    }
}

fn hosts(sheet: &Authority) -> Vec<Placed> {
    let mut by_target: HashMap<&str, Vec<&Action>> = HashMap::new();
    for action in sheet.actions.iter().filter(|action| action.verb != Verb::Listen) {
        by_target.entry(&action.target).or_default().push(action);
    }
    let of_contact = |contact: &Power| match by_target.get(contact.value.as_str()) {
        Some(actions) => actions.iter().map(|it| placed(Use::host(&whom(it)), &it.places)).collect(),
        None => vec![placed(Use::host(&contact.value), &contact.places)],
    };
    let open = sheet.contacts.iter().flat_map(|contact| {
        sheet.detail("contacts", &contact.value).ranges.iter().map(|form| placed(Use::host(form), &contact.places))
    });
    sheet.contacts.iter().flat_map(of_contact).chain(open).collect()
}

/// What a deny-list must catch though the sheet calls it no secret: a variable that it names, and a whole home folder.
fn possible_secrets(sheet: &Authority, clause: &Clause) -> Vec<Placed> {
    use DataClass::{Agent, Browser, Cloud, Developer, Mail, Messages, Password, Personal, Ssh, Wallet};
    let is_by_name = clause.patterns.iter().all(|pattern| pattern.as_str() != "*");
    let variables =
        sheet.variables.iter().filter(|_| is_by_name).map(|it| placed(Use::secret(&it.value, None), &it.places));
    let homes = sheet
        .reads
        .iter()
        .filter(|it| it.value.starts_with(['~', '/']) && it.value[1..].trim_matches(['/', '*', '.']).is_empty());
    let held = homes.flat_map(|it| {
        let classes = [Ssh, Cloud, Developer, Wallet, Browser, Agent, Password, Messages, Mail, Personal];
        classes.map(|class| placed(Use::secret(&it.value, Some(class)), &it.places))
    });
    variables.chain(held).collect()
}

fn commands(sheet: &Authority) -> Vec<Placed> {
    let programs: HashSet<&str> = sheet.runs.iter().map(|it| it.value.as_str()).collect();
    let deeds = sheet.actions.iter().filter(|it| programs.contains(it.target.split(' ').next().unwrap_or_default()));
    let deeds = deeds.map(|it| placed(Use::command(&it.target, Some(it.verb)), &it.places));
    sheet.runs.iter().map(|it| placed(Use::command(&it.value, None), &it.places)).chain(deeds).collect()
}

fn pinned(sheet: &Authority) -> impl Iterator<Item = Placed> {
    sheet.pinned.iter().map(|package| {
        let ecosystem = match package.ecosystem.as_str() {
            "crates.io" => "cargo".to_owned(),
            "RubyGems" => "gem".to_owned(),
            "Packagist" => "composer".to_owned(),
            other => other.to_lowercase(),
        };
        let value = format!("{ecosystem}:{}@{}", package.name, package.version);
        Placed { used: Use::new(Subject::Packages, value), place: Some(package.place.clone()) }
    })
}

/// Each host that is named as a source, and the usual registry of each ecosystem where the sheet shows it contacted.
fn package_sources(sheet: &Authority) -> Vec<Placed> {
    let source = |name: &str, places: &[Place]| placed(Use::new(Subject::PackageSources, name), places);
    let named: Vec<&Action> =
        sheet.actions.iter().filter(|it| it.by.iter().any(|by| SUPPLYING.contains(&&**by))).collect();
    let contacts: HashSet<&str> = sheet.contacts.iter().map(|it| it.value.as_str()).collect();
    let usual = sheet.installs.iter().filter_map(|package| {
        let (ecosystem, name) = package.value.split_once(':')?;
        match usual_registry(ecosystem) {
            Some(host) => contacts.contains(host).then(|| source(host, &package.places)),
            None => (!name.contains("://")).then(|| source(ecosystem, &package.places)),
        }
    });
    let open = named
        .iter()
        .flat_map(|it| sheet.detail("contacts", &it.target).ranges.iter().map(|form| source(form, &it.places)));
    named.iter().map(|it| source(&whom(it), &it.places)).chain(open).chain(usual).collect()
}
