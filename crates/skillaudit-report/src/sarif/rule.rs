//! A rule's entry in the log.

use serde_json::{Value, json};
use skillaudit_model::{Category, Finding, RuleInfo, Severity};

use crate::markdown::sentence;
use crate::text::{clip, one_line};

/// GitHub's limits.
const LONGEST_DESCRIPTION: usize = 1024;
const MOST_TAGS: usize = 20;

pub(super) struct Rule {
    title: String,
    finds: String,
    impact: String,
    remediation: Vec<String>,
    category: Category,
    refs: Vec<String>,
    /// GitHub rates rules, not results, so this is the gravest that the rule gave in this run.
    pub(super) severity: Severity,
}

impl Rule {
    pub(super) fn new(finding: &Finding, manual: Option<&RuleInfo>) -> Self {
        let or_else = |text: &str, other: &str| if text.trim().is_empty() { other } else { text }.to_owned();
        let title = or_else(manual.map_or(&finding.title, |rule| rule.title), id(finding));
        let impact = or_else(manual.map_or(&finding.impact, |rule| rule.impact), &title);
        Self {
            finds: or_else(manual.map_or("", |rule| rule.finds), &impact),
            remediation: finding.remediation.clone(),
            category: finding.category,
            refs: finding.refs.clone(),
            severity: Severity::Info,
            title,
            impact,
        }
    }

    pub(super) fn descriptor(&self, id: &str) -> Value {
        let description = |text: &str| json!({ "text": clip(&one_line(text), LONGEST_DESCRIPTION) });
        let help = |show: fn(&str) -> String| {
            let steps: String = self.remediation.iter().map(|step| format!("\n- {}", show(step))).collect();
            format!("{}\n{steps}", show(&self.impact))
        };
        let refs = self.refs.iter().map(|reference| match reference.strip_prefix("cwe:") {
            Some(number) => json!(format!("external/cwe/cwe-{number}")),
            None => json!(reference),
        });
        let mut tags = vec![json!("security"), json!(self.category)];
        for tag in refs {
            if tags.len() < MOST_TAGS && !tags.contains(&tag) {
                tags.push(tag);
            }
        }
        let score = match self.severity {
            Severity::Critical => "9.5",
            Severity::High => "8.0",
            Severity::Medium => "5.5",
            Severity::Low => "2.0",
            Severity::Info => "0.1",
        };
        json!({
            "id": id,
            "shortDescription": description(&self.title),
            "fullDescription": description(&self.finds),
            "help": { "text": help(|text| one_line(text).into_owned()), "markdown": help(sentence) },
            "defaultConfiguration": { "level": level(self.severity) },
            "properties": { "tags": tags, "security-severity": score },
        })
    }
}

pub(super) fn id(finding: &Finding) -> &str {
    if finding.rule.is_empty() { "unnamed" } else { &finding.rule }
}

pub(super) fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low | Severity::Info => "note",
    }
}
