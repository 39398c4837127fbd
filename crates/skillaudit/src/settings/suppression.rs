//! Which findings an entry of the settings sets aside.

use std::fmt;
use std::path::Path;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use jiff::civil::Date;
use skillaudit_model::{Audit, Finding, Suppressed};

use super::syntax::{Checked, File, Placed, Scalar};
use super::values::{is_past, parse_date, parse_glob};
use crate::paths;

#[derive(Debug)]
pub(super) struct Suppression {
    /// All must hold. Never empty.
    pub(super) tests: Vec<Test>,
    pub(super) grounds: Grounds,
}

/// Why findings are set aside, until when, and where that is written.
#[derive(Debug)]
pub(crate) struct Grounds {
    pub(crate) reason: String,
    /// The last day, in UTC.
    pub(crate) expires: Option<Date>,
    pub(crate) by: String,
    pub(crate) line: usize,
}

impl Grounds {
    pub(super) fn read<V: Scalar>(file: &File, entry: &impl Placed, reason: &V, expires: &Option<V>) -> Checked<Self> {
        let (reason, expires) = (file.text(reason)?.to_owned(), file.optional(expires, parse_date)?);
        Ok(Self { reason, expires, by: file.name.clone(), line: entry.line(file) })
    }

    pub(crate) fn has_expired(&self) -> bool {
        self.expires.is_some_and(is_past)
    }

    pub(super) fn set_aside(&self, finding: Finding) -> Suppressed {
        let expires = self.expires.map(|date| date.to_string());
        Suppressed { finding, reason: self.reason.clone(), by: self.by.clone(), expires }
    }
}

#[derive(Debug)]
pub(super) enum Test {
    Rule(Glob),
    /// One of the finding's SkillSpector ids, or its rule.
    SkillspectorId(Glob),
    Engine(String),
    Fingerprint(String),
    File(Glob),
    /// The message or the excerpt.
    Words(Glob),
    Skill(SkillName),
}

/// Where a skill lies, or its `owner/name` in the service. Its declared name never counts: its author chooses that.
#[derive(Debug)]
pub(crate) struct SkillName {
    whole: Glob,
    ending: Glob,
}

impl SkillName {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let glob = parse_glob(text)?;
        let glob = glob.trim_start_matches("./").trim_end_matches('/');
        let ending = if Path::new(glob).has_root() { glob.to_owned() } else { format!("**/{glob}") };
        Ok(Self { whole: Glob::of_paths(&[glob.to_owned()])?, ending: Glob::of_paths(&[ending])? })
    }

    /// The author also names an upload, and the folders in a download or an archive, so those must be spelled in full.
    pub(crate) fn names(&self, audit: &Audit, listed_as: Option<&str>) -> bool {
        let on_disk = || paths::absolute(audit.path.split("!/").next().unwrap_or_default().as_ref());
        self.whole.matches(listed_as.unwrap_or(&audit.path))
            || (listed_as.is_some() && self.whole.patterns == ["*"])
            || (listed_as.is_none() && audit.source.is_none() && self.ending.matches(&on_disk().to_string_lossy()))
    }
}

impl fmt::Display for SkillName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.whole.patterns[0])
    }
}

impl Test {
    pub(super) fn holds(&self, audit: &Audit, listed_as: Option<&str>, finding: &Finding) -> bool {
        match self {
            Self::Rule(glob) => glob.matches(&finding.rule),
            Self::SkillspectorId(glob) => {
                let mut ids = finding.refs.iter().filter_map(|id| id.strip_prefix("skillspector:"));
                ids.any(|id| glob.matches(id)) || glob.matches(&finding.rule)
            }
            Self::Engine(engine) => finding.engine.as_ref() == Some(engine),
            Self::Fingerprint(fingerprint) => finding.fingerprint == *fingerprint,
            Self::File(glob) => {
                let mut files = std::iter::once(&finding.file).chain(finding.helper.iter().map(|helper| &helper.file));
                files.any(|file| glob.matches(file) || glob.matches(&file.replace("!/", "/")))
            }
            Self::Words(glob) => glob.matches(&finding.message) || glob.matches(&finding.excerpt),
            Self::Skill(name) => name.names(audit, listed_as),
        }
    }
}

pub(super) struct Glob {
    patterns: Vec<String>,
    set: GlobSet,
}

impl Glob {
    /// `*` matches anything, and letter case does not count.
    pub(super) fn of_text(text: &str) -> Result<Self, String> {
        let mut pattern = text.to_owned();
        while pattern.contains("**") {
            pattern = pattern.replace("**", "*");
        }
        let pattern =
            pattern.chars().map(|c| if matches!(c, '{' | '}') { format!("[{c}]") } else { c.into() }).collect();
        Self::new(&[pattern], |glob| glob.case_insensitive(true).allow_unclosed_class(true))
    }

    /// As in an ignore file: a folder covers what is in it, and a glob with no inner `/` applies at any depth.
    pub(super) fn of_files(text: &str) -> Result<Self, String> {
        let glob = parse_glob(text)?;
        let glob = glob.trim_end_matches('/');
        let depth = if glob.contains('/') { "" } else { "**/" };
        let glob = glob.trim_start_matches("./").trim_start_matches('/');
        Self::of_paths(&[format!("{depth}{glob}"), format!("{depth}{glob}/**")])
    }

    fn of_paths(patterns: &[String]) -> Result<Self, String> {
        Self::new(patterns, |glob| glob.literal_separator(true))
    }

    fn new(
        patterns: &[String],
        style: for<'a, 'b> fn(&'a mut GlobBuilder<'b>) -> &'a mut GlobBuilder<'b>,
    ) -> Result<Self, String> {
        let cause = |error: globset::Error| error.kind().to_string();
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            set.add(style(GlobBuilder::new(pattern).backslash_escape(false)).build().map_err(cause)?);
        }
        Ok(Self { patterns: patterns.to_vec(), set: set.build().map_err(cause)? })
    }

    pub(super) fn matches(&self, text: &str) -> bool {
        self.set.is_match(text)
    }
}

impl fmt::Debug for Glob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.patterns.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use skillaudit_model::Provenance;

    use super::*;

    fn names(glob: &str, audit: &Audit) -> bool {
        SkillName::parse(glob).unwrap().names(audit, None)
    }

    #[test]
    fn a_skill_is_named_by_its_place() {
        let audit = Audit::new("./team/skills/tides");
        assert!(["tides", "skills/tides/", "./team/*/tides", "tid*"].iter().all(|glob| names(glob, &audit)));
        assert!(!["skills", "ides", "other/tides", "/tides"].iter().any(|glob| names(glob, &audit)));
    }

    #[test]
    fn a_name_that_the_author_chose_is_not_enough() {
        let mut declared = Audit::new("downloads/new");
        declared.name = "tides".to_owned();
        let packed = Audit::new("new.zip!/tides");
        let mut remote = Audit::new("github:someone/skills/tides");
        remote.source = Some(Provenance::default());
        assert!(![&declared, &packed, &remote].iter().any(|audit| names("tides", audit)));
        assert!(names("new.zip", &packed) && names("new.zip!/tides", &packed) && names("github:someone/**", &remote));
    }

    #[test]
    fn an_upload_is_named_with_its_owner() {
        let names = |glob: &&str| SkillName::parse(glob).unwrap().names(&Audit::new("upload"), Some("acme/tides"));
        assert!(["acme/tides", "acme/*", "*/tides", "*"].iter().all(names));
        assert!(!["tides", "acme", "other/tides", "upload"].iter().any(names));
    }

    #[test]
    fn file_globs_follow_ignore_files() {
        let covers = |glob: &&str| Glob::of_files(glob).unwrap().matches("src/tests/a.py");
        assert!(["*.py", "tests", "tests/", "./src", "src\\*\\a.py", "**"].iter().all(covers));
        assert!(!["test", "/tests", "src/*.py", "tests/a.py"].iter().any(covers));
    }

    #[test]
    fn text_globs_cross_folders_lines_and_case() {
        for (glob, text) in [("*skill.md", "a/b/SKILL.md"), ("sc*", "SC2"), ("**${key}*", "a\nsend ${KEY} on")] {
            assert!(Glob::of_text(glob).unwrap().matches(text), "{glob}");
        }
    }
}
