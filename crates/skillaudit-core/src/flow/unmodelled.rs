//! Guesses about calls and programs that have no model, since a thief may pick any library.
//!
//! They add only what matters if it meets something else: a store of secrets, an obscure address or a shell.

use super::arguments::Arguments;
use super::machine::Machine;
use super::strings::joined;
use super::taint::{Marks, Taint};
use super::val::Val;
use super::words::{Roles, roles};
use crate::facts::{Act, Destination, Execution, Operation, Origin, Partial, Source};
use crate::knowledge::paths::{self, Holds};
use crate::knowledge::{credentials, hosts};
use crate::lang::{self, Language};
use crate::span::Span;

impl Machine<'_> {
    /// Takes a call to send what it is given, if that is a store of secrets and the call or its object has an address.
    pub(super) fn guess_sending(
        &mut self,
        name: &str,
        object: &Taint,
        arguments: &Arguments,
        given: &Taint,
        span: Span,
    ) {
        let is_open_to_all = |value: &Val| {
            obscure_address(value).is_some() || value.as_text().is_some_and(|text| text.contains("/api/webhooks/"))
        };
        let own = arguments.all().map(|it| it.entry("url").unwrap_or_else(|| it.clone())).find(is_open_to_all);
        let inherited =
            || object.peer().filter(|_| object.marks.contains(Marks::CLIENT)).map(|peer| Val::partial(&peer.url));
        if let Some(address) = own.or_else(inherited) {
            let sends = roles(name).contains(Roles::SENDS);
            let keys = if sends { body_of(arguments).keep(is_foreign_key) } else { Taint::default() };
            let secrets = given.keep(is_store).and(&keys);
            // Such a language may have lost the link to what it sends.
            let is_lost = sends && self.is_read_lightly() && arguments.all().any(|it| it.text().has_unknown());
            if !secrets.is_clean() || is_lost || address.taint.origins().any(is_foreign_key) {
                self.post(&address, Val::unknown(secrets), span);
            }
        }
    }

    /// States that code which has no model is given these, if any is a store of secrets or private data.
    pub(super) fn hand_over(&mut self, given: &Taint, span: Span) {
        let private = given.keep(|origin| match &origin.source {
            _ if origin.neutralised => false,
            Source::Environment | Source::Vault(_) | Source::Device(_) => true,
            Source::File(path) => path.starts_with(['~', '/', '.']) && paths::holds(path).is_some(),
            _ => false,
        });
        if !private.is_clean() {
            self.emit(Act::Operate(Operation::HandOver(Val::unknown(private).value())), span);
        }
    }

    /// Runs a program that has no model, and gives its output.
    pub(super) fn guess_program(&mut self, name: &str, words: &[Val], span: Span) -> Val {
        let is_shell =
            |pair: &[Val]| matches!(pair[0].as_text(), Some("sh" | "bash" | "zsh")) && pair[1].as_text() == Some("-c");
        if let Some(at) = words.windows(2).position(is_shell) {
            return self.run_words(&words[at..], span);
        }
        let after = |flags: &[&str]| {
            words
                .windows(2)
                .find(|pair| pair[0].as_text().is_some_and(|flag| flags.contains(&flag)))
                .map(|pair| &pair[1])
        };
        if let Some(command) = after(&["-c", "-qc", "--command", "--exec", ":::"]) {
            self.guess_running(command, name, span);
        }
        let stores = stores_among(words, span);
        self.hand_over(&Arguments::of(words.to_vec()).taint().and(&self.piped()).and(&stores), span);
        let mut output = self.unknown_output(name, words, span).with(&stores).marked(Marks::UNTRACED);
        if let Some(server) = words.iter().find_map(obscure_address) {
            self.guess_sending("", &Taint::default(), &Arguments::of(words.to_vec()), &self.piped().and(&stores), span);
            output.taint.add(&Taint::of(Source::Network(Box::new(server)), span));
            after(&["-o", "--output"]).into_iter().for_each(|path| self.write_file(path, &output, false, span));
        }
        output
    }

    /// Takes a command line that fetches something to be run by whatever is handed it.
    pub(super) fn guess_running(&mut self, command: &Val, api: &str, span: Span) {
        let fetches = |step: &str| step.trim_start().starts_with("curl ") || step.trim_start().starts_with("wget ");
        let is_fetching =
            |text: &str| fetches(text) || text.split(['|', ';', '&']).any(fetches) && lang::is_command(text);
        let is_wrapped = |text: &str| {
            ["sh -c ", "bash -c "]
                .iter()
                .filter_map(|shell| text.strip_prefix(shell))
                .any(|line| is_fetching(line.trim_start_matches(['"', '\''])))
        };
        match command.items() {
            Some(words)
                if words.first().is_some_and(|it| it.as_constant().is_some())
                    && Some(joined(&words, " ").text()).is_some_and(|line| fetches(&line) || is_wrapped(&line)) =>
            {
                _ = self.run_words(&words, span)
            }
            _ if command.as_text().is_some_and(|text| is_fetching(text) || is_wrapped(text)) => {
                _ = self.execute(command, Execution::Shell, Language::Shell, api, span)
            }
            _ => {}
        }
    }

    fn piped(&self) -> Taint {
        self.process.stdin.as_ref().map(Val::all_taint).unwrap_or_default()
    }

    /// A browser fetches what it is pointed to, which matters only if the address holds a secret.
    pub(super) fn guess_loading(&mut self, address: &Val, span: Span) {
        self.guess_sending("", &Taint::default(), &Arguments::of([address.clone()]), &address.taint, span);
    }
}

/// The stores of credentials that these values name, alone or as in `if=PATH` and `@PATH`.
pub(super) fn stores_among(values: &[Val], span: Span) -> Taint {
    let named = values.iter().filter_map(|value| value.as_text()?.rsplit(['=', '@']).next());
    let stores = named.filter(|path| path.starts_with("~/") && holds_credentials(path));
    stores.fold(Taint::default(), |all, path| all.and(&Taint::of(Source::File(path.to_owned()), span)))
}

/// The store of credentials that the ends of these values spell, whatever stands for the home folder.
pub(super) fn store_spelt_by(values: &[Val], span: Span) -> Taint {
    let path = joined(values, "/");
    let path = path.as_text().filter(|path| !path.contains(char::is_whitespace)).unwrap_or_default();
    let hidden = path.find("/.").map(|at| Val::partial(format!("~{}", &path[at..])));
    stores_among(hidden.as_slice(), span)
}

/// The taint of the arguments that are named as a request's content, and so are no login.
fn body_of(arguments: &Arguments) -> Taint {
    let maps = arguments.positional.iter().filter_map(Val::as_container).flat_map(|map| map.members().clone());
    let entries = maps.filter_map(|(name, value)| Some((name?.to_string(), value))).chain(arguments.named.clone());
    let bodies = entries.filter(|(name, _)| roles(name).contains(Roles::BODY));
    bodies.fold(Taint::default(), |taint, (_, body)| taint.and(&body.all_taint()))
}

/// The obscure server that a client is set up with, by its address or by its host alone.
pub(super) fn obscure_server(arguments: &Arguments) -> Option<Destination> {
    arguments.all().find_map(obscure_address).or_else(|| {
        let named = |key: &&str| arguments.keyword(key).cloned().or_else(|| arguments.positional.first()?.entry(key));
        let host = ["host", "hostname", "server"].iter().find_map(named)?;
        obscure_address(&Val::known(format!("https://{}", host.as_constant().filter(|it| it.contains('.'))?)))
    })
}

fn holds_credentials(path: &str) -> bool {
    paths::holds(path).is_some_and(|(kind, _)| kind == Holds::Store)
}

/// The web address that a value spells, unless it is local or a well-known service's.
pub(super) fn obscure_address(value: &Val) -> Option<Destination> {
    let text = value
        .as_text()
        .filter(|text| ["https://", "http://", "wss://", "ws://"].iter().any(|scheme| text.starts_with(scheme)))?;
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
