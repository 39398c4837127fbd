//! The shared sets of origins that taints are made of.

use std::cell::{OnceCell, RefCell};
use std::hash::BuildHasher;
use std::rc::Rc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::digest::digest;
use crate::facts::{Origin, Partial, Source};
use crate::knowledge::credentials::is_secret_name;
use crate::knowledge::paths;

const MAX_ORIGINS: usize = 24;
/// Sets with fewer pairs of origins than this are quicker to join than to look up.
const FEWEST_PAIRS_REMEMBERED: usize = 6;
const UNIONS_REMEMBERED: usize = 2048;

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
pub(super) struct Traced {
    pub(super) origin: Origin,
    pub(super) id: u64,
    /// Its weight, and a digest that is the same for all origins that would be reported alike.
    gist: OnceCell<(Weight, u64)>,
}

pub(super) type Members = SmallVec<[Rc<Traced>; 3]>;

#[derive(Debug)]
pub(super) struct Set {
    pub(super) members: Members,
    /// The sum of their ids, which tells sets with different members apart.
    pub(super) id: u64,
    heaviest: OnceCell<Weight>,
}

impl Set {
    pub(super) fn new(members: Members) -> Rc<Self> {
        let id = members.iter().fold(0, |sum: u64, traced| sum.wrapping_add(traced.id));
        Rc::new(Self { members, id, heaviest: OnceCell::new() })
    }

    pub(super) fn heaviest(&self) -> Weight {
        *self.heaviest.get_or_init(|| self.members.iter().map(|traced| traced.weight()).max().unwrap_or(Weight::Dull))
    }
}

impl Traced {
    pub(super) fn new(origin: Origin) -> Rc<Self> {
        let Origin { source, span: _, encoded, neutralised, quoted, narrowed, remote } = &origin;
        let id = digest((source, [encoded, neutralised, quoted, narrowed, remote]));
        Rc::new(Self { origin, id, gist: OnceCell::new() })
    }

    pub(super) fn gist(&self) -> (Weight, u64) {
        *self.gist.get_or_init(|| {
            let gist = match &self.origin.source {
                Source::File(path) => digest((outline(path), self.origin.narrowed)),
                Source::Network(from) => digest(&from.host),
                source => digest(source),
            };
            (weight(&self.origin), gist)
        })
    }

    pub(super) fn weight(&self) -> Weight {
        self.gist().0
    }
}

/// The start and the end of a path. Those that differ only between their unknown parts come of walking one tree.
pub(super) fn outline(path: &str) -> (&str, Option<&str>) {
    let mut parts = path.known_parts();
    (parts.next().unwrap_or_default(), parts.next_back())
}

pub(super) fn has_id(set: &[Rc<Traced>], id: u64) -> bool {
    set.iter().any(|traced| traced.id == id)
}

pub(super) fn weight(origin: &Origin) -> Weight {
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

/// Two sets, which are held so that their addresses are not used again, and what they came to.
#[derive(Clone)]
struct Union(Rc<Set>, Rc<Set>, Rc<Set>);

thread_local! {
    /// Each use of a large object joins the same sets again.
    static UNIONS: RefCell<Vec<Option<Union>>> = RefCell::new(vec![None; UNIONS_REMEMBERED]);
}

/// Digests of pairs of sets of which the second adds nothing to the first. That is the usual case.
static COVERED: [AtomicU64; UNIONS_REMEMBERED] = [const { AtomicU64::new(0) }; UNIONS_REMEMBERED];

/// The origins of both sets, unless ours has all that fit.
pub(super) fn union(ours: &Rc<Set>, theirs: &Rc<Set>) -> Option<Rc<Set>> {
    if ours.members.len() * theirs.members.len() < FEWEST_PAIRS_REMEMBERED {
        return join(&ours.members, theirs);
    }
    let pair = ours.id.rotate_left(29).wrapping_mul(3) ^ theirs.id;
    let covered = &COVERED[pair as usize % UNIONS_REMEMBERED];
    if covered.load(Relaxed) == pair {
        return None;
    }
    let all = remembered_join(ours, theirs);
    if all.is_none() {
        covered.store(pair, Relaxed);
    }
    all
}

fn remembered_join(ours: &Rc<Set>, theirs: &Rc<Set>) -> Option<Rc<Set>> {
    let hash = FxBuildHasher.hash_one((Rc::as_ptr(ours), Rc::as_ptr(theirs)));
    UNIONS.with_borrow_mut(|unions| match &mut unions[hash as usize % UNIONS_REMEMBERED] {
        Some(Union(first, second, all)) if Rc::ptr_eq(first, ours) && Rc::ptr_eq(second, theirs) => Some(all.clone()),
        slot => Some(slot.insert(Union(ours.clone(), theirs.clone(), join(&ours.members, theirs)?)).2.clone()),
    })
}

fn join(ours: &[Rc<Traced>], other: &Rc<Set>) -> Option<Rc<Set>> {
    let theirs = other.members.as_slice();
    let lightest = (ours.len() == MAX_ORIGINS).then(|| ours.iter().map(|old| old.weight()).min()).flatten();
    let fits = |new: &Traced| lightest.is_none_or(|lightest| new.weight() > lightest);
    let mut fresh = theirs.iter().filter(|new| fits(new) && !has_id(ours, new.id)).peekable();
    fresh.peek()?;
    if theirs.len() > ours.len() && ours.iter().zip(theirs).all(|(a, b)| Rc::ptr_eq(a, b)) {
        return Some(Rc::clone(other));
    }
    let mut all = Members::with_capacity(ours.len() + if ours.len() < 3 { 0 } else { theirs.len() });
    all.extend(ours.iter().cloned());
    all.extend(fresh.cloned());
    if all.len() > MAX_ORIGINS {
        // Padding with dull origins must not push out a telling one.
        all.sort_by_key(|traced| std::cmp::Reverse(traced.weight()));
        all.truncate(MAX_ORIGINS);
    }
    Some(Set::new(all))
}
