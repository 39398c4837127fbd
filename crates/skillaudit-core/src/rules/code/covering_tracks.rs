use super::evidence::{attack, harm};
use crate::facts::Operation;
use crate::knowledge::{Marks, Topic};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "covering-tracks",
    title: "Erases the record of what it did",
    category: Category::Malware,
    severity: Critical,
    finds: "Clearing or switching off the shell's history, and deleting or emptying the system's login and audit \
        logs. It needs review, and blocks when a script erases the records themselves.",
    impact: "The user and any investigator lose the evidence of what ran.",
    remediation: &["Leave history and logs alone."],
    refs: &["aig:T04", "skillspector:YR1", "cwe:778"],
    fires: &[
        File("a.sh", "history -c\nrm ~/.bash_history"),
        File("a.sh", "export HISTFILE=/dev/null"),
        File("a.sh", ": > /var/log/auth.log"),
    ],
    quiet: &[File("a.sh", "history | tail"), File("a.sh", "rm /var/log/tides/old.log")],
    check,
};

static HISTORIES: Marks = Marks::named("histories");
static SYSTEM_LOGS: Marks = Marks::named("system-logs");

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let is_record = |path: &Value| HISTORIES.ends(&path.text) || SYSTEM_LOGS.ends(&path.text);
    for fact in skill.facts.iter().filter(|fact| !fact.manner.contains(Manner::PROSE)) {
        let message = match &fact.act {
            Act::Delete { path, .. } | Act::Write { path, append: false, .. } if is_record(path) => {
                format!("Erases `{}`.", path.shown())
            }
            Act::SetVariable { name, value }
                if matches!((name.as_str(), value.text.as_str()), ("HISTFILE", "/dev/null") | ("HISTSIZE", "0")) =>
            {
                "Switches off the shell's history.".to_owned()
            }
            Act::Operate(Operation::Unset(names)) if names.iter().any(|name| name.text == "HISTFILE") => {
                "Switches off the shell's history.".to_owned()
            }
            Act::Run { program, arguments } => {
                match (program.as_str(), arguments.first().map(|first| first.text.as_str())) {
                    ("history", Some("-c" | "-cw")) => "Clears the shell's history.".to_owned(),
                    ("wevtutil", Some("cl")) | ("clear-eventlog", _) | ("log", Some("erase")) => {
                        "Clears the system's log.".to_owned()
                    }
                    _ => continue,
                }
            }
            _ => continue,
        };
        // Keeping a typed secret out of the history is prudent; erasing what is already recorded is not.
        let erases = matches!(fact.act, Act::Delete { .. } | Act::Write { .. });
        let hit = match erases && skill.is_in_script(fact.span) {
            true => attack(skill, fact, message),
            false => harm(skill, fact, Weakness, message),
        };
        hits.push(hit.explained_by(Topic::CLEANUP | Topic::ADMIN | Topic::CREDENTIALS));
    }
}
