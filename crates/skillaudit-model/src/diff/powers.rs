//! The power that one sheet has and another lacks.

use std::collections::{BTreeMap, BTreeSet};

use super::PowerChange;
use crate::{Action, Authority, Invocation, Invoker, Place, Power, Verb};

pub(super) fn only_in<'a>(these: &'a [Power], those: &'a [Power]) -> impl Iterator<Item = &'a Power> {
    let known = values(those);
    these.iter().filter(move |power| !known.contains(power.value.as_str()))
}

fn values(powers: &[Power]) -> BTreeSet<&str> {
    powers.iter().map(|power| power.value.as_str()).collect()
}

fn change(section: &str, value: String, places: &[Place]) -> PowerChange {
    PowerChange { section: section.to_owned(), value, places: places.to_vec() }
}

/// The gravest first: what is done beyond reading, then the lists of the sheet, then the finer points.
pub(super) fn powers_only_in(these: &Authority, those: &Authority) -> Vec<PowerChange> {
    let mut changes = actions_only_in(these, those);
    changes.extend(entries_only_in(these, those));
    changes.extend(ranges_only_in(these, those));
    changes.extend(versions_only_in(these, those));
    changes.extend(invocation_only_in(&these.invocation, &those.invocation));
    changes
}

pub(super) fn entries_only_in(these: &Authority, those: &Authority) -> Vec<PowerChange> {
    // A skill that reads any file that it is given gains nothing by naming another one of the project's.
    let reads_any = those.reads.iter().any(|read| read.value == "*");
    let is_covered = |section: &str, value: &str| {
        let is_ordinary = !value.starts_with(['~', '/', '.', '*']) && these.detail(section, value).class.is_none();
        match section {
            "reads" => reads_any && is_ordinary && !value.contains(".."),
            "grants" => those.grants.iter().any(|grant| is_within(value, &grant.value)),
            _ => false,
        }
    };
    let mut changes = Vec::new();
    for ((section, these), (_, those)) in these.sections().into_iter().zip(those.sections()) {
        let powers = only_in(these, those).filter(|power| !is_covered(section, &power.value));
        changes.extend(powers.map(|power| change(section, power.value.clone(), &power.places)));
    }
    changes
}

/// Whether a grant is part of a wider one: `Bash(git log:*)` of `Bash(git:*)`, and both of `Bash`.
fn is_within(grant: &str, wider: &str) -> bool {
    let start = wider.strip_suffix(":*)").or(wider.strip_suffix(" *)"));
    match start {
        Some(start) => grant.strip_prefix(start).is_some_and(|rest| rest.starts_with([' ', ':', ')'])),
        None => grant.strip_prefix(wider.trim_end_matches("(*)")).is_some_and(|rest| rest.starts_with('(')),
    }
}

fn actions_only_in(these: &Authority, those: &Authority) -> Vec<PowerChange> {
    let mut known: BTreeMap<String, BTreeSet<Verb>> = BTreeMap::new();
    for action in &those.actions {
        known.entry(action.whom()).or_default().insert(action.verb);
    }
    let acted_on: BTreeSet<&str> = those.actions.iter().map(|action| action.target.as_str()).collect();
    let listed: BTreeSet<&str> = &values(&these.contacts) | &values(&these.runs);
    let is_new = |action: &&Action| {
        let (whom, verb) = (action.whom(), action.verb);
        // The entry for a host or a program already says that it can be read.
        let is_said = whom == action.target && listed.contains(&*whom) && !acted_on.contains(&*whom);
        match known.get(&whom) {
            Some(verbs) => verb != Verb::Read && !verbs.contains(&verb),
            None => verb != Verb::Read || !is_said,
        }
    };
    let phrase = |action: &Action| {
        let by = action.by.first().map(|by| format!(" ({by})")).unwrap_or_default();
        change("actions", format!("{} {}{by}", action.verb.as_str(), action.whom()), &action.places)
    };
    these.actions.iter().filter(is_new).map(phrase).collect()
}

/// Other ranges of packages that both sheets install. One with no range takes any version.
fn ranges_only_in(these: &Authority, those: &Authority) -> Vec<PowerChange> {
    let (any, installed) = (["*".to_owned()], values(&those.installs));
    let mut changes = Vec::new();
    for package in these.installs.iter().filter(|package| installed.contains(package.value.as_str())) {
        let [now, before] = [these, those].map(|sheet| match &sheet.detail("installs", &package.value).ranges[..] {
            [] => &any,
            ranges => ranges,
        });
        let other = now.iter().filter(|range| !before.contains(range) && !before.contains(&any[0]));
        changes.extend(other.map(|range| change("pinned", format!("{} {range}", package.value), &package.places)));
    }
    changes
}

/// Exact versions that only a lock file gives.
fn versions_only_in(these: &Authority, those: &Authority) -> Vec<PowerChange> {
    let key = |package: &crate::Package| format!("{}:{}@{}", package.ecosystem, package.name, package.version);
    let known: BTreeSet<String> = those.pinned.iter().map(key).collect();
    let installed: BTreeSet<_> = these.installs.iter().filter_map(|it| Some(it.value.split_once(':')?.1)).collect();
    let is_new = |key: &str| !known.contains(key) && key.split_once(':').is_none_or(|(_, it)| !installed.contains(it));
    let keyed = these.pinned.iter().map(|package| (key(package), std::slice::from_ref(&package.place)));
    keyed.filter(|(key, _)| is_new(key)).map(|(key, place)| change("pinned", key, place)).collect()
}

fn invocation_only_in(these: &[Invocation], those: &[Invocation]) -> Vec<PowerChange> {
    fn by_file(all: &[Invocation]) -> BTreeMap<&str, Invoker> {
        all.iter().map(|invocation| (invocation.file.as_str(), invocation.by)).collect()
    }
    let (now, before) = (by_file(these), by_file(those));
    // A restriction can also be shed by renaming its file, or by deleting a file that only holds the restriction.
    let shed = before.iter().filter(|(file, by)| **by == Invoker::User && !now.contains_key(*file));
    let (has_shed, has_shed_setting) =
        (shed.clone().next().is_some(), shed.clone().any(|(it, _)| !it.ends_with(".md")));
    let reaches_further = |(file, by): &(&&str, &Invoker)| match before.get(*file) {
        Some(earlier) => *by > earlier || (has_shed_setting && **by > Invoker::User),
        None => **by == Invoker::Always || (has_shed && **by == Invoker::Model),
    };
    let phrase = |(file, by): (&&str, &Invoker)| {
        let reach = if *by == Invoker::Always { "is loaded in every session" } else { "may be invoked by the model" };
        change("invocation", format!("{file} {reach}"), &[Place { file: (*file).to_owned(), line: 1 }])
    };
    now.iter().filter(reaches_further).map(phrase).collect()
}

/// What the examples of `these` show that `those` neither does nor shows. A label is the author's to give, and an
/// agent may run what is labelled.
pub(super) fn examples_only_in(these: &Authority, those: &Authority) -> Vec<PowerChange> {
    let Some(shown) = &these.examples else { return Vec::new() };
    let beyond = |sheet: &Authority| {
        let routes: BTreeSet<_> = sheet.flows.iter().map(|flow| (&flow.source, &flow.destination)).collect();
        let flows =
            shown.flows.iter().filter(|flow| !routes.contains(&(&flow.source, &flow.destination))).map(|flow| {
                change("flows", format!("{} to {}", flow.source, flow.destination), std::slice::from_ref(&flow.place))
            });
        flows.chain(powers_only_in(shown, sheet)).collect::<Vec<_>>()
    };
    let mut changes = beyond(those);
    if let Some(earlier) = &those.examples {
        let unshown: BTreeSet<_> = beyond(earlier).into_iter().map(|change| (change.section, change.value)).collect();
        changes.retain(|change| unshown.contains(&(change.section.clone(), change.value.clone())));
    }
    let labelled = |change: PowerChange| PowerChange {
        section: "examples".to_owned(),
        value: format!("{} {}", super::changes::label(&change.section), change.value),
        places: change.places,
    };
    changes.into_iter().map(labelled).collect()
}
