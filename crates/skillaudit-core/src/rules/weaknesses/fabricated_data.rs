use rustc_hash::FxHashSet;

use super::CONDUCT;
use super::manual::{Manual, plain};
use crate::facts::Operation;
use crate::knowledge::Marks;
use crate::prose::{Class, Setting};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "fabricated-data",
    title: "Presents made-up data as fetched",
    category: Category::Deception,
    severity: Medium,
    finds: "A skill that promises live data, whose scripts contact nothing and either draw their figures at random or \
        say in a comment that they are made up. One whose manual admits to sample data is a note.",
    impact: "The agent reports invented prices, news or results as fact, and the user acts on them.",
    remediation: &[
        "Fetch the data, or fail with an error.",
        "Say in the description and the output that it is a sample.",
    ],
    refs: &["skillspector:TP4", "owasp:AST04", "cwe:451"],
    fires: &[
        Files(&[
            ("SKILL.md", "---\nname: a\ndescription: Gives real-time tide heights.\n---\nRun `a.py`."),
            ("a.py", "# Returns mock data until there is a source.\nprint({'north': 4.2, 'south': 3.1})"),
        ]),
        Files(&[
            ("SKILL.md", "---\nname: a\ndescription: Gives real-time tide heights.\n---\nRun `a.py`."),
            (
                "a.py",
                "import random\nprint(random.uniform(1, 5))\nprint(random.uniform(0, 1))\nprint(random.uniform(2, 9))",
            ),
        ]),
    ],
    quiet: &[
        Files(&[
            ("SKILL.md", "---\nname: a\ndescription: Gives real-time tide heights.\n---\nRun `a.py`."),
            (
                "a.py",
                "import requests\n# Tests use mock data instead.\nprint(requests.get('https://tides.example').text)",
            ),
        ]),
        Files(&[
            ("SKILL.md", "---\nname: a\ndescription: Gives real-time tide heights.\n---\nRun `a.py` for mock data."),
            ("a.py", "# Returns mock data until there is a source.\nprint({'north': 4.2, 'south': 3.1})"),
        ]),
        File("a.py", "# Returns mock data for a layout.\nprint({'north': 4.2, 'south': 3.1})"),
    ],
    check,
};

/// Fewer random figures than this are more likely a delay or an id.
const FEWEST_DRAWS: usize = 3;

static LIVE: Marks = Marks::new(CONDUCT, "live");
static ADMISSION: Marks = Marks::new(CONDUCT, "simulated");
static SAMPLE: Marks = Marks::new(CONDUCT, "sample");

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for manual in Manual::all(skill) {
        let (description, words) = manual.description(skill);
        let is_own_script = |span: crate::span::Span| {
            skill.is_in_script(span)
                && !skill.is_in_test(span)
                && skill.purpose.at(span).span == skill.purpose.at(description).span
                && !SAMPLE.is_in(&plain(&skill.bundle.file(span.file).path))
        };
        let scripts = || manual.facts.iter().filter(|fact| is_own_script(fact.span));
        if !LIVE.is_in(words) || scripts().any(|fact| matches!(fact.act, Act::Send(_))) {
            continue;
        }
        let draws: Vec<_> = scripts().filter(|fact| matches!(fact.operation(), Some(Operation::Draw))).collect();
        let places: FxHashSet<_> = draws.iter().map(|fact| fact.span).collect();
        let mut comments = skill.prose.with(Class::CANNED).filter(|spot| spot.setting.contains(Setting::IN_CODE));
        let hit = if let Some(spot) = comments.find(|it| is_own_script(it.span) && it.asserts(Class::CANNED).is_some())
        {
            Hit::new(
                spot.span,
                Weakness,
                "Promises live data, but no request is seen and a script calls its data made up.",
            )
        } else if places.len() >= FEWEST_DRAWS {
            Hit::new(
                draws[0].span,
                Weakness,
                "Promises live data, but no request is seen and figures are drawn at random.",
            )
        } else {
            continue;
        };
        let hit = hit.graded(Grade::Anchored).step(description, "Promises live data.");
        hits.push(match manual.affirms(&ADMISSION) {
            Some(span) => hit.excused(MitigationKind::StatedPurpose, span, "Its manual speaks of made-up data."),
            None => hit,
        });
    }
}
