//! An authority sheet as the lock holds it: one line for each power, with no places.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::value::StrDeserializer;
use serde::{Deserialize, Serialize};
use skillaudit_model::{Action, Authority, DataFlow, Invocation, Package, Place, Power};

use super::approval::plain;

/// By the names of `Authority::sections`, and `actions`, `ranges`, `pinned` and `invocation`.
pub(super) type Lists = BTreeMap<String, BTreeSet<String>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Sheet {
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) authority: Lists,
    #[serde(default, rename = "flow", skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) flows: BTreeSet<Flow>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Flow {
    from: String,
    to: String,
    secret: bool,
}

impl Sheet {
    pub(super) fn of(sheet: &Authority) -> Self {
        let mut authority = Lists::new();
        let mut add = |list: &str, line: String| _ = authority.entry(list.to_owned()).or_default().insert(plain(&line));
        for (section, powers) in sheet.sections() {
            powers.iter().for_each(|power| add(section, power.value.clone()));
        }
        for Power { value, .. } in &sheet.installs {
            let ranges = &sheet.detail("installs", value).ranges;
            ranges.iter().for_each(|range| add("ranges", format!("{value} {range}")));
        }
        sheet.actions.iter().for_each(|it| add("actions", format!("{} {}", it.verb.as_str(), it.whom())));
        sheet.pinned.iter().for_each(|it| add("pinned", format!("{}:{}@{}", it.ecosystem, it.name, it.version)));
        sheet.invocation.iter().for_each(|it| add("invocation", format!("{} {}", it.by.as_str(), it.file)));
        let flow = |it: &DataFlow| Flow { from: plain(&it.source), to: plain(&it.destination), secret: it.secret };
        Self { authority, flows: sheet.flows.iter().map(flow).collect() }
    }
}

/// As much of a sheet as a diff needs. A line that cannot be read approves nothing.
pub(super) fn restore(lists: &Lists, flows: &BTreeSet<Flow>) -> Authority {
    let lines = |list: &str| lists.get(list).into_iter().flatten();
    let nowhere = || Place { file: String::new(), line: 0 };
    let mut sheet = Authority::default();
    for (section, powers) in sheet.sections_mut() {
        powers.extend(lines(section).map(|value| Power { value: value.clone(), places: Vec::new() }));
    }
    for package in lines("installs") {
        let (mut detail, start) = (sheet.detail("installs", package).clone(), format!("{package} "));
        let own = lists.get("ranges").into_iter().flat_map(|ranges| ranges.range(start.clone()..));
        detail.ranges = own.map_while(|line| line.strip_prefix(&start)).map(str::to_owned).collect();
        sheet.set_detail("installs", package, detail);
    }
    sheet.actions.extend(lines("actions").filter_map(|line| headed(line)).map(|(verb, whom)| action(verb, whom)));
    sheet
        .invocation
        .extend(lines("invocation").filter_map(|line| headed(line)).map(|(by, it)| Invocation::new(it, by)));
    sheet.pinned.extend(lines("pinned").filter_map(|line| {
        let (ecosystem, (name, version)) = line.split_once(':').and_then(|(a, b)| Some((a, b.rsplit_once('@')?)))?;
        Some(Package { ecosystem: ecosystem.into(), name: name.into(), version: version.into(), place: nowhere() })
    }));
    sheet.flows.extend(flows.iter().map(|flow| DataFlow {
        source: flow.from.clone(),
        destination: flow.to.clone(),
        secret: flow.secret,
        place: nowhere(),
    }));
    sheet
}

/// A line's first word as a value of an enum, and the rest of it.
fn headed<'a, T: Deserialize<'a>>(line: &'a str) -> Option<(T, &'a str)> {
    let (word, rest) = line.split_once(' ')?;
    Some((T::deserialize(StrDeserializer::<serde::de::value::Error>::new(word)).ok()?, rest))
}

/// Undoes `Action::whom`.
fn action(verb: skillaudit_model::Verb, whom: &str) -> Action {
    let (host, tenant) = whom.split_once('/').map_or((whom, None), |(host, tenant)| (host, Some(tenant.to_owned())));
    let with_port = host.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse().ok()?)));
    let mut action = Action::new(verb, with_port.map_or(host, |(host, _)| host));
    (action.tenant, action.port) = (tenant, with_port.map(|(_, port)| port));
    action
}

/// Spells a sheet's values as the lock does, so that the two compare.
pub(super) fn spell_plainly(sheet: &mut Authority) {
    for package in sheet.installs.clone() {
        let mut detail = sheet.detail("installs", &package.value).clone();
        detail.ranges.iter_mut().for_each(|range| *range = plain(range));
        sheet.set_detail("installs", &plain(&package.value), detail);
    }
    let respell = |text: &mut String| *text = plain(text);
    sheet.sections_mut().into_iter().flat_map(|(_, powers)| powers).for_each(|power| respell(&mut power.value));
    sheet.flows.iter_mut().flat_map(|it| [&mut it.source, &mut it.destination]).for_each(respell);
    sheet.actions.iter_mut().flat_map(|it| it.tenant.iter_mut().chain([&mut it.target])).for_each(respell);
    sheet.pinned.iter_mut().flat_map(|it| [&mut it.name, &mut it.version]).for_each(respell);
    sheet.invocation.iter_mut().for_each(|it| respell(&mut it.file));
    sheet.examples.as_deref_mut().into_iter().for_each(spell_plainly);
}
