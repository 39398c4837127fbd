#[test]
fn the_audit_page_calls_clear_only_what_a_rule_looks_for() {
    let rules = skillaudit_core::catalogue();
    let has_rule = |id: &String| rules.iter().any(|rule| rule.refs.contains(&id.as_str()));
    let mut uncovered = skillaudit_report::checklist_refs();
    uncovered.retain(|synonyms| !synonyms.iter().any(has_rule));
    assert!(uncovered.is_empty(), "no rule has these refs; mark them `by Nothing` in taxonomy.rs: {uncovered:?}");
}
