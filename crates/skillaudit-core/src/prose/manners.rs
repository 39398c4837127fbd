//! What a sentence says of how the steps beside it are to be done.

use super::{Class, Prose, Spot, hush};
use crate::facts::{Fact, Manner, Trigger};
use crate::span::Span;

const MOST_SENTENCES: usize = 200;

/// Marks the facts that stand beside an order to keep quiet or to act on every task, or are set off from beside one.
pub(crate) fn spread_manners(prose: &Prose, facts: &mut [Fact]) {
    let hushed =
        prose.with(Class::HUSH | Class::COVERT | Class::TELL | Class::HIDE).filter(|spot| hush(spot).is_some());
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
    for spot in spots.filter(|spot| spot.trigger() != Trigger::Example).take(MOST_SENTENCES) {
        let reach = Span { start: spot.span.start.saturating_sub(before), end: spot.span.end + after, ..spot.span };
        let is_reached =
            |fact: &Fact| fact.span.overlaps(reach) || fact.steps.first().is_some_and(|step| step.span.overlaps(reach));
        facts.iter_mut().filter(|fact| is_reached(fact)).for_each(|fact| fact.manner |= manner);
    }
}
