//! A security engineer's day, with a made-up home.

use serde_json::{Value, json};

use super::signatures::has_ssh_keygen;
use super::{FETCH, USERS_LOCK, breaches};
use crate::support::Sandbox;

const MANAGED: &str = "[approvals]\nallowed-signers = 'signers'\nstrict = true\n\n\
                       [gate]\nrequire-approval = true\nlog = 'gate.jsonl'\n\n\
                       [policy]\nallow-hosts = ['*.corp.example', 'api.tides.example']\ndeny-verbs = ['pay', 'publish']\n";

#[test]
fn write_a_policy_take_stock_approve_tighten_and_export() {
    if !has_ssh_keygen() {
        return;
    }
    let sandbox = Sandbox::new();
    let run = |args: &[&str]| sandbox.managed(args, "");
    let tides = sandbox.install("tides", FETCH);
    sandbox.install("wiki", "curl -s https://wiki.corp.example/search");
    let release = sandbox.install("release", "npm publish --registry https://npm.corp.example");
    sandbox.write(sandbox.at_home(".claude/CLAUDE.md"), "Keep answers short.\n");

    sandbox.write("signers", format!("ann@corp.example {}", sandbox.new_key("ann", "ed25519")));
    sandbox.write("managed.toml", MANAGED);
    run(&["policy", "show"]).says(0, "deny-verbs: [pay, publish]  (managed, managed.toml:11)");

    let stock = run(&["installed", "--format", "jsonl"]);
    let audits = stock.audits();
    let breaking = audits.iter().filter(|audit| breaches(audit).iter().any(|it| it.starts_with("deny-verbs")));
    assert_eq!(
        (stock.status, breaking.map(|audit| &audit["name"]).collect::<Vec<_>>()),
        (1, vec![&Value::from("release")])
    );
    sandbox.gates_deny("tides", &[], "never approved");

    let approve =
        ["approve", "--installed", "--user", "--reason", "First review", "--expires", "2999-01-31", "--sign", "ann"];
    run(&approve).says(1, "breaks your policy");
    std::fs::remove_dir_all(release).unwrap();
    run(&approve).says(0, "signed by ann@corp.example");
    sandbox.verify_both(&tides, &sandbox.at_home(USERS_LOCK)).says(0, "1 unchanged");
    run(&["verify", "--installed", "--user"]).says(0, "lock signed by ann@corp.example");
    assert_eq!(sandbox.gates("tides", &[]).0, "allow");

    sandbox.write("managed.toml", MANAGED.replace(", 'api.tides.example'", ""));
    sandbox.gates_deny("tides", &[], "your policy does not allow it (allow-hosts)");
    assert_eq!(sandbox.gates("wiki", &[]).0, "allow");
    run(&["verify", "--installed", "--user"]).says(1, "against your policy");

    run(&["installed", "--cyclonedx", "agents.cdx.json"]).says(1, "break your policy, and so fail the run: 1");
    let bill: Value = serde_json::from_str(&sandbox.read("agents.cdx.json")).unwrap();
    let breach = json!({"name": "skillaudit:breach", "value": "allow-hosts"});
    let listed = bill["components"].as_array().unwrap().iter();
    let mut listed: Vec<_> = listed
        .map(|it| (it["name"].as_str().unwrap(), it["properties"].as_array().unwrap().contains(&breach)))
        .collect();
    listed.sort_unstable();
    assert_eq!(listed, [("CLAUDE.md", false), ("tides", true), ("wiki", false)]);

    let log: Vec<Value> = sandbox.read("gate.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let decisions: Vec<_> = log.iter().step_by(2).map(|line| line["decision"].as_str().unwrap()).collect();
    assert_eq!(decisions, ["deny", "allow", "deny", "allow"]);
    assert!(
        log[5]["signer"]["principal"] == "ann@corp.example"
            && log[5]["skills"][0]["approved"]["reason"] == "First review"
    );
}
