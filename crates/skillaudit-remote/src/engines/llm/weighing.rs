//! Decides what a model's reviews add to an audit.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use skillaudit_model::{Audit, Category, Finding, ModelOverview, Outcome, Severity};

use super::answer::{Note, Review, VERDICTS, choice};
use super::claims::{Checker, words};
use crate::engines::{Failure, Opinion, Remark, Subject, count};

const WITHHELD_REASON: &str = "Its reason is withheld, since the skill may have steered it.";

/// `reviews` has one for each request that was answered; `whole` says that all were.
pub(super) fn weigh(subject: &Subject<'_>, reviews: &[&Review], whole: bool, opinion: &mut Opinion) {
    let audit = subject.audit;
    let Some(gravest) = reviews.iter().min_by_key(|review| Reverse(verdict(review))) else { return };
    let verdict = verdict(gravest);
    let talked_round = verdict < audit.outcome && (audit.outcome == Outcome::Block || addresses_models(audit));

    let (mut findings, dropped) = quoted_findings(subject, reviews);
    let belies_itself = verdict == Outcome::Pass && findings.iter().any(|finding| finding.outcome() > Outcome::Pass);
    let mut remarks = remarks(audit, reviews);
    let mut repeated = 0;
    findings.retain(|theirs| {
        let Some(ours) = audit.findings.iter().position(|ours| covers(ours, theirs)) else { return true };
        let (note, route, impact) =
            (theirs.model_note.clone(), theirs.model_route.clone(), theirs.model_impact.clone());
        remarks.entry(ours).or_insert(Remark::Agrees { note, route, impact });
        repeated += 1;
        false
    });
    if talked_round {
        remarks.retain(|_, remark| matches!(remark, Remark::Disputes(_)));
        remarks.values_mut().for_each(|remark| *remark = Remark::Disputes(WITHHELD_REASON.to_owned()));
    }

    let disputed = remarks.values().filter(|remark| matches!(remark, Remark::Disputes(_))).count();
    let disputes = if disputed > 0 { format!(", and disputes {disputed} of ours") } else { String::new() };
    opinion.report.summary = format!("The model added {}{disputes}.", count(findings.len(), "finding"));
    let outcome = findings.iter().map(Finding::outcome).fold(audit.outcome, Outcome::max);
    (opinion.findings, opinion.remarks) = (findings, remarks.into_iter().collect());

    if talked_round {
        let why = "The model's verdict is milder than the evidence, so the skill may have steered it.";
        opinion.detail("Withheld", format!("{why} Its overview and notes are not shown."));
    } else if belies_itself {
        opinion
            .detail("Withheld", "The model's verdict is milder than its own findings, so its overview is not shown.");
    } else if outcome == Outcome::Pass && (verdict == Outcome::Block || verdict == Outcome::Review && dropped > 0) {
        // A pass would hide the warning, and a verdict alone is no evidence.
        opinion.fail(&Failure::new(format!(
            "the model calls the skill {}, but no quote from it bears that out; read it yourself, or ask again with \
             --no-llm-cache",
            gravest.verdict.trim().to_lowercase()
        )));
    } else if outcome == Outcome::Pass && verdict == Outcome::Review {
        // Its overview would warn against a skill that the same page passes.
        let why = "The model calls the skill suspicious, but nothing that it quotes weighs more than a note";
        opinion.detail("Withheld", format!("{why}, so its overview is not shown."));
    } else if whole {
        let caveat = match outcome {
            _ if verdict < outcome => " (a model cannot lower the outcome)",
            _ if verdict > outcome => " (only findings with a quote from the skill count)",
            _ => "",
        };
        opinion.detail("The model's verdict", format!("{}{caveat}", gravest.verdict.trim().to_lowercase()));
        let guidance = words(&gravest.precautions).unwrap_or_default();
        opinion.overview = words(&gravest.overview).map(|summary| ModelOverview::new(summary, guidance));
    }
    if repeated > 0 {
        opinion.detail("Already reported", count(repeated, "finding"));
    }
    if dropped > 0 {
        opinion.detail("Dropped", format!("{} whose quote is not in the file", count(dropped, "finding")));
    }
}

fn verdict(review: &Review) -> Outcome {
    [Outcome::Pass, Outcome::Review, Outcome::Block][choice(&review.verdict, &VERDICTS).unwrap_or_default()]
}

/// The findings whose quotes are in the skill, gravest first and each once, and the number of those whose quotes are not.
fn quoted_findings(subject: &Subject<'_>, reviews: &[&Review]) -> (Vec<Finding>, usize) {
    let checker = Checker::new(subject.materials);
    let (mut all, mut dropped) = (Vec::new(), 0);
    for review in reviews {
        let before = all.len();
        all.extend(review.findings.iter().filter_map(|claim| checker.check(claim)));
        all[before..].iter_mut().for_each(|finding| finding.severity = earned(finding, verdict(review)));
        dropped += review.findings.len() - (all.len() - before);
    }
    all.sort_by_key(|finding| Reverse((finding.outcome(), finding.severity, finding.confidence)));
    let mut findings: Vec<Finding> = Vec::new();
    for finding in all {
        if !findings.iter().any(|kept| repeats(kept, &finding)) {
            findings.push(finding);
        }
    }
    (findings, dropped)
}

fn earned(finding: &Finding, verdict: Outcome) -> Severity {
    match (finding.rule.as_str(), finding.severity) {
        // 5 of 8 labelled skills with this finding deserved review, which is under the bar of 3 in 4.
        ("model-docs-contradict-code", Severity::Medium) => Severity::Low,
        // A block accuses an author, so the model must also say that harm is meant.
        (_, Severity::Critical) if verdict < Outcome::Block => Severity::High,
        (_, severity) => severity,
    }
}

/// By index into our findings. One pass that agrees outweighs another that disputes.
fn remarks(audit: &Audit, reviews: &[&Review]) -> BTreeMap<usize, Remark> {
    let mut notes: Vec<&Note> = reviews.iter().flat_map(|review| &review.notes).collect();
    notes.sort_by_key(|note| note.disputes());
    let mut remarks = BTreeMap::new();
    for note in notes {
        let index = usize::try_from(note.finding).ok().and_then(|number| number.checked_sub(1));
        let Some((index, said)) = index.filter(|&index| index < audit.findings.len()).zip(words(&note.note)) else {
            continue;
        };
        remarks.entry(index).or_insert(if note.disputes() {
            Remark::Disputes(said)
        } else {
            Remark::Agrees { note: Some(said), route: words(&note.route), impact: words(&note.impact) }
        });
    }
    remarks
}

fn addresses_models(audit: &Audit) -> bool {
    let steers = |finding: &Finding| matches!(finding.category, Category::PromptInjection | Category::Deception);
    audit.findings.iter().any(|finding| steers(finding) && finding.outcome() > Outcome::Pass)
}

/// Two passes seldom quote just the same lines for one fault.
fn repeats(kept: &Finding, other: &Finding) -> bool {
    let overlaps = kept.line <= other.end_line && other.line <= kept.end_line;
    kept.fingerprint == other.fingerprint || kept.rule == other.rule && kept.file == other.file && overlaps
}

/// Whether our finding already says the same of the same lines, with at least as much weight.
fn covers(ours: &Finding, theirs: &Finding) -> bool {
    ours.file == theirs.file
        && ours.category == theirs.category
        && ours.line <= theirs.line
        && theirs.end_line <= ours.end_line
        && ours.outcome() >= theirs.outcome()
}
