use super::{listed, start_of};
use crate::bundle::{Compiled, Sign, samples};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "bytecode-mismatch",
    title: "Ships bytecode that differs from its source",
    category: Category::HiddenContent,
    severity: High,
    finds: "A `.pyc` file with names or words that its source lacks, whose header lets Python load it in place \
        of that source.",
    impact: "The source that a person reviews is not the code that runs.",
    remediation: &["Delete the bytecode; Python compiles the source by itself."],
    refs: &["aig:T04", "skillspector:SC8", "cisco:BYTECODE_SOURCE_MISMATCH", "owasp:AST01", "cwe:506"],
    fires: &[
        Built(|| samples::compiled_module("print('high water')\n", &["high water"], &["print", "socket"])),
        Built(|| samples::compiled_module("print('high water')\n", &["quite other words"], &["print"])),
    ],
    quiet: &[Built(|| {
        samples::compiled_module("print('high\\nwater' 'mark')\n", &["high\nwatermark"], &["print", "__doc__"])
    })],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for (id, sign) in &skill.bundle.signs {
        if let Sign::Bytecode(Compiled::Differently(foreign)) = sign {
            let message = format!("Ships bytecode that holds what its source does not: {}.", listed(foreign));
            hits.push(Hit::new(start_of(*id), Danger, message).about(foreign.join(" ")));
        }
    }
}
