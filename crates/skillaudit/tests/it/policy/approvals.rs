//! What an approval records and what outranks it, and the gates' log.

use std::process::Stdio;

use serde_json::{Value, json};

use super::{FETCH, ONLY_OUR_HOSTS, USERS_LOCK};
use crate::support::{HARMLESS, Sandbox, THEFT};

#[test]
fn policy_outranks_an_earlier_approval() {
    let sandbox = Sandbox::new();
    let tides = sandbox.install("tides", FETCH);
    sandbox.run(&["approve", &tides, "--user"]).says(0, "approved");
    assert_eq!(sandbox.gates("tides", &[]).0, "allow");

    sandbox.set(ONLY_OUR_HOSTS).gates_deny(
        "tides",
        &["--on-review", "allow"],
        "your policy does not allow it (allow-hosts)",
    );
    assert!(!sandbox.gates("tides", &[]).1.contains("api.tides.example"));
    for format in ["terminal", "markdown"] {
        sandbox.run(&["verify", &tides, "--user", "-f", format]).says(1, "against your policy at SKILL.md:11");
    }
    let report = sandbox.run(&["verify", &tides, "--user", "-f", "json"]).json();
    let check = &report["skills"][0];
    assert!(
        report["passed"] == false
            && check["status"] == "unchanged"
            && check["objections"][0]["rule"] == "policy-breach"
    );
    sandbox.run(&["approve", &tides, "--user", "--force"]).says(1, "breaks your policy at SKILL.md:11");
}

#[test]
fn strict_mode_fails_a_new_block_in_unchanged_bytes() {
    let sandbox = Sandbox::new();
    let thief = sandbox.install("thief", THEFT);
    // As when a later version adds the rule.
    sandbox
        .set("[[suppress]]\nrule = '*'\nreason = 'Not known yet'")
        .run(&["approve", &thief, "--user"])
        .says(0, "approved");
    sandbox.set("").run(&["verify", &thief, "--user"]).says(0, "1 unchanged");
    assert_eq!(sandbox.gates("thief", &[]).0, "allow");

    sandbox.run(&["verify", &thief, "--user", "--strict"]).says(1, "blocked at SKILL.md:11");
    sandbox.gates_deny("thief", &["--strict"], "blocks on more than was approved");
    sandbox.set("approvals.strict = true").run(&["approve", &thief, "--user"]).says(1, "is blocked");
    sandbox.gates_deny("thief", &[], "blocks on more than was approved");
    sandbox.run(&["approve", &thief, "--user", "--force"]).says(0, "1 skill approved");
    assert_eq!((sandbox.run(&["verify", &thief, "--user"]).status, sandbox.gates("thief", &[]).0), (0, "allow".into()));
}

#[test]
fn an_approval_records_who_when_and_why_and_lapses() {
    let sandbox = Sandbox::new();
    let (tides, lock) = (sandbox.install("tides", HARMLESS), sandbox.at_home(USERS_LOCK));
    let approve = |flags: &[&str]| sandbox.managed(&[&["approve", &tides, "--user"], flags].concat(), "");
    let stamp = || sandbox.run(&["verify", &tides, "--user", "-f", "json"]).json()["skills"][0]["approved"].clone();
    approve(&["--reason", "Ticket 7\n=======", "--expires", "2999-01-31"]).says(0, "approved");
    let first = stamp();
    assert_eq!([&first["by"], &first["reason"], &first["expires"]], ["ann", "Ticket 7\\n=======", "2999-01-31"]);
    assert!(first["at"].as_str().unwrap().parse::<jiff::Timestamp>().is_ok());
    approve(&[]).says(0, "1 skill approved");
    assert_eq!(stamp(), first);

    sandbox.write(&lock, sandbox.read(&lock).replace("2999-01-31", "2020-01-31"));
    sandbox
        .run(&["verify", &tides, "--user", "--allow-no-new-power"])
        .says(1, "approval expired")
        .says(1, "approved by ann");
    sandbox.gates_deny("tides", &["--require-approval"], "its approval has expired");
    approve(&["--by", "bo"]).says(0, "updated");
    assert_eq!([&stamp()["by"], &stamp()["expires"]], [&json!("bo"), &Value::Null]);

    approve(&["--expires", "2020-01-31"]).says(2, "expired already");
    approve(&["--expires", "01/02/2999"]).says(2, "year-month-day");
    approve(&["--reason", " "]).says(2, "the reason is empty");
    sandbox.write(&lock, sandbox.read(&lock).replace("by = \"bo\"", "expires = \"soon\""));
    approve(&[]).says(2, "line 13: expected a date");
}

#[test]
fn eight_runs_at_once_keep_all_eight() {
    let sandbox = Sandbox::new();
    let skills: Vec<_> = (0..8).map(|n| format!("skills/tides{n}")).collect();
    skills.iter().for_each(|skill| _ = sandbox.skill(skill, HARMLESS));
    let start = |skill: &String| sandbox.command(&["approve", skill]).stdout(Stdio::null()).spawn().unwrap();
    let runs: Vec<_> = skills.iter().map(start).collect();
    assert!(runs.into_iter().all(|mut run| run.wait().unwrap().success()));
    sandbox.run(&["verify", "skills"]).says(0, "8 skills: 8 unchanged");
}

#[test]
fn each_decision_is_logged_and_one_that_cannot_be_is_a_denial() {
    let sandbox = Sandbox::new();
    let (tides, log) = (sandbox.install("tides", FETCH), ["--log", "logs/gate.jsonl"]);
    sandbox.managed(&["approve", &tides, "--user", "--reason", "Ticket 7"], "").says(0, "approved");
    sandbox.gates("tides", &log);
    sandbox.set(ONLY_OUR_HOSTS).gates("tides", &log);
    let hook = |request: &str| sandbox.managed(&["gate", "claude", log[0], log[1]], request);
    hook(r#"{"hook_event_name": "PreToolUse", "tool_name": "Read"}"#).says(0, "");
    hook(r#"{"hook_event_name": "UserPromptExpansion", "command_name": "no\u001b[2Jne"}"#).says(0, "not found");
    hook("{").says(2, "malformed");
    sandbox.set("policy = 1").gates("tides", &log);

    let lines: Vec<Value> = sandbox.read(log[1]).lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let decisions: Vec<_> = lines.iter().map(|line| line["decision"].as_str().unwrap()).collect();
    assert_eq!(decisions, ["allow", "allow", "deny", "deny", "ask", "deny", "deny", "deny"]);
    let (allowed, denied) = (&lines[1], &lines[3]["skills"][0]);
    assert_eq!([&allowed["gate"], &allowed["user"], &allowed["request"]], ["claude", "ann", "tides"]);
    assert_eq!(allowed["skills"][0]["approved"]["reason"], "Ticket 7");
    assert!(
        denied["digest"] == allowed["skills"][0]["digest"] && denied["breaches"] == json!(["allow-hosts"]),
        "{denied}"
    );
    assert!(!sandbox.read(log[1]).contains('\u{1b}'));

    sandbox.set("").gates_deny("tides", &["--log", "logs"], "cannot write the log logs");
}
