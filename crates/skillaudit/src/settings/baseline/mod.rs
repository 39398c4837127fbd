//! The findings that were accepted on some day, so that only new ones fail.

mod choice;
mod draft;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_saphyr::Spanned;
use skillaudit_model::{Audit, Finding, Outcome};

pub use self::choice::Choice;
pub use self::draft::{Draft, Wanted};
use super::adjustments::Adjustments;
use super::skillspector;
use super::suppression::Grounds;
use super::syntax::{Checked, File, Scalar, YamlValue};
use crate::{files, paths};

const VERSION: u32 = 1;

/// The entries under each pair of a path and a hash.
type Index = BTreeMap<(String, String), Vec<usize>>;

#[derive(Debug)]
pub(super) struct Baseline {
    /// The folders that the paths of skills may be relative to.
    roots: Vec<PathBuf>,
    entries: Vec<(Accepted, Grounds)>,
    /// By the skill's path and the fingerprint.
    by_fingerprint: Index,
    /// By the file's path and the content hash, which stay the same when a plugin's skill is audited alone.
    by_content: Index,
}

/// A finding as the baseline names it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Accepted {
    skill: String,
    file: String,
    rule: String,
    fingerprint: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    content_hash: String,
    /// What the finding alone gave when it was accepted. A graver one is new.
    outcome: Outcome,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    version: Option<YamlValue>,
    accepted: Option<Vec<Spanned<Entry>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    skill: Option<YamlValue>,
    rule: Option<YamlValue>,
    file: Option<YamlValue>,
    fingerprint: Option<YamlValue>,
    content_hash: Option<YamlValue>,
    outcome: Option<YamlValue>,
    reason: Option<YamlValue>,
    expires: Option<YamlValue>,
}

/// Adds the baseline at `path`, ours or SkillSpector's.
pub(super) fn load(path: &Path, adjustments: &mut Adjustments) -> anyhow::Result<()> {
    let file = File::read(path)?;
    match Baseline::parse(&file) {
        Ok(baseline) => adjustments.baseline = Some(baseline),
        Err(_) if skillspector::is_baseline(&file) => {
            adjustments.suppressions.extend(skillspector::rules(&file, &adjustments.notices)?);
        }
        Err(mistake) => return Err(mistake.into()),
    }
    Ok(())
}

impl Baseline {
    fn parse(file: &File) -> Checked<Self> {
        // The version counts first, since a later one may have any shape.
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<YamlValue>,
        }
        let document: Document = file
            .yaml()
            .or_else(|mistake| file.check_version(&file.yaml::<Versioned>()?.version, VERSION).and(Err(mistake)))?;
        file.check_version(&document.version, VERSION)?;
        file.required(&1, "version", &document.version)?;
        let folder = paths::absolute(&Path::new(&file.name).join(".."));
        let roots = [Some(project_root()), Some(folder.clone()), files::repository_of(&folder)];
        let mut baseline = Self {
            roots: roots.into_iter().flatten().collect(),
            entries: Vec::new(),
            by_fingerprint: Index::new(),
            by_content: Index::new(),
        };
        for entry in document.accepted.iter().flatten() {
            let (accepted, reason) =
                (Accepted::read(entry, file)?, file.required(entry, "reason", &entry.value.reason)?);
            baseline.insert(accepted, Grounds::read(file, entry, reason, &entry.value.expires)?);
        }
        Ok(baseline)
    }

    fn insert(&mut self, entry: Accepted, grounds: Grounds) {
        let at = self.entries.len();
        self.by_fingerprint.entry((entry.skill.clone(), entry.fingerprint.clone())).or_default().push(at);
        if !entry.content_hash.is_empty() {
            let key = (file_key(&entry.skill, &entry.file), entry.content_hash.clone());
            self.by_content.entry(key).or_default().push(at);
        }
        self.entries.push((entry, grounds));
    }

    /// The entries in force for one skill.
    pub(super) fn of(&self, audit: &Audit) -> Unclaimed<'_> {
        let mut keys: Vec<_> = self.roots.iter().map(|root| skill_key(audit, root)).collect();
        let is_listed = |key: &&String| {
            let next = self.by_fingerprint.range(((*key).clone(), String::new())..).next();
            next.is_some_and(|((skill, _), _)| skill == *key)
        };
        if let Some(key) = keys.iter().find(is_listed) {
            keys = vec![key.clone()];
        }
        Unclaimed { baseline: self, keys, claimed: HashSet::new() }
    }

    pub(super) fn grounds(&self) -> impl Iterator<Item = &Grounds> {
        self.entries.iter().map(|(_, grounds)| grounds)
    }
}

impl Accepted {
    fn read(placed: &Spanned<Entry>, file: &File) -> Checked<Self> {
        let entry = &placed.value;
        let optional = |value: &Option<YamlValue>| value.as_ref().map_or("", Scalar::as_text).to_owned();
        let outcomes = [Outcome::Pass, Outcome::Review, Outcome::Block];
        Ok(Self {
            skill: file.text(file.required(placed, "skill", &entry.skill)?)?.to_owned(),
            file: optional(&entry.file),
            rule: optional(&entry.rule),
            fingerprint: file.text(file.required(placed, "fingerprint", &entry.fingerprint)?)?.to_owned(),
            content_hash: optional(&entry.content_hash),
            outcome: file.choice(
                file.required(placed, "outcome", &entry.outcome)?,
                "outcome",
                &outcomes,
                Outcome::as_str,
            )?,
        })
    }
}

/// One skill's view of a baseline. Each entry accepts one finding, so a further copy of an accepted step is new.
pub(super) struct Unclaimed<'a> {
    baseline: &'a Baseline,
    /// The paths under which the skill may be listed.
    keys: Vec<String>,
    claimed: HashSet<usize>,
}

impl<'a> Unclaimed<'a> {
    pub(super) fn claim(&mut self, finding: &Finding) -> Option<&'a Grounds> {
        self.claim_entry(finding).map(|at| &self.baseline.entries[at].1)
    }

    fn claim_entry(&mut self, finding: &Finding) -> Option<usize> {
        let Baseline { entries, by_fingerprint, by_content, .. } = self.baseline;
        let keys = self.keys.iter();
        let exact = keys.clone().filter_map(|key| by_fingerprint.get(&(key.clone(), finding.fingerprint.clone())));
        let alike =
            keys.filter_map(|key| by_content.get(&(file_key(key, &finding.file), finding.content_hash.clone())));
        let at = exact.chain(alike).flatten().copied().find(|at| {
            let (entry, grounds) = &entries[*at];
            !self.claimed.contains(at) && finding.outcome() <= entry.outcome && !grounds.has_expired()
        })?;
        self.claimed.insert(at);
        Some(at)
    }
}

fn project_root() -> PathBuf {
    files::repository().unwrap_or_else(|| paths::absolute(Path::new(".")))
}

/// The skill's path from `root`, which is the same however the target was typed.
fn skill_key(audit: &Audit, root: &Path) -> String {
    if audit.source.is_some() {
        return audit.path.clone();
    }
    let path = paths::absolute(audit.path.as_ref());
    match path.strip_prefix(root).unwrap_or(&path).to_string_lossy().trim() {
        "" => ".".to_owned(),
        key => key.replace(std::path::MAIN_SEPARATOR, "/"),
    }
}

/// A file's path from the root that its skill's key starts at.
fn file_key(skill: &str, file: &str) -> String {
    skillaudit_report::path_in(skill, file)
}

#[cfg(test)]
mod tests {
    use skillaudit_model::{Confidence, Severity};

    use super::*;

    fn audit(path: &str, severities: &[Severity]) -> Audit {
        let mut audit = Audit::new(path);
        audit.findings.extend(severities.iter().map(|&severity| {
            let mut finding = Finding::default();
            (finding.fingerprint, finding.severity, finding.confidence) = ("f1".to_owned(), severity, Confidence::High);
            finding
        }));
        audit
    }

    /// The findings of `now` that are left by a baseline of `then`.
    fn left(then: &Audit, mut now: Audit) -> usize {
        let mut draft = Draft::new(Wanted::All { reason: "known".to_owned(), notes: false }, None).unwrap();
        draft.add(then);
        let baseline = Baseline::parse(&File::new("b.json".to_owned(), draft.into_json().unwrap())).unwrap();
        let adjustments = Adjustments { baseline: Some(baseline), ..Adjustments::default() };
        // Twice, as a command that adds findings does.
        adjustments.apply(&mut now, None);
        adjustments.apply(&mut now, None);
        now.findings.len()
    }

    #[test]
    fn a_copy_a_graver_finding_and_another_skill_are_new() {
        let then = audit("skills/tides", &[Severity::Medium]);
        assert_eq!(left(&then, audit("./skills/../skills/tides/", &[Severity::High])), 0);
        assert_eq!(left(&then, audit("skills/tides", &[Severity::Medium; 2])), 1);
        assert_eq!(left(&then, audit("skills/tides", &[Severity::Critical])), 1);
        assert_eq!(left(&then, audit("vendor/tides", &[Severity::Medium])), 1);
    }

    #[test]
    fn any_folder_name_can_be_read_back() {
        for name in ["潮汐 🌊", "a\u{202e}b\u{e0041}", "a\u{1b}\u{7f}\u{85}\"#: b", "null", "👩\u{200d}💻"] {
            let then = audit(name, &[Severity::High]);
            assert_eq!(left(&then, then.clone()), 0, "{name:?}");
        }
    }
}
