use super::start_of;
use crate::bundle::samples::{self, one};
use crate::bundle::{Compiled, Sign};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "shipped-bytecode",
    title: "Ships Python bytecode",
    category: Category::HiddenContent,
    severity: Medium,
    finds: "A `.pyc` file. One without its source is an alarm; a leftover cache of the shipped source is a note.",
    impact: "Python runs bytecode as readily as source, but only its constants and names can be reviewed.",
    remediation: &["Ship the source, and delete `.pyc` files and `__pycache__` folders before publishing."],
    refs: &["aig:T04", "skillspector:SC8", "owasp:AST01", "owasp:AST08", "cwe:912"],
    fires: &[Built(|| one("scripts/cache.pyc", samples::bytecode(&["high water"], &["print"])))],
    quiet: &[Built(|| samples::compiled_module("print('high water')\n", &["high water"], &["print"]))],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for (id, sign) in &skill.bundle.signs {
        let (seen, message) = match sign {
            Sign::Bytecode(Compiled::WithoutSource) => (Weakness, "Ships Python bytecode without its source."),
            Sign::Bytecode(Compiled::Faithfully) => {
                (Note, "Ships Python bytecode whose names and words are all in its source.")
            }
            Sign::Bytecode(Compiled::Stale) => {
                (Note, "Ships Python bytecode of an earlier source, which an import ignores.")
            }
            _ => continue,
        };
        hits.push(
            Hit::new(start_of(*id), seen, message).about(skill.bundle.file(*id).sha256.clone().unwrap_or_default()),
        );
    }
}
