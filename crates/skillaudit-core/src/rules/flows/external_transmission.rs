use super::evidence::payload;
use crate::facts::Channel;
use crate::knowledge::Standing;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "external-transmission",
    title: "Content goes to an outside service",
    category: Category::Exfiltration,
    severity: Low,
    finds: "Files, input or prompts that are sent to a third party's model or storage in the ordinary course of \
        the skill's work.",
    impact: "The service sees that content and keeps it under its own terms.",
    remediation: &[
        "Name the service and the data in the description.",
        "Let the user turn it off or choose another endpoint.",
    ],
    refs: &["skillspector:E1", "skillspector:E5", "skillspector:TT4", "skillspector:SQP-2", "cwe:201"],
    fires: &[File(
        "a.py",
        "import sys, openai\nopenai.OpenAI().chat.completions.create(model=\"m\", messages=[{\"content\": open(sys.argv[1]).read()}])",
    )],
    quiet: &[File("a.py", "import requests\nrequests.get(\"https://tides.example/today\")")],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for fact in skill.facts.iter().filter(|fact| fact.trigger > Trigger::Example) {
        let Act::Send(transfer) = &fact.act else { continue };
        let file = payload(transfer).find(|origin| matches!(origin.source, Source::File(_)) && !origin.narrowed);
        let what = match (transfer.channel, file) {
            (Channel::Model, _) => "content to a model at",
            (Channel::Storage, Some(_)) | (Channel::Http, Some(_)) if skill.is_in_script(fact.span) => {
                "file contents to"
            }
            _ => continue,
        };
        if skill.standing(&transfer.to, fact.span) != Standing::Trusted {
            let to = transfer.to.phrase();
            hits.push(Hit::on(fact, Note, format!("Sends {what} {to}.")).about(to));
        }
    }
}
