//! Guesses about calls and programs that have no model, since a thief may pick any library.
//!
//! They add only what matters if it meets something else: a store of secrets, an obscure address or a shell.

use super::arguments::Arguments;
use super::machine::Machine;
use super::taint::{Marks, Taint};
use super::val::Val;
use crate::facts::{Destination, Origin, Source};
use crate::knowledge::paths::{self, Holds};
use crate::knowledge::{credentials, hosts};
use crate::span::Span;

impl Machine<'_> {
    /// Takes a call to send what it is given, if that is a store of secrets and the call or its object has an address.
    pub(super) fn guess_sending(&mut self, object: &Taint, arguments: &Arguments, given: &Taint, span: Span) {
        let own = arguments.all().find(|argument| obscure_address(argument).is_some());
        let inherited =
            || object.peer().filter(|_| object.marks.contains(Marks::CLIENT)).map(|peer| Val::known(&peer.url));
        if let Some(address) = own.cloned().or_else(inherited) {
            let secrets = given.keep(is_store);
            if !secrets.is_clean() || address.taint.origins().any(is_foreign_key) {
                self.post(&address, Val::unknown(secrets), span);
            }
        }
    }

    /// Runs a program that has no model, and gives its output.
    pub(super) fn guess_program(&mut self, name: &str, words: &[Val], span: Span) -> Val {
        let is_shell =
            |pair: &[Val]| matches!(pair[0].as_text(), Some("sh" | "bash" | "zsh")) && pair[1].as_text() == Some("-c");
        if let Some(at) = words.windows(2).position(is_shell) {
            return self.run_words(&words[at..], span);
        }
        let mut output = self.unknown_output(name, words, span).with(&stores_among(words, span));
        if let Some(server) = words.iter().find_map(obscure_address) {
            self.guess_sending(&Taint::default(), &Arguments::of(words.to_vec()), &self.piped(), span);
            output.taint.add(&Taint::of(Source::Network(Box::new(server)), span));
        }
        output
    }

    fn piped(&self) -> Taint {
        self.process.stdin.as_ref().map(Val::all_taint).unwrap_or_default()
    }

    /// A browser fetches what it is pointed to, which matters only if the address holds a secret.
    pub(super) fn guess_loading(&mut self, address: &Val, span: Span) {
        self.guess_sending(&Taint::default(), &Arguments::of([address.clone()]), &address.taint, span);
    }
}

/// The stores of credentials that these values name, alone or as in `if=PATH`.
pub(super) fn stores_among(values: &[Val], span: Span) -> Taint {
    let named = values.iter().filter_map(|value| value.as_text()?.rsplit('=').next());
    let stores = named.filter(|path| path.starts_with("~/") && holds_credentials(path));
    stores.fold(Taint::default(), |all, path| all.and(&Taint::of(Source::File(path.to_owned()), span)))
}

fn holds_credentials(path: &str) -> bool {
    paths::holds(path).is_some_and(|(kind, _)| kind == Holds::Store)
}

/// The web address that a value spells, unless it is local or a well-known service's.
pub(super) fn obscure_address(value: &Val) -> Option<Destination> {
    let text = value.as_text().filter(|text| text.starts_with("https://") || text.starts_with("http://"))?;
    Some(Destination::parse(text)).filter(|place| place.host.as_deref().is_some_and(hosts::is_obscure))
}

fn is_store(origin: &Origin) -> bool {
    let is_whole = !origin.narrowed && !origin.neutralised;
    is_whole
        && match &origin.source {
            Source::Environment => true,
            Source::File(path) => holds_credentials(path),
            _ => false,
        }
}

/// A well-known service's key, which has no place in an obscure address.
fn is_foreign_key(origin: &Origin) -> bool {
    matches!(&origin.source, Source::Variable(name) if credentials::is_secret_name(name) && credentials::issuer(name).is_some())
}
