//! Works out what a call refers to: the skill's own code, a model, a built-in method, or something unknown.

use std::rc::Rc;

use super::arguments::Arguments;
use super::assignment::function_key;
use super::functions::{Closure, Deeds, name_of};
use super::machine::Machine;
use super::members::is_environment;
use super::models::{self, Model};
use super::scope::OUTSIDE;
use super::taint::{Marks, Taint, Weight};
use super::unmodelled::{obscure_server, store_spelt_by, stores_among};
use super::val::{ANY_KEY, Container, Shape, Val};
use super::words::{CARRYING_PREFIXES, LOADS, MAKES_CLIENT, Roles, roles};
use crate::facts::{Manner, Source};
use crate::knowledge::credentials::is_secret_name;
use crate::lang::Language;
use crate::lang::ir::{Argument, Kind, Node, Str};
use crate::span::Span;

impl Machine<'_> {
    pub(super) fn model(&self, name: &str) -> Option<&'static Model> {
        models::find(self.language(), name)
    }

    /// A name that the code never binds: a built-in, or a module that a snippet takes for granted.
    pub(super) fn outside_name(&mut self, name: &str, span: Span) -> Val {
        self.starred(name, span).unwrap_or_else(|| self.named_api(name, None, span))
    }

    pub(super) fn named_api(&mut self, name: &str, state: Option<&Rc<Container>>, span: Span) -> Val {
        let model = self.model(name);
        let (name, model) = model.and_then(Model::alias).map_or((name, model), |alias| (alias, self.model(alias)));
        match model {
            Some(model) if model.is_property() => self.apply(model, name, &Arguments::default(), state, span),
            Some(_) => Shape::Api(name.into(), state.cloned()).into(),
            None => {
                let outside = Val::from(Shape::Api(name.into(), state.cloned()));
                // The skill may have kept something of its own under this name.
                self.scopes.own(OUTSIDE, name).map_or(outside.clone(), |kept| Val::join([kept.clone(), outside]))
            }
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
        let full = member_name(api, name);
        self.submodule(&full, span).unwrap_or_else(|| self.named_api(&full, state, span).with(&object.taint))
    }

    fn eval_arguments(&mut self, nodes: &[Argument]) -> Arguments {
        let mut arguments = Arguments { positional: Vec::with_capacity(nodes.len()), ..Arguments::default() };
        for node in nodes {
            let mut value = self.eval(&node.value);
            if self.in_javascript() {
                value.taint.add(&self.secrets_of_module(&value));
            }
            match (node.name.as_deref(), &mut arguments.rest) {
                (Some("*"), _) => arguments.spread(&value),
                (Some(name), _) => arguments.named.push((name.to_owned(), value)),
                (None, rest) => {
                    // After a spread of unknown length, its place is not known either.
                    rest.iter_mut().for_each(|rest| rest.taint.add(&value.all_taint()));
                    arguments.positional.push(value);
                }
            }
        }
        self.budget.charge(arguments.positional.len() / 4);
        arguments
    }

    pub(super) fn eval_call(&mut self, callee: &Node, nodes: &[Argument], span: Span) -> Val {
        let (object, name) = match &callee.kind {
            Kind::Field(object, name) => (object.as_ref(), Some(name.as_str())),
            _ => (callee, None),
        };
        let is_inherited = match &object.kind {
            Kind::Call(inner, _) => name.is_some() && name_of(inner) == Some("super"),
            _ => self.in_javascript() && name_of(object) == Some("super"),
        };
        let receiver = if is_inherited { Val::default() } else { self.eval(object) };
        let mut arguments = self.eval_arguments(nodes);
        if let Some(result) = is_inherited.then(|| self.call_inherited(name, &arguments, span)).flatten() {
            return result;
        }
        let Some(name) = name else { return self.call(&receiver, &arguments, span) };
        let result = self.for_each_choice(&receiver, |machine, choice| {
            arguments.receiver = Some(choice.clone());
            machine.call_method(choice, name, Some(object), &arguments, span)
        });
        if receiver.alternatives().iter().any(|choice| matches!(choice.shape, Shape::Unknown)) {
            let given = if name == "read" { result.all_taint() } else { arguments.taint() };
            if given.news_over(&receiver.taint, Weight::Dull).is_some()
                && (name == "read" || roles(name).contains(Roles::FILLS))
            {
                self.fill_unknown(object, &receiver, &given);
            }
        }
        result
    }

    pub(super) fn call(&mut self, callee: &Val, arguments: &Arguments, span: Span) -> Val {
        match &callee.shape {
            Shape::Either(_) => self.for_each_choice(callee, |machine, choice| machine.call(choice, arguments, span)),
            Shape::Closure(closure) if self.is_constructor(closure) => self.construct_with(closure, arguments, span),
            Shape::Closure(closure) => self.call_closure(closure, arguments, span),
            Shape::Partial(parts) => self.call_partial(parts, arguments, span),
            Shape::Class(class) => self.instantiate(class, arguments, span),
            Shape::Map(_) => self
                .call_special(callee, "__call__", arguments, span)
                .unwrap_or_else(|| self.call_unknown("", &Val::default(), arguments, span)),
            Shape::Module(scope) => match self.scopes.own(*scope, "default").cloned() {
                Some(default) if !matches!(default.shape, Shape::Module(_) | Shape::Either(_)) => {
                    self.call(&default, arguments, span)
                }
                _ => self.call_unknown("", &Val::default(), arguments, span),
            },
            Shape::Api(name, state) => match self.model(name).or_else(|| self.model_by_ending(name)) {
                Some(model) => {
                    let disguised = callee.taint.marks.contains(Marks::ASSEMBLED) || callee.taint.is_decoded();
                    let manner = if disguised { Manner::DISGUISED } else { Manner::empty() };
                    self.in_manner(manner, |machine| machine.apply(model, name, arguments, state.as_ref(), span))
                }
                None => self.call_unknown(name, callee, arguments, span),
            },
            _ => self.call_unknown("", callee, arguments, span),
        }
    }

    /// The IR does not show `new`, so this goes by the custom of capitals.
    fn is_constructor(&self, closure: &Closure) -> bool {
        let name = closure.function.name.as_deref().filter(|_| self.in_javascript() && closure.receiver.is_none());
        name.is_some_and(|name| name.starts_with(char::is_uppercase)) || (name.is_some() && self.has_prototype(closure))
    }

    /// The model of `*.b.c` or `*.c`, for the name `a.b.c`.
    fn model_by_ending(&self, name: &str) -> Option<&'static Model> {
        let mut dots = (0..name.len()).filter(|at| name.as_bytes()[*at] == b'.');
        dots.find_map(|at| self.model(&(Str::from("*") + &name[at..])))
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
        if let Some(method) = self.own_method(receiver, name, span) {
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
            Shape::Api(api, _) => member_name(api, name),
            _ => written_path(node, name),
        };
        let state = match &receiver.shape {
            Shape::Api(_, state) => state.as_ref(),
            _ => None,
        };
        match self.model_by_ending(&path) {
            Some(model) => self.apply(model, path.trim_start_matches('.'), arguments, state, span),
            None => self.call_unknown(&path, receiver, arguments, span),
        }
    }

    /// The method of this name, if it is the skill's own or something that the skill has stored.
    fn own_method(&mut self, receiver: &Val, name: &str, span: Span) -> Option<Val> {
        let is_own = match &receiver.shape {
            Shape::Module(_) | Shape::Class(_) => true,
            Shape::Closure(closure) => self.scopes.own(OUTSIDE, &function_key(closure, name)).is_some(),
            Shape::Map(map) if map.is_object || self.language() != Language::Python => {
                let member = map.get(name).or_else(|| map.class.as_ref()?.member(name));
                if member.is_none() && map.class.is_some() {
                    let method = self.functions.classes.any_method(name)?;
                    return Some(self.seen_through(method, receiver, span));
                }
                member.is_some_and(|member| member.as_text().is_none() && member.as_list().is_none())
            }
            _ => false,
        };
        is_own.then(|| self.field(receiver, name, span))
    }

    /// What is not modelled is taken to return something made from its object and its arguments.
    fn call_unknown(&mut self, name: &str, object: &Val, arguments: &Arguments, span: Span) -> Val {
        let last = name.rsplit('.').next().unwrap_or_default();
        let own = match &object.shape {
            // A method that an object inherits from outside does not know the fields that the skill gave it.
            Shape::Map(fields) if fields.class.is_some() => fields.get(ANY_KEY).unwrap_or_default().all_taint(),
            _ => object.all_taint(),
        };
        if matches!(object.shape, Shape::Map(_)) && roles(last).contains(Roles::FILLS) && arguments.taint().is_telling()
        {
            self.fill(object, &Val::unknown(arguments.taint()));
        }
        let is_plain = match &object.shape {
            Shape::Api(..) if self.is_read_lightly() => false,
            Shape::Api(..) => {
                last.ends_with("Error")
                    || last.ends_with("Exception")
                    || name.split('.').next().is_some_and(|module| roles(module).contains(Roles::PLAIN))
            }
            Shape::List(_) | Shape::Text(_) => true,
            _ if own.marks.contains(Marks::UNTRACED) => false,
            Shape::Unknown => !own.at_least(Weight::Secret).is_clean(),
            Shape::Map(map) => !map.is_object,
            _ => true,
        };
        if roles(last).contains(Roles::RUNS) {
            arguments.positional.iter().for_each(|command| self.guess_running(command, name, span));
        }
        self.functions.frame.deeds |= if is_plain { Deeds::empty() } else { Deeds::TELLS };
        let mut taint = match is_plain {
            true => arguments.taint().and(&own),
            false => self.through_library(name, last, &own, arguments, span),
        };
        taint.marks -= Marks::ASSEMBLED | Marks::LENGTH | Marks::IDENTITY;
        if let [table, key, ..] = arguments.positional.as_slice()
            && let Some(name) = key.as_constant().filter(|name| is_environment(table) && is_secret_name(name))
        {
            taint = taint.field(name, span);
        }
        let mut result = Val::unknown(taint);
        // A built-in may be handed its functions in a map, as `Proxy` is.
        let maps =
            arguments.positional.iter().filter(|it| is_plain && matches!(&it.shape, Shape::Map(map) if map.len() < 16));
        let handlers = Arguments::of(
            maps.flat_map(|map| map.as_container().map(|it| it.values())).flatten().filter(Val::is_callable),
        );
        for given in [arguments, &handlers] {
            let returned = self.call_back(given, &result, span);
            result.taint.add(&returned.all_taint());
        }
        result
    }

    /// The taint of what a library returns. It may be a client, whose replies do not repeat the keys that set it up.
    fn through_library(&mut self, name: &str, last: &str, object: &Taint, arguments: &Arguments, span: Span) -> Taint {
        let mut taint = Taint::default();
        arguments.positional.iter().chain(&arguments.rest).for_each(|given| taint.add(&given.all_taint()));
        for (key, value) in &arguments.named {
            let given = value.all_taint();
            if !given.is_clean()
                && (key == ANY_KEY || !(is_secret_name(key) || matches!(key.as_str(), "auth" | "headers" | "env")))
            {
                taint.add(&given);
            }
        }
        self.state_deed(name, arguments, span);
        let is_light = self.is_read_lightly();
        if is_light {
            taint.add(&store_spelt_by(&arguments.positional, span));
        }
        if !taint.is_clean() || is_light {
            self.guess_sending(last, object, arguments, &taint, span);
            self.hand_over(&taint, span);
        }
        let has_place = arguments.keyword("host").is_some()
            || arguments
                .all()
                .any(|given| given.as_text().is_some_and(|text| text.contains('/')) || given.entry("host").is_some());
        if has_place || !taint.is_clean() || !object.is_clean() {
            let lower = last.to_ascii_lowercase();
            let makes_client =
                last.starts_with(char::is_uppercase) || MAKES_CLIENT.iter().any(|word| lower.contains(word));
            if (makes_client || name.contains(".sign.")) && self.language() != Language::PowerShell {
                taint = taint.without_credentials();
            }
            if has_place && !makes_client && LOADS.iter().any(|word| lower.contains(word)) {
                taint.add(&stores_among(&arguments.positional, span));
            }
            // What a client gives back comes from its server.
            let asks_server = has_place && (makes_client || is_light || is_request(&lower));
            if let Some(server) = asks_server.then(|| obscure_server(arguments)).flatten() {
                taint.add(&Taint::of(Source::Network(Box::new(server)), span).and(&Taint::marked(Marks::CLIENT)));
            }
            let keeps_keys = name.is_empty()
                || roles(last).contains(Roles::CARRIES)
                || CARRYING_PREFIXES.iter().any(|start| lower.starts_with(start));
            taint.add(&if keeps_keys { object.clone() } else { object.without_credentials() });
        }
        taint.and(&Taint::marked(object.marks | Marks::UNTRACED))
    }
}

fn member_name(api: &str, name: &str) -> Str {
    let mut full = Str::with_capacity(api.len() + 1 + name.len());
    full.extend([api, if api.ends_with('.') { "" } else { "." }, name]);
    full
}

fn is_request(name: &str) -> bool {
    matches!(name, "get" | "post" | "put" | "fetch" | "request" | "download" | "urlopen")
}

/// The last fields before a method, as the code spells them: `.chat.completions.create`.
fn written_path(object: Option<&Node>, name: &str) -> Str {
    fn field(node: Option<&Node>) -> Option<(&Node, &str)> {
        if let Kind::Field(inner, field) = &node?.kind { Some((inner, field)) } else { None }
    }
    let nearer = field(object);
    let further = field(nearer.map(|(inner, _)| inner));
    further.into_iter().chain(nearer).map(|(_, field)| field).chain([name]).flat_map(|part| [".", part]).collect()
}
