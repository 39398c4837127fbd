//! SARIF 2.1.0.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use serde_json::Value;
use skillaudit_model::{Confidence, Severity};

use super::{Foreign, Scan, lines, number, text};

/// How many `uriBaseId`s may refer to one another.
const MAX_BASES: usize = 8;

/// A tool may write a run for each skill or language; runs that name no skill are merged.
pub(super) fn scans_by_tool(report: &Value) -> Result<Vec<Vec<Scan>>, String> {
    if let Some(version) = report["version"].as_str().filter(|version| !version.starts_with("2.1")) {
        return Err(format!("it is SARIF {version}, not 2.1.0"));
    }
    let runs = report["runs"].as_array().filter(|runs| !runs.is_empty()).ok_or("it holds no run")?;
    let mut scans: Vec<Scan> = Vec::new();
    for run in runs {
        let scan = scan(run)?;
        match scans.iter_mut().find(|known| known.tool == scan.tool && known.skill_path == scan.skill_path) {
            Some(known) => {
                known.unfinished |= scan.unfinished;
                known.results.extend(scan.results);
            }
            None => scans.push(scan),
        }
    }
    scans.sort_by(|left, right| left.tool.cmp(&right.tool));
    let mut tools: Vec<Vec<Scan>> = Vec::new();
    for scan in scans {
        match tools.last_mut().filter(|scans| scans[0].tool == scan.tool) {
            // After its runs for single skills, SkillSpector adds an empty one for the whole.
            Some(_) if scan.skill_path.is_none() && scan.results.is_empty() => {}
            Some(scans) => scans.push(scan),
            None => tools.push(vec![scan]),
        }
    }
    Ok(tools)
}

fn scan(run: &Value) -> Result<Scan, String> {
    let driver = &run["tool"]["driver"];
    let tool = driver["name"].as_str().ok_or("a run does not name its tool")?;
    let components = std::iter::once(driver).chain(list(&run["tool"]["extensions"]));
    let rules: HashMap<&str, &Value> = components
        .flat_map(|component| list(&component["rules"]))
        .filter_map(|rule| Some((rule["id"].as_str()?, rule)))
        .collect();
    let aborted = list(&run["invocations"]).iter().any(|invocation| invocation["executionSuccessful"] == false);
    let skill = &run["properties"]["recursiveSkill"];
    Ok(Scan {
        tool: tool.to_owned(),
        version: driver["semanticVersion"].as_str().or(driver["version"].as_str()).map(Into::into),
        // An empty list means nothing found; no list means that the tool gave no results.
        unfinished: aborted || !run["results"].is_array(),
        results: list(&run["results"]).iter().filter(|r| is_open(r)).map(|r| result(run, &rules, r)).collect(),
        skill_name: skill["name"].as_str().map(Into::into),
        skill_path: skill["path"].as_str().map(Into::into),
        details: Vec::new(),
    })
}

fn is_open(result: &Value) -> bool {
    let accepted = |suppression: &Value| matches!(suppression["status"].as_str(), None | Some("accepted"));
    !matches!(result["kind"].as_str(), Some("pass" | "notApplicable"))
        && result["baselineState"] != "absent"
        && !list(&result["suppressions"]).iter().any(accepted)
}

fn result(run: &Value, rules: &HashMap<&str, &Value>, result: &Value) -> Foreign {
    let id = result["ruleId"].as_str().or(result["rule"]["id"].as_str());
    let by_index = || at(&run["tool"]["driver"]["rules"], &result["ruleIndex"]);
    let rule = id.and_then(|id| rules.get(id).copied()).unwrap_or_else(by_index);
    let location = &result["locations"][0]["physicalLocation"];
    Foreign {
        rule: id.or(rule["id"].as_str()).unwrap_or("unnamed").to_owned(),
        title: rule["shortDescription"]["text"].as_str().or(rule["name"].as_str()).unwrap_or_default().to_owned(),
        severity: severity(result, rule),
        confidence: match rule["properties"]["precision"].as_str() {
            Some("high" | "very-high") => Confidence::High,
            Some("low") => Confidence::Low,
            _ => Confidence::Medium,
        },
        path: path(run, &location["artifactLocation"]),
        lines: lines(&location["region"]["startLine"], &location["region"]["endLine"]),
        message: message(&result["message"], rule),
        remedy: text(&result["fixes"][0]["description"]["text"]),
    }
}

fn severity(result: &Value, rule: &Value) -> Severity {
    let score = [result, rule].into_iter().find_map(|holder| number(&holder["properties"]["security-severity"]));
    match (score, result["level"].as_str().or(rule["defaultConfiguration"]["level"].as_str())) {
        (Some(9.0..), _) => Severity::Critical,
        (Some(7.0..), _) | (None, Some("error")) => Severity::High,
        (Some(4.0..), _) | (None, Some("warning") | None) => Severity::Medium,
        (Some(0.1..), _) | (None, Some("note")) => Severity::Low,
        _ => Severity::Info,
    }
}

fn message(message: &Value, rule: &Value) -> String {
    let stored = || rule["messageStrings"][message["id"].as_str()?]["text"].as_str();
    let mut words = message["text"].as_str().or_else(stored).unwrap_or_default().to_owned();
    for (index, argument) in list(&message["arguments"]).iter().enumerate().take(10) {
        words = words.replacen(&format!("{{{index}}}"), &text(argument), 1);
    }
    words
}

fn path(run: &Value, artifact: &Value) -> String {
    let listed = &at(&run["artifacts"], &artifact["index"])["location"];
    let mut location = if artifact["uri"].is_string() { artifact } else { listed };
    let mut uri = text(&location["uri"]);
    for _ in 0..MAX_BASES {
        let Some(base) = location["uriBaseId"].as_str() else { break };
        location = &run["originalUriBaseIds"][base];
        if let Some(base) = location["uri"].as_str().filter(|_| !uri.starts_with("file:") && !uri.starts_with('/')) {
            uri = format!("{}/{uri}", base.trim_end_matches('/'));
        }
    }
    let uri = uri.strip_prefix("file://").or(uri.strip_prefix("file:")).unwrap_or(&uri);
    percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/")
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn at<'a>(items: &'a Value, index: &Value) -> &'a Value {
    &items[index.as_u64().and_then(|index| usize::try_from(index).ok()).unwrap_or(usize::MAX)]
}
