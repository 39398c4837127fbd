//! Collects the indicators of a run's skills, and groups the skills into campaigns.

use std::collections::HashMap;

use skillaudit_lineage::{Campaign, Holder, Indicator, Role, Shared, Sighting};
use skillaudit_model::{Audit, Outcome, Place};

use super::Traced;

#[derive(Default)]
pub struct Survey {
    holders: Vec<Holder>,
    /// Most indicators are seen once, so until a second skill holds one, only this much is kept of it.
    lone: HashMap<i64, Glimpse>,
    shared: HashMap<i64, Shared>,
    files: Vec<String>,
}

struct Glimpse {
    holder: u32,
    /// An index into `files`.
    file: u32,
    line: u32,
    wording: u32,
    role: Role,
    flagged: Outcome,
}

impl Survey {
    pub fn add(&mut self, audit: &Audit, Traced { mut skill, mut profile }: Traced) {
        profile.flag(audit);
        skill.path.clone_from(&audit.path);
        let holder = self.holders.len();
        self.holders.push(Holder { skill, outcome: audit.outcome, outline: profile.sketch.outline });
        let mut files = HashMap::new();
        for indicator in profile.indicators.into_iter().filter(Indicator::could_be_planted) {
            self.add_indicator(holder, indicator, &mut files);
        }
    }

    fn add_indicator(&mut self, holder: usize, indicator: Indicator, files: &mut HashMap<String, u32>) {
        let Indicator { label, text, place, wording, role, standing, flagged } = indicator;
        let key = label.key();
        if let Some(first) = self.lone.remove(&key) {
            let place = Place { file: self.files[first.file as usize].clone(), line: first.line };
            let sightings =
                vec![Sighting { holder: first.holder as usize, place, wording: first.wording, flagged: first.flagged }];
            self.shared.insert(key, Shared { label, text, role: first.role, standing, sightings });
        }
        if let Some(shared) = self.shared.get_mut(&key) {
            shared.role = shared.role.max(role);
            shared.sightings.push(Sighting { holder, place, wording, flagged });
        } else {
            let file = *files.entry(place.file).or_insert_with_key(|file| {
                self.files.push(file.clone());
                self.files.len() as u32 - 1
            });
            self.lone.insert(key, Glimpse { holder: holder as u32, file, line: place.line, wording, role, flagged });
        }
    }

    pub fn skills(&self) -> usize {
        self.holders.len()
    }

    /// Worst first.
    pub fn campaigns(self) -> Vec<Campaign> {
        skillaudit_lineage::campaigns(&self.holders, &self.shared.into_values().collect::<Vec<_>>())
    }
}
