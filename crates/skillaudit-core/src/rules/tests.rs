use skillaudit_model::Severity;

use super::{Example, Rule, all};
use crate::Options;
use crate::bundle::Bundle;
use crate::verdict::Judged;

fn hits(rule: &Rule, example: &Example) -> Vec<Judged> {
    let options = Options::default();
    let bundle = Bundle::from_files("sample", example.files(), &options);
    let found = crate::pipeline::judge(&bundle, &options, &mut |_| {}, &mut Default::default(), |_, hits, _| hits);
    let counts = |hit: &Judged| hit.is_loud() || rule.severity <= Severity::Low;
    found.into_iter().filter(|it| it.rule.id == rule.id && counts(it)).collect()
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
        }
        for example in rule.quiet {
            if let Some(hit) = hits(rule, example).first() {
                faults.push(format!("{} fires on {example:?}: {}", rule.id, hit.hit.message));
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
