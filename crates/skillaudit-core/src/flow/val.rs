//! The evaluator's values: a shape, as far as it is known, and a taint.

use std::rc::Rc;

use smallvec::SmallVec;

use super::classes::Class;
pub(super) use super::container::{Container, Member};
use super::functions::Closure;
use super::scope::ScopeId;
use super::taint::{Marks, Taint};
use crate::facts::{Partial, Source, plain};
use crate::lang::ir::Str;
use crate::span::Span;

/// The key of an entry whose real key is not known. No known text is equal to it.
pub(super) const ANY_KEY: &str = "\u{fffc}";
/// How many nested containers are searched for what was put in them after they were nested.
pub(super) const MAX_VISITS: u32 = 64;

#[derive(Clone, Default)]
pub(super) struct Val {
    pub(super) shape: Shape,
    /// For a container, only what applies to all its members.
    pub(super) taint: Taint,
}

#[derive(Clone, Default)]
pub(super) enum Shape {
    #[default]
    Unknown,
    Null,
    Text(Text),
    Int(i64),
    Bool(bool),
    List(Rc<Container>),
    Map(Rc<Container>),
    Either(Rc<[Val]>),
    /// A name from outside the skill, with what its constructor was told.
    Api(Str, Option<Rc<Container>>),
    Closure(Rc<Closure>),
    /// A function, then the arguments that it has been given in advance.
    Partial(Rc<Container>),
    Class(Rc<Class>),
    Module(ScopeId),
}

pub(super) type Holes = SmallVec<[Taint; 2]>;

#[derive(Clone, Default)]
pub(super) struct Text {
    pub(super) chars: Str,
    /// The taint of each hole, in order, if the holes can be told apart.
    holes: Option<Rc<Holes>>,
}

impl Text {
    pub(super) fn new(chars: Str, holes: Holes) -> Self {
        Self { chars, holes: (!holes.is_empty()).then(|| Rc::new(holes)) }
    }

    pub(super) fn holes(&self) -> &[Taint] {
        self.holes.as_deref().map_or(&[], |holes| holes.as_slice())
    }
}

impl From<Shape> for Val {
    fn from(shape: Shape) -> Self {
        Self { shape, taint: Taint::default() }
    }
}

impl Val {
    pub(super) fn null() -> Self {
        Shape::Null.into()
    }

    pub(super) fn unknown(taint: Taint) -> Self {
        Self { shape: Shape::Unknown, taint }
    }

    pub(super) fn from_source(source: Source, span: Span) -> Self {
        Self::unknown(Taint::of(source, span))
    }

    /// Text as the skill wrote it.
    pub(super) fn known(chars: impl AsRef<str>) -> Self {
        Self::partial(&*plain(chars.as_ref()))
    }

    /// Like `known`, without a copy.
    pub(super) fn literal(chars: &Str) -> Self {
        if chars.is_ascii() { Self::partial(chars.clone()) } else { Self::known(chars.as_str()) }
    }

    /// Text that was taken from another value, and so may have holes.
    pub(super) fn partial(chars: impl Into<Str>) -> Self {
        Shape::Text(Text { chars: chars.into(), holes: None }).into()
    }

    pub(super) fn api(name: &str) -> Self {
        Shape::Api(name.into(), None).into()
    }

    pub(super) fn list(items: impl IntoIterator<Item = Val>) -> Self {
        Shape::List(Rc::new(Container::new(items.into_iter().map(|item| (None, item)).collect()))).into()
    }

    /// The same list, whose items from this position on may be anywhere.
    pub(super) fn loose_from(self, position: Option<usize>) -> Self {
        if let (Shape::List(list), Some(position)) = (&self.shape, position) {
            list.loosen(position);
        }
        self
    }

    pub(super) fn map(members: Vec<Member>) -> Self {
        Shape::Map(Rc::new(Container::new(members))).into()
    }

    #[inline]
    pub(super) fn with(mut self, taint: &Taint) -> Self {
        self.taint.add(taint);
        self
    }

    pub(super) fn marked(mut self, marks: Marks) -> Self {
        self.taint.marks |= marks;
        self
    }

    /// A list or a map as the text that shows it. Anything else stays as it is.
    pub(super) fn spelt_out(&self) -> Self {
        self.each(|choice| {
            if choice.as_container().is_some() {
                super::strings::concat(std::slice::from_ref(choice))
            } else {
                choice.clone()
            }
        })
    }

    /// The value as an entry under this key. Variables that are kept under their own names make an environment again.
    pub(super) fn under(self, key: &Val) -> Self {
        let mut entry = self.with(&key.all_taint());
        entry.taint.marks -= key.taint.marks & Marks::SETTING;
        entry
    }

    /// An unknown value that is made from this one.
    pub(super) fn blurred(&self) -> Self {
        Self::unknown(self.all_taint())
    }

    pub(super) fn is_null(&self) -> bool {
        matches!(self.shape, Shape::Null)
    }

    pub(super) fn as_int(&self) -> Option<i64> {
        match &self.shape {
            Shape::Int(number) => Some(*number),
            _ => None,
        }
    }

    /// The text, holes included, if it is text.
    pub(super) fn as_text(&self) -> Option<&str> {
        match &self.shape {
            Shape::Text(text) => Some(&text.chars),
            _ => None,
        }
    }

    /// The text, if all of it is known.
    pub(super) fn as_constant(&self) -> Option<&str> {
        match &self.shape {
            Shape::Text(text) if text.holes.is_none() && !text.chars.has_unknown() => Some(&text.chars),
            _ => None,
        }
    }

    pub(super) fn as_list(&self) -> Option<&Rc<Container>> {
        match &self.shape {
            Shape::List(list) => Some(list),
            _ => None,
        }
    }

    pub(super) fn as_container(&self) -> Option<&Rc<Container>> {
        match &self.shape {
            Shape::List(inner) | Shape::Map(inner) => Some(inner),
            _ => None,
        }
    }

    pub(super) fn is_false(&self) -> bool {
        matches!(self.shape, Shape::Bool(false) | Shape::Int(0) | Shape::Null)
    }

    pub(super) fn is_callable(&self) -> bool {
        matches!(self.shape, Shape::Closure(_) | Shape::Partial(_))
    }

    /// A map's entry, or a slot of a client.
    pub(super) fn entry(&self, key: &str) -> Option<Val> {
        match &self.shape {
            Shape::Map(members) | Shape::Api(_, Some(members)) => members.get(key),
            Shape::Either(choices) => {
                let found: Vec<Val> = choices.iter().filter_map(|choice| choice.entry(key)).collect();
                (!found.is_empty()).then(|| Val::join(found))
            }
            _ => None,
        }
    }

    /// A list's items, each with the list's own taint.
    pub(super) fn items(&self) -> Option<Vec<Val>> {
        Some(self.as_list()?.members().iter().map(|(_, item)| item.clone().with(&self.taint)).collect())
    }

    /// Like `choices`, but without the taint that they share.
    pub(super) fn alternatives(&self) -> &[Val] {
        match &self.shape {
            Shape::Either(choices) => choices,
            _ => std::slice::from_ref(self),
        }
    }

    /// The values that this may be.
    pub(super) fn choices(&self) -> impl Iterator<Item = Val> {
        self.alternatives().iter().map(|choice| choice.clone().with(&self.taint))
    }

    /// Applies `change` to each choice.
    pub(super) fn each(&self, mut change: impl FnMut(&Val) -> Val) -> Val {
        match self.shape {
            Shape::Either(_) => Val::join(self.choices().map(|choice| change(&choice))),
            _ => change(self),
        }
    }

    pub(super) fn nesting(&self) -> u8 {
        match &self.shape {
            Shape::List(inner) | Shape::Map(inner) | Shape::Partial(inner) | Shape::Api(_, Some(inner)) => {
                inner.nesting
            }
            Shape::Either(choices) => choices.iter().map(Val::nesting).max().unwrap_or_default(),
            Shape::Closure(closure) => closure.receiver.as_ref().map_or(0, Val::nesting),
            _ => 0,
        }
    }

    /// The taint of the value and of all that it holds.
    #[inline]
    pub(super) fn all_taint(&self) -> Taint {
        let mut taint = self.taint.clone();
        if matches!(self.shape, Shape::List(_) | Shape::Map(_) | Shape::Either(_)) {
            self.add_taint_to(&mut taint, &mut { MAX_VISITS });
        }
        taint
    }

    pub(super) fn add_taint_to(&self, taint: &mut Taint, visits: &mut u32) {
        taint.add(&self.taint);
        match &self.shape {
            Shape::List(inner) | Shape::Map(inner) => inner.add_taint_to(taint, visits),
            Shape::Either(choices) => choices.iter().for_each(|choice| choice.add_taint_to(taint, visits)),
            _ => {}
        }
    }

    /// Visits the containers that code which has this value can reach.
    pub(super) fn walk_containers(&self, visits: &mut u32, visit: &mut dyn FnMut(&Container)) {
        match &self.shape {
            Shape::List(inner) | Shape::Map(inner) | Shape::Partial(inner) | Shape::Api(_, Some(inner)) => {
                inner.walk(visits, visit);
            }
            Shape::Either(choices) => choices.iter().for_each(|choice| choice.walk_containers(visits, visit)),
            Shape::Closure(closure) => closure.receiver.iter().for_each(|it| it.walk_containers(visits, visit)),
            Shape::Class(class) => class.lineage.iter().for_each(|members| members.walk(visits, visit)),
            _ => {}
        }
    }
}
