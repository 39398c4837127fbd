//! Variables and the scopes that hold them. `paths` and `watch` add what happens to them over time.

use std::cell::Cell;
use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::paths::Paths;
use super::val::{Container, Val};
use super::watch::Watch;
use crate::lang::ir::Str;

/// With more variables than this, a scope has an index.
const MAX_SEARCHED: usize = 16;

/// Counts changes, so that any two can be put in order.
pub(super) type Time = u32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct ScopeId(pub(super) u32);

/// Holds what has no scope of its own: fields of functions and libraries, and the dates of the disk and environment.
pub(super) const OUTSIDE: ScopeId = ScopeId(0);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Variable {
    pub(super) scope: ScopeId,
    slot: u32,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Extent {
    /// A file, a snippet or a child shell.
    #[default]
    Program,
    Call,
    Block,
}

#[derive(Default)]
pub(super) struct Slot {
    name: Str,
    hash: u32,
    pub(super) value: Option<Val>,
    /// Whether it hides outer variables even while it has no value.
    is_declared: bool,
    /// The variable that this name stands for.
    link: Option<Variable>,
    pub(super) dates: Dates,
}

/// When things last happened to a variable.
#[derive(Default)]
pub(super) struct Dates {
    pub(super) written: Time,
    /// Written in such a way that its earlier value is surely gone.
    pub(super) replaced: Time,
    /// Given something telling after it had been read.
    pub(super) gained: Time,
    pub(super) journalled: Time,
    pub(super) read: Cell<Time>,
    /// Read while it might hold what an earlier turn of a loop left in it.
    pub(super) exposed: Cell<Time>,
    pub(super) logged: Cell<Time>,
}

#[derive(Default)]
struct Scope {
    slots: Vec<Slot>,
    index: FxHashMap<Str, u32>,
    /// A bit for the hash of each name.
    filter: u64,
    parent: Option<ScopeId>,
    extent: Extent,
    /// Whether a closure still needs it after its function returns.
    captured: bool,
}

#[derive(Default)]
pub(super) struct Scopes {
    /// The scope of the code in hand.
    pub(super) current: ScopeId,
    /// Environment variables that the skill has set.
    pub(super) exported: FxHashMap<String, Val>,
    pub(super) now: Time,
    pub(super) paths: Paths,
    pub(super) watch: Watch,
    /// Containers that were changed in place, and so may hold themselves.
    pub(super) mutated: Vec<Rc<Container>>,
    scopes: Vec<Scope>,
    /// The emptied slots of closed scopes.
    spare: Vec<Vec<Slot>>,
}

impl Drop for Scopes {
    fn drop(&mut self) {
        self.mutated.iter().for_each(|container| container.clear());
    }
}

fn hash(name: &str) -> u32 {
    FxBuildHasher.hash_one(name) as u32
}

impl Scope {
    fn position(&self, name: &str, hash: u32) -> Option<u32> {
        if self.filter & (1 << (hash % 64)) == 0 {
            None
        } else if self.slots.len() > MAX_SEARCHED {
            self.index.get(name).copied()
        } else {
            self.slots.iter().position(|slot| slot.hash == hash && slot.name == name).map(|at| at as u32)
        }
    }
}

impl Scopes {
    pub(super) fn new() -> Self {
        let mut scopes = Self::default();
        scopes.now = 1;
        scopes.open(None);
        scopes.current = scopes.open(None);
        scopes
    }

    pub(super) fn tick(&mut self) -> Time {
        self.now = self.now.saturating_add(1);
        self.now
    }

    fn scope(&self, id: ScopeId) -> &Scope {
        &self.scopes[id.0 as usize]
    }

    /// The id that the next scope will have. Those that are open now are all lower.
    pub(super) fn next_id(&self) -> ScopeId {
        ScopeId(self.scopes.len() as u32)
    }

    /// Opens the scope of a program.
    pub(super) fn open(&mut self, parent: Option<ScopeId>) -> ScopeId {
        self.open_as(Extent::Program, parent)
    }

    pub(super) fn open_as(&mut self, extent: Extent, parent: Option<ScopeId>) -> ScopeId {
        let id = self.next_id();
        self.scopes.push(Scope { parent, extent, slots: self.spare.pop().unwrap_or_default(), ..Scope::default() });
        id
    }

    pub(super) fn close(&mut self, id: ScopeId) {
        if self.is_captured(id) {
            return;
        }
        let mut slots = std::mem::take(&mut self.scopes[id.0 as usize]).slots;
        slots.clear();
        self.spare.push(slots);
        if id.0 + 1 == self.next_id().0 {
            self.scopes.pop();
        }
    }

    /// Keeps a scope, and those around it, for code that runs later.
    pub(super) fn capture(&mut self, id: ScopeId) {
        let mut next = Some(id);
        while let Some(scope) = next.map(|id| &mut self.scopes[id.0 as usize]).filter(|scope| !scope.captured) {
            (scope.captured, next) = (true, scope.parent);
        }
    }

    pub(super) fn is_captured(&self, id: ScopeId) -> bool {
        self.scopes.get(id.0 as usize).is_some_and(|scope| scope.captured)
    }

    pub(super) fn extent(&self, id: ScopeId) -> Extent {
        self.scope(id).extent
    }

    pub(super) fn parent(&self, id: ScopeId) -> Option<ScopeId> {
        self.scope(id).parent
    }

    /// A scope and those around it.
    pub(super) fn chain(&self, id: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(id), |id| self.parent(*id))
    }

    /// The scope of the program that this one is part of.
    pub(super) fn outermost(&self, id: ScopeId) -> ScopeId {
        self.chain(id).find(|id| self.extent(*id) == Extent::Program).unwrap_or(id)
    }

    pub(super) fn slot(&self, variable: Variable) -> Option<&Slot> {
        self.scopes.get(variable.scope.0 as usize)?.slots.get(variable.slot as usize)
    }

    pub(super) fn slot_mut(&mut self, variable: Variable) -> Option<&mut Slot> {
        self.scopes.get_mut(variable.scope.0 as usize)?.slots.get_mut(variable.slot as usize)
    }

    /// The scope's own slot for a name, which is made if need be.
    fn own_slot(&mut self, id: ScopeId, name: &str) -> Variable {
        let (scope, hash) = (&mut self.scopes[id.0 as usize], hash(name));
        let slot = scope.position(name, hash).unwrap_or_else(|| {
            scope.filter |= 1 << (hash % 64);
            scope.slots.push(Slot { name: name.into(), hash, ..Slot::default() });
            if scope.slots.len() > MAX_SEARCHED {
                let indexed = scope.index.len();
                scope.index.extend(scope.slots[indexed..].iter().map(|slot| slot.name.clone()).zip(indexed as u32..));
            }
            scope.slots.len() as u32 - 1
        });
        Variable { scope: id, slot }
    }

    /// The variable of this name in exactly this scope, which is made if need be.
    pub(super) fn variable(&mut self, id: ScopeId, name: &str) -> Variable {
        let own = self.own_slot(id, name);
        self.slot(own).and_then(|slot| slot.link).unwrap_or(own)
    }

    /// The variable that a scope has under a name. With `reads`, one that it may yet have counts as read.
    fn present(&self, id: ScopeId, name: &str, hash: u32, reads: bool) -> Option<Variable> {
        let scope = self.scope(id);
        let at = scope.position(name, hash)?;
        let slot = &scope.slots[at as usize];
        let variable = slot.link.unwrap_or(Variable { scope: id, slot: at });
        if reads {
            self.note_read(variable);
        }
        (slot.value.is_some() || slot.is_declared).then_some(variable)
    }

    /// The variable that a name means in a scope, which then counts as read.
    pub(super) fn resolve(&self, id: ScopeId, name: &str) -> Option<Variable> {
        let hash = hash(name);
        self.chain(id).find_map(|id| self.present(id, name, hash, true))
    }

    /// The nearest variable of this name, looking outward no further than the first scope that is `last`.
    pub(super) fn nearest(
        &self,
        from: ScopeId,
        name: &str,
        last: impl Fn(Extent) -> bool,
    ) -> Result<Variable, ScopeId> {
        let (hash, mut id) = (hash(name), from);
        loop {
            match (self.present(id, name, hash, false), self.parent(id)) {
                (Some(variable), _) => return Ok(variable),
                (None, Some(parent)) if !last(self.extent(id)) => id = parent,
                _ => return Err(id),
            }
        }
    }

    /// When a variable's name, in its own scope or one around it, was last read in an exposed way.
    pub(super) fn exposure_of_name(&self, variable: Variable) -> Time {
        let Some(own) = self.slot(variable) else { return 0 };
        let slots = self.chain(variable.scope).map(|id| self.scope(id));
        let slots = slots.filter_map(|scope| scope.slots.get(scope.position(&own.name, own.hash)? as usize));
        slots.map(|slot| slot.dates.exposed.get()).max().unwrap_or(0)
    }

    pub(super) fn value(&self, variable: Variable) -> Option<&Val> {
        self.slot(variable)?.value.as_ref()
    }

    pub(super) fn own(&self, id: ScopeId, name: &str) -> Option<&Val> {
        self.value(self.present(id, name, hash(name), true)?)
    }

    /// The value of a variable, as the code in hand sees it.
    pub(super) fn get(&self, name: &str) -> Option<&Val> {
        self.value(self.resolve(self.current, name)?)
    }

    /// Each variable of a scope that has a value.
    pub(super) fn all(&self, id: ScopeId) -> impl Iterator<Item = (&Str, &Val)> {
        self.scope(id).slots.iter().filter_map(|slot| Some((&slot.name, slot.value.as_ref()?)))
    }

    /// Counts a name that a scope lacks as read, so that it is noticed if it is given a value later.
    pub(super) fn note_missing(&mut self, id: ScopeId, name: &str) {
        let variable = self.variable(id, name);
        self.note_read(variable);
    }

    pub(super) fn declare(&mut self, name: &str) {
        let variable = self.own_slot(self.current, name);
        self.slot_mut(variable).into_iter().for_each(|slot| slot.is_declared = true);
    }

    /// Makes a name in a scope stand for another variable, unless that one may end first.
    pub(super) fn link(&mut self, id: ScopeId, name: &str, to: Variable) {
        let own = self.own_slot(id, name);
        if let Some(slot) = self.slot_mut(own).filter(|_| own != to && to.scope <= id) {
            (slot.link, slot.is_declared) = (Some(to), true);
        }
    }

    pub(super) fn set(&mut self, id: ScopeId, name: &str, value: Val) {
        let variable = self.variable(id, name);
        self.write(variable, value);
    }

    pub(super) fn bind(&mut self, name: &str, value: Val) {
        self.set(self.current, name, value);
    }

    pub(super) fn bind_global(&mut self, name: &str, value: Val) {
        self.set(self.outermost(self.current), name, value);
    }

    /// Assigns to the variable that `nearest` finds, or else to a new one where its search ends.
    pub(super) fn assign(&mut self, name: &str, value: Val, last: impl Fn(Extent) -> bool) {
        match self.nearest(self.current, name, last) {
            Ok(variable) => self.write(variable, value),
            Err(scope) => self.set(scope, name, value),
        }
    }
}
