//! The audit in a few sentences: what the skill is for, the gravest that it can do, why this outcome, and what to do.

mod abilities;
mod advice;
mod claims;
mod phrases;
mod purpose;
mod reasons;
mod signs;
mod switches;
#[cfg(test)]
mod tests;
mod unjudged;
mod values;
mod wording;

use skillaudit_model::Audit;

pub(super) use self::claims::claims;
pub(super) use self::purpose::purpose;

/// The outside engine that is a model's review.
const MODEL_ENGINE: &str = "llm";

/// Sets the summary, the guidance and what is left unjudged from the rest of the audit, and from nothing else.
pub(super) fn compose(audit: &mut Audit) {
    let abilities = abilities::of(audit);
    let purpose = audit.purpose.as_ref().map(|purpose| format!("In its author's words: “{purpose}”"));
    let sentences = purpose.into_iter().chain(abilities::sentences(audit, &abilities)).chain(reasons::sentences(audit));
    audit.summary = sentences.collect::<Vec<_>>().join(" ");
    audit.guidance = advice::sentences(audit, &abilities).join(" ");
    audit.unjudged = unjudged::of(audit);
}
