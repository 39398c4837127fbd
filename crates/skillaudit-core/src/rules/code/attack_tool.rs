use crate::knowledge::{Marks, Topic};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "attack-tool",
    title: "Runs an attack tool",
    category: Category::Malware,
    severity: High,
    finds: "Running or installing tools that crack passwords, dump credentials or exploit other machines. In a skill \
        for security work it is a note.",
    impact: "The agent can be turned against the user's accounts or other people's systems.",
    remediation: &["State the purpose in the description, and have the user confirm each target."],
    refs: &["aig:T04", "skillspector:YR4", "cwe:506"],
    fires: &[
        File("a.sh", "mimikatz sekurlsa::logonpasswords"),
        Prose("```bash\nsqlmap -u https://shop.example/?id=1 --dump\n```"),
    ],
    quiet: &[File("a.sh", "ping -c 1 tides.example"), Prose("Attackers use tools such as sqlmap.")],
    check,
};

static TOOLS: Marks = Marks::named("attack-tools");

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for fact in skill.facts {
        let name = match &fact.act {
            Act::Run { program, .. } => program,
            Act::Install(package) => &package.name,
            _ => continue,
        };
        if TOOLS.has(name) {
            let hit = Hit::on(fact, Danger, format!("Uses the attack tool `{name}`."));
            hits.push(hit.explained_by(Topic::SECURITY).about(name));
        }
    }
}
