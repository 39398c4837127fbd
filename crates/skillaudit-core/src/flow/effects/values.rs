//! Built-ins that work on the evaluator's own things: containers, functions, variables and jumps.

use std::rc::Rc;

use super::{Call, PRINTED, Verb};
use crate::flow::callbacks::partial;
use crate::flow::collections::ListBuilder;
use crate::flow::functions::Role;
use crate::flow::machine::Machine;
use crate::flow::models::Slot;
use crate::flow::paths::Jump;
use crate::flow::scope::{Extent, OUTSIDE};
use crate::flow::taint::{Taint, Weight};
use crate::flow::val::{Container, Shape, Val};

pub(super) fn verb(name: &str) -> Option<Verb> {
    Some(match name {
        "duplicate" => |machine, call| Some(machine.duplicate(&call.one(Slot::Value))),
        "collect" => collect,
        "next" => next,
        "object" => object,
        "set-member" => set_member,
        "variables" => variables,
        "accessor" => |machine, call| Some(machine.in_role(&Val::join(call.all(Slot::Target)), Role::Accessor)),
        "partial" => |_, call| {
            let (function, given) = call.arguments.positional.split_first()?;
            Some(partial(function, given, &call.arguments.named))
        },
        "throw" => |machine, call| {
            machine.throw(call.one(Slot::Value));
            None
        },
        "return" => |machine, _| Some(machine.jump(Jump::Return)),
        "shift" => |machine, call| {
            let count = call.first(Slot::Value).map_or(Some(1), |count| count.text().parse().ok());
            machine.shift(count, call.span);
            Some(Val::null())
        },
        "set-arguments" => set_arguments,
        "redirect" => |machine, call| {
            machine.scopes.set(OUTSIDE, PRINTED, call.first(Slot::Stream)?);
            call.first(Slot::Stream)
        },
        "promisify" => |_, call| {
            let own = call.first(Slot::Target).filter(Val::is_callable)?;
            Some(partial(&Val::api("promise.call"), &[own], &[]))
        },
        "refer" => |machine, call| {
            call.all(Slot::Name).iter().filter_map(Val::as_constant).for_each(|name| machine.refer(name));
            Some(Val::null())
        },
        _ => return None,
    })
}

/// A new list of a value's items, each passed through `target` if there is one.
fn collect(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let Some(value) = call.first(Slot::Value).map(|value| value.content()) else {
        return Some(machine.scopes.newborn(Val::list([])));
    };
    if let Some(function) = call.first(Slot::Target).filter(Val::is_callable) {
        return Some(machine.mapped(&value, &function, call.span));
    }
    // The environment, a file and text that is not known behave as their own items do.
    if value.as_constant().is_none() && !value.alternatives().iter().any(|choice| choice.as_container().is_some()) {
        return Some(value);
    }
    let mut list = ListBuilder::default();
    machine.spread_into(&value, &mut list);
    Some(list.finish().loose_from(call.effect.has(Slot::Unordered).then_some(0)))
}

fn next(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let items = machine.elements(&call.one(Slot::Value).content());
    Some(Val::join(items.into_iter().chain(call.first(Slot::Default))))
}

/// An object with the keywords as its fields.
fn object(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let fields = call.arguments.named.iter().map(|(name, value)| (Some(name.as_str().into()), value.clone()));
    let object = Val::from(Shape::Map(Rc::new(Container::object(fields.collect(), None))));
    call.arguments
        .rest
        .iter()
        .chain(&call.arguments.positional)
        .for_each(|more| _ = machine.fill(&object, &more.blurred()));
    Some(machine.scopes.newborn(object))
}

fn set_member(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let owner = call.arguments.at(0);
    machine.set_field(&owner, &call.one(Slot::Name), call.first(Slot::Target)?, call.span);
    Some(owner)
}

/// The variables of an object, or of the function in hand, or with `global` of the program.
fn variables(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    if let Some(owner) = call.first(Slot::Of) {
        return Some(owner.each(|owner| machine.variables_of(owner)));
    }
    let scopes = &machine.scopes;
    let is_own =
        |extent| if call.effect.has(Slot::Global) { extent == Extent::Program } else { extent != Extent::Block };
    let scope = scopes.chain(scopes.current).find(|scope| is_own(scopes.extent(*scope)))?;
    let (is_global, all) =
        (scopes.extent(scope) == Extent::Program, machine.variables_of(&Shape::Module(scope).into()));
    let secrets: Taint = all.all_taint().at_least(Weight::Secret);
    Some(if is_global { Val::api("global").with(&secrets) } else { all })
}

fn set_arguments(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let words = call.words();
    let start = match words.iter().position(|word| word.as_text() == Some("--")) {
        Some(at) => at + 1,
        None if words.first()?.text().starts_with(['-', '+']) => return None,
        None => 0,
    };
    // A word that is not known may split into several.
    let splits = words[start..].iter().position(|word| word.is_opaque() && !word.is_telling());
    machine.set_positionals(Val::list(words[start..].to_vec()).loose_from(splits));
    None
}
