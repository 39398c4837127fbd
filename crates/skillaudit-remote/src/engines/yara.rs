//! The user's YARA rules, over files and decoded layers.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use boreal::scanner::{EvaluatedRule, ScanParams, StringMatch};
use boreal::{Compiler, MetadataValue, Scanner};
use sha2::{Digest, Sha256};
use skillaudit_model::{Confidence, EngineReport, EngineStatus, Finding, Material, Severity};

use super::evidence::Passage;
use super::rules::YARA_MATCH;
use super::{Engine, Failure, Opinion, Subject, count, evidence, section, user_file};

/// External variables that public rule sets expect.
const EXTERNALS: [&str; 3] = ["filename", "filepath", "extension"];

pub struct Yara {
    scanner: Scanner,
    /// A digest of the rule files.
    sources: String,
}

impl Yara {
    pub const NAME: &str = "yara";
    pub const TITLE: &str = "YARA rules";

    /// Compiles rule files, and the `.yar` and `.yara` files beneath folders. `timeout` is for each file scanned.
    pub fn compile(paths: &[PathBuf], timeout: Duration) -> Result<Self, Failure> {
        let mut compiler = Compiler::new();
        for name in EXTERNALS {
            compiler.define_symbol(name, "");
        }
        let mut sources = String::new();
        for path in paths {
            for file in user_file::find(path, &["yar", "yara"])? {
                let text = user_file::read_text(&file).map_err(|error| user_file::unreadable(&file, error))?;
                add_file(&mut compiler, &file, &text)?;
                sources = evidence::digest(&[&sources, &text]);
            }
        }
        let mut scanner = compiler.finalize();
        if scanner.rules().next().is_none() {
            return Err(Failure::new("the YARA files hold no rule"));
        }
        scanner.set_scan_params(ScanParams::default().compute_full_matches(true).timeout_duration(Some(timeout)));
        Ok(Self { scanner, sources })
    }

    fn scan(&self, material: &Material, findings: &mut Vec<Finding>) -> Result<(), Failure> {
        let name = material.file.rsplit('/').next().unwrap_or_default();
        let extension = name.rfind('.').map_or("", |dot| &name[dot..]);
        let mut scanner = self.scanner.clone();
        for (symbol, value) in EXTERNALS.into_iter().zip([name, &material.file, extension]) {
            scanner.define_symbol(symbol, value).map_err(|error| Failure::new(error.to_string()))?;
        }
        let (result, outcome) = match scanner.scan_mem(&material.bytes) {
            Ok(result) => (result, Ok(())),
            Err((error, partial)) => (partial, Err(Failure::new(format!("scanning {}: {error}", material.file)))),
        };
        findings.extend(result.rules.iter().map(|rule| self.finding(rule, material)));
        outcome
    }

    fn finding(&self, rule: &EvaluatedRule<'_>, material: &Material) -> Finding {
        let passages = if material.text.is_empty() { Vec::new() } else { passages(rule, &material.bytes) };
        // A further matched line makes it a new finding; with no line to go by, any change to the file does.
        let numbers: HashSet<u32> = passages.iter().map(|passage| passage.line).collect();
        let lines = (1..).zip(material.text.lines()).filter(|(number, _)| numbers.contains(number));
        let mut matched: String = lines.map(|(_, line)| evidence::squeeze(line)).collect();
        if matched.is_empty() {
            matched = hex::encode(Sha256::digest(&material.bytes));
        }
        let mut finding = evidence::finding(&YARA_MATCH, &material.file, &[rule.name, &matched]);
        evidence::cite(
            &mut finding,
            material,
            *passages.first().unwrap_or(&Passage { line: 1, end_line: 1, offset: 0 }),
        );

        finding.severity = match self.meta(rule, "severity").unwrap_or_default().to_lowercase().as_str() {
            "info" => Severity::Info,
            "low" => Severity::Low,
            "medium" => Severity::Medium,
            "critical" => Severity::Critical,
            _ => Severity::High,
        };
        finding.confidence = Confidence::High;
        let what = if material.layer.is_some() { "Text decoded from this line" } else { "This file" };
        finding.message = match self.meta(rule, "description") {
            Some(about) => format!("{what} matches the YARA rule {}: {}", rule.name, evidence::tidy(&about, 400)),
            None => format!("{what} matches the YARA rule {}.", rule.name),
        };
        finding.refs.push(format!("yara:{}", rule.name));
        finding
    }

    fn meta(&self, rule: &EvaluatedRule<'_>, name: &str) -> Option<String> {
        let named = |meta: &&boreal::Metadata| self.scanner.get_string_symbol(meta.name).eq_ignore_ascii_case(name);
        match rule.metadatas.iter().find(named)?.value {
            MetadataValue::Bytes(text) => Some(String::from_utf8_lossy(self.scanner.get_bytes_symbol(text)).into()),
            _ => None,
        }
    }
}

/// Where the rule's strings matched, in order.
fn passages(rule: &EvaluatedRule<'_>, bytes: &[u8]) -> Vec<Passage> {
    let breaks: Vec<usize> = (0..bytes.len()).filter(|&at| bytes[at] == b'\n').collect();
    let breaks_before = |offset| breaks.partition_point(|&at| at < offset);
    let mut matches: Vec<_> = rule.matches.iter().flat_map(|string| &string.matches).collect();
    matches.sort_by_key(|found| found.offset);
    let passage = |found: &StringMatch| {
        let before = breaks_before(found.offset);
        Passage {
            line: before as u32 + 1,
            end_line: breaks_before(found.offset + found.length.saturating_sub(1)) as u32 + 1,
            offset: found.offset - breaks[..before].last().map_or(0, |at| at + 1),
        }
    };
    matches.into_iter().map(passage).collect()
}

/// Each file has its own namespace, so that two rule sets may use the same name.
fn add_file(compiler: &mut Compiler, file: &Path, text: &str) -> Result<(), Failure> {
    let name = file.display().to_string();
    // The compiler resolves includes only for files that it reads itself, and reads only plain UTF-8.
    let added = if std::fs::read(file).is_ok_and(|bytes| bytes == text.as_bytes()) {
        compiler.add_rules_file_in_namespace(file, &name)
    } else {
        compiler.add_rules_str_in_namespace(text, &name)
    };
    added.map(drop).map_err(|error| {
        let cause = error.to_string();
        let cause = cause.strip_prefix("mem:").map_or_else(|| cause.clone(), |rest| format!("{name}:{rest}"));
        Failure::new(format!("a YARA rule does not compile: {cause}"))
    })
}

impl Engine for Yara {
    fn report(&self, status: EngineStatus, summary: String) -> EngineReport {
        section(Self::NAME, Self::TITLE, status, summary)
    }

    fn identity(&self) -> String {
        format!("{} {}", Self::NAME, self.sources)
    }

    fn examine(&self, subject: &Subject<'_>) -> Opinion {
        let mut findings = Vec::new();
        let scanned = subject.materials.iter().try_for_each(|material| self.scan(material, &mut findings));
        let mut seen = HashSet::new();
        findings.retain(|finding| seen.insert(finding.fingerprint.clone()));

        let layers = subject.materials.iter().filter(|material| material.layer.is_some()).count();
        let summary = format!(
            "{} from {} over {} and {}.",
            count(findings.len(), "match"),
            count(self.scanner.rules().count(), "rule"),
            count(subject.materials.len() - layers, "file"),
            count(layers, "decoded layer"),
        );
        let mut opinion = Opinion::from(self.report(EngineStatus::Ran, summary));
        opinion.findings = findings;
        if let Err(failure) = scanned {
            opinion.fail(&failure);
        }
        opinion
    }
}
