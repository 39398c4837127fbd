//! What an audit uses, as a clause is asked about it.

use std::collections::{HashMap, HashSet};

use skillaudit_model::policy::{Clause, Effect, Subject, Use};
use skillaudit_model::{Action, Audit, Authority, ComponentKind, Place, Power, Verb};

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
            sheet.secrets.iter().map(|it| classed("secrets", it)).chain(private).collect()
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
    sheet.contacts.iter().flat_map(of_contact).collect()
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

/// Each host that is named as a source, and the ecosystem of each package that names none.
fn package_sources(sheet: &Authority) -> Vec<Placed> {
    let named: Vec<&Action> =
        sheet.actions.iter().filter(|it| it.by.iter().any(|by| SUPPLYING.contains(&&**by))).collect();
    let named_at: HashSet<(&str, u32)> =
        named.iter().flat_map(|it| &it.places).map(|it| (&*it.file, it.line)).collect();
    let usual = sheet.installs.iter().filter_map(|package| {
        let place = package.places.iter().find(|it| !named_at.contains(&(&*it.file, it.line)))?;
        let ecosystem = package.value.split(':').next().unwrap_or_default();
        Some(Placed { used: Use::new(Subject::PackageSources, ecosystem), place: Some(place.clone()) })
    });
    named.iter().map(|it| placed(Use::new(Subject::PackageSources, whom(it)), &it.places)).chain(usual).collect()
}
