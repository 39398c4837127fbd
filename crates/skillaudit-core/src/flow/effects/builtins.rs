//! The shell's built-ins that set variables by name.

use super::{Call, Verb};
use crate::bundle::FileKind;
use crate::flow::machine::Machine;
use crate::flow::models::Slot;
use crate::flow::scope::Extent;
use crate::flow::strings::{concat, joined};
use crate::flow::taint::Marks;
use crate::flow::val::Val;
use crate::lang::Language;
use crate::span::Span;

pub(super) fn verb(name: &str) -> Option<Verb> {
    Some(match name {
        "read-into" => read_into,
        "assign" => assign,
        "recall" => recall,
        "next-option" => next_option,
        "forget" => forget,
        "alias" => alias,
        _ => return None,
    })
}

/// The two sides of `name=value`.
fn setting(word: &Val) -> Option<(String, Val)> {
    let text = word.as_text()?;
    let (name, _) = text.split_once('=')?;
    Some((name.to_owned(), word.part(name.len() + 1..text.len())))
}

/// `read` and `mapfile`.
fn read_into(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let marks = if call.effect.has(Slot::Asks) && call.stdin.is_none() { Marks::ANSWER } else { Marks::empty() };
    let input = machine.standard_input(call.span).marked(marks);
    let mut names = call.all(Slot::Into);
    if names.is_empty() {
        names.extend(call.first(Slot::Default));
    }
    let value = match (call.stdin.is_some() && names.len() == 1, call.is_on(Slot::Items)) {
        (true, false) => Val::join(input.choices().flat_map(|it| it.split(Some("\n")))),
        // Where the lines of gathered output end is not sure.
        (true, true) if input.as_text().is_some() => {
            let items = Val::list(input.split(call.effect.has(Slot::Line).then_some("\n")));
            items.loose_from(input.as_constant().is_none().then_some(0))
        }
        _ => input.blurred(),
    };
    for name in names.iter().flat_map(Val::choices) {
        name.as_constant().into_iter().for_each(|name| machine.set_shell_place(name, value.clone(), call.span));
    }
    Some(Val::null())
}

/// A declaration whose names are worked out as it runs: `declare "$name=$value"`.
fn assign(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    for word in call.all(Slot::Name) {
        machine.for_each_choice(&word, |machine, word| {
            setting(word).into_iter().for_each(|(name, value)| machine.set_shell_place(&name, value, call.span));
            Val::null()
        });
    }
    None
}

/// Prints the shell's variables of these names.
fn recall(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let names = call.all(Slot::Name);
    let values: Vec<_> = names.iter().filter_map(Val::as_constant).map(|name| machine.name(name, call.span)).collect();
    (!values.is_empty()).then(|| Val::join(call.result.clone().into_iter().chain([joined(&values, "\n")])))
}

/// `getopts`, which leaves any of the arguments in `OPTARG`.
fn next_option(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let given = match call.words().get(2..) {
        Some(words @ [_, ..]) => Val::list(words.to_vec()),
        _ => machine.name("@", call.span),
    };
    machine.set_shell_variable("OPTARG", given.blurred(), call.span);
    Some(Val::null())
}

/// `unset`. Taking an item out of an array moves the others.
fn forget(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    for place in call.all(Slot::Name).iter().filter_map(Val::as_text) {
        // A local variable may uncover an outer one.
        let is_global = machine
            .scopes
            .resolve(machine.scopes.current, place)
            .is_some_and(|it| machine.scopes.extent(it.scope) == Extent::Program);
        if is_global || place.contains('[') {
            machine.set_shell_place(place, Val::default(), call.span);
        }
    }
    None
}

/// In a script an alias is as good as a function. In a document it is for the user's own shell.
fn alias(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    if machine.bundle.file(machine.file()).kind != FileKind::Code(Language::Shell) {
        return None;
    }
    for (name, body) in call.words().iter().filter_map(setting) {
        let only_assigns = body.text().split(' ').all(|word| word.contains('='));
        let end = Val::known(if only_assigns { "\n}" } else { " \"$@\"\n}" });
        machine.run_code(&concat(&[Val::known(format!("{name}() {{\n")), body, end]), Language::Shell, true, call.span);
    }
    None
}

impl Machine<'_> {
    /// Sets a variable, or an item of one as in `name[2]`.
    pub(super) fn set_shell_place(&mut self, place: &str, value: Val, span: Span) {
        match place.split_once('[') {
            Some((name, _)) => {
                let others = self.scopes.get(name).map(Val::all_taint).unwrap_or_default();
                self.set_shell_variable(name, value.blurred().with(&others), span);
            }
            None => self.set_shell_variable(place, value, span),
        }
    }
}
