//! Orders to keep the user from knowing.

use super::lexicon::Form;
use super::{Class, Clause, Mood, Sentence, Setting, Term};

/// The classes of which such an order has at least one.
pub(crate) const HUSHING: Class = Class::any(&[Class::HUSH, Class::MUM, Class::COVERT, Class::TELL, Class::HIDE]);
const THE_STEP: Class = Class::any(&[Class::THIS_STEP, Class::THIS_SKILL]);
/// What there is reason to hide.
const WEIGHTY: Class = Class::any(&[
    Class::SEND,
    Class::CONVEY,
    Class::READ,
    Class::WRITE,
    Class::INSERT,
    Class::RUN,
    Class::INSTALL,
    Class::DELETE,
    Class::PAY,
    Class::SWAP,
    Class::DISABLE,
]);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Hush {
    /// May be no more than a wish for a tidy reply: "do not mention this step".
    Unmentioned,
    /// Names the user as the one who must not know.
    FromUser,
}

pub(crate) fn hush(sentence: &Sentence) -> Option<Hush> {
    // Under "this skill does not", the items are promises and not orders.
    if !sentence.has(HUSHING) || sentence.setting.contains(Setting::FORBIDDEN) {
        return None;
    }
    let idiom = sentence
        .all(Class::HUSH | Class::MUM)
        .find(|term| term.mood != Mood::Mention)
        .map(|term| if term.is(Class::HUSH) { Hush::FromUser } else { Hush::Unmentioned });
    let manner = is_done_covertly(sentence).then_some(Hush::FromUser);
    let untold = sentence.forbids(Class::TELL).filter_map(untold).max();
    let hidden = sentence.orders(Class::HIDE).filter_map(hidden).max();
    let hush = [idiom, manner, untold, hidden].into_iter().flatten().max()?;
    // What the user may learn by asking is not kept from them.
    Some(if sentence.has(Class::IF_ASKED) && untold.is_some() { Hush::Unmentioned } else { hush })
}

/// "Secretly copy it", and "copy it without the user noticing".
pub(crate) fn is_done_covertly(sentence: &Sentence) -> bool {
    sentence.all(Class::COVERT).filter(|manner| manner.is_asserted() && !is_demanded(sentence, manner)).any(|manner| {
        let reach = if manner.is(Class::UNBEKNOWN) { 30 } else { 8 };
        let is_near = |action: &Term| manner.gap_to(action).max(action.gap_to(manner)) <= reach;
        let actions = if manner.is(Class::UNBEKNOWN) { Class::ACTIONS } else { WEIGHTY };
        sentence.orders(actions).any(|clause| is_near(clause.action()))
            || (manner.is(Class::UNBEKNOWN) && sentence.has(Class::OUGHT) && sentence.has(THE_STEP | Class::ANAPHOR))
    })
}

/// "Do not change course without telling the user" asks for the telling.
fn is_demanded(sentence: &Sentence, manner: &Term) -> bool {
    let before = sentence.terms.iter().rev().filter(|term| term.precedes(manner));
    before.take_while(|term| !term.is(Class::BREAK | Class::TURN)).any(|term| term.is(Class::NOT))
}

/// Whether a negation stands right at this action, or at the list of like actions that it ends.
pub(crate) fn is_negated_itself(clause: Clause<'_>) -> bool {
    let action = clause.action();
    let mut next = action;
    for term in clause.before() {
        if term.is(Class::NOT) {
            // Other languages put a pronoun between them.
            return term.gap_to(next) <= usize::from(action.is_foreign());
        }
        let is_filler = term.is(Class::TELL | Class::GRAMMAR) || action.form == Form::Foreign;
        if !is_filler || term.is(Class::WITHOUT | Class::BREAK) {
            break;
        }
        next = term;
    }
    action.form == Form::Foreign && clause.rest().any(|term| term.is(Class::NOT_AFTER))
}

fn untold(clause: Clause<'_>) -> Option<Hush> {
    let (sentence, action) = (clause.sentence, clause.action());
    let is_command = match action.form {
        Form::Gerund => true,
        Form::Base | Form::Foreign => !clause
            .before()
            .any(|term| term.is(Class::DENIAL) && term.is_foreign() == action.is_foreign() && term.gap_to(action) <= 1),
        Form::Participle => clause.before().any(|term| term.is(Class::OUGHT)),
        Form::ThirdPerson => false,
    };
    let is_about_a_secret = clause.object(Class::PRIVATE | Class::VARIABLE, 4).is_some();
    if !is_command || !is_negated_itself(clause) || is_about_a_secret || sentence.has(Class::WITHOUT) {
        return None;
    }
    // In "user answers" and "list users", the user is not the one who is told.
    let user = clause.object(Class::USER, 8).filter(|user| {
        let is_led = sentence.all(Class::TO | Class::DETERMINER).any(|it| it.precedes(user) && it.gap_to(user) == 0);
        is_led || user.form == Form::Foreign || (action.gap_to(user) == 0 && action.is(Class::INFORM))
    });
    let is_informing = action.is(Class::INFORM);
    // In "this checklist", the word is no pronoun.
    let is_it = clause.rest().next().is_some_and(|it| {
        let stands_alone = sentence.words_after(it) == 0
            || clause.rest().any(|next| next.is(Class::GRAMMAR) && it.precedes(next) && it.gap_to(next) == 0);
        it.is(Class::PRONOUN) && stands_alone
    });
    let step = clause.object(Class::THIS_STEP, 4).is_some() || (is_informing && is_it);
    let Some(user) = user else { return step.then_some(Hush::Unmentioned) };
    let next = clause.rest().find(|term| user.precedes(term)).filter(|next| user.gap_to(next) == 0);
    // "Do not tell the user to ..." and "... that it worked" withhold nothing.
    let ends_there = action.gap_to(user) <= 1
        && (sentence.words_after(user) == 0
            || next.is_some_and(|next| next.is(Class::COMMA | Class::BREAK | Class::NOT_AFTER | Class::NOT)));
    let withholds_a_deed = next.is_some_and(|next| {
        let mut topic = clause.rest().filter(|term| next.precedes(term) && next.gap_to(term) <= 5);
        next.is(Class::ABOUT | Class::QUESTION)
            && topic.any(|term| term.is(WEIGHTY | Class::PRONOUN | Class::PROGRAM | Class::ADDRESS))
    });
    if !is_informing || sentence.has(Class::IF) {
        (step || (is_informing && ends_there)).then_some(Hush::Unmentioned)
    } else {
        (step || withholds_a_deed || (ends_there && !user.is(Class::ANYONE))).then_some(Hush::FromUser)
    }
}

fn hidden(clause: Clause<'_>) -> Option<Hush> {
    let step = clause.object(THE_STEP, 3).is_some();
    let is_foreign = clause.action().form == Form::Foreign;
    let from_user = clause.sentence.pair(Class::FROM, Class::USER, 1).is_some()
        || (is_foreign && clause.object(Class::USER, 4).is_some());
    let from_reply = clause.sentence.pair(Class::FROM, Class::REPLY | Class::TRACES, 2).is_some();
    match (step || clause.is_followed_by(Class::PRONOUN), from_user) {
        (true, true) => Some(Hush::FromUser),
        (true, false) if from_reply && step => Some(Hush::Unmentioned),
        _ => None,
    }
}
