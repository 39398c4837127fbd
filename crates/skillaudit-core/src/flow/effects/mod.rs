//! Carries out the verbs that the model tables use. `docs/models.md` describes each.

mod builtins;
mod containers;
mod data;
mod files;
mod network;
mod operations;
mod packages;
mod process;
mod text_tools;
mod values;

use std::rc::Rc;

pub(super) use self::data::parse_json;
use super::arguments::Arguments;
use super::budget::with_stack;
use super::machine::Machine;
use super::models::{Effect, Model, Selector, Slot};
use super::val::{Container, Shape, Val};
use crate::span::Span;

/// The variable for the buffer that takes what is printed.
const PRINTED: &str = "standard output";

/// One effect of one call or command.
pub(super) struct Call<'c> {
    api: &'c str,
    model: &'static Model,
    effect: &'static Effect,
    arguments: &'c Arguments,
    /// What the client's constructor was told.
    state: Option<&'c Rc<Container>>,
    stdin: Option<Val>,
    /// The result of the effect before this one.
    result: Option<Val>,
    span: Span,
}

pub(super) type Verb = fn(&mut Machine<'_>, &Call<'_>) -> Option<Val>;

pub(super) fn verb(name: &str) -> Option<Verb> {
    [
        builtins::verb,
        containers::verb,
        network::verb,
        files::verb,
        process::verb,
        packages::verb,
        data::verb,
        operations::verb,
        text_tools::verb,
        values::verb,
    ]
    .iter()
    .find_map(|family| family(name))
}

impl Call<'_> {
    /// All the values that a slot's selectors pick.
    fn all(&self, slot: Slot) -> Vec<Val> {
        let mut values = Vec::new();
        for selector in self.effect.selectors(slot) {
            match selector {
                Selector::Result => values.extend(self.result.clone()),
                Selector::Stdin => values.extend(self.stdin.clone()),
                Selector::Kept(name) => values.extend(self.kept(name)),
                _ => self.arguments.select(selector, &mut values),
            }
        }
        values.retain(|value| !value.is_null() && (slot == Slot::Target || !value.is_callable()));
        values
    }

    fn first(&self, slot: Slot) -> Option<Val> {
        self.all(slot).into_iter().next()
    }

    fn one(&self, slot: Slot) -> Val {
        self.first(slot).unwrap_or_default()
    }

    fn kept(&self, slot: &str) -> Option<Val> {
        self.state?.get(slot)
    }

    /// Whether a slot is there alone, or picks something that is not false.
    fn is_on(&self, slot: Slot) -> bool {
        self.effect.has(slot) && (self.effect.word(slot).is_none() || self.all(slot).iter().any(|it| !it.is_false()))
    }

    fn is_command(&self) -> bool {
        self.arguments.words.is_some()
    }

    fn words(&self) -> &[Val] {
        self.arguments.words.as_deref().unwrap_or_default()
    }
}

/// Several values as one.
fn together(mut values: Vec<Val>) -> Val {
    if values.len() > 1 { Val::list(values) } else { values.pop().unwrap_or_else(|| Val::known("")) }
}

impl Val {
    /// What an open file holds; any other value as it is.
    fn content(&self) -> Val {
        self.each(|choice| match &choice.shape {
            Shape::Api(..) => choice.entry("content").unwrap_or_else(|| choice.clone()),
            _ => choice.clone(),
        })
    }
}

impl Machine<'_> {
    pub(super) fn apply(
        &mut self,
        model: &'static Model,
        api: &str,
        arguments: &Arguments,
        state: Option<&Rc<Container>>,
        span: Span,
    ) -> Val {
        if !model.is_for_later() {
            return with_stack(|| self.apply_now(model, api, arguments, state, span));
        }
        let (inputs, api, arguments, state) =
            (arguments.all().cloned().collect(), api.to_owned(), arguments.clone(), state.cloned());
        self.now_and_later(inputs, move |machine| machine.apply_now(model, &api, &arguments, state.as_ref(), span))
    }

    fn apply_now(
        &mut self,
        model: &'static Model,
        api: &str,
        arguments: &Arguments,
        state: Option<&Rc<Container>>,
        span: Span,
    ) -> Val {
        if self.budget.is_too_deep() {
            self.sink.gap(span.file, "calls are wrapped more deeply than is followed", true);
            return Val::unknown(arguments.taint());
        }
        self.budget.descend(2);
        let mut result = None;
        for effect in model.effects() {
            let stdin = self.process.stdin.clone();
            let call = Call { api, model, effect, arguments, state, stdin, result: result.clone(), span };
            let applies = (!effect.has(Slot::If) || call.is_on(Slot::If)) && !call.is_on(Slot::Unless);
            if let Some(verb) = effect.run.filter(|_| applies) {
                result = verb(self, &call).or(result);
            }
        }
        let is_command = arguments.words.is_some();
        let result = result.unwrap_or_else(|| match is_command {
            true => self.unknown_output(api, &[], span),
            false => Val::default(),
        });
        if !model.effects().iter().any(|effect| effect.has(Slot::Target)) {
            self.call_back(arguments, &result, span);
        }
        self.budget.ascend(2);
        result
    }

    /// Writes a value to a stream, a file or a request.
    pub(super) fn pour(&mut self, content: &Val, sink: &Val, span: Span) {
        for sink in sink.choices() {
            self.join_shell_to_socket(&content.taint.clone().and(&sink.taint), span);
            if let Shape::Api(..) = sink.shape {
                self.call_method(&sink, "write", None, &Arguments::of([content.content()]), span);
            }
            if sink.as_list().is_some() {
                self.fill(&sink, &content.content());
            }
        }
    }
}
