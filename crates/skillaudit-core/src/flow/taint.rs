//! Where a value comes from.

use std::cell::OnceCell;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use smallvec::SmallVec;

use super::digest::digest;
use crate::facts::{Destination, Origin, Partial, Source, Value};
use crate::knowledge::credentials::is_secret_name;
use crate::knowledge::paths;
use crate::span::Span;

const MAX_ORIGINS: usize = 24;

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
    }
}

/// How much an origin matters, if some must be given up or if code might be followed again for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Weight {
    Neutralised,
    Dull,
    Input,
    /// A download or a model's reply.
    Foreign,
    Secret,
    /// A whole store of secrets, or text that was hidden.
    Grave,
}

/// An origin with an id, which is the same for origins that differ only in their place.
#[derive(Debug)]
struct Traced {
    origin: Origin,
    id: u64,
    /// Its weight, and a digest that is the same for all origins that would be reported alike.
    gist: OnceCell<(Weight, u64)>,
}

type Set = SmallVec<[Rc<Traced>; 4]>;

#[derive(Clone, Debug, Default)]
pub(super) struct Taint {
    /// Never empty. Most values share their set with the value that they were made from.
    origins: Option<Rc<Set>>,
    pub(super) marks: Marks,
}

impl Traced {
    fn new(origin: Origin) -> Rc<Self> {
        let Origin { source, span: _, encoded, neutralised, quoted, narrowed, remote } = &origin;
        let id = digest((source, [encoded, neutralised, quoted, narrowed, remote]));
        Rc::new(Self { origin, id, gist: OnceCell::new() })
    }

    fn gist(&self) -> (Weight, u64) {
        *self.gist.get_or_init(|| {
            let gist = match &self.origin.source {
                Source::File(path) => digest((outline(path), self.origin.narrowed)),
                Source::Network(from) => digest(&from.host),
                source => digest(source),
            };
            (weight(&self.origin), gist)
        })
    }

    fn weight(&self) -> Weight {
        self.gist().0
    }
}

impl Taint {
    pub(super) fn of(source: Source, span: Span) -> Self {
        Self::from_set([Traced::new(Origin::new(source, span))].into_iter().collect(), Marks::empty())
    }

    fn from_set(set: Set, marks: Marks) -> Self {
        Self { origins: (!set.is_empty()).then(|| Rc::new(set)), marks }
    }

    pub(super) fn request(span: Span) -> Self {
        Self::of(Source::Input, span).map(|origin| Some(Origin { remote: true, ..origin.clone() }))
    }

    pub(super) fn marked(marks: Marks) -> Self {
        Self { origins: None, marks }
    }

    fn shared(&self) -> &[Rc<Traced>] {
        self.origins.as_deref().map_or(&[], |set| set.as_slice())
    }

    pub(super) fn origins(&self) -> impl Iterator<Item = &Origin> {
        self.shared().iter().map(|traced| &traced.origin)
    }

    pub(super) fn is_clean(&self) -> bool {
        self.origins.is_none()
    }

    /// Whether code that has already run is worth following again for it.
    pub(super) fn is_telling(&self) -> bool {
        self.shared().iter().any(|traced| traced.weight() >= Weight::Foreign)
    }

    /// A digest of the origins of at least this weight that the old taint lacks, if there are any.
    pub(super) fn news_over(&self, old: &Self, least: Weight) -> Option<u64> {
        let is_old = |new: &Traced| old.shared().iter().any(|old| old.gist() == new.gist());
        let fresh = self.shared().iter().filter(|new| new.weight() >= least);
        let mut fresh: SmallVec<[u64; 8]> = fresh.filter(|new| !is_old(new)).map(|new| new.gist().1).collect();
        fresh.sort_unstable();
        fresh.dedup();
        fresh.into_iter().reduce(u64::wrapping_add)
    }

    pub(super) fn fingerprint(&self, state: &mut impl Hasher) {
        (self.marks, self.shared().iter().fold(0, |sum: u64, traced| sum.wrapping_add(traced.id))).hash(state);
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

    pub(super) fn add(&mut self, other: &Self) {
        self.marks |= other.marks;
        let Some(theirs) = &other.origins else { return };
        let Some(ours) = &self.origins else {
            self.origins = Some(Rc::clone(theirs));
            return;
        };
        if Rc::ptr_eq(ours, theirs) {
            return;
        }
        let lightest = (ours.len() == MAX_ORIGINS).then(|| ours.iter().map(|old| old.weight()).min()).flatten();
        let fits = |new: &Traced| lightest.is_none_or(|lightest| new.weight() > lightest);
        let mut fresh = theirs.iter().filter(|new| fits(new) && !has_id(ours, new.id)).peekable();
        if fresh.peek().is_none() {
            return;
        }
        if theirs.len() > ours.len() && ours.iter().zip(theirs.iter()).all(|(a, b)| Rc::ptr_eq(a, b)) {
            self.origins = Some(Rc::clone(theirs));
            return;
        }
        let mut all: Set = ours.iter().chain(fresh).cloned().collect();
        if all.len() > MAX_ORIGINS {
            // Padding with dull origins must not push out a telling one.
            all.sort_by_key(|traced| std::cmp::Reverse(traced.weight()));
            all.truncate(MAX_ORIGINS);
        }
        self.origins = Some(Rc::new(all));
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
        let mut changed: Option<Set> = None;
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
            let narrows = matches!(origin.source, Source::File(_) | Source::Environment) && !origin.narrowed;
            narrows.then(|| Origin { narrowed: true, ..origin.clone() })
        })
    }

    /// The taint of one named field: of the environment, that is one variable.
    pub(super) fn field(&self, key: &str, span: Span) -> Self {
        let mut variables = self.origins().filter(|origin| matches!(origin.source, Source::Variable(_)));
        let whole = if variables.nth(1).is_some() { self.one_of_several() } else { self.clone() };
        whole.map(|origin| match origin.source {
            Source::Environment => Some(Origin { source: Source::Variable(key.to_owned()), span, ..origin.clone() }),
            Source::File(_) if !origin.narrowed => Some(Origin { narrowed: true, ..origin.clone() }),
            _ => None,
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

/// The start and the end of a path. Those that differ only between their unknown parts come of walking one tree.
pub(super) fn outline(path: &str) -> (&str, Option<&str>) {
    let mut parts = path.known_parts();
    (parts.next().unwrap_or_default(), parts.next_back())
}

fn has_id(set: &[Rc<Traced>], id: u64) -> bool {
    set.iter().any(|traced| traced.id == id)
}

fn weight(origin: &Origin) -> Weight {
    match &origin.source {
        _ if origin.neutralised => Weight::Neutralised,
        Source::Environment | Source::Vault(_) | Source::Device(_) | Source::Decoded(_) => Weight::Grave,
        Source::File(path) if path.starts_with(['~', '.']) || path.contains("/.") || path.starts_with("/etc") => {
            Weight::Grave
        }
        Source::File(path) if paths::holds(path).is_some() => Weight::Secret,
        Source::Variable(name) if is_secret_name(name) => Weight::Secret,
        Source::Network(_) | Source::ModelReply => Weight::Foreign,
        Source::Input | Source::Parameter | Source::Machine => Weight::Input,
        _ => Weight::Dull,
    }
}
