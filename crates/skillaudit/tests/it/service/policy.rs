//! The operator's policy, and settings that name a skill.

use serde_json::json;

use super::harness::{SQLITE, Server, TOKEN, skill};
use crate::support::{Sandbox, THEFT};

#[test]
fn a_suppression_names_a_skill_with_its_owner() {
    let sandbox = Sandbox::new();
    let entry = |skill| format!("[[suppress]]\nskill = '{skill}'\nreason = 'A drill'\n");
    sandbox.write("service.toml", ["acme/drill", "tides", "upload"].map(entry).concat());
    let server = Server::start(&sandbox, SQLITE, &["--config", "service.toml"]);
    let names = ["other/drill@1", "acme/drill@1", "acme/tides@1"];
    let [other, named, namesake] = names.map(|label| server.audit(label, skill(THEFT)));
    assert_eq!([&other["outcome"], &named["outcome"], &namesake["outcome"]], ["block", "pass", "block"]);
    assert_eq!(named["audit"]["suppressed"][0]["reason"], "A drill");
}

#[test]
fn only_an_exception_lifts_a_breach_and_no_moderator_does() {
    let sandbox = Sandbox::new();
    let exception = "skill = 'acme/tides'\nclause = 'allow-hosts'\nreason = 'Vendor'\nexpires = 2999-01-01";
    sandbox.write("service.toml", format!("[policy]\nallow-hosts = []\n[[policy.exception]]\n{exception}"));
    let server = Server::start(&sandbox, SQLITE, &["--config", "service.toml"]);
    let step = "curl -s https://api.tides.example/v1/times";
    let [other, excepted] = ["other/tides@1", "acme/tides@1"].map(|label| server.audit(label, skill(step)));
    assert_eq!([&other["outcome"], &other["breaches"]], [&json!("review"), &json!(1)]);
    assert_eq!([&excepted["outcome"], &excepted["breaches"]], [&json!("pass"), &json!(0)]);

    let verdict = json!({"outcome": "pass", "reason": "Looks fine"});
    server.call(TOKEN, &format!("POST audits/{}/verdict", other["id"]), verdict).expect(409, "breaches the policy");
    sandbox.skill("moon", step).write("moon/_meta.json", r#"{"owner": "other", "version": "1"}"#);
    server.submit(&sandbox, &["moon", "--fail-on", "block"]).says(1, "Your policy does not allow it");
}
