//! Turns hits and facts into the audit: findings, the authority sheet, and the verdict in words.

mod authority;
mod callers;
mod ceilings;
mod findings;
mod judgement;
mod overview;
mod places;
mod remedies;
#[cfg(test)]
mod tests;

use skillaudit_model::{Audit, Finding, Outcome, Power};

pub(crate) use authority::facts;
pub use ceilings::{Precision, precision};
pub(crate) use judgement::{Judged, judge};
pub(crate) use places::Places;

use crate::prose;
use crate::rules::Skill;
use crate::secrets::mask;

pub(crate) fn fill(audit: &mut Audit, skill: &Skill<'_>, hits: Vec<Judged>, places: &Places<'_>) {
    let declared = |value: &Option<crate::manifest::Declared>, longest: usize| {
        value
            .as_ref()
            .map(|declared| places::shortened(&mask(declared.text.trim()), longest))
            .filter(|text| !text.is_empty())
    };
    let manifest = skill.manifest;
    audit.name = declared(&manifest.name, 128).unwrap_or_else(|| skill.bundle.folder.clone());
    audit.version = declared(&manifest.version, 64);
    audit.description = declared(&manifest.description, 1024);
    audit.findings = findings::from_hits(hits, skill, places, &mut audit.coverage.gaps);
    audit.purpose = overview::purpose(skill, &audit.findings, places);
    audit.claims = overview::claims(skill, places);
    audit.authority = authority::sheet(skill, places);
    audit.promises = prose::promises(skill.prose, skill.bundle.main)
        .into_iter()
        .map(|(promise, span)| Power { value: promise.label().to_owned(), places: vec![places.place(span)] })
        .collect();
    audit.component = skill.bundle.placement.as_ref().map(|placement| manifest.component(placement.kind));
    audit.risk = authority::risk(skill, &audit.authority);
}

/// Sets the outcome, summary and guidance from the findings. Call it after changing them.
pub fn conclude(audit: &mut Audit) {
    if audit.error.is_none() {
        decide(audit);
        overview::compose(audit);
    }
}

/// Orders the findings and sets the outcome.
pub(crate) fn decide(audit: &mut Audit) {
    audit.findings.sort_by_key(|finding| std::cmp::Reverse((finding.outcome(), finding.severity, finding.confidence)));
    let floor = if audit.coverage.complete { Outcome::Pass } else { Outcome::Review };
    audit.outcome = audit.findings.iter().map(Finding::outcome).fold(floor, Outcome::max);
}
