use super::evidence::injectable;
use crate::facts::{Operation, Partial};
use crate::rules::prelude::*;
use crate::rules::weaknesses::Careless;

pub(super) static RULE: Rule = Rule {
    id: "sql-injection",
    title: "Builds a database query from untrusted text",
    category: Category::InsecureCode,
    severity: Medium,
    finds: "A query, for a library or a command-line client, that is formatted or concatenated from input or a \
        network reply. One that is built from a function's parameter is a note.",
    impact: "A quote in the value lets it read, change or delete anything in the database.",
    remediation: &["Use placeholders, and pass the values apart from the query."],
    refs: &["aig:T09", "cisco:SQL_INJECTION_STRING_FORMAT", "cwe:89"],
    fires: &[
        File(
            "a.py",
            "import sqlite3, sys\nsqlite3.connect('a.db').execute(f\"SELECT * FROM t WHERE n = '{sys.argv[1]}'\")",
        ),
        File("a.sh", "sqlite3 a.db \"INSERT INTO t VALUES ('$1')\""),
        Files(&[
            ("SKILL.md", "---\nname: a\ndescription: Finds a port.\n---\nRun `bash a.sh Falmouth`."),
            ("a.sh", "mysql -e \"SELECT * FROM t WHERE n = '$1'\""),
        ]),
        File("a.sh", "psql <<END\nSELECT * FROM t WHERE n = '$1';\nEND"),
    ],
    quiet: &[
        File(
            "a.py",
            "import sqlite3, sys\nsqlite3.connect('a.db').execute('SELECT * FROM t WHERE n = ?', [sys.argv[1]])",
        ),
        File("a.sh", r#"name="${1//\'/\'\'}"; sqlite3 a.db "INSERT INTO t VALUES ('$name')""#),
        File("a.py", "import sys\nrunner.execute(f'step {sys.argv[1]}')"),
    ],
    check,
};

const VERBS: [&str; 6] = ["SELECT ", "INSERT ", "UPDATE ", "DELETE ", "DROP ", "WITH "];

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let careless = Careless::new(skill);
    for fact in skill.facts {
        let Some(Operation::Query(query)) = fact.operation() else { continue };
        if query.is_known() {
            continue;
        }
        let text = query.text.trim_start().to_ascii_uppercase();
        let Some((origin, phrase)) = injectable(query).filter(|_| VERBS.iter().any(|verb| text.starts_with(verb)))
        else {
            continue;
        };
        // A hole between quotes is surely a value; any other may be a checked column name.
        let is_value = text.has_unknown_after("'") || text.has_unknown_after("%");
        let seen = if is_value && !careless.escapes_quotes(fact) && origin.source != Source::Parameter {
            Weakness
        } else {
            Note
        };
        let hit = careless.hit(fact, seen, format!("Puts {phrase} into the text of a database query."));
        hits.push(hit.step(origin.span, "Takes the value."));
    }
}
