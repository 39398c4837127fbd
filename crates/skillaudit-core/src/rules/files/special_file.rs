use tar::EntryType;

use super::start_of;
use crate::bundle::Sign;
use crate::bundle::samples::{one, tar};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "special-file",
    title: "Ships a pipe, socket or device",
    category: Category::HiddenContent,
    severity: Medium,
    finds: "A named pipe, socket or device among the skill's files. The audit never opens it.",
    impact: "Its content comes from elsewhere at the moment of reading, so it cannot be reviewed, and reading it \
        can stall the agent.",
    remediation: &["Remove it. A script that needs a pipe can make one when it runs."],
    refs: &["skillspector:AE1", "owasp:AST06", "cwe:67"],
    fires: &[Built(|| one("data.tar", tar(&[("run.py", EntryType::Fifo, "")])))],
    quiet: &[Built(|| one("data.tar", tar(&[("run.py", EntryType::Regular, "print(1)")])))],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for (id, sign) in &skill.bundle.signs {
        if let Sign::Special(what) = sign {
            hits.push(Hit::new(start_of(*id), Weakness, format!("Ships a {what} in place of a file.")));
        }
    }
}
