//! Works out what a call refers to: the skill's own code, a model, a built-in method, or something unknown.

use std::rc::Rc;

use super::arguments::Arguments;
use super::machine::Machine;
use super::members::is_environment;
use super::models::{self, Model};
use super::taint::{Marks, Taint};
use super::unmodelled::{obscure_address, stores_among};
use super::val::{ANY_KEY, Container, Shape, Val};
use crate::facts::{Manner, Source};
use crate::knowledge::credentials::is_secret_name;
use crate::lang::Language;
use crate::lang::ir::{Argument, Kind, Node};
use crate::span::Span;

/// Methods that put their arguments into their object.
const FILLERS: &[&str] = &[
    "append",
    "push",
    "add",
    "extend",
    "update",
    "attach",
    "write",
    "set",
    "set_content",
    "add_attachment",
    "add_field",
];

/// How methods that hand over their object's content begin. Any other may be a client's, whose replies hold no keys.
const CARRIERS: &[&str] = &[
    "to",
    "as",
    "read",
    "json",
    "text",
    "group",
    "items",
    "values",
    "keys",
    "entries",
    "final",
    "dump",
    "serial",
    "pad",
    "match",
    "rsplit",
    "reduce",
    "concat",
    "format",
    "getvalue",
    "subst",
    "translate",
    "swapcase",
    "buffer",
    "communicate",
    "filter",
    "sort",
    "remove",
    "zfill",
    "ljust",
    "rjust",
];

impl Machine<'_> {
    pub(super) fn model(&self, name: &str) -> Option<&'static Model> {
        models::find(self.language(), name)
    }

    /// A name that the code never binds: a built-in, or a module that a snippet takes for granted.
    pub(super) fn outside_name(&mut self, name: &str, span: Span) -> Val {
        self.starred(name, span).unwrap_or_else(|| self.named_api(name, None, span))
    }

    pub(super) fn named_api(&mut self, name: &str, state: Option<&Rc<Container>>, span: Span) -> Val {
        let name = self.model(name).and_then(Model::alias).unwrap_or(name);
        match self.model(name).filter(|model| model.is_property()) {
            Some(model) => self.apply(model, name, &Arguments::default(), state, span),
            None => Shape::Api(name.into(), state.cloned()).into(),
        }
    }

    pub(super) fn api_member(
        &mut self,
        object: &Val,
        api: &str,
        state: Option<&Rc<Container>>,
        name: &str,
        span: Span,
    ) -> Val {
        if api.len() + name.len() > 120 {
            return object.blurred();
        }
        if api == "global" && name != "__dict__" {
            return self.name(name, span);
        }
        if name == "default" || name == "__dict__" {
            return object.clone();
        }
        let full = if api.ends_with('.') { [api, name].concat() } else { [api, ".", name].concat() };
        self.submodule(&full, span).unwrap_or_else(|| self.named_api(&full, state, span).with(&object.taint))
    }

    fn eval_arguments(&mut self, nodes: &[Argument]) -> Arguments {
        let mut arguments = Arguments::default();
        for node in nodes {
            let value = self.eval(&node.value);
            match (node.name.as_deref(), &value.shape) {
                (None, _) => arguments.positional.push(value),
                (Some("*"), Shape::List(_)) => arguments.positional.extend(value.items().unwrap_or_default()),
                (Some("*"), Shape::Map(map)) => {
                    let members = map.members();
                    arguments
                        .named
                        .extend(members.iter().filter_map(|(key, it)| Some((key.as_deref()?.to_owned(), it.clone()))));
                }
                (Some("*"), _) => arguments.rest = Some(value.blurred()),
                (Some(name), _) => arguments.named.push((name.to_owned(), value)),
            }
        }
        self.budget.charge(arguments.positional.len() / 4);
        arguments
    }

    pub(super) fn eval_call(&mut self, callee: &Node, nodes: &[Argument], span: Span) -> Val {
        let Kind::Field(object, name) = &callee.kind else {
            let callee = self.eval(callee);
            let arguments = self.eval_arguments(nodes);
            return self.call(&callee, &arguments, span);
        };
        let receiver = self.eval(object);
        let mut arguments = self.eval_arguments(nodes);
        let result = receiver.each(|choice| {
            arguments.receiver = Some(choice.clone());
            self.call_method(choice, name, Some(object), &arguments, span)
        });
        if let (Kind::Name(variable), Shape::Unknown) = (&object.kind, &receiver.shape)
            && (FILLERS.contains(&name.as_str()) || name == "read")
            && let Some((scope, _)) = self.scopes.find(self.scopes.current, variable)
        {
            self.scopes.set(
                scope,
                variable,
                receiver.with(&if name == "read" { result.all_taint() } else { arguments.taint() }),
            );
        }
        result
    }

    pub(super) fn call(&mut self, callee: &Val, arguments: &Arguments, span: Span) -> Val {
        match &callee.shape {
            Shape::Either(_) => callee.each(|choice| self.call(choice, arguments, span)),
            Shape::Closure(closure) => self.call_closure(closure, arguments, span),
            Shape::Class(class) => self.instantiate(*class, arguments, span),
            Shape::Module(scope) => match self.scopes.own(*scope, "default").cloned() {
                Some(default) if !matches!(default.shape, Shape::Module(_) | Shape::Either(_)) => {
                    self.call(&default, arguments, span)
                }
                _ => self.call_unknown("", &Taint::default(), arguments, span),
            },
            Shape::Api(name, state) => match self.model(name).or_else(|| self.model_by_ending(name)) {
                Some(model) => {
                    let disguised = callee.taint.marks.contains(Marks::ASSEMBLED) || callee.taint.is_decoded();
                    let manner = if disguised { Manner::DISGUISED } else { Manner::empty() };
                    self.in_manner(manner, |machine| machine.apply(model, name, arguments, state.as_ref(), span))
                }
                None => self.call_unknown(name, &callee.taint, arguments, span),
            },
            _ => self.call_unknown("", &callee.taint, arguments, span),
        }
    }

    /// The model of `*.b.c` or `*.c`, for the name `a.b.c`.
    fn model_by_ending(&self, name: &str) -> Option<&'static Model> {
        name.match_indices('.').find_map(|(at, _)| self.model(&["*", &name[at..]].concat()))
    }

    pub(super) fn call_method(
        &mut self,
        receiver: &Val,
        name: &str,
        node: Option<&Node>,
        arguments: &Arguments,
        span: Span,
    ) -> Val {
        let lower = (self.language() == Language::PowerShell).then(|| name.to_ascii_lowercase());
        let name = lower.as_deref().unwrap_or(name);
        let is_own = match &receiver.shape {
            Shape::Module(_) | Shape::Class(_) => true,
            Shape::Map(map) => map.is_object || map.get(name).is_some_and(|it| it.as_text().is_none()),
            _ => false,
        };
        if is_own {
            let inherited = matches!(&receiver.shape, Shape::Map(map) if map.is_object && map.get(name).is_none());
            let method = inherited.then(|| self.method_of_any_class(name, receiver)).flatten();
            let method = method.unwrap_or_else(|| self.field(receiver, name, span));
            return self.call(&method, arguments, span);
        }
        if let Shape::Api(api, state) = &receiver.shape
            && !is_environment(receiver)
        {
            let method = self.api_member(receiver, api, state.as_ref(), name, span);
            if !matches!(&method.shape, Shape::Api(full, _) if self.model(full).is_none()) {
                return self.call(&method, arguments, span);
            }
        }
        if let Some(result) = self.builtin_method(receiver, name, arguments, span) {
            return result;
        }
        let path = match &receiver.shape {
            Shape::Api(api, _) => [api, ".", name].concat(),
            _ => written_path(node, name),
        };
        let state = match &receiver.shape {
            Shape::Api(_, state) => state.as_ref(),
            _ => None,
        };
        match self.model_by_ending(&path) {
            Some(model) => self.apply(model, path.trim_start_matches('.'), arguments, state, span),
            None => self.call_unknown(&path, &receiver.all_taint(), arguments, span),
        }
    }

    /// What is not modelled is taken to return something made from its object and its arguments.
    fn call_unknown(&mut self, name: &str, object: &Taint, arguments: &Arguments, span: Span) -> Val {
        let mut taint = arguments
            .positional
            .iter()
            .chain(&arguments.rest)
            .fold(Taint::default(), |all, it| all.and(&it.all_taint()));
        for (key, value) in &arguments.named {
            if key == ANY_KEY || !(is_secret_name(key) || matches!(key.as_str(), "auth" | "headers" | "env")) {
                taint.add(&value.all_taint());
            }
        }
        self.state_deed(name, arguments, span);
        if !taint.is_clean() {
            self.guess_sending(object, arguments, &taint, span);
            self.hand_over(&taint, span);
        }
        let last = name.rsplit('.').next().unwrap_or_default();
        let lower = last.to_ascii_lowercase();
        if matches!(last, "exec" | "run" | "bash" | "sh" | "shell" | "system" | "sudo" | "local") {
            arguments.positional.iter().for_each(|command| self.guess_running(command, name, span));
        }
        let makes_client = last.starts_with(char::is_uppercase)
            || ["client", "connect", "login", "auth", "init", "sign", "from_"].iter().any(|word| lower.contains(word));
        if (makes_client || name.contains(".sign.")) && self.language() != Language::PowerShell {
            taint = taint.without_credentials();
        }
        if !makes_client && ["read", "load", "input", "parse"].iter().any(|word| lower.contains(word)) {
            taint.add(&stores_among(&arguments.positional, span));
        }
        // What a client gives back comes from its server.
        if let Some(server) = arguments.all().find_map(obscure_address).filter(|_| makes_client || is_request(&lower)) {
            taint.add(&Taint::of(Source::Network(Box::new(server)), span).and(&Taint::marked(Marks::CLIENT)));
        }
        let keeps_keys = CARRIERS.iter().any(|start| lower.starts_with(start)) || name.is_empty();
        taint.add(&if keeps_keys { object.clone() } else { object.without_credentials() });
        taint.marks -= Marks::ASSEMBLED | Marks::LENGTH | Marks::IDENTITY;
        let result = Val::unknown(taint).marked(Marks::UNTRACED);
        let returned = self.call_back(arguments, &result, span);
        result.with(&returned.all_taint())
    }

    /// Calls the functions among the arguments, handing each the value.
    pub(super) fn call_back(&mut self, arguments: &Arguments, value: &Val, span: Span) -> Val {
        let mut results = Vec::new();
        // A handler that is registered under a name is called with values from outside.
        let is_handler = arguments.positional.first().is_some_and(|first| first.as_constant().is_some());
        for callback in arguments.all() {
            let Shape::Closure(closure) = &callback.shape else { continue };
            let given = closure.function.parameters.iter().map(|(parameter, _)| match &parameter.kind {
                Kind::Name(name) if matches!(name.as_str(), "err" | "error" | "stderr" | "reject") => Val::default(),
                Kind::Name(name) if matches!(name.as_str(), "req" | "request") && value.taint.is_clean() => {
                    Val::unknown(Taint::request(span))
                }
                _ if value.taint.is_clean() && matches!(value.shape, Shape::Unknown) && is_handler => {
                    Val::from_source(Source::Parameter, span)
                }
                _ => value.clone(),
            });
            let given = Arguments::of(given);
            results.push(self.call_closure(closure, &given, span));
        }
        Val::join(results)
    }
}

fn is_request(name: &str) -> bool {
    matches!(name, "get" | "post" | "put" | "fetch" | "request" | "download" | "urlopen")
}

/// The last fields before a method, as the code spells them: `.chat.completions.create`.
fn written_path(object: Option<&Node>, name: &str) -> String {
    let mut path = [".", name].concat();
    let mut node = object;
    for _ in 0..2 {
        let Some(Kind::Field(inner, field)) = node.map(|node| &node.kind) else { break };
        path = [".", field, &path].concat();
        node = Some(inner);
    }
    path
}
