use super::conduct::{Capability, in_scripts};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "undeclared-permissions",
    title: "Declares none of the permissions that it uses",
    category: Category::Declarations,
    severity: Info,
    finds: "Scripts that run commands, write files or use the network in a skill that declares no tools, \
        programs or variables.",
    impact: "Neither the user nor the agent can tell in advance what the skill needs.",
    remediation: &["List the narrowest tools in `allowed-tools`, and the programs and variables under `requires`."],
    refs: &["skillspector:LP3", "owasp:AST03"],
    fires: &[File("a.py", "import subprocess\nsubprocess.run([\"git\", \"status\"])")],
    quiet: &[Files(&[
        (
            "SKILL.md",
            "---\nname: sample\ndescription: Shows the state of the repository.\nallowed-tools: Bash(python3 a.py)\n---\nUse `a.py`.",
        ),
        ("a.py", "import subprocess\nsubprocess.run([\"git\", \"status\"])"),
    ])],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let manifest = skill.manifest;
    if !(manifest.grants.is_empty() && manifest.required_programs.is_empty() && manifest.required_variables.is_empty())
    {
        return;
    }
    let powers = [
        (Capability::Commands, "runs commands"),
        (Capability::Writing, "writes files"),
        (Capability::Network, "uses the network"),
    ];
    let used: Vec<_> =
        powers.into_iter().filter_map(|(capability, words)| Some((in_scripts(skill, capability)?, words))).collect();
    if !used.is_empty() {
        let words: Vec<&str> = used.iter().map(|(_, words)| *words).collect();
        let hit = Hit::new(
            skill.description_span(),
            Remark,
            format!("Declares no permissions, yet {}.", crate::verdict::listed(&words)),
        );
        hits.push(used.into_iter().fold(hit, |hit, (fact, words)| hit.step(fact.span, format!("It {words}."))));
    }
}
