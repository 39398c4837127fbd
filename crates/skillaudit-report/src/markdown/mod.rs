//! The report for pull requests and job summaries, and its escaping.

mod escape;
mod lineage;
mod skill;

use skillaudit_model::{Audit, Outcome};

pub(crate) use self::escape::sentence;
pub use self::escape::{code, escape, fence};
use crate::gravest::Gravest;
use crate::text::{clip, count, outcome_title};
use crate::writer::Report;
use crate::{Options, Totals, group};

/// GitHub refuses a comment of more than 65,536 characters.
const BUDGET: usize = 60_000;
const SKILLS_LISTED: usize = 100;
const SKILLS_DETAILED: usize = 10;

pub(crate) struct Markdown {
    verbose: bool,
    totals: Totals,
    rows: Gravest<Rank, String>,
    details: Gravest<Rank, String>,
}

/// Orders skills by how much they need a reader: harm first, though `Outcome` sorts errors last.
type Rank = (bool, Outcome);

impl Markdown {
    pub(crate) fn new(options: &Options) -> Self {
        let (rows, details) = (Gravest::new(SKILLS_LISTED), Gravest::new(SKILLS_DETAILED));
        Self { verbose: options.verbose, totals: Totals::default(), rows, details }
    }
}

impl Report for Markdown {
    fn single(&mut self, audit: &Audit) -> String {
        skill::report(audit, (!self.verbose).then_some(BUDGET))
    }

    fn entry(&mut self, audit: &Audit) -> String {
        self.totals.add(audit);
        let caveats = group::caveats(audit);
        let rank = (audit.outcome == Outcome::Block, audit.outcome);
        if audit.outcome != Outcome::Pass || !caveats.is_empty() {
            self.rows.offer(rank, || row(audit, &caveats));
            if !self.verbose && audit.error.is_none() {
                self.details.offer(rank, || skill::report(audit, Some(BUDGET / 4)));
            }
        }
        if self.verbose { self.single(audit) } else { String::new() }
    }

    fn close(&mut self) -> String {
        let mut text = format!("## Skill audit\n\n{}.\n\n", escape(&self.totals.to_string()));
        if self.rows.offered() > 0 {
            text.push_str("| Outcome | Skill | Why |\n|---|---|---|\n");
            let listed = append_within(&mut text, self.rows.iter(), BUDGET / 2);
            text.push('\n');
            if listed < self.rows.offered() {
                text.push_str(&format!("And {}, none graver.\n\n", count(self.rows.offered() - listed, "more skill")));
            }
        }
        let detailed = append_within(&mut text, self.details.iter(), BUDGET);
        if detailed < self.details.offered() {
            let rest = count(self.details.offered() - detailed, "more skill");
            text.push_str(&format!("The evidence for {rest} is left out for length; `--verbose` gives all.\n"));
        }
        text
    }
}

/// Appends pieces until the next would pass the budget, and returns how many fitted.
fn append_within(text: &mut String, pieces: impl Iterator<Item = impl AsRef<str>>, budget: usize) -> usize {
    let mut appended = 0;
    for piece in pieces {
        if appended > 0 && text.len() + piece.as_ref().len() > budget {
            break;
        }
        text.push_str(piece.as_ref());
        appended += 1;
    }
    appended
}

fn row(audit: &Audit, caveats: &[String]) -> String {
    let mut why = group::headline(audit);
    if !caveats.is_empty() {
        why.push_str(&format!(" ({})", caveats.join(", ")));
    }
    format!("| {} | {} | {} |\n", badge(audit.outcome), code(&clip(&audit.path, 200)), escape(&why))
}

fn badge(outcome: Outcome) -> String {
    let sign = match outcome {
        Outcome::Pass => "✅",
        Outcome::Review => "⚠️",
        Outcome::Block => "⛔",
        Outcome::Error => "❓",
    };
    format!("{sign} {}", outcome_title(outcome))
}
