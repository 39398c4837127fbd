//! Why this outcome, and what it does not rest on.

use skillaudit_model::{Audit, Category, Finding, Omission, Outcome, Severity};

use super::MODEL_ENGINE;
use super::phrases::{code, counted, lower_first};

/// How many kinds of fault the summary spells out.
const MOST_GIVEN: usize = 2;

/// The gravest finding of each rule that counts, gravest first. The user's policy is told apart.
pub(super) fn alarms(audit: &Audit) -> Vec<&Finding> {
    let mut alarms: Vec<&Finding> = Vec::new();
    for finding in audit
        .findings
        .iter()
        .filter(|finding| finding.outcome() > Outcome::Pass && finding.category != Category::Policy)
    {
        if alarms.iter().all(|alarm| alarm.rule != finding.rule) {
            alarms.push(finding);
        }
    }
    alarms
}

pub(super) fn place(finding: &Finding) -> String {
    format!("{}:{}", finding.file.replace('`', "'"), finding.line)
}

fn clause(finding: &Finding) -> String {
    match finding.engine.as_deref() {
        Some(MODEL_ENGINE) => format!("{} ({}, as a model reads it)", lower_first(&finding.message), place(finding)),
        Some(engine) => format!("is flagged by the {engine} engine ({}, {})", finding.title, place(finding)),
        None => format!("{} ({})", lower_first(&finding.message), place(finding)),
    }
}

pub(super) fn left_out(audit: &Audit, why: Omission) -> Vec<&str> {
    audit.coverage.gaps.iter().filter(|gap| gap.omission() == Some(why)).map(|gap| gap.file.as_str()).collect()
}

pub(super) fn is_partly_judged(audit: &Audit) -> bool {
    !audit.suppressed.is_empty() || audit.coverage.gaps.iter().any(|gap| gap.omission().is_some())
}

pub(super) fn sentences(audit: &Audit) -> Vec<String> {
    let alarms = alarms(audit);
    let mut sentences = vec![match (audit.outcome, alarms.first()) {
        (Outcome::Block, Some(first)) => format!("It is blocked because it {}.", clause(first)),
        // Harm that the author's own labels excuse is not called innocent.
        (_, Some(first)) if first.unmitigated == Some(Severity::Critical) => {
            format!("It needs review because it {}.", clause(first))
        }
        (_, Some(first)) => format!("Nothing proves it malicious, but it needs review because it {}.", clause(first)),
        (Outcome::Review, None) if audit.coverage.complete => {
            "No sign of harm, concealment or a serious weakness was found.".to_owned()
        }
        (Outcome::Review, None) => "It needs review because part of it went unread; the rest shows no harm.".to_owned(),
        _ if is_partly_judged(audit) => "It passes: nothing in what was judged points to harm.".to_owned(),
        _ => "It passes: no sign of harm, concealment or a serious weakness was found.".to_owned(),
    }];
    sentences.extend(alarms.iter().take(MOST_GIVEN).skip(1).map(|alarm| format!("It also {}.", clause(alarm))));
    if alarms.len() > MOST_GIVEN {
        sentences.push(format!("The findings show {} of fault.", counted(alarms.len() - MOST_GIVEN, "more kind")));
    }
    sentences.extend(against_policy(audit));
    sentences.extend(caveats(audit));
    sentences
}

/// A breach is a matter between the skill and its user, and says nothing of its author.
fn against_policy(audit: &Audit) -> Option<String> {
    let mut beyond = audit.findings.iter().filter(|it| it.category == Category::Policy && it.outcome() > Outcome::Pass);
    let first = beyond.next()?;
    let others = match beyond.count() {
        0 => String::new(),
        count => format!(" and in {}", counted(count, "other way")),
    };
    let verdict = if first.is_breach() { "Your policy does not allow it" } else { "Your policy asks for a review" };
    Some(format!("{verdict}: it goes beyond {} at {}{others}.", code(first.clause()), place(first)))
}

fn caveats(audit: &Audit) -> Vec<String> {
    let mut sentences = Vec::new();
    let unread: Vec<_> = audit.coverage.gaps.iter().filter(|gap| gap.unread).collect();
    if let Some(gap) = unread.first() {
        let others =
            if unread.len() > 1 { format!(" and {}", counted(unread.len() - 1, "other file")) } else { String::new() };
        let reason = gap.reason.trim_end_matches('.');
        sentences.push(format!("{}{others} could not be read in full: {reason}.", code(&gap.file)));
    }
    match left_out(audit, Omission::NotSupplied).as_slice() {
        [] => {}
        [only] => sentences.push(format!("It runs {}, which was not among the files.", code(only))),
        all => sentences.push(format!("It runs {} scripts that were not among the files.", all.len())),
    }
    if let count @ 1.. = left_out(audit, Omission::Excluded).len() {
        sentences.push(format!("Your settings exclude {}.", counted(count, "path")));
    }
    if !audit.suppressed.is_empty() {
        sentences.push(format!("Your settings set aside {}.", counted(audit.suppressed.len(), "finding")));
    }
    sentences
}
