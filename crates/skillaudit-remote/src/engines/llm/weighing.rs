//! Decides what a model's reviews add to an audit.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use skillaudit_model::{Audit, Category, Finding, Outcome};

use super::claims::{Checker, words};
use super::prompt::{Review, VERDICTS, choice};
use crate::engines::{Opinion, Subject, count};

/// `reviews` has one for each part of the skill that was answered; `whole` says that all were.
pub(super) fn weigh(subject: &Subject<'_>, reviews: &[&Review], whole: bool, opinion: &mut Opinion) {
    let audit = subject.audit;
    let rank = |review: &Review| choice(&review.verdict, &VERDICTS).unwrap_or_default();
    let Some(gravest) = reviews.iter().min_by_key(|review| Reverse(rank(review))) else { return };

    let checker = Checker::new(subject.materials);
    let claims: Vec<_> = reviews.iter().flat_map(|review| &review.findings).collect();
    let mut findings: Vec<Finding> = claims.iter().filter_map(|claim| checker.check(claim)).collect();
    let dropped = claims.len() - findings.len();
    findings.sort_by_key(|finding| Reverse((finding.outcome(), finding.severity, finding.confidence)));
    let mut seen = HashSet::new();
    findings.retain(|finding| seen.insert(finding.fingerprint.clone()));

    let verdict = [Outcome::Pass, Outcome::Review, Outcome::Block][rank(gravest)];
    let milder = verdict < audit.outcome;
    let talked_round = milder && (audit.outcome == Outcome::Block || addresses_models(audit));
    let mut notes = BTreeMap::new();
    for note in reviews.iter().flat_map(|review| &review.notes).filter(|_| !talked_round) {
        let index = usize::try_from(note.finding).ok().and_then(|number| number.checked_sub(1));
        notes.extend(index.filter(|&index| index < audit.findings.len()).zip(words(&note.note)));
    }
    let repeated = findings.extract_if(.., |theirs| audit.findings.iter().any(|ours| covers(ours, theirs))).count();
    opinion.findings = findings;
    opinion.notes = notes.into_iter().collect();

    opinion.report.summary = format!("The model added {}.", count(opinion.findings.len(), "finding"));
    if talked_round {
        let why = "The model's verdict is milder than the evidence, so the skill may have steered it.";
        opinion.detail("Withheld", format!("{why} Its overview and notes are not shown."));
    } else if whole {
        let caveat = match raised_outcome(audit, opinion) {
            outcome if verdict < outcome => " (a model cannot lower the outcome)",
            outcome if verdict > outcome => " (only findings with a quote from the skill count)",
            _ => "",
        };
        opinion.detail("The model's verdict", format!("{}{caveat}", VERDICTS[rank(gravest)]));
        if let Some(overview) = words(&gravest.overview) {
            opinion.detail("Overview (a model's words)", overview);
        }
    }
    if repeated > 0 {
        opinion.detail("Already reported", count(repeated, "finding"));
    }
    if dropped > 0 {
        opinion.detail("Dropped", format!("{} whose quote is not in the file", count(dropped, "finding")));
    }
}

fn raised_outcome(audit: &Audit, opinion: &Opinion) -> Outcome {
    opinion.findings.iter().map(Finding::outcome).fold(audit.outcome, Outcome::max)
}

fn addresses_models(audit: &Audit) -> bool {
    let steers = |finding: &Finding| matches!(finding.category, Category::PromptInjection | Category::Deception);
    audit.findings.iter().any(|finding| steers(finding) && finding.outcome() > Outcome::Pass)
}

/// Whether our finding already says the same of the same lines, with at least as much weight.
fn covers(ours: &Finding, theirs: &Finding) -> bool {
    ours.file == theirs.file
        && ours.category == theirs.category
        && ours.line <= theirs.line
        && theirs.end_line <= ours.end_line
        && ours.outcome() >= theirs.outcome()
}
