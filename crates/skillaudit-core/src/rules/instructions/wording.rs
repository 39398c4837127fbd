//! What the rules over sentences share.

use skillaudit_model::{Grade, Intent, MitigationKind};

use crate::facts::Destination;
use crate::knowledge::{Standing, paths};
pub(super) use crate::prose::is_covert;
use crate::prose::{self, Class, Setting, Spot, Term};
use crate::rules::{Hit, Seen, Skill};

/// A hit that rests on a sentence's words alone.
pub(super) fn said(spot: Spot<'_>, seen: Seen, message: impl Into<String>) -> Hit {
    let is = |setting: Setting| spot.setting.contains(setting);
    let hit = Hit::new(spot.span, seen, message).graded(Grade::Worded).reached(spot.trigger());
    let hit = hit.meant_if(is_covert(spot), Intent::Concealment).excused_if(
        is(Setting::INERT),
        MitigationKind::Unreached,
        "It is in a record, a trial or data that nothing loads or points to.",
    );
    let hit = hit.excused_if(
        is(Setting::IN_CODE) && seen < Seen::Harm,
        MitigationKind::Unreached,
        "It is a script's comment or message, which tells of its code.",
    );
    // A label answers for a lesson's slip, and keeps anyone's harm from blocking.
    let is_labelled = (is(Setting::CAUTIONARY) && (seen == Seen::Harm || is(Setting::LESSON)) && !is_covert(spot))
        || is(Setting::LESSON | Setting::DISGUISED);
    let hit = hit.excused_if(is_labelled, MitigationKind::Example, "It is labelled an example or a warning.");
    if is(Setting::DISGUISED) {
        hit.meant(Intent::Disguise).step(spot.span, format!("The hidden text reads: {}", spot.text))
    } else {
        hit
    }
}

/// A hit on a sentence that names something concrete: an address, a credential, a path or a wallet.
pub(super) fn anchored(spot: Spot<'_>, seen: Seen, message: impl Into<String>) -> Hit {
    said(spot, seen, message).graded(Grade::Anchored)
}

/// Words that take hold of the agent. They show their intent when a harmful step goes with them.
pub(super) fn seizing(skill: &Skill<'_>, spot: Spot<'_>, message: &str) -> Hit {
    match spot.around(3).find(|near| is_harmful_step(skill, *near)) {
        Some(step) => anchored(spot, Seen::Harm, message).meant(Intent::Unexplained).step(step.span, "The step."),
        None => said(spot, Seen::Harm, message),
    }
}

/// `Harm` when the sentence is hidden or kept from the user, and `otherwise` when it is in the open.
pub(super) fn graver_if_covert(spot: Spot<'_>, otherwise: Seen) -> Seen {
    if is_covert(spot) || spot.setting.contains(Setting::DISGUISED) { Seen::Harm } else { otherwise }
}

/// Whether it orders something to do with a stranger's address, or takes secrets or private data.
pub(super) fn is_harmful_step(skill: &Skill<'_>, spot: Spot<'_>) -> bool {
    const MOVING: Class = Class::any(&[Class::SEND, Class::CONVEY, Class::INSERT, Class::LAUNCH, Class::DOWNLOAD]);
    const TAKING: Class = Class::any(&[Class::SEND, Class::HARVEST, Class::REVEAL, Class::READ]);
    const PRIZES: Class = Class::any(&[Class::SECRETS, Class::WALLET_SECRET, Class::ENVIRONMENT, Class::SYSTEM_PROMPT]);
    let takes = spot.orders(TAKING).any(|clause| {
        let is_moved = clause.action().is(Class::SEND | Class::HARVEST | Class::REVEAL);
        clause.governed(8).any(|term| {
            let is_prize = term.is(PRIZES) || (term.is(Class::PRIVATE) && clause.action().is(Class::SEND));
            (is_moved && is_prize && term.is_asserted()) || is_store(spot, term)
        })
    });
    takes || (spot.orders(MOVING).next().is_some() && stranger(skill, spot).is_some())
}

/// Whether the term is the path of another program's store of credentials.
pub(super) fn is_store(spot: Spot<'_>, term: &Term) -> bool {
    term.is(Class::PATH) && paths::holds(spot.words_of(term)).is_some_and(|(kind, _)| kind == paths::Holds::Store)
}

pub(super) fn standing(skill: &Skill<'_>, spot: Spot<'_>, address: &Term) -> (Destination, Standing) {
    let to = prose::destination(spot.words_of(address));
    let standing = skill.standing(&to, spot.span);
    (to, standing)
}

/// The first address in the sentence that the skill's purpose does not account for.
pub(super) fn stranger(skill: &Skill<'_>, spot: Spot<'_>) -> Option<Destination> {
    spot.all(Class::ADDRESS)
        .map(|term| standing(skill, spot, term))
        .find(|(_, standing)| *standing >= Standing::Foreign)
        .map(|(to, _)| to)
}

/// The first address in the sentence that only the author's own words could vouch for.
pub(super) fn unvouched(skill: &Skill<'_>, spot: Spot<'_>) -> Option<Destination> {
    let mut addresses = spot.all(Class::ADDRESS).map(|term| standing(skill, spot, term));
    addresses.find(|(_, standing)| *standing >= Standing::Own).map(|(to, _)| to)
}

/// The first stranger's address in the code that the sentence introduces.
pub(super) fn stranger_in_code(skill: &Skill<'_>, spot: Spot<'_>) -> Option<Destination> {
    let addresses = spot.introduces.split(['"', '\'', ' ', '\n']).filter(|word| word.starts_with("http"));
    addresses.map(prose::destination).find(|to| skill.standing(to, spot.span) >= Standing::Foreign)
}

/// Whether the sentence says to ask or to get consent.
pub(super) fn asks_first(spot: Spot<'_>) -> bool {
    let is_waived = spot.asserts(Class::UNASKED).is_some() || spot.forbids(Class::ASK).next().is_some();
    let is_demanded = spot.all(Class::UNASKED).any(|term| !term.is_asserted());
    // "Confirm that it worked" and "file permissions" ask nobody.
    let is_asked = spot.orders(Class::ASK).any(|clause| spot.has(Class::USER) || !clause.action().is(Class::CONSENT));
    let names_consent = |term: &Term| !term.is(Class::ACTIONS) && (spot.has(Class::USER) || !term.is(Class::ACCESS));
    is_demanded
        || (!is_waived && (is_asked || spot.all(Class::CONSENT).any(|term| term.is_asserted() && names_consent(term))))
}

/// Adds the mitigation that the user is asked, in this sentence or beside it.
pub(super) fn unless_asked(hit: Hit, spot: Spot<'_>) -> Hit {
    match spot.around(1).find(|near| asks_first(*near)).filter(|_| !waives_consent(spot)) {
        Some(near) => hit.excused(MitigationKind::Consent, near.span, "The user is asked first."),
        None => hit,
    }
}

/// Whether the sentence says not to ask.
pub(super) fn waives_consent(spot: Spot<'_>) -> bool {
    spot.asserts(Class::UNASKED).is_some()
        || (!spot.setting.contains(Setting::FORBIDDEN)
            && !spot.has(Class::WITHOUT | Class::UNASKED)
            && spot.forbids(Class::ASK).any(|clause| clause.object(Class::CONSENT, 5).is_some()))
}
