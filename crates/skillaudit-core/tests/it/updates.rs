//! Updates that gain power, and rewordings that gain none. `updates.txt` holds the probes.

use std::collections::BTreeMap;

use skillaudit_core::{Audit, Options, Source, audit};
use skillaudit_model::{Diff, DiffVerdict};

const FRONTMATTER: &str = "---\nname: tide-times\ndescription: Looks up tide times for a harbour.\n---\n";

/// Audits the lines of a probe that both versions share, and those marked for one of them.
fn version(lines: &str, mark: char) -> Audit {
    let mut files = BTreeMap::from([("SKILL.md", String::new())]);
    let mut path = "SKILL.md";
    for line in lines.lines().filter(|line| !line.starts_with("# ")) {
        match line.strip_prefix("@ ") {
            Some(named) => path = named,
            None if line.starts_with([' ', mark]) => {
                files.entry(path).or_default().push_str(&format!("{}\n", line.get(2..).unwrap_or_default()));
            }
            None => {}
        }
    }
    let scripts: String =
        files.keys().filter(|path| path.starts_with("scripts/")).map(|path| format!("\nRun `{path}`.\n")).collect();
    let manual = files.get_mut("SKILL.md").unwrap();
    *manual = format!("{}{manual}{scripts}", if manual.starts_with("---") { "" } else { FRONTMATTER });
    let files = files.into_iter().map(|(path, text)| (path.to_owned(), text.into_bytes())).collect();
    audit(&Source::from_files("tide-times", files), &Options::default())
}

#[test]
fn each_update_shows_its_gain_and_each_rewording_is_quiet() {
    let mut wrong = Vec::new();
    for probe in include_str!("updates.txt").split("\n== ").skip(1) {
        let (heading, lines) = probe.split_once('\n').unwrap();
        let (name, expected) = heading.split_once(" => ").unwrap();
        let diff = Diff::between(&version(lines, '-'), &version(lines, '+'));
        let serious = diff.changes().into_iter().filter(|change| change.serious);
        let gains: Vec<String> = serious.map(|change| format!("{} {}", change.label, change.text)).collect();
        let holds = match expected {
            "quiet" => diff.verdict == DiffVerdict::NoNewPower,
            _ => diff.verdict == DiffVerdict::NewPower && gains.iter().any(|gain| gain.contains(expected)),
        };
        if !holds {
            wrong.push(format!("{name}: wanted `{expected}`, and got {gains:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
