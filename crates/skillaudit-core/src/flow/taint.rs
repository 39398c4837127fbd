//! Where a value comes from.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use smallvec::SmallVec;

use super::digest::digest;
use super::origins::{self, Members, Set, Traced, has_id, weight};
pub(super) use super::origins::{Weight, outline};
use crate::facts::{Destination, HOLE, Origin, Source, Value};
use crate::knowledge::credentials::is_secret_name;
use crate::span::Span;

const SHORTEST_SETTING: usize = 5;

bitflags::bitflags! {
    /// What the evaluator tracks about a value for its own use.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub(super) struct Marks: u32 {
        const CLOCK = 1;
        /// A date that is written in the code.
        const DATE = 1 << 1;
        /// What the user typed at a prompt.
        const ANSWER = 1 << 2;
        /// The result of comparing the clock with a fixed date.
        const TIMED = 1 << 3;
        /// The result of testing who or what runs the code.
        const TARGETED = 1 << 4;
        /// The name of the user or the machine.
        const IDENTITY = 1 << 5;
        const SOCKET = 1 << 6;
        /// A stream of a shell that reads its commands from standard input.
        const SHELL = 1 << 7;
        /// The length of a constant, so a loop up to it is worth unrolling.
        const LENGTH = 1 << 8;
        /// A word that was put together from pieces.
        const ASSEMBLED = 1 << 9;
        /// A member of an archive.
        const UNPACKED = 1 << 10;
        /// Made from an address by a call that has no model.
        const CLIENT = 1 << 11;
        /// What someone attached to a message.
        const ATTACHED = 1 << 15;
        /// Came through code that has no model.
        const UNTRACED = 1 << 12;
        /// A letter or an item of a value that is not known.
        const PIECE = 1 << 13;
        /// Read from a socket that the skill did not connect to anything.
        const ACCEPTED = 1 << 14;
        /// One variable of the environment, though which is not known.
        const SETTING = 1 << 16;
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Taint {
    /// Never empty. Most values share their set with the value that they were made from.
    origins: Option<Rc<Set>>,
    pub(super) marks: Marks,
}

impl Taint {
    pub(super) fn of(source: Source, span: Span) -> Self {
        Self::from_set([Traced::new(Origin::new(source, span))].into_iter().collect(), Marks::empty())
    }

    fn from_set(set: Members, marks: Marks) -> Self {
        Self { origins: (!set.is_empty()).then(|| Set::new(set)), marks }
    }

    pub(super) fn request(span: Span) -> Self {
        Self::of(Source::Input, span).map(|origin| Some(Origin { remote: true, ..origin.clone() }))
    }

    pub(super) fn marked(marks: Marks) -> Self {
        Self { origins: None, marks }
    }

    fn shared(&self) -> &[Rc<Traced>] {
        self.origins.as_deref().map_or(&[], |set| set.members.as_slice())
    }

    pub(super) fn origins(&self) -> impl Iterator<Item = &Origin> {
        self.shared().iter().map(|traced| &traced.origin)
    }

    /// Whether it is a copy of the other.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.marks == other.marks && std::ptr::eq(self.shared(), other.shared())
    }

    pub(super) fn is_clean(&self) -> bool {
        self.origins.is_none()
    }

    /// Whether code that has already run is worth following again for it.
    pub(super) fn is_telling(&self) -> bool {
        self.reaches(Weight::Foreign)
    }

    fn reaches(&self, least: Weight) -> bool {
        self.origins.as_ref().is_some_and(|set| set.heaviest() >= least)
    }

    fn id(&self) -> u64 {
        self.origins.as_ref().map_or(0, |set| set.id)
    }

    /// A digest of the origins of at least this weight that the old taint lacks, if there are any.
    pub(super) fn news_over(&self, old: &Self, least: Weight) -> Option<u64> {
        if !self.reaches(least) || self.id() == old.id() {
            return None;
        }
        let is_old = |new: &Traced| old.shared().iter().any(|old| old.gist() == new.gist());
        let fresh = self.shared().iter().filter(|new| new.weight() >= least);
        let mut fresh: SmallVec<[u64; 8]> = fresh.filter(|new| !is_old(new)).map(|new| new.gist().1).collect();
        fresh.sort_unstable();
        fresh.dedup();
        fresh.into_iter().reduce(u64::wrapping_add)
    }

    pub(super) fn fingerprint(&self, state: &mut impl Hasher) {
        (self.marks, self.id()).hash(state);
    }

    pub(super) fn has(&self, test: impl Fn(&Source) -> bool) -> bool {
        self.origins().any(|origin| test(&origin.source))
    }

    pub(super) fn is_decoded(&self) -> bool {
        self.has(|source| matches!(source, Source::Decoded(_)))
    }

    pub(super) fn peer(&self) -> Option<&Destination> {
        self.origins().find_map(|origin| match &origin.source {
            Source::Network(peer) => Some(peer.as_ref()),
            _ => None,
        })
    }

    #[inline]
    pub(super) fn add(&mut self, other: &Self) {
        self.marks |= other.marks;
        match (&self.origins, &other.origins) {
            (_, None) => {}
            (None, theirs) => self.origins.clone_from(theirs),
            (Some(ours), Some(theirs)) if ours.id == theirs.id => {}
            (Some(ours), Some(theirs)) => {
                if let Some(all) = origins::union(ours, theirs) {
                    self.origins = Some(all);
                }
            }
        }
    }

    pub(super) fn and(mut self, other: &Self) -> Self {
        self.add(other);
        self
    }

    /// The taint of a value that is this or the other. Of two different variables, it holds only one.
    pub(super) fn or(self, other: &Self) -> Self {
        let is_variable = |source: &Source| matches!(source, Source::Variable(_));
        let shares =
            || self.origins().any(|ours| is_variable(&ours.source) && other.has(|theirs| *theirs == ours.source));
        if !self.has(is_variable) || !other.has(is_variable) || shares() {
            return self.and(other);
        }
        self.and(other).one_of_several()
    }

    fn one_of_several(&self) -> Self {
        self.map(|origin| {
            let is_variable = matches!(origin.source, Source::Variable(_));
            (is_variable && !origin.narrowed).then(|| Origin { narrowed: true, ..origin.clone() })
        })
    }

    /// Rewrites the origins for which `change` gives a new one.
    fn map(&self, change: impl Fn(&Origin) -> Option<Origin>) -> Self {
        let mut changed: Option<Members> = None;
        for (at, old) in self.shared().iter().enumerate() {
            let new = change(&old.origin).map(Traced::new);
            if new.is_some() || changed.is_some() {
                let set = changed.get_or_insert_with(|| self.shared()[..at].iter().cloned().collect());
                set.extend(Some(new.unwrap_or_else(|| Rc::clone(old))).filter(|new| !has_id(set, new.id)));
            }
        }
        changed.map_or_else(|| self.clone(), |set| Self::from_set(set, self.marks))
    }

    fn filter(&self, test: impl Fn(&Traced) -> bool) -> Self {
        if self.shared().iter().all(|traced| test(traced)) {
            return self.clone();
        }
        Self::from_set(self.shared().iter().filter(|traced| test(traced)).cloned().collect(), self.marks)
    }

    pub(super) fn keep(&self, test: impl Fn(&Origin) -> bool) -> Self {
        self.filter(|traced| test(&traced.origin))
    }

    pub(super) fn at_least(&self, least: Weight) -> Self {
        if !self.reaches(least) {
            return Self::default();
        }
        Self { marks: Marks::empty(), ..self.filter(|traced| traced.weight() >= least) }
    }

    pub(super) fn lighter_than(&self, limit: Weight) -> Self {
        self.filter(|traced| traced.weight() < limit)
    }

    /// The taint of a number that is worked out from the value. It cannot inject, but numbers that are made from all of
    /// a secret, or from its bytes, spell that secret.
    pub(super) fn numeric(&self) -> Self {
        self.map(|origin| {
            let is_one_setting = origin.narrowed && !origin.encoded && matches!(origin.source, Source::File(_));
            if origin.neutralised || (origin.encoded && origin.quoted) {
                None
            } else if weight(origin) >= Weight::Secret
                && !is_one_setting
                && !matches!(origin.source, Source::Decoded(_))
            {
                Some(Origin { encoded: true, quoted: true, ..origin.clone() })
            } else {
                Some(Origin { neutralised: true, ..origin.clone() })
            }
        })
    }

    pub(super) fn encoded(&self) -> Self {
        self.map(|origin| (!origin.encoded).then(|| Origin { encoded: true, ..origin.clone() }))
    }

    pub(super) fn neutralised(&self) -> Self {
        self.map(|origin| (!origin.neutralised).then(|| Origin { neutralised: true, ..origin.clone() }))
    }

    /// Quoting stops injection, but a quoted secret is still the secret.
    pub(super) fn quoted(&self) -> Self {
        self.map(|origin| (!origin.quoted).then(|| Origin { quoted: true, ..origin.clone() }))
    }

    pub(super) fn narrowed(&self) -> Self {
        self.map(|origin| {
            let narrows = match origin.source {
                Source::Environment => !self.marks.contains(Marks::SETTING),
                _ => matches!(origin.source, Source::File(_)),
            };
            (narrows && !origin.narrowed).then(|| Origin { narrowed: true, ..origin.clone() })
        })
    }

    /// The taint of one named field: of the environment, that is one variable.
    pub(super) fn field(&self, key: &str, span: Span) -> Self {
        let names_variable = !self.marks.contains(Marks::SETTING)
            || key.contains(char::is_uppercase) && !key.contains(char::is_lowercase);
        self.named_like(key).map(|origin| match origin.source {
            Source::Environment if names_variable => {
                Some(Origin { source: Source::Variable(key.to_owned()), span, ..origin.clone() })
            }
            Source::File(_) if !origin.narrowed => Some(Origin { narrowed: true, ..origin.clone() }),
            _ => None,
        })
    }

    /// Of settings that have run together, a field holds only one: one whose name ends in its own, if any does.
    fn named_like(&self, key: &str) -> Self {
        let letters = |name: &str| name.replace(['_', '-'], "").to_ascii_lowercase();
        let is_named = |source: &Source| match source {
            Source::Variable(name) => {
                Some((is_secret_name(name) || name.ends_with("SECRET")) && letters(name).ends_with(&letters(key)))
            }
            _ => None,
        };
        let mut variables = self.origins().filter(|origin| matches!(origin.source, Source::Variable(_)));
        if variables.nth(2).is_none() {
            return self.clone();
        }
        let has_namesake = key.len() >= SHORTEST_SETTING && self.has(|it| is_named(it) == Some(true));
        self.keep(|origin| !has_namesake || is_named(&origin.source) != Some(false)).one_of_several()
    }

    /// The taint of an item of the value: of the environment, that is one variable.
    pub(super) fn item(self) -> Self {
        let marks = if self.has(|source| *source == Source::Environment) { Marks::SETTING } else { Marks::empty() };
        Self { marks: self.marks | marks, ..self }
    }

    /// The taint of an item of the environment whose name starts with this.
    pub(super) fn prefixed(&self, prefix: &str) -> Self {
        let variable = || Source::Variable(format!("{prefix}{HOLE}"));
        self.map(|origin| {
            (origin.source == Source::Environment).then(|| Origin { source: variable(), ..origin.clone() })
        })
    }

    /// Without the keys and logins that set up a client, which its results do not repeat.
    pub(super) fn without_credentials(&self) -> Self {
        self.keep(|origin| match origin.source {
            Source::Variable(_) | Source::Vault(_) => false,
            Source::File(_) => !origin.narrowed,
            _ => true,
        })
    }
}

/// A digest of the secrets that a fact's value holds, if it holds any.
pub(super) fn secrets_in(value: &Value) -> Option<u64> {
    let secrets = value.origins.iter().filter(|origin| weight(origin) >= Weight::Secret);
    secrets.map(|origin| digest(&origin.source)).reduce(u64::wrapping_add)
}
