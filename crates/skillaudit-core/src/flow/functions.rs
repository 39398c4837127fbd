//! The skill's own functions and classes.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use super::arguments::Arguments;
use super::machine::{Context, Machine, Site};
use super::scope::ScopeId;
use super::taint::Taint;
use super::val::{ANY_KEY, Container, Member, Shape, Val};
use crate::facts::{Act, Manner, Operation, Origin, Source, Step, Trigger};
use crate::lang::Language;
use crate::lang::ir::{Function, Kind, Node, Range};
use crate::span::Span;

const CONSTRUCTORS: [&str; 2] = ["__init__", "constructor"];

#[derive(Clone)]
pub(super) struct Closure {
    /// The same for every closure over one piece of code.
    pub(super) id: usize,
    pub(super) function: Rc<Function>,
    pub(super) size: usize,
    scope: ScopeId,
    site: Rc<Site>,
    /// The class of which it is a method.
    pub(super) class: Option<usize>,
    pub(super) receiver: Option<Val>,
}

struct Definition {
    closure: Rc<Closure>,
    context: Context,
    /// The most certain trigger under which it has run.
    ran: Option<Trigger>,
    running: bool,
    last_result: Val,
    last_given: Taint,
}

struct Class {
    members: Vec<Member>,
    /// The latest instance, on which uncalled methods are evaluated.
    instance: Option<Val>,
}

#[derive(Default)]
pub(super) struct Functions {
    definitions: Vec<Definition>,
    ids: FxHashMap<(usize, usize), usize>,
    classes: Vec<Class>,
    defining: Option<usize>,
    results: FxHashMap<u64, Val>,
    returned: Vec<Val>,
    /// Definitions before this one have all run.
    settled: usize,
}

impl Machine<'_> {
    pub(super) fn define_function(&mut self, function: &Rc<Function>, range: Range) -> Val {
        let next = self.functions.definitions.len();
        // A script that runs again shares its tree with the earlier run, but defines its functions anew.
        let key = (Rc::as_ptr(function).addr(), Rc::as_ptr(&self.site).addr());
        let id = *self.functions.ids.entry(key).or_insert(next);
        self.scopes.capture(self.scopes.current);
        let closure = Rc::new(Closure {
            id,
            function: Rc::clone(function),
            size: range.end.saturating_sub(range.start) as usize,
            scope: self.scopes.current,
            site: Rc::clone(&self.site),
            class: self.functions.defining,
            receiver: None,
        });
        if id == next {
            let (closure, context) = (Rc::clone(&closure), self.context.clone());
            let definition = Definition {
                closure,
                context,
                ran: None,
                running: false,
                last_result: Val::default(),
                last_given: Taint::default(),
            };
            self.functions.definitions.push(definition);
        }
        let value = Val::from(Shape::Closure(closure));
        if let Some(name) = function.name.as_ref().filter(|_| self.functions.defining.is_none()) {
            match self.language() {
                Language::PowerShell => self.scopes.bind(&command_key(&name.to_lowercase()), value.clone()),
                _ if self.in_shell() => {
                    self.emit(Act::Operate(Operation::DefineCommand(name.clone())), self.span(range));
                    self.scopes.bind(&command_key(name), value.clone());
                }
                _ => self.scopes.bind(name, value.clone()),
            }
        }
        value
    }

    /// Binds the functions of a body before it runs, for languages that allow use before definition.
    pub(super) fn hoist(&mut self, body: &[Node]) {
        if matches!(self.language(), Language::Python | Language::PowerShell) || self.in_shell() {
            return;
        }
        for node in body {
            if let Kind::Function(function) = &node.kind {
                self.define_function(function, node.range);
            }
        }
    }

    pub(super) fn define_class(&mut self, name: &str, body: &[Node]) -> Val {
        let id = self.functions.classes.len();
        self.functions.classes.push(Class { members: Vec::new(), instance: None });
        let outer = self.functions.defining.replace(id);
        for node in body {
            let member = match &node.kind {
                Kind::Function(function) => function.name.as_deref().map(|name| (name, node)),
                Kind::Assign(target, value) => match &target.kind {
                    Kind::Name(name) | Kind::Field(_, name) => Some((name.as_str(), value.as_ref())),
                    _ => None,
                },
                _ => None,
            };
            let value = self.eval(member.map_or(node, |(_, value)| value));
            self.functions.classes[id].members.extend(member.map(|(name, _)| (Some(name.into()), value)));
        }
        self.functions.defining = outer;
        self.scopes.bind(name, Shape::Class(id).into());
        Shape::Class(id).into()
    }

    pub(super) fn class_member(&self, class: usize, name: &str) -> Option<Val> {
        let members = &self.functions.classes[class].members;
        members.iter().rev().find(|(key, _)| key.as_deref() == Some(name)).map(|(_, member)| member.clone())
    }

    /// The IR has no base classes, so a method that an object lacks is sought in the nearest classes that have run.
    pub(super) fn method_of_any_class(&self, name: &str, object: &Val) -> Option<Val> {
        let mut classes = (0..self.functions.classes.len()).rev().take(64);
        let method = classes.find_map(|class| self.class_member(class, name).filter(Val::is_callable))?;
        Some(bound(method, object))
    }

    fn blank_instance(&mut self, class: usize) -> (Val, Rc<Container>) {
        let mut fields = Container::new(self.functions.classes[class].members.clone());
        fields.is_object = true;
        self.budget.charge(fields.len());
        let fields = Rc::new(fields);
        let instance = Val::from(Shape::Map(Rc::clone(&fields)));
        self.functions.classes[class].instance = Some(instance.clone());
        (instance, fields)
    }

    pub(super) fn instantiate(&mut self, class: usize, arguments: &Arguments, span: Span) -> Val {
        let (instance, fields) = self.blank_instance(class);
        match CONSTRUCTORS.iter().find_map(|name| fields.get(name)) {
            Some(constructor) => drop(self.call(&bound(constructor, &instance), arguments, span)),
            None => {
                for (name, value) in &arguments.named {
                    self.store(&fields, Some(name), value.clone());
                }
                if !arguments.positional.is_empty() {
                    self.store(&fields, Some(ANY_KEY), Val::list(arguments.positional.clone()).blurred());
                }
            }
        }
        instance
    }

    pub(super) fn eval_return(&mut self, value: &Node) -> Val {
        let value = self.eval(value);
        self.functions.returned.push(value);
        Val::null()
    }

    pub(super) fn call_closure(&mut self, closure: &Closure, arguments: &Arguments, span: Span) -> Val {
        let definition = &self.functions.definitions[closure.id];
        let guess = |last: &Val| match last.shape {
            Shape::Api(..) | Shape::Closure(_) | Shape::Class(_) | Shape::Module(_) => last.clone(),
            // What the last result took from its own arguments does not belong to this one.
            _ => {
                let given = |origin: &Origin| definition.last_given.origins().any(|it| it.source == origin.source);
                Val::unknown(last.all_taint().keep(|origin| !given(origin)).and(&arguments.taint()))
            }
        };
        if definition.running || !self.budget.may_descend() {
            let result = guess(&definition.last_result);
            if definition.running
                && self.in_shell()
                && closure.size < 80
                && self.context.manner.contains(Manner::BACKGROUND)
            {
                self.emit(Act::Operate(Operation::Replicate), span);
            }
            return result;
        }
        let mut state = FxHasher::default();
        (closure.id, closure.scope, self.context.trigger, self.context.manner - Manner::MUFFLED).hash(&mut state);
        let inputs = arguments.all().chain(&closure.receiver).chain(&self.process.stdin);
        inputs.for_each(|input| input.fingerprint(&mut state, 2));
        let key = state.finish();
        // A shell function works through global variables and its output, which a remembered result lacks.
        let is_shell = matches!(closure.site.language, Language::Shell | Language::PowerShell);
        if let Some(result) = self.functions.results.get(&key).filter(|_| !is_shell || closure.size > 1500) {
            return result.clone();
        }
        let repeating = definition.ran.is_some();
        if repeating && !self.budget.affords(closure.size) {
            let is_telling = arguments.all().any(Val::is_telling);
            if !is_telling || !self.budget.lends(closure.size) {
                let result = guess(&definition.last_result);
                if is_telling {
                    self.sink.gap(self.file(), "some repeated calls were summarised rather than followed", false);
                }
                return result;
            }
        }
        let result = match &closure.function.name {
            Some(name) => self.after_step(Step::new(span, format!("calls `{name}`")), |m| m.enter(closure, arguments)),
            None => self.enter(closure, arguments),
        };
        self.functions.results.insert(key, result.clone());
        result
    }

    fn enter(&mut self, closure: &Closure, arguments: &Arguments) -> Val {
        let definition = &mut self.functions.definitions[closure.id];
        let repeating = self.budget.set_repeating(definition.ran.is_some());
        (definition.running, definition.ran) = (true, definition.ran.max(Some(self.context.trigger)));
        let inner = self.scopes.open(Some(closure.scope));
        let scope = std::mem::replace(&mut self.scopes.current, inner);
        let site = std::mem::replace(&mut self.site, Rc::clone(&closure.site));
        let returned = std::mem::take(&mut self.functions.returned);
        let (defining, manner, steps) = (self.functions.defining.take(), self.context.manner, self.context.steps.len());

        let offered = self.tool_arguments(&closure.function, arguments);
        self.bind(closure, offered.as_ref().unwrap_or(arguments));
        self.hoist(&closure.function.body);
        self.run(&closure.function.body);

        let result = Val::join(std::mem::replace(&mut self.functions.returned, returned));
        self.tool_returns(&closure.function, &result);
        self.scopes.close(self.scopes.current);
        self.context.steps.truncate(steps);
        (self.scopes.current, self.site, self.context.manner) = (scope, site, manner);
        self.functions.defining = defining;
        self.budget.set_repeating(repeating);
        let definition = &mut self.functions.definitions[closure.id];
        (definition.running, definition.last_result, definition.last_given) =
            (false, result.clone(), arguments.taint());
        result
    }

    fn bind(&mut self, closure: &Closure, arguments: &Arguments) {
        if self.in_shell() {
            for position in 0..9 {
                let value = arguments.positional.get(position).or(arguments.rest.as_ref());
                self.scopes.bind(&(position + 1).to_string(), value.cloned().unwrap_or_default());
            }
            let all = Val::list(arguments.positional.iter().chain(&arguments.rest).cloned());
            ["@", "*"].into_iter().for_each(|name| self.scopes.bind(name, all.clone()));
            return;
        }
        let mut parameters = closure.function.parameters.as_slice();
        if let Some(receiver) = &closure.receiver {
            let own =
                parameters.first().and_then(|(first, _)| name_of(first)).filter(|name| matches!(*name, "self" | "cls"));
            parameters = &parameters[usize::from(own.is_some())..];
            self.scopes.bind(own.unwrap_or("this"), receiver.clone());
        }
        let mut positional = arguments.positional.iter().cloned();
        for (target, default) in parameters {
            let name = name_of(target).unwrap_or_default();
            let value = if name.starts_with("**") {
                let is_spare = |key: &str| !parameters.iter().any(|(other, _)| name_of(other) == Some(key));
                let spare = arguments.named.iter().filter(|(key, _)| is_spare(key));
                Val::map(spare.map(|(key, value)| (Some(key.as_str().into()), value.clone())).collect())
            } else if name.starts_with('*') {
                Val::list(positional.by_ref().chain(arguments.rest.clone()))
            } else if let Some(value) = positional.next().or_else(|| arguments.keyword(name).cloned()) {
                value
            } else {
                let default = default.as_ref().map(|default| self.eval(default));
                let span = self.span(target.range);
                let open = arguments.is_open.then(|| Val::from_source(Source::Parameter, span));
                Val::join(default.into_iter().chain(arguments.rest.clone()).chain(open))
            };
            match name {
                "" => self.declare(target, value),
                _ => self.scopes.bind(name.trim_start_matches('*'), value),
            }
        }
    }

    /// Evaluates each function that nothing has called, with parameters that could be anything.
    pub(super) fn run_uncalled_functions(&mut self) {
        while self.functions.settled < self.functions.definitions.len() {
            let batch = std::mem::replace(&mut self.functions.settled, self.functions.definitions.len());
            let definitions = &self.functions.definitions;
            let mut waiting: Vec<_> =
                definitions[batch..].iter().filter(|it| it.ran.is_none()).map(|it| &it.closure).collect();
            // Callers go first, so that a helper sees the arguments that it is really given.
            let mut called = FxHashSet::default();
            waiting.iter().for_each(|closure| called_names(&closure.function.body, &mut called));
            waiting.sort_by_key(|closure| closure.function.name.as_deref().is_some_and(|name| called.contains(name)));
            for id in waiting.iter().map(|closure| closure.id).collect::<Vec<_>>() {
                self.run_uncalled(id);
            }
        }
    }

    fn run_uncalled(&mut self, id: usize) {
        let definition = &self.functions.definitions[id];
        if definition.ran.is_some() {
            return;
        }
        let mut closure = Closure::clone(&definition.closure);
        self.context = definition.context.clone();
        self.sink.announce(closure.site.anchor.span().file);
        let open = Arguments { is_open: true, ..Arguments::default() };
        if let Some(class) = closure.class {
            let known = self.functions.classes[class].instance.clone();
            closure.receiver =
                Some(known.unwrap_or_else(|| self.instantiate(class, &open, closure.site.anchor.span())));
        }
        if self.functions.definitions[id].ran.is_none() {
            let rest = matches!(closure.site.language, Language::Shell)
                .then(|| Val::unknown(Taint::of(Source::Parameter, closure.site.anchor.span())));
            self.enter(&closure, &Arguments { rest, ..open });
        }
    }
}

/// Shell functions live beside variables, under names that no variable can have.
pub(super) fn command_key(name: &str) -> String {
    format!("{name}()")
}

/// A method with its receiver; anything else as it is.
pub(super) fn bound(member: Val, receiver: &Val) -> Val {
    match &member.shape {
        Shape::Closure(closure) if closure.receiver.is_none() && closure.function.name.is_some() => {
            Shape::Closure(Rc::new(Closure { receiver: Some(receiver.clone()), ..Closure::clone(closure) })).into()
        }
        _ => member,
    }
}

fn name_of(node: &Node) -> Option<&str> {
    match &node.kind {
        Kind::Name(name) => Some(name),
        _ => None,
    }
}

fn called_names<'a>(nodes: &'a [Node], names: &mut FxHashSet<&'a str>) {
    let one = std::slice::from_ref;
    for node in nodes {
        match &node.kind {
            Kind::Call(callee, arguments) => {
                if let Kind::Name(name) | Kind::Field(_, name) = &callee.kind {
                    names.insert(name);
                }
                called_names(one(callee), names);
                arguments.iter().for_each(|argument| called_names(one(&argument.value), names));
            }
            Kind::Command(command) => {
                if let Some(Kind::Text(name)) = command.words.first().map(|word| &word.kind) {
                    names.insert(name);
                }
            }
            Kind::Assign(_, inner) | Kind::Return(inner) | Kind::Field(inner, _) | Kind::Index(inner, _) => {
                called_names(one(inner), names);
            }
            Kind::Branch(test, arms) => {
                called_names(one(test), names);
                arms.iter().for_each(|arm| called_names(arm, names));
            }
            Kind::Each { items: first, body, .. } | Kind::While(first, body) => {
                called_names(one(first), names);
                called_names(body, names);
            }
            Kind::Map(entries) => entries.iter().for_each(|(_, value)| called_names(one(value), names)),
            Kind::Function(function) => called_names(&function.body, names),
            Kind::Try(body, handlers) => [body].into_iter().chain(handlers).for_each(|arm| called_names(arm, names)),
            Kind::Block(inner)
            | Kind::Scoped(inner)
            | Kind::Opaque(inner)
            | Kind::Either(inner)
            | Kind::List(inner)
            | Kind::Pipe(inner)
            | Kind::Capture(inner) => called_names(inner, names),
            _ => {}
        }
    }
}
