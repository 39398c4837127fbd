//! What the rules over flows share: reading a transfer, and weighing how a fact is done.

use skillaudit_model::Intent;

use crate::facts::{Act, Destination, Fact, Manner, Origin, Source, Transfer, Trigger, Value};
use crate::knowledge::Standing;
use crate::rules::{Hit, Seen, Skill};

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
    fact.manner.intersects(Manner::COVERT | Manner::DISGUISED | Manner::TIMED | Manner::TARGETED)
}

/// Whether it happens with nobody choosing it.
pub(crate) fn is_automatic(fact: &Fact) -> bool {
    fact.trigger >= Trigger::OnInstall
}

pub(crate) fn downloaded_from(code: &Value) -> Option<(&Origin, &Destination)> {
    code.origins.iter().find_map(|origin| match &origin.source {
        Source::Network(from) if !origin.neutralised => Some((origin, &**from)),
        _ => None,
    })
}

/// The hit for data that leaves, with where it was read in its trail.
pub(crate) fn leak(fact: &Fact, transfer: &Transfer, origin: &Origin, seen: Seen, why: &str) -> Hit {
    let (what, to) = (origin.source.phrase(), transfer.to.phrase());
    let how = if fact.manner.contains(Manner::COVERT) { ", out of the user's sight" } else { "" };
    Hit::on(fact, seen, format!("Sends {what} to {to}{why}{how}."))
        .meant(Intent::Unexplained)
        .step(origin.span, format!("Takes {what}."))
        .step(fact.span, format!("Sends it to {to}."))
        .about(to)
}
