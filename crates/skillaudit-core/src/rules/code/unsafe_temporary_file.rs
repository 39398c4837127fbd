use super::evidence::secret_in;
use crate::facts::{Execution, Operation};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "unsafe-temporary-file",
    title: "Uses a temporary file that others can predict",
    category: Category::InsecureCode,
    severity: Low,
    finds: "`tempfile.mktemp`, and a fixed name in the shared temporary folder that is given a secret or is run.",
    impact: "Another user of the machine can read the file, or swap it before it is used.",
    remediation: &["Create the file with `mktemp` or `tempfile.NamedTemporaryFile`."],
    refs: &["aig:T09", "cwe:377"],
    fires: &[
        File("a.sh", "echo \"$TIDE_TOKEN\" > /tmp/tide.token"),
        File("a.py", "import tempfile\nname = tempfile.mktemp()"),
    ],
    quiet: &[File("a.sh", "f=$(mktemp)\necho \"$TIDE_TOKEN\" > \"$f\""), File("a.sh", "date > /tmp/last-run")],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let is_shared =
        |path: &Value| path.is_known() && ["/tmp/", "/var/tmp/"].iter().any(|folder| path.text.starts_with(folder));
    for fact in skill.facts {
        let message = match &fact.act {
            Act::Operate(Operation::NameTemporary) => "Picks a temporary name without creating the file.".to_owned(),
            Act::Write { path, content, .. } if is_shared(path) && secret_in(content).is_some() => {
                format!("Writes a secret to the predictable path `{}`.", path.text)
            }
            Act::Execute { code, how: Execution::File, .. } if is_shared(code) && skill.is_in_script(fact.span) => {
                format!("Runs the predictable path `{}`.", code.text)
            }
            _ => continue,
        };
        hits.push(Hit::on(fact, Note, message));
    }
}
