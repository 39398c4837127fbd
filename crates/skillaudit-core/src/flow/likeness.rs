//! Compares values: joins them, and says what one has that another lacks.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use smallvec::SmallVec;

use super::digest::{digest, digester};
use super::taint::{Weight, outline};
use super::val::{Shape, Text, Val};
use crate::facts::Source;

/// Past this many, plain words give way, so that padding cannot hide an address, a function or a container.
const MAX_DULL_CHOICES: usize = 6;
const MAX_CHOICES: usize = 16;

type Choices = SmallVec<[Val; 4]>;

/// Whether text names an address, the home folder or a hidden file.
fn names_a_place(text: &str) -> bool {
    let bytes = text.as_bytes();
    memchr::memchr2_iter(b'~', b'/', &bytes[..bytes.len().min(4096)]).any(|at| match (&bytes[..at], &bytes[at..]) {
        ([] | [.., b' ' | b'@' | b'='], [b'~'] | [b'~', b'/' | b' ', ..]) | ([.., b':'], [b'/', b'/', ..]) => true,
        (_, [b'/', b'.', next, ..]) => next.is_ascii_alphabetic(),
        ([] | [.., b' '], rest) => rest.starts_with(b"/etc/"),
        _ => false,
    })
}

fn holds_settings(value: &Val) -> bool {
    let is_variable = |source: &Source| matches!(source, Source::Variable(_));
    matches!(&value.shape, Shape::Map(map) if !map.is_object && map.nesting == 1 && map.summary().has(is_variable))
}

/// Finds room for a container by giving up one that has the same members as another, and says whether it could.
fn takes_place_of_copy(kept: &mut Choices, choice: &Val) -> bool {
    let print = |value: &Val| {
        let mut state = digester();
        value.fingerprint(&mut state, 1);
        state.finish()
    };
    let prints: SmallVec<[u64; MAX_CHOICES]> = kept.iter().map(print).collect();
    if prints.contains(&print(choice)) {
        return true;
    }
    let copy = (1..prints.len()).find(|at| prints[..*at].contains(&prints[*at]));
    copy.inspect(|at| kept[*at] = choice.clone()).is_some()
}

fn add_choice(kept: &mut Choices, choice: Val) {
    if choice.is_null() {
        return;
    }
    if let Some(twin) = kept.iter_mut().find(|old| old.same_shape(&choice)) {
        return twin.merge(&choice);
    }
    let is_dull = |value: &Val| value.as_text().is_some_and(|text| !names_a_place(text));
    if kept.len() < MAX_DULL_CHOICES {
        return kept.push(choice);
    }
    let has_holes = |value: &Val| matches!(&value.shape, Shape::Text(text) if !text.holes().is_empty());
    let lost = match kept.iter().position(is_dull) {
        // The first text with a hole in it is kept, or a dispatch over many fixed commands would hide it.
        Some(at) if has_holes(&choice) && !kept.iter().any(has_holes) => std::mem::replace(&mut kept[at], choice),
        _ if is_dull(&choice) => choice,
        Some(at) if choice.as_text().is_some() => std::mem::replace(&mut kept[at], choice),
        _ if kept.len() < MAX_CHOICES => return kept.push(choice),
        _ if holds_settings(&choice) && takes_place_of_copy(kept, &choice) => return,
        _ => choice,
    };
    // Known text must not turn into an unknown, which would look like code of any content.
    let is_text = lost.as_text().is_some();
    let heir = kept.iter().rposition(|old| is_text && has_holes(old));
    match heir.or_else(|| kept.iter().rposition(|old| old.as_text().is_some() == is_text)) {
        Some(at) if has_holes(&kept[at]) || !is_text || !lost.taint.is_telling() => kept[at].inherit(&lost),
        _ => kept.push(lost),
    }
}

impl Val {
    /// A value that may be any of these.
    pub(super) fn join(values: impl IntoIterator<Item = Val>) -> Val {
        let mut values = values.into_iter();
        let Some(first) = values.find(|value| !value.is_null()) else { return Val::null() };
        let Some(second) = values.find(|value| !value.is_null()) else { return first };
        let mut kept = Choices::new();
        for value in [first, second].into_iter().chain(values) {
            match value.shape {
                Shape::Either(_) if kept.is_empty() => kept.extend(value.choices()),
                Shape::Either(_) => value.choices().for_each(|choice| add_choice(&mut kept, choice)),
                _ => add_choice(&mut kept, value),
            }
        }
        match kept.len() {
            0 | 1 => kept.pop().unwrap_or_else(Val::null),
            _ => Shape::Either(kept.into_vec().into()).into(),
        }
    }

    fn inherit(&mut self, lost: &Val) {
        let taint = lost.all_taint();
        if let Shape::Text(text) = &mut self.shape
            && taint.is_telling()
        {
            *text = Text::new(text.chars.clone(), text.holes().iter().map(|hole| hole.clone().and(&taint)).collect());
        }
        self.taint.add(&taint);
    }

    fn merge(&mut self, twin: &Val) {
        match (&self.shape, &twin.shape) {
            (Shape::Text(a), Shape::Text(b)) if !a.holes().is_empty() && !std::ptr::eq(a.holes(), b.holes()) => {
                let pairs = a.holes().iter().zip(b.holes()).filter(|_| a.holes().len() == b.holes().len());
                self.shape = Shape::Text(Text::new(a.chars.clone(), pairs.map(|(a, b)| a.clone().and(b)).collect()));
            }
            (Shape::Int(a), Shape::Int(b)) if a != b => self.shape = Shape::Unknown,
            (Shape::Unknown, _) => return self.taint = std::mem::take(&mut self.taint).or(&twin.taint),
            _ => {}
        }
        self.taint.add(&twin.taint);
    }

    pub(super) fn same_shape(&self, other: &Val) -> bool {
        match (&self.shape, &other.shape) {
            (Shape::Unknown, Shape::Unknown) | (Shape::Int(_), Shape::Int(_)) => true,
            (Shape::Bool(a), Shape::Bool(b)) => a == b,
            (Shape::Text(a), Shape::Text(b)) => a.chars == b.chars,
            (Shape::List(a), Shape::List(b))
            | (Shape::Map(a), Shape::Map(b))
            | (Shape::Partial(a), Shape::Partial(b))
            | (Shape::Api(_, Some(a)), Shape::Api(_, Some(b))) => Rc::ptr_eq(a, b),
            (Shape::Api(a, None), Shape::Api(b, None)) => a == b,
            (Shape::Closure(a), Shape::Closure(b)) => a.is_same(b),
            (Shape::Class(a), Shape::Class(b)) => a.id == b.id,
            (Shape::Module(a), Shape::Module(b)) => a == b,
            _ => false,
        }
    }

    /// Whether code that has already run is worth following again for this value.
    pub(super) fn is_telling(&self) -> bool {
        self.all_taint().is_telling() || self.alternatives().iter().filter_map(Val::as_text).any(names_a_place)
    }

    /// A digest of the telling things that this value has and the old one lacked, if there are any.
    pub(super) fn news_over(&self, old: Option<&Val>) -> Option<u64> {
        let taint = self.all_taint();
        if taint.is_telling()
            && let Some(news) = taint.news_over(&old.map(Val::all_taint).unwrap_or_default(), Weight::Foreign)
        {
            return Some(news);
        }
        let known = old.map_or(&[][..], Val::alternatives);
        let mut fresh = self.alternatives().iter().filter(|choice| !known.iter().any(|it| it.same_shape(choice)));
        fresh.find_map(|choice| match &choice.shape {
            // Text that only grew has shown its start already.
            Shape::Text(text) => {
                let grown = known.iter().filter_map(Val::as_text).find_map(|it| text.chars.strip_prefix(it));
                names_a_place(grown.unwrap_or(&text.chars)).then(|| digest(outline(&text.chars)))
            }
            Shape::Closure(closure) => Some(digest(closure.id)),
            Shape::Api(name, state) => (state.is_none() || old.is_none_or(Val::is_null)).then(|| digest(name)),
            Shape::Class(_) | Shape::Module(_) | Shape::Partial(_) => Some(0),
            _ => None,
        })
    }

    /// Hashes the telling things in a value, and says whether there are any. For a function that runs commands, all
    /// text is telling.
    pub(super) fn add_gist(&self, state: &mut impl Hasher, runs_commands: bool, depth: u8) -> bool {
        let news = self.all_taint().news_over(&Default::default(), Weight::Foreign);
        news.hash(state);
        let mut is_telling = news.is_some();
        for choice in self.alternatives() {
            match &choice.shape {
                Shape::Text(text) if runs_commands || names_a_place(&text.chars) => {
                    // Other pages of one host are not news.
                    let host = text.chars.split_once("://").and_then(|(_, rest)| rest.split('/').next());
                    if runs_commands {
                        text.chars.hash(state)
                    } else {
                        outline(host.unwrap_or(&text.chars)).hash(state)
                    }
                    is_telling = true;
                }
                Shape::List(inner) | Shape::Map(inner) if depth > 0 && !inner.is_object && inner.len() <= 16 => {
                    for (_, member) in inner.members().iter() {
                        let mut own = digester();
                        if member.add_gist(&mut own, runs_commands && choice.as_list().is_some(), depth - 1) {
                            own.finish().hash(state);
                            is_telling = true;
                        }
                    }
                }
                Shape::Closure(closure) => closure.id.hash(state),
                Shape::Api(name, _) => name.hash(state),
                _ => {}
            }
        }
        is_telling
    }

    /// Hashes all that could make a function act differently when given this value. Some containers are known by their
    /// address, so the value must be kept for as long as the hash is.
    pub(super) fn fingerprint(&self, state: &mut impl Hasher, depth: u8) {
        std::mem::discriminant(&self.shape).hash(state);
        self.taint.fingerprint(state);
        match &self.shape {
            Shape::Text(text) => {
                text.chars.hash(state);
                text.holes().iter().for_each(|hole| hole.fingerprint(state));
            }
            Shape::Int(number) => number.hash(state),
            Shape::Bool(truth) => truth.hash(state),
            Shape::List(inner) | Shape::Map(inner) if depth > 0 && !inner.is_object && inner.len() <= 32 => {
                (inner.len(), inner.exact()).hash(state);
                for (key, member) in inner.members().iter() {
                    key.hash(state);
                    member.fingerprint(state, depth - 1);
                }
            }
            Shape::List(inner) | Shape::Map(inner) | Shape::Partial(inner) | Shape::Api(_, Some(inner)) => {
                Rc::as_ptr(inner).addr().hash(state);
            }
            Shape::Either(choices) => choices.iter().for_each(|choice| choice.fingerprint(state, depth)),
            Shape::Api(name, None) => name.hash(state),
            Shape::Closure(closure) => {
                (closure.id, closure.scope).hash(state);
                closure.receiver.iter().for_each(|receiver| receiver.fingerprint(state, 0));
            }
            Shape::Class(class) => class.id.hash(state),
            Shape::Module(id) => id.hash(state),
            Shape::Unknown | Shape::Null => {}
        }
    }
}
