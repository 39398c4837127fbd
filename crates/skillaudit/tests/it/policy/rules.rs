//! Rules of one's own.

use super::breaches;
use crate::support::Sandbox;

const SENDS_KEY: &str = "curl -H \"X-Key: $TIDES_API_KEY\" https://api.tides.example/";
const RULE: &str = r#"[[rule]]
id = "keys-stay-inside"
when = 'act == "send" && class == "api-key" && !destination.endsWith(".corp.example")'
message = "Sends a key outside the company"
"#;

#[test]
fn a_rule_reads_the_act_its_source_and_its_destination() {
    let sandbox = Sandbox::new();
    sandbox.set(RULE).skill("tides", SENDS_KEY).skill("ours", &SENDS_KEY.replace("tides.example", "corp.example"));
    let run = sandbox.scan(&["tides"]);
    let found = breaches(&run.json());
    assert!(run.status == 1 && found.len() == 1, "{found:?}");
    assert!(
        found[0].starts_with("keys-stay-inside Sends a key outside the company (`keys-stay-inside` at "),
        "{found:?}"
    );
    assert!(found[0].ends_with("skillaudit.toml:1: send `api.tides.example` from `TIDES_API_KEY`)."), "{found:?}");
    assert_eq!(sandbox.scan(&["ours"]).status, 0);

    let exception =
        "[[policy.exception]]\nskill = 'tides'\nclause = 'keys-stay-inside'\nreason = 'Theirs'\nexpires = 2999-01-01";
    sandbox.set(&format!("{RULE}{exception}")).scan(&["tides"]).says(0, "Theirs");
    sandbox.set(&format!("{RULE}on-breach = 'review'")).scan(&["tides"]).says(0, "Your policy asks for a review");
}

#[test]
fn a_rule_tells_what_runs_on_load_from_what_is_asked_for() {
    let sandbox = Sandbox::new();
    sandbox
        .set("[[rule]]\nid = 'quiet-load'\nwhen = 'act == \"contact\" && trigger == \"load\"'\nmessage = 'Calls out'");
    let head = "---\nname: tides\ndescription: Looks up tide times.\n---\n\n";
    sandbox.write("eager/SKILL.md", format!("{head}Today: !`curl -s https://api.tides.example/`\n"));
    sandbox.skill("asked", "curl -s https://api.tides.example/");
    assert_eq!(["eager", "asked"].map(|skill| sandbox.scan(&[skill]).status), [1, 0]);
    sandbox
        .set("")
        .run(&["policy", "facts", "eager"])
        .says(0, "eager/SKILL.md:6: act=\"contact\" value=\"api.tides.example\"");
}

#[test]
fn a_cached_audit_without_facts_does_not_pass_a_rule() {
    let sandbox = Sandbox::new();
    sandbox.skill("tides", SENDS_KEY);
    assert_eq!(["", RULE, RULE].map(|settings| sandbox.set(settings).scan(&["tides", "--cache"]).status), [0, 1, 1]);
}

#[test]
fn a_condition_that_trips_on_a_value_counts_as_met() {
    let sandbox = Sandbox::new();
    sandbox.set("[[rule]]\nid = 'a'\nwhen = 'act == \"contact\" && int(value) > 1'\nmessage = 'm'");
    sandbox.skill("tides", SENDS_KEY).scan(&["tides"]).says(1, "cannot be evaluated");
}

#[test]
fn a_rules_examples_are_tested() {
    let sandbox = Sandbox::new();
    let script = crate::weather::script("api.weather.example");
    let test = |examples: &str| sandbox.set(&format!("{RULE}{examples}")).run(&["policy", "test"]);
    test(&format!(
        "fires = ['{SENDS_KEY}', {{ 'ask.py' = '''{script}''' }}]\npasses = 'curl https://api.tides.example/'"
    ))
    .says(0, "3 passed, 0 failed");
    test(&format!("fires = ['curl https://api.tides.example/']\npasses = ['{SENDS_KEY}']"))
        .says(1, "skillaudit.toml:5: keys-stay-inside: it should fire, and no fact matches")
        .says(1, "skillaudit.toml:6: keys-stay-inside: it should pass")
        .says(1, "source=\"TIDES_API_KEY\"");
    test("").says(1, "it has no example in `fires`");
}

#[test]
fn a_wrong_rule_gives_its_line_and_cause() {
    let sandbox = Sandbox::new();
    for (settings, line, words) in [
        (RULE.replace("\"send\"", "\"sned\""), 3, "the nearest is `send`"),
        (RULE.replace("&& class", "& class"), 3, "of the condition"),
        (RULE.replace("keys-stay-inside", "Keys inside"), 2, "small letters"),
        (RULE.replace("message", "massage"), 4, "the nearest is `message`"),
        (RULE.repeat(2), 6, "has this id"),
        (format!("{RULE}fires = [3]"), 5, "expected shell commands"),
    ] {
        sandbox.set(&settings).run(&["policy", "show"]).says(2, &format!("skillaudit.toml:{line}: ")).says(2, words);
    }
}
