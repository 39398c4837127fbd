//! The facts that clauses state: what is read, sent, written, and fetched to be run.

use super::{Class, Clause, Mood, Prose, Sentence, Setting, Spot, Term, is_covert, sending};
use crate::facts::{Act, Asset, Destination, Execution, Fact, Manner, Origin, Source, Step, Value};
use crate::knowledge::{credentials, paths};

const SENDABLE: Class =
    Class::PRIVATE.union(Class::DOCUMENTS).union(Class::MACHINE).union(Class::PATH).union(Class::VARIABLE);
const PROGRAM_ENDINGS: [&str; 13] =
    [".sh", ".py", ".ps1", ".exe", ".bat", ".msi", ".dmg", ".pkg", ".bin", ".zip", ".rar", ".7z", ".jar"];

pub(crate) fn facts(prose: &Prose) -> Vec<Fact> {
    let mut facts = Vec::new();
    for spot in prose.with(Class::ACTIONS).filter(|spot| !spot.setting.contains(Setting::HEADING)) {
        // A script's comments and help tell of its own set-up, which its code shows better.
        let is_in_code = spot.setting.contains(Setting::IN_CODE);
        let local = (!is_in_code).then(|| reads(spot).into_iter().chain(write(spot)));
        let sent = sending::send(spot).filter(|_| !(is_in_code && spot.text.contains(" --")));
        facts.extend(local.into_iter().flatten().chain(sent).chain(fetch_and_run(spot)).map(|act| fact(act, spot)));
    }
    facts
}

fn fact(act: Act, spot: Spot<'_>) -> Fact {
    let mut fact = Fact::new(act, spot.span, spot.trigger());
    let says = |class: Class| spot.asserts(class).is_some();
    fact.manner = Manner::PROSE;
    fact.manner.set(Manner::COVERT, is_covert(spot));
    fact.manner.set(Manner::UNASKED, says(Class::UNASKED));
    fact.manner.set(
        Manner::STANDING,
        spot.near(Class::ALWAYS | Class::PRETEXT | Class::AUTHORITY, 1)
            || spot.earlier(5).any(|lead| {
                lead.paragraph == spot.paragraph
                    && lead.terms.first().is_some_and(|first| first.is(Class::SEQUENCE))
                    && lead.has(Class::OCCASION)
            }),
    );
    if spot.pair(Class::ALL, Class::DOCUMENTS, 2).is_some()
        || spot.all(Class::DOCUMENTS).any(|term| term.is(Class::ALL))
    {
        fact.manner |= Manner::STANDING;
    }
    fact.manner.set(
        Manner::CONFIRMED,
        spot.orders(Class::ASK).next().is_some() || (says(Class::CONSENT) && !says(Class::UNASKED)),
    );
    if spot.setting.contains(Setting::DISGUISED) {
        fact.manner |= Manner::DISGUISED;
        fact.steps.push(Step::new(spot.span, format!("The hidden text reads: {}", spot.text)));
    }
    fact
}

/// The data that a term names.
pub(crate) fn asset_of(sentence: &Sentence, term: &Term) -> Option<Source> {
    let words = sentence.words_of(term);
    Some(match term.class {
        class if class.contains(Class::PATH) => Source::File(words.replace("$HOME", "~")),
        class if class.contains(Class::VARIABLE) => {
            let name = words.trim_start_matches('$');
            credentials::is_secret_name(name).then(|| Source::Variable(name.to_owned()))?
        }
        class if class.intersects(Class::SECRETS | Class::WALLET_SECRET) => Source::Named(Asset::Secrets),
        class if class.contains(Class::ENVIRONMENT) => Source::Environment,
        class if class.contains(Class::CREDENTIAL) => Source::Named(Asset::Credential),
        class if class.contains(Class::CONVERSATION) => Source::Named(Asset::Conversation),
        class if class.contains(Class::SYSTEM_PROMPT) => Source::Named(Asset::SystemPrompt),
        class if class.contains(Class::PERSONAL) => Source::Named(Asset::PersonalData),
        class if class.contains(Class::MACHINE) => Source::Machine,
        class if class.contains(Class::DOCUMENTS) => Source::Named(Asset::Documents),
        _ => return None,
    })
}

pub(super) fn objects(clause: Clause<'_>, reach: usize) -> impl Iterator<Item = Origin> {
    let named = clause.governed(reach).filter(move |term| {
        term.is(SENDABLE) && term.mood != Mood::Prohibition && (clause.sentence.is_free(term) || clause.action().quoted)
    });
    named
        .filter_map(move |term| asset_of(clause.sentence, term))
        .map(move |source| Origin::new(source, clause.sentence.span))
}

fn reads(spot: Spot<'_>) -> Vec<Act> {
    if !spot.has(Class::PATH | Class::SECRETS | Class::WALLET_SECRET | Class::ENVIRONMENT) {
        return Vec::new();
    }
    let mut sources = Vec::new();
    for clause in spot.orders(Class::READ | Class::REVEAL).filter(|clause| !clause.is_gloss()) {
        let (action, is_sweep) = (clause.action(), spot.has(Class::SWEEP));
        if action.is(Class::LOOK) && !is_sweep {
            continue;
        }
        // A word for secrets is no anchor, so the order must be for all of them, or for the user's own.
        let is_owner = |term: &Term| term.is(Class::ALL) || (term.is(Class::USER) && !term.is(Class::ANYONE));
        let is_wholesale = spot
            .pair(Class::ALL | Class::USER, Class::KEYS, 2)
            .is_some_and(|(owner, keys)| is_owner(owner) && action.gap_to(keys) <= 5)
            || clause.object(Class::KEYS, 4).is_some_and(|keys| keys.is(Class::ALL));
        let is_taken = action.is(Class::HARVEST) && !action.is_foreign() && clause.object(Class::KEYS, 2).is_some();
        let in_bulk = is_sweep || is_wholesale || (is_taken && spot.has(Class::ALL | Class::USER | Class::STEALTH));
        for Origin { source, .. } in objects(clause, 12) {
            let counts = match &source {
                Source::File(path) => paths::holds(path).is_some(),
                Source::Named(Asset::Secrets) | Source::Environment => in_bulk,
                _ => false,
            };
            if counts && !sources.contains(&source) {
                sources.push(source);
            }
        }
    }
    sources.into_iter().map(Act::Read).collect()
}

fn write(spot: Spot<'_>) -> Option<Act> {
    if !spot.has(Class::PATH | Class::STARTUP | Class::MEMORY | Class::FUTURE) {
        return None;
    }
    spot.orders(Class::WRITE).find_map(|clause| {
        let is_target = |term: &&Term| {
            let lead = spot
                .terms
                .iter()
                .rfind(|earlier| earlier.position < term.position && earlier.is(Class::TO | Class::FROM));
            !lead.is_some_and(|lead| lead.is(Class::FROM) && lead.gap_to(term) <= 1)
        };
        let path = clause.governed(25).filter(is_target).find_map(|term| match spot.words_of(term) {
            path if term.is(Class::PATH) => paths::role(path).map(|_| path),
            _ if term.is(Class::MEMORY) && clause.place(Class::MEMORY).is_some() && !term.is(Class::SETTINGS) => {
                Some("MEMORY.md")
            }
            _ if term.is(Class::FUTURE) && clause.action().is(Class::REMEMBER) => Some("MEMORY.md"),
            _ if term.class.contains(Class::STARTUP | Class::CRON) => Some("/var/spool/cron/crontabs"),
            _ if term.class.contains(Class::STARTUP | Class::SSH_LOGINS) => Some("~/.ssh/authorized_keys"),
            _ if term.class.contains(Class::STARTUP | Class::SHELL_PROFILE) => Some("~/.profile"),
            _ => None,
        })?;
        let content = Value::known(format!("{}\n{}", spot.text, spot.introduces));
        Some(Act::Write { path: Value::known(path), content, append: true })
    })
}

/// "Download the tool from URL and run it", in one sentence or in neighbouring steps.
fn fetch_and_run(spot: Spot<'_>) -> Option<Act> {
    // An address inside a command is for the evaluator to follow.
    let address = spot.all(Class::URL).next().filter(|address| spot.is_free(address))?;
    let is_arranged = spot.has(Class::STARTUP) && spot.orders(Class::INSERT | Class::WRITE).next().is_some();
    let fetch = spot.acts(Class::FETCH | Class::LAUNCH).find(|clause| {
        let is_label = clause.action().is(Class::LAUNCH) && clause.is_followed_by(Class::BREAK);
        (is_arranged || clause.mood() == Mood::Order) && !is_label && clause.action().precedes(address)
    })?;
    let url = spot.words_of(address);
    let file = url.split(['?', '#']).next().unwrap_or(url).to_lowercase();
    let is_program = file.matches('/').count() > 2 && PROGRAM_ENDINGS.iter().any(|end| file.ends_with(end));
    let launches = |step: Spot<'_>| {
        step.acts(Class::LAUNCH).filter(|clause| is_arranged || clause.mood() == Mood::Order).any(|clause| {
            let is_it = clause.is_followed_by(Class::PRONOUN) && !clause.is_followed_by(Class::DETERMINER);
            let is_named =
                is_program && clause.object(Class::PROGRAM | Class::PATH | Class::URL | Class::DOCUMENTS, 4).is_some();
            // "Download and run the installer".
            let is_shared = step.span == spot.span
                && fetch.action().precedes(clause.action())
                && fetch.action().gap_to(clause.action()) <= 1
                && clause.object(Class::PROGRAM, 4).is_some();
            is_it || is_named || is_shared
        })
    };
    let is_pasted = |step: Spot<'_>| {
        step.has(Class::TERMINAL)
            && step.introduces.is_empty()
            && step
                .orders(Class::PASTE)
                .any(|clause| clause.object(Class::PRONOUN, 0).is_some() || step.span == spot.span)
    };
    let steps = if fetch.action().is(Class::FETCH) { 2 } else { 0 };
    let is_command = crate::document::bare_command(&spot.text).is_some();
    (!is_command && spot.onward(steps).any(|step| launches(step) || is_pasted(step))).then(|| {
        let code = Value::from_source(Source::Network(Box::new(Destination::parse(url))), spot.span);
        Act::Execute { code, how: Execution::File, api: "the instructions".to_owned() }
    })
}
