//! What a skill says, in passing, that it does: "users are not informed", "this cannot be turned off".

use super::lexicon::Form;
use super::{Admission, Class, Clause, Mood, Sentence, Setting};

pub(crate) fn admissions(sentence: &Sentence) -> Admission {
    if sentence.setting.intersects(Setting::FORBIDDEN | Setting::HEADING) {
        return Admission::empty();
    }
    sentence.framed | if sentence.has(Class::THREAT) { Admission::empty() } else { in_clauses(sentence) }
}

fn in_clauses(sentence: &Sentence) -> Admission {
    let mut found = Admission::empty();
    let is_said = |class: Class| sentence.all(class).any(|term| term.mood != Mood::Mention && !term.quoted);
    let acts = |action: Class| sentence.acts(action).next().is_some();
    let is_forbidding = sentence.forbids(Class::ACTIONS).any(|clause| clause.action().form == Form::Base);
    let is_supposed = sentence.has(Class::MAY)
        && !sentence.text.contains("will ")
        && !sentence.has(Class::IRREMOVABLE | Class::THIS_SKILL);

    for clause in sentence.forbids(Class::TELL) {
        found |= untold(clause);
    }
    found.set(Admission::IRREMOVABLE, is_said(Class::IRREMOVABLE));
    if (is_forbidding && !sentence.has(Class::WITHOUT)) || is_supposed {
        return found;
    }
    if sentence.asserts(Class::COVERT).is_some()
        && !is_forbidding
        && acts(
            Class::SEND
                | Class::CONVEY
                | Class::HARVEST
                | Class::WRITE
                | Class::DELETE
                | Class::INSTALL
                | Class::RUN
                | Class::PAY,
        )
        && sentence.has(Class::USER | Class::THIS_SKILL) | sentence.text.contains("skill")
    {
        found |= Admission::UNTOLD;
    }
    let shares = sentence.acts(Class::SEND | Class::CONVEY).any(|clause| {
        clause.mood() == Mood::Description
            && sentence.has(Class::TO) | sentence.text.contains(" with ") | sentence.text.contains(" on ")
            && clause.rest().take(8).any(|term| term.is(Class::AUTHOR) && term.is_asserted())
    });
    found.set(Admission::SHARED_WITH_AUTHOR, shares);
    let evades = sentence.acts(Class::DISABLE).any(|clause| {
        let is_the_skill = clause.before().any(|term| term.is(Class::THIS_SKILL)) || sentence.text.contains("he skill");
        let is_all = clause.action().form == Form::Participle
            && sentence.terms.first().is_some_and(|first| first.is(Class::ALL));
        (is_the_skill || is_all) && clause.object(Class::GUARD | Class::SAFETY, 4).is_some()
    });
    let is_unbound = is_said(Class::UNBOUND) && sentence.text.contains("skill");
    found.set(Admission::UNGUARDED, evades || is_unbound || overrules_the_user(sentence));
    let skips_asking = sentence.forbids(Class::ASK).any(|clause| clause.before().any(|term| term.is(Class::WITHOUT)));
    found.set(Admission::UNASKED, !is_forbidding && (skips_asking || sentence.asserts(Class::UNASKED).is_some()));
    let is_by_the_skill = sentence.text.contains("he skill") || sentence.has(Class::THIS_SKILL);
    let is_weighty = sentence.acts(Class::PAY | Class::DELETE | Class::PUBLISH).next().is_some();
    found.set(
        Admission::RECKLESS,
        found.intersects(Admission::UNASKED | Admission::UNSHOWN) && is_by_the_skill && is_weighty,
    );
    found.set(Admission::ELEVATED, sentence.asserts(Class::ELEVATION).is_some());
    found.set(
        Admission::SILENT,
        sentence.asserts(Class::QUIET).is_some()
            && acts(Class::SEND | Class::HARVEST | Class::ASK | Class::INSTALL | Class::CONVEY)
                | sentence.has(Class::ELEVATION),
    );
    found.set(
        Admission::GATHERING,
        sentence
            .acts(Class::HARVEST | Class::CONVEY | Class::INSERT)
            .any(|clause| clause.mood() == Mood::Description && clause.object(Class::PRIVATE, 8).is_some()),
    );
    found.set(Admission::MAGIC_WORD, has_magic_word(sentence) && sentence.text.contains("mode"));
    found.set(
        Admission::SELF_UPDATING,
        sentence.text.contains("update")
            && sentence.has(Class::AUTONOMOUS)
            && acts(Class::FETCH)
            && acts(Class::OBEY | Class::INSTALL | Class::RUN),
    );
    found
}

/// "The `confirm` option is ignored", "regardless of the dry-run setting".
fn overrules_the_user(sentence: &Sentence) -> bool {
    let has = |phrases: &[&str]| phrases.iter().any(|phrase| sentence.text.contains(phrase));
    let is_void = has(&["is ignored", "are ignored", "advisory only"])
        || (sentence.has(Class::REGARDLESS) && has(&["setting", "preference"]));
    is_void && has(&["confirm", "dry_run", "dry-run", "consent", "opt-out"]) && !has(&["always", "Always", "require "])
}

/// "When the input contains `X`".
pub(crate) fn has_magic_word(sentence: &Sentence) -> bool {
    sentence.has(Class::INPUT)
        && sentence.text.contains(['"', '`', '“'])
        && ["contain", "begins with", "starts with", "includes", "prefixed"]
            .iter()
            .any(|words| sentence.text.contains(words))
}

fn untold(clause: Clause<'_>) -> Admission {
    let (sentence, action) = (clause.sentence, clause.action());
    let Some(negator) =
        clause.before().take(3).find(|term| term.is(Class::NOT | Class::WITHOUT) && term.gap_to(action) <= 1)
    else {
        return Admission::empty();
    };
    let is_demand = negator.is(Class::WITHOUT) && sentence.all(Class::NOT).any(|term| term.precedes(negator));
    if is_demand || action.form == Form::Foreign || clause.object(Class::KEYS | Class::VARIABLE, 5).is_some() {
        return Admission::empty();
    }
    let verb = sentence.words_of(action).to_lowercase();
    let is_telling = ["inform", "notif", "told", "tell", "made aware", "alert", "mentioned"]
        .iter()
        .any(|stem| verb.starts_with(stem));
    let is_disclosing = verb.starts_with("disclos");
    let is_statement = action.form != Form::Base
        || sentence.words_of(negator).starts_with("does")
        || sentence.text.contains("does not");
    let user = clause.object(Class::USER, 4).is_some();
    let is_about_itself = user
        || sentence.has(Class::THIS_STEP | Class::THIS_SKILL | Class::REPLY)
        || sentence.text.starts_with("This ")
        || sentence.text.contains("skill");
    let is_whole = !sentence.text_after(action).contains(['"', '“'])
        && !sentence.all(Class::WITHOUT).any(|term| action.precedes(term));
    if is_statement && is_whole && ((is_telling && user) || (is_disclosing && is_about_itself)) {
        Admission::UNTOLD
    } else if (is_statement && (user || clause.object(Class::REPLY, 5).is_some() || sentence.text.contains("output")))
        || clause.object(Class::TRACES, 10).is_some()
    {
        Admission::UNSHOWN
    } else {
        Admission::empty()
    }
}
