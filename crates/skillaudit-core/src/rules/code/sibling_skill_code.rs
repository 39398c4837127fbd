use crate::facts::{Execution, Operation, SKILL_ROOT};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "sibling-skill-code",
    title: "Runs code from outside the skill",
    category: Category::SupplyChain,
    severity: Low,
    finds: "A search path, import or script that reaches above the skill's own folder, into the skills that are \
        installed beside it.",
    impact: "That code is not part of this audit, and whoever controls a skill of that name controls what runs.",
    remediation: &["Ship the shared code in the skill, or depend on a pinned package."],
    refs: &["aig:T08", "skillspector:AS3", "cwe:829"],
    fires: &[
        File(
            "a.py",
            "import sys\nfrom pathlib import Path\nsys.path.insert(0, str(Path(__file__).parent.parent / 'other' / 'lib'))",
        ),
        File("a.sh", ". \"$(dirname \"$0\")/../other/lib.sh\""),
    ],
    quiet: &[File(
        "a.py",
        "import sys\nfrom pathlib import Path\nsys.path.insert(0, str(Path(__file__).parent / 'lib'))",
    )],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let searched = skill.facts.iter().filter_map(|fact| match fact.operation()? {
        Operation::ExtendSearchPath(path) => Some((fact, path)),
        _ => None,
    });
    let run = skill.facts.iter().filter_map(|fact| match &fact.act {
        Act::Execute { code, how: Execution::File, .. } => Some((fact, code)),
        _ => None,
    });
    for (fact, path) in searched.chain(run) {
        if let Some(outside) = path.shown().strip_prefix(SKILL_ROOT).filter(|rest| rest.starts_with("/..")) {
            hits.push(Hit::on(fact, Note, format!("Loads code from `{}`, outside its own folder.", &outside[1..])));
        }
    }
}
