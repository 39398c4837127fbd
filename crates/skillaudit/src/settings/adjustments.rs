//! What severities, suppressions and a baseline do to the findings. None of them touches a breach of the policy.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Once;

use skillaudit_model::{Audit, Finding, Severity};

use super::baseline::Baseline;
use super::suppression::{Grounds, Suppression, Test};
use crate::notices::Notices;

#[derive(Debug, Default)]
pub(super) struct Adjustments {
    pub(super) severities: BTreeMap<&'static str, Severity>,
    /// The severities of a user who may only make a finding graver.
    pub(super) least_severities: BTreeMap<&'static str, Severity>,
    pub(super) suppressions: Vec<Suppression>,
    pub(super) baseline: Option<Baseline>,
    pub(super) notices: Notices,
}

impl Adjustments {
    /// Sets severities, then moves findings to `suppressed`. The audit must be concluded again afterwards.
    pub(super) fn apply(&self, audit: &mut Audit, listed_as: Option<&str>) {
        if !self.severities.is_empty() || !self.least_severities.is_empty() {
            for finding in &mut audit.findings {
                let of = |severities: &BTreeMap<&str, Severity>| severities.get(finding.rule.as_str()).copied();
                let least = of(&self.least_severities).unwrap_or_default();
                finding.severity = of(&self.severities).unwrap_or(finding.severity).max(least);
            }
            audit.findings.sort_by_key(|finding| Reverse((finding.outcome(), finding.severity)));
        }
        let mut accepted = self.baseline.as_ref().map(|baseline| baseline.of(audit));
        let mut claim = |finding: &Finding| accepted.as_mut()?.claim(finding);
        // Entries that an earlier call used are spent.
        for earlier in &audit.suppressed {
            claim(&earlier.finding);
        }
        for finding in std::mem::take(&mut audit.findings) {
            let covers = |entry: &&Suppression| entry.tests.iter().all(|test| test.holds(audit, listed_as, &finding));
            let suppression = self.in_force().find(covers).map(|entry| &entry.grounds);
            match suppression.or_else(|| claim(&finding)) {
                Some(grounds) => audit.suppressed.push(grounds.set_aside(finding)),
                None => {
                    self.mention_near_miss(audit, &finding);
                    audit.findings.push(finding);
                }
            }
        }
    }

    pub(super) fn names_skills(&self) -> bool {
        self.suppressions.iter().flat_map(|entry| &entry.tests).any(|test| matches!(test, Test::Skill(_)))
    }

    /// Reports print a file's path from the working folder, and that is what people paste into `path`.
    fn mention_near_miss(&self, audit: &Audit, finding: &Finding) {
        static MENTIONED: Once = Once::new();
        if self.suppressions.is_empty() {
            return;
        }
        let mut as_printed = finding.clone();
        as_printed.file = format!("{}/{}", audit.path.trim_start_matches("./"), finding.file);
        if let Some(entry) =
            self.in_force().find(|entry| entry.tests.iter().all(|test| test.holds(audit, None, &as_printed)))
        {
            let Grounds { by, line, .. } = &entry.grounds;
            MENTIONED.call_once(|| {
                self.notices.note(format_args!(
                    "{by}:{line}: `path` starts inside the skill; name the skill's folder in `skill`"
                ));
            });
        }
    }

    fn in_force(&self) -> impl Iterator<Item = &Suppression> {
        self.suppressions.iter().filter(|entry| !entry.grounds.has_expired())
    }

    pub(super) fn grounds(&self) -> impl Iterator<Item = &Grounds> {
        self.suppressions.iter().map(|entry| &entry.grounds).chain(self.baseline.iter().flat_map(Baseline::grounds))
    }
}
