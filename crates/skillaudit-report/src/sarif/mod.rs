//! SARIF 2.1.0, within the limits of GitHub's code scanning.

mod location;
mod rule;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use skillaudit_model::{Audit, EngineStatus, Finding, RuleInfo, Severity, Suppressed};

use self::location::Root;
use self::rule::Rule;
use crate::gravest::Gravest;
use crate::group::{self, Weight};
use crate::json::{self, Members};
use crate::markdown::sentence;
use crate::text::{count, engine_status, one_line, place};
use crate::writer::Report;
use crate::{Options, evidence};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// GitHub refuses a run with more results.
const MOST_RESULTS: usize = 25_000;
const MOST_STEPS: usize = 100;
const MOST_NOTIFICATIONS: usize = 5_000;

pub(crate) struct Sarif {
    repository: Option<PathBuf>,
    manual: Vec<RuleInfo>,
    open_only: bool,
    skills: Members,
    rules: BTreeMap<String, Rule>,
    /// Results that count come before those that do not.
    results: Gravest<(bool, Weight), String>,
    notifications: Gravest<Severity, Value>,
    failed: bool,
}

#[derive(Clone, Copy)]
enum Standing<'a> {
    Counted,
    Advisory,
    Suppressed(&'a Suppressed),
}

impl Sarif {
    pub(crate) fn new(options: &Options) -> Self {
        Self {
            repository: options.repository.as_ref().and_then(|root| root.canonicalize().ok()),
            manual: options.rules.clone(),
            open_only: options.sarif_open_only,
            skills: Members::default(),
            rules: BTreeMap::new(),
            results: Gravest::new(MOST_RESULTS),
            notifications: Gravest::new(MOST_NOTIFICATIONS),
            failed: false,
        }
    }

    fn add_results(&mut self, audit: &Audit, root: &Root) {
        let counted = audit.findings.iter().map(|finding| (finding, Standing::Counted));
        let advice = audit.engines.iter().flat_map(|engine| &engine.advisory);
        let suppressed = if self.open_only { &[] } else { &audit.suppressed[..] };
        let suppressed = suppressed.iter().map(|entry| (&entry.finding, Standing::Suppressed(entry)));
        let mut occurrences = HashMap::new();
        for (finding, standing) in counted.chain(advice.map(|finding| (finding, Standing::Advisory))).chain(suppressed)
        {
            let occurrence = occurrences.entry((&finding.rule, &finding.fingerprint)).or_insert(0);
            *occurrence += 1;
            let counts = matches!(standing, Standing::Counted);
            let severity =
                if counts { group::effective_severity(finding) } else { finding.severity.min(Severity::Low) };
            self.results.offer((counts, group::weight(finding)), || {
                let manual = self.manual.iter().find(|rule| rule.id == finding.rule);
                let rule = self.rules.entry(rule::id(finding).to_owned()).or_insert_with(|| Rule::new(finding, manual));
                rule.severity = rule.severity.max(severity);
                json::compact(&result(root, finding, severity, standing, *occurrence))
            });
        }
    }

    fn add_notifications(&mut self, audit: &Audit, root: &Root) {
        let mut notify = |severity, file: &str, text: String| {
            self.failed |= severity == Severity::High;
            let level = rule::level(severity);
            self.notifications.offer(
                severity,
                || json!({ "level": level, "message": message(&text), "locations": [root.file(file)] }),
            );
        };
        if audit.error.is_some() {
            notify(Severity::High, "", audit.summary.clone());
        }
        for engine in audit.engines.iter().filter(|engine| engine.status != EngineStatus::Ran) {
            let severity = if engine.status == EngineStatus::Failed { Severity::High } else { Severity::Info };
            notify(severity, "", format!("{} {}: {}", engine.title, engine_status(engine.status), engine.summary));
        }
        for gap in &audit.coverage.gaps {
            let severity = match (gap.unread, group::is_excluded(gap)) {
                (true, _) => Severity::Medium,
                (false, true) => Severity::Low,
                (false, false) => Severity::Info,
            };
            notify(severity, &gap.file, format!("{}: {}", gap.file, gap.reason));
        }
    }
}

impl Report for Sarif {
    fn open(&mut self) -> String {
        format!(
            "{{\n\"$schema\": \"{SCHEMA}\",\n\"version\": \"2.1.0\",\n\"runs\": [{{\n  \"properties\": {{\"skills\": ["
        )
    }

    fn entry(&mut self, audit: &Audit) -> String {
        let root = Root::of(audit, self.repository.as_deref());
        self.add_results(audit, &root);
        self.add_notifications(audit, &root);
        let engines = audit.engines.iter().map(|engine| {
            json!({ "engine": engine.engine, "status": engine.status, "summary": engine.summary, "details": engine.details })
        });
        let mut skill = json!({
            "path": if root.path.is_empty() { "." } else { &root.path },
            "name": audit.name,
            "outcome": audit.outcome,
            "risk": audit.risk,
            "summary": audit.summary,
            "digest": audit.digest,
            "engines": engines.collect::<Vec<_>>(),
        });
        if let Some(overview) = &audit.model_overview {
            skill["modelOverview"] = json!(overview);
        }
        self.skills.next(&skill, 2)
    }

    fn close(&mut self) -> String {
        let rules: Vec<_> = self.rules.iter().map(|(id, rule)| rule.descriptor(id)).collect();
        let tool =
            json!({ "driver": { "name": "skillaudit", "semanticVersion": env!("CARGO_PKG_VERSION"), "rules": rules } });
        let mut notifications: Vec<_> = self.notifications.iter().cloned().collect();
        for (dropped, noun) in [(self.results.dropped(), "result"), (self.notifications.dropped(), "notification")] {
            if dropped > 0 {
                let text =
                    format!("Left out to fit the log's limits: {}, none graver than those kept.", count(dropped, noun));
                notifications.push(json!({ "level": "warning", "message": { "text": text } }));
            }
        }
        let invocations = json!([{ "executionSuccessful": !self.failed, "toolExecutionNotifications": notifications }]);
        format!(
            "\n  ]}},\n  \"tool\": {},\n  \"invocations\": {},\n  \"columnKind\": \"unicodeCodePoints\",\n  \"results\": {}\n}}]\n}}\n",
            json::pretty(&tool, 1),
            json::pretty(&invocations, 1),
            json::array(self.results.iter(), 1),
        )
    }
}

fn result(root: &Root, finding: &Finding, severity: Severity, standing: Standing<'_>, occurrence: usize) -> Value {
    let mut text = if finding.message.trim().is_empty() { rule::id(finding) } else { &finding.message }.to_owned();
    if root.is_member(&finding.file) {
        text.push_str(&format!(" It is at `{}`.", place(&finding.file, finding.line)));
    }
    if finding.grade.is_some() {
        text.push_str(&format!(" Evidence: {}.", evidence::in_short(finding)));
    }
    // The same step in two skills is two alerts.
    let identity = Sha256::digest([root.path.as_str(), &finding.rule, &finding.fingerprint].join("\0"));
    let mut result = json!({
        "ruleId": rule::id(finding),
        "level": rule::level(severity),
        "message": message(&text),
        "locations": [root.exact(finding)],
        "partialFingerprints": { "primaryLocationLineHash": format!("{}:{occurrence}", hex::encode(&identity[..8])) },
        "properties": { "severity": finding.severity, "confidence": finding.confidence, "fingerprint": finding.fingerprint },
    });
    if finding.grade.is_some() {
        add_evidence(&mut result, root, finding);
    }
    if let Some(reason) = &finding.disputed {
        result["properties"]["disputed"] = json!(reason);
    }
    if !finding.trail.is_empty() {
        let steps = finding.trail.iter().take(MOST_STEPS).map(|step| {
            let mut location = root.lines(&step.file, step.line, step.end_line);
            location["message"] = message(&step.note);
            json!({ "location": location })
        });
        result["codeFlows"] = json!([{ "threadFlows": [{ "locations": steps.collect::<Vec<_>>() }] }]);
    }
    match standing {
        Standing::Counted => {}
        Standing::Advisory => result["properties"]["advisory"] = true.into(),
        Standing::Suppressed(entry) => {
            let properties = json!({ "by": entry.by, "expires": entry.expires });
            let justification = one_line(&entry.reason);
            result["suppressions"] = json!([{ "kind": "external", "status": "accepted", "justification": justification, "properties": properties }]);
        }
    }
    result
}

/// The grade and the signs of intent as properties, and each mitigation as a related location.
fn add_evidence(result: &mut Value, root: &Root, finding: &Finding) {
    result["properties"]["grade"] = json!(finding.grade);
    result["properties"]["intent"] = json!(finding.intent);
    if let Some(severity) = finding.unmitigated {
        result["properties"]["unmitigated"] = json!(severity);
    }
    if !finding.mitigations.is_empty() {
        let related = finding.mitigations.iter().enumerate().map(|(id, mitigation)| {
            let mut location = root.lines(&mitigation.file, mitigation.line, mitigation.line);
            location["id"] = json!(id);
            location["message"] = message(&evidence::mitigation(mitigation));
            location["properties"] = json!({ "mitigation": mitigation.kind });
            location
        });
        result["relatedLocations"] = related.collect();
    }
}

/// In a SARIF message, brackets make links and braces make placeholders.
fn message(text: &str) -> Value {
    let text = if text.trim().is_empty() { "(no text)" } else { text };
    let unbraced = |text: String| text.replace('{', "{{").replace('}', "}}");
    let plain = one_line(text).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    json!({ "text": unbraced(plain), "markdown": unbraced(sentence(text)) })
}
