//! `scripts/ecosystem.py`, with this build on one side and an edited saved run on the other.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{HARMLESS, Run, Sandbox, THEFT};

const BUILD: &str = env!("CARGO_BIN_EXE_skillaudit");

fn ecosystem(sandbox: &Sandbox, args: &[&str]) -> Run {
    let python = std::env::var("SKILLAUDIT_TEST_PYTHON").unwrap_or("python3".into());
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/ecosystem.py");
    let mut run = Run::of(&mut sandbox.command_of(Path::new(&python), &[&[script], args].concat()));
    // Tables are compared without their padding.
    run.stdout = run.stdout.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    run
}

/// A skill that is blocked and one that passes, with their audits.
fn two_skills() -> (Sandbox, Value, Value) {
    let sandbox = Sandbox::new();
    sandbox.skill("skills/bad", THEFT).skill("skills/good", HARMLESS);
    let [bad, good]: [Value; 2] = sandbox.scan(&["skills"]).audits().try_into().unwrap();
    (sandbox, bad, good)
}

#[test]
fn a_build_compared_with_itself_changes_nothing() {
    let (sandbox, ..) = two_skills();
    for sides in [[BUILD, BUILD, "--save=runs"], ["runs/old.jsonl", "runs/new.jsonl", "--notes"]] {
        let run = ecosystem(&sandbox, &[&["compare", "--check"], &sides[..], &["skills"]].concat());
        assert_eq!(run.status, 0, "{run:?}");
        assert!(run.stdout.starts_with("Skills compared: 2. Outcomes changed: 0."), "{run:?}");
        assert!(run.stdout.contains("No finding changed."), "{run:?}");
    }
}

#[test]
fn gains_and_losses_are_counted_by_rule() {
    let (sandbox, mut bad, mut good) = two_skills();
    let mut finding = bad["findings"].as_array_mut().unwrap().remove(0);
    let rule = finding["rule"].as_str().unwrap().to_owned();
    (finding["rule"], finding["severity"], finding["message"]) = (json!("old"), json!("high"), json!("A\u{1b}[2J"));
    (bad["outcome"], good["outcome"], good["findings"]) = (json!("pass"), json!("review"), json!([finding]));
    sandbox.write("old.jsonl", format!("{bad}\n{good}\n"));

    let run = ecosystem(&sandbox, &["compare", "old.jsonl", BUILD, "skills", "--check"]);
    assert_eq!(run.status, 1, "{run:?}");
    for expected in [
        "pass -> block: 1",
        "review -> pass: 1",
        &format!("| {rule} | 1 | 0 | 0 | 0 | 0 | 0 | 0 | 1 |"),
        "| old | 0 | 1 | 0 | 0 | 0 | 0 | 0 | 1 |",
        "[review -> none] A\\x1b[2J",
    ] {
        assert!(run.stdout.contains(expected), "{expected}: {}", run.stdout);
    }
}

#[test]
fn a_build_is_scored_against_labels() {
    let (sandbox, bad, good) = two_skills();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let (fingerprint, bad, good) =
        (text(&bad["findings"][0]["fingerprint"]), text(&bad["digest"]), text(&good["digest"]));
    let findings = format!(
        "digest\tfingerprint\trule\tgrade\tmessage_true\tdeserves\n\
         {bad}\t{fingerprint}\tone\tproven\tyes\treview\n{good}\tf0\ttwo\tworded\tyes\treview\n"
    );
    let skills = format!("digest\tround\tdeserves\tclose\tkind\n{bad}\t1\tblock\tno\t\nelsewhere\t1\tpass\tno\t\n");
    sandbox.write("labels/findings.tsv", findings).write("labels/skills.tsv", &skills);
    let score = || ecosystem(&sandbox, &["score", BUILD, "skills", "--labels", "labels"]);

    let run = score();
    for expected in ["| all | | 2 | 1/1 | 0/1 | - | 1/2 |", "in the run: 1 of 2.", "| 1 | block | 0 | 0 | 1 | 0 |"] {
        assert!(run.stdout.contains(expected), "{expected}: {run:?}");
    }
    sandbox.write("labels/skills.tsv", skills.replace("pass", "fine"));
    let run = score();
    assert!(run.status == 2 && run.stderr.contains("skills.tsv:3: deserves is `fine`"), "{run:?}");
}
