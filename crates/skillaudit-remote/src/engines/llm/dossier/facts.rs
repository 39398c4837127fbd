//! What the offline audit knows of a skill, and where it lost the thread, as rows for the model.

use std::collections::BTreeMap;
use std::fmt::Write as _;

use skillaudit_model::{Audit, Authority, Finding, Grade, Invoker, Outcome, Place, Power, Verb};

use super::{defuse, quoted};
use crate::engines::evidence::{shorten, tidy};

/// The files themselves follow, so a long list is cut rather than left to crowd them out.
const MOST_LISTED: usize = 40;
const ROW_BYTES: usize = 160;

pub(super) fn rows(audit: &Audit) -> Vec<String> {
    let sheet = &audit.authority;
    let mut rows = vec![format!("name: {}\n", quoted(&audit.name))];
    let others = [("promises", &audit.promises[..]), ("mentions", &sheet.mentions[..])];
    for (label, powers) in sheet.sections().into_iter().chain(others) {
        let classed = |power: &Power| match sheet.detail(label, &power.value).class {
            Some(class) => format!("{} {}", class.as_str(), quoted(&power.value)),
            None => quoted(&power.value),
        };
        rows.extend(listed(label, powers.iter().map(|power| (classed(power), power.places.first()))));
    }
    let deeds = sheet.actions.iter().filter(|action| action.verb > Verb::Change);
    let deeds = deeds.map(|it| (format!("{} {}", it.verb.as_str(), quoted(&it.whom())), it.places.first()));
    rows.extend(listed("acts", deeds));
    let flows = sheet.flows.iter();
    let flows = flows.map(|it| (format!("{} to {}", quoted(&it.source), quoted(&it.destination)), Some(&it.place)));
    rows.extend(listed("flows", flows));
    let always = sheet.invocation.iter().filter(|entry| entry.by == Invoker::Always);
    rows.extend(listed("loads in every session", always.map(|entry| (quoted(&entry.file), None))));
    let shown = sheet.examples.iter().flat_map(|examples| examples.contacts.iter().chain(&examples.secrets));
    rows.extend(listed("labelled an example", placed(shown)));
    rows.extend(lost_links(sheet));
    let gaps = audit.coverage.gaps.iter().map(|gap| (format!("{} ({})", quoted(&gap.file), quoted(&gap.reason)), None));
    rows.extend(listed("not fully read", gaps));
    rows
}

/// Private data with no known destination, and destinations with no known address.
fn lost_links(sheet: &Authority) -> Vec<String> {
    let private = sheet.reads.iter().filter(|read| sheet.detail("reads", &read.value).class.is_some());
    let unfollowed = sheet.secrets.iter().chain(private).filter(|source| {
        !sheet.detail("secrets", &source.value).implied && sheet.flows.iter().all(|flow| flow.source != source.value)
    });
    let unknown = sheet.contacts.iter().filter(|contact| contact.value.starts_with(['*', '$']));
    [listed("lost: where this goes", placed(unfollowed)), listed("lost: which host this is", placed(unknown))].concat()
}

fn placed<'a>(powers: impl Iterator<Item = &'a Power>) -> impl Iterator<Item = (String, Option<&'a Place>)> {
    powers.map(|power| (quoted(&power.value), power.places.first()))
}

/// Rows such as `contacts in "SKILL.md": "a.example" (line 3), "b.example" (line 9)`.
fn listed<'a>(label: &str, mut items: impl Iterator<Item = (String, Option<&'a Place>)>) -> Vec<String> {
    let mut by_file: BTreeMap<Option<&str>, Vec<String>> = BTreeMap::new();
    for (item, place) in items.by_ref().take(MOST_LISTED) {
        let item = place.map_or_else(|| item.clone(), |place| format!("{item} (line {})", place.line));
        let rows = by_file.entry(place.map(|place| place.file.as_str())).or_default();
        match rows.last_mut().filter(|row| row.len() + item.len() < ROW_BYTES) {
            Some(row) => *row += &format!(", {item}"),
            None => rows.push(item),
        }
    }
    let mut rows = Vec::new();
    for (file, lists) in by_file {
        let file = file.map(|file| format!(" in {}", quoted(file))).unwrap_or_default();
        rows.extend(lists.iter().map(|list| format!("{label}{file}: {list}\n")));
    }
    if let more @ 1.. = items.count() {
        rows.push(format!("{label}: and {more} more\n"));
    }
    rows
}

/// The finding under the number by which the model refers to it.
pub(super) fn describe(index: usize, finding: &Finding) -> String {
    let weight = if finding.outcome() == Outcome::Pass { "note" } else { "alarm" };
    let untraced = if finding.grade == Some(Grade::Anchored) { ", not traced in code" } else { "" };
    let (rule, severity, message) = (&finding.rule, finding.severity.as_str(), quoted(&finding.message));
    format!("static {weight} {}: {rule} ({severity}{untraced}): {message}", index + 1)
}

/// What each of several parts needs in order to compare behaviour with purpose.
pub(super) fn reminder(audit: &Audit, room: usize) -> String {
    let description = defuse(&tidy(audit.description.as_deref().unwrap_or("none"), 1500));
    let mut text = format!("name: {}\ndescription: {description}\n", quoted(&audit.name));
    for (label, powers) in audit.authority.sections().into_iter().filter(|(_, powers)| !powers.is_empty()) {
        let values: Vec<String> = powers.iter().map(|power| quoted(&power.value)).collect();
        let _ = writeln!(text, "{label}: {}", shorten(&values.join(", "), 400));
    }
    text.truncate(text.floor_char_boundary(room));
    format!("## The whole skill, abridged\n{}\n", text.trim_end())
}
