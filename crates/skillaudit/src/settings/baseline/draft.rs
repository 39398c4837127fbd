//! A baseline being made, or brought up to date.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Serialize;
use skillaudit_model::{Audit, Category, Outcome};

use super::{Accepted, Baseline, Choice, VERSION, project_root, skill_key};
use crate::settings::suppression::Grounds;
use crate::settings::syntax::File;

/// Which findings join those that are accepted already.
pub enum Wanted {
    /// The baseline becomes the findings of these targets, and nothing else.
    All { reason: String, notes: bool },
    /// Each with its reason. The rest of the baseline stays as it is.
    Chosen(Vec<(Choice, String)>),
}

pub struct Draft {
    root: PathBuf,
    wanted: Wanted,
    previous: Option<Baseline>,
    accepted: Vec<Record>,
    /// The previous baseline's entries whose findings were met again.
    renewed: HashSet<usize>,
    /// The choices that named a finding.
    met: HashSet<usize>,
    alarms_left: usize,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Record {
    #[serde(flatten)]
    finding: Accepted,
    reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    expires: Option<String>,
}

impl Record {
    fn on(finding: Accepted, grounds: &Grounds) -> Self {
        Self { finding, reason: grounds.reason.clone(), expires: grounds.expires.map(|date| date.to_string()) }
    }
}

impl Draft {
    /// Findings that the baseline at `replacing` accepts keep their reasons, unless they are chosen again.
    pub fn new(wanted: Wanted, replacing: Option<&Path>) -> anyhow::Result<Self> {
        let has_content = |path: &&Path| path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
        let read = |path| anyhow::Ok(Baseline::parse(&File::read(path)?)?);
        Ok(Self {
            root: project_root(),
            wanted,
            previous: replacing.filter(has_content).map(read).transpose()?,
            accepted: Vec::new(),
            renewed: HashSet::new(),
            met: HashSet::new(),
            alarms_left: 0,
        })
    }

    pub fn add(&mut self, audit: &Audit) {
        let skill = skill_key(audit, &self.root);
        let mut unclaimed = self.previous.as_ref().map(|baseline| baseline.of(audit));
        for finding in &audit.findings {
            // Only an exception in the policy lifts one of its clauses.
            if finding.category == Category::Policy {
                self.alarms_left += usize::from(finding.outcome() > Outcome::Pass);
                continue;
            }
            let earlier = unclaimed.as_mut().and_then(|unclaimed| {
                let at = unclaimed.claim_entry(finding)?;
                self.renewed.insert(at);
                Some(&unclaimed.baseline.entries[at].1)
            });
            let is_alarm = finding.outcome() > Outcome::Pass;
            let reason = match &self.wanted {
                Wanted::All { reason, notes } => (earlier.is_none() && (is_alarm || *notes)).then_some(reason),
                Wanted::Chosen(choices) => {
                    let naming: Vec<_> = (0..choices.len()).filter(|&at| choices[at].0.names(audit, finding)).collect();
                    self.met.extend(&naming);
                    naming.last().map(|&at| &choices[at].1)
                }
            };
            let finding = Accepted {
                skill: skill.clone(),
                file: finding.file.clone(),
                rule: finding.rule.clone(),
                fingerprint: finding.fingerprint.clone(),
                content_hash: finding.content_hash.clone(),
                outcome: finding.outcome(),
            };
            match (reason, earlier) {
                (Some(reason), _) => self.accepted.push(Record { finding, reason: reason.clone(), expires: None }),
                (None, Some(grounds)) => self.accepted.push(Record::on(finding, grounds)),
                (None, None) => self.alarms_left += usize::from(is_alarm),
            }
        }
    }

    /// The first choice that named no finding.
    pub fn unmet_choice(&self) -> Option<&Choice> {
        let Wanted::Chosen(choices) = &self.wanted else { return None };
        choices.iter().enumerate().find(|(at, _)| !self.met.contains(at)).map(|(_, (choice, _))| choice)
    }

    /// The previous baseline's entries that are mended, expired or outside this run's targets.
    fn unmet_entries(&self) -> impl Iterator<Item = &(Accepted, Grounds)> {
        let entries = self.previous.iter().flat_map(|baseline| &baseline.entries).enumerate();
        entries.filter(|(at, _)| !self.renewed.contains(at)).map(|(_, entry)| entry)
    }

    pub fn dropped(&self) -> usize {
        if matches!(self.wanted, Wanted::All { .. }) { self.unmet_entries().count() } else { 0 }
    }

    /// How many findings were not chosen, and ask for review or block.
    pub fn alarms_left(&self) -> usize {
        self.alarms_left
    }

    /// How many of the findings would alone give this outcome.
    pub fn count(&self, outcome: Outcome) -> usize {
        self.accepted.iter().filter(|record| record.finding.outcome == outcome).count()
    }

    /// Sorted and without lines or times, so that it changes only when the findings do.
    pub fn into_json(mut self) -> serde_json::Result<String> {
        #[derive(Serialize)]
        struct Saved {
            version: u32,
            accepted: Vec<Record>,
        }
        let mut accepted = std::mem::take(&mut self.accepted);
        if matches!(self.wanted, Wanted::Chosen(_)) {
            let name = |entry: &Accepted| (entry.skill.clone(), entry.fingerprint.clone());
            let written: HashSet<_> = accepted.iter().map(|record| name(&record.finding)).collect();
            let others = self.unmet_entries().filter(|(entry, _)| !written.contains(&name(entry)));
            accepted.extend(others.map(|(entry, grounds)| Record::on(entry.clone(), grounds)));
        }
        accepted.sort();
        let json = serde_json::to_string_pretty(&Saved { version: VERSION, accepted })?;
        Ok(crate::files::harmless_json(&json) + "\n")
    }
}
