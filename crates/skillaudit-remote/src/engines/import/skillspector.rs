//! SkillSpector's `--format json`.

use serde_json::Value;
use skillaudit_model::{Confidence, Severity};

use super::{Foreign, Scan, lines, text};

pub(super) fn scan(report: &Value) -> Result<Scan, String> {
    let issues = report["issues"].as_array().ok_or("`issues` is not a list")?;
    let risk = &report["risk_assessment"];
    let mut details = Vec::new();
    details.extend(risk["score"].as_f64().map(|score| ("Its score".to_owned(), format!("{score}/100"))));
    details.extend(risk["recommendation"].as_str().map(|advice| ("Its recommendation".to_owned(), advice.to_owned())));
    if report["analysis_completeness"]["is_complete"] == false {
        details.push(("Its coverage".to_owned(), "incomplete".to_owned()));
    }
    Ok(Scan {
        tool: "SkillSpector".to_owned(),
        version: report["metadata"]["skillspector_version"].as_str().map(Into::into),
        about: ["name", "source"].iter().filter_map(|key| report["skill"][key].as_str()).map(Into::into).collect(),
        details,
        unfinished: report["execution_successful"] == false,
        results: issues.iter().map(result).collect::<Option<_>>().ok_or("an issue has no `id`")?,
    })
}

fn result(issue: &Value) -> Option<Foreign> {
    let location = &issue["location"];
    Some(Foreign {
        rule: issue["id"].as_str()?.to_owned(),
        title: text(&issue["pattern"]),
        severity: match text(&issue["severity"]).to_lowercase().as_str() {
            "critical" => Severity::Critical,
            "high" => Severity::High,
            "low" => Severity::Low,
            "info" => Severity::Info,
            _ => Severity::Medium,
        },
        confidence: match issue["confidence"].as_f64() {
            Some(0.8..) => Confidence::High,
            Some(0.5..) | None => Confidence::Medium,
            Some(_) => Confidence::Low,
        },
        path: text(&location["file"]).replace('\\', "/"),
        lines: lines(&location["start_line"], &location["end_line"]),
        message: text(&issue["explanation"]),
        remedy: text(&issue["remediation"]),
    })
}
