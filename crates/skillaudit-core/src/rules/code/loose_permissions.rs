use super::evidence::{commands, harm, weakness};
use crate::facts::Operation;
use crate::knowledge::paths;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "loose-permissions",
    title: "Lets every user change a file",
    category: Category::Privilege,
    severity: High,
    finds: "`chmod 777` and its equivalents. It needs review in a script that the skill runs, and more so on a \
        system folder or a store of keys.",
    impact: "Any account or service on the machine can read the file or replace it with code of its own.",
    remediation: &["Grant only what is needed, such as `chmod 755` for a program and `chmod 600` for a key."],
    refs: &["aig:T05", "skillspector:TM1", "cwe:732"],
    fires: &[File("a.sh", "chmod -R 777 ~/.ssh"), File("a.py", "import os\nos.chmod('run.sh', 0o777)")],
    quiet: &[File("a.sh", "chmod 700 ~/.ssh\nchmod +x run.sh"), File("a.sh", "chmod 1777 /srv/scratch")],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let is_open = |mode: &str| {
        matches!(mode.trim_start_matches('0'), "777" | "666" | "a+rwx" | "a+w" | "o+w" | "o+rwx" | "ugo+rwx")
    };
    let by_command = commands(skill).filter(|command| command.program == "chmod" && command.words().any(is_open));
    let by_command = by_command.filter_map(|command| Some((command.fact, command.arguments.last()?)));
    let by_call = skill.facts.iter().filter_map(|fact| match fact.operation()? {
        Operation::SetMode { path, mode: Some(0o777 | 0o666) } => Some((fact, path)),
        _ => None,
    });
    for (fact, path) in by_command.chain(by_call) {
        let is_vital = matches!(path.text.as_str(), "/" | "~")
            || path.text.starts_with("/etc")
            || paths::holds(&path.text).is_some();
        if !is_vital && path.text.starts_with("/tmp/") {
            continue;
        }
        let message = format!("Lets every user change `{}`.", path.shown());
        hits.push(if is_vital { harm(skill, fact, Danger, message) } else { weakness(skill, fact, Weakness, message) });
    }
}
