//! SkillSpector's `--format json`.

use serde_json::Value;
use skillaudit_model::{Confidence, Severity};

use super::{Foreign, Scan, lines, number, text};

/// One scan, or with `--recursive` one for each skill.
pub(super) fn scans(report: &Value) -> Result<Vec<Scan>, String> {
    if report.get("issues").is_some() {
        return Ok(vec![scan(report)?]);
    }
    let skills = report["skills"].as_array().into_iter().flatten().filter(|entry| entry["omitted"] != true);
    let scans = skills.map(scan).collect::<Result<Vec<_>, _>>()?;
    if scans.is_empty() { Err("it holds no skill".into()) } else { Ok(scans) }
}

fn scan(report: &Value) -> Result<Scan, String> {
    let broke = report["error"].is_string();
    let issues = if broke { &[][..] } else { report["issues"].as_array().ok_or("`issues` is not a list")? };
    let either = |outer: &str, inner: &str| report[outer].as_str().or(report["skill"][inner].as_str()).map(Into::into);
    let risk = &report["risk_assessment"];
    let mut details = Vec::new();
    details.extend(number(&risk["score"]).map(|score| ("Its score", format!("{score}/100"))));
    details.extend(risk["recommendation"].as_str().map(|advice| ("Its recommendation", advice.to_owned())));
    if report["analysis_completeness"]["is_complete"] == false {
        details.push(("Its coverage", "incomplete".to_owned()));
    }
    Ok(Scan {
        tool: "SkillSpector".to_owned(),
        version: report["metadata"]["skillspector_version"].as_str().map(Into::into),
        skill_name: either("name", "name"),
        skill_path: either("path", "source"),
        details,
        unfinished: broke || report["execution_successful"] == false,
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
        confidence: match number(&issue["confidence"]) {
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
