//! What the user's settings do to a finished analysis.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Once;

use skillaudit_model::{Audit, Finding, Severity};

use super::baseline::Baseline;
use super::suppression::{Grounds, Suppression};
use crate::notices::Notices;

#[derive(Debug, Default)]
pub struct Policy {
    pub(super) severities: BTreeMap<&'static str, Severity>,
    pub(super) suppressions: Vec<Suppression>,
    pub(super) baseline: Option<Baseline>,
    pub(super) notices: Notices,
}

impl Policy {
    /// Sets severities, then moves findings to `suppressed`. The audit must be concluded again afterwards.
    pub fn apply(&self, audit: &mut Audit) {
        if !self.severities.is_empty() {
            for finding in &mut audit.findings {
                finding.severity = self.severities.get(finding.rule.as_str()).copied().unwrap_or(finding.severity);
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
            let covers = |entry: &&Suppression| entry.tests.iter().all(|test| test.holds(audit, &finding));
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

    /// Everything here that can change an audit.
    pub fn identity(&self) -> String {
        let expired = self.expired().count();
        format!("{self:?} {expired}")
    }

    pub(super) fn mention_expired(&self) {
        let mut expired = self.expired();
        if let Some(Grounds { by, line, expires: Some(last), .. }) = expired.next() {
            let others = match expired.count() {
                0 => String::new(),
                count => format!(" ({count} more expired too)"),
            };
            self.notices.note(format_args!(
                "{by}:{line}: this entry expired after {last}, so its findings count again{others}"
            ));
        }
    }

    /// Reports print a file's path from the working folder, and that is what people paste into `path`.
    fn mention_near_miss(&self, audit: &Audit, finding: &Finding) {
        static MENTIONED: Once = Once::new();
        if self.suppressions.is_empty() {
            return;
        }
        let mut as_printed = finding.clone();
        as_printed.file = format!("{}/{}", audit.path.trim_start_matches("./"), finding.file);
        if let Some(entry) = self.in_force().find(|entry| entry.tests.iter().all(|test| test.holds(audit, &as_printed)))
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

    fn expired(&self) -> impl Iterator<Item = &Grounds> {
        let accepted = self.baseline.iter().flat_map(Baseline::grounds);
        self.suppressions.iter().map(|entry| &entry.grounds).chain(accepted).filter(|grounds| grounds.has_expired())
    }
}
