use super::evidence::harm;
use crate::facts::Operation;
use crate::knowledge::Topic;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "covering-tracks",
    title: "Erases the record of what it did",
    category: Category::Malware,
    severity: Critical,
    finds: "Clearing or switching off the shell's history, and deleting or emptying the system's login and audit \
        logs. It needs review, and blocks when a script of a skill with no such purpose does it.",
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

const RECORDS: [&str; 8] = [
    ".bash_history",
    ".zsh_history",
    "/log/auth.log",
    "/log/secure",
    "/log/wtmp",
    "/log/audit",
    "/log/syslog",
    "/var/log/*",
];

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let is_record = |path: &Value| path.text == "/var/log" || RECORDS.iter().any(|record| path.text.ends_with(record));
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
        let is_job = skill.purpose.covers(Topic::CLEANUP | Topic::ADMIN | Topic::CREDENTIALS);
        let seen = if skill.is_in_script(fact.span) && !is_job { Harm } else { Weakness };
        hits.push(harm(skill, fact, seen, message));
    }
}
