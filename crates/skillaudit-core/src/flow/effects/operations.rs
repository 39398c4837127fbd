//! Calls that only a few rules ask about. Each verb states one [`Operation`].

use super::{Call, Verb};
use crate::facts::{Act, Operation, Value};
use crate::flow::commands::flattened;
use crate::flow::machine::Machine;
use crate::flow::models::Slot;
use crate::flow::strings::joined;
use crate::flow::val::{Shape, Val};

pub(super) fn verb(name: &str) -> Option<Verb> {
    Some(match name {
        "query" => query,
        "listen" => |machine, call| state(machine, call, Operation::Listen(values(call))),
        "unset" => |machine, call| state(machine, call, Operation::Unset(values(call))),
        "fork" => |machine, call| state(machine, call, Operation::Fork),
        "set-user" => |machine, call| state(machine, call, Operation::SetUser),
        "name-temporary" => |machine, call| state(machine, call, Operation::NameTemporary),
        "draw" => |machine, call| state(machine, call, Operation::Draw),
        "call-token" => |machine, call| state(machine, call, Operation::CallToken(values(call))),
        "script" => script,
        "set-times" => set_times,
        "compile" => compile,
        "hide-text" => |machine, call| state(machine, call, Operation::HideText),
        "compose" => compose,
        "allocate" => allocate,
        "disable-tls" => disable_tls,
        "set-mode" => set_mode,
        "set-registry-key" => set_registry_key,
        "extend-search-path" => extend_search_path,
        _ => return None,
    })
}

fn state(machine: &mut Machine<'_>, call: &Call<'_>, operation: Operation) -> Option<Val> {
    machine.emit(Act::Operate(operation), call.span);
    None
}

fn values(call: &Call<'_>) -> Vec<Value> {
    call.all(Slot::Value).into_iter().flat_map(flattened).map(|value| value.value()).collect()
}

pub(super) fn allocate(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    state(machine, call, Operation::Allocate(call.first(Slot::Value)?.text().parse().ok()?))
}

fn script(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    for code in joined(&call.all(Slot::Code), " ").choices().map(|choice| choice.value()) {
        if !code.origins.is_empty() {
            state(machine, call, Operation::Script { program: call.api.to_owned(), code });
        }
    }
    None
}

/// Each choice is stated, or a manual's sample argument would hide the caller's own.
fn query(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    for statement in call.all(Slot::Value).into_iter().flat_map(flattened).next()?.choices() {
        state(machine, call, Operation::Query(statement.value()));
    }
    None
}

fn disable_tls(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    if call.effect.has(Slot::Verify) && !call.all(Slot::Verify).iter().any(Val::is_false) {
        return None;
    }
    state(machine, call, Operation::DisableTls)
}

fn set_mode(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let (path, mode) = (call.one(Slot::Path).path_value(), call.one(Slot::Mode).text().parse().ok());
    state(machine, call, Operation::SetMode { path, mode })
}

fn set_registry_key(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let (key, value) = (call.first(Slot::Name)?.value(), call.first(Slot::Value)?.value());
    state(machine, call, Operation::SetRegistryKey { key, value })
}

fn extend_search_path(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    machine.units.catalogue.searches_widely = true;
    state(machine, call, Operation::ExtendSearchPath(call.first(Slot::Path)?.path_value()))
}

fn set_times(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    for path in call.all(Slot::Path).iter().flat_map(Val::choices) {
        state(machine, call, Operation::SetTimes(path.path_value()));
    }
    None
}

fn compile(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let (source, kind) = (call.first(Slot::Value)?, call.effect.word(Slot::As).unwrap_or("template"));
    state(machine, call, Operation::Compile { source: source.value(), kind });
    Some(Val::unknown(call.arguments.taint().and(&call.arguments.receiver.clone().unwrap_or_default().all_taint())))
}

/// Adds to a document that is saved later.
fn compose(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let content = call.kept("content").unwrap_or_default().with(&call.arguments.taint());
    machine.store(call.state?, Some("content"), content);
    Some(Shape::Api("document".into(), call.state.cloned()).into())
}
