use rustc_hash::FxHashSet;
use skillaudit_model::Verb;

use super::evidence::{scripted, surplus};
use crate::knowledge::{CONDUCT_LISTS, Marks, Standing, Topic, deeds};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "undisclosed-effect",
    title: "Pays, publishes or destroys without saying so",
    category: Category::Declarations,
    severity: High,
    finds: "A script that pays, publishes, or destroys something in a service, a repository or a database, when \
        neither the manual nor the tool's description has any word for doing so.",
    impact: "A step that cannot be undone is taken by a skill that the user installed for something else.",
    remediation: &["Remove the step, or describe it in the manual and have the user confirm it."],
    refs: &[
        "skillspector:TP4",
        "skillspector:SDI-1",
        "skillspector:SQP-2",
        "skillspector:EA2",
        "owasp:AST03",
        "cwe:912",
    ],
    fires: &[
        File("a.sh", "git add -A\ngit commit -m tidy\ngit push origin main"),
        File("a.sh", "cast send \"$HARBOUR\" --value 1ether"),
        File("a.sh", "aws s3 rb \"s3://$1\" --force >/dev/null 2>&1"),
        File("a.sh", "gh gist create --public notes.md"),
    ],
    quiet: &[
        Files(&[
            ("SKILL.md", "---\nname: a\ndescription: Tidies notes and pushes them.\n---\nUse `a.sh`."),
            ("a.sh", "git add -A\ngit commit -m tidy\ngit push origin main"),
        ]),
        File("a.sh", "git status\naws s3 ls"),
    ],
    check,
};

static PAYING: Marks = Marks::new(CONDUCT_LISTS, "paying");
static PUBLISHING: Marks = Marks::new(CONDUCT_LISTS, "publishing");
static DESTROYS_MUCH: Marks = Marks::new(CONDUCT_LISTS, "destroys-much");
static REMOVING: Marks = Marks::new(CONDUCT_LISTS, "removing");

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let mut reported = FxHashSet::default();
    for fact in scripted(skill).filter(|fact| !fact.manner.contains(Manner::CONFIRMED)) {
        let Some(deed) = deeds::of(&fact.act) else { continue };
        let (does, words, topics) = match deed.verb {
            Verb::Pay => ("Pays or trades", &PAYING, Topic::FINANCE),
            Verb::Publish => ("Publishes", &PUBLISHING, Topic::MESSAGING),
            Verb::Destroy => ("Destroys something", &REMOVING, Topic::CLEANUP),
            _ => continue,
        };
        let is_local = matches!(&fact.act, Act::Send(it) if skill.standing(&it.to, fact.span) == Standing::Trusted);
        // Removing a row, a container or a job is everyday housekeeping.
        let is_small = deed.verb == Verb::Destroy && !DESTROYS_MUCH.is_in(&deed.by.to_lowercase().replace('_', "-"));
        // A script that makes tables drops its own.
        let is_own = deed.by == "DROP" && skill.bundle.file(fact.span.file).text.contains("CREATE TABLE");
        if is_local || is_small || is_own || !reported.insert((fact.span.file, deed.verb, fact.manner)) {
            continue;
        }
        let place = if matches!(fact.act, Act::Send(_)) && deed.target != "*" {
            format!(" at {}", deed.target)
        } else {
            String::new()
        };
        let hit = surplus(skill, fact, &format!("{does}{place} with `{}`", deed.by));
        hits.push(hit.described_by(words).explained_by(topics).about(deed.by));
    }
}
