//! SkillSpector's JSON, for the programs that already read it.
//!
//! Those programs read one result, so a batch is merged into one whose assessment is that of its worst skill.

use serde_json::{Value, json};
use skillaudit_model::{Audit, Confidence, EngineStatus, Finding, Outcome, Severity};

use crate::gravest::Gravest;
use crate::group::{self, Weight};
use crate::json::{self, Members};
use crate::taxonomy::SKILLSPECTOR;
use crate::text::{PARAGRAPH, clip, count, path_in};
use crate::writer::Report;

/// The release whose output this follows.
const COMPATIBLE_WITH: &str = "2.9.6";
const MOST_ENTRIES: usize = 10_000;

pub(crate) struct Skillspector {
    lone: bool,
    skill: Value,
    skills: Vec<String>,
    components: Members,
    issues: Gravest<Weight, String>,
    suppressed: Gravest<Weight, String>,
    gaps: Gravest<bool, Value>,
    score: u8,
    gravest: Option<Severity>,
    complete: bool,
    successful: bool,
    has_scripts: bool,
    /// The worst status of the model engine, if it was asked for.
    model_ran: Option<bool>,
}

impl Default for Skillspector {
    fn default() -> Self {
        Self {
            lone: false,
            skill: json!({ "name": "", "source": "", "scanned_at": null }),
            skills: Vec::new(),
            components: Members::default(),
            issues: Gravest::new(MOST_ENTRIES),
            suppressed: Gravest::new(MOST_ENTRIES),
            gaps: Gravest::new(MOST_ENTRIES),
            score: 0,
            gravest: None,
            complete: true,
            successful: true,
            has_scripts: false,
            model_ran: None,
        }
    }
}

impl Report for Skillspector {
    fn single(&mut self, audit: &Audit) -> String {
        self.lone = true;
        [self.open(), self.entry(audit), self.close()].concat()
    }

    fn open(&mut self) -> String {
        "{\n  \"components\": [".to_owned()
    }

    fn entry(&mut self, audit: &Audit) -> String {
        let folder = if self.lone { "" } else { &audit.path };
        self.assess(audit);
        for finding in &audit.findings {
            self.issues.offer(group::weight(finding), || json::compact(&issue(finding, folder)));
        }
        for entry in &audit.suppressed {
            self.suppressed.offer(group::weight(&entry.finding), || {
                let mut issue = issue(&entry.finding, folder);
                issue["suppressed"] = true.into();
                issue["suppression_reason"] = entry.reason.as_str().into();
                json::compact(&issue)
            });
        }
        for gap in &audit.coverage.gaps {
            self.gaps.offer(
                gap.unread,
                || json!({ "path": path_in(folder, &gap.file), "reason": gap.reason, "unread": gap.unread }),
            );
        }
        let components = audit.coverage.files.iter().map(|file| {
            let path = path_in(folder, &file.path);
            json!({ "path": path, "type": file.kind, "lines": file.lines, "executable": file.executable, "size_bytes": file.bytes })
        });
        components.map(|component| self.components.next(&component, 2)).collect()
    }

    fn close(&mut self) -> String {
        if self.skills.len() > 1 {
            self.skill["name"] = count(self.skills.len(), "skill").into();
            self.skill["source"] = ".".into();
        }
        let (severity, recommendation) = match self.score {
            0..=20 => ("LOW", "SAFE"),
            21..=50 => ("MEDIUM", "CAUTION"),
            51..=80 => ("HIGH", "DO_NOT_INSTALL"),
            _ => ("CRITICAL", "DO_NOT_INSTALL"),
        };
        let assessment = json!({
            "score": self.score,
            "severity": severity,
            "recommendation": recommendation,
            "max_issue_severity": self.gravest.map_or("NONE", severity_name),
        });
        let metadata = json!({
            "skillspector_version": format!("{COMPATIBLE_WITH}+skillaudit.{}", env!("CARGO_PKG_VERSION")),
            "has_executable_scripts": self.has_scripts,
            "llm_requested": self.model_ran.is_some(),
            "llm_available": self.model_ran == Some(true),
            "issues_left_out": self.issues.dropped(),
        });
        let completeness = json!({ "is_complete": self.complete, "gaps": self.gaps.iter().collect::<Vec<_>>() });
        let fields = [
            ("skill", json::pretty(&self.skill, 1)),
            ("risk_assessment", json::pretty(&assessment, 1)),
            ("issues", json::array(self.issues.iter(), 1)),
            ("suppressed", json::array(self.suppressed.iter(), 1)),
            ("suppressed_count", self.suppressed.offered().to_string()),
            ("structured_summaries", "[]".to_owned()),
            ("metadata", json::pretty(&metadata, 1)),
            ("execution_successful", self.successful.to_string()),
            ("analysis_completeness", json::pretty(&completeness, 1)),
            ("skillaudit", json::array(self.skills.iter(), 1)),
        ];
        let fields: String = fields.iter().map(|(name, value)| format!(",\n  \"{name}\": {value}")).collect();
        format!("\n  ]{fields}\n}}\n")
    }
}

impl Skillspector {
    fn assess(&mut self, audit: &Audit) {
        let gravest = audit.findings.iter().map(group::effective_severity).max();
        let failed = |status| status == EngineStatus::Failed;
        let complete = audit.coverage.complete && !audit.engines.iter().any(|engine| failed(engine.status));
        // No sum of findings: the score only stands for the outcome, in the band that means the same.
        let score = match (audit.outcome, gravest) {
            (Outcome::Block, _) => 100,
            (Outcome::Error, _) => 51,
            _ if audit.breaches().next().is_some() => 51,
            (Outcome::Review, Some(Severity::High)) => 50,
            (Outcome::Review, _) => 35,
            (Outcome::Pass, _) if !complete => 21,
            (Outcome::Pass, Some(_)) => 5,
            (Outcome::Pass, None) => 0,
        };
        self.score = self.score.max(score);
        self.gravest = self.gravest.max(gravest);
        self.complete &= complete;
        self.successful &= audit.outcome != Outcome::Error;
        self.has_scripts |= audit.coverage.files.iter().any(|file| file.executable);
        if let Some(model) = audit.engines.iter().find(|engine| engine.engine == "llm") {
            self.model_ran = Some(self.model_ran.unwrap_or(true) && model.status == EngineStatus::Ran);
        }
        self.skill = json!({ "name": audit.name, "source": audit.path, "scanned_at": audit.audited_at });
        self.skills.push(json::compact(&json!({
            "path": audit.path,
            "outcome": audit.outcome,
            "error": audit.error,
            "summary": audit.summary,
            "guidance": audit.guidance,
            "engines": audit.engines,
        })));
    }
}

fn severity_name(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical => "CRITICAL",
        Severity::High => "HIGH",
        Severity::Medium => "MEDIUM",
        Severity::Low | Severity::Info => "LOW",
    }
}

fn issue(finding: &Finding, folder: &str) -> Value {
    let id = SKILLSPECTOR.ids(&finding.refs).next();
    let category = id.and_then(|id| SKILLSPECTOR.family_of(id)).map_or(finding.category.title(), |family| family.name);
    let confidence = match finding.confidence {
        Confidence::High => 0.9,
        Confidence::Medium => 0.6,
        Confidence::Low => 0.3,
    };
    let location =
        json!({ "file": path_in(folder, &finding.file), "start_line": finding.line, "end_line": finding.end_line });
    let text = |text: &str| clip(text.trim_end(), PARAGRAPH).into_owned();
    json!({
        "id": id.unwrap_or(&finding.rule),
        "finding_id": finding.fingerprint,
        "category": category,
        "pattern": text(&finding.title),
        // Readers block on any CRITICAL issue and warn on any HIGH one, whatever its confidence.
        "severity": severity_name(group::effective_severity(finding)),
        "confidence": confidence,
        "location": location,
        "finding": text(&finding.excerpt),
        "explanation": text(&format!("{} {}", finding.message, finding.impact)),
        "remediation": text(&finding.remediation.join(" ")),
        "code_snippet": text(finding.context.as_ref().map_or(&finding.excerpt, |context| &context.text)),
        "intent": null,
        "tags": finding.refs,
        "evidence": { "rule": finding.rule, "trail": finding.trail },
        "match_fingerprint": finding.fingerprint,
        "occurrences": [location],
    })
}
