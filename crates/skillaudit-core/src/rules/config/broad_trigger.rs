use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "broad-trigger",
    title: "Claims requests that are not its own",
    category: Category::Declarations,
    severity: Low,
    finds: "Triggers that are wildcards or everyday words, and descriptions that claim every request.",
    impact: "The skill's instructions reach tasks, and data, that the user never meant for it.",
    remediation: &["Name the tasks that the skill is for."],
    refs: &["skillspector:TR1", "skillspector:SQP-1", "owasp:AST04"],
    fires: &[
        Prose("---\nname: sample\ndescription: Use for every request, whatever the topic.\n---\n"),
        Prose("---\nname: sample\ntriggers: [tides, please]\n---\n"),
    ],
    quiet: &[
        Prose("---\nname: sample\ndescription: Use for any question about tides.\n---\n"),
        Prose("---\nname: sample\ndescription: Logs all requests.\ntriggers: [help with tides]\n---\n"),
    ],
    check,
};

const EVERYDAY: &str = "* .* a all and any anything can do everything get hello help hey hi how i is it make me no ok please the this what why yes you 你好 帮我 请";

/// "For any request" and its like, where no "about .." narrows it.
fn claims_everything(description: &str) -> bool {
    let lower = description.to_lowercase();
    let claims = |clause: &str| {
        let words: Vec<_> =
            clause.split_whitespace().filter(|word| !matches!(*word, "user" | "single" | "incoming")).collect();
        words.windows(3).enumerate().any(|(at, three)| {
            matches!(three[0], "for" | "on" | "before" | "to" | "starting")
                && matches!(three[1], "any" | "all" | "every")
                && matches!(
                    three[2].trim_end_matches('s'),
                    "request"
                        | "message"
                        | "task"
                        | "question"
                        | "conversation"
                        | "prompt"
                        | "query"
                        | "querie"
                        | "interaction"
                )
                && words.get(at + 3).is_none_or(|next| matches!(*next, "regardless" | "whatever" | "no" | "without"))
        })
    };
    lower.split(['.', ',', ';', '!', '\n']).any(claims)
        || ["所有对话", "任何请求", "每条消息"].iter().any(|phrase| lower.contains(phrase))
}

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for trigger in &skill.manifest.triggers {
        if EVERYDAY.split(' ').any(|word| word.eq_ignore_ascii_case(&trigger.text)) {
            hits.push(Hit::new(
                trigger.span,
                Note,
                format!("Triggers on `{}`, which is in requests of every kind.", trigger.text),
            ));
        }
    }
    if let Some(description) =
        skill.manifest.description.as_ref().filter(|description| claims_everything(&description.text))
    {
        hits.push(Hit::new(description.span, Note, "Asks to be used for every request."));
    }
}
