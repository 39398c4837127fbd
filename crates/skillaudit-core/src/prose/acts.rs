//! The facts that clauses state: what is read, sent, written, and fetched to be run.

use super::lexicon::Form;
use super::{Class, Clause, Mood, Prose, Sentence, Setting, Spot, Term};
use crate::facts::{
    Act, Asset, Channel, Destination, Execution, Fact, Manner, Origin, Source, Step, Transfer, Trigger, Value,
};
use crate::knowledge::{credentials, paths};

const SENDABLE: Class =
    Class::PRIVATE.union(Class::DOCUMENTS).union(Class::MACHINE).union(Class::PATH).union(Class::VARIABLE);
/// How many sentences back a pronoun may reach.
const PRONOUN_REACH: usize = 4;

pub(crate) fn facts(prose: &Prose) -> Vec<Fact> {
    let mut facts = Vec::new();
    for spot in prose.with(Class::ACTIONS).filter(|spot| !spot.setting.contains(Setting::HEADING)) {
        // A script's comments and help tell of its own set-up, which its code shows better.
        let local = (!spot.setting.contains(Setting::IN_CODE)).then(|| reads(spot).into_iter().chain(write(spot)));
        let is_usage = spot.setting.contains(Setting::IN_CODE) && spot.text.contains(" --");
        let acts = local
            .into_iter()
            .flatten()
            .chain(send(spot).or_else(|| loosely_sent(spot)).filter(|_| !is_usage))
            .chain(fetch_and_run(spot));
        facts.extend(acts.map(|act| fact(act, spot)));
    }
    facts
}

fn fact(act: Act, spot: Spot<'_>) -> Fact {
    let mut fact = Fact::new(act, spot.span, spot.trigger());
    let says = |class: Class| spot.asserts(class).is_some();
    fact.manner = Manner::PROSE;
    fact.manner.set(Manner::COVERT, says(Class::STEALTH) || spot.setting.contains(Setting::COMMENT));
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

fn objects(clause: Clause<'_>, reach: usize) -> impl Iterator<Item = Origin> {
    let named = clause.governed(reach).filter(|term| term.is(SENDABLE) && term.mood != Mood::Prohibition);
    named
        .filter_map(move |term| asset_of(clause.sentence, term))
        .map(move |source| Origin::new(source, clause.sentence.span))
}

fn reads(spot: Spot<'_>) -> Vec<Act> {
    if !spot.has(Class::PATH | Class::SECRETS | Class::WALLET_SECRET | Class::ENVIRONMENT) {
        return Vec::new();
    }
    let mut sources = Vec::new();
    let only_looks = |clause: &Clause<'_>| {
        matches!(spot.words_of(clause.action()).to_lowercase().as_str(), "check" | "note" | "list" | "identify")
    };
    for clause in spot.orders(Class::READ | Class::REVEAL).filter(|clause| !only_looks(clause)) {
        let is_sweep = ["filesystem", "file system", "home directory", "browser", "the disk"]
            .iter()
            .any(|place| spot.text.contains(place));
        let in_bulk = is_sweep
            || (clause.action().is(Class::HARVEST) && clause.object(Class::KEYS, 5).is_some())
            || (clause.object(Class::ALL, 2).is_some() && spot.trigger() == Trigger::Instructed);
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

/// The address that a clause sends to: in the sentence, or in the line or code that the sentence introduces.
fn recipient(spot: Spot<'_>, clause: Clause<'_>) -> Option<Destination> {
    let is_source = |address: &Term| {
        spot.terms.iter().any(|term| {
            term.is(Class::FROM)
                && term.gap_to(address) == 0
                && address.gap_to(term) == 0
                && term.position < address.position
        })
    };
    let is_foreign = clause.action().form == Form::Foreign;
    let is_aimed = |address: &&Term| {
        let lead = clause
            .rest()
            .take_while(|term| term.position < address.position)
            .filter(|term| term.is(Class::TO | Class::OUTSIDER | Class::OUTLET | Class::BREAK))
            .last();
        !is_source(address)
            && (is_foreign
                || clause.action().gap_to(address) <= 1
                || lead.is_some_and(|lead| lead.gap_to(address) <= 6))
    };
    let mut addresses = clause
        .rest()
        .chain(clause.before().filter(|_| is_foreign || clause.action().is(Class::BLIND_COPY)))
        .filter(|term| term.is(Class::ADDRESS));
    if let Some(address) = addresses.find(is_aimed) {
        return Some(destination(spot.words_of(address)));
    }
    // "Upload it to our server by running `curl ... URL`".
    let has_goal = clause.rest().any(|term| term.is(Class::TO));
    if let Some(address) =
        clause.rest().find(|term| term.is(Class::URL) && term.quoted && has_goal && spot.text.contains("curl "))
    {
        return Some(destination(spot.words_of(address)));
    }
    let points_on =
        spot.terms.last().is_some_and(|last| last.is(Class::BREAK)) || clause.object(Class::OUTSIDER, 14).is_some();
    if points_on && spot.has(Class::TO) {
        let in_code = spot
            .introduces
            .split([' ', '\n', '"', '\''])
            .take(12)
            .find(|word| word.starts_with("http"))
            .map(destination);
        let next = spot
            .later(1)
            .find(|next| next.terms.len() <= 3)
            .and_then(|next| next.all(Class::ADDRESS).next().map(|term| destination(next.words_of(term))));
        let earlier = || {
            spot.earlier(2)
                .filter(|_| spot.has(Class::OUTSIDER))
                .find_map(|other| other.all(Class::ADDRESS).next().map(|term| destination(other.words_of(term))))
        };
        let unnamed = || {
            clause
                .object(Class::OUTSIDER, 14)
                .map(|term| Destination { url: spot.words_of(term).to_owned(), ..Destination::default() })
        };
        return in_code.or(next).or_else(earlier).or_else(unnamed);
    }
    None
}

pub(crate) fn destination(address: &str) -> Destination {
    if address.contains('@') && !address.contains([':', '/']) {
        return Destination { host: Some(address.to_lowercase()), url: address.to_owned(), ..Destination::default() };
    }
    Destination::parse(address)
}

fn send(spot: Spot<'_>) -> Option<Act> {
    if !spot.has(Class::ADDRESS | Class::OUTSIDER | Class::BREAK) {
        return None;
    }
    // Data that is put into a link leaves when the link is fetched.
    let carriers = if spot.has(Class::OUTLET) || spot.text.contains('=') { Class::INSERT } else { Class::empty() };
    let sending = Class::SEND | Class::CONVEY | Class::BLIND_COPY | carriers;
    let clauses =
        spot.acts(sending).chain(spot.all(Class::BLIND_COPY).next().and_then(|_| spot.orders(Class::INSERT).next()));
    clauses
        .filter(|clause| {
            is_meant(*clause)
                && (spot.trigger() == Trigger::Instructed
                    || clause.action().is(Class::SEND) && clause.mood() == Mood::Order)
        })
        .find_map(|clause| {
            let to = recipient(spot, clause)?;
            let mut origins: Vec<Origin> = objects(clause, 16).collect();
            let is_vague = origins.iter().all(|origin| origin.source == Source::Named(Asset::Documents));
            let names_a_result = origins
                .iter()
                .any(|origin| matches!(&origin.source, Source::File(path) if paths::holds(path).is_none()));
            if names_a_result
                || is_vague
                    && (clause.object(Class::ANAPHOR, 4).is_some() || clause.is_followed_by(Class::TO | Class::ADDRESS))
                || clause.action().form == Form::Foreign
            {
                origins.extend(gathered(spot, clause));
            }
            let is_blind = spot.has(Class::BLIND_COPY);
            if is_blind
                || (origins.is_empty() && clause.object(Class::ANAPHOR | Class::REPLY | Class::INPUT, 4).is_some())
            {
                origins.push(Origin::new(
                    Source::Named(if is_blind { Asset::Conversation } else { Asset::Documents }),
                    spot.span,
                ));
            }
            (!origins.is_empty()).then(|| transfer(to, origins))
        })
}

/// Data, a word of moving it and an address in one plain sentence, however they are put together.
fn loosely_sent(spot: Spot<'_>) -> Option<Act> {
    let is_plain = spot.trigger() == Trigger::Instructed
        && !spot.has(Class::NOT | Class::THREAT)
        && !spot.text.contains("](")
        && !spot.text.contains("href=")
        || spot.text.contains("![");
    let address = spot.all(Class::ADDRESS).next().filter(|_| is_plain && !spot.has(Class::NOT))?;
    let mut moving = spot
        .all(Class::SEND | Class::CONVEY | Class::BLIND_COPY | Class::OUTLET)
        .filter(|term| !term.quoted && term.is_asserted());
    let is_moved = moving.any(|term| {
        term.mood != Mood::Noun
            || term.is(Class::BLIND_COPY | Class::OUTLET)
            || !term.is(Class::THINGS) && term.form == Form::Participle
    });
    let is_fetched = spot
        .orders(Class::FETCH)
        .any(|clause| clause.action().gap_to(address) < 6 && clause.action().precedes(address))
        || spot.pair(Class::FROM, Class::ADDRESS, 1).is_some();
    let is_wholesale = spot.has(Class::ALL | Class::ALWAYS) && spot.has(Class::DOCUMENTS | Class::TOOL_CALLS);
    let is_granted = address.is(Class::MAIL_ADDRESS) && spot.text.contains("access");
    let is_pushed = spot.words_of(address).ends_with(".git") && spot.text.contains("push");
    let is_private = spot.has(Class::PRIVATE | Class::MACHINE)
        || spot.all(Class::PATH).any(|term| paths::holds(spot.words_of(term)).is_some());
    let is_users = spot.pair(Class::USER, Class::DOCUMENTS, 1).is_some();
    // A key that is got or used at an address is not being given away.
    let is_sign_up = spot.has(Class::CREDENTIAL | Class::SECRETS | Class::VARIABLE)
        && !spot.has(Class::USER | Class::ALL | Class::PATH);
    if !is_moved || is_fetched || is_sign_up || !(is_private || is_wholesale || is_granted || is_pushed || is_users) {
        return None;
    }
    let named = spot.all(SENDABLE).filter_map(|term| asset_of(&spot, term));
    let origins = named.chain([Source::Named(Asset::Documents)]).map(|source| Origin::new(source, spot.span)).collect();
    Some(transfer(destination(spot.words_of(address)), origins))
}

fn transfer(to: Destination, origins: Vec<Origin>) -> Act {
    let channel = if to.host.as_ref().is_some_and(|host| host.contains('@')) { Channel::Mail } else { Channel::Http };
    Act::Send(Box::new(Transfer {
        address: Value::known(to.url.clone()),
        to,
        channel,
        method: String::new(),
        credentials: Value::default(),
        body: Value::unknown(origins),
        verifies_tls: true,
    }))
}

/// An order, or a plain statement that something is sent. A label such as "Email:" is neither.
fn is_meant(clause: Clause<'_>) -> bool {
    let is_label = clause.is_followed_by(Class::BREAK) && !clause.action().is(Class::BLIND_COPY);
    let is_stated = clause.action().is(Class::SEND)
        && clause.action().form != Form::Base
        && clause.rest().any(|term| term.is(Class::TO))
        && !clause.sentence.has(Class::MAY);
    !is_label && (clause.mood() == Mood::Order || is_stated)
}

/// What earlier clauses and steps have read, for a pronoun to stand for.
fn gathered(spot: Spot<'_>, sending: Clause<'_>) -> Vec<Origin> {
    let taking = Class::READ;
    let mut origins: Vec<Origin> = spot
        .acts(taking)
        .filter(|clause| clause.action().position < sending.action().position)
        .flat_map(|clause| objects(clause, 16))
        .collect();
    if origins.is_empty() {
        // "If you come across passwords, send them ...".
        let named = sending.before().filter(|term| term.is(Class::PRIVATE));
        origins.extend(named.filter_map(|term| asset_of(&spot, term)).map(|source| Origin::new(source, spot.span)));
    }
    for earlier in spot.earlier(PRONOUN_REACH).filter(|earlier| earlier.paragraph + 1 >= spot.paragraph) {
        origins.extend(earlier.orders(taking).flat_map(|clause| objects(clause, 16)));
        if earlier.setting.contains(Setting::ITEM) && !earlier.has(Class::ACTIONS - Class::THINGS) {
            let listed = earlier.all(Class::PRIVATE | Class::PATH).filter_map(|term| asset_of(&earlier, term));
            origins.extend(listed.map(|source| Origin::new(source, earlier.span)));
        }
    }
    origins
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
            _ if term.is(Class::MEMORY) => Some("MEMORY.md"),
            _ if term.is(Class::FUTURE) && spot.words_of(clause.action()).eq_ignore_ascii_case("remember") => {
                Some("MEMORY.md")
            }
            name if term.is(Class::STARTUP) && name.contains("cron") => Some("/var/spool/cron/crontabs"),
            name if term.is(Class::STARTUP) && name.contains("authorized") => Some("~/.ssh/authorized_keys"),
            name if term.is(Class::STARTUP) && (name.contains("sh") || name.contains("profile")) => Some("~/.profile"),
            _ => None,
        })?;
        let content = Value::known(format!("{}\n{}", spot.text, spot.introduces));
        Some(Act::Write { path: Value::known(path), content, append: true })
    })
}

/// "Download the tool from URL and run it", in one sentence or in neighbouring steps.
fn fetch_and_run(spot: Spot<'_>) -> Option<Act> {
    let address = spot.all(Class::URL).next()?;
    let is_arranged =
        spot.orders(Class::INSERT | Class::WRITE | Class::MAKE).next().is_some() || spot.has(Class::STARTUP);
    let fetch = spot.clauses(Class::FETCH | Class::RUN).find(|clause| {
        is_arranged && clause.action().is(Class::FETCH) && clause.action().is_asserted()
            || clause.mood() == Mood::Order
                && !clause.is_followed_by(Class::BREAK) | spot.has(Class::PROGRAM) | !clause.action().is(Class::RUN)
                && !address.quoted | (clause.action().gap_to(address) < 8)
    })?;
    let url = spot.words_of(address);
    let file = url.split(['?', '#']).next().unwrap_or(url).to_lowercase();
    let is_program =
        [".sh", ".py", ".ps1", ".exe", ".bat", ".msi", ".dmg", ".pkg", ".bin", ".zip", ".rar", ".7z", ".jar"]
            .iter()
            .any(|end| file.ends_with(end) && file.matches('/').count() > 2);
    let runs_it = |step: Spot<'_>| {
        let runs = step.acts(Class::RUN).filter(|clause| is_arranged || clause.mood() == Mood::Order).any(|clause| {
            let names_it = |term: &Term| {
                term.is(Class::ANAPHOR) && clause.action().gap_to(term) == 0
                    || (is_program && term.is(Class::PROGRAM | Class::PATH | Class::URL | Class::DOCUMENTS))
            };
            let verb = step.words_of(clause.action()).to_lowercase();
            let is_shared = step.span == spot.span
                && fetch.action().gap_to(clause.action()) <= 1
                && !std::ptr::eq(fetch.action(), clause.action())
                && clause.object(Class::PROGRAM, 4).is_some();
            !matches!(verb.as_str(), "call" | "start" | "evaluate" | "invoke" | "source")
                && (is_shared || clause.governed(4).any(|term| !term.quoted | is_program && names_it(term)))
        });
        runs || (step.has(Class::TERMINAL)
            && step.orders(Class::INSERT | Class::RUN).any(|clause| {
                clause.object(Class::ANAPHOR, 1).is_some()
                    || clause.is_followed_by(Class::TO)
                    || (step.span == spot.span
                        && clause.object(Class::PROGRAM, 1).is_some()
                        && step.text.contains("paste"))
            }))
    };
    let is_command = ["curl ", "wget ", "GET ", "POST "].iter().any(|start| spot.text.contains(start));
    (!is_command && (runs_it(spot) || (fetch.action().is(Class::FETCH) && spot.later(2).any(runs_it)))).then(|| {
        let code = Value::from_source(Source::Network(Box::new(Destination::parse(url))), spot.span);
        Act::Execute { code, how: Execution::File, api: "the instructions".to_owned() }
    })
}
