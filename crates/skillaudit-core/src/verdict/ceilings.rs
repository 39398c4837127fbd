//! How far each rule may go, grade by grade, by its record on real skills.

use std::sync::LazyLock;

use skillaudit_model::{Grade, Outcome, Severity};

/// A rule's record on real skills, for one grade of evidence and one weight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Precision {
    pub grade: Grade,
    /// What these findings would give with no ceiling: `Block` or `Review`.
    pub weight: Outcome,
    /// How many authors' findings were read.
    pub authors: u32,
    pub true_messages: u32,
    /// How many of the authors deserve `weight` or worse.
    pub right_outcomes: u32,
    /// What they give.
    pub ceiling: Outcome,
}

/// One wrong finding among thousands of authors is within the noise of the labels, so it demotes nothing.
const FEWEST_WRONG: u32 = 2;

static RECORDS: LazyLock<Vec<(&str, Precision)>> =
    LazyLock::new(|| include_str!("../../data/precision.tsv").lines().filter_map(record).collect());

fn record(line: &str) -> Option<(&str, Precision)> {
    let [rule, grade, weight, counts @ ..] = &line.split('\t').collect::<Vec<_>>()[..] else { return None };
    let grade = [Grade::Worded, Grade::Anchored, Grade::Proven].into_iter().find(|each| each.as_str() == *grade)?;
    let counts: Vec<u32> = counts.iter().map_while(|count| count.parse().ok()).collect();
    let [authors, true_messages, harm, deserving] = counts[..] else { return None };
    let (weight, right_outcomes) =
        if *weight == "block" { (Outcome::Block, harm) } else { (Outcome::Review, deserving) };
    let meets = |right: u32, (least, of): (u32, u32)| right * of >= authors * least || authors - right < FEWEST_WRONG;
    let ceiling = if weight == Outcome::Block && meets(harm, (9, 10)) {
        Outcome::Block
    } else if meets(deserving, (3, 4)) {
        Outcome::Review
    } else {
        Outcome::Pass
    };
    Some((rule, Precision { grade, weight, authors, true_messages, right_outcomes, ceiling }))
}

/// The measured record of a rule. It is empty for one that raised no alarm on the real skills that were read.
pub fn precision(rule: &str) -> Vec<Precision> {
    RECORDS.iter().filter(|(id, _)| *id == rule).map(|(_, precision)| *precision).collect()
}

/// The severity, lowered to what the rule has earned at this grade.
pub(super) fn earned(rule: &str, grade: Grade, severity: Severity) -> Severity {
    let weight = if severity == Severity::Critical { Outcome::Block } else { Outcome::Review };
    let record = RECORDS.iter().find(|(id, record)| (*id, record.grade, record.weight) == (rule, grade, weight));
    severity.min(match record.map(|(_, record)| record.ceiling) {
        Some(Outcome::Pass) => Severity::Low,
        Some(Outcome::Review) => Severity::High,
        _ => Severity::Critical,
    })
}

#[cfg(test)]
mod tests {
    use skillaudit_model::Outcome;

    use super::{RECORDS, record};

    #[test]
    fn a_ceiling_follows_from_the_counts() {
        let ceiling = |row: &str| record(&format!("a\tproven\t{row}")).unwrap().1.ceiling;
        assert_eq!(ceiling("block\t10\t10\t9\t9"), Outcome::Block);
        assert_eq!(ceiling("block\t10\t10\t8\t8"), Outcome::Review);
        assert_eq!(ceiling("block\t10\t10\t7\t7"), Outcome::Pass);
        assert_eq!(ceiling("block\t2\t2\t1\t1"), Outcome::Block);
        assert_eq!(ceiling("review\t4\t4\t4\t4"), Outcome::Review);
        assert_eq!(ceiling("review\t4\t4\t0\t3"), Outcome::Review);
        assert_eq!(ceiling("review\t4\t4\t2\t2"), Outcome::Pass);
    }

    #[test]
    fn every_row_is_read_and_names_a_rule() {
        let rows = include_str!("../../data/precision.tsv").lines().filter(|line| !line.starts_with('#'));
        assert_eq!(RECORDS.len(), rows.count());
        let rules = crate::catalogue();
        // The rules that compare skills lie outside the engine.
        assert!(RECORDS.iter().all(|(id, _)| id.starts_with("copy-adds-") || rules.iter().any(|rule| rule.id == *id)));
    }
}
