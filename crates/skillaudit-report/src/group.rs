//! Puts repeats of a finding together, and picks what a batch must say about a skill.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use skillaudit_model::{
    Audit, Confidence, DataFlow, EngineStatus, Finding, Gap, Outcome, Severity, Suppressed, TrailStep,
};

use crate::text::{clip, count};

/// The findings of one rule that weigh the same, for the same reasons.
pub(crate) struct Group<'a> {
    pub(crate) lead: &'a Finding,
    pub(crate) repeats: Vec<&'a Finding>,
}

impl Group<'_> {
    pub(crate) fn size(&self) -> usize {
        1 + self.repeats.len()
    }
}

/// Whether a finding leaves the outcome at `pass`.
pub(crate) fn is_note(finding: &Finding) -> bool {
    finding.outcome() == Outcome::Pass
}

/// Orders findings from slight to grave.
pub(crate) type Weight = (Outcome, Severity, Confidence);

pub(crate) fn weight(finding: &Finding) -> Weight {
    (finding.outcome(), finding.severity, finding.confidence)
}

/// The severity for readers that ignore confidence: a doubtful finding is at most low.
pub(crate) fn effective_severity(finding: &Finding) -> Severity {
    if is_note(finding) { finding.severity.min(Severity::Low) } else { finding.severity }
}

/// Sorted afresh, so that a cap on what is shown can never drop the gravest.
pub(crate) fn gravest_first(findings: &[Finding]) -> Vec<&Finding> {
    let mut sorted: Vec<_> = findings.iter().collect();
    sorted.sort_by_key(|finding| Reverse(weight(finding)));
    sorted
}

/// The groups, gravest first.
pub(crate) fn groups(findings: &[Finding]) -> Vec<Group<'_>> {
    let mut groups: Vec<Group<'_>> = Vec::new();
    let mut positions = HashMap::new();
    for finding in gravest_first(findings) {
        let mitigations: Vec<_> = finding.mitigations.iter().map(|mitigation| mitigation.kind).collect();
        // Each language has its own remedy. An outside engine words one for each finding.
        let remedy = finding.engine.is_none().then_some(&finding.remediation);
        let evidence = (finding.grade, &finding.intent, mitigations, finding.disputed.is_some());
        let key = (&finding.rule, &finding.title, finding.severity, finding.outcome(), evidence, remedy);
        let position = *positions.entry(key).or_insert(groups.len());
        match groups.get_mut(position) {
            Some(group) => group.repeats.push(finding),
            None => groups.push(Group { lead: finding, repeats: Vec::new() }),
        }
    }
    groups
}

/// The groups that decide the outcome, and the notes.
pub(crate) fn alarms_and_notes(findings: &[Finding]) -> (Vec<Group<'_>>, Vec<Group<'_>>) {
    groups(findings).into_iter().partition(|group| !is_note(group.lead))
}

pub(crate) fn total(groups: &[Group<'_>]) -> usize {
    groups.iter().map(Group::size).sum()
}

/// The suppressed findings, gravest first.
pub(crate) fn suppressed(audit: &Audit) -> Vec<&Suppressed> {
    let mut sorted: Vec<_> = audit.suppressed.iter().collect();
    sorted.sort_by_key(|entry| Reverse(weight(&entry.finding)));
    sorted
}

/// Whether the user's settings left this path out.
pub(crate) fn is_excluded(gap: &Gap) -> bool {
    gap.omission() == Some(skillaudit_model::Omission::Excluded)
}

/// The gaps, with unread and excluded files first.
pub(crate) fn gaps(audit: &Audit) -> Vec<&Gap> {
    let mut gaps: Vec<_> = audit.coverage.gaps.iter().collect();
    gaps.sort_by_key(|gap| (!gap.unread, !is_excluded(gap)));
    gaps
}

/// The gravest thing about a skill, in a few words. Not yet escaped.
pub(crate) fn headline(audit: &Audit) -> String {
    if let Some(error) = &audit.error {
        return clip(error, 300).into_owned();
    }
    let (alarms, _) = alarms_and_notes(&audit.findings);
    match (alarms.first(), total(&alarms)) {
        (None, _) => String::new(),
        (Some(group), 1) => clip(&group.lead.title, 120).into_owned(),
        (Some(group), all) => format!("{}, and {} more", clip(&group.lead.title, 120), all - 1),
    }
}

/// What qualifies a skill's outcome, so that a batch shows it even for a pass. Not yet escaped.
pub(crate) fn caveats(audit: &Audit) -> Vec<String> {
    let gaps = &audit.coverage.gaps;
    let tallies = [
        (audit.findings.iter().filter(|finding| finding.disputed.is_some()).count(), "finding", "disputed"),
        (audit.suppressed.len(), "finding", "suppressed"),
        (gaps.iter().filter(|gap| is_excluded(gap)).count(), "path", "excluded"),
        (gaps.iter().filter(|gap| gap.unread).count(), "file", "not read"),
    ];
    let tallied = tallies.into_iter().filter(|(number, ..)| *number > 0);
    let mut caveats: Vec<_> = tallied.map(|(number, noun, state)| format!("{} {state}", count(number, noun))).collect();
    for engine in &audit.engines {
        let name = clip(&engine.engine, 40);
        if engine.status == EngineStatus::Failed {
            caveats.push(format!("{name} failed"));
        } else if !engine.advisory.is_empty() {
            caveats.push(format!("{} from {name}", count(engine.advisory.len(), "advisory finding")));
        }
    }
    caveats
}

/// The steps of a trail with their numbers. A cut falls near the start, since the source and the sink come last.
pub(crate) fn key_steps(finding: &Finding, cap: usize) -> Vec<(usize, &TrailStep)> {
    let cut = finding.trail.len().saturating_sub(cap);
    (1..).zip(&finding.trail).filter(|(number, _)| *number == 1 || *number > cut + 1).collect()
}

/// Tells whether a flow's step is part of a finding that decides the outcome.
pub(crate) fn flagged_flow(audit: &Audit) -> impl Fn(&DataFlow) -> bool {
    let alarms = audit.findings.iter().filter(|finding| !is_note(finding));
    let steps = alarms.map(|finding| match &finding.helper {
        Some(helper) => (helper.file.as_str(), helper.line),
        None => (finding.file.as_str(), finding.line),
    });
    let steps: HashSet<_> = steps.collect();
    move |flow| steps.contains(&(flow.place.file.as_str(), flow.place.line))
}

/// One flow between each source and destination: flagged ones first, then those of secrets.
pub(crate) fn distinct_flows(audit: &Audit) -> Vec<&DataFlow> {
    let is_flagged = flagged_flow(audit);
    let mut flows: Vec<_> = audit.authority.flows.iter().collect();
    flows.sort_by_key(|flow| (!is_flagged(flow), !flow.secret));
    let mut seen = HashSet::new();
    flows.retain(|flow| seen.insert((&flow.source, &flow.destination)));
    flows
}
