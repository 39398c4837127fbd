use std::path::Path;

use skillaudit_model::Audit;
use skillaudit_report::{Format, json_schema};

use crate::fixtures::{harmful, honest, hostile_runs, parsed, qualified, report};

#[test]
fn hostile_audits_come_back_unchanged() {
    for audits in hostile_runs() {
        let lines = report(Format::Jsonl, &audits);
        assert!(lines.lines().map(|line| serde_json::from_str::<Audit>(line).unwrap()).eq(audits.iter().cloned()));
        let listed: Vec<Audit> = serde_json::from_value(parsed(Format::Json, &audits)["audits"].take()).unwrap();
        assert!(listed == audits);
    }
}

#[test]
fn the_summary_counts_the_run() {
    let expected = serde_json::json!({
        "skills": 3, "pass": 2, "review": 0, "block": 1, "error": 0,
        "findings": 1, "notes": 6, "suppressed": 1, "excluded": 1, "incomplete": 0,
        "engines": { "llm": { "ran": 1, "skipped": 0, "failed": 0 } },
    });
    assert_eq!(parsed(Format::Json, &[harmful(), honest(), qualified()])["summary"], expected);
}

#[test]
fn a_run_without_audits_is_still_json() {
    for format in [Format::Json, Format::Sarif, Format::Skillspector] {
        assert!(parsed(format, &[]).is_object());
    }
}

#[test]
fn the_published_schema_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/audit.schema.json");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, json_schema()).unwrap();
    }
    let published: serde_json::Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let current: serde_json::Value = serde_json::from_str(&json_schema()).unwrap();
    assert!(published == current, "docs/audit.schema.json is stale: run this test with UPDATE_DOCS=1");
}
