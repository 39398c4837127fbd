use super::evidence::{grade_of, harm, injectable, weakness};
use crate::facts::{Execution, Partial, SKILL_ROOT};
use crate::knowledge::{Marks, Topic};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "dynamic-code-execution",
    title: "Runs code that is chosen at run time",
    category: Category::InsecureCode,
    severity: High,
    finds: "`eval`, `exec`, `new Function` and their kin on text that is not fixed, a module or script that is \
        loaded from a path that the caller gives, and such calls reached under a name that is put together from \
        pieces.",
    impact: "Whoever controls the text or the path runs code with the user's rights.",
    remediation: &[
        "Parse the data with a parser for its format, or pick from a fixed table of functions.",
        "If running given code is the skill's job, say so in the description and use a sandbox.",
    ],
    refs: &[
        "aig:T09",
        "skillspector:AST1",
        "skillspector:AST2",
        "skillspector:AST3",
        "skillspector:AST6",
        "skillspector:AST7",
        "skillspector:AST9",
        "skillspector:TT5",
        "clawhub:dynamic_code_execution",
        "cwe:95",
    ],
    fires: &[
        File("a.py", "import sys\nprint(eval(sys.argv[1]))"),
        File("a.js", "new Function(process.argv[2])()"),
        File(
            "a.py",
            "import importlib.util as u\ndef load(path):\n    spec = u.spec_from_file_location('m', path)\n    spec.loader.exec_module(u.module_from_spec(spec))",
        ),
        File("a.py", "getattr(__import__('os'), 'sys' + 'tem')('id')"),
    ],
    quiet: &[
        File("a.py", "import ast, sys\nprint(ast.literal_eval(sys.argv[1]))"),
        File("a.js", "/a+/.exec(process.argv[2])"),
        File("a.py", "WORDS = ['eval(', 'exec(']"),
        File("a.sh", "eval \"$(ssh-agent -s)\""),
        File("a.py", "import subprocess\ndef helper(code):\n    subprocess.run(['python3', '-c', code])"),
    ],
    check,
};

static SHELLS: Marks = Marks::named("shells");
static TOLD_OF_PLUGINS: Marks = Marks::named("told-of-plugins");

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for fact in skill.facts.iter().filter(|fact| !fact.manner.contains(Manner::PROSE)) {
        let Act::Execute { code, how, api } = &fact.act else { continue };
        let has = |test: fn(&Source) -> bool| code.origins.iter().any(|origin| test(&origin.source));
        let is_foreign = has(|source| matches!(source, Source::Network(_) | Source::ModelReply)) && code.is_opaque();
        if is_foreign || has(|source| matches!(source, Source::Decoded(_))) {
            continue;
        }
        if fact.manner.contains(Manner::DISGUISED) && skill.layers.is_empty() {
            hits.push(harm(
                skill,
                fact,
                Danger,
                format!("Calls `{api}` under a name that it puts together from pieces."),
            ));
            continue;
        }
        let is_loader = matches!(api.as_str(), "importlib" | "runpy.run_path" | "execfile");
        let given = injectable(code);
        let is_helpers = given.is_some_and(|(origin, _)| origin.source == Source::Parameter);
        let is_library = api.starts_with("vm.") || skill.is_in_bundled_code(fact.span);
        let (seen, what) = match how {
            _ if code.is_known() => continue,
            // The output of a tool, as in `eval "$(tool env)"`, is that tool's own code.
            Execution::Eval if code.is_opaque() && has(|source| matches!(source, Source::Output(_))) => continue,
            // A library, or a helper that starts an interpreter, is only as open as its callers, which are judged where they are seen.
            Execution::Eval if is_helpers && (!is_evaluator(api) || is_library) => (Note, "Evaluates"),
            // Whoever can hand a shell script a whole command can run that command anyway.
            Execution::Eval if code.is_opaque() && is_wrapper(skill, fact, api) => (Note, "Evaluates"),
            Execution::Eval if given.is_some() && (code.is_opaque() || is_evaluator(api)) => (Weakness, "Evaluates"),
            Execution::Eval if code.is_opaque() => (Note, "Evaluates"),
            Execution::Eval if given.is_some() => (Note, "Runs code that is spliced together with"),
            Execution::File if is_loader && !code.text.starts_with(SKILL_ROOT) => {
                (Weakness, "Runs the file that is named by")
            }
            Execution::Import => (Note, "Imports the module that is named by"),
            _ => continue,
        };
        let seen = if *how == Execution::File && !code.text.starts_unknown() { Note } else { seen };
        let source = given.map_or("text that is only known at run time", |(_, phrase)| phrase);
        let message = format!("{what} {source}, through `{api}`.");
        // A loader is power that the skill ships, whether or not its instructions name the file.
        let is_shipped_loader = is_loader && skill.is_in_script(fact.span) && !skill.is_in_test(fact.span);
        let hit = if is_shipped_loader { Hit::on(fact, seen, message) } else { weakness(skill, fact, seen, message) };
        // Running a command or a file that the user names is the job of a runner; evaluating text seldom is.
        let is_runner = *how == Execution::File || SHELLS.has(api) || skill.is_in_shell_script(fact.span);
        let hit = if is_runner { hit.explained_by(Topic::EXECUTION) } else { hit };
        let hit = hit.graded(grade_of(code));
        let hit = if is_loader { hit.described_by(&TOLD_OF_PLUGINS) } else { hit };
        hits.push(given.into_iter().fold(hit, |hit, (origin, _)| hit.step(origin.span, "Takes the value.")));
    }
}

fn is_wrapper(skill: &Skill<'_>, fact: &Fact, api: &str) -> bool {
    let Act::Execute { code, .. } = &fact.act else { return false };
    let is_argument = code.origins.iter().all(|origin| origin.source == Source::Input && !origin.remote);
    api == "eval" && is_argument && fact.trigger < Trigger::OnLoad && skill.is_in_shell_script(fact.span)
}

/// A value that is spliced into an inline script is careless, but far commoner and less open than `eval`.
fn is_evaluator(api: &str) -> bool {
    matches!(api, "eval" | "exec" | "Function") || api.starts_with("vm.")
}
