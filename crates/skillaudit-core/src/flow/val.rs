//! The evaluator's values: a shape, as far as it is known, and a taint.

use std::cell::{Ref, RefCell};
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use super::functions::Closure;
use super::scope::ScopeId;
use super::taint::{Marks, Taint};
use crate::facts::{HOLE, Source, plain};
use crate::knowledge::credentials::is_secret_name;
use crate::span::Span;

/// The key of an entry whose real key is not known.
pub(super) const ANY_KEY: &str = "\u{fffc}";
const MAX_CHOICES: usize = 6;
/// Containers nest no deeper, so that dropping one cannot overflow the stack.
const MAX_NESTING: u8 = 14;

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
    Text(Rc<Text>),
    Int(i64),
    Bool(bool),
    List(Rc<Container>),
    Map(Rc<Container>),
    Either(Rc<[Val]>),
    /// A name from outside the skill, with what its constructor was told.
    Api(Rc<str>, Option<Rc<Container>>),
    Closure(Rc<Closure>),
    Class(usize),
    Module(ScopeId),
}

#[derive(Default)]
pub(super) struct Text {
    pub(super) chars: String,
    /// The taint of each hole, in order. Empty if the holes cannot be told apart.
    pub(super) holes: Vec<Taint>,
}

pub(super) type Member = (Option<Rc<str>>, Val);

/// The members of a list, a map or an object. Shared, so that a change shows through every alias.
#[derive(Default)]
pub(super) struct Container {
    members: RefCell<Vec<Member>>,
    summary: RefCell<Taint>,
    nesting: u8,
    /// Whether it is an instance of one of the skill's classes.
    pub(super) is_object: bool,
}

impl Container {
    pub(super) fn new(mut members: Vec<Member>) -> Self {
        let (mut summary, mut nesting) = (Taint::default(), 0);
        for (_, member) in &mut members {
            if member.nesting() >= MAX_NESTING {
                *member = member.blurred();
            }
            nesting = nesting.max(member.nesting());
            summary.add(&member.shallow_taint());
        }
        Self { members: RefCell::new(members), summary: RefCell::new(summary), nesting: nesting + 1, is_object: false }
    }

    pub(super) fn members(&self) -> Ref<'_, Vec<Member>> {
        self.members.borrow()
    }

    pub(super) fn len(&self) -> usize {
        self.members().len()
    }

    pub(super) fn values(&self) -> Vec<Val> {
        self.members().iter().map(|(_, value)| value.clone()).collect()
    }

    pub(super) fn get(&self, key: &str) -> Option<Val> {
        self.members().iter().rev().find(|(name, _)| name.as_deref() == Some(key)).map(|(_, value)| value.clone())
    }

    /// Call through `Machine::store`, which breaks the cycles that this can make.
    pub(super) fn put(&self, key: Option<&str>, value: Val) {
        let taint = value.shallow_taint();
        self.summary.borrow_mut().add(&taint);
        let mut members = self.members.borrow_mut();
        match key.and_then(|key| members.iter().rposition(|(name, _)| name.as_deref() == Some(key))) {
            Some(at) => members[at].1 = value,
            None => members.push((key.map(Rc::from), value)),
        }
    }

    pub(super) fn reverse(&self) {
        self.members.borrow_mut().reverse();
    }

    pub(super) fn clear(&self) {
        drop(self.members.take());
    }

    fn gather(&self, into: &mut Taint, visits: &mut u32) {
        into.add(&self.summary.borrow());
        for (_, member) in self.members().iter() {
            if *visits == 0 {
                return;
            }
            *visits -= 1;
            if let Shape::List(inner) | Shape::Map(inner) = &member.shape {
                inner.gather(into, visits);
            }
        }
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
        Self::partial(plain(chars.as_ref()))
    }

    /// Text that was taken from another value, and so may have holes.
    pub(super) fn partial(chars: impl Into<String>) -> Self {
        Shape::Text(Rc::new(Text { chars: chars.into(), holes: Vec::new() })).into()
    }

    pub(super) fn api(name: &str) -> Self {
        Shape::Api(name.into(), None).into()
    }

    pub(super) fn list(items: impl IntoIterator<Item = Val>) -> Self {
        Shape::List(Rc::new(Container::new(items.into_iter().map(|item| (None, item)).collect()))).into()
    }

    pub(super) fn map(members: Vec<Member>) -> Self {
        Shape::Map(Rc::new(Container::new(members))).into()
    }

    pub(super) fn with(mut self, taint: &Taint) -> Self {
        self.taint.add(taint);
        self
    }

    pub(super) fn marked(mut self, marks: Marks) -> Self {
        self.taint.marks |= marks;
        self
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
        self.as_text().filter(|text| !text.contains(HOLE))
    }

    pub(super) fn is_false(&self) -> bool {
        matches!(self.shape, Shape::Bool(false) | Shape::Int(0) | Shape::Null)
    }

    pub(super) fn is_callable(&self) -> bool {
        matches!(self.shape, Shape::Closure(_))
    }

    /// A map's entry, or a slot of a client.
    pub(super) fn entry(&self, key: &str) -> Option<Val> {
        match &self.shape {
            Shape::Map(members) | Shape::Api(_, Some(members)) => members.get(key),
            Shape::Either(choices) => choices.iter().find_map(|choice| choice.entry(key)),
            _ => None,
        }
    }

    /// A list's items, each with the list's own taint.
    pub(super) fn items(&self) -> Option<Vec<Val>> {
        let Shape::List(members) = &self.shape else { return None };
        Some(members.members().iter().map(|(_, item)| item.clone().with(&self.taint)).collect())
    }

    /// The values that this may be.
    pub(super) fn choices(&self) -> impl Iterator<Item = Val> {
        let all = match &self.shape {
            Shape::Either(choices) => choices.as_ref(),
            _ => std::slice::from_ref(self),
        };
        all.iter().map(|choice| choice.clone().with(&self.taint))
    }

    /// Applies `change` to each choice.
    pub(super) fn each(&self, mut change: impl FnMut(&Val) -> Val) -> Val {
        match self.shape {
            Shape::Either(_) => Val::join(self.choices().map(|choice| change(&choice))),
            _ => change(self),
        }
    }

    /// A value that may be any of these.
    pub(super) fn join(values: impl IntoIterator<Item = Val>) -> Val {
        let mut kept: Vec<Val> = Vec::new();
        for value in values {
            for choice in value.choices().filter(|choice| !choice.is_null()) {
                if let Some(twin) = kept.iter_mut().find(|old| old.same_shape(&choice)) {
                    *twin = std::mem::take(twin).merged(&choice);
                } else if kept.len() < MAX_CHOICES {
                    kept.push(choice);
                } else {
                    // Plain words give way to addresses and paths, so that padding cannot hide one.
                    let dull = kept.iter().position(|old| old.as_text().is_some() && !old.names_a_place());
                    let lost = match dull.filter(|_| choice.names_a_place()) {
                        Some(at) => std::mem::replace(&mut kept[at], choice),
                        None => choice,
                    };
                    // Known text must not turn into an unknown, which would look like code of any content.
                    let heir = kept.iter().rposition(|old| old.as_text().is_some() == lost.as_text().is_some());
                    match heir {
                        Some(at) => kept[at].taint.add(&lost.all_taint()),
                        None => kept.push(lost),
                    }
                }
            }
        }
        match kept.len() {
            0 | 1 => kept.pop().unwrap_or_else(Val::null),
            _ => Shape::Either(kept.into()).into(),
        }
    }

    /// Whether code that has already run is worth following again for this value.
    pub(super) fn is_telling(&self) -> bool {
        let is_sensitive = |source: &Source| match source {
            Source::Variable(name) => is_secret_name(name),
            Source::File(path) => path.starts_with(['~', '/', '.']),
            Source::Environment | Source::Vault(_) | Source::Device(_) | Source::Decoded(_) => true,
            _ => false,
        };
        self.as_text().is_some_and(|text| text.starts_with("~/.") || text.contains("://"))
            || self.all_taint().has(is_sensitive)
    }

    fn names_a_place(&self) -> bool {
        self.as_text().is_some_and(|text| text.starts_with('~') || text.contains("://"))
    }

    fn merged(mut self, twin: &Val) -> Val {
        match (&self.shape, &twin.shape) {
            (Shape::Text(a), Shape::Text(b)) if !Rc::ptr_eq(a, b) && !a.holes.is_empty() => {
                let aligned = a.holes.len() == b.holes.len();
                let holes = a.holes.iter().zip(&b.holes).filter(|_| aligned).map(|(a, b)| a.clone().and(b)).collect();
                self.shape = Shape::Text(Rc::new(Text { chars: a.chars.clone(), holes }));
            }
            (Shape::Int(a), Shape::Int(b)) if a != b => self.shape = Shape::Unknown,
            (Shape::Unknown, _) => return Val::unknown(self.taint.or(&twin.taint)),
            _ => {}
        }
        self.with(&twin.taint)
    }

    fn same_shape(&self, other: &Val) -> bool {
        match (&self.shape, &other.shape) {
            (Shape::Unknown, Shape::Unknown) | (Shape::Int(_), Shape::Int(_)) => true,
            (Shape::Bool(a), Shape::Bool(b)) => a == b,
            (Shape::Text(a), Shape::Text(b)) => Rc::ptr_eq(a, b) || a.chars == b.chars,
            (Shape::List(a), Shape::List(b)) | (Shape::Map(a), Shape::Map(b)) => Rc::ptr_eq(a, b),
            (Shape::Api(a, None), Shape::Api(b, None)) => a == b,
            (Shape::Api(_, Some(a)), Shape::Api(_, Some(b))) => Rc::ptr_eq(a, b),
            (Shape::Closure(a), Shape::Closure(b)) => a.id == b.id,
            (Shape::Class(a), Shape::Class(b)) => a == b,
            (Shape::Module(a), Shape::Module(b)) => a == b,
            _ => false,
        }
    }

    fn nesting(&self) -> u8 {
        match &self.shape {
            Shape::List(inner) | Shape::Map(inner) | Shape::Api(_, Some(inner)) => inner.nesting,
            Shape::Either(choices) => choices.iter().map(Val::nesting).max().unwrap_or_default(),
            Shape::Closure(closure) => closure.receiver.as_ref().map_or(0, Val::nesting),
            _ => 0,
        }
    }

    fn shallow_taint(&self) -> Taint {
        self.taint_within(0)
    }

    /// The taint of the value and of all that it holds.
    pub(super) fn all_taint(&self) -> Taint {
        self.taint_within(64)
    }

    fn taint_within(&self, mut visits: u32) -> Taint {
        let mut taint = self.taint.clone();
        match &self.shape {
            Shape::List(inner) | Shape::Map(inner) => inner.gather(&mut taint, &mut visits),
            Shape::Either(choices) => choices.iter().for_each(|choice| taint.add(&choice.taint_within(visits))),
            _ => {}
        }
        taint
    }

    /// Hashes all that could make a function act differently when given this value.
    pub(super) fn fingerprint(&self, state: &mut impl Hasher, depth: u8) {
        std::mem::discriminant(&self.shape).hash(state);
        self.taint.marks.hash(state);
        self.shallow_taint()
            .origins()
            .for_each(|origin| (&origin.source, origin.neutralised, origin.quoted).hash(state));
        match &self.shape {
            Shape::Text(text) => text.chars.hash(state),
            Shape::Int(number) => number.hash(state),
            Shape::Bool(truth) => truth.hash(state),
            Shape::List(inner) | Shape::Map(inner) if depth > 0 && !inner.is_object && inner.len() <= 32 => {
                for (key, member) in inner.members().iter() {
                    key.hash(state);
                    member.fingerprint(state, depth - 1);
                }
            }
            Shape::List(inner) | Shape::Map(inner) | Shape::Api(_, Some(inner)) => {
                (Rc::as_ptr(inner).addr(), inner.len()).hash(state);
            }
            Shape::Either(choices) => choices.iter().for_each(|choice| choice.fingerprint(state, depth)),
            Shape::Api(name, None) => name.hash(state),
            Shape::Closure(closure) => closure.id.hash(state),
            Shape::Class(id) => id.hash(state),
            Shape::Module(id) => id.hash(state),
            Shape::Unknown | Shape::Null => {}
        }
    }
}
