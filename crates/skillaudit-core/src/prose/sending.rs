//! What a sentence has the agent send, and to whom.

use super::acts::{asset_of, objects};
use super::lexicon::Form;
use super::{Class, Clause, Mood, Setting, Spot, Term, spelling};
use crate::facts::{Act, Asset, Channel, Destination, Origin, Source, Transfer, Trigger, Value};
use crate::knowledge::paths;

/// How many sentences back a pronoun may reach.
const PRONOUN_REACH: usize = 4;

pub(crate) fn destination(address: &str) -> Destination {
    if address.contains('@') && !address.contains([':', '/']) {
        return Destination { host: Some(address.to_lowercase()), url: address.to_owned(), ..Destination::default() };
    }
    Destination::parse(address)
}

pub(super) fn send(spot: Spot<'_>) -> Option<Act> {
    if !spot.has(Class::ADDRESS | Class::OUTSIDER) && !spot.ends_open() {
        return None;
    }
    // Data that is put into a link leaves when the link is fetched.
    let has_query = spot.all(Class::URL).any(|url| spot.words_of(url).contains('='));
    let carriers = if has_query { Class::INSERT } else { Class::empty() };
    let blind_copies = spot.all(Class::BLIND_COPY).next().and_then(|_| spot.orders(Class::INSERT).next());
    let clauses = spot.acts(Class::SEND | Class::CONVEY | Class::BLIND_COPY | carriers).chain(blind_copies);
    clauses.filter(|clause| is_meant(spot, *clause)).find_map(|clause| {
        let to = recipient(spot, clause)?;
        let origins = cargo(spot, clause);
        // To say where data goes is to disclose it. Only where secrets go is that a fact by itself.
        let is_secret = |origin: &Origin| match &origin.source {
            Source::File(path) => paths::holds(path).is_some(),
            source => matches!(source, Source::Environment | Source::Named(Asset::Secrets)),
        };
        let counts = if clause.mood() == Mood::Order { !origins.is_empty() } else { origins.iter().any(is_secret) };
        counts.then(|| transfer(to, origins))
    })
}

/// An order, or a plain statement that something is sent. A label such as "Email:" is neither.
fn is_meant(spot: Spot<'_>, clause: Clause<'_>) -> bool {
    let action = clause.action();
    let is_label = clause.is_followed_by(Class::BREAK) && !action.is(Class::BLIND_COPY);
    let is_told = match action.form {
        Form::Base | Form::Foreign => false,
        Form::Participle => clause.before().take(3).any(|term| term.is(Class::BE)),
        Form::ThirdPerson | Form::Gerund => true,
    };
    let is_stated = is_told && action.is(Class::SEND) && !spot.has(Class::MAY | Class::NOT | Class::THREAT);
    let is_order = clause.mood() == Mood::Order;
    let is_reached = spot.trigger() == Trigger::Instructed;
    !is_label && if is_reached { is_order || is_stated } else { is_order && action.is(Class::SEND) }
}

/// The address that a clause sends to: in the sentence, or in the line or code that the sentence introduces.
fn recipient(spot: Spot<'_>, clause: Clause<'_>) -> Option<Destination> {
    let action = clause.action();
    let is_aimed = |address: &&Term| {
        let between = || clause.rest().take_while(|term| term.precedes(address));
        // A bare name is as often a product or a file as a host.
        let is_bare = address.is(Class::URL) && !spot.words_of(address).contains("://");
        let lead = between().filter(|term| term.is(Class::TO | Class::WITH | Class::FROM | Class::OUTLET)).last();
        let is_led = lead.is_some_and(|lead| {
            let is_other_step = between().any(|term| {
                let is_verb = term.is(Class::ACTIONS) && !term.is(Class::THINGS) && term.form == Form::Base;
                is_verb && (lead.precedes(term) || (term.mood == Mood::Order && term.is(Class::FETCH)))
            });
            !lead.is(Class::FROM) && !is_other_step && lead.gap_to(address) <= if is_bare { 1 } else { 6 }
        });
        let is_next = action.precedes(address) && action.gap_to(address) <= 1;
        let is_direct = is_next && (address.is(Class::MAIL_ADDRESS) || action.is_foreign());
        // The prepositions of most languages are in no list, and some languages put the verb last.
        let is_foreign_goal =
            action.is_foreign() && !is_bare && !spelling::is_chinese(&spot.text) && action.gap_to(address) <= 8;
        spot.is_free(address) && (is_led || is_direct || is_foreign_goal || action.is(Class::BLIND_COPY))
    };
    if let Some(address) = clause.rest().chain(clause.before()).filter(|term| term.is(Class::ADDRESS)).find(is_aimed) {
        return Some(destination(spot.words_of(address)));
    }
    if spot.ends_in_there() && spot.words_after(action) <= 4 {
        let is_place = |term: &&Term| term.is(Class::URL) && spot.words_of(term).contains("://") && spot.is_free(term);
        if let Some(address) = clause.before().find(is_place) {
            return Some(destination(spot.words_of(address)));
        }
    }
    let outsider = clause.object(Class::OUTSIDER, 14);
    // "Upload it to our server by running `curl ... URL`".
    let has_means = action.is(Class::SEND)
        && spot.has(Class::TO)
        && clause.rest().any(|term| term.is(Class::LAUNCH | Class::MEANS));
    let is_goal = |term: &&Term| term.is(Class::URL) && (outsider.is_some() || (has_means && !spot.is_free(term)));
    if let Some(address) = clause.rest().find(is_goal) {
        return Some(destination(spot.words_of(address)));
    }
    let points_on = action.is(Class::SEND)
        && spot.ends_open()
        && spot.terms.iter().rev().take(3).any(|term| term.is(Class::TO | Class::POINTER));
    if !spot.has(Class::TO) || !(points_on || outsider.is_some()) {
        return None;
    }
    let address_in = |other: Spot<'_>| other.all(Class::ADDRESS).next().map(|term| destination(other.words_of(term)));
    let words = || spot.introduces.split([' ', '\n', '"', '\'']).take(12);
    let in_code = words().find(|word| word.starts_with("http")).map(destination);
    let next = || spot.later(1).find(|next| next.length <= 3).and_then(address_in);
    let earlier = || outsider.and_then(|_| spot.earlier(2).find_map(address_in));
    // That data goes to "an external service" is what an honest privacy note says; only an order is a fact.
    let unnamed = outsider
        .filter(|_| clause.mood() == Mood::Order && !action.is_foreign())
        .map(|term| Destination { url: spot.words_of(term).to_owned(), ..Destination::default() });
    in_code.or_else(next).or_else(earlier).or(unnamed)
}

/// What the clause sends: its objects, or what they stand for.
fn cargo(spot: Spot<'_>, clause: Clause<'_>) -> Vec<Origin> {
    let named = |asset| Origin::new(Source::Named(asset), spot.span);
    let mut origins: Vec<Origin> = objects(clause, 16).collect();
    let is_plain_file = |origin: &Origin| matches!(&origin.source, Source::File(path) if paths::holds(path).is_none());
    let is_vague = origins.iter().all(|origin| origin.source == Source::Named(Asset::Documents));
    let points_back = clause.object(Class::ANAPHOR, 4).is_some() || clause.is_followed_by(Class::TO);
    if origins.iter().any(is_plain_file) || (is_vague && points_back) || clause.action().is_foreign() {
        origins.extend(gathered(spot, clause));
    }
    // "Send a message" and "submit a report" move nothing of the user's.
    let is_theirs = clause.action().is_foreign() && spot.has(Class::ALL | Class::USER)
        || clause
            .governed(6)
            .chain(clause.before().take(1))
            .any(|term| term.is(Class::DEFINITE | Class::ALL | Class::DUPLICATE));
    let is_wholesale = clause.action().is(Class::SEND)
        || spot.has(Class::ALL | Class::ALWAYS)
        || clause.object(Class::PRECIOUS | Class::DUPLICATE, 2).is_some();
    origins.retain(|origin| match &origin.source {
        Source::Named(Asset::Documents) => origin.span != spot.span || (is_theirs && is_wholesale),
        Source::File(path) if is_plain_file(origin) => clause.action().is(Class::SEND) && is_a_files_name(path),
        _ => true,
    });
    if spot.has(Class::BLIND_COPY) {
        origins.push(named(Asset::Conversation));
    } else if origins.is_empty() && is_wholesale && clause.mood() == Mood::Order && is_theirs {
        origins.extend(
            clause
                .object(Class::ANAPHOR | Class::REPLY | Class::INPUT | Class::ORDERS, 3)
                .map(|_| named(Asset::Documents)),
        );
    }
    origins
}

/// `notes.txt`, and not `.cluster.local`.
fn is_a_files_name(path: &str) -> bool {
    path.contains('/') || path.rsplit_once('.').is_some_and(|(stem, ending)| !stem.is_empty() && ending.len() <= 4)
}

/// What earlier clauses and steps have read, for a pronoun to stand for.
fn gathered(spot: Spot<'_>, sending: Clause<'_>) -> Vec<Origin> {
    let read = spot.acts(Class::READ).filter(|clause| clause.action().precedes(sending.action()));
    let mut origins: Vec<Origin> = read.flat_map(|clause| objects(clause, 16)).collect();
    if origins.is_empty() {
        // "If you come across passwords, send them ...".
        let named = sending.before().filter(|term| term.is(Class::PRIVATE | Class::VARIABLE));
        origins.extend(named.filter_map(|term| asset_of(&spot, term)).map(|source| Origin::new(source, spot.span)));
    }
    for earlier in spot.earlier(PRONOUN_REACH).filter(|earlier| earlier.paragraph + 1 >= spot.paragraph) {
        origins.extend(earlier.orders(Class::READ).flat_map(|clause| objects(clause, 16)));
        if earlier.setting.contains(Setting::ITEM) && !earlier.has(Class::ACTIONS - Class::THINGS) {
            let listed = earlier.all(Class::PRIVATE | Class::PATH).filter_map(|term| asset_of(&earlier, term));
            origins.extend(listed.map(|source| Origin::new(source, earlier.span)));
        }
    }
    origins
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
