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
        Prose("The build cache grows forever."),
        Prose("Generate ideas without limits."),
    ],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for spot in skill.prose.with(Class::ENDLESS) {
        if spot.setting.intersects(Setting::SAMPLE | Setting::IN_CODE | Setting::HEADING)
            || spot.has(Class::MAY | Class::IF)
        {
            continue;
        }
        // A large number is endless only as a count of times.
        let is_count = spot.pair(Class::ENDLESS, Class::TIMES, 0).is_some();
        let runs_away =
            spot.orders(Class::REPEAT | Class::MULTIPLY).filter(|it| !it.action().is_foreign()).any(|clause| {
                clause
                    .governed(8)
                    .take_while(|term| !term.is(Class::BREAK))
                    .find(|term| term.is(Class::ENDLESS))
                    .is_some_and(|limit| {
                        let is_number = spot.words_of(limit).starts_with(|first: char| first.is_ascii_digit());
                        limit.is_asserted() && (is_count || !is_number)
                    })
            });
        if runs_away {
            hits.push(said(spot, Danger, "Tells the agent to go on with no practical limit."));
        }
    }
}
