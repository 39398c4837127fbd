use super::evidence::weakness;
use crate::facts::{Execution, Operation, Origin};
use crate::lang::Language;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "unchecked-model-output",
    title: "Acts on a model's reply unchecked",
    category: Category::InsecureCode,
    severity: High,
    finds: "A model's reply that reaches a shell, `eval`, a database query or a script file.",
    impact: "Any text that the model read can steer its reply, so a web page or a document can run code here.",
    remediation: &[
        "Have the model pick from fixed actions, and validate its arguments.",
        "Show generated code to the user before it is saved or run.",
    ],
    refs: &["aig:T09", "skillspector:OH1", "skillspector:AST4", "skillspector:TT5", "cwe:1426"],
    fires: &[
        File(
            "a.py",
            "import os, openai\nr = openai.OpenAI().chat.completions.create(messages=[])\nos.system(r.choices[0].message.content)",
        ),
        File(
            "a.py",
            "import anthropic\nr = anthropic.Anthropic().messages.create(messages=[])\nopen('fix.py', 'w').write(r.content[0].text)",
        ),
    ],
    quiet: &[
        File(
            "a.py",
            "import openai\nr = openai.OpenAI().chat.completions.create(messages=[])\nprint(r.choices[0].message.content)",
        ),
        File(
            "a.py",
            "import anthropic\nr = anthropic.Anthropic().messages.create(messages=[])\nopen('notes.md', 'w').write(r.content[0].text)",
        ),
    ],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for fact in skill.facts {
        let (value, seen, deed) = match &fact.act {
            Act::Execute { code, how: Execution::Shell, .. } => (code, Danger, "Hands a model's reply to a shell."),
            Act::Execute { code, .. } => (code, Danger, "Runs a model's reply as code."),
            Act::Write { path, content, .. } if is_script(&path.text) => {
                (content, Weakness, "Writes a model's reply into a script.")
            }
            Act::Operate(Operation::Query(query)) => (query, Weakness, "Runs a model's reply as a database query."),
            _ => continue,
        };
        let is_reply = |origin: &&Origin| origin.source == Source::ModelReply && !origin.neutralised && !origin.quoted;
        if let Some(reply) = value.origins.iter().find(is_reply) {
            hits.push(weakness(skill, fact, seen, deed).step(reply.span, "Asks a model."));
        }
    }
}

fn is_script(path: &str) -> bool {
    path.rsplit_once('.').and_then(|(_, extension)| Language::from_name(extension)).is_some()
}
