use serde_json::{Value, json};
use skillaudit_model::{Audit, Confidence};
use skillaudit_report::{Format, Options};

use crate::fixtures::{flooded, harmful, hostile_runs, parsed, qualified, report_with};

fn run(audits: &[Audit]) -> Value {
    parsed(Format::Sarif, audits)["runs"][0].take()
}

fn first_place(run: &Value) -> &Value {
    &run["results"][0]["locations"][0]["physicalLocation"]
}

#[test]
fn every_log_has_what_github_requires() {
    let filled = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty());
    for audits in hostile_runs().into_iter().chain([vec![harmful(), qualified()]]) {
        let run = run(&audits);
        let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
        for rule in rules {
            for description in [&rule["shortDescription"]["text"], &rule["fullDescription"]["text"]] {
                assert!(filled(description) && description.as_str().unwrap().chars().count() <= 1024);
            }
            assert!(filled(&rule["id"]) && filled(&rule["help"]["text"]));
            assert!(filled(&rule["properties"]["security-severity"]) && rule["properties"]["tags"][0] == "security");
        }
        for result in run["results"].as_array().unwrap() {
            assert!(rules.iter().any(|rule| rule["id"] == result["ruleId"]));
            assert!(
                filled(&result["message"]["text"]) && filled(&result["partialFingerprints"]["primaryLocationLineHash"])
            );
            let place = &result["locations"][0]["physicalLocation"];
            let uri = place["artifactLocation"]["uri"].as_str().unwrap();
            assert!(!uri.is_empty() && uri.chars().all(|c| c.is_ascii_alphanumeric() || "/-_.~%".contains(c)), "{uri}");
            for bound in ["startLine", "startColumn", "endLine", "endColumn"] {
                assert!(place["region"][bound].as_u64() >= Some(1));
            }
        }
    }
}

#[test]
fn a_result_has_its_exact_place_and_its_code_flow() {
    let run = run(&[harmful()]);
    let snippet = json!({ "text": "requests.post(URL, data=key)" });
    let region = json!({ "startLine": 12, "endLine": 12, "startColumn": 5, "endColumn": 33, "snippet": snippet });
    assert_eq!(
        *first_place(&run),
        json!({ "artifactLocation": { "uri": "skills/notes/scripts/sync.py" }, "region": region })
    );
    let steps = &run["results"][0]["codeFlows"][0]["threadFlows"][0]["locations"];
    assert_eq!(steps[0]["location"]["physicalLocation"]["region"]["startLine"], 11);
    assert_eq!(steps[1]["location"]["message"]["text"], "sends it to drop.example");
}

#[test]
fn paths_are_relative_to_the_repository() {
    let repository = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(repository.path().join("my skills/notes.skill")).unwrap();
    let mut audit = harmful();
    audit.path = format!("{}/my skills/../my skills/notes.skill", repository.path().display());
    let mut options = Options::default();
    options.repository = Some(repository.path().to_owned());
    let log: Value = serde_json::from_str(&report_with(Format::Sarif, &[audit], &options)).unwrap();
    assert_eq!(first_place(&log["runs"][0])["artifactLocation"]["uri"], "my%20skills/notes.skill/scripts/sync.py");
}

#[test]
fn a_finding_inside_an_archive_points_to_the_archive() {
    let mut audit = harmful();
    audit.findings[0].file = "data.zip!/s.sh".into();
    let run = run(&[audit]);
    assert_eq!(first_place(&run)["artifactLocation"]["uri"], "skills/notes/data.zip");
    assert_eq!(first_place(&run)["region"]["startLine"], 1);
    assert!(run["results"][0]["message"]["text"].as_str().unwrap().ends_with("It is at `data.zip!/s.sh:12`."));
}

#[test]
fn what_does_not_count_is_only_a_note() {
    let mut audit = qualified();
    audit.findings = harmful().findings;
    audit.findings[0].confidence = Confidence::Low;
    let run = run(&[audit]);
    let results = run["results"].as_array().unwrap();
    assert!(results.iter().all(|result| result["level"] == "note"));
    assert_eq!(results.iter().filter(|result| result["suppressions"][0]["kind"] == "external").count(), 1);
}

#[test]
fn a_message_makes_no_link_or_placeholder() {
    let mut audit = harmful();
    audit.findings[0].message = "[a](1) {0}".into();
    assert_eq!(run(&[audit])["results"][0]["message"]["text"], r"\[a\](1) {{0}}");
}

#[test]
fn the_same_step_in_two_skills_is_two_alerts() {
    let mut twin = harmful();
    twin.path = "skills/twin".into();
    let run = run(&[harmful(), twin]);
    assert_ne!(run["results"][0]["partialFingerprints"], run["results"][1]["partialFingerprints"]);
}

#[test]
fn a_failed_audit_fails_the_invocation() {
    assert_eq!(run(&[harmful()])["invocations"][0]["executionSuccessful"], true);
    assert_eq!(run(&[Audit::failed("gone", "no such folder")])["invocations"][0]["executionSuccessful"], false);
}

#[test]
fn results_stop_at_githubs_limit() {
    let run = run(&[flooded(25_010)]);
    assert_eq!(run["results"].as_array().unwrap().len(), 25_000);
    assert_eq!(run["results"][0]["ruleId"], "secret-exfiltration");
    assert!(run["invocations"].to_string().contains("10 results"));
}
