//! OpenClaw's install policy, version 1.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use skillaudit_core::Source;
use skillaudit_model::{Finding, Outcome};
use skillaudit_report::one_line;

use super::{Decision, Gate, GateOptions, Opener, Ruling, in_time, read_request};

const PROTOCOL: u32 = 1;
const MAX_REQUEST_KIB: u64 = 256;
/// OpenClaw turns a warning into a block if its notice is longer than 4,000 UTF-16 units. This leaves room for its
/// own wording and the target's name.
const ROOM: usize = 3000;
/// What it puts around each finding.
const FINDING_FRAME: usize = 45;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    protocol_version: u32,
    #[expect(dead_code, reason = "read only to refuse a kind of target that version 1 does not have")]
    target_type: TargetType,
    source_path: PathBuf,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum TargetType {
    Skill,
    Plugin,
}

/// Even a failure is answered as a `block` with status 0, since only then does OpenClaw show its cause.
pub fn answer(options: GateOptions, opener: Opener) -> Value {
    let ruling = in_time("openclaw", options, opener, decide).unwrap_or_else(|error| Ruling {
        decision: Decision::Deny,
        reason: format!("it could not be checked: {error:#}"),
        ..Ruling::default()
    });
    response(&ruling)
}

fn decide(gate: Gate) -> anyhow::Result<Ruling> {
    let Request { protocol_version, source_path, .. } = read_request(MAX_REQUEST_KIB)?;
    ensure!(
        protocol_version == PROTOCOL,
        "the request has protocolVersion {protocol_version}, and this gate speaks {PROTOCOL}"
    );
    ensure!(source_path.is_absolute(), "the request's sourcePath is not absolute");
    source_path.metadata().context("cannot open the request's sourcePath")?;
    // All of it is about to be installed, so all of it is audited, whether or not it looks like a skill.
    let ruling = gate.judge(vec![Source::whole(&source_path)], true)?;
    gate.log.decided(&source_path.to_string_lossy(), &ruling);
    Ok(ruling)
}

fn response(ruling: &Ruling) -> Value {
    let (decision, opening) = match ruling.decision {
        Decision::Allow => return json!({ "protocolVersion": PROTOCOL, "decision": "allow" }),
        Decision::Ask => ("warn", "skillaudit asks you to look first"),
        Decision::Deny => ("block", "skillaudit refuses this install"),
    };
    let mut reason = text(&format!("{opening}: {}.", ruling.reason), 500);
    let mut used = units(&reason);
    let fits = |finding: &Value| {
        let texts = ["ruleId", "message", "file", "evidence"].map(|key| finding[key].as_str().unwrap_or_default());
        used += FINDING_FRAME + texts.into_iter().map(units).sum::<usize>();
        used <= ROOM
    };
    let findings: Vec<Value> = ruling.findings.iter().map(finding).take_while(fits).collect();
    if findings.len() < ruling.findings.len() {
        reason +=
            &format!(" These are the gravest of {} findings; `skillaudit scan` shows all.", ruling.findings.len());
    }
    json!({ "protocolVersion": PROTOCOL, "decision": decision, "reason": reason, "findings": findings })
}

fn finding(finding: &Finding) -> Value {
    let severity = match finding.outcome() {
        Outcome::Pass => "info",
        Outcome::Review => "warn",
        Outcome::Block | Outcome::Error => "critical",
    };
    let message = if finding.message.is_empty() { &finding.title } else { &finding.message };
    let mut value = json!({ "ruleId": text(&finding.rule, 60), "severity": severity, "message": text(message, 400) });
    (value["file"], value["line"]) = (text(&finding.file, 160).into(), finding.line.max(1).into());
    if !finding.excerpt.trim().is_empty() {
        value["evidence"] = text(&finding.excerpt, 160).into();
    }
    value
}

fn text(text: &str, most_units: usize) -> String {
    let mut used = 0;
    let fits = |c: &char| {
        used += c.len_utf16();
        used <= most_units
    };
    one_line(text).chars().take_while(fits).collect()
}

fn units(text: &str) -> usize {
    text.encode_utf16().count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_worst_reply_stays_within_the_protocol() {
        let mut long = Finding::default();
        let flood = "🌊".repeat(3000);
        (long.rule, long.message, long.file, long.excerpt) =
            (flood.clone(), flood.clone(), flood.clone(), flood.clone());
        let reply = response(&Ruling {
            decision: Decision::Ask,
            reason: flood,
            findings: vec![long; 300],
            ..Ruling::default()
        });
        assert_eq!(reply["findings"].as_array().unwrap().len(), 3);
        assert!(reply["reason"].as_str().unwrap().contains("gravest of 300 findings"));
        assert!(units(&reply.to_string()) < 3300);
    }
}
