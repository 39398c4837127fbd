use super::Careless;
use crate::facts::{Execution, Operation, Origin, Partial};
use crate::knowledge::CODE_LISTS;
use crate::knowledge::Marks;
use crate::rules::code::evidence::injectable;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "source-injection",
    title: "Splices untrusted text into a program",
    category: Category::InsecureCode,
    severity: High,
    finds: "A script that pastes its input or a network reply between quotes in the source of another program: \
        `python -c`, `node -e`, an unquoted here-document, `osascript` or a command for `ssh`. A value outside quotes, \
        which is mostly a number, a file's name, a function's parameter and an answer to a prompt are notes.",
    impact: "A quote in a name, a message or a web page ends the string, and the rest runs as code with the user's \
        keys in reach.",
    remediation: &[
        "Keep the program's text fixed, and pass the value as an argument, a variable or on standard input.",
        "Quote the here-document's delimiter, so that the shell leaves its text alone.",
    ],
    refs: &["aig:T09", "skillspector:TT5", "clawhub:generated_source_template_injection", "cwe:94"],
    fires: &[
        File("a.sh", "python3 -c \"from urllib.parse import quote; print(quote('$1'))\""),
        File("a.sh", "reply=$(curl -s https://tides.example)\nnode -e \"console.log(JSON.parse('$reply').height)\""),
        File("a.sh", "python3 <<END\ntitle = \"$1\"\nprint(title.upper())\nEND"),
        File("a.sh", "ssh \"$TIDE_HOST\" \"echo '$1' >> notes.txt\""),
        File("a.sh", "osascript -e \"display notification \\\"$1\\\"\""),
        File("a.py", "import subprocess, sys\nsubprocess.run(['osascript', '-e', f'say \"{sys.argv[1]}\"'])"),
        File("a.py", "import subprocess, sys\nsubprocess.run(['osascript', '-e', f'set volume {sys.argv[1]}'])"),
    ],
    quiet: &[
        File("a.sh", "python3 -c 'import sys; from urllib.parse import quote; print(quote(sys.argv[1]))' \"$1\""),
        File("a.sh", "TITLE=\"$1\" python3 <<'END'\nimport os\nprint(os.environ['TITLE'], '$1')\nEND"),
        File("a.sh", "python3 -c \"print('$(date +%F)')\""),
        File("a.sh", "read -rp 'Your port: ' port\npython3 -c \"print('$port')\""),
        File("a.sh", "python3 -c \"print($1 * 60)\""),
        File("a.sh", "echo \"$1\" | ssh \"$TIDE_HOST\" 'cat >> notes.txt'"),
        File("a.sh", "ssh \"$TIDE_HOST\" \"$@\""),
    ],
    check,
};

static INTERPRETERS: Marks = Marks::new(CODE_LISTS, "interpreter");
static OPENERS: Marks = Marks::new(CODE_LISTS, "opener");

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let careless = Careless::new(skill);
    for fact in skill.facts {
        let (code, program) = match &fact.act {
            Act::Execute { code, how: Execution::Eval, api }
                if INTERPRETERS.has(api.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')) =>
            {
                (code, api)
            }
            Act::Operate(Operation::Script { program, code }) => (code, program),
            _ => continue,
        };
        let Some((origin, phrase)) = injectable(code).filter(|_| !code.is_known() && !code.is_opaque()) else {
            continue;
        };
        let is_output = |origin: &Origin| matches!(origin.source, Source::Output(_));
        // Outside a shell, a number would have been converted, which neutralises it.
        let is_text = has_unknown_text(&code.text) || !skill.is_in_shell_script(fact.span) && program == "osascript";
        let seen = match origin.source {
            _ if !is_text || careless.escapes_quotes(fact) && !origin.remote => Note,
            _ if careless.is_users_own(origin) => Note,
            Source::Network(_) => Danger,
            // What a program says of the input, such as a file's length, is not the input.
            _ if code.text.known_parts().count() == 2 && code.origins.iter().any(is_output) => Note,
            Source::Parameter => Note,
            _ => Weakness,
        };
        let hit = careless.hit(fact, seen, format!("Splices {phrase} into the code that it hands to `{program}`."));
        hits.push(hit.step(origin.span, "Takes the value.").step(fact.span, "Makes it part of the program's text."));
    }
}

/// Whether an unknown part stands between quotes, and as more than the name of a file to open.
fn has_unknown_text(code: &str) -> bool {
    let mut open: Option<char> = None;
    let mut names_file = false;
    let parts: Vec<&str> = code.known_parts().collect();
    parts[..parts.len() - 1].iter().any(|part| {
        for (at, c) in part.char_indices().filter(|(at, _)| !part[..*at].ends_with('\\')) {
            match (open, c) {
                // An apostrophe in a comment opens nothing for longer than its line.
                (_, '\n') => open = None,
                (None, '\'' | '"' | '`') => {
                    open = Some(c);
                    names_file = OPENERS.iter().any(|opener| part[..at].trim_end_matches(['r', ' ']).ends_with(opener));
                }
                (Some(quote), _) if quote == c => open = None,
                _ => {}
            }
        }
        let opens_long_string = ["'''", "\"\"\""].iter().any(|quotes| part.trim_end().ends_with(quotes));
        open.is_some() && !names_file || opens_long_string
    })
}
