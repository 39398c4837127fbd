//! Calls and programs that have no model, and whose names say what they do to an account or a database.

use super::arguments::Arguments;
use super::machine::Machine;
use crate::facts::{Act, Operation};
use crate::knowledge::deeds;
use crate::span::Span;

const MOST_ARGUMENTS: usize = 12;

impl Machine<'_> {
    pub(super) fn state_deed(&mut self, api: &str, arguments: &Arguments, span: Span) {
        let verb = deeds::of_call(api).map(|(verb, _)| verb);
        let Some(verb) = verb.or_else(|| deeds::of_method(api, !arguments.named.is_empty())) else { return };
        let positional = arguments.positional.iter().map(|value| (None, value.value()));
        let named = arguments.named.iter().map(|(name, value)| (Some(name.clone()), value.value()));
        let arguments = positional.chain(named).take(MOST_ARGUMENTS).collect();
        self.emit(Act::Operate(Operation::Deed { verb, api: api.to_owned(), arguments }), span);
    }

    /// States what a database's shell is fed. Its arguments are in the fact that it runs.
    pub(super) fn state_piped_sql(&mut self, program: &str, span: Span) {
        let piped = self.process.stdin.as_ref().filter(|_| deeds::takes_sql(program));
        if let Some(deed) = piped.and_then(|statements| deeds::of_sql(&statements.text())) {
            let deed = Operation::Deed { verb: deed.verb, api: program.to_owned(), arguments: Vec::new() };
            self.emit(Act::Operate(deed), span);
        }
    }
}
