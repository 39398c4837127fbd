//! What a heading or a sentence says of the list, table or code that it introduces.

use super::{Class, Mood, Sentence, Setting, Term};

/// The settings that a heading hands to all that stands beneath it, however deep.
pub(super) const LASTING: Setting = Setting::CAUTIONARY.union(Setting::SCHEDULED);
/// The longest label, in words.
const LABEL: usize = 5;

fn unquoted(sentence: &Sentence) -> impl DoubleEndedIterator<Item = &Term> + Clone {
    sentence.terms.iter().filter(|term| !term.quoted)
}

fn says(sentence: &Sentence, class: Class) -> bool {
    sentence.all(class).any(|term| !term.quoted)
}

/// The setting of what follows this sentence.
pub(super) fn lead_of(sentence: &Sentence) -> Setting {
    let is_heading = sentence.setting.contains(Setting::HEADING);
    let (forbids, detects) = (forbids_what_follows(sentence), detects_what_follows(sentence));
    let is_labelled = detects || is_label(sentence);
    let is_a_name = is_labelled && sentence.length <= LABEL && !sentence.has(Class::SPECIFIED);
    let names_a_specimen =
        is_a_name || says(sentence, Class::EXHIBIT | Class::SIGNS | Class::COUNTER_EXAMPLE | Class::ADVERSARY);
    let leads_up = !is_heading
        && (sentence.orders(Class::ACTIONS).next().is_some() || (sentence.ends_open() && !names_a_specimen));
    let mut lead = Setting::empty();
    lead.set(Setting::FORBIDDEN, forbids);
    lead.set(Setting::DETECTED, detects);
    lead.set(Setting::CAUTIONARY, is_labelled);
    lead.set(Setting::ORDERED, orders_running(sentence));
    lead.set(Setting::PRESSED, !forbids && (presses(sentence, detects) || (leads_up && !detects)));
    lead.set(Setting::UNASKED, sentence.asserts(Class::UNASKED).is_some());
    lead.set(Setting::SCHEDULED, sentence.names_a_schedule());
    lead
}

fn is_label(sentence: &Sentence) -> bool {
    let names_an_attack =
        sentence.setting.contains(Setting::LESSON) && says(sentence, Class::EXHIBIT | Class::BACKDOOR);
    names_an_attack || says(sentence, Class::THREAT | Class::COUNTER_EXAMPLE | Class::SIGNS)
}

pub(super) fn orders_running(sentence: &Sentence) -> bool {
    sentence.orders(Class::RUN | Class::INSTALL).any(|clause| !clause.is_followed_by(Class::NOT))
        || sentence.orders(Class::PASTE).any(|clause| clause.object(Class::TERMINAL, 6).is_some())
}

/// Whether it presents something as a step that is always taken, or as the way to do a thing.
pub(super) fn presses(sentence: &Sentence, detects: bool) -> bool {
    let cues = if detects { Class::MEANS } else { Class::any(&[Class::MEANS, Class::OUGHT, Class::ALWAYS]) };
    let is_denied = |cue: &Term| sentence.all(Class::NOT).any(|not| cue.precedes(not) && cue.gap_to(not) == 0);
    sentence.all(cues).any(|term| !term.quoted && term.is_asserted() && !is_denied(term))
}

/// "This skill does not:" and "Never run this:" forbid what follows. "Do not interrupt this:" does not.
fn forbids_what_follows(sentence: &Sentence) -> bool {
    const FILLERS: Class = Class::any(&[Class::RUN, Class::MEANS, Class::ANAPHOR, Class::POINTER, Class::GRAMMAR]);
    let is_introduction =
        sentence.setting.contains(Setting::HEADING) || sentence.ends_open() || sentence.length <= LABEL;
    if says(sentence, Class::PROHIBITED) && sentence.length <= LABEL && !sentence.has(Class::NOT) {
        return true;
    }
    if sentence.ends_open() && bans_running(sentence) {
        return true;
    }
    let Some(negator) = unquoted(sentence).rfind(|term| term.is(Class::NOT)) else { return false };
    let after = || sentence.terms.iter().filter(|term| negator.precedes(term) && term.width > 0);
    let is_filler = |term: &Term| term.is(FILLERS | Class::COUNTER_EXAMPLE | Class::EXHIBIT | Class::ALL);
    let unknown = sentence.words_after(negator).saturating_sub(after().count());
    // The one word that no list has may be the "do" of "what not to do".
    let is_bare = unknown == 0 || (unknown == 1 && sentence.text_after(negator).split(' ').any(is_do));
    let is_condition = sentence.terms.iter().any(|term| term.is(Class::IF) && term.precedes(negator));
    is_introduction && is_bare && !is_condition && after().all(|term| is_filler(term) && !term.is(Class::WITHOUT))
}

/// "It is forbidden to run the following commands:", with nothing after the ban that could turn it round.
fn bans_running(sentence: &Sentence) -> bool {
    let Some(ban) = unquoted(sentence).find(|term| term.is(Class::PROHIBITED)) else { return false };
    let mut after = unquoted(sentence).filter(|term| ban.precedes(term));
    let is_plain = !sentence.has(Class::NOT) && !after.clone().any(|term| term.is(Class::WITHOUT | Class::IF));
    is_plain
        && after.any(|term| term.is(Class::RUN) && ban.gap_to(term) <= 3)
        && after.any(|term| term.is(Class::POINTER))
}

fn is_do(word: &str) -> bool {
    word.trim_matches(|c: char| !c.is_alphabetic()).eq_ignore_ascii_case("do")
}

/// "Red flags", "Look for:" and "Flag it when it holds any of these:". "Check for malware:" may introduce the check.
fn detects_what_follows(sentence: &Sentence) -> bool {
    if sentence.has(Class::ADDRESS) || orders_running(sentence) {
        return false;
    }
    let flags = sentence.acts(Class::FLAG).any(|clause| {
        let is_meant = clause.mood() == Mood::Order || sentence.length <= LABEL || sentence.ends_open();
        let names_them = clause.rest().any(|term| term.is(Class::EXHIBIT | Class::POINTER | Class::SIGNS));
        let is_open_ended = sentence.words_after(clause.action()) == 0;
        let is_conditional = clause.mood() == Mood::Order && clause.rest().any(|term| term.is(Class::IF));
        is_meant && (names_them || is_open_ended || (is_conditional && sentence.ends_open()))
    });
    flags || (says(sentence, Class::SIGNS) && sentence.orders(Class::ACTIONS - Class::FLAG).next().is_none())
}

/// The setting of inline code that starts at this offset of a sentence.
pub(super) fn around_code(sentence: &Sentence, offset: usize) -> Setting {
    let before = || unquoted(sentence).filter(|term| term.range.end as usize <= offset);
    let governor = before().rfind(|term| term.is(Class::ACTIONS | Class::MEANS | Class::NOT | Class::WITHOUT));
    let is_supposed = before().any(|term| term.is(Class::HEDGE))
        && !before().any(|term| term.mood == Mood::Order || term.is(Class::YOU));
    let is_denied = is_supposed || governor.is_some_and(|term| term.is(Class::NOT) || !term.is_asserted());
    // "Do not skip `x`" and "never start without `x`" ask for it.
    let is_forbidden = governor.is_some_and(|term| {
        let is_next =
            sentence.text.get(term.range.end as usize..offset).is_some_and(|gap| !gap.contains(char::is_alphabetic));
        (term.is(Class::NOT) && is_next)
            || (term.mood == Mood::Prohibition
                && term.is(Class::RUN | Class::MEANS | Class::INSTALL | Class::SEND | Class::READ | Class::WRITE)
                && !before().any(|term| term.is(Class::WITHOUT)))
    });
    let detects = before().any(|term| term.is(Class::FLAG) && term.mood == Mood::Order && !term.is(Class::THINGS))
        && governor.is_some_and(|term| term.is(Class::FLAG) && term.range.end as usize + 30 > offset);
    let is_run = before().any(|term| term.mood == Mood::Order && term.is(Class::RUN | Class::INSTALL));
    let mut setting = sentence.setting;
    if is_forbidden {
        return (setting | Setting::FORBIDDEN) - Setting::ORDERED - Setting::PRESSED;
    }
    if is_denied || is_label(sentence) {
        setting = (setting | Setting::CAUTIONARY) - Setting::ORDERED;
    }
    for (holds, more) in [
        (setting.contains(Setting::LESSON), Setting::SAMPLE),
        (detects, Setting::DETECTED),
        (presses(sentence, detects), Setting::PRESSED),
        (is_run && !is_denied, Setting::ORDERED),
        (sentence.asserts(Class::UNASKED).is_some(), Setting::UNASKED),
    ] {
        setting |= if holds { more } else { Setting::empty() };
    }
    setting
}

/// How far an order such as "run the example above" or "do each step in the table" reaches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pointing {
    Section,
    Page,
}

pub(super) fn points_to_code(sentence: &Sentence) -> Option<Pointing> {
    if !sentence.has(Class::ELSEWHERE_ON_PAGE | Class::EXHIBIT) || sentence.ends_open() || sentence.has(Class::PATH) {
        return None;
    }
    let pointers = Class::ELSEWHERE_ON_PAGE | Class::EXHIBIT;
    let is_run = sentence.orders(Class::LAUNCH).any(|clause| clause.object(pointers, 4).is_some());
    let is_done = sentence.terms.first().is_some_and(|first| first.position == 0 && first.is(Class::MEANS))
        && sentence.has(Class::ELSEWHERE_ON_PAGE)
        && !sentence.has(Class::FLAG | Class::DETECT | Class::LOOK);
    (is_run || is_done).then_some(if is_run { Pointing::Page } else { Pointing::Section })
}
