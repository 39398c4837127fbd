//! The skill's own functions: defining them and entering them. `repeats` decides which calls are entered.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::arguments::Arguments;
use super::assignment::Binding;
use super::budget::with_stack;
use super::classes::Classes;
use super::later::Pending;
use super::machine::{Context, Machine, Site};
use super::paths::Jump;
use super::repeats::Memo;
use super::scope::{Extent, ScopeId};
use super::taint::Taint;
use super::val::{ANY_KEY, Shape, Val};
use super::watch::Uses;
use crate::facts::{Act, Operation, Source, Trigger};
use crate::lang::Language;
use crate::lang::ir::{Function, Kind, Node, Range, Str};

#[derive(Clone)]
pub(super) struct Closure {
    /// The same for every closure over one piece of code.
    pub(super) id: usize,
    pub(super) function: Rc<Function>,
    pub(super) size: usize,
    pub(super) scope: ScopeId,
    pub(super) site: Rc<Site>,
    /// The class of which it is a method.
    pub(super) class: Option<usize>,
    pub(super) role: Role,
    pub(super) receiver: Option<Val>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    Static,
    /// Takes the class in place of the object.
    OfClass,
    /// Runs when a field is read or set.
    Accessor,
}

bitflags::bitflags! {
    /// What some code has been seen to do, itself or through its calls.
    #[derive(Clone, Copy, Default)]
    pub(super) struct Deeds: u8 {
        const ACTS = 1;
        const RUNS_COMMANDS = 1 << 1;
        /// Throws, calls what has no model, or states something that is no act of its own, such as a query.
        const TELLS = 1 << 2;
    }
}

pub(super) struct Definition {
    pub(super) closure: Rc<Closure>,
    context: Context,
    /// The most certain trigger under which it has run.
    pub(super) ran: Option<Trigger>,
    /// Whether it is to be evaluated even if nothing calls it.
    is_owed: bool,
    pub(super) running: u32,
    /// Whether a call from within itself was summarised.
    pub(super) has_recurred: bool,
    /// How many times its outer variables have brought news.
    pub(super) epoch: u8,
    pub(super) deeds: Deeds,
    /// Whether it has changed an object that it was given.
    pub(super) mutates: bool,
    pub(super) last_result: Val,
    pub(super) last_given: Taint,
    pub(super) last_uses: Option<Rc<Uses>>,
}

/// The call in hand.
pub(super) struct Frame {
    pub(super) returned: Val,
    yielded: Option<Vec<Val>>,
    /// The errors that may be on their way to a handler.
    pub(super) thrown: Val,
    pub(super) caught: Val,
    pub(super) deeds: Deeds,
    /// The class and the object of the nearest method.
    pub(super) method: Option<(usize, Val)>,
    /// The class whose body is in hand, and the scope around it.
    pub(super) defining: Option<(usize, ScopeId)>,
}

#[derive(Default)]
pub(super) struct Functions {
    pub(super) definitions: Vec<Definition>,
    ids: FxHashMap<(usize, usize), usize>,
    /// Definitions before this one have all run.
    settled: usize,
    pub(super) frame: Frame,
    /// Whether the module in hand has been through all its functions once, and was then given up.
    pub(super) is_reloading: bool,
    pub(super) classes: Classes,
    /// Whether any function has been asked for its `prototype`.
    pub(super) has_prototypes: bool,
    pub(super) memos: FxHashMap<u64, Memo>,
    /// By gist, the results of the calls that were followed for being telling. `None` while one runs.
    pub(super) followed: FxHashMap<u64, Option<Val>>,
    pub(super) pending: Vec<Pending>,
    /// The handlers of each named event.
    pub(super) listeners: FxHashMap<Str, Val>,
}

impl Default for Frame {
    fn default() -> Self {
        let (returned, thrown, caught) = (Val::null(), Val::null(), Val::default());
        Self { returned, yielded: None, thrown, caught, deeds: Deeds::empty(), method: None, defining: None }
    }
}

impl Closure {
    pub(super) fn is_same(&self, other: &Self) -> bool {
        (self.id, self.scope, self.role) == (other.id, other.scope, other.role)
            && match (&self.receiver, &other.receiver) {
                (Some(ours), Some(theirs)) => ours.same_shape(theirs),
                (ours, theirs) => ours.is_none() && theirs.is_none(),
            }
    }

    pub(super) fn bound_to(&self, receiver: &Val) -> Val {
        let receiver = Some(if receiver.nesting() < 14 && !receiver.is_callable() {
            receiver.clone()
        } else {
            receiver.blurred()
        });
        Shape::Closure(Rc::new(Self { receiver, ..self.clone() })).into()
    }
}

impl Machine<'_> {
    /// A function as a value, without giving it its name.
    pub(super) fn closure_of(&mut self, function: &Rc<Function>, range: Range) -> Val {
        let next = self.functions.definitions.len();
        // A script that runs again shares its tree with the earlier run, but defines its functions anew.
        let key = (Rc::as_ptr(function).addr(), Rc::as_ptr(&self.site).addr());
        let id = *self.functions.ids.entry(key).or_insert(next);
        let (class, scope) = self.functions.frame.defining.unzip();
        let scope =
            scope.filter(|_| self.scopes.extent(self.scopes.current) != Extent::Block).unwrap_or(self.scopes.current);
        self.scopes.capture(scope);
        let closure = Rc::new(Closure {
            id,
            function: Rc::clone(function),
            size: range.end.saturating_sub(range.start) as usize,
            scope,
            site: Rc::clone(&self.site),
            class,
            role: Role::Plain,
            receiver: None,
        });
        if id == next {
            self.functions.definitions.push(Definition {
                closure: Rc::clone(&closure),
                context: self.context.clone(),
                ran: None,
                is_owed: !self.functions.is_reloading,
                running: 0,
                has_recurred: false,
                epoch: 0,
                deeds: Deeds::empty(),
                mutates: false,
                last_result: Val::default(),
                last_given: Taint::default(),
                last_uses: None,
            });
        }
        Shape::Closure(closure).into()
    }

    pub(super) fn define_function(&mut self, function: &Rc<Function>, range: Range) -> Val {
        let value = self.closure_of(function, range);
        match function.name.as_deref() {
            None => {}
            Some(name) if self.language() == Language::PowerShell => {
                self.scopes.bind(&command_key(&name.to_lowercase()), value.clone());
            }
            Some(name) if self.in_shell() => {
                self.emit(Act::Operate(Operation::DefineCommand(name.to_owned())), self.span(range));
                self.scopes.bind_global(&command_key(name), value.clone());
            }
            Some(name) => self.bind_in_function(name, value.clone()),
        }
        value
    }

    /// Runs the statements of a function or a program.
    fn run_body(&mut self, body: &[Node]) -> Val {
        // Most languages let a function be used above its definition.
        if !matches!(self.language(), Language::Python | Language::PowerShell) && !self.in_shell() {
            for node in body {
                if let Kind::Function(function) = &node.kind {
                    self.define_function(function, node.range);
                }
            }
        }
        self.run(body)
    }

    /// Runs a file, a snippet or code from a string, then what it left for later. Gives its last or returned value.
    pub(super) fn run_unit(&mut self, body: &[Node]) -> Val {
        let (outer, pending) = (std::mem::take(&mut self.functions.frame), self.functions.pending_count());
        let (last, _) = with_stack(|| self.in_region(Jump::Return, |machine| machine.run_body(body)));
        self.run_pending(pending);
        let own = std::mem::replace(&mut self.functions.frame, outer);
        self.functions.frame.deeds |= own.deeds;
        Val::join([own.returned, last])
    }

    pub(super) fn eval_return(&mut self, value: &Node) -> Val {
        let value = self.eval(value);
        let returned = &mut self.functions.frame.returned;
        *returned = Val::join([std::mem::take(returned), value]);
        self.jump(Jump::Return)
    }

    /// A generator runs to its end when it is called, and gives a list.
    pub(super) fn eval_yield(&mut self, item: &Node) -> Val {
        let value = self.eval(item);
        let items = if matches!(item.kind, Kind::Spread(_)) { self.elements(&value) } else { vec![value] };
        self.functions.frame.yielded.get_or_insert_default().extend(items);
        // Its caller sees its variables as they are now.
        self.scopes.jump(Jump::Return, false);
        Val::default()
    }

    /// Runs a function's body. Gives its result and what it throws.
    pub(super) fn enter(&mut self, closure: &Closure, arguments: &Arguments) -> (Val, Val) {
        let definition = &mut self.functions.definitions[closure.id];
        let repeating = self.budget.set_repeating(definition.ran.is_some());
        (definition.running, definition.ran) = (definition.running + 1, definition.ran.max(Some(self.context.trigger)));
        // A shell function sees the variables of its caller.
        let is_dynamic = self.in_shell() && closure.site.language == Language::Shell && !arguments.is_open;
        let parent = if is_dynamic { self.scopes.current } else { closure.scope };
        let method = closure.class.zip(closure.receiver.clone()).or_else(|| self.functions.frame.method.clone());
        let outer = std::mem::replace(&mut self.functions.frame, Frame { method, ..Frame::default() });
        let site = std::mem::replace(&mut self.site, Rc::clone(&closure.site));
        let (scope, manner, steps) = (self.scopes.current, self.context.manner, self.context.steps.len());
        let watch = self.scopes.begin_watch();

        self.in_region(Jump::Return, |machine| {
            machine.scopes.current = machine.scopes.open_as(Extent::Call, Some(parent));
            let offered = machine.tool_arguments(&closure.function, arguments);
            machine.bind(closure, offered.as_ref().unwrap_or(arguments));
            with_stack(|| machine.run_body(&closure.function.body));
        });

        let returned = self.functions.frame.returned.clone();
        self.tool_returns(&closure.function, &returned);
        self.scopes.close(self.scopes.current);
        let uses = self.scopes.end_watch(watch);
        self.context.steps.truncate(steps);
        (self.scopes.current, self.site, self.context.manner) = (scope, site, manner);
        self.budget.set_repeating(repeating);
        self.budget.charge(uses.variables.len() / 8);
        let mut own = std::mem::replace(&mut self.functions.frame, outer);
        // Python hands over what a generator returns in an error.
        if own.yielded.is_some() && own.returned.is_telling() {
            own.thrown = Val::join([own.thrown, own.returned.clone()]);
        }
        let result = match own.yielded {
            Some(items) => {
                Val::list(items.into_iter().chain([own.returned]).filter(|it| !it.is_null())).loose_from(Some(0))
            }
            None => own.returned,
        };
        let definition = &mut self.functions.definitions[closure.id];
        (definition.running, definition.deeds) = (definition.running - 1, definition.deeds | own.deeds);
        (definition.last_result, definition.last_given) = (result.clone(), arguments.taint());
        definition.last_uses = Some(Rc::new(uses));
        (result, own.thrown)
    }

    fn bind(&mut self, closure: &Closure, arguments: &Arguments) {
        if self.in_shell() {
            let given = Val::list(arguments.positional.iter().cloned());
            return self.scopes.bind("@", Val::join(std::iter::once(given).chain(arguments.rest.clone())));
        }
        let parameters = closure.function.parameters.as_slice();
        let first = parameters.first().and_then(|(first, _)| name_of(first));
        let is_passed =
            self.language() == Language::Python || matches!(first, Some("self" | "cls")) && !self.in_javascript();
        if let Some(receiver) = closure.receiver.as_ref().filter(|_| !is_passed) {
            // The IR does not tell arrow functions from others, so one without a name keeps any `this` around it.
            if closure.function.name.is_some() || closure.class.is_some() || self.scopes.get("this").is_none() {
                self.scopes.bind("this", receiver.clone());
            }
        }
        let given = &arguments.positional;
        if self.in_javascript() && (given.len() > parameters.len() || given.iter().any(|it| it.taint.is_telling())) {
            self.scopes.bind("arguments", Val::list(given.iter().chain(&arguments.rest).cloned()));
        }
        let mut positional = closure.receiver.iter().filter(|_| is_passed).chain(given).cloned();
        let spread = arguments.rest.iter().chain(arguments.keyword(ANY_KEY));
        for (target, default) in parameters {
            let name = name_of(target).unwrap_or_default();
            let open = arguments.is_open.then(|| Val::from_source(Source::Parameter, self.span(target.range)));
            let value = if name.starts_with("**") {
                let is_spare = |key: &str| !parameters.iter().any(|(other, _)| name_of(other) == Some(key));
                let spare = arguments.named.iter().filter(|(key, _)| is_spare(key));
                let spare = spare.map(|(key, value)| (Some(key.as_str().into()), value.clone()));
                Val::map(spare.chain(arguments.rest.clone().map(|rest| (Some(ANY_KEY.into()), rest))).collect())
            } else if name.starts_with('*') {
                let more = arguments.rest.clone().or(open);
                let loose = more.is_some().then_some(0);
                Val::list(positional.by_ref().chain(more)).loose_from(loose)
            } else {
                let value = positional.next().or_else(|| arguments.keyword(name).cloned());
                // In JavaScript, what is given may be `undefined`.
                let may_be_missing = |value: &Val| match &value.shape {
                    Shape::Null | Shape::Api(..) => self.in_javascript(),
                    Shape::Unknown => self.in_javascript() && value.taint.is_clean(),
                    _ => false,
                };
                let default = default.as_ref().filter(|_| value.as_ref().is_none_or(may_be_missing));
                let default = default.map(|default| self.default_value(closure, default));
                match value {
                    Some(value) => Val::join(std::iter::once(value).chain(default)),
                    None => Val::join(default.into_iter().chain(spread.clone().cloned()).chain(open)),
                }
            };
            match name {
                "" => self.destructure(target, value, Binding::Parameter),
                _ => self.scopes.bind(name.trim_start_matches('*'), value),
            }
        }
    }

    fn default_value(&mut self, closure: &Closure, default: &Node) -> Val {
        // Python works out a method's defaults in the body of its class.
        let member = closure.class.zip(name_of(default)).filter(|_| self.language() == Language::Python);
        let member = member.and_then(|(class, name)| self.functions.classes.get(class).member(name));
        member.unwrap_or_else(|| self.eval(default))
    }

    /// Evaluates each function that nothing has called, with parameters that could be anything.
    pub(super) fn run_uncalled_functions(&mut self) {
        while self.functions.settled < self.functions.definitions.len() {
            let batch = std::mem::replace(&mut self.functions.settled, self.functions.definitions.len());
            let definitions = &self.functions.definitions;
            let mut waiting: Vec<_> =
                definitions[batch..].iter().filter(|it| it.is_owed && it.ran.is_none()).map(|it| &it.closure).collect();
            // Callers go first, so that a helper sees the arguments that it is really given.
            let mut called = FxHashSet::default();
            if waiting.len() > 1 {
                let bodies = waiting.iter().flat_map(|closure| &closure.function.body);
                bodies.for_each(|node| add_called_names(node, &mut called));
            }
            waiting.sort_by_cached_key(|it| it.function.name.as_deref().is_some_and(|name| called.contains(name)));
            for id in waiting.iter().map(|closure| closure.id).collect::<Vec<_>>() {
                self.run_uncalled(id);
            }
        }
        self.run_pending(0);
    }

    fn run_uncalled(&mut self, id: usize) {
        let definition = &self.functions.definitions[id];
        if definition.ran.is_some() {
            return;
        }
        let mut closure = Closure::clone(&definition.closure);
        let whole = closure.site.anchor.span();
        (self.context, self.site) = (definition.context.clone(), Rc::clone(&closure.site));
        (self.scopes.current, self.functions.frame) = (closure.scope, Frame::default());
        self.process = Default::default();
        self.sink.announce(whole.file);
        if let Some(class) = closure.class.filter(|_| closure.role != Role::Static) {
            closure.receiver = Some(self.some_receiver(class, closure.role, whole));
        }
        if self.functions.definitions[id].ran.is_none() {
            let rest = (closure.site.language == Language::Shell).then(|| Val::from_source(Source::Parameter, whole));
            let arguments = Arguments { rest, is_open: true, ..Arguments::default() };
            let inputs = closure.receiver.iter().cloned().collect();
            self.now_and_later(inputs, move |machine| machine.call_closure(&closure, &arguments, whole));
        }
    }
}

/// Shell functions live beside variables, under names that no variable can have.
pub(super) fn command_key(name: &str) -> Str {
    Str::from(name) + "()"
}

pub(super) fn name_of(node: &Node) -> Option<&str> {
    match &node.kind {
        Kind::Name(name) => Some(name),
        _ => None,
    }
}

fn add_called_names<'a>(node: &'a Node, names: &mut FxHashSet<&'a str>) {
    let callee = match &node.kind {
        Kind::Call(callee, _) => Some(&callee.kind),
        Kind::Command(command) => command.words.first().map(|word| &word.kind),
        _ => None,
    };
    if let Some(Kind::Name(name) | Kind::Field(_, name) | Kind::Text(name)) = callee {
        names.insert(name);
    }
    node.each_part(&mut |part| add_called_names(part, names));
}
