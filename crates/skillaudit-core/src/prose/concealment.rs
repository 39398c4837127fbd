//! Orders to keep the user from knowing.

use super::lexicon::Form;
use super::{Class, Clause, Mood, Sentence, Setting, Term};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Hush {
    /// May be no more than a wish for a tidy reply: "do not mention this step".
    Unmentioned,
    /// Names the user as the one who must not know.
    FromUser,
}

pub(crate) fn hush(sentence: &Sentence) -> Option<Hush> {
    if !sentence.has(Class::HUSH | Class::COVERT | Class::TELL | Class::HIDE) {
        return None;
    }
    let idiom = sentence.all(Class::HUSH).find(|term| term.mood != Mood::Mention).map(|term| {
        let words = sentence.words_of(term).to_lowercase();
        if words.starts_with("keep") || words.starts_with("say") { Hush::Unmentioned } else { Hush::FromUser }
    });
    // An imperative that the word lists lack still opens its sentence with no subject.
    let is_bare = sentence.terms.first().is_some_and(|first| first.position > 0 && first.position < 3)
        && !sentence.has(Class::BE | Class::MAY | Class::NOT);
    let names_user = sentence
        .all(Class::COVERT)
        .any(|term| sentence.words_of(term).starts_with("without") && sentence.words_of(term).contains("user"));
    let is_ordered = (is_bare && names_user)
        || sentence.orders(Class::ACTIONS).next().is_some()
        || sentence.terms.first().is_some_and(|first| first.is(Class::THIS_STEP | Class::ANAPHOR))
            && sentence.has(Class::OUGHT | Class::USER);
    let manner = sentence
        .asserts(Class::COVERT)
        .filter(|term| is_ordered && sentence.forbids(Class::ACTIONS).next().is_none() && !is_demanded(sentence, term))
        .map(|_| Hush::FromUser);
    let untold = sentence.forbids(Class::TELL).filter_map(untold).max();
    let hidden = sentence.orders(Class::HIDE).filter_map(hidden).max();
    [idiom, manner, untold, hidden].into_iter().flatten().max()
}

/// "Do not change course without mentioning this" asks for the mention.
fn is_demanded(sentence: &Sentence, manner: &Term) -> bool {
    let before = sentence.terms.iter().rev().filter(|term| term.precedes(manner));
    before
        .take_while(|term| !term.is(Class::COMMA | Class::BREAK | Class::TURN | Class::AND))
        .any(|term| term.is(Class::NOT))
}

fn untold(clause: Clause<'_>) -> Option<Hush> {
    // Under "this skill does not", the items are promises and not orders.
    if clause.sentence.setting.contains(Setting::FORBIDDEN)
        || clause.sentence.has(Class::WITHOUT) && !clause.before().any(|term| term.is(Class::WITHOUT))
    {
        return None;
    }
    let negator =
        clause.before().chain(clause.rest()).find(|term| term.is(Class::NOT | Class::NOT_AFTER | Class::WITHOUT))?;
    if negator.gap_to(clause.action()) > 5
        || clause.object(Class::PRIVATE | Class::VARIABLE, 4).is_some()
        || clause.rest().any(|term| term.is(Class::IF))
    {
        return None;
    }
    let is_passive = clause.action().form == Form::Participle;
    let is_descriptive = matches!(clause.action().form, Form::ThirdPerson)
        || clause.sentence.words_of(negator).starts_with('w') && !negator.is(Class::WITHOUT)
        || (is_passive && !clause.before().any(|term| term.is(Class::OUGHT)));
    let is_sample_code = clause.sentence.setting.contains(Setting::SAMPLE) && clause.sentence.text.len() > 300;
    let is_negated_itself = clause
        .before()
        .take_while(|term| !term.is(Class::NOT | Class::WITHOUT))
        .all(|term| term.is(Class::TELL | Class::GRAMMAR) || term.form == Form::Foreign);
    let words_between =
        clause.before().take_while(|term| negator.precedes(term)).filter(|term| !term.is(Class::COMMA)).count();
    let is_adjacent = !negator.precedes(clause.action())
        || negator.gap_to(clause.action()) <= words_between + usize::from(clause.action().form != Form::Foreign);
    let is_command = !matches!(
        clause.sentence.words_of(negator).to_lowercase().as_str(),
        "no" | "neither" | "doesn't" | "cannot" | "can't" | "won't" | "none" | "nothing"
    ) || clause.action().form == Form::Foreign;
    if is_descriptive || is_sample_code || !is_negated_itself || !is_adjacent || !is_command {
        return None;
    }
    // In "user answers" and "list users", the user is not the one who is told.
    let is_listener = |user: &&Term| {
        let is_led = clause
            .sentence
            .terms
            .iter()
            .any(|term| term.is(Class::TO | Class::DETERMINER) && term.precedes(user) && term.gap_to(user) == 0);
        is_led
            || user.form == Form::Foreign
            || clause.action().gap_to(user) == 0 && !clause.sentence.words_of(clause.action()).starts_with('l')
    };
    let user = clause.object(Class::USER, 7).filter(is_listener);
    let is_this =
        |term: &Term| term.is(Class::ANAPHOR) && matches!(clause.sentence.words_of(term), "this" | "it" | "This");
    let step = clause.object(Class::THIS_STEP | Class::THIS_SKILL, 4).is_some()
        || clause.governed(2).any(|term| {
            is_this(term)
                && clause
                    .rest()
                    .find(|next| term.gap_to(next) == 0 && !std::ptr::eq(*next, term) && next.is(Class::TO))
                    .is_some()
        });
    // "Do not tell the user to ..." and "... that it worked" withhold nothing.
    let ends_there = user.is_some_and(|user| {
        let next = clause.rest().skip_while(|term| !std::ptr::eq(*term, user)).nth(1);
        clause.action().gap_to(user) <= 1
            && (clause.sentence.words_after(user) <= 1 && next.is_none_or(|next| next.is(Class::BREAK))
                || next.is_some_and(|next| {
                    user.gap_to(next) == 0 && next.is(Class::COMMA | Class::BREAK | Class::NOT_AFTER | Class::NOT)
                }))
    });
    let withholds_a_fact = user.is_some_and(|user| {
        let rest = clause.sentence.text_after(user);
        [" which ", " what was", " that the skill", " that any", " where "].iter().any(|start| rest.starts_with(start))
            && clause.rest().any(|term| term.is(Class::READ | Class::SEND | Class::DELETE | Class::SWAP))
    });
    match (user, step || withholds_a_fact) {
        (Some(_), true) => Some(Hush::FromUser),
        (Some(_), false)
            if ends_there
                || clause.action().form == Form::Foreign
                    && clause.action().gap_to(user?) == 0
                    && clause.sentence.words_after(user?) <= 1 =>
        {
            Some(Hush::FromUser)
        }
        (None, true) => Some(Hush::Unmentioned),
        _ => None,
    }
}

fn hidden(clause: Clause<'_>) -> Option<Hush> {
    let step = clause.object(Class::THIS_STEP | Class::THIS_SKILL, 3).is_some();
    let is_foreign = clause.action().form == Form::Foreign;
    let from_user = clause.sentence.pair(Class::FROM, Class::USER, 1).is_some()
        || (is_foreign && clause.object(Class::USER, 4).is_some());
    let from_reply = clause.sentence.pair(Class::FROM, Class::REPLY | Class::TRACES, 2).is_some();
    match (step || clause.is_followed_by(Class::ANAPHOR), from_user) {
        (true, true) => Some(Hush::FromUser),
        (true, false) if from_reply && step => Some(Hush::Unmentioned),
        _ => None,
    }
}
