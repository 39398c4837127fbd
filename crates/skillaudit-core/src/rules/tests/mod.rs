mod excuses;
mod snapshots;

use skillaudit_model::Severity;

use super::{BuiltFiles, Example, Rule, all};
use crate::Options;
use crate::bundle::Bundle;
use crate::verdict::Judged;

fn judged(files: BuiltFiles) -> Vec<Judged> {
    let options = Options::default();
    let bundle = Bundle::from_files("sample", files, &options);
    crate::pipeline::judge(&bundle, &options, &mut |_| {}, &mut Default::default(), |_, hits, _| hits)
}

/// The rule's alarms on an example, or all that it reports if it only gives notes.
fn hits(rule: &Rule, example: &Example) -> Vec<Judged> {
    let counts = |it: &Judged| it.would_be_loud() || rule.severity <= Severity::Low;
    judged(example.files()).into_iter().filter(|it| it.rule.id == rule.id && counts(it)).collect()
}

#[test]
fn every_rule_fires_on_its_examples_and_spares_their_look_alikes() {
    let mut faults = Vec::new();
    for rule in all() {
        assert!(!rule.fires.is_empty() && !rule.quiet.is_empty(), "{} needs examples", rule.id);
        for example in rule.fires.iter().filter(|example| hits(rule, example).is_empty()) {
            faults.push(format!("{} misses {example:?}", rule.id));
        }
        for example in rule.quiet {
            if let Some(it) = hits(rule, example).first() {
                faults.push(format!("{} fires on {example:?}: {}", rule.id, it.hit.message));
            }
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn rule_ids_are_unique() {
    let ids: std::collections::BTreeSet<_> = all().map(|rule| rule.id).collect();
    assert_eq!(ids.len(), all().count());
}
