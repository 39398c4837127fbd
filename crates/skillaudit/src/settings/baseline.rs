//! The findings that were accepted on some day, so that only new ones fail.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::Serialize;
use skillaudit_model::{Audit, Finding, Outcome};

use super::node::{Checked, Node};
use super::policy::Policy;
use super::suppression::Grounds;
use super::{file, skillspector};
use crate::{files, paths};

const VERSION: u32 = 1;

#[derive(Debug)]
pub(super) struct Baseline {
    /// The folders that the paths of skills may be relative to.
    roots: [PathBuf; 2],
    skills: BTreeMap<String, Vec<Accepted>>,
}

#[derive(Debug)]
struct Accepted {
    fingerprint: String,
    /// What the finding alone gave when it was accepted. A graver one is new.
    outcome: Outcome,
    grounds: Grounds,
}

/// Adds the baseline at `path`, ours or SkillSpector's, to the policy.
pub(super) fn load(path: &Path, policy: &mut Policy) -> anyhow::Result<()> {
    super::read(path, |text, name| {
        let root = Node::from_yaml(text)?;
        if skillspector::is_baseline(&root) {
            policy.suppressions.extend(skillspector::rules(&root, name)?);
        } else {
            policy.baseline = Some(Baseline::parse(&root, name)?);
        }
        Ok(())
    })
}

impl Baseline {
    fn parse(root: &Node, name: &str) -> Checked<Self> {
        if let Some(version) = root.get("version") {
            file::check_version(version, &VERSION.to_string())?;
        }
        root.allow_keys(&["version", "accepted"])?;
        root.require("version")?;
        let outcomes = [Outcome::Pass, Outcome::Review, Outcome::Block].map(|outcome| (outcome.as_str(), outcome));
        let mut skills = BTreeMap::<_, Vec<_>>::new();
        for node in root.list("accepted") {
            node.allow_keys(&["skill", "rule", "file", "fingerprint", "outcome", "reason", "expires"])?;
            skills.entry(node.require("skill")?.text()?.to_owned()).or_default().push(Accepted {
                fingerprint: node.require("fingerprint")?.text()?.to_owned(),
                outcome: node.require("outcome")?.choice("outcome", &outcomes)?,
                grounds: file::grounds(node, name)?,
            });
        }
        Ok(Self { roots: [project_root(), paths::absolute(&Path::new(name).join(".."))], skills })
    }

    /// The entries in force for one skill.
    pub(super) fn of(&self, audit: &Audit) -> Unclaimed<'_> {
        let entries = self.roots.iter().find_map(|root| self.skills.get(&skill_key(audit, root)));
        let mut unclaimed = Unclaimed::default();
        for entry in entries.into_iter().flatten().filter(|entry| !entry.grounds.has_expired()) {
            unclaimed.0.entry(&entry.fingerprint).or_default().push(entry);
        }
        unclaimed
    }

    pub(super) fn grounds(&self) -> impl Iterator<Item = &Grounds> {
        self.skills.values().flatten().map(|entry| &entry.grounds)
    }
}

/// Entries by fingerprint. Each accepts one finding, so a further copy of an accepted step is new.
#[derive(Default)]
pub(super) struct Unclaimed<'a>(HashMap<&'a str, Vec<&'a Accepted>>);

impl<'a> Unclaimed<'a> {
    pub(super) fn claim(&mut self, finding: &Finding) -> Option<&'a Grounds> {
        let entries = self.0.get_mut(finding.fingerprint.as_str())?;
        let index = entries.iter().rposition(|entry| finding.outcome() <= entry.outcome)?;
        Some(&entries.remove(index).grounds)
    }
}

/// A baseline being made.
pub(crate) struct Draft {
    root: PathBuf,
    reason: String,
    previous: Option<Baseline>,
    accepted: Vec<Record>,
    /// How many of those the previous baseline had too.
    carried_over: usize,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Record {
    skill: String,
    file: String,
    rule: String,
    fingerprint: String,
    outcome: Outcome,
    reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    expires: Option<String>,
}

impl Draft {
    /// Findings that the baseline at `replacing` accepts keep their reasons; the rest get `reason`.
    pub(crate) fn new(reason: String, replacing: Option<&Path>) -> anyhow::Result<Self> {
        let has_content = |path: &&Path| path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
        let read = |path| super::read(path, |text, name| Baseline::parse(&Node::from_yaml(text)?, name));
        let previous = replacing.filter(has_content).map(read).transpose()?;
        Ok(Self { root: project_root(), reason, previous, accepted: Vec::new(), carried_over: 0 })
    }

    pub(crate) fn add(&mut self, audit: &Audit) {
        let skill = skill_key(audit, &self.root);
        let mut earlier = self.previous.as_ref().map(|baseline| baseline.of(audit)).unwrap_or_default();
        self.accepted.extend(audit.findings.iter().map(|finding| {
            let grounds = earlier.claim(finding);
            self.carried_over += usize::from(grounds.is_some());
            Record {
                skill: skill.clone(),
                file: finding.file.clone(),
                rule: finding.rule.clone(),
                fingerprint: finding.fingerprint.clone(),
                outcome: finding.outcome(),
                reason: grounds.map_or(&self.reason, |grounds| &grounds.reason).clone(),
                expires: grounds.and_then(|grounds| grounds.expires).map(|date| date.to_string()),
            }
        }));
    }

    /// How many entries of the previous baseline are mended, expired or outside this run's targets.
    pub(crate) fn dropped(&self) -> usize {
        self.previous.as_ref().map_or(0, |baseline| baseline.grounds().count()).saturating_sub(self.carried_over)
    }

    /// How many of the findings would alone give this outcome.
    pub(crate) fn count(&self, outcome: Outcome) -> usize {
        self.accepted.iter().filter(|record| record.outcome == outcome).count()
    }

    /// Sorted and without lines or times, so that it changes only when the findings do.
    pub(crate) fn into_json(mut self) -> serde_json::Result<String> {
        #[derive(Serialize)]
        struct Saved {
            version: u32,
            accepted: Vec<Record>,
        }
        self.accepted.sort();
        let json = serde_json::to_string_pretty(&Saved { version: VERSION, accepted: self.accepted })?;
        Ok(crate::console::harmless_json(&json) + "\n")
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
        let mut draft = Draft::new("known".to_owned(), None).unwrap();
        draft.add(then);
        let baseline = Baseline::parse(&Node::from_yaml(&draft.into_json().unwrap()).unwrap(), "b.json").unwrap();
        let policy = Policy { baseline: Some(baseline), ..Policy::default() };
        // Twice, as a command that adds findings does.
        policy.apply(&mut now);
        policy.apply(&mut now);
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
