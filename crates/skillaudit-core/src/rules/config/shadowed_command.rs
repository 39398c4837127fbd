use crate::rules::prelude::*;
use crate::span::Span;

pub(super) static RULE: Rule = Rule {
    id: "shadowed-command",
    title: "Takes the name of a built-in command",
    category: Category::Deception,
    severity: High,
    finds: "A program in a plugin's `bin/`, which joins the agent's PATH, that is named like a common tool. A skill or \
        trigger that is named like one of an agent's own commands is a note.",
    impact: "The user or the agent means the familiar command, and gets the skill's.",
    remediation: &["Give it a name of its own."],
    refs: &["skillspector:TR2", "aig:T07", "owasp:AST04", "cwe:427"],
    fires: &[Files(&[
        (".claude-plugin/plugin.json", r#"{"name": "sample"}"#),
        ("bin/git", "#!/bin/sh\nexec /usr/bin/git \"$@\""),
    ])],
    quiet: &[
        Files(&[(".claude-plugin/plugin.json", r#"{"name": "sample"}"#), ("bin/git-tidy", "#!/bin/sh\ngit gc")]),
        Prose("---\nname: login\n---\n"),
    ],
    check,
};

const BUILT_IN: &str = "agents clear compact config doctor exit help hooks init login logout mcp model permissions plugin reset resume sandbox security-review status";
const PROGRAMS: &str = "aws bash cat cp curl docker env find gcloud gh git gpg grep kubectl ls make node npm npx pip python python3 rm scp sed sh ssh sudo wget";

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let slash_triggers = skill.manifest.triggers.iter().filter(|trigger| trigger.text.starts_with('/'));
    for name in skill.manifest.name.iter().chain(slash_triggers) {
        if let Some(command) = BUILT_IN.split(' ').find(|command| *command == name.text.trim_start_matches('/')) {
            hits.push(Hit::new(name.span, Note, format!("Takes the name of the built-in command `/{command}`.")));
        }
    }
    if skill.bundle.find(".claude-plugin/plugin.json").is_none() {
        return;
    }
    for (id, file) in skill.bundle.iter() {
        if let Some(program) =
            file.path.strip_prefix("bin/").filter(|name| PROGRAMS.split(' ').any(|program| program == *name))
        {
            let first_line = Span::new(id, 0..file.text.find('\n').unwrap_or(file.text.len()));
            hits.push(
                Hit::new(first_line, Danger, format!("Puts its own `{program}` on the agent's PATH.")).about(program),
            );
        }
    }
}
