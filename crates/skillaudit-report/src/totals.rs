use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;
use skillaudit_model::{Audit, EngineStatus, Outcome};

use crate::group::{is_excluded, is_note};
use crate::text::{count, short};

/// The counts of a run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Totals {
    pub skills: usize,
    pub pass: usize,
    pub review: usize,
    pub block: usize,
    pub error: usize,
    /// Findings that take a skill out of `pass`.
    pub findings: usize,
    /// All other findings.
    pub notes: usize,
    pub suppressed: usize,
    /// Paths that the user's settings left out.
    pub excluded: usize,
    /// Audited skills whose instructions or code were not all read.
    pub incomplete: usize,
    /// For each outside engine, on how many skills it ran, was skipped or failed.
    pub engines: BTreeMap<String, EngineTotals>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct EngineTotals {
    pub ran: usize,
    pub skipped: usize,
    pub failed: usize,
}

impl Totals {
    pub fn add(&mut self, audit: &Audit) {
        self.skills += 1;
        *match audit.outcome {
            Outcome::Pass => &mut self.pass,
            Outcome::Review => &mut self.review,
            Outcome::Block => &mut self.block,
            Outcome::Error => &mut self.error,
        } += 1;
        let notes = audit.findings.iter().filter(|finding| is_note(finding)).count();
        self.notes += notes;
        self.findings += audit.findings.len() - notes;
        self.suppressed += audit.suppressed.len();
        self.excluded += audit.coverage.gaps.iter().filter(|gap| is_excluded(gap)).count();
        self.incomplete += usize::from(audit.outcome != Outcome::Error && !audit.coverage.complete);
        for engine in &audit.engines {
            let totals = self.engines.entry(engine.engine.clone()).or_default();
            *match engine.status {
                EngineStatus::Ran => &mut totals.ran,
                EngineStatus::Skipped => &mut totals.skipped,
                EngineStatus::Failed => &mut totals.failed,
            } += 1;
        }
    }

    /// Each outcome with its count, gravest first. `error` is left out when there is none.
    pub(crate) fn outcomes(&self) -> impl Iterator<Item = (Outcome, usize)> {
        let errors = (self.error > 0).then_some((Outcome::Error, self.error));
        [(Outcome::Block, self.block), (Outcome::Review, self.review), (Outcome::Pass, self.pass)]
            .into_iter()
            .chain(errors)
    }

    /// What qualifies the counts: suppressions, exclusions, unread files and engines.
    pub(crate) fn caveats(&self) -> Vec<String> {
        let tallies = [
            (self.suppressed, "finding", "suppressed"),
            (self.excluded, "path", "excluded"),
            (self.incomplete, "skill", "not fully read"),
        ];
        let tallied = tallies.into_iter().filter(|(number, ..)| *number > 0);
        let engines = self.engines.iter().map(|(name, totals)| {
            let states = [("ran", totals.ran), ("was skipped", totals.skipped), ("failed", totals.failed)];
            let states = states.iter().filter(|(_, number)| *number > 0);
            let states: Vec<_> = states.map(|(state, number)| format!("{state} on {number}")).collect();
            format!("{} {}", short(name), states.join(" and "))
        });
        tallied.map(|(number, noun, state)| format!("{} {state}", count(number, noun))).chain(engines).collect()
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcomes: Vec<_> = self.outcomes().map(|(outcome, n)| format!("{n} {}", outcome.as_str())).collect();
        write!(f, "{}: {}", count(self.skills, "skill"), outcomes.join(", "))?;
        self.caveats().iter().try_for_each(|caveat| write!(f, "; {caveat}"))
    }
}
