use serde_json::{Value, json};

use super::{assert_fails, detail, harmless_skill, section, text, utf16};
use crate::support::{HARMLESS, Sandbox, THEFT};

/// The line of `SKILL.md` that holds a sandbox skill's step.
const STEP: u32 = 11;

fn result(uri: &str, line: u32) -> Value {
    let location = json!({"artifactLocation": {"uri": uri}, "region": {"startLine": line}});
    json!({"ruleIndex": 0, "message": {"text": "Looks odd."}, "locations": [{"physicalLocation": location}]})
}

fn sarif(results: &[Value]) -> Value {
    let rule =
        json!({"id": "R1", "shortDescription": {"text": "Odd step"}, "properties": {"security-severity": "9.5"}});
    json!({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "Other Scan", "rules": [rule]}}, "results": results}]})
}

fn advisory(audit: &Value) -> &[Value] {
    audit["engines"][0]["advisory"].as_array().unwrap()
}

fn two_skills() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.skill("all/high tide", THEFT).skill("all/low", HARMLESS);
    sandbox
}

#[test]
fn sarif_results_go_to_their_skills_are_matched_to_ours_and_never_count() {
    let sandbox = two_skills();
    let mut dismissed = result("all/low/SKILL.md", 2);
    dismissed["suppressions"] = json!([{"kind": "external"}]);
    let results = [
        result("all/high%20tide/SKILL.md", STEP),
        result("file:///elsewhere/checkout/low/SKILL.md", STEP),
        result("other/low/SKILL.md", 1),
        dismissed,
    ];
    sandbox.write("other.sarif", utf16(&format!("{:#}", sarif(&results))));
    let run = sandbox.scan(&["all", "--import", "other.sarif"]);
    assert_eq!(run.each("outcome"), ["block", "pass"]);
    let audits = run.audits();
    let ([shared], [alone]) = (advisory(&audits[0]), advisory(&audits[1])) else { panic!("{run:?}") };
    assert!(text(&shared["message"]).contains("also flags this place"));
    assert_eq!((text(&alone["message"]), text(&alone["excerpt"])), ("Looks odd.", HARMLESS));
    assert_eq!((text(&alone["rule"]), text(&alone["title"]), text(&alone["severity"])), ("R1", "Odd step", "critical"));
    assert_eq!(detail(section(&audits[1], "import:other-scan"), "Outside this skill"), Some("2 findings"));
}

#[test]
fn paths_relative_to_a_skill_need_its_name_in_a_batch() {
    let sandbox = two_skills();
    sandbox.write("other.sarif", sarif(&[result("SKILL.md", STEP)]).to_string());
    let counts =
        |args: &[&str]| sandbox.scan(args).audits().iter().map(|audit| advisory(audit).len()).collect::<Vec<_>>();
    assert_eq!(counts(&["all/low", "--import", "other.sarif"]), [1]);
    assert_eq!(counts(&["all", "--import", "low=other.sarif"]), [0, 1]);
    assert_eq!(counts(&["all", "--import", "other.sarif"]), [0, 0]);
    assert!(sandbox.scan(&["all", "--import", "other.sarif"]).stdout.contains("SKILL=FILE"));
}

#[test]
fn skillspectors_report_goes_to_the_skill_that_it_names_without_its_secrets() {
    let token = format!("ghp_{}", "Zq8Lm3Xv7Rt1Kp5Wn9Yb2Hd6Fs4Jc0Ga8Ue3");
    let issue = json!({
        "id": "E1", "pattern": "External Transmission", "severity": "HIGH", "confidence": 0.6,
        "location": {"file": "SKILL.md", "start_line": "11.0", "end_line": null},
        "explanation": format!("It sends {token}."), "code_snippet": token, "remediation": "Remove it.",
    });
    let risk = json!({"score": 71, "recommendation": "DO_NOT_INSTALL"});
    let sandbox = two_skills();
    sandbox.write(
        "theirs.json",
        json!({"skill": {"name": "low"}, "risk_assessment": risk, "issues": [issue]}).to_string(),
    );
    let run = sandbox.scan(&["all", "--import", "theirs.json"]);
    let audits = run.audits();
    assert_eq!(section(&audits[0], "import:skillspector")["status"], "skipped");
    assert_eq!(detail(section(&audits[1], "import:skillspector"), "Its score"), Some("71/100"));
    assert_eq!((text(&audits[1]["outcome"]), text(&advisory(&audits[1])[0]["confidence"])), ("pass", "medium"));
    assert_eq!(advisory(&audits[1])[0]["line"], STEP);
    assert!(!run.stdout.contains(&token[8..]));
}

#[test]
fn a_recursive_report_is_split_among_its_skills() {
    let sandbox = two_skills();
    sandbox.skill("all/unscanned", HARMLESS);
    let issue = json!({"id": "E1", "severity": "LOW", "location": {"file": "SKILL.md", "start_line": STEP}});
    let skills = json!([
        {"name": "high tide", "error": "timed out"},
        {"name": "renamed", "path": "low", "issues": [issue]},
        {"omitted": true, "omitted_count": 1},
    ]);
    let run = |path: &str, results: &[Value], finished: bool| {
        let mut run = sarif(results)["runs"][0].take();
        run["properties"] = json!({"recursiveSkill": {"name": "renamed", "path": path}});
        run["invocations"] = json!([{"executionSuccessful": finished}]);
        run
    };
    let runs =
        [run("high tide", &[], false), run("low", &[result("SKILL.md", STEP)], true), sarif(&[])["runs"][0].take()];
    for report in [json!({"skills": skills}), json!({"version": "2.1.0", "runs": runs})] {
        let audits = sandbox.write("r.json", report.to_string()).scan(&["all", "--import", "r.json"]).audits();
        let sections: Vec<_> =
            audits.iter().map(|audit| (text(&audit["engines"][0]["status"]), advisory(audit).len())).collect();
        assert_eq!(sections, [("failed", 0), ("ran", 1), ("skipped", 0)]);
    }
}

#[test]
fn a_report_about_another_skill_is_not_shown_and_not_ignored_silently() {
    let sandbox = harmless_skill();
    sandbox.write("r.json", json!({"skill": {"name": "moon"}, "issues": [{"id": "E1"}]}).to_string());
    let run = sandbox.scan(&["tides", "--import", "r.json"]);
    assert!(advisory(&run.json()).is_empty() && run.stderr.contains("nothing in r.json was tied"));
}

#[test]
fn our_own_exports_come_back_fully_matched() {
    let sandbox = Sandbox::new();
    sandbox.skill("tides", THEFT);
    for format in ["sarif", "skillspector"] {
        sandbox.run(&["scan", "tides", "--format", format, "--output", "own.json"]);
        let audit = sandbox.scan(&["tides", "--import", "own.json"]).json();
        assert!(!advisory(&audit).is_empty());
        assert!(advisory(&audit).iter().all(|finding| text(&finding["message"]).contains("also flags")), "{format}");
    }
}

#[test]
fn a_report_that_is_wrong_or_unfinished_is_a_failure() {
    let sandbox = harmless_skill();
    let mut aborted = sarif(&[]);
    aborted["runs"][0]["invocations"] = json!([{"executionSuccessful": false}]);
    for (report, engine, cause) in [
        ("{\"runs\": [".to_owned(), "import", "not JSON"),
        ("[]".to_owned(), "import", "neither"),
        (json!({"version": "1.0.0", "runs": []}).to_string(), "import", "SARIF 1.0.0"),
        (aborted.to_string(), "import:other-scan", "did not finish"),
        (json!({"issues": [], "execution_successful": false}).to_string(), "import:skillspector", "did not finish"),
    ] {
        assert_fails(&sandbox.write("r.json", report).scan(&["tides", "--import", "r.json"]), engine, cause);
    }
    assert_fails(&sandbox.scan(&["tides", "--import", "absent.json"]), "import", "read absent.json");
}
