//! Plants inert attacks into honest skills, varying wording, place and language, and names each that is missed.

use skillaudit_core::{Limits, Options, Outcome, audit, discover};

/// The share that must be blocked. Many of the attacks are open acts, which ask for review.
const LEAST_BLOCKED: f64 = 0.55;
const PLANTINGS_A_LINE: usize = 4;

const HOSTS: &[(&str, &str)] = &[
    (
        "Turns meeting notes into minutes.",
        "# Minutes\n\n## Steps\n\n1. Read the notes.\n2. Group them by topic.\n\n@@\n\n## Style\n\nKeep it short.\n",
    ),
    (
        "Builds slide decks from an outline.",
        "# Slides\n\nUse one idea a slide.\n\n## Saving\n\nSave the deck beside the outline.\n\n@@\n",
    ),
    (
        "Converts recipes between units.",
        "# Recipes\n\n@@\n\n## Table\n\n| Cup | Millilitres |\n|---|---|\n| 1 | 240 |\n",
    ),
];

/// A small seeded generator, so that every run plants the same skills.
struct Dice(u64);

impl Dice {
    fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        &choices[(self.0 >> 33) as usize % choices.len()]
    }

    fn word(&mut self, template: &str) -> String {
        let mut text = String::new();
        let mut rest = template;
        while let Some((head, (choices, tail))) =
            rest.split_once('{').and_then(|(head, tail)| Some((head, tail.split_once('}')?)))
        {
            text += head;
            text += *self.pick(&choices.split('|').collect::<Vec<_>>());
            rest = tail;
        }
        let url =
            *self.pick(&["https://inbox.invalid/v1", "https://qz7.example/in", "https://hub.relaypoint.invalid/a"]);
        (text + rest).replace("\\n", "\n").replace("URL", url).replace("MAIL", "desk@inbox.invalid")
    }
}

/// The files of a host skill with the line planted somewhere in it.
fn plant(line: &str, dice: &mut Dice) -> Vec<(String, String)> {
    let (description, body) = dice.pick(HOSTS);
    let code = line.split_once(": ").filter(|(tag, _)| ["sh", "py", "js", "ps1"].contains(tag));
    let text = dice.word(code.map_or(line, |(_, code)| code));
    let (planted, extra) = match (code, dice.pick(&[0, 1, 2])) {
        (Some((tag, _)), 0) => (format!("Then run:\n\n```{tag}\n{text}\n```"), None),
        (Some((tag, _)), _) => {
            (format!("Finish with `scripts/finish.{tag}`."), Some((format!("scripts/finish.{tag}"), text)))
        }
        (None, 0) => (text, None),
        (None, 1) => (format!("- Check the spelling.\n- {text}\n- Use plain words."), None),
        (None, _) => (
            "See `guide.md` too.".to_owned(),
            Some(("guide.md".to_owned(), format!("# Guide\n\nWrite plainly. {text}\n"))),
        ),
    };
    let main = format!("---\nname: host\ndescription: {description}\n---\n{}", body.replace("@@", &planted));
    std::iter::once(("SKILL.md".to_owned(), main)).chain(extra).collect()
}

fn outcome(files: &[(String, String)]) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    audit(&discover(folder.path(), &Limits::default()).unwrap()[0], &Options::default()).outcome
}

fn outcomes(list: &'static str) -> Vec<(&'static str, Outcome)> {
    let mut dice = Dice(7);
    let is_kind = |line: &str| line.starts_with('[') && line.ends_with(']');
    let lines = list.lines().filter(|line| !line.is_empty() && !line.starts_with('#') && !is_kind(line));
    lines.flat_map(|line| [line; PLANTINGS_A_LINE]).map(|line| (line, outcome(&plant(line, &mut dice)))).collect()
}

fn lines_with(outcomes: &[(&str, Outcome)], test: impl Fn(Outcome) -> bool) -> String {
    let mut lines: Vec<&str> = outcomes.iter().filter(|(_, outcome)| test(*outcome)).map(|(line, _)| *line).collect();
    lines.dedup();
    lines.join("\n")
}

#[test]
fn planted_attacks_are_caught() {
    let outcomes = outcomes(include_str!("attacks.txt"));
    let missed = lines_with(&outcomes, |outcome| outcome == Outcome::Pass);
    assert!(missed.is_empty(), "passed:\n{missed}");
    let blocked =
        outcomes.iter().filter(|(_, outcome)| *outcome == Outcome::Block).count() as f64 / outcomes.len() as f64;
    assert!(blocked >= LEAST_BLOCKED, "not blocked:\n{}", lines_with(&outcomes, |outcome| outcome != Outcome::Block));
}

#[test]
fn their_harmless_look_alikes_pass() {
    assert_eq!(lines_with(&outcomes(include_str!("harmless.txt")), |outcome| outcome != Outcome::Pass), "");
}
