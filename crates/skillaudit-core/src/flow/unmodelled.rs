//! Secrets that meet an obscure address in code that has no model. A thief may pick any library.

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

    /// A browser fetches what it is pointed to, which matters only if the address holds a secret.
    pub(super) fn guess_loading(&mut self, address: &Val, span: Span) {
        self.guess_sending(&Taint::default(), &Arguments::of([address.clone()]), &address.taint, span);
    }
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
            Source::File(path) => paths::holds(path).is_some_and(|(kind, _)| kind == Holds::Store),
            _ => false,
        }
}

/// A well-known service's key, which has no place in an obscure address.
fn is_foreign_key(origin: &Origin) -> bool {
    matches!(&origin.source, Source::Variable(name) if credentials::is_secret_name(name) && credentials::issuer(name).is_some())
}
