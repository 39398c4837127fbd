//! The members of a list, a map or an object.

use std::cell::{Cell, Ref, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::classes::Class;
use super::scope::Time;
use super::taint::Taint;
use super::val::{MAX_VISITS, Shape, Val};
use crate::lang::ir::Str;

/// Containers nest no deeper, so that dropping one cannot overflow the stack.
const MAX_NESTING: u8 = 14;
/// With more members than this, keys are found through an index.
const MAX_SEARCHED: usize = 24;

thread_local! {
    /// Counts the changes that may alter what any container holds deep down.
    static CHANGES: Cell<u64> = const { Cell::new(1) };
}

pub(super) type Member = (Option<Str>, Val);

/// Shared, so that a change shows through every alias. Change one through `Scopes`, which dates the change and breaks
/// the cycles that it can make.
#[derive(Default)]
pub(super) struct Container {
    members: RefCell<Vec<Member>>,
    index: RefCell<Option<FxHashMap<Str, usize>>>,
    /// The taint of the members, as they were when they were put in.
    summary: RefCell<Taint>,
    /// The taint of all that it holds, with the count of changes at which that was found.
    whole: RefCell<(u64, Taint)>,
    pub(super) nesting: u8,
    has_nested: Cell<bool>,
    /// Whether its members are fields rather than entries.
    pub(super) is_object: bool,
    pub(super) class: Option<Rc<Class>>,
    /// For a list, the first position that is not sure. Items from there on may be anywhere, or stand for many.
    loose_from: Cell<Option<u32>>,
    /// Zero if it is not known, or if the container stands for several.
    pub(super) born: Cell<Time>,
    pub(super) stands_for_several: Cell<bool>,
    pub(super) changed: Cell<Time>,
    /// When it last gained a secret.
    pub(super) gained: Cell<Time>,
    pub(super) was_read: Cell<bool>,
}

impl Container {
    pub(super) fn new(mut members: Vec<Member>) -> Self {
        let (mut summary, mut nesting) = (Taint::default(), 0);
        for (_, member) in &mut members {
            if member.nesting() >= MAX_NESTING {
                *member = member.blurred();
            }
            nesting = nesting.max(member.nesting());
            member.add_taint_to(&mut summary, &mut 0);
        }
        let (members, summary) = (RefCell::new(members), RefCell::new(summary));
        Self { members, summary, nesting: nesting + 1, has_nested: Cell::new(nesting > 0), ..Self::default() }
    }

    pub(super) fn object(members: Vec<Member>, class: Option<Rc<Class>>) -> Self {
        Self { is_object: true, class, ..Self::new(members) }
    }

    pub(super) fn members(&self) -> Ref<'_, Vec<Member>> {
        self.was_read.set(true);
        self.members.borrow()
    }

    pub(super) fn len(&self) -> usize {
        self.members.borrow().len()
    }

    pub(super) fn values(&self) -> Vec<Val> {
        self.members().iter().map(|(_, value)| value.clone()).collect()
    }

    pub(super) fn summary(&self) -> Ref<'_, Taint> {
        self.summary.borrow()
    }

    pub(super) fn position(&self, key: &str) -> Option<usize> {
        let members = self.members.borrow();
        if members.len() <= MAX_SEARCHED {
            return members.iter().rposition(|(name, _)| name.as_deref() == Some(key));
        }
        let keys = || members.iter().enumerate().filter_map(|(at, (name, _))| Some((name.clone()?, at))).collect();
        self.index.borrow_mut().get_or_insert_with(keys).get(key).copied()
    }

    pub(super) fn at(&self, position: usize) -> Option<Val> {
        self.members().get(position).map(|(_, value)| value.clone())
    }

    pub(super) fn get(&self, key: &str) -> Option<Val> {
        self.was_read.set(true);
        self.at(self.position(key)?)
    }

    /// How many items at the start of a list are sure to be where they are.
    pub(super) fn exact(&self) -> usize {
        self.loose_from.get().map_or(self.len(), |from| self.len().min(from as usize))
    }

    pub(super) fn is_exact(&self) -> bool {
        self.loose_from.get().is_none()
    }

    pub(super) fn loosen(&self, from: usize) {
        let from = u32::try_from(from).unwrap_or(u32::MAX);
        self.loose_from.set(Some(self.loose_from.get().map_or(from, |old| old.min(from))));
    }

    /// Replaces the member at a position, or adds one.
    pub(super) fn put(&self, position: Option<usize>, key: Option<&str>, value: Val) {
        let mut summary = self.summary.borrow().clone();
        value.add_taint_to(&mut summary, &mut 0);
        if !self.summary.replace(summary).is_same(&self.summary.borrow()) || value.nesting() > 0 {
            CHANGES.set(CHANGES.get() + 1);
        }
        self.has_nested.set(self.has_nested.get() || value.nesting() > 0);
        let mut members = self.members.borrow_mut();
        let Some(member) = position.and_then(|at| members.get_mut(at)) else {
            if let Some((index, key)) = self.index.borrow_mut().as_mut().zip(key) {
                index.insert(key.into(), members.len());
            }
            return members.push((key.map(Str::from), value));
        };
        let old = std::mem::replace(&mut member.1, value);
        drop(members);
        CHANGES.set(CHANGES.get() + u64::from(old.nesting() > 0));
        if !old.taint.is_clean() && self.len() <= MAX_SEARCHED {
            self.summarise();
        }
    }

    /// Takes members away or moves them.
    pub(super) fn rearrange(&self, change: impl FnOnce(&mut Vec<Member>)) {
        change(&mut self.members.borrow_mut());
        self.index.take();
        CHANGES.set(CHANGES.get() + 1);
        if self.len() <= MAX_SEARCHED {
            self.summarise();
        }
    }

    fn summarise(&self) {
        let mut summary = Taint::default();
        self.members.borrow().iter().for_each(|(_, member)| member.add_taint_to(&mut summary, &mut 0));
        self.summary.replace(summary);
        CHANGES.set(CHANGES.get() + 1);
    }

    pub(super) fn clear(&self) {
        drop(self.members.take());
    }

    /// Visits the values that hold containers, while `visits` last.
    fn each_nested(&self, visits: &mut u32, mut visit: impl FnMut(&Val, &mut u32)) {
        if !self.has_nested.get() || *visits == 0 {
            return;
        }
        for (_, member) in self.members.borrow().iter().take(1024) {
            if matches!(member.shape, Shape::List(_) | Shape::Map(_) | Shape::Either(_)) {
                let Some(left) = visits.checked_sub(1) else { return };
                *visits = left;
                visit(member, visits);
            }
        }
    }

    #[inline]
    pub(super) fn add_taint_to(&self, taint: &mut Taint, visits: &mut u32) {
        self.was_read.set(true);
        if !self.has_nested.get() || *visits == 0 {
            return taint.add(&self.summary.borrow());
        }
        if self.whole.borrow().0 == CHANGES.get() {
            return taint.add(&self.whole.borrow().1);
        }
        self.add_deep_taint_to(taint, visits);
    }

    fn add_deep_taint_to(&self, taint: &mut Taint, visits: &mut u32) {
        let (mut whole, is_outermost) = (self.summary.borrow().clone(), *visits == MAX_VISITS);
        self.each_nested(visits, |member, visits| member.add_taint_to(&mut whole, visits));
        taint.add(&whole);
        if is_outermost || *visits > 0 {
            self.whole.replace((CHANGES.get(), whole));
        }
    }

    /// Visits this container and those in it.
    pub(super) fn walk(&self, visits: &mut u32, visit: &mut dyn FnMut(&Self)) {
        visit(self);
        self.class.iter().flat_map(|class| &class.lineage).for_each(|members| visit(members));
        self.each_nested(visits, |member, visits| member.walk_containers(visits, visit));
    }
}
