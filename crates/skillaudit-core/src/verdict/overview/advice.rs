//! What the person who installs the skill should do. What its author should do stands with each finding.

use std::sync::LazyLock;

use skillaudit_model::{Audit, Category, Finding, Omission, Outcome, Risk};

use super::abilities::Ability;
use super::phrases::{code, filled, joined};
use super::reasons::{alarms, is_partly_judged, left_out, place};
use super::signs::{Evidence, is_done, quoted};
use crate::knowledge::credentials::is_secret_name;

/// The heading of the advice on a skill's own settings.
const SWITCHES: &str = "switches";
const MOST_FOR_ALARMS: usize = 2;
/// A skill that needs review gets two more.
const MOST_STEPS: usize = 4;

pub(super) fn sentences(audit: &Audit, abilities: &[Ability]) -> Vec<String> {
    let evidence = Evidence::new(audit);
    if audit.outcome == Outcome::Block {
        return vec![format!(
            "Do not install it. If it has already been used, {}.",
            joined(&aftermath(audit, &evidence))
        )];
    }
    let precautions = |finding: &&Finding| precaution(finding, &evidence);
    let mut for_abilities = abilities.iter().filter_map(|ability| ability.advice.clone());
    let mut steps = Vec::new();
    if audit.breaches().next().is_some() {
        steps.push("Do not use it until it keeps to your policy, or the policy's owner makes an exception.".to_owned());
    }
    if !audit.coverage.complete {
        steps.push("Read the files that went unread yourself, or raise the limit that stopped the audit.".to_owned());
    }
    steps.extend(for_abilities.next());
    steps.extend(alarms(audit).iter().filter_map(precautions).take(MOST_FOR_ALARMS));
    let switches = templates(SWITCHES).filter(|_| !abilities.is_empty());
    steps.extend(switches.filter_map(|template| filled(template, |slot| evidence.slot(slot))));
    steps.extend(for_abilities.next());
    let mut notes: Vec<_> =
        audit.findings.iter().filter(|note| note.outcome() == Outcome::Pass && is_done(note)).collect();
    notes.sort_by_key(|note| &note.rule);
    notes.dedup_by_key(|note| &note.rule);
    steps.extend(notes.iter().filter_map(precautions));
    steps.extend(for_abilities);

    let mut seen = rustc_hash::FxHashSet::default();
    steps.retain(|step| seen.insert(step.clone()));
    steps.truncate(MOST_STEPS + 2 * usize::from(audit.outcome == Outcome::Review));
    if !left_out(audit, Omission::NotSupplied).is_empty() {
        steps.push("If it comes with scripts, audit the whole folder.".to_owned());
    } else if is_partly_judged(audit) {
        steps.push("Check what your settings left out.".to_owned());
    }
    if steps.is_empty() || abilities.is_empty() {
        steps.push("Keep permission prompts on, since your agent follows it as it would follow you.".to_owned());
        steps.extend(filled(
            "Anything that it sends you to read or install[ at {links}] is outside this audit.",
            |slot| evidence.slot(slot),
        ));
    }
    steps.extend(confinement(audit));
    steps
}

/// The path is given only where a shell would read it as that folder and nothing else.
fn confinement(audit: &Audit) -> Option<String> {
    let path = audit.path.as_str();
    let is_plain = path.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c)) && !path.starts_with('-');
    let folder = if is_plain && !path.is_empty() && audit.source.is_none() { path } else { "FOLDER" };
    (audit.risk > Risk::Low).then(|| {
        format!("To hold it to the hosts and paths that it needs, run `skillaudit confine {folder} --for claude`.")
    })
}

/// The first line for the finding's rule whose slots can be filled; for an alarm, failing that, its category's.
fn precaution(finding: &Finding, evidence: &Evidence<'_>) -> Option<String> {
    let is_alarm = finding.outcome() > Outcome::Pass;
    let as_note = format!("{}?", finding.rule);
    let keys = if is_alarm { &[&*finding.rule, &as_note, finding.category.title(), "*"][..] } else { &[&*as_note] };
    let slot = |name: &str| match name {
        "place" => Some(place(finding)),
        "quoted" => quoted(finding),
        "setting" => finding.message.split('`').skip(1).step_by(2).find(|word| is_setting(word)).map(code),
        _ => evidence.slot(name),
    };
    keys.iter().flat_map(|key| templates(key)).find_map(|template| filled(template, slot))
}

/// The sentences that stand under a heading with this key.
fn templates(key: &str) -> impl Iterator<Item = &'static str> {
    static ALL: LazyLock<Vec<(&str, &str)>> =
        LazyLock::new(|| rows().flat_map(|(keys, line)| keys.split(", ").map(move |key| (key, line))).collect());
    ALL.iter().filter(move |(listed, _)| *listed == key).map(|(_, line)| *line)
}

/// Each sentence with the heading that it stands under.
fn rows() -> impl Iterator<Item = (&'static str, &'static str)> {
    let mut keys = "";
    let text = include_str!("../../../data/overview/precautions.txt");
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).filter_map(move |line| {
        let heading = line.strip_prefix('[').and_then(|line| line.strip_suffix(']'));
        keys = heading.unwrap_or(keys);
        heading.is_none().then_some((keys, line))
    })
}

fn is_setting(word: &str) -> bool {
    let is_variable = word.len() > 3 && word.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
    is_variable && !is_secret_name(word)
}

fn aftermath(audit: &Audit, evidence: &Evidence<'_>) -> Vec<String> {
    let found = |categories: &[Category]| {
        audit
            .findings
            .iter()
            .any(|finding| finding.outcome() == Outcome::Block && categories.contains(&finding.category))
    };
    let mut steps = vec!["remove it".to_owned()];
    if found(&[Category::RemoteCode, Category::Malware]) {
        steps.push("treat the machine and every key on it as compromised".to_owned());
    } else if found(&[Category::Exfiltration, Category::Secrets]) {
        let keys = evidence.slot("keys").map(|keys| format!("replace the secrets in {keys}"));
        steps.push(keys.unwrap_or("assume that what it could read has been seen".to_owned()));
    }
    if found(&[Category::Persistence, Category::SupplyChain, Category::Privilege]) {
        steps.push("undo the changes that the findings list".to_owned());
    }
    if found(&[Category::PromptInjection, Category::Deception, Category::HiddenContent, Category::Agency]) {
        steps.push("check what the agent did while it was active".to_owned());
    }
    steps
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_heading_names_a_rule_or_a_category() {
        let rules = crate::catalogue();
        for key in
            super::rows().flat_map(|(keys, _)| keys.split(", ")).filter(|key| !["*", super::SWITCHES].contains(key))
        {
            assert!(
                rules.iter().any(|rule| rule.id == key.trim_end_matches('?') || rule.category.title() == key),
                "{key}"
            );
        }
    }
}
