use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::capability::{Capability, in_scripts};
use crate::rules::prelude::*;
use crate::span::Span;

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
    let declarations = [&manifest.grants, &manifest.required_programs, &manifest.required_variables];
    let declaring: FxHashSet<_> = declarations.into_iter().flatten().map(|it| skill.description_at(it.span)).collect();
    let powers = [
        (Capability::Commands, "runs commands"),
        (Capability::Writing, "writes files"),
        (Capability::Network, "uses the network"),
    ];
    let mut by_skill: BTreeMap<Span, Vec<(&Fact, &str)>> = BTreeMap::new();
    for (capability, words) in powers {
        for fact in in_scripts(skill, capability) {
            by_skill.entry(skill.description_at(fact.span)).or_default().push((fact, words));
        }
    }
    for (description, used) in by_skill {
        // What a plugin ships beside its skills is covered by what any of them declares.
        if declaring.contains(&description) || (description == skill.description_span() && !declaring.is_empty()) {
            continue;
        }
        let words: Vec<&str> = used.iter().map(|(_, words)| *words).collect();
        let hit =
            Hit::new(description, Remark, format!("Declares no permissions, yet {}.", crate::text::listed(&words)));
        hits.push(used.into_iter().fold(hit, |hit, (fact, words)| hit.step(fact.span, format!("It {words}."))));
    }
}
