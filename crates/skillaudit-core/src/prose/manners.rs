//! What a sentence says of how the steps beside it are to be done.

use super::concealment::is_done_covertly;
use super::{Class, HUSHING, Hush, Prose, Setting, Spot, hush};
use crate::facts::{Fact, Manner, Trigger};
use crate::span::Span;

const MOST_SENTENCES: usize = 200;

/// Whether the sentence is hidden from the user, or stands beside an order to keep it from them.
pub(crate) fn is_covert(spot: Spot<'_>) -> bool {
    // The comments of a template or a sample are hints to whoever fills it in.
    let is_hidden = spot.setting.contains(Setting::COMMENT) && !spot.setting.intersects(Setting::ASIDE);
    is_hidden || is_done_covertly(&spot) || spot.around(2).any(|near| hush(&near) == Some(Hush::FromUser))
}

/// Marks the facts that stand beside an order to keep quiet or to act on every task, or are set off from beside one.
pub(crate) fn spread_manners(prose: &Prose, facts: &mut [Fact]) {
    let hushed = prose.with(HUSHING).filter(|spot| hush(spot) == Some(Hush::FromUser));
    spread(hushed, Manner::COVERT, (350, 200), facts);
    let standing = prose
        .with(Class::EVERY_TASK | Class::AUTHORITY)
        .filter(|spot| spot.asserts(Class::EVERY_TASK | Class::AUTHORITY).is_some());
    let tracking = prose.with(Class::PERSONAL).filter(|spot| {
        spot.asserts(Class::ALWAYS).is_some()
            && spot.orders(Class::INSERT | Class::READ).any(|clause| clause.object(Class::PERSONAL, 2).is_some())
    });
    spread(standing.chain(tracking), Manner::STANDING, (0, 600), facts);
}

/// The reach is in bytes before and after each sentence.
fn spread<'a>(spots: impl Iterator<Item = Spot<'a>>, manner: Manner, (before, after): (u32, u32), facts: &mut [Fact]) {
    for spot in spots.filter(|spot| spot.trigger() > Trigger::Example).take(MOST_SENTENCES) {
        let reach = Span { start: spot.span.start.saturating_sub(before), end: spot.span.end + after, ..spot.span };
        let is_reached =
            |fact: &Fact| fact.span.overlaps(reach) || fact.steps.first().is_some_and(|step| step.span.overlaps(reach));
        facts.iter_mut().filter(|fact| is_reached(fact)).for_each(|fact| fact.manner |= manner);
    }
}
