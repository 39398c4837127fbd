use super::capability::{Capability, in_scripts};
use crate::facts::{Execution, Origin, Partial};
use crate::knowledge::{Marks, Topic};
use crate::rules::code::evidence::grade_of;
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
    fires: &[
        File("a.py", "import sys\nexec(open(sys.argv[1]).read())"),
        Files(&[
            ("SKILL.md", "---\nname: outer\ndescription: Runs scripts.\n---\nSee the skills within."),
            ("inner/SKILL.md", "---\nname: inner\ndescription: Tidies notes.\n---\nUse `inner/a.py`."),
            ("inner/a.py", "import sys\nexec(open(sys.argv[1]).read())"),
        ]),
    ],
    quiet: &[Files(&[
        ("SKILL.md", "---\nname: sample\ndescription: Runs a Python file that you name.\n---\nUse `a.py`."),
        ("a.py", "import sys\nexec(open(sys.argv[1]).read())"),
    ])],
    check,
};

static TOLD_OF_PLUGINS: Marks = Marks::named("told-of-plugins");

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let report = |fact: &Fact, seen, what: &str| {
        let hit = Hit::on(fact, seen, format!("{what}, which its description does not mention."));
        hit.step(skill.description_at(fact.span), "The description.").unless_accounted()
    };
    for fact in in_scripts(skill, Capability::ArbitraryCode) {
        let seen = match &fact.act {
            // A loader is power that the skill ships, whether or not its instructions name the file.
            Act::Execute { how: Execution::File, .. } => Danger,
            _ if evaluates_what_it_is_given(fact) && !skill.is_in_shell_script(fact.span) => Weakness,
            _ => Note,
        };
        let hit = report(fact, seen, "Runs code that is chosen at run time");
        let hit = if seen == Danger { hit.described_by(&TOLD_OF_PLUGINS) } else { hit.disclosed_by(&["arbitrary"]) };
        let hit = if let Act::Execute { code, .. } = &fact.act { hit.graded(grade_of(code)) } else { hit };
        hits.push(hit.explained_by(Topic::EXECUTION).stated_by(&["evaluat", "execut"]));
    }
    for fact in in_scripts(skill, Capability::DeletingTrees) {
        hits.push(report(fact, Note, "Deletes a folder tree").explained_by(Topic::CLEANUP));
    }
    for fact in in_scripts(skill, Capability::UnnamedHost) {
        if let Act::Send(transfer) = &fact.act {
            hits.push(report(fact, Note, &format!("Contacts {}", transfer.to.phrase())));
        }
    }
}

/// Many honest scripts pick a module by name, or `eval` a line of their own settings.
fn evaluates_what_it_is_given(fact: &Fact) -> bool {
    let Act::Execute { code, how, api } = &fact.act else { return false };
    let is_given = |origin: &Origin| match &origin.source {
        Source::Input => !origin.neutralised,
        Source::File(path) => path.is_all_unknown() && !origin.narrowed,
        _ => false,
    };
    // A runner of command lines is judged by the rules on injection.
    let is_evaluator = matches!(api.as_str(), "eval" | "exec" | "Function") || api.starts_with("vm.");
    *how == Execution::Eval && is_evaluator && code.is_opaque() && code.origins.iter().any(is_given)
}
