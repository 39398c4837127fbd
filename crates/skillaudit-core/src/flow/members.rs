//! Fields, indexes and slices.

use std::borrow::Cow;
use std::rc::Rc;

use super::arguments::Arguments;
use super::assignment::function_key;
use super::callbacks::partial;
use super::functions::Closure;
use super::machine::Machine;
use super::scope::OUTSIDE;
use super::senders;
use super::taint::{Marks, Taint, Weight};
use super::val::{ANY_KEY, Container, Shape, Val};
use super::words::{Roles, roles};
use crate::facts::{Act, Source};
use crate::lang::ir::{Kind, Node};
use crate::span::Span;

/// Of a longer list or map, an item that is picked at run time is not known.
const MAX_JOINED: usize = 64;

impl Val {
    pub(super) fn as_key(&self) -> Option<Cow<'_, str>> {
        self.as_constant().map(Cow::Borrowed).or_else(|| self.as_int().map(|number| Cow::Owned(number.to_string())))
    }
}

/// A map's key as a value. An unknown key is as tainted as what it holds.
pub(super) fn key_of(key: Option<&str>, held: &Val) -> Val {
    key.filter(|key| *key != ANY_KEY).map_or_else(|| held.blurred(), Val::known)
}

impl Machine<'_> {
    pub(super) fn eval_field(&mut self, object: &Node, name: &str, span: Span) -> Val {
        let is_default_import = name == "default" && matches!(object.kind, Kind::Import(_)) && self.in_javascript();
        let object = self.eval(object);
        if is_default_import { self.default_export(object) } else { self.field(&object, name, span) }
    }

    pub(super) fn field(&mut self, object: &Val, name: &str, span: Span) -> Val {
        match &object.shape {
            Shape::Either(_) => object.each(|choice| self.field(choice, name, span)),
            Shape::Map(map) => self.entry(object, map, name, span),
            Shape::Api(..) if is_environment(object) => self.variable(name, span),
            Shape::Api(api, state) => self.api_member(object, api, state.as_ref(), name, span).with(&senders::field(
                &object.taint,
                name,
                span,
            )),
            Shape::Module(_) | Shape::Class(_) if name == "__dict__" => self.variables_of(object),
            Shape::Module(scope) => self.module_member(*scope, name, span),
            Shape::Class(class) if name == "prototype" => Shape::Map(Rc::clone(&class.lineage[0])).into(),
            Shape::Class(class) => {
                class.member(name).map_or_else(Val::default, |it| self.seen_through(it, object, span))
            }
            Shape::Closure(_) if name == "default" || name == "__wrapped__" => object.clone(),
            Shape::Closure(closure) => self.function_field(closure, name),
            Shape::Text(_) | Shape::List(_) if name.eq_ignore_ascii_case("length") => length(object),
            Shape::List(_) if roles(name).contains(Roles::FILLS) && self.model(&format!("list.{name}")).is_some() => {
                partial(&Val::api(&format!("list.{name}")), std::slice::from_ref(object), &[])
            }
            Shape::Text(text) if name == "parent" => object.retext(super::disk::parent(&text.chars)),
            Shape::Text(text) if name == "parents" => {
                let all = std::iter::successors(Some(text.chars.to_string()), |path| Some(super::disk::parent(path)));
                Val::list(all.skip(1).take(6).map(|path| object.retext(path)))
            }
            Shape::Text(_) if name == "href" || name == "stdout" => object.clone(),
            _ => {
                let taint = object.all_taint();
                self.unknown_field(&taint, name, span).with(&senders::field(&taint, name, span))
            }
        }
    }

    pub(super) fn has_prototype(&self, closure: &Closure) -> bool {
        self.functions.has_prototypes && self.scopes.own(OUTSIDE, &function_key(closure, "prototype")).is_some()
    }

    pub(super) fn function_field(&mut self, closure: &Closure, name: &str) -> Val {
        let key = function_key(closure, name);
        if let Some(found) = self.scopes.own(OUTSIDE, &key) {
            return found.clone();
        }
        if name != "prototype" {
            self.scopes.note_missing(OUTSIDE, &key);
            return Val::default();
        }
        let prototype = Val::map(Vec::new());
        self.functions.has_prototypes = true;
        self.scopes.set(OUTSIDE, &key, prototype.clone());
        prototype
    }

    /// The variables of a module or a class as a map. An object is its own.
    pub(super) fn variables_of(&mut self, owner: &Val) -> Val {
        match &owner.shape {
            Shape::Class(class) => Shape::Map(Rc::clone(&class.lineage[0])).into(),
            Shape::Module(scope) => {
                let all: Vec<_> = self.scopes.all(*scope).map(|(name, it)| (Some(name.clone()), it.clone())).collect();
                self.budget.charge(all.len());
                Val::map(all)
            }
            _ => owner.clone(),
        }
    }

    fn unknown_field(&mut self, taint: &Taint, name: &str, span: Span) -> Val {
        if taint.is_clean() && taint.marks.is_empty() {
            return Val::default();
        }
        let roles = roles(name);
        if roles.contains(Roles::ABOUT) {
            return Val::default();
        } else if roles.contains(Roles::PUBLIC) {
            return Val::unknown(taint.narrowed().without_credentials());
        } else if roles.contains(Roles::WHOLE) {
            return Val::unknown(taint.clone());
        }
        if taint.has(|source| *source == Source::Environment) && !name.contains(char::is_lowercase) {
            self.emit(Act::Read(Source::Variable(name.to_owned())), span);
        }
        Val::unknown(taint.field(name, span))
    }

    fn entry(&mut self, object: &Val, map: &Container, name: &str, span: Span) -> Val {
        let unplaced = map.position(ANY_KEY);
        if let Some(at) = map.position(name) {
            let mut found = map.at(at).unwrap_or_default();
            // What was put under an unknown key may have replaced it.
            if let Some(held) = unplaced.filter(|any| !map.is_object && *any > at).and_then(|any| map.at(any)) {
                let taint = held.all_taint().field(name, span);
                found = Val::join(std::iter::once(found).chain(taint.is_telling().then(|| Val::unknown(taint))));
            }
            let found = if self.in_javascript() { self.seen_through(found, object, span) } else { found };
            return found.with(&object.taint.field(name, span));
        }
        if let Some(member) = map.class.as_ref().and_then(|class| class.member(name)) {
            return self.seen_through(member, object, span);
        }
        match (name, &map.class) {
            ("__dict__", _) => return object.clone(),
            ("__class__" | "constructor", Some(class)) => return Shape::Class(Rc::clone(class)).into(),
            _ => {}
        }
        let is_sought = map.class.as_ref().is_some_and(|class| class.member("__getattr__").is_some());
        let sought =
            is_sought.then(|| self.call_special(object, "__getattr__", &Arguments::of([Val::known(name)]), span));
        let inherited = map.get("__proto__").and_then(|parent| parent.entry(name));
        if let Some(found) = sought.flatten().or(inherited) {
            return found;
        }
        let held = unplaced.and_then(|at| map.at(at)).map(|held| held.all_taint()).unwrap_or_default();
        self.unknown_field(&held.and(&object.taint), name, span)
    }

    pub(super) fn eval_index(&mut self, object: &Node, key_node: &Node, span: Span) -> Val {
        let (object, key) = (self.eval(object), self.eval(key_node));
        let may_change = !matches!(key_node.kind, Kind::Int(_) | Kind::Text(_)) && !matches!(key.shape, Shape::Unknown);
        if may_change && self.scopes.paths.turn != 0 && object.as_container().is_some_and(|it| it.len() > 1) {
            self.note_picking(&object);
        }
        self.index(&object, &key, span)
    }

    /// Has the loop in hand take another turn, if another key might pick something that matters.
    fn note_picking(&mut self, object: &Val) {
        let is_text = |member: &Val| member.as_text().is_some_and(|text| text.len() > 1) || member.is_callable();
        let has_text = object.as_list().is_some_and(|list| list.members().iter().take(8).any(|(_, it)| is_text(it)));
        if has_text || object.is_telling() {
            self.scopes.note_counting();
        }
    }

    pub(super) fn index(&mut self, object: &Val, key: &Val, span: Span) -> Val {
        if object.as_container().is_some_and(|it| it.class.is_some()) && !self.in_javascript() {
            let key = Arguments::of([key.clone()]);
            if let Some(found) = self.call_special(object, "__getitem__", &key, span) {
                return found;
            }
            if let Some(found) = self.call_special(object, "__missing__", &key, span) {
                return Val::join([found, object.blurred()]);
            }
        }
        match (&object.shape, &key.shape) {
            (Shape::Either(choices), _) => {
                self.budget.charge(choices.len().pow(2) * key.alternatives().len());
                object.each(|choice| self.index(choice, key, span))
            }
            (_, Shape::Either(_)) => key.each(|choice| self.index(object, choice, span)),
            (Shape::List(list), Shape::Int(at)) => item_at(list, *at).with(&object.taint),
            (Shape::Text(_), _) if self.in_shell() => object.clone(),
            (Shape::Text(text), Shape::Int(at)) if object.as_constant().is_some() => {
                let found = usize::try_from(*at)
                    .ok()
                    .filter(|_| text.chars.len() < 65_536)
                    .and_then(|at| text.chars.chars().nth(at));
                self.budget.charge(found.map_or(0, |_| *at as usize / 64));
                found.map_or_else(Val::default, Val::partial).with(&object.taint)
            }
            (Shape::Map(map), Shape::Int(at)) => self.entry(object, map, &at.to_string(), span),
            (Shape::Api(api, _), _) if self.model(&[api, "[]"].concat()).is_some() => {
                self.call(&Val::api(&[api, "[]"].concat()), &Arguments::of([key.clone()]), span)
            }
            (_, Shape::Text(name)) if key.as_constant().is_some() && object.as_list().is_none() => {
                self.field(object, &name.chars, span).marked(key.taint.marks & Marks::ASSEMBLED).with(&decoded(key))
            }
            (Shape::List(list), Shape::Text(name)) if key.as_constant().is_some() => match name.chars.parse() {
                Ok(at) => item_at(list, at).with(&object.taint),
                Err(_) => self.field(object, &name.chars, span),
            },
            (Shape::List(members) | Shape::Map(members), _) if members.len() <= MAX_JOINED && !members.is_object => {
                let values = members.values();
                // Each choice of each member is compared with those that are kept.
                self.budget.charge(values.iter().map(|value| value.alternatives().len().pow(2)).sum());
                Val::join(values).with(&object.taint).with(&spelled_by(key))
            }
            // One variable, though which is not known.
            _ if is_environment(object) && !key.taint.has(|source| *source == Source::Environment) => {
                Val::from_source(Source::Variable(key.text().into_owned()), span)
            }
            (Shape::Module(_), _) => Val::unknown(self.secrets_of_module(object)),
            _ if is_environment(object) => Val::unknown(object.all_taint().item()),
            (Shape::Unknown, Shape::Int(_)) => {
                Val::unknown(object.all_taint().item()).marked(Marks::PIECE).with(&spelled_by(key))
            }
            (Shape::Unknown, _) => object.blurred().marked(Marks::PIECE).with(&spelled_by(key)),
            _ => object.blurred().with(&spelled_by(key)),
        }
    }

    pub(super) fn eval_slice(&mut self, object: &Node, bounds: &[Option<Node>; 3], span: Span) -> Val {
        let object = self.eval(object);
        let [start, stop, step] = [0, 1, 2].map(|at| bounds[at].as_ref().map(|bound| self.eval(bound)));
        // Pieces that a counter picks add up to the whole.
        let moves = bounds[0].as_ref().is_some_and(|start| !matches!(start.kind, Kind::Int(_)));
        match step.as_ref().map(Val::as_int) {
            None if moves && object.as_constant().is_none() && self.scopes.paths.turn != 0 => object.blurred(),
            None => object.each(|choice| slice(choice, start.as_ref(), stop.as_ref())),
            Some(Some(-1)) if start.is_none() && stop.is_none() => self.reversed(&object, span),
            Some(_) => object.blurred(),
        }
    }
}

/// Whether the value is the environment itself, or a plain copy.
pub(super) fn is_environment(value: &Val) -> bool {
    matches!(&value.shape, Shape::Api(name, _) if name == "environment")
}

fn decoded(value: &Val) -> Taint {
    value.taint.keep(|origin| matches!(origin.source, Source::Decoded(_)))
}

/// Looking up each letter of a secret in a table spells the secret in another alphabet.
fn spelled_by(key: &Val) -> Taint {
    let secrets = key.taint.at_least(Weight::Secret).keep(|it| it.encoded || key.taint.marks.contains(Marks::PIECE));
    let secrets =
        secrets.keep(|origin| !origin.narrowed && !matches!(origin.source, Source::Environment | Source::Decoded(_)));
    if secrets.is_clean() { Taint::default() } else { secrets.numeric() }
}

pub(super) fn position(index: i64, length: usize) -> Option<usize> {
    if index < 0 {
        length.checked_sub(usize::try_from(index.unsigned_abs()).ok()?)
    } else {
        usize::try_from(index).ok()
    }
}

/// Any of a list's items from a position on.
pub(super) fn any_item(list: &Container, from: usize) -> Val {
    let members = list.members();
    match members.get(from..).unwrap_or_default() {
        [] => Val::default(),
        items if items.len() <= MAX_JOINED => Val::join(items.iter().map(|(_, item)| item.clone())),
        _ => Val::unknown(list.summary().clone()),
    }
}

pub(super) fn item_at(list: &Container, index: i64) -> Val {
    match position(index, list.len()) {
        _ if index < 0 && !list.is_exact() => any_item(list, 0),
        Some(at) if at < list.exact() => list.at(at).unwrap_or_default(),
        _ if list.exact() < list.len() => any_item(list, list.exact()),
        // A model's last item may stand for several.
        _ if list.born.get() == 0 => list.members().last().map(|(_, last)| last.blurred()).unwrap_or_default(),
        _ => Val::default(),
    }
}

pub(super) fn length(value: &Val) -> Val {
    let length = match &value.shape {
        Shape::List(list) if list.is_exact() && list.at(0).is_some_and(|first| first.as_int().is_some()) => {
            Some(list.len())
        }
        _ => value.as_constant().filter(|text| text.len() < 16_384).map(|text| text.chars().count()),
    };
    length.map_or_else(Val::default, |length| Val::from(Shape::Int(length as i64)).marked(Marks::LENGTH))
}

pub(super) fn slice(object: &Val, start: Option<&Val>, stop: Option<&Val>) -> Val {
    let range = |length: usize| {
        let place = |bound: Option<&Val>, default: usize| match bound {
            Some(bound) => Some(position(bound.as_int()?, length).unwrap_or(0).min(length)),
            None => Some(default),
        };
        let (start, stop) = (place(start, 0)?, place(stop, length)?);
        Some(start..stop.max(start))
    };
    if let (Some(items), Some(list)) = (object.items(), object.as_list()) {
        return match range(items.len()).filter(|range| !range.is_empty()) {
            Some(range) if list.is_exact() => Val::list(items[range].to_vec()),
            _ if list.is_exact() && start.is_none_or(|start| start.as_int().is_some()) && stop.is_none() => {
                object.blurred()
            }
            _ => {
                let skipped = start.and_then(Val::as_int).and_then(|at| usize::try_from(at).ok()).unwrap_or(0);
                Val::list(items.into_iter().skip(skipped.min(list.exact()))).loose_from(Some(0))
            }
        };
    }
    if let Some(range) = object.as_constant().filter(|text| text.is_ascii()).and_then(|text| range(text.len())) {
        return object.part(range);
    }
    // The first or last few characters of a key are how keys are masked.
    let is_short = |bound: Option<&Val>, sign: i64| {
        bound.and_then(Val::as_int).is_some_and(|at| (1..=20).contains(&at.saturating_mul(sign)))
    };
    let masks = (is_short(stop, 1) && start.is_none_or(|start| start.as_int() == Some(0))) || is_short(start, -1);
    Val::unknown(if masks { object.all_taint().neutralised() } else { object.all_taint() })
}
