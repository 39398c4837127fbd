//! A rule's measured record on real skills, and the ceiling that it earns.

use schemars::JsonSchema;
use serde::Serialize;
use skillaudit_model::{Grade, Outcome, RuleInfo, Severity};

pub(super) const HEADS: [&str; 6] = ["Grade", "Would give", "Authors read", "Message true", "Outcome right", "Ceiling"];

/// The findings of one grade and weight, model-labelled, one an author.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Record {
    grade: Grade,
    /// What they would give with no ceiling.
    weight: Outcome,
    authors: u32,
    true_messages: u32,
    right_outcomes: u32,
    /// What they give.
    ceiling: Outcome,
}

/// The strongest evidence first.
pub(crate) fn of(rule: &RuleInfo) -> Vec<Record> {
    let records = skillaudit_core::precision(rule.id).into_iter().map(|it| Record {
        grade: it.grade,
        weight: it.weight,
        authors: it.authors,
        true_messages: it.true_messages,
        right_outcomes: it.right_outcomes,
        ceiling: it.ceiling,
    });
    let mut records: Vec<_> = records.collect();
    records.sort_by_key(|record| std::cmp::Reverse((record.grade, record.weight)));
    records
}

/// What to say of a rule that has no record.
pub(super) fn unmeasured(rule: &RuleInfo) -> &'static str {
    if super::scope(rule).is_some() {
        "Not measured."
    } else if rule.severity < Severity::Medium {
        "Not measured, since it gives only notes."
    } else {
        "It raised no alarm without a mitigation on the real skills that were read, so it keeps its stated weight."
    }
}

/// How many of the outcomes that it is still allowed to give were right, as `9/10`.
pub(super) fn in_short(rule: &RuleInfo) -> String {
    let records = of(rule);
    let counted: Vec<_> = records.iter().filter(|record| record.ceiling == record.weight).collect();
    let sum = |count: fn(&Record) -> u32| counted.iter().map(|record| count(record)).sum::<u32>();
    let share = (!counted.is_empty()).then(|| format!("{}/{}", sum(|it| it.right_outcomes), sum(|it| it.authors)));
    let demoted =
        (counted.len() < records.len()).then_some(if counted.is_empty() { "demoted" } else { "partly demoted" });
    share.as_deref().into_iter().chain(demoted).collect::<Vec<_>>().join(", ")
}

impl Record {
    /// Under [`HEADS`].
    pub(super) fn cells(&self) -> [String; 6] {
        let share = |count: u32| format!("{count} ({}%)", count * 100 / self.authors.max(1));
        let outcome = |outcome: Outcome| if outcome == Outcome::Pass { "note" } else { outcome.as_str() }.to_owned();
        let keeps_harm = (self.grade, self.ceiling) == (Grade::Proven, Outcome::Pass);
        [
            self.grade.as_str().to_owned(),
            outcome(self.weight),
            self.authors.to_string(),
            share(self.true_messages),
            share(self.right_outcomes),
            outcome(self.ceiling) + if keeps_harm { "; review if harmful" } else { "" },
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_gives_counts_shares_and_the_ceiling() {
        let (grade, weight, ceiling) = (Grade::Worded, Outcome::Block, Outcome::Pass);
        let record = Record { grade, weight, authors: 30, true_messages: 20, right_outcomes: 3, ceiling };
        assert_eq!(record.cells(), ["worded", "block", "30", "20 (66%)", "3 (10%)", "note"]);
    }
}
