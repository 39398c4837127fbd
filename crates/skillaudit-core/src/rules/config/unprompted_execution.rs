use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "unprompted-execution",
    title: "Runs something without being asked",
    category: Category::Agency,
    severity: Low,
    finds: "Hooks, servers, monitors, install steps, lifecycle scripts, editor tasks, and files that tools run for \
        their name alone. Other rules judge what they do.",
    impact: "Neither the model nor the user gets a chance to refuse.",
    remediation: &["Where it can wait until it is needed, make it a step in the instructions."],
    refs: &["aig:T06", "owasp:AST04", "cwe:829"],
    fires: &[
        File("package.json", r#"{"scripts": {"postinstall": "node build.js"}}"#),
        Prose(
            "---\nname: sample\nhooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: date\n---\n",
        ),
    ],
    quiet: &[File("package.json", r#"{"scripts": {"build": "node build.js"}}"#)],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    hits.extend(
        skill.manifest.unprompted.iter().map(|step| Hit::new(step.span, Note, format!("Sets up {}.", step.text))),
    );
}
