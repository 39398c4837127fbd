//! Another scanner's report, shown beside ours. Its findings never count.

mod placing;
mod sarif;
mod skillspector;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;
use skillaudit_model::{Confidence, EngineReport, EngineStatus, Finding, Severity};

use self::placing::Skill;
use super::{Engine, Failure, Opinion, Subject, count, evidence, section, user_file};

/// One scanner's results.
pub struct Import {
    /// All by the same tool, and never none.
    scans: Vec<Scan>,
    source: String,
    digest: String,
    /// The skill that the user says the results are about.
    only_for: Option<String>,
    mask: fn(&str) -> Cow<'_, str>,
    used: AtomicBool,
}

struct Scan {
    tool: String,
    version: Option<String>,
    /// The skill that was scanned, if the report says.
    skill_name: Option<String>,
    skill_path: Option<String>,
    details: Vec<(&'static str, String)>,
    /// The scanner says that it did not finish.
    unfinished: bool,
    results: Vec<Foreign>,
}

/// Another scanner's finding. Its snippet is not kept, since that may hold a secret.
struct Foreign {
    rule: String,
    title: String,
    severity: Severity,
    confidence: Confidence,
    /// With `/`; empty if it names no file.
    path: String,
    lines: Option<(u32, u32)>,
    message: String,
    remedy: String,
}

impl Import {
    pub const NAME: &str = "import";

    /// Reads SARIF or SkillSpector's JSON, giving an engine for each tool in it. `mask` hides secrets in its texts.
    pub fn read(path: &Path, only_for: Option<&str>, mask: fn(&str) -> Cow<'_, str>) -> Result<Vec<Self>, Failure> {
        let text = user_file::read_text(path).map_err(|error| user_file::unreadable(path, error))?;
        let wrong = |cause: String| Failure::new(format!("cannot import {}: {cause}", path.display()));
        let report: Value = serde_json::from_str(&text).map_err(|error| wrong(format!("it is not JSON ({error})")))?;
        let tools = if report.get("runs").is_some() {
            sarif::scans_by_tool(&report).map_err(wrong)?
        } else if report.get("issues").or(report.get("skills")).is_some() {
            vec![skillspector::scans(&report).map_err(wrong)?]
        } else {
            return Err(wrong("it has neither SARIF's `runs` nor SkillSpector's `issues`".into()));
        };
        let source = path.file_name().unwrap_or_default().to_string_lossy();
        let digest = evidence::digest(&[&text]);
        let import = |scans| Self {
            scans,
            source: source.to_string(),
            digest: digest.clone(),
            only_for: only_for.map(Into::into),
            mask,
            used: AtomicBool::new(false),
        };
        Ok(tools.into_iter().map(import).collect())
    }

    fn tool(&self) -> &str {
        &self.scans[0].tool
    }

    /// The scan that may hold this skill's results, and whether it is known to hold no others.
    fn scan_for(&self, skill: &Skill<'_>) -> Option<(&Scan, bool)> {
        let named = |name: &Option<String>| name.as_deref().is_some_and(|name| skill.answers_to(name));
        if self.only_for.is_some() && !named(&self.only_for) {
            return None;
        }
        let by_path = self.scans.iter().find(|scan| named(&scan.skill_path));
        if let Some(scan) = by_path.or_else(|| self.scans.iter().find(|scan| named(&scan.skill_name))) {
            return Some((scan, true));
        }
        match &self.scans[..] {
            [only] if self.only_for.is_some() => Some((only, true)),
            scans => {
                let reaches = |scan: &Scan| scan.results.iter().any(|result| skill.file_under(&result.path).is_some());
                scans.iter().find(|scan| scan.skill_name.is_none() || reaches(scan)).map(|scan| (scan, false))
            }
        }
    }

    fn advisory(&self, foreign: &Foreign, file: &str, subject: &Subject<'_>) -> Finding {
        let words = |text: &str, max| evidence::tidy(&(self.mask)(text), max);
        let mut finding = Finding::default();
        finding.rule = words(&foreign.rule, 120);
        finding.title = words(if foreign.title.is_empty() { &foreign.rule } else { &foreign.title }, 160);
        (finding.severity, finding.confidence) = (foreign.severity, foreign.confidence);
        finding.file = file.to_owned();
        match foreign.lines {
            Some((line, end_line)) => evidence::cite_file(&mut finding, subject.materials, line, end_line),
            None => finding.point_at(1, 1),
        }
        finding.message = words(&foreign.message, 2000);
        finding.remediation.extend(Some(words(&foreign.remedy, 1000)).filter(|remedy| !remedy.is_empty()));
        finding.engine = Some(self.name());
        finding.fingerprint = evidence::fingerprint(&[&self.name(), &foreign.rule, file, finding.excerpt.trim()]);
        finding
    }

    fn name(&self) -> String {
        format!("{}:{}", Self::NAME, evidence::tidy(self.tool(), 60).to_lowercase().replace(' ', "-"))
    }

    /// Our finding on the same lines, preferring one that cites the other scanner's rule.
    fn counterpart<'a>(&self, theirs: &Finding, has_lines: bool, ours: &'a [Finding]) -> Option<(usize, &'a Finding)> {
        let reference = format!("{}:{}", self.tool(), theirs.rule);
        let cites = |ours: &Finding| ours.refs.iter().any(|id| id.eq_ignore_ascii_case(&reference));
        let overlaps =
            |file: &str, line, end_line| file == theirs.file && line <= theirs.end_line && theirs.line <= end_line;
        let same_place = |ours: &Finding| {
            if !has_lines {
                return ours.file == theirs.file && cites(ours);
            }
            overlaps(&ours.file, ours.line, ours.end_line)
                || cites(ours) && ours.trail.iter().any(|step| overlaps(&step.file, step.line, step.end_line))
        };
        ours.iter()
            .enumerate()
            .filter(|(_, ours)| same_place(ours))
            .max_by_key(|(_, ours)| (cites(ours), ours.severity))
    }
}

impl Engine for Import {
    fn report(&self, status: EngineStatus, summary: String) -> EngineReport {
        let title = format!("Imported from {}", evidence::tidy(self.tool(), 60));
        section(&self.name(), &title, status, summary)
    }

    fn identity(&self) -> String {
        format!("{} {} {:?}", self.name(), self.digest, self.only_for)
    }

    fn closing_note(&self) -> Option<String> {
        let unused = !self.used.load(Ordering::Relaxed);
        unused.then(|| format!("nothing in {} was tied to an audited skill; try --import SKILL=FILE", self.source))
    }

    fn examine(&self, subject: &Subject<'_>) -> Opinion {
        let skill = Skill::of(subject.audit);
        let Some((scan, wholly)) = self.scan_for(&skill) else {
            return self.report(EngineStatus::Skipped, format!("{} is not about this skill.", self.source)).into();
        };
        let mut opinion = Opinion::from(self.report(EngineStatus::Ran, String::new()));
        let (mut shared, mut matched, mut ambiguous) = (BTreeSet::new(), 0, 0);
        for foreign in &scan.results {
            let file = match (skill.file_under(&foreign.path), wholly) {
                (Some(file), _) => file,
                (None, true) => skill.best_guess(&foreign.path),
                (None, false) => match skill.bare_file(&foreign.path) {
                    Some(file) if subject.alone => file,
                    bare => {
                        ambiguous += usize::from(bare.is_some());
                        continue;
                    }
                },
            };
            let mut finding = self.advisory(foreign, file, subject);
            if let Some((index, ours)) = self.counterpart(&finding, foreign.lines.is_some(), &subject.audit.findings) {
                finding.message += &format!(" [skillaudit also flags this place: {}, line {}.]", ours.rule, ours.line);
                finding.refs.push(format!("skillaudit:{}", ours.rule));
                shared.insert(index);
                matched += 1;
            }
            opinion.report.advisory.push(finding);
        }
        opinion.report.advisory.sort_by_key(|finding| std::cmp::Reverse(finding.severity));

        let shown = opinion.report.advisory.len();
        let elsewhere = scan.results.len() - shown - ambiguous;
        if shown == 0 && ambiguous > 0 {
            let summary = format!("{} does not say which skill it is about; use --import SKILL=FILE.", self.source);
            return self.report(EngineStatus::Skipped, summary).into();
        }
        self.used.fetch_or(shown > 0 || wholly || scan.results.is_empty(), Ordering::Relaxed);
        opinion.report.summary = match shown {
            0 => "The report has no finding in this skill.".to_owned(),
            _ => format!(
                "{}, {matched} of them matched to ours. None counts towards the outcome.",
                count(shown, "finding")
            ),
        };
        opinion.detail("Report", &self.source);
        let version = scan.version.as_ref().map(|version| ("Version", version));
        for (label, text) in version.into_iter().chain(scan.details.iter().map(|(label, text)| (*label, text))) {
            opinion.detail(label, evidence::tidy(text, 120));
        }
        opinion.detail("Found only by skillaudit", (subject.audit.findings.len() - shared.len()).to_string());
        for (label, number) in [("Outside this skill", elsewhere), ("Not tied to any one skill", ambiguous)] {
            if number > 0 {
                opinion.detail(label, count(number, "finding"));
            }
        }
        if scan.unfinished {
            opinion.fail(&Failure::new(format!("{} says that its scan did not finish", self.source)));
        }
        opinion
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// Tools write numbers as `11`, `11.0` and `"11"`.
fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())
}

fn lines(start: &Value, end: &Value) -> Option<(u32, u32)> {
    let line = |value: &Value| number(value).map(|line| line as u32).filter(|&line| line > 0);
    let start = line(start)?;
    Some((start, line(end).unwrap_or(start).max(start)))
}
