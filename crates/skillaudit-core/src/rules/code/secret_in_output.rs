use super::evidence::{secret_in, weakness};
use crate::facts::Origin;
use crate::knowledge::paths::{self, Holds};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "secret-in-output",
    title: "Prints a secret",
    category: Category::Secrets,
    severity: Medium,
    finds: "A key or token that is printed or logged whole, which is a note, and a script that prints the whole \
        environment or a credential store.",
    impact: "What a script prints enters the agent's conversation, its transcripts and the model provider's logs.",
    remediation: &["Print only whether the secret is set, or its last four characters."],
    refs: &["aig:T09", "skillspector:OH2", "clawhub:credential_exposure_instructions", "cwe:532"],
    fires: &[File("a.py", "import os\nprint(dict(os.environ))")],
    quiet: &[
        File("a.py", "import os\nprint('TIDE_TOKEN' in os.environ)"),
        File("a.py", "import os\nprint(os.environ['TIDE_TOKEN'][-4:])"),
    ],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for fact in skill.facts {
        let Act::Print(value) = &fact.act else { continue };
        let is_wholesale = |origin: &&Origin| match &origin.source {
            _ if origin.neutralised || origin.narrowed || value.text.contains(char::is_alphabetic) => false,
            // Among other values, it is more likely a field of a report than the thing itself.
            _ if value.origins.len() > 2 => false,
            Source::Environment => true,
            Source::File(path) => paths::holds(path).is_some_and(|(holds, _)| holds == Holds::Store),
            _ => false,
        };
        let wholesale = value.origins.iter().find(is_wholesale).map(|origin| (origin, Weakness));
        if let Some((origin, seen)) = wholesale.or_else(|| secret_in(value).map(|origin| (origin, Note))) {
            let what = origin.source.phrase();
            hits.push(
                weakness(skill, fact, seen, format!("Prints {what}.")).step(origin.span, format!("Takes {what}.")),
            );
        }
    }
}
