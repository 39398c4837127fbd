//! Another scanner's report, shown beside ours. Its findings never count.

mod placing;
mod sarif;
mod skillspector;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;
use skillaudit_model::{Confidence, EngineReport, EngineStatus, Finding, Severity};

use self::placing::Skill;
use super::{Engine, Failure, Opinion, Subject, count, evidence, section, user_file};

/// One scanner's results.
pub struct Import {
    scan: Scan,
    source: String,
    digest: String,
    /// The skill that the user says the results are about.
    only_for: Option<String>,
    mask: fn(&str) -> Cow<'_, str>,
}

#[derive(Default)]
struct Scan {
    tool: String,
    version: Option<String>,
    /// Names or paths of the skill that was scanned, if the report says.
    about: Vec<String>,
    details: Vec<(String, String)>,
    /// The scanner says that it did not finish.
    unfinished: bool,
    results: Vec<Foreign>,
}

/// Another scanner's finding. Its snippet is not kept, since that may hold a secret.
#[derive(Default)]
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

    /// Reads SARIF or SkillSpector's JSON, giving an engine for each scan in it. `mask` hides secrets in its texts.
    pub fn read(path: &Path, only_for: Option<&str>, mask: fn(&str) -> Cow<'_, str>) -> Result<Vec<Self>, Failure> {
        let text = user_file::read_text(path).map_err(|error| user_file::unreadable(path, error))?;
        let wrong = |cause: String| Failure::new(format!("cannot import {}: {cause}", path.display()));
        let report: Value = serde_json::from_str(&text).map_err(|error| wrong(format!("it is not JSON ({error})")))?;
        let scans = if report.get("runs").is_some() {
            sarif::scans(&report).map_err(wrong)?
        } else if report.get("issues").is_some() {
            vec![skillspector::scan(&report).map_err(wrong)?]
        } else {
            return Err(wrong("it has neither SARIF's `runs` nor SkillSpector's `issues`".into()));
        };
        let source = path.file_name().unwrap_or_default().to_string_lossy();
        let digest = evidence::digest(&[&text]);
        let import = |scan| Self {
            scan,
            source: source.to_string(),
            digest: digest.clone(),
            only_for: only_for.map(Into::into),
            mask,
        };
        Ok(scans.into_iter().map(import).collect())
    }

    /// Whether the report is about this skill alone; `None` if only its paths can tell.
    fn is_about(&self, skill: &Skill<'_>, alone: bool) -> Option<bool> {
        match &self.only_for {
            Some(name) => Some(skill.answers_to(name)),
            None if self.scan.about.is_empty() => None,
            None => Some(alone || self.scan.about.iter().any(|name| skill.answers_to(name))),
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
            None => evidence::point_at(&mut finding, 1, 1),
        }
        finding.message = words(&foreign.message, 2000);
        finding.remediation.extend(Some(words(&foreign.remedy, 1000)).filter(|remedy| !remedy.is_empty()));
        finding.engine = Some(self.name());
        finding.fingerprint = evidence::fingerprint(&[&self.name(), &foreign.rule, file, finding.excerpt.trim()]);
        finding
    }

    fn name(&self) -> String {
        format!("{}:{}", Self::NAME, evidence::tidy(&self.scan.tool, 60).to_lowercase().replace(' ', "-"))
    }

    /// Our finding on the same lines, preferring one that cites the other scanner's rule.
    fn counterpart<'a>(&self, theirs: &Finding, has_lines: bool, ours: &'a [Finding]) -> Option<(usize, &'a Finding)> {
        let reference = format!("{}:{}", self.scan.tool, theirs.rule);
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
        let title = format!("{} (imported, advisory)", evidence::tidy(&self.scan.tool, 60));
        section(&self.name(), &title, status, summary)
    }

    fn identity(&self) -> String {
        format!("{} {} {:?}", self.name(), self.digest, self.only_for)
    }

    fn examine(&self, subject: &Subject<'_>) -> Opinion {
        let skill = Skill::of(subject.audit);
        let about = self.is_about(&skill, subject.alone);
        if about == Some(false) {
            return self.report(EngineStatus::Skipped, format!("{} is about another skill.", self.source)).into();
        }
        let mut opinion = Opinion::from(self.report(EngineStatus::Ran, String::new()));
        let (mut shared, mut matched, mut ambiguous) = (BTreeSet::new(), 0, 0);
        for foreign in &self.scan.results {
            let file = match (skill.file_under(&foreign.path), about) {
                (Some(file), _) => file,
                (None, Some(_)) => skill.best_guess(&foreign.path),
                (None, None) => match skill.bare_file(&foreign.path) {
                    Some(file) if subject.alone => file,
                    bare => {
                        ambiguous += usize::from(bare.is_some());
                        continue;
                    }
                },
            };
            let mut finding = self.advisory(foreign, file, subject);
            if let Some((index, ours)) = self.counterpart(&finding, foreign.lines.is_some(), &subject.audit.findings) {
                finding.message += &format!(" [Also found by skillaudit: {}, line {}.]", ours.rule, ours.line);
                finding.refs.push(format!("skillaudit:{}", ours.rule));
                shared.insert(index);
                matched += 1;
            }
            opinion.report.advisory.push(finding);
        }
        opinion.report.advisory.sort_by_key(|finding| std::cmp::Reverse(finding.severity));

        let shown = opinion.report.advisory.len();
        let elsewhere = self.scan.results.len() - shown - ambiguous;
        if shown == 0 && ambiguous > 0 {
            let summary = format!("{} does not say which skill it is about; use --import SKILL=FILE.", self.source);
            return self.report(EngineStatus::Skipped, summary).into();
        }
        opinion.report.summary = match shown {
            0 => "No finding in this skill.".to_owned(),
            _ => format!(
                "{}, {matched} of them matched to ours. None counts towards the outcome.",
                count(shown, "finding")
            ),
        };
        opinion.detail("Report", &self.source);
        for (label, text) in self
            .scan
            .version
            .iter()
            .map(|version| ("Version", version))
            .chain(self.scan.details.iter().map(|(label, text)| (label.as_str(), text)))
        {
            opinion.detail(label, evidence::tidy(text, 120));
        }
        opinion.detail("Found only by skillaudit", (subject.audit.findings.len() - shared.len()).to_string());
        for (label, number) in [("Outside this skill", elsewhere), ("Not tied to any one skill", ambiguous)] {
            if number > 0 {
                opinion.detail(label, count(number, "finding"));
            }
        }
        if self.scan.unfinished {
            opinion.fail(&Failure::new(format!("{} says that its scan did not finish", self.source)));
        }
        opinion
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn lines(start: &Value, end: &Value) -> Option<(u32, u32)> {
    let number = |value: &Value| u32::try_from(value.as_u64()?).ok().filter(|&line| line > 0);
    let start = number(start)?;
    Some((start, number(end).unwrap_or(start).max(start)))
}
