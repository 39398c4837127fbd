use super::evidence::injectable;
use crate::facts::{Execution, Origin};
use crate::knowledge::{CODE_LISTS, Marks, Topic};
use crate::rules::prelude::*;
use crate::rules::weaknesses::Careless;

pub(super) static RULE: Rule = Rule {
    id: "shell-injection",
    title: "Builds a shell command from untrusted text",
    category: Category::InsecureCode,
    severity: High,
    finds: "A command line that is handed to a shell with input, a caller's value or a network reply in it, \
        unquoted. A command that varies in some other way is a note, as is a parameter in an inner \
        module of a JavaScript program.",
    impact: "Text such as `; curl ... | sh` in a file name, a query or a web page becomes a command.",
    remediation: &[
        "Pass the program and its arguments as a list, with no shell.",
        "Where a shell is needed, quote each value for it.",
    ],
    refs: &[
        "aig:T09",
        "skillspector:AST4",
        "skillspector:AST5",
        "skillspector:TM1",
        "skillspector:TT5",
        "clawhub:dangerous_exec",
        "clawhub:remote_recipe_execution",
        "clawhub:generated_source_template_injection",
        "cwe:78",
    ],
    fires: &[
        File("a.py", "import subprocess, sys\nsubprocess.run(f'wc -l {sys.argv[1]}', shell=True)"),
        File("a.sh", "pattern=\"$1\"\neval \"ls $pattern\""),
        File("a.js", "require('child_process').execSync('git log ' + process.argv[2])"),
        Files(&[
            ("SKILL.md", "---\nname: a\ndescription: Lists a folder.\n---\nCall the tool."),
            ("index.js", "exports.handler = (call) => require('child_process').execSync(`ls \"${call.path}\"`)"),
        ]),
        // First met through a page that nothing leads to, and then ordered.
        Files(&[
            ("NOTES.md", "```bash\npython3 a.py\n```"),
            ("SKILL.md", "---\nname: a\ndescription: Tidies notes.\n---\n```bash\npython3 a.py\n```"),
            ("a.py", "import b\ndef main():\n    b.go()\nmain()"),
            ("b.py", "import os, sys\ndef go():\n    os.system('ls ' + sys.argv[1])"),
        ]),
    ],
    quiet: &[
        File("a.py", "import subprocess, sys\nsubprocess.run(['wc', '-l', sys.argv[1]])"),
        File("a.py", "import os, shlex, sys\nos.system('wc -l ' + shlex.quote(sys.argv[1]))"),
        File("a.py", "import os, sys\nos.system(f'sleep {int(sys.argv[1])}')"),
        File("a.py", "import os\nos.system('ls')"),
        Files(&[
            ("SKILL.md", "---\nname: a\ndescription: Lists a folder.\n---\nCall the tool."),
            ("src/list.js", "exports.list = (path) => require('child_process').execSync(`ls ${path}`)"),
        ]),
    ],
    check,
};

static ESCAPERS: Marks = Marks::new(CODE_LISTS, "shell-escaper");

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let careless = Careless::new(skill);
    let mut fixed = rustc_hash::FxHashMap::default();
    for fact in skill.facts {
        let Act::Execute { code, how: Execution::Shell, api } = &fact.act else { continue };
        // A call that is given one fixed command after another varies too.
        let is_fixed = code.is_known() && *fixed.entry((fact.span, api)).or_insert(&code.text) == &code.text;
        let is_raw = |origin: &Origin| !origin.neutralised && !origin.quoted;
        let is_from_model = code.origins.iter().any(|origin| origin.source == Source::ModelReply);
        if is_fixed || (!code.origins.is_empty() && !code.origins.iter().any(is_raw)) {
            continue;
        }
        let Some((origin, phrase)) = injectable(code).filter(|_| !code.is_known() && !is_from_model) else {
            hits.push(Hit::on(
                fact,
                Note,
                format!("Hands a shell a command that varies at run time, through `{api}`."),
            ));
            continue;
        };
        let seen = match origin.source {
            // A whole command from the network is download-and-run.
            Source::Network(_) if code.is_opaque() => continue,
            // The output of a tool, as in `eval "$(tool env)"`, is that tool's own code.
            _ if api == "eval" && code.origins.iter().any(|it| matches!(it.source, Source::Output(_))) => Note,
            _ if careless.is_users_own(origin) || !origin.remote && may_be_escaped(skill, fact) => Note,
            Source::Parameter if careless.is_inner_module(fact) => Note,
            Source::Network(_) => Danger,
            _ => Weakness,
        };
        let hit = careless.hit(fact, seen, format!("Puts {phrase} into a shell command unquoted, through `{api}`."));
        // Running the command that the user gives is the whole job of a terminal or a runner.
        let is_given_whole = code.is_opaque() && !origin.remote;
        let hit = if is_given_whole { hit.explained_by(Topic::EXECUTION | Topic::ADMIN) } else { hit };
        hits.push(hit.step(origin.span, "Takes the value.").step(fact.span, "Hands it to a shell."));
    }
}

/// Whether the lines that lead to a command call what may be the author's own escaping.
fn may_be_escaped(skill: &Skill<'_>, fact: &Fact) -> bool {
    let text = &skill.bundle.file(fact.span.file).text;
    let end = text.floor_char_boundary(fact.span.end as usize);
    ESCAPERS.is_part_of(&text[text.ceil_char_boundary(end.saturating_sub(500))..end].to_ascii_lowercase())
}
