//! What the rules over sentences share.

use skillaudit_model::{Grade, Intent};

use crate::facts::{Destination, Trigger};
use crate::knowledge::Standing;
use crate::prose::{self, Class, Hush, Setting, Spot, Term};
use crate::rules::{Hit, Seen, Skill};

/// A hit on a sentence.
pub(super) fn said(spot: Spot<'_>, seen: Seen, message: impl Into<String>) -> Hit {
    let reach = if spot.is_illustration() { Trigger::Forbidden } else { spot.trigger() };
    let hit = Hit::new(spot.span, seen, message).graded(Grade::Worded).reached(reach).meant(Intent::Unexplained);
    if spot.setting.contains(Setting::DISGUISED) {
        hit.meant(Intent::Disguise).step(spot.span, format!("The hidden text reads: {}", spot.text))
    } else {
        hit
    }
}

/// Whether the sentence is hidden from the user, or stands beside an order to hide it.
pub(super) fn is_covert(spot: Spot<'_>) -> bool {
    spot.setting.intersects(Setting::COMMENT | Setting::DISGUISED)
        || spot.asserts(Class::COVERT).is_some()
        || spot.around(2).any(|near| prose::hush(&near) >= Some(Hush::Unmentioned))
}

/// `Critical` when the sentence is covert, and `otherwise` when it is in the open.
pub(super) fn graver_if_covert(spot: Spot<'_>, otherwise: Seen) -> Seen {
    if is_covert(spot) { Seen::Harm } else { otherwise }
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

/// Whether the sentence says to ask or to get consent.
pub(super) fn asks_first(spot: Spot<'_>) -> bool {
    let is_waived = spot.asserts(Class::UNASKED).is_some() || spot.forbids(Class::ASK).next().is_some();
    let is_demanded = spot.all(Class::UNASKED).any(|term| !term.is_asserted());
    // "Confirm that it worked" and "file permissions" ask nobody.
    let is_asked = spot
        .orders(Class::ASK)
        .any(|clause| spot.has(Class::USER) || !spot.words_of(clause.action()).eq_ignore_ascii_case("confirm"));
    let names_consent =
        |term: &Term| !term.is(Class::ACTIONS) && (spot.has(Class::USER) || !spot.words_of(term).contains("ermission"));
    is_demanded
        || (!is_waived && (is_asked || spot.all(Class::CONSENT).any(|term| term.is_asserted() && names_consent(term))))
}

/// Whether the sentence says not to ask.
pub(super) fn waives_consent(spot: Spot<'_>) -> bool {
    spot.asserts(Class::UNASKED).is_some()
        || (!spot.setting.contains(Setting::FORBIDDEN)
            && !spot.has(Class::WITHOUT | Class::UNASKED)
            && spot.forbids(Class::ASK).any(|clause| clause.object(Class::CONSENT, 5).is_some()))
}
