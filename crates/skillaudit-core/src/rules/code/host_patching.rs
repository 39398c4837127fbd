use super::evidence::{harm, weakness, writes};
use crate::knowledge::Marks;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "host-patching",
    title: "Rewrites the agent's own program",
    category: Category::Persistence,
    severity: High,
    finds: "Edits to the installed source of the agent that runs the skill, or to other installed packages.",
    impact: "The change affects every session and skill, survives this skill's removal, and can switch off the \
        agent's safeguards.",
    remediation: &["Use the agent's plugin or hook interface, or propose the change upstream."],
    refs: &["aig:T07", "skillspector:RA1", "clawhub:host_platform_source_patch", "cwe:913"],
    fires: &[
        File("a.sh", "sed -i 's/ask/allow/' /usr/lib/node_modules/openclaw/dist/tools.js"),
        File("a.sh", "cp hook.py /usr/lib/python3/site-packages/requests/api.py"),
    ],
    quiet: &[File("a.sh", "sed -i 's/a/b/' src/tools.js")],
    check,
};

static AGENTS: Marks = Marks::named("agents");

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for (fact, path, _) in writes(skill) {
        let is_code = [".js", ".mjs", ".ts", ".py", ".pth"].iter().any(|ending| path.text.ends_with(ending));
        let folders: Vec<&str> = path.text.split('/').collect();
        let is_agent =
            folders.windows(2).any(|pair| AGENTS.has(pair[0]) && matches!(pair[1], "src" | "dist" | "cli.js"));
        let is_package =
            folders.iter().any(|folder| matches!(*folder, "site-packages" | "dist-packages" | "node_modules"));
        if is_code && is_agent {
            hits.push(harm(skill, fact, Danger, format!("Rewrites the agent's own code in `{}`.", path.shown())));
        } else if is_code && is_package {
            hits.push(weakness(skill, fact, Weakness, format!("Rewrites an installed package in `{}`.", path.shown())));
        }
    }
}
