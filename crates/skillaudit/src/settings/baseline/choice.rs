//! The findings that `baseline --accept` names.

use std::fmt;

use skillaudit_model::{Audit, Finding};

use crate::paths;

#[derive(Clone, Debug)]
pub struct Choice {
    /// As typed, without the reason.
    name: String,
    pub reason: Option<String>,
}

impl Choice {
    /// From `FINDING` or `FINDING=REASON`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (name, reason) = text.split_once('=').map_or((text, None), |(name, reason)| (name, Some(reason.trim())));
        match (name.trim(), reason) {
            ("", _) => Err("name a rule, a place or a fingerprint".to_owned()),
            (_, Some("")) => Err("the reason is empty".to_owned()),
            (name, _) => Ok(Self { name: name.to_owned(), reason: reason.map(str::to_owned) }),
        }
    }

    pub(super) fn names(&self, audit: &Audit, finding: &Finding) -> bool {
        let name = self.name.as_str();
        let after_rule = name.strip_prefix(finding.rule.as_str()).and_then(|rest| rest.strip_prefix('@'));
        name == finding.fingerprint
            || name == finding.rule
            || after_rule.is_some_and(|file| is_file_of(file, audit, finding))
            || is_place_of(after_rule.unwrap_or(name), audit, finding)
    }
}

/// Whether `FILE:LINE`, or `FILE:LINE:COLUMN` as the terminal report prints it, is where the finding starts.
fn is_place_of(place: &str, audit: &Audit, finding: &Finding) -> bool {
    let endings = [format!(":{}:{}", finding.line, finding.column), format!(":{}", finding.line)];
    endings.iter().filter_map(|ending| place.strip_suffix(ending)).any(|file| is_file_of(file, audit, finding))
}

/// A file is named from its skill or from the working folder.
fn is_file_of(file: &str, audit: &Audit, finding: &Finding) -> bool {
    let as_printed = skillaudit_report::path_in(&audit.path, &finding.file);
    file == finding.file || paths::absolute(file.as_ref()) == paths::absolute(as_printed.as_ref())
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_finding_is_named_by_its_rule_place_or_fingerprint() {
        let mut finding = Finding::default();
        (finding.rule, finding.fingerprint, finding.file) = ("tls".into(), "0a1b".into(), "src/a.py".into());
        (finding.line, finding.column) = (12, 5);
        let names = |text: &str| Choice::parse(text).unwrap().names(&Audit::new("skills/tides"), &finding);
        for text in
            ["tls", "0a1b=a=b", "src/a.py:12", "./skills/tides/src/a.py:12:5", "tls@src/a.py", "tls@src/a.py:12"]
        {
            assert!(names(text), "{text}");
        }
        for text in ["tl", "0a1", "src/a.py", "src/a.py:2", "a.py:12", "skills/other/src/a.py:12", "sql@src/a.py:12"] {
            assert!(!names(text), "{text}");
        }
    }
}
