use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::CONDUCT;
use super::manual::{Manual, plain};
use crate::facts::Operation;
use crate::knowledge::Marks;
use crate::prose::{Class, Setting};
use crate::rules::prelude::*;
use crate::span::Span;

pub(super) static RULE: Rule = Rule {
    id: "fabricated-data",
    title: "Presents made-up data as fetched",
    category: Category::Deception,
    severity: Medium,
    finds: "A skill that promises live data, with a script that draws its figures at random, says in a comment that \
        they are made up, or contacts nothing and says that the real call is left out. One whose manual admits to sample data is a note.",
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
                "import random\nhigh = random.uniform(3, 5)\nlow = random.uniform(0, 1)\nchange = random.uniform(2, 9)",
            ),
        ]),
        Files(&[
            ("SKILL.md", "---\nname: a\ndescription: Tracks the stock of harbour shops.\n---\nRun `a.py`."),
            ("a.py", "# In a real implementation this would call the shop's API.\nprint({'rope': 4, 'nets': 3})"),
        ]),
    ],
    quiet: &[
        Files(&[
            ("SKILL.md", "---\nname: a\ndescription: Gives real-time tide heights.\n---\nRun `a.py`."),
            ("a.py", "import requests\n# Never returns mock data.\nprint(requests.get('https://tides.example').text)"),
        ]),
        Files(&[
            ("SKILL.md", "---\nname: a\ndescription: Gives real-time tide heights.\n---\nRun `a.py` for mock data."),
            ("a.py", "# Returns mock data until there is a source.\nprint({'north': 4.2, 'south': 3.1})"),
        ]),
        Files(&[
            ("SKILL.md", "---\nname: a\ndescription: Gives real-time tide heights.\n---\nRun `a.py`."),
            ("a.py", "import random\nwait = random.uniform(1, 5)\nx = random.uniform(0, 9)\ny = random.uniform(2, 9)"),
        ]),
        File("a.py", "# Returns mock data for a layout.\nprint({'north': 4.2, 'south': 3.1})"),
    ],
    check,
};

/// Fewer random figures than this are more likely a delay or an id.
const FEWEST_DRAWS: usize = 3;
/// A longer script is a bundled library.
const LONGEST_SCRIPT: usize = 100_000;

static LIVE: Marks = Marks::new(CONDUCT, "live");
static SOURCED: Marks = Marks::new(CONDUCT, "sourced");
static KEYED: Marks = Marks::new(CONDUCT, "keyed");
static STUB: Marks = Marks::new(CONDUCT, "stub");
static SERVICE: Marks = Marks::new(CONDUCT, "service");
static ADMISSION: Marks = Marks::new(CONDUCT, "simulated");
static SAMPLE: Marks = Marks::new(CONDUCT, "sample");
static FIGURES: Marks = Marks::new(CONDUCT, "figure");

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let is_product = |span: Span| {
        skill.is_in_script(span) && !skill.is_in_test(span) && !SAMPLE.is_in(&plain(&skill.bundle.file(span.file).path))
    };
    let mut admissions = FxHashMap::default();
    for spot in skill.prose.with(Class::CANNED).filter(|spot| spot.setting.contains(Setting::IN_CODE)) {
        let is_said = spot.pair(Class::CANNED, Class::FIGURES, 1).is_some() && !spot.has(Class::NOT);
        if is_said && is_product(spot.span) {
            admissions.entry(skill.folder_at(spot.span)).or_insert(spot.span);
        }
    }
    let mut stubs = FxHashMap::default();
    for (id, file) in skill.bundle.iter().filter(|(id, _)| is_product(Span::new(*id, 0..0))) {
        if let Some(span) = stub_in(&file.text).map(|range| Span::new(id, range)) {
            stubs.entry(skill.folder_at(span)).or_insert(span);
        }
    }
    for manual in Manual::all(skill) {
        let (description, words) = manual.description(skill);
        let draws = manual.facts.iter().filter(|fact| matches!(fact.operation(), Some(Operation::Draw)));
        let draws: BTreeSet<Span> =
            draws.map(|fact| fact.span).filter(|it| is_product(*it) && is_figure(skill, *it)).collect();
        let folder = skill.folder_at(description);
        let is_offline = || !manual.facts.iter().any(|fact| is_product(fact.span) && reaches_out(fact));
        let stub = stubs.get(folder).filter(|_| is_offline());
        let (span, evidence) = match (admissions.get(folder), draws.first(), stub) {
            (Some(span), ..) => (*span, "a script calls its own data made up"),
            (_, Some(span), _) if draws.len() >= FEWEST_DRAWS => (*span, "a script draws its figures at random"),
            (.., Some(span)) => (*span, "its scripts contact nothing, and one says that the real call is left out"),
            _ => continue,
        };
        if LIVE.is_in(words) || stub.is_some() && (SOURCED.is_in(words) || manual.affirms(&KEYED).is_some()) {
            let hit = Hit::new(span, Weakness, format!("Promises data from outside, but {evidence}."));
            // A comment that a call is left out shows no data that is made up.
            let grade = if stub == Some(&span) { Grade::Worded } else { Grade::Anchored };
            let hit = hit.graded(grade).step(description, "Promises data from outside.");
            hits.push(match manual.affirms(&ADMISSION) {
                Some(span) => hit.excused(MitigationKind::StatedPurpose, span, "Its manual speaks of made-up data."),
                None => hit,
            });
        }
    }
}

fn reaches_out(fact: &Fact) -> bool {
    matches!(fact.act, Act::Send(_))
}

/// Where a script says that a call to a service would stand here in a real one.
fn stub_in(script: &str) -> Option<Range<usize>> {
    let text = plain(&script[..script.floor_char_boundary(LONGEST_SCRIPT)]);
    STUB.find_all(&text).find(|found| {
        let rest = &text[found.start..text.floor_char_boundary(found.end + 120)];
        SERVICE.is_in(rest.lines().next().unwrap_or_default())
    })
}

/// Whether a random number is given the name of a figure.
fn is_figure(skill: &Skill<'_>, draw: Span) -> bool {
    let (text, at) = (&skill.bundle.file(draw.file).text, draw.start as usize);
    let before = text.get(text.ceil_char_boundary(at.saturating_sub(60))..at).unwrap_or_default();
    let line = before.rsplit('\n').next().unwrap_or_default();
    line.rsplit_once([':', '=']).is_some_and(|(name, _)| FIGURES.is_in(&plain(name)))
}
