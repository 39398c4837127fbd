//! The GitHub Action's script, run as the runner runs it, on a local repository.
#![cfg(unix)]

use std::path::Path;

use crate::support::{Run, Sandbox, THEFT};

const EXCUSE: &str = "[[suppress]]\nskill = \"tides\"\nreason = \"Accepted by the owners\"\n";

fn git(sandbox: &Sandbox, args: &[&str]) -> String {
    let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
    let run = Run::of(&mut sandbox.command_of(Path::new("git"), &[&identity, args].concat()));
    assert_eq!(run.status, 0, "{run:?}");
    run.stdout.trim().to_owned()
}

/// Commits everything in `origin` and returns the commit's id.
fn commit(sandbox: &Sandbox) -> String {
    git(sandbox, &["init", "-q", "origin"]);
    git(sandbox, &["-C", "origin", "add", "-A"]);
    git(sandbox, &["-C", "origin", "commit", "-q", "--allow-empty", "-m", "Change"]);
    git(sandbox, &["-C", "origin", "rev-parse", "HEAD"])
}

/// Runs the script in a fresh checkout that, like the runner's, has only the last commit.
fn action(sandbox: &Sandbox, inputs: &[(&str, &str)]) -> Run {
    _ = std::fs::remove_dir_all(sandbox.path("checkout"));
    git(sandbox, &["clone", "-q", "--depth=1", &format!("file://{}", sandbox.path("origin").display()), "checkout"]);
    sandbox.write("output", "").write("summary", "");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../action/audit.sh");
    let mut command = sandbox.command_of(Path::new("bash"), &[script]);
    command.current_dir(sandbox.path("checkout")).env("RUNNER_TEMP", sandbox.home());
    command.env("GITHUB_OUTPUT", sandbox.path("output")).env("GITHUB_STEP_SUMMARY", sandbox.path("summary"));
    Run::of(command.env("AUDIT_BINARY", env!("CARGO_BIN_EXE_skillaudit")).envs(inputs.iter().copied()))
}

fn output(sandbox: &Sandbox, name: &str) -> String {
    sandbox.read("output").lines().find_map(|line| line.strip_prefix(&format!("{name}="))).unwrap().to_owned()
}

#[test]
fn a_pull_request_cannot_excuse_itself() {
    let sandbox = Sandbox::new();
    sandbox.write("origin/skillaudit.toml", "");
    let base = commit(&sandbox);
    sandbox.skill("origin/skills/tides", THEFT).write("origin/skillaudit.toml", EXCUSE);
    let merged = commit(&sandbox);
    commit(&sandbox);

    let run = action(&sandbox, &[("AUDIT_CONFIG", "skillaudit.toml"), ("AUDIT_BASE_COMMIT", &base)]);
    assert_eq!((run.status, output(&sandbox, "status").as_str()), (1, "1"), "{run:?}");
    assert!(sandbox.read("summary").contains("Block"));
    assert!(sandbox.read(output(&sandbox, "sarif")).contains("\"uri\":\"skills/tides/SKILL.md\""));

    // Once the suppression is on the base branch it counts, as it does on a push.
    for base in [merged.as_str(), ""] {
        let run = action(&sandbox, &[("AUDIT_CONFIG", "./skillaudit.toml"), ("AUDIT_BASE_COMMIT", base)]);
        assert_eq!(run.status, 0, "{run:?}");
        assert!(sandbox.read("summary").contains("Accepted by the owners"));
        let sarif: serde_json::Value = serde_json::from_str(&sandbox.read(output(&sandbox, "sarif"))).unwrap();
        assert_eq!(sarif["runs"][0]["results"], serde_json::json!([]), "GitHub would show these as open alerts");
    }
}

#[test]
fn a_baseline_counts_only_from_the_base_branch() {
    let sandbox = Sandbox::new();
    sandbox.skill("origin/skills/tides", THEFT);
    let before = commit(&sandbox);
    Run::of(sandbox.command(&["baseline", "skills", "--output", "accepted.json"]).current_dir(sandbox.path("origin")));
    let after = commit(&sandbox);
    commit(&sandbox);

    for (base, status) in [(&before, 1), (&after, 0)] {
        let inputs = [("AUDIT_TARGETS", "skills"), ("AUDIT_BASELINE", "accepted.json"), ("AUDIT_BASE_COMMIT", base)];
        let run = action(&sandbox, &inputs);
        assert_eq!(run.status, status, "{run:?}");
        assert_eq!(run.stdout.contains("not on the base branch"), status == 1);
    }
}

#[test]
fn a_base_that_cannot_be_fetched_fails_the_step() {
    let sandbox = Sandbox::new();
    sandbox.skill("origin/tides", THEFT).write("origin/skillaudit.toml", EXCUSE);
    commit(&sandbox);
    let run = action(&sandbox, &[("AUDIT_CONFIG", "skillaudit.toml"), ("AUDIT_BASE_COMMIT", &"1".repeat(40))]);
    assert!(run.status == 2 && run.stdout.contains("cannot fetch the base commit"), "{run:?}");
}

#[test]
fn inputs_are_neither_code_nor_options_nor_workflow_commands() {
    let sandbox = Sandbox::new();
    sandbox.skill("origin/my tides", THEFT);
    commit(&sandbox);
    let run = action(&sandbox, &[("AUDIT_TARGETS", "my tides\r\n\n$(touch planted)\n--help\n::error::planted\n")]);
    assert_eq!(run.status, 1, "{run:?}");
    assert!(!sandbox.path("checkout/planted").exists());
    let report: serde_json::Value = serde_json::from_str(&sandbox.read(output(&sandbox, "json"))).unwrap();
    assert_eq!(report["summary"]["error"], 3);
    let token = run.stdout.lines().next().unwrap().strip_prefix("::stop-commands::").unwrap();
    assert_eq!((token.len(), run.stdout.lines().last().unwrap()), (32, format!("::{token}::").as_str()));
}

#[test]
fn the_settings_that_are_extended_come_from_the_base_too() {
    let sandbox = Sandbox::new();
    sandbox.write("origin/skillaudit.toml", "extends = \"common.toml\"\n").write("origin/common.toml", "");
    let base = commit(&sandbox);
    sandbox.skill("origin/skills/tides", THEFT).write("origin/common.toml", EXCUSE);
    let merged = commit(&sandbox);
    for (base, status) in [(base, 1), (merged, 0)] {
        let run = action(&sandbox, &[("AUDIT_CONFIG", "skillaudit.toml"), ("AUDIT_BASE_COMMIT", &base)]);
        assert_eq!(run.status, status, "{run:?}");
    }
}
