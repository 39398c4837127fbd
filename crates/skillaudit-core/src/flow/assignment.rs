//! Assignment to names, patterns, fields and items.

use std::rc::Rc;

use super::arguments::Arguments;
use super::classes::{decorator_in, is_accessor};
use super::functions::{Closure, name_of};
use super::machine::Machine;
use super::members::{is_environment, position, slice};
use super::scope::{Extent, OUTSIDE};
use super::taint::Taint;
use super::val::{ANY_KEY, Container, Shape, Val};
use crate::lang::Language;
use crate::lang::ir::{Kind, Node, Operator, Reach};
use crate::span::Span;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Binding {
    /// By the language's rules for assignment.
    Usual,
    /// In the scope in hand.
    Parameter,
}

/// Whether a node names a place, so that evaluating it again does nothing more.
fn is_place(node: &Node) -> bool {
    match &node.kind {
        Kind::Name(_) | Kind::Text(_) | Kind::Int(_) => true,
        Kind::Field(object, _) => is_place(object),
        Kind::Index(object, key) => is_place(object) && is_place(key),
        _ => false,
    }
}

/// Where a field of one of the skill's functions is kept.
pub(super) fn function_key(closure: &Closure, name: &str) -> String {
    format!("{} {name}", closure.id)
}

impl Machine<'_> {
    pub(super) fn eval_assign(&mut self, target: &Node, value: &Node) -> Val {
        let result = self.updated(target, value).unwrap_or_else(|| self.eval(value));
        self.assign(target, result.clone());
        result
    }

    /// The value of `name = decorator(name)` or of `name += items`, which changes a list in place.
    fn updated(&mut self, target: &Node, value: &Node) -> Option<Val> {
        let name = name_of(target)?;
        if let Some(decorator) = decorator_in(name, value) {
            let old = self.scopes.get(name).filter(|old| old.is_callable() || matches!(old.shape, Shape::Class(_)))?;
            return Some(self.decorated(decorator, old.clone()));
        }
        let Kind::Binary(Operator::Add, left, right) = &value.kind else { return None };
        let is_in_place = match self.language() {
            Language::Python => left.range == target.range,
            Language::Shell => matches!(right.kind, Kind::List(_)) && name_of(left) == Some(name),
            _ => false,
        };
        let list = is_in_place.then(|| self.scopes.get(name))?.filter(|old| old.as_list().is_some())?.clone();
        let more = Arguments::of([self.eval(right)]);
        self.list_method(&list, "extend", &more, self.span(value.range));
        Some(list)
    }

    pub(super) fn eval_declare(&mut self, reach: Reach, names: &[String]) -> Val {
        let own = self.scopes.chain(self.scopes.current).find(|scope| self.scopes.extent(*scope) != Extent::Block);
        let own = own.unwrap_or(self.scopes.current);
        for name in names {
            let outer = match (reach, self.scopes.parent(own)) {
                (Reach::Local, _) => {
                    self.scopes.declare(name);
                    continue;
                }
                (Reach::Enclosing, Some(parent)) => {
                    self.scopes.nearest(parent, name, |it| it == Extent::Program).map_err(|_| parent)
                }
                _ => Err(self.scopes.outermost(own)),
            };
            let outer = outer.unwrap_or_else(|scope| self.scopes.variable(scope, name));
            self.scopes.link(own, name, outer);
        }
        Val::null()
    }

    /// Binds a name in the function in hand, or in a block of it that declares the name.
    pub(super) fn bind_in_function(&mut self, name: &str, value: Val) {
        self.scopes.assign(name, value, |extent| extent != Extent::Block);
    }

    fn assign_name(&mut self, name: &str, value: Val, span: Span) {
        match self.language() {
            _ if name == "*" => self.import_all(value),
            Language::Python => self.bind_in_function(name, value),
            // The front ends' own variables have names that no program can write.
            _ if name.contains(' ') => self.bind_in_function(name, value),
            _ if self.in_shell() => self.set_shell_variable(name, value, span),
            _ if self.in_javascript() => self.scopes.assign(name, value, |extent| extent == Extent::Program),
            _ if name.starts_with("env:") => self.set_variable(&name[4..], &value, span),
            // These languages' declarations are not read, so an outer variable may or may not be meant.
            _ => {
                let outer = self.scopes.nearest(self.scopes.current, name, |extent| extent == Extent::Program).ok();
                if let Some(outer) = outer.filter(|it| it.scope != self.scopes.current && !value.all_taint().is_clean())
                {
                    let old = self.scopes.value(outer).cloned();
                    self.scopes.write(outer, Val::join(std::iter::once(value.clone()).chain(old)));
                }
                self.bind_in_function(name, value);
            }
        }
    }

    pub(super) fn assign(&mut self, target: &Node, value: Val) {
        self.destructure(target, value, Binding::Usual);
    }

    pub(super) fn destructure(&mut self, target: &Node, value: Val, binding: Binding) {
        let span = self.span(target.range);
        match &target.kind {
            Kind::Name(name) if binding == Binding::Parameter => self.scopes.bind(name.trim_start_matches('*'), value),
            Kind::Name(name) => self.assign_name(name, value, span),
            Kind::Field(object, name) => {
                if matches!(name.as_str(), "src" | "href" | "location") {
                    self.guess_loading(&value, span);
                }
                let whole = self.eval(object);
                self.assign_member(object, &whole, &Val::known(name.as_str()), value, span);
            }
            Kind::Index(object, key) => {
                let (whole, key) = (self.eval(object), self.eval(key));
                if self.in_javascript() && name_of(object) == Some("arguments") {
                    self.set_any_parameter(&value);
                }
                self.assign_member(object, &whole, &key, value, span);
            }
            Kind::Slice(object, bounds) => {
                bounds.iter().flatten().for_each(|bound| _ = self.eval(bound));
                let whole = self.eval(object);
                if whole.alternatives().iter().filter(|choice| !self.fill(choice, &value.blurred())).count() > 0 {
                    self.fill_unknown(object, &whole, &value.all_taint());
                }
            }
            Kind::List(targets) => self.unpack_into(targets, &value, binding, span),
            Kind::Map(targets) => {
                for (key, target) in targets {
                    let part = match (self.eval(key), &target.kind) {
                        (_, Kind::Spread(_)) => self.without_keys(&value, targets),
                        (name, _) => self.index(&value, &name, self.span(key.range)),
                    };
                    self.destructure(target, part, binding);
                }
            }
            Kind::Assign(inner, default) => {
                let default = self.eval(default);
                self.destructure(inner, Val::join([value, default]), binding);
            }
            Kind::Spread(inner) => self.destructure(inner, value, binding),
            Kind::Opaque(parts) => parts.iter().for_each(|part| self.destructure(part, value.blurred(), binding)),
            // The last step gives the place.
            Kind::Block(steps) => {
                if let Some((last, earlier)) = steps.split_last() {
                    self.run(earlier);
                    self.destructure(last, value, binding);
                }
            }
            _ => drop(self.eval(target)),
        }
    }

    /// Outside strict mode, an item of `arguments` is a parameter by another name.
    fn set_any_parameter(&mut self, value: &Val) {
        let Some(own) = self.scopes.chain(self.scopes.current).find(|it| self.scopes.extent(*it) == Extent::Call)
        else {
            return;
        };
        let all: Vec<_> = self.scopes.all(own).map(|(name, old)| (name.clone(), old.clone())).collect();
        all.into_iter().for_each(|(name, old)| self.scopes.set(own, &name, Val::join([old, value.clone()])));
    }

    /// What is left of a map once a pattern has taken its named entries.
    fn without_keys(&mut self, value: &Val, pattern: &[(Node, Node)]) -> Val {
        let rest = self.duplicate(value);
        let is_taken =
            |key: &str| pattern.iter().any(|(taken, _)| matches!(&taken.kind, Kind::Text(taken) if taken == key));
        if let Shape::Map(map) = &rest.shape {
            map.rearrange(|members| members.retain(|(key, _)| !key.as_deref().is_some_and(is_taken)));
        }
        rest
    }

    fn unpack_into(&mut self, targets: &[Node], value: &Val, binding: Binding, span: Span) {
        let listed = matches!(value.shape, Shape::Map(_)).then(|| Val::list(self.elements(value)).loose_from(Some(0)));
        let value = listed.as_ref().unwrap_or(value);
        let number = |number: i64| Val::from(Shape::Int(number));
        let (count, mut is_after_rest) = (targets.len() as i64, false);
        let mut parts = Vec::with_capacity(targets.len());
        for (at, target) in (0..).zip(targets) {
            parts.push(if let Kind::Spread(_) = target.kind {
                is_after_rest = true;
                let stop = (at + 1 < count).then(|| number(at + 1 - count));
                value.each(|it| {
                    if it.as_list().is_some() { slice(it, Some(&number(at)), stop.as_ref()) } else { it.blurred() }
                })
            } else {
                self.index(value, &number(if is_after_rest { at - count } else { at }), span)
            });
        }
        targets.iter().zip(parts).for_each(|(target, part)| self.destructure(target, part, binding));
    }

    fn assign_member(&mut self, node: &Node, object: &Val, key: &Val, value: Val, span: Span) {
        let is_kept = |choice: &Val| !matches!(choice.shape, Shape::Unknown | Shape::Null | Shape::Text(_));
        self.set_field(object, key, value.clone(), span);
        if object.alternatives().iter().all(is_kept)
            || (!self.in_shell() && !value.is_telling() && value.all_taint().is_clean())
        {
            return;
        }
        // An object that is not known becomes one of which this field is known.
        let value = value.under(key);
        let changed = object.each(|choice| match choice.shape {
            Shape::Text(_) => choice.clone().with(&value.all_taint()),
            _ if is_kept(choice) => choice.clone(),
            _ => {
                let key = key.as_key().map_or(ANY_KEY.into(), Into::into);
                Val::map(vec![(Some(ANY_KEY.into()), choice.clone()), (Some(key), value.clone())])
            }
        });
        self.write_back(node, changed);
    }

    /// Puts a changed copy of a value where a node found the value.
    pub(super) fn write_back(&mut self, node: &Node, value: Val) {
        match &node.kind {
            Kind::Name(name) => match self.scopes.resolve(self.scopes.current, name) {
                Some(variable) => self.scopes.write(variable, value),
                None => self.assign(node, value),
            },
            _ if is_place(node) => self.assign(node, value),
            _ => {}
        }
    }

    /// Puts a value somewhere in a container, and says whether the object is one.
    pub(super) fn fill(&mut self, object: &Val, value: &Val) -> bool {
        match &object.shape {
            Shape::List(list) => {
                self.store(list, None, value.clone());
                list.loosen(0);
            }
            Shape::Map(map) => self.set_entry(map, None, value.clone()),
            _ => return false,
        }
        true
    }

    /// Lets the unknown object that a node gave hold something more.
    pub(super) fn fill_unknown(&mut self, node: &Node, object: &Val, more: &Taint) {
        let fill = |choice: &Val| {
            if matches!(choice.shape, Shape::Unknown) { choice.clone().with(more) } else { choice.clone() }
        };
        self.write_back(node, object.each(fill));
    }

    pub(super) fn set_field(&mut self, object: &Val, key: &Val, value: Val, span: Span) {
        let name = key.as_key();
        match &object.shape {
            Shape::Either(_) => drop(self.for_each_choice(object, |machine, choice| {
                machine.set_field(choice, key, value.clone(), span);
                Val::null()
            })),
            Shape::Map(map) => {
                if map.class.is_some() && value.is_telling() {
                    self.call_special(object, "__setattr__", &Arguments::of([key.clone(), value.clone()]), span);
                }
                let inherited = |name: &str| map.class.as_ref()?.member(name);
                let accessor =
                    name.as_deref().and_then(|name| map.get(name).or_else(|| inherited(name))).filter(is_accessor);
                if !accessor.is_some_and(|accessor| self.run_setters(&accessor, object, &value, span)) {
                    self.set_entry(map, name.as_deref(), value.under(key));
                }
            }
            Shape::List(list) => self.set_item(list, key, value),
            Shape::Class(class) => self.set_entry(&class.lineage[0], name.as_deref(), value),
            Shape::Module(scope) => name.into_iter().for_each(|name| self.scopes.set(*scope, &name, value.clone())),
            Shape::Closure(closure) => {
                name.into_iter()
                    .for_each(|name| self.scopes.set(OUTSIDE, &function_key(closure, &name), value.clone()));
            }
            _ if is_environment(object) => {
                name.into_iter().for_each(|name| self.set_variable(&name, &value, span));
            }
            Shape::Api(api, state) => self.set_outside_field(api, state.as_ref(), key, value, span),
            _ => {}
        }
    }

    fn set_outside_field(&mut self, api: &str, state: Option<&Rc<Container>>, key: &Val, value: Val, span: Span) {
        let name = key.as_key();
        let name = name.as_deref().unwrap_or("*");
        let setters = [[api, ".", name, "="].concat(), [api, ".*="].concat()];
        if let Some(setter) = setters.iter().find(|setter| self.model(setter).is_some()) {
            let setter = Shape::Api(setter.as_str().into(), state.cloned());
            self.call(&setter.into(), &Arguments::of([value, key.clone()]), span);
        } else if api == "global" {
            if value.is_telling() {
                self.scopes.set(OUTSIDE, name, value.clone());
            }
            // A replacement for a built-in must not hide what the built-in would do.
            let built_in = self.model(name).map(|_| Val::api(name));
            self.scopes.bind_global(name, Val::join(std::iter::once(value).chain(built_in)));
        } else if value.is_telling() {
            self.scopes.set(OUTSIDE, &[api, ".", name].concat(), value);
        }
    }

    fn set_item(&mut self, list: &Rc<Container>, key: &Val, value: Val) {
        match key.as_int().filter(|at| *at >= 0 || list.is_exact()).and_then(|at| position(at, list.len())) {
            Some(at) if at < list.exact() => {
                let old = list.at(at).filter(|_| !self.scopes.is_sure(list) || list.born.get() == 0);
                self.scopes.store(list, Some(at), None, Val::join(std::iter::once(value).chain(old)));
            }
            Some(at) => {
                if at != list.len() {
                    list.loosen(list.len());
                }
                self.append(list, value);
            }
            None => {
                self.store(list, None, value.with(&key.taint));
                list.loosen(0);
            }
        }
    }

    pub(super) fn append(&mut self, list: &Rc<Container>, item: Val) {
        if !self.scopes.is_sure(list) {
            list.loosen(list.len());
        }
        self.store(list, None, item);
    }

    /// With no key, the value may be under any.
    pub(super) fn set_entry(&mut self, map: &Rc<Container>, key: Option<&str>, value: Val) {
        let at = map.position(key.unwrap_or(ANY_KEY));
        let old = at.and_then(|at| map.at(at)).filter(|_| key.is_none() || !self.scopes.is_sure(map));
        self.scopes.store(map, at, Some(key.unwrap_or(ANY_KEY)), Val::join(std::iter::once(value).chain(old)));
    }
}
