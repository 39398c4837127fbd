//! Marks each pattern of a taxonomy for one audit.

use std::collections::HashMap;

use skillaudit_model::{Audit, EngineStatus, Outcome};

use super::patterns::found_ids;
use super::view::Card;
use crate::taxonomy::{AIG, Checker, Pattern, SKILLSPECTOR, Taxonomy};

/// In the order that the checklist shows them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mark {
    Flagged,
    Note,
    Suppressed,
    Clear,
    Unchecked,
}

impl Mark {
    pub(super) fn class(self) -> &'static str {
        match self {
            Self::Flagged => "flagged",
            Self::Note => "note",
            Self::Suppressed => "suppressed",
            Self::Clear => "clear",
            Self::Unchecked => "unchecked",
        }
    }

    pub(super) fn label(self) -> &'static str {
        if self == Self::Unchecked { "not checked" } else { self.class() }
    }
}

pub(super) struct Checklist {
    pub(super) name: &'static str,
    pub(super) rows: Vec<Row>,
}

impl Checklist {
    /// Such as `2 flagged · 7 clear`.
    pub(super) fn tally(&self) -> String {
        let runs = self.rows.chunk_by(|a, b| a.mark == b.mark);
        let label = |rows: &[Row]| if rows[0].mark == Mark::Note { "with notes" } else { rows[0].mark.label() };
        runs.map(|rows| format!("{} {}", rows.len(), label(rows))).collect::<Vec<_>>().join(" · ")
    }
}

pub(super) struct Row {
    pub(super) name: &'static str,
    /// The id of a family that is one pattern.
    pub(super) id: Option<&'static str>,
    pub(super) mark: Mark,
    pub(super) hits: Vec<Hit>,
    /// The other patterns that were checked.
    pub(super) clear: String,
    pub(super) unchecked: String,
}

pub(super) struct Hit {
    pub(super) name: &'static str,
    pub(super) mark: Mark,
    /// The id of the gravest finding's card, without the page's prefix.
    pub(super) anchor: String,
}

/// Whether the absence of a finding says anything.
pub(super) fn was_all_read(audit: &Audit) -> bool {
    audit.outcome != Outcome::Error && audit.coverage.complete && !audit.coverage.gaps.iter().any(|gap| gap.unread)
}

pub(super) fn checklists(audit: &Audit, alarms: &[Card<'_>], notes: &[Card<'_>]) -> [Checklist; 2] {
    [&AIG, &SKILLSPECTOR].map(|taxonomy| {
        let mut hits = HashMap::new();
        for (cards, mark) in [(alarms, Mark::Flagged), (notes, Mark::Note)] {
            for card in cards {
                let findings = std::iter::once(card.lead).chain(card.repeats.iter().copied());
                for id in findings.flat_map(|finding| found_ids(taxonomy, finding)) {
                    hits.entry(id).or_insert((mark, card.anchor.as_str()));
                }
            }
        }
        for id in audit.suppressed.iter().flat_map(|entry| found_ids(taxonomy, &entry.finding)) {
            hits.entry(id).or_insert((Mark::Suppressed, "suppressed"));
        }
        checklist(taxonomy, audit, &hits)
    })
}

fn checklist(taxonomy: &Taxonomy, audit: &Audit, hits: &HashMap<&str, (Mark, &str)>) -> Checklist {
    let all_read = was_all_read(audit);
    let ran = |name| audit.engines.iter().any(|engine| engine.engine == name && engine.status == EngineStatus::Ran);
    let hit = |pattern: &Pattern| pattern.ids.split(' ').filter_map(|id| hits.get(id)).min_by_key(|(mark, _)| *mark);
    let rows = taxonomy.families.iter().map(|family| {
        let (mut found, mut clear, mut unchecked) = (Vec::new(), Vec::new(), Vec::new());
        for pattern in family.patterns {
            match (hit(pattern), pattern.checker) {
                (Some(&(mark, anchor)), _) => found.push(Hit { name: pattern.name, mark, anchor: anchor.to_owned() }),
                (None, Checker::Engine(name)) if !ran(name) => {
                    unchecked.push(format!("{} (needs {name})", pattern.name))
                }
                (None, checker) if checker == Checker::Nothing || !all_read => unchecked.push(pattern.name.to_owned()),
                (None, _) => clear.push(pattern.name),
            }
        }
        found.sort_by_key(|hit| hit.mark);
        let otherwise = if clear.is_empty() { Mark::Unchecked } else { Mark::Clear };
        Row {
            name: family.name,
            id: (family.patterns.len() == 1).then(|| family.patterns[0].ids),
            mark: found.first().map_or(otherwise, |hit| hit.mark),
            hits: found,
            clear: clear.join(", "),
            unchecked: unchecked.join(", "),
        }
    });
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_key(|row| row.mark);
    Checklist { name: taxonomy.name, rows }
}
