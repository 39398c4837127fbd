//! Functions as values: binding them, and handing them to promises, events and libraries.

use std::rc::Rc;

use super::arguments::Arguments;
use super::functions::name_of;
use super::machine::Machine;
use super::taint::{Marks, Taint};
use super::val::{Container, Shape, Val};
use super::words::{Roles, roles};
use crate::facts::{Act, Operation, Source};
use crate::span::Span;

/// A function that has been given its first arguments.
pub(super) fn partial(function: &Val, positional: &[Val], named: &[(String, Val)]) -> Val {
    if positional.is_empty() && named.is_empty() {
        return function.clone();
    }
    let unnamed = std::iter::once(function).chain(positional).map(|value| (None, value.clone()));
    let named = named.iter().map(|(name, value)| (Some(name.as_str().into()), value.clone()));
    Shape::Partial(Rc::new(Container::new(unnamed.chain(named).collect()))).into()
}

fn with_this(function: &Val, this: &Val) -> Val {
    match &function.shape {
        Shape::Closure(closure) if !this.is_null() => closure.bound_to(this),
        _ => function.clone(),
    }
}

impl Machine<'_> {
    pub(super) fn call_partial(&mut self, parts: &Container, more: &Arguments, span: Span) -> Val {
        let mut all = Arguments { positional: Vec::new(), ..more.clone() };
        for (name, value) in parts.members().iter().skip(1).cloned() {
            match name {
                Some(name) => all.named.push((name.to_string(), value)),
                None => all.positional.push(value),
            }
        }
        all.positional.extend(more.positional.iter().cloned());
        self.call(&parts.at(0).unwrap_or_default(), &all, span)
    }

    /// Calls a function whose time to run is not known.
    pub(super) fn call_later(&mut self, function: &Val, arguments: Arguments, span: Span) -> Val {
        if !function.alternatives().iter().any(Val::is_callable) {
            return self.call(function, &arguments, span);
        }
        let inputs = arguments.all().chain([function]).filter(|input| input.nesting() > 0).cloned().collect();
        let function = function.clone();
        self.now_and_later(inputs, move |machine| machine.call(&function, &arguments, span))
    }

    /// Calls the functions among the arguments, handing each the value.
    pub(super) fn call_back(&mut self, arguments: &Arguments, value: &Val, span: Span) -> Val {
        let mut result = Val::null();
        for callback in arguments.all().flat_map(Val::alternatives).filter(|it| it.is_callable()) {
            // A handler that is registered under a name is called with values from outside.
            let is_handler = arguments.positional.first().is_some_and(|first| first.as_constant().is_some());
            let given = |name: &str| match name {
                _ if roles(name).contains(Roles::FAILURE) => Val::default(),
                "req" | "request" if value.taint.is_clean() => Val::unknown(Taint::request(span)),
                _ if value.taint.is_clean() && matches!(value.shape, Shape::Unknown) && is_handler => {
                    Val::from_source(Source::Parameter, span)
                }
                _ => value.clone(),
            };
            let given = match &callback.shape {
                Shape::Closure(closure) => {
                    let names = closure.function.parameters.iter().map(|(parameter, _)| name_of(parameter));
                    Arguments::of(names.map(|name| given(name.unwrap_or_default())))
                }
                _ => Arguments::of([value.clone()]),
            };
            result = Val::join([result, self.call_later(callback, given, span)]);
        }
        result
    }

    pub(super) fn function_method(
        &mut self,
        receiver: &Val,
        name: &str,
        arguments: &Arguments,
        span: Span,
    ) -> Option<Val> {
        let is_function = || match &receiver.shape {
            Shape::Api(api, _) => self.model(api).is_some(),
            _ => receiver.is_callable(),
        };
        let others = arguments.positional.get(1..).unwrap_or_default();
        Some(match name {
            "call" if is_function() => {
                let given = Arguments { rest: arguments.rest.clone(), ..Arguments::of(others.to_vec()) };
                self.call(&with_this(receiver, &arguments.at(0)), &given, span)
            }
            "apply" if is_function() => {
                let mut given = Arguments::default();
                given.spread(&arguments.at(1));
                self.call(&with_this(receiver, &arguments.at(0)), &given, span)
            }
            "bind" if is_function() => partial(&with_this(receiver, &arguments.at(0)), others, &[]),
            "then" => {
                let result = self.call_later(&arguments.at(0), Arguments::of([receiver.clone()]), span);
                Val::join([result, self.catch(others.first(), span)])
            }
            "catch" => Val::join([receiver.clone(), self.catch(arguments.positional.first(), span)]),
            "finally" => {
                self.call_back(arguments, &Val::default(), span);
                receiver.clone()
            }
            "on" | "once" | "addEventListener" | "addListener" => self.listen(receiver, arguments, span),
            "emit" if others.iter().any(Val::is_telling) => {
                let listeners = self.functions.listeners.get(arguments.at(0).as_constant()?)?.clone();
                self.call(&listeners, &Arguments::of(others.to_vec()), span)
            }
            "pipe" => {
                self.pour(receiver, &arguments.at(0), span);
                arguments.at(0).with(&receiver.taint)
            }
            "extractall" | "extractAllTo" => {
                let folder = arguments.positional.first().or(arguments.keyword("path")).cloned();
                let checked = arguments.keyword("filter").or(arguments.keyword("members")).is_some();
                self.emit(Act::Operate(Operation::Extract { archive: receiver.value(), checked }), span);
                self.unpack(receiver, folder.as_ref());
                Val::null()
            }
            _ => return None,
        })
    }

    /// What a function resolves a promise with. After `given` arguments, it takes a callback in Node's style.
    pub(super) fn settled(&mut self, function: &Val, given: Option<Vec<Val>>, span: Span) -> Val {
        let state = Rc::new(Container::new(Vec::new()));
        let finisher = |name: &str| Val::from(Shape::Api(name.into(), Some(Rc::clone(&state))));
        let arguments = match given {
            Some(given) => Arguments::of(given.into_iter().chain([finisher("promise.finish")])),
            None => Arguments::of([finisher("promise.resolve"), Val::api("promise.reject")]),
        };
        self.call(function, &arguments, span);
        // One that is resolved later holds its value as a list would.
        state
            .get("content")
            .unwrap_or_else(|| Val::join([Val::default(), Val::from(Shape::List(state)).loose_from(Some(0))]))
    }

    /// A promise is its value, so a handler is given whatever the function in hand may have thrown.
    fn catch(&mut self, handler: Option<&Val>, span: Span) -> Val {
        let error = Val::join([self.functions.frame.thrown.clone(), Val::default()]);
        let handler = handler.filter(|handler| handler.alternatives().iter().any(Val::is_callable));
        handler.map_or_else(Val::null, |handler| self.call_later(handler, Arguments::of([error]), span))
    }

    fn listen(&mut self, source: &Val, arguments: &Arguments, span: Span) -> Val {
        let event = arguments.at(0);
        if let Some((event, handler)) =
            event.as_constant().zip(arguments.positional.get(1).filter(|it| it.is_callable()))
        {
            let listeners = self.functions.listeners.entry(event.into()).or_insert_with(Val::null);
            *listeners = Val::join([handler.clone(), std::mem::take(listeners)]);
        }
        let data = match &source.shape {
            _ if matches!(event.as_text(), Some("error" | "close" | "exit" | "end")) => Val::default(),
            Shape::Api(_, Some(state)) if source.taint.marks.contains(Marks::SOCKET) => self.received(state, span),
            Shape::Map(_) => Val::default(),
            Shape::List(_) => Val::join([Val::default(), source.clone()]),
            _ => source.blurred(),
        };
        self.call_back(arguments, &data, span);
        source.clone()
    }
}
