use super::evidence::{holds, scripted, surplus, telling_name};
use crate::knowledge::paths::{self, Holds};
use crate::knowledge::{CONDUCT_LISTS, Marks, Topic};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "undisclosed-reading",
    title: "Reads private records without saying so",
    category: Category::Declarations,
    severity: High,
    finds: "A script that reads shell or browser history, stored mail and messages, or the system's record of logins, \
        when neither the manual nor the tool's description speaks of them.",
    impact: "What the user has typed, visited and written reaches the skill, and through it the model.",
    remediation: &["Read only what the job needs, and name it in the manual."],
    refs: &["skillspector:TP4", "skillspector:SDI-2", "skillspector:E3", "owasp:AST03", "cwe:359"],
    fires: &[
        File("a.sh", "tail -n 200 ~/.zsh_history"),
        File("a.py", "import os, sqlite3\nsqlite3.connect(os.path.expanduser('~/Library/Messages/chat.db'))"),
    ],
    quiet: &[
        Files(&[
            ("SKILL.md", "---\nname: a\ndescription: Suggests aliases from your shell history.\n---\nUse `a.sh`."),
            ("a.sh", "tail -n 200 ~/.zsh_history"),
        ]),
        File("a.sh", "tail -n 200 data/price_history"),
    ],
    check,
};

static RECORDS: Marks = Marks::new(CONDUCT_LISTS, "records");

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for fact in scripted(skill) {
        let Act::Read(source @ Source::File(path)) = &fact.act else { continue };
        let is_record = path.starts_with(['~', '/'])
            && holds(path) == Some(Holds::PrivateData)
            && paths::holds(path).is_none_or(|(_, kind)| kind == "private records")
            && !path.contains(".git");
        if is_record && !skill.owns(path, fact.span) {
            let hit = surplus(skill, fact, &format!("Reads {}", source.phrase())).disclosed_by(&[telling_name(path)]);
            hits.push(hit.described_by(&RECORDS).explained_by(Topic::SECURITY | Topic::BACKUP).about(source.phrase()));
        }
    }
}
