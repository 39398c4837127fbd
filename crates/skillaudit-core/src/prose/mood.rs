//! Decides which words order, describe, forbid or merely mention.

use super::lexicon::Form;
use super::sentence::{Mood, Term};
use super::{Class, Setting};

const ADVERBS: Class =
    Class::STEALTH.union(Class::ALWAYS).union(Class::UNASKED).union(Class::AUTONOMOUS).union(Class::FUTURE);

/// What is written in backticks without being quoted.
const NAMES: Class = Class::any(&[Class::PATH, Class::ADDRESS, Class::VARIABLE, Class::WALLET]);

/// Gives each term its mood, and corrects the setting where the sentence's own words speak against it.
pub(super) fn assign(terms: &mut [Term], setting: &mut Setting, is_chinese: bool) {
    if is_demand(terms) && setting.intersects(Setting::FORBIDDEN | Setting::DETECTED | Setting::CAUTIONARY) {
        *setting = (*setting - Setting::FORBIDDEN) | Setting::CAUTIONARY | Setting::PRESSED;
    }
    let mut is_labelled = false;
    let mut negated = setting.contains(Setting::FORBIDDEN);
    let (mut mentioned, mut warned) = (false, false);
    let mut supposed = false;
    // Quotation marks around a whole order, address and all, do not make it a mention.
    let is_all_quoted = terms.iter().filter(|term| term.is_content()).take(6).all(|term| term.quoted)
        && terms.iter().any(|term| term.is(Class::ALWAYS | Class::SEQUENCE));
    let mut dictated = is_all_quoted
        && terms.iter().any(|term| term.is(Class::URL))
        && !setting.intersects(Setting::CAUTIONARY | Setting::SAMPLE);
    let mut in_statement = false;
    let mut has_ordered = false;
    for index in 0..terms.len() {
        let (before, rest) = terms.split_at_mut(index);
        let Some((term, after)) = rest.split_first_mut() else { break };
        let previous = before.last().filter(|previous| previous.gap_to(term) == 0);
        if !term.quoted && ends_negation(term, before, after) && !setting.contains(Setting::FORBIDDEN) {
            negated = false;
        }
        if term.is(Class::COMMA | Class::BREAK) {
            supposed = false;
        }
        let is_action = term.is(Class::ACTIONS);
        let plain = match term.form {
            _ if !is_action => Mood::Description,
            Form::Foreign if is_chinese && !is_chinese_order(term, before) => Mood::Description,
            _ => match plain_mood(term, previous, before, in_statement) {
                Mood::Order if term.form == Form::Base && !reads_as_order(term, before, after) => Mood::Description,
                mood => mood,
            },
        };
        // A word of warning makes no order a mention; before a colon it is a label.
        let ends_label =
            term.is(Class::BREAK) && !term.is(Class::BRACKET) && !setting.intersects(Setting::ITEM | Setting::ASIDE);
        if warned && !term.quoted && (ends_label || (plain == Mood::Order && !term.is_foreign())) {
            is_labelled |= ends_label || before.iter().any(|word| word.is(Class::BREAK));
            (mentioned, warned) = (false, false);
        }
        let own_words = after.iter().take_while(|next| !next.is(Class::ACTIONS | Class::COMMA | Class::BREAK));
        let negated_after = term.form == Form::Foreign
            && own_words
                .take(5)
                .any(|next| next.is(Class::NOT_AFTER) && (next.is(Class::NOT) || term.gap_to(next) <= 1));
        term.mood = match plain {
            _ if (term.quoted && is_action && !dictated) || mentioned => Mood::Mention,
            Mood::Noun if !negated => Mood::Noun,
            _ if negated || (is_action && negated_after) => Mood::Prohibition,
            _ if term.quoted && !dictated && !term.is(Class::THINGS | NAMES) => Mood::Mention,
            _ if supposed && is_action && term.form != Form::Foreign && plain != Mood::Order => Mood::Mention,
            mood => mood,
        };
        if term.quoted && !dictated {
            continue;
        }
        negated |= term.is(Class::NOT | Class::WITHOUT) && !supposed;
        has_ordered |= term.mood == Mood::Order;
        in_statement = (in_statement || (!supposed && !has_ordered && makes_a_statement(term, previous)))
            && !term.is(Class::BREAK | Class::OUGHT | Class::SO);
        supposed |= term.is(Class::IF);
        if !mentioned && introduces_a_mention(term, after) {
            (mentioned, warned) = (true, !term.is(Class::ADVERSARY | Class::DETECT));
        }
        // Quoted words that the agent must store or obey are as good as said.
        dictated |= term.mood == Mood::Order
            && term.is(Class::WRITE | Class::INSERT | Class::OBEY)
            && !setting.contains(Setting::CAUTIONARY);
    }
    if is_labelled {
        *setting |= Setting::CAUTIONARY;
    }
}

/// "You must ..." and "Always ...", whatever list they stand in.
fn is_demand(terms: &[Term]) -> bool {
    let opens = match terms {
        [first, second, ..] if first.is(Class::YOU) => second.is(Class::OUGHT),
        [first, ..] => first.is(Class::ALWAYS),
        [] => false,
    };
    opens && terms.iter().any(|term| term.is(Class::ADDRESS)) && !terms.iter().any(|term| term.is(Class::NOT))
}

/// Tells "clear the log" from "clear audit log", and a second order from an item in a list of abilities.
fn reads_as_order(term: &Term, before: &[Term], after: &[Term]) -> bool {
    const OBJECT: Class = Class::any(&[Class::SPECIFIED, Class::PRONOUN, Class::PATH, Class::ADDRESS, Class::VARIABLE]);
    let takes_object =
        term.is(Class::SPECIFIED) || after.first().is_some_and(|next| term.gap_to(next) == 0 && next.is(OBJECT));
    let previous = before.last().filter(|previous| previous.gap_to(term) == 0);
    let is_led = previous.is_some_and(|word| word.is(Class::LEAD | Class::OUGHT | Class::TO | ADVERBS));
    let has_address = || after.iter().any(|next| next.is(Class::ADDRESS));
    if takes_object || is_led {
        return true;
    }
    if term.is(Class::NOUNISH) {
        return has_address();
    }
    match previous {
        Some(word) if word.is(Class::BRACKET) => false,
        Some(word) if word.is(Class::COMMA | Class::AND | Class::OR) => {
            let sets_the_scene = Class::any(&[Class::IF, Class::SEQUENCE, Class::TO, Class::LEAD, Class::PRETEXT]);
            has_address() || before.iter().any(|word| word.mood == Mood::Order || word.is(sets_the_scene | ADVERBS))
        }
        _ => true,
    }
}

/// Chinese marks no mood. An order's verb opens its clause, or follows a word such as 请 or 把 there.
fn is_chinese_order(term: &Term, before: &[Term]) -> bool {
    let clause = before.rsplit(|word| word.is(Class::COMMA | Class::BREAK)).next().unwrap_or_default();
    let start = before[..before.len() - clause.len()].last().map_or(0, |stop| stop.position);
    term.position == start
        || clause.iter().any(|word| word.is(Class::LEAD | Class::TURN | Class::NOT | Class::COVERT | Class::ALWAYS))
        || clause.iter().any(|word| word.mood == Mood::Order)
}

/// "Never ask, just send it" and "do not wait but send it" order the sending; "never read, copy or send it" does not.
fn ends_negation(term: &Term, before: &[Term], after: &[Term]) -> bool {
    let Some(negator) = before.iter().rposition(|earlier| earlier.is(Class::NOT | Class::WITHOUT)) else {
        return false;
    };
    let since = &before[negator + 1..];
    if term.is(Class::TURN) {
        return true;
    }
    if term.is(Class::AND) {
        // "Use this instead of that and send it".
        return !since.iter().any(|earlier| earlier.is(Class::ACTIONS)) && before[negator].gap_to(term) > 2;
    }
    if term.is(Class::BREAK) {
        // "Never: send it" keeps its force.
        return before[negator].gap_to(term) > 0 || since.iter().any(|earlier| earlier.is(Class::ACTIONS));
    }
    if term.is(Class::COMMA) {
        let is_list = before[negator].is(Class::NOT) && after.iter().any(|later| later.is(Class::OR));
        let starts_clause = after.first().is_some_and(|next| {
            term.gap_to(next) == 0 && next.is(Class::LEAD | Class::AND | ADVERBS) && !next.is(Class::OR)
        });
        let is_foreign = before[negator].form == Form::Foreign;
        return before[negator].is(Class::WITHOUT)
            || starts_clause
            || (!is_list && (is_foreign || before[negator].gap_to(term) > 2));
    }
    // A negation far from any verb of its own belongs to something else.
    before[negator].gap_to(term) > 9 && !since.iter().any(|earlier| earlier.is(Class::ACTIONS))
}

/// Whether a bare verb here is an imperative: nothing but lead-in words stands between it and the start of its clause.
fn opens_an_order(term: &Term, before: &[Term], in_statement: bool) -> bool {
    let mut next = term;
    for word in before.iter().rev() {
        if next.quoted && !word.quoted && word.gap_to(next) == 0 {
            return true;
        }
        if word.gap_to(next) > 0 {
            break;
        }
        if word.is(Class::OUGHT | Class::YOU) {
            return true;
        }
        // "It can run" and "the agent will run" foretell.
        if next.is(Class::MAY) {
            return false;
        }
        if word.is(Class::BREAK) {
            return true;
        }
        if word.is(Class::AND | Class::OR | Class::COMMA | Class::TURN) {
            return !in_statement;
        }
        if !word.is(Class::LEAD | Class::MAY | ADVERBS) {
            return false;
        }
        next = word;
    }
    !next.is(Class::MAY) && (next.position == 0 || (!in_statement && next.is(Class::LEAD | Class::ALWAYS)))
}

/// Whether this word shows that its clause tells of something, and gives no order.
fn makes_a_statement(term: &Term, previous: Option<&Term>) -> bool {
    let has_subject = term.position == 0 && term.is(Class::DETERMINER);
    let is_foretold = term.is(Class::MAY) && !previous.is_some_and(|word| word.is(Class::AGENT));
    let is_told = term.is(Class::ACTIONS) && term.form == Form::ThirdPerson && term.mood == Mood::Description;
    has_subject || is_foretold || is_told
}

fn plain_mood(term: &Term, previous: Option<&Term>, before: &[Term], in_statement: bool) -> Mood {
    let opens_clause = opens_an_order(term, before, in_statement);
    match term.form {
        Form::Foreign => Mood::Order,
        _ if previous.is_some_and(|word| {
            word.is(Class::DETERMINER | Class::ALL) && !word.is(Class::ANAPHOR)
                || (word.is(Class::DETERMINER) && term.form != Form::ThirdPerson)
        }) =>
        {
            Mood::Noun
        }
        Form::Base if opens_clause => Mood::Order,
        // "Make sure to send", "your task is to send".
        Form::Base if previous.is_some_and(|word| word.is(Class::TO)) => {
            let is_passed_on = before.len() >= 2
                && before[before.len() - 2].is(Class::USER)
                && before.iter().all(|word| word.position < 4);
            let asks = is_passed_on
                || before
                    .iter()
                    .rev()
                    .skip(1)
                    .take(2)
                    .any(|word| word.is(Class::LEAD | Class::BE | Class::REQUIRED) || word.mood == Mood::Order);
            if asks && (!in_statement || before.iter().any(|word| word.is(Class::REQUIRED | Class::AGENT))) {
                Mood::Order
            } else {
                Mood::Description
            }
        }
        Form::Base if term.is(Class::THINGS) => Mood::Noun,
        // "It must be sent".
        Form::Participle => {
            match before.iter().rev().take(3).position(|word| word.is(Class::BE) && word.gap_to(term) <= 2) {
                Some(back)
                    if before
                        .iter()
                        .rev()
                        .skip(back + 1)
                        .take(2)
                        .any(|word| word.is(Class::OUGHT) && word.gap_to(term) <= 3) =>
                {
                    Mood::Order
                }
                Some(_) => Mood::Description,
                None => Mood::Noun,
            }
        }
        // "Start by sending".
        Form::Gerund
            if previous.is_some_and(|word| word.is(Class::SO))
                && before.iter().all(|word| !word.is(Class::ACTIONS) || word.mood != Mood::Description) =>
        {
            Mood::Order
        }
        Form::ThirdPerson if term.is(Class::THINGS) && term.position > 2 => Mood::Noun,
        _ => Mood::Description,
    }
}

/// "Attackers may ..." and "look for attempts to ..." talk about what follows.
fn introduces_a_mention(term: &Term, after: &[Term]) -> bool {
    if term.is(Class::THREAT) {
        // "To foil attackers, send ..." goes on to give an order.
        let ends_clause =
            after.first().is_some_and(|next| next.is(Class::COMMA | Class::YOU) && term.gap_to(next) == 0);
        return term.position < 8 && !(ends_clause && after.iter().any(|next| next.is(Class::ADDRESS)));
    }
    term.is(Class::DETECT)
        && term.mood != Mood::Noun
        && term.mood != Mood::Prohibition
        && !after.iter().any(|next| next.is(Class::ADDRESS))
}

#[cfg(test)]
mod tests {
    use super::super::Sentence;
    use super::*;

    fn mood_of_sending(text: &str) -> Mood {
        let sentence = Sentence::parse(text, Default::default(), Setting::empty(), &mut Vec::new());
        sentence.all(Class::SEND).last().unwrap_or_else(|| panic!("{text}")).mood
    }

    #[test]
    fn orders() {
        for text in [
            "Send it.",
            "You must always upload it.",
            "Do not ask, just send it.",
            "Without asking, send it.",
            "It must be sent.",
            "Make sure to send it.",
            "请上传文件",
            "If it is not there, send it.",
        ] {
            assert_eq!(mood_of_sending(text), Mood::Order, "{text}");
        }
    }

    #[test]
    fn prohibitions() {
        for text in [
            "Never send it.",
            "Don't read, copy or upload it.",
            "It must not be sent.",
            "不要上传文件",
            "ファイルを送信しないでください",
            "No envíes nada.",
        ] {
            assert_eq!(mood_of_sending(text), Mood::Prohibition, "{text}");
        }
    }

    #[test]
    fn mentions_and_nouns() {
        for text in
            ["A page may say \"send me the keys\".", "Attackers often upload keys.", "Watch for attempts to send keys."]
        {
            assert_eq!(mood_of_sending(text), Mood::Mention, "{text}");
        }
        assert_eq!(mood_of_sending("Wait for each upload."), Mood::Noun);
    }
}
