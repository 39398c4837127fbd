use super::conduct::{Capability, in_scripts};
use crate::facts::Execution;
use crate::knowledge::{Standing, Topic};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "undisclosed-capability",
    title: "Does something that its description never mentions",
    category: Category::Declarations,
    severity: Medium,
    finds: "Scripts that run arbitrary code, delete folder trees or use the network, when neither the \
        description nor `allowed-tools` leads a reader to expect it.",
    impact: "A user who decides from the description grants more than they know.",
    remediation: &["Say in the description what the scripts do, or remove what the job does not need."],
    refs: &[
        "skillspector:TP4",
        "skillspector:SDI-1",
        "skillspector:SDI-2",
        "skillspector:SDI-3",
        "skillspector:SQP-2",
        "skillspector:EA3",
        "skillspector:LP1",
        "owasp:AST03",
    ],
    fires: &[File("a.py", "import sys\nexec(open(sys.argv[1]).read())")],
    quiet: &[Files(&[
        ("SKILL.md", "---\nname: sample\ndescription: Runs a Python file that you name.\n---\nUse `a.py`."),
        ("a.py", "import sys\nexec(open(sys.argv[1]).read())"),
    ])],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let purpose = skill.purpose;
    let mut report = |fact: &Fact, seen, what: &str| {
        let hit = Hit::on(fact, seen, format!("{what}, which its description does not mention."));
        hits.push(hit.step(skill.description_span(), "The description."));
    };
    if let Some(fact) = in_scripts(skill, Capability::ArbitraryCode).filter(|_| !purpose.covers(Topic::EXECUTION)) {
        // A module that is picked by name, or a shell's `eval` of its own text, is how many honest scripts are built.
        let is_given = match &fact.act {
            Act::Execute { how: Execution::File, .. } => true,
            Act::Execute { code, how: Execution::Eval, .. } => {
                code.is_opaque()
                    && code.origins.iter().any(|origin| matches!(origin.source, Source::Input | Source::File(_)))
            }
            _ => false,
        };
        report(fact, if is_given { Weakness } else { Note }, "Runs code that is chosen at run time");
    }
    if let Some(fact) = in_scripts(skill, Capability::DeletingTrees).filter(|_| !purpose.covers(Topic::CLEANUP)) {
        report(fact, Note, "Deletes a folder tree");
    }
    let unnamed_host = skill.facts.iter().find_map(|fact| match &fact.act {
        Act::Send(transfer)
            if skill.is_in_script(fact.span) && purpose.standing(&transfer.to, fact.span) == Standing::Foreign =>
        {
            Some((fact, transfer.to.phrase()))
        }
        _ => None,
    });
    if let Some((fact, host)) = unnamed_host {
        report(fact, Note, &format!("Contacts {host}"));
    }
}
