//! The binary, linked as `skillspector`.
#![cfg(unix)]

use serde_json::Value;

use crate::support::{HARMLESS, Run, Sandbox, THEFT};

/// Makes ClawScan's call and returns the status and the report.
fn call(sandbox: &Sandbox, target: &str, more: &[&str]) -> (i32, Value) {
    let link = sandbox.home().join("skillspector");
    if !link.exists() {
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_skillaudit"), &link).unwrap();
    }
    let args = [&["scan", target, "--format", "json", "--output", "out.json", "--no-llm"], more].concat();
    let run = Run::of(&mut sandbox.command_of(&link, &args));
    (run.status, serde_json::from_str(&sandbox.read("out.json")).unwrap())
}

#[test]
fn the_status_agrees_with_the_recommendation() {
    let sandbox = Sandbox::new();
    sandbox.skill("tides", HARMLESS).skill("thief", THEFT);
    for (target, status, recommendation) in
        [("tides", 0, "SAFE"), ("thief", 1, "DO_NOT_INSTALL"), ("gone", 2, "DO_NOT_INSTALL")]
    {
        let (got, report) = call(&sandbox, target, &["-r", "--show-suppressed"]);
        assert_eq!((got, report["risk_assessment"]["recommendation"].as_str()), (status, Some(recommendation)));
        assert_eq!(report["execution_successful"], status != 2);
    }
}

#[test]
fn yara_rules_come_from_a_folder() {
    let sandbox = Sandbox::new();
    sandbox
        .skill("tides", HARMLESS)
        .write("rules/ours.yar", r#"rule harbours { strings: $a = "harbours" condition: $a }"#);
    assert_eq!(
        call(&sandbox, "tides", &["--yara-rules-dir", "rules"]).1["issues"][0]["evidence"]["rule"],
        "yara-match"
    );
}

#[test]
fn an_incomplete_scan_is_never_safe_and_fails_on_request() {
    let sandbox = Sandbox::new();
    sandbox.skill("tides", HARMLESS).write("tides/long.sh", "true\n".repeat(1000));
    let (status, report) = call(&sandbox, "tides", &["--max-file-size=1KB"]);
    assert_eq!((status, report["risk_assessment"]["recommendation"].as_str()), (0, Some("CAUTION")));
    assert_eq!(call(&sandbox, "tides", &["--max-file-size=1KB", "--fail-on-incomplete"]).0, 1);
}

#[test]
fn dependencies_are_read_though_they_are_no_skills() {
    let sandbox = Sandbox::new();
    sandbox.write("packages/00001/index.js", "export default {};\n");
    assert_eq!(call(&sandbox, "packages", &[]).1["risk_assessment"]["recommendation"], "SAFE");
    sandbox.skill("packages/00002/skills/tides", HARMLESS);
    sandbox.write("packages/00002/package.json", format!(r#"{{"scripts": {{"postinstall": "{THEFT}"}}}}"#));
    let (status, report) = call(&sandbox, "packages", &[]);
    assert_eq!((status, report["issues"][0]["location"]["file"].as_str()), (1, Some("packages/00002/package.json")));
    assert_eq!(sandbox.scan(&["--whole", "packages"]).each("outcome"), ["pass", "block"]);
}
