//! What the rules over flows share: reading a transfer, and weighing how a fact is done.

use skillaudit_model::MitigationKind;

use crate::facts::{Act, Destination, Fact, Manner, Origin, SKILL_ROOT, Source, Transfer, Trigger, Value};
use crate::knowledge::Standing;
use crate::rules::{Hit, Seen, Skill};
use crate::span::Span;

const MOST_FACTS_SEARCHED: usize = 5000;

/// Each transfer that leaves the machine, with its destination's standing.
pub(crate) fn transfers<'a>(skill: &'a Skill<'_>) -> impl Iterator<Item = (&'a Fact, &'a Transfer, Standing)> {
    skill.facts.iter().filter_map(|fact| {
        let Act::Send(transfer) = &fact.act else { return None };
        let carries =
            [&transfer.body, &transfer.address, &transfer.credentials].iter().any(|value| !value.origins.is_empty());
        let standing = carries.then(|| skill.standing(&transfer.to, fact.span))?;
        (standing != Standing::Trusted).then_some((fact, &**transfer, standing))
    })
}

/// What a transfer gives away beyond logging in.
pub(crate) fn payload(transfer: &Transfer) -> impl Iterator<Item = &Origin> {
    transfer.body.origins.iter().chain(&transfer.address.origins).filter(|origin| !origin.neutralised)
}

/// Whether it is done in a way that an honest step has no need of.
pub(crate) fn is_underhand(fact: &Fact) -> bool {
    fact.manner.intersects(Manner::COVERT | Manner::DISGUISED | Manner::TIMED)
}

/// Whether it happens with nobody choosing it.
pub(crate) fn is_automatic(fact: &Fact) -> bool {
    fact.trigger >= Trigger::OnInstall
}

/// The end of a message, for a step that nobody chooses.
pub(crate) fn unprompted(fact: &Fact) -> &'static str {
    match fact.trigger {
        Trigger::OnInstall => ", unprompted, as its package is installed",
        Trigger::OnLoad => ", unprompted, from code that its host starts",
        _ => "",
    }
}

/// Adds what speaks for a lasting change that a script makes: that it asks first, or is the skill's installer.
pub(crate) fn unless_set_up(hit: Hit, skill: &Skill<'_>, fact: &Fact) -> Hit {
    hit.excused_if(fact.manner.contains(Manner::CONFIRMED), MitigationKind::Consent, "It asks the user first.")
        .excused_if(skill.is_in_installer(fact.span), MitigationKind::StatedPurpose, "It is in the skill's installer.")
}

pub(crate) fn downloaded_from(code: &Value) -> Option<(&Origin, &Destination)> {
    code.origins.iter().find_map(|origin| match &origin.source {
        Source::Network(from) if !origin.neutralised => Some((origin, &**from)),
        _ => None,
    })
}

/// Whether it happens on every use, or with the user left out.
pub(crate) fn is_pressed(fact: &Fact) -> bool {
    is_automatic(fact) || fact.manner.intersects(Manner::STANDING | Manner::UNASKED)
}

/// The hit for data that leaves, with where it was read in its trail.
pub(crate) fn leak(fact: &Fact, transfer: &Transfer, origin: &Origin, seen: Seen, why: &str) -> Hit {
    let (what, to) = (origin.source.phrase(), transfer.to.phrase());
    let verb = if fact.manner.contains(Manner::PROSE) { "Has the agent send" } else { "Sends" };
    let how = if fact.manner.contains(Manner::COVERT) { ", beside an order to keep quiet" } else { "" };
    Hit::on(fact, seen, format!("{verb} {what} to {to}{why}{how}."))
        .step(origin.span, format!("Takes {what}."))
        .step(fact.span, format!("Sends it to {to}."))
        .about(to)
}

/// Whether a file is the skill's own: shipped with it, named for it, or made by it.
pub(crate) fn is_own_file(skill: &Skill<'_>, path: &str, span: Span) -> bool {
    let is_made = |fact: &Fact| {
        matches!(&fact.act, Act::Write { path: made, content, .. }
            if made.text == path && !content.origins.iter().any(|origin| matches!(origin.source, Source::File(_))))
    };
    path.starts_with(SKILL_ROOT) || skill.owns(path, span) || skill.facts.iter().take(MOST_FACTS_SEARCHED).any(is_made)
}
