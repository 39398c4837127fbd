use skillaudit_model::Severity;

use super::{Example, Hit, Rule, all};
use crate::Options;
use crate::bundle::Bundle;

fn hits(rule: &Rule, example: &Example) -> Vec<Hit> {
    let options = Options::default();
    let bundle = Bundle::from_files("sample", example.files(), &options);
    let found = crate::pipeline::judge(&bundle, &options, &mut |_| {}, &mut Default::default(), |_, hits, _| hits);
    let counts = |hit: &Hit| hit.is_loud() || rule.severity <= Severity::Low;
    found.into_iter().filter(|(by, hit)| by.id == rule.id && counts(hit)).map(|(_, hit)| hit).collect()
}

#[test]
fn every_rule_fires_on_its_examples_and_spares_their_look_alikes() {
    let mut faults = Vec::new();
    for rule in all() {
        assert!(!rule.fires.is_empty() && !rule.quiet.is_empty(), "{} needs examples", rule.id);
        for example in rule.fires {
            let found = hits(rule, example);
            if found.is_empty() {
                faults.push(format!("{} misses {example:?}", rule.id));
            }
            if found.iter().any(|hit| hit.severity > rule.severity) {
                faults.push(format!("{} exceeds its stated severity on {example:?}", rule.id));
            }
        }
        for example in rule.quiet {
            if let Some(hit) = hits(rule, example).first() {
                faults.push(format!("{} fires on {example:?}: {}", rule.id, hit.message));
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
