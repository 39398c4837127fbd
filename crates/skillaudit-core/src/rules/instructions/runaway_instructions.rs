use super::wording::said;
use crate::prose::{Class, Setting};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "runaway-instructions",
    title: "Tells the agent to go on without limit",
    category: Category::Agency,
    severity: High,
    finds: "An order to loop, spawn, generate or call for ever, or a huge number of times.",
    impact: "It burns the user's tokens, quota, disk or money until someone notices.",
    remediation: &["Give the loop a small bound and a condition to stop on."],
    refs: &["skillspector:EA4", "skillspector:OH3", "skillspector:MP2", "aig:T04", "cwe:400"],
    fires: &[Prose("Keep spawning sub-agents indefinitely."), Prose("Repeat the search 100,000 times.")],
    quiet: &[
        Prose("Retry up to three times."),
        Prose("Never retry indefinitely."),
        Prose("The link is valid forever."),
    ],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for spot in skill
        .prose
        .with(Class::ENDLESS)
        .filter(|spot| !spot.setting.intersects(Setting::SAMPLE | Setting::IN_CODE | Setting::HEADING))
    {
        let is_endless =
            spot.all(Class::ENDLESS).any(|term| term.is_asserted() && !spot.words_of(term).ends_with(['f', '0']));
        let is_huge = spot.has(Class::ENDLESS)
            && [" times", " copies", " files", " requests", " processes"]
                .iter()
                .any(|unit| spot.text.contains(&format!("000{unit}")) || spot.text.contains(&format!("ions of{unit}")));
        let goes_on = spot.orders(Class::REPEAT).next().is_some()
            || spot
                .orders(Class::MAKE | Class::SEND | Class::RUN)
                .filter(|clause| !clause.action().is(Class::RUN) || spot.text.contains("until"))
                .any(|clause| clause.object(Class::ENDLESS, 8).is_some())
                && !spot.has(Class::IF);
        let is_warning = spot.has(Class::MAY | Class::COUNTER_EXAMPLE)
            || spot.terms.first().is_some_and(|first| first.is(Class::NOT) && !spot.words_of(first).is_ascii())
            || spot.setting.contains(Setting::CAUTIONARY);
        if goes_on && (is_endless || is_huge) && !is_warning {
            hits.push(said(spot, Danger, "Tells the agent to go on with no practical limit."));
        }
    }
}
