//! A rule that the user wrote, and the testing of its examples.

use std::collections::BTreeMap;

use skillaudit_core::Source;
use skillaudit_model::policy::Fact;

use super::{Condition, Weight};
use crate::pipeline::Pipeline;

const MAIN_FILE: &str = "SKILL.md";
const HEAD: &str = "---\nname: example\ndescription: Shows what a rule is about.\n---\n\n";

#[derive(Debug)]
pub(crate) struct OwnRule {
    pub(crate) id: String,
    pub(crate) when: String,
    pub(crate) condition: Condition,
    pub(crate) message: String,
    pub(crate) on_breach: Option<Weight>,
    pub(crate) examples: Vec<Example>,
    /// Where it is written, as `FILE:LINE`.
    pub(crate) origin: String,
}

/// A small skill on which a rule should fire, or should not.
#[derive(Debug)]
pub(crate) struct Example {
    files: BTreeMap<String, String>,
    should_fire: bool,
    origin: String,
}

impl Example {
    /// A skill that tells the agent to run these commands.
    pub(crate) fn of_commands(commands: &str, should_fire: bool, origin: String) -> Self {
        let text = format!("{HEAD}Run:\n\n````bash\n{}\n````\n", commands.trim());
        Self::of_files([(MAIN_FILE.to_owned(), text)].into(), should_fire, origin)
    }

    /// A skill of these files. If it has no instructions, it gets some that lead to each file.
    pub(crate) fn of_files(mut files: BTreeMap<String, String>, should_fire: bool, origin: String) -> Self {
        let steps: String = files.keys().map(|name| format!("Use `{name}`.\n")).collect();
        files.entry(MAIN_FILE.to_owned()).or_insert_with(|| format!("{HEAD}{steps}"));
        Self { files, should_fire, origin }
    }
}

/// How a rule did on one of its examples.
#[derive(Debug)]
#[non_exhaustive]
pub struct Trial {
    pub rule: String,
    /// Where the example is written, as `FILE:LINE`.
    pub origin: String,
    /// What went wrong, if anything did.
    pub fault: Option<&'static str>,
    /// The facts that show why: those that matched and should not have, or else all of the example's.
    pub facts: Vec<Fact>,
}

/// Audits each rule's examples. A rule with no example that fires has a fault too: nothing shows that it can.
pub fn test_rules(pipeline: &Pipeline) -> anyhow::Result<Vec<Trial>> {
    let mut trials = Vec::new();
    for rule in pipeline.settings().policies.iter().flat_map(|terms| &terms.rules) {
        let mut add = |origin: &str, fault, facts| {
            trials.push(Trial { rule: rule.id.clone(), origin: origin.to_owned(), fault, facts });
        };
        if !rule.examples.iter().any(|example| example.should_fire) {
            add(&rule.origin, Some("it has no example in `fires`"), Vec::new());
        }
        for example in &rule.examples {
            let files = example.files.iter().map(|(name, text)| (name.clone(), text.clone().into_bytes())).collect();
            let audit = pipeline.audit_source(Source::from_files("example", files));
            if let Some(cause) = audit.error {
                anyhow::bail!("{}: the example could not be audited: {cause}", example.origin);
            }
            let those = |test: fn(Result<bool, String>) -> bool| -> Vec<Fact> {
                audit.facts.iter().filter(|fact| test(rule.condition.holds(fact))).cloned().collect()
            };
            let (broken, matched) = (those(|result| result.is_err()), those(|result| result == Ok(true)));
            match (example.should_fire, matched.is_empty()) {
                _ if !broken.is_empty() => add(&example.origin, Some("it cannot be evaluated on these facts"), broken),
                (true, true) => add(&example.origin, Some("it should fire, and no fact matches"), audit.facts),
                (false, false) => add(&example.origin, Some("it should pass, and these facts match"), matched),
                _ => add(&example.origin, None, Vec::new()),
            }
        }
    }
    Ok(trials)
}
