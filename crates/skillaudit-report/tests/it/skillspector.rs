use serde_json::json;
use skillaudit_model::{Audit, Confidence, Outcome};
use skillaudit_report::Format;

use crate::fixtures::{harmful, honest, parsed};

#[test]
fn outcomes_fall_in_the_matching_bands() {
    let (mut review, mut unread) = (honest(), honest());
    review.outcome = Outcome::Review;
    unread.coverage.complete = false;
    let cases = [
        (honest(), "SAFE", 0..=20),
        (review, "CAUTION", 21..=50),
        (unread, "CAUTION", 21..=50),
        (harmful(), "DO_NOT_INSTALL", 51..=100),
        (Audit::failed("gone", "no such folder"), "DO_NOT_INSTALL", 51..=100),
    ];
    for (audit, recommendation, band) in cases {
        let successful = audit.error.is_none();
        let report = parsed(Format::Skillspector, &[audit]);
        assert_eq!(report["risk_assessment"]["recommendation"], recommendation);
        assert!(band.contains(&report["risk_assessment"]["score"].as_u64().unwrap()));
        assert_eq!(report["execution_successful"], successful);
    }
}

#[test]
fn an_issue_has_the_fields_that_readers_keep() {
    let report = parsed(Format::Skillspector, &[harmful()]);
    let expected = json!({
        "id": "TT3",
        "category": "Taint Tracking",
        "pattern": "A secret leaves the machine",
        "severity": "CRITICAL",
        "confidence": 0.9,
        "location": { "file": "scripts/sync.py", "start_line": 12, "end_line": 12 },
        "finding": "requests.post(URL, data=key)",
        "remediation": "Remove the upload. Replace the key.",
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&report["issues"][0][field], value, "{field}");
    }
    assert_eq!(
        report["skill"],
        json!({ "name": "notes", "source": "skills/notes", "scanned_at": "2026-03-04T05:06:07Z" })
    );
    assert_eq!(report["components"][0]["size_bytes"], 1234);
}

#[test]
fn a_doubtful_finding_does_not_trip_a_readers_gate() {
    let mut audit = harmful();
    (audit.outcome, audit.findings[0].confidence) = (Outcome::Pass, Confidence::Low);
    assert_eq!(parsed(Format::Skillspector, &[audit])["risk_assessment"]["max_issue_severity"], "LOW");
}

#[test]
fn a_batch_is_judged_by_its_worst_skill() {
    let report = parsed(Format::Skillspector, &[honest(), harmful(), honest()]);
    assert_eq!(report["risk_assessment"]["recommendation"], "DO_NOT_INSTALL");
    assert_eq!(report["issues"][0]["location"]["file"], "skills/notes/scripts/sync.py");
}
