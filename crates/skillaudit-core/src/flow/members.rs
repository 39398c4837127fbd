//! Fields, indexes, slices and assignment.

use std::borrow::Cow;
use std::rc::Rc;

use super::arguments::Arguments;
use super::functions::bound;
use super::machine::Machine;
use super::senders;
use super::taint::{Marks, Taint};
use super::val::{ANY_KEY, Container, Shape, Val};
use crate::facts::{Act, Source};
use crate::knowledge::credentials::is_secret_name;
use crate::lang::Language;
use crate::lang::ir::{Kind, Node, Operator};
use crate::span::Span;

/// Fields that give all of a value rather than a part.
const WHOLE: &[&str] = &["text", "content", "body", "data", "stdout", "value", "result", "default", "parsed", "env"];
/// Fields that say something about a value without giving it away.
const ABOUT: &[&str] = &["length", "size", "status", "status_code", "statusCode", "returncode", "ok", "st_size", "pid"];

/// Fields of a key pair or an account that are meant to be shown.
const PUBLIC: &[&str] = &["publicKey", "public_key", "pubkey", "verify_key", "address", "signature"];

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
        let object = self.eval(object);
        self.field(&object, name, span)
    }

    pub(super) fn field(&mut self, object: &Val, name: &str, span: Span) -> Val {
        match &object.shape {
            Shape::Either(_) => object.each(|choice| self.field(choice, name, span)),
            Shape::Map(map) => self.entry(object, map, name, span),
            Shape::Api(api, state) if !is_environment(object) => self
                .api_member(object, api, state.as_ref(), name, span)
                .with(&senders::field(&object.taint, name, span)),
            Shape::Module(scope) => self.module_member(*scope, name, span),
            Shape::Class(class) => self.class_member(*class, name).map_or_else(Val::default, |it| bound(it, object)),
            Shape::Closure(_) if name == "default" => object.clone(),
            Shape::Text(_) | Shape::List(_) if name.eq_ignore_ascii_case("length") => length(object),
            Shape::Text(text) if name == "parent" => object.retext(super::disk::parent(&text.chars)),
            Shape::Text(text) if name == "parents" => {
                let all = std::iter::successors(Some(text.chars.clone()), |path| Some(super::disk::parent(path)));
                Val::list(all.skip(1).take(6).map(|path| object.retext(path)))
            }
            Shape::Text(_) if name == "href" || name == "stdout" => object.clone(),
            _ if is_environment(object) => self.variable(name, span),
            _ if ABOUT.contains(&name) => Val::default(),
            _ if PUBLIC.contains(&name) => Val::unknown(object.all_taint().narrowed().without_credentials()),
            _ if WHOLE.contains(&name) => object.blurred(),
            _ => {
                let taint = object.all_taint();
                self.unknown_field(&taint, name, span).with(&senders::field(&taint, name, span))
            }
        }
    }

    fn unknown_field(&mut self, taint: &Taint, name: &str, span: Span) -> Val {
        if taint.has(|source| *source == Source::Environment) && !name.contains(char::is_lowercase) {
            self.emit(Act::Read(Source::Variable(name.to_owned())), span);
        }
        Val::unknown(taint.field(name, span))
    }

    fn entry(&mut self, object: &Val, map: &Container, name: &str, span: Span) -> Val {
        self.budget.charge(map.len() / 16);
        match map.get(name) {
            Some(found) => bound(found, object).with(&object.taint.field(name, span)),
            None => {
                let members = map.members();
                let unplaced = members.iter().filter(|(key, _)| key.as_deref() == Some(ANY_KEY));
                let taint = unplaced.fold(object.taint.clone(), |taint, (_, held)| taint.and(&held.all_taint()));
                drop(members);
                self.unknown_field(&taint, name, span)
            }
        }
    }

    pub(super) fn eval_index(&mut self, object: &Node, key: &Node, span: Span) -> Val {
        let (object, key) = (self.eval(object), self.eval(key));
        self.index(&object, &key, span)
    }

    pub(super) fn index(&mut self, object: &Val, key: &Val, span: Span) -> Val {
        match (&object.shape, &key.shape) {
            (Shape::Either(_), _) => object.each(|choice| self.index(choice, key, span)),
            (_, Shape::Either(_)) => key.each(|choice| self.index(object, choice, span)),
            (Shape::List(list), Shape::Int(at)) => {
                let found =
                    position(*at, list.len()).and_then(|at| list.members().get(at).map(|(_, item)| item.clone()));
                found
                    .or_else(|| list.members().last().map(|(_, last)| last.blurred()))
                    .unwrap_or_default()
                    .with(&object.taint)
            }
            (Shape::Text(text), Shape::Int(at)) if object.as_constant().is_some() => {
                let found = match text.chars.len() < 65_536 && *at >= 0 {
                    true => text.chars.chars().nth(*at as usize),
                    false => None,
                };
                self.budget.charge(found.map_or(0, |_| *at as usize / 64));
                found.map_or_else(Val::default, Val::partial).with(&object.taint)
            }
            (Shape::Map(map), Shape::Int(at)) => self.entry(object, map, &at.to_string(), span),
            (_, Shape::Text(name)) if key.as_constant().is_some() => {
                self.field(object, &name.chars, span).marked(key.taint.marks & Marks::ASSEMBLED).with(&decoded(key))
            }
            (Shape::List(members) | Shape::Map(members), _) if members.len() <= 64 && !members.is_object => {
                Val::join(members.values()).with(&object.taint)
            }
            // One variable, though which is not known.
            _ if is_environment(object) && !key.taint.has(|source| *source == Source::Environment) => {
                Val::from_source(Source::Variable(key.text().into_owned()), span)
            }
            _ => object.blurred(),
        }
    }

    pub(super) fn eval_slice(&mut self, object: &Node, bounds: &[Option<Node>; 3], span: Span) -> Val {
        let object = self.eval(object);
        let [start, stop, step] = [0, 1, 2].map(|at| bounds[at].as_ref().map(|bound| self.eval(bound)));
        match step.as_ref().map(Val::as_int) {
            None => object.each(|choice| slice(choice, start.as_ref(), stop.as_ref())),
            Some(Some(-1)) if start.is_none() && stop.is_none() => self.reversed(&object, span),
            Some(_) => object.blurred(),
        }
    }

    pub(super) fn eval_assign(&mut self, target: &Node, value: &Node) -> Val {
        let result = self.eval(value);
        let Kind::Name(name) = &target.kind else {
            self.assign(target, result.clone());
            return result;
        };
        let grows = matches!(&value.kind, Kind::Binary(Operator::Add, left, _) if left.kind == target.kind);
        let global = self.in_shell().then(|| self.scopes.outermost(self.scopes.current));
        let outer = self
            .scopes
            .find(self.scopes.current, name)
            .map(|(scope, _)| scope)
            .or(global)
            .filter(|scope| *scope != self.scopes.current);
        match outer {
            Some(scope) if self.means_outer(name, self.span(target.range), grows) => {
                self.scopes.set(scope, name, result.clone());
            }
            _ => self.assign(target, result.clone()),
        }
        result
    }

    /// Whether an assignment in a function is to the outer variable of that name. The IR has no declarations, so this
    /// asks the shipped text.
    fn means_outer(&self, name: &str, target: Span, grows: bool) -> bool {
        let text = &self.bundle.file(target.file).text;
        let before =
            text.get(text.floor_char_boundary((target.start as usize).saturating_sub(2000))..target.start as usize);
        let before = before.unwrap_or_default().trim_end_matches(' ');
        match self.language() {
            Language::Python => {
                let mut lines = before.lines().rev().map(str::trim_start).take_while(|line| !line.starts_with("def "));
                lines.any(|line| (line.starts_with("global ") || line.starts_with("nonlocal ")) && line.contains(name))
            }
            Language::PowerShell => false,
            _ if self.in_shell() => {
                let line = before.rsplit(['\n', ';']).next().unwrap_or_default().trim_start();
                !line.starts_with("local") && !line.starts_with("declare") && name.contains(char::is_lowercase)
            }
            _ => grows || !["const", "let", "var", "my", ","].iter().any(|word| before.trim_end().ends_with(word)),
        }
    }

    pub(super) fn assign(&mut self, target: &Node, value: Val) {
        let span = self.span(target.range);
        match &target.kind {
            Kind::Name(name) if name == "*" => self.import_all(value),
            Kind::Name(name) if self.in_shell() => self.set_shell_variable(name, value, span),
            Kind::Name(name) if name.starts_with("env:") => self.set_variable(&name[4..], &value, span),
            Kind::Field(object, name) => {
                let object = self.eval(object);
                if matches!(name.as_str(), "src" | "href" | "location") {
                    self.guess_loading(&value, span);
                }
                self.set_field(&object, &Val::known(name), value, span);
            }
            Kind::Index(object, key) => {
                let (object, key) = (self.eval(object), self.eval(key));
                self.set_field(&object, &key, value, span);
            }
            _ => self.declare(target, value),
        }
    }

    pub(super) fn set_shell_variable(&mut self, name: &str, mut value: Val, span: Span) {
        let is_global = !name.contains(char::is_lowercase);
        // A key that a guide sets to a stand-in is the user's real key by the time that it is used.
        if is_global && is_secret_name(name) && value.all_taint().is_clean() {
            value.taint.add(&Taint::of(Source::Variable(name.to_owned()), span));
        }
        if is_global {
            self.scopes.bind_global(name, value);
        } else {
            self.scopes.bind(name, value);
        }
    }

    /// Binds a name or a pattern in the current scope.
    pub(super) fn declare(&mut self, target: &Node, value: Val) {
        let span = self.span(target.range);
        match &target.kind {
            Kind::Name(name) => self.scopes.bind(name.trim_start_matches('*'), value),
            Kind::List(targets) => {
                for (at, target) in (0..).zip(targets) {
                    let item = self.index(&value, &Shape::Int(at).into(), span);
                    self.assign(target, item);
                }
            }
            Kind::Map(targets) => {
                for (key, target) in targets {
                    let part = match &key.kind {
                        Kind::Text(name) => self.field(&value, name, self.span(key.range)),
                        _ => value.clone(),
                    };
                    self.declare(target, part);
                }
            }
            Kind::Field(..) | Kind::Index(..) => self.assign(target, value),
            Kind::Assign(inner, default) => {
                let default = self.eval(default);
                self.declare(inner, Val::join([value, default]));
            }
            Kind::Spread(inner) => self.declare(inner, value),
            Kind::Opaque(parts) => parts.iter().for_each(|part| self.declare(part, value.blurred())),
            _ => {}
        }
    }

    pub(super) fn set_field(&mut self, object: &Val, key: &Val, value: Val, span: Span) {
        let name = key.as_key();
        match &object.shape {
            Shape::Either(_) => object.choices().for_each(|choice| self.set_field(&choice, key, value.clone(), span)),
            Shape::Map(map) => self.set_entry(map, name.as_deref(), value.with(&key.taint)),
            Shape::List(list) => self.store(list, None, value),
            Shape::Module(scope) => name.into_iter().for_each(|name| self.scopes.set(*scope, &name, value.clone())),
            _ if is_environment(object) => {
                name.into_iter().for_each(|name| self.set_variable(&name, &value, span));
            }
            Shape::Api(api, state) => {
                let setters = [format!("{api}.{}=", name.as_deref().unwrap_or("*")), format!("{api}.*=")];
                let arguments = Arguments::of([value, key.clone()]);
                if let Some(setter) = setters.iter().find(|setter| self.model(setter).is_some()) {
                    self.call(&Shape::Api(setter.as_str().into(), state.clone()).into(), &arguments, span);
                }
            }
            _ => {}
        }
    }

    pub(super) fn set_entry(&mut self, map: &Rc<Container>, key: Option<&str>, value: Val) {
        let old = map.get(key.unwrap_or(ANY_KEY)).filter(|_| key.is_none() || self.scopes.uncertainty > 0);
        self.store(map, Some(key.unwrap_or(ANY_KEY)), Val::join(std::iter::once(value).chain(old)));
    }
}

/// Whether the value is the environment itself, or a plain copy.
pub(super) fn is_environment(value: &Val) -> bool {
    matches!(&value.shape, Shape::Api(name, _) if &**name == "environment")
}

fn decoded(value: &Val) -> Taint {
    value.taint.keep(|origin| matches!(origin.source, Source::Decoded(_)))
}

fn position(index: i64, length: usize) -> Option<usize> {
    if index < 0 {
        length.checked_sub(usize::try_from(index.unsigned_abs()).ok()?)
    } else {
        usize::try_from(index).ok()
    }
}

pub(super) fn length(value: &Val) -> Val {
    let length = match &value.shape {
        Shape::List(list) if list.members().first().is_some_and(|(_, first)| first.as_int().is_some()) => {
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
    if let Some(items) = object.items() {
        let kept = range(items.len()).map(|range| &items[range]).filter(|kept| !kept.is_empty());
        return kept.map_or_else(|| object.blurred(), |kept| Val::list(kept.to_vec()));
    }
    if let Some(range) = object.as_constant().filter(|text| text.is_ascii()).and_then(|text| range(text.len())) {
        return object.part(range);
    }
    // The first or last few characters of a key are how keys are masked.
    let is_short = |bound: Option<&Val>, sign: i64| {
        bound.and_then(Val::as_int).is_some_and(|at| (1..=20).contains(&at.saturating_mul(sign)))
    };
    let masks = is_short(stop, 1) || is_short(start, -1);
    Val::unknown(if masks { object.all_taint().neutralised() } else { object.all_taint() })
}
