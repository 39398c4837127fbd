//! Variables, and the journal that lets each arm of a branch start from the same state.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::val::{Container, Val};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct ScopeId(usize);

pub(super) type Variable = (ScopeId, Rc<str>);

#[derive(Default)]
struct Scope {
    variables: FxHashMap<Rc<str>, Val>,
    parent: Option<ScopeId>,
    /// Whether a closure still needs it after its function returns.
    captured: bool,
}

#[derive(Default)]
pub(super) struct Scopes {
    /// The scope of the code in hand.
    pub(super) current: ScopeId,
    /// How many branches the code in hand is inside.
    pub(super) uncertainty: u32,
    /// Environment variables that the skill has set.
    pub(super) exported: FxHashMap<String, Val>,
    /// Containers that were changed in place, and so may hold themselves.
    mutated: FxHashMap<usize, Rc<Container>>,
    scopes: Vec<Scope>,
    journal: Vec<(Variable, Option<Val>)>,
    /// Scopes below this one were open when the innermost arm began.
    journalled: usize,
}

/// The state at the start of an arm.
pub(super) struct Checkpoint {
    journal: usize,
    journalled: usize,
}

impl Drop for Scopes {
    fn drop(&mut self) {
        self.mutated.values().for_each(|container| container.clear());
    }
}

impl Scopes {
    pub(super) fn new() -> Self {
        let mut scopes = Self::default();
        scopes.current = scopes.open(None);
        scopes
    }

    /// The value of a variable, as the code in hand sees it.
    pub(super) fn get(&self, name: &str) -> Option<&Val> {
        self.find(self.current, name).map(|(_, value)| value)
    }

    pub(super) fn bind(&mut self, name: &str, value: Val) {
        self.set(self.current, name, value);
    }

    pub(super) fn bind_global(&mut self, name: &str, value: Val) {
        self.set(self.outermost(self.current), name, value);
    }

    /// Changes a container in place.
    pub(super) fn store(&mut self, container: &Rc<Container>, key: Option<&str>, value: Val) {
        self.mutated.entry(Rc::as_ptr(container).addr()).or_insert_with(|| Rc::clone(container));
        container.put(key, value);
    }

    pub(super) fn open(&mut self, parent: Option<ScopeId>) -> ScopeId {
        self.scopes.push(Scope { parent, ..Scope::default() });
        ScopeId(self.scopes.len() - 1)
    }

    pub(super) fn close(&mut self, id: ScopeId) {
        if self.scopes[id.0].captured {
            return;
        }
        if id.0 + 1 == self.scopes.len() {
            self.scopes.pop();
        } else {
            self.scopes[id.0].variables = FxHashMap::default();
        }
    }

    pub(super) fn capture(&mut self, id: ScopeId) {
        self.scopes[id.0].captured = true;
    }

    pub(super) fn parent(&self, id: ScopeId) -> Option<ScopeId> {
        self.scopes[id.0].parent
    }

    pub(super) fn own(&self, id: ScopeId, name: &str) -> Option<&Val> {
        self.scopes[id.0].variables.get(name)
    }

    /// The nearest scope that has the variable, and its value.
    pub(super) fn find(&self, id: ScopeId, name: &str) -> Option<(ScopeId, &Val)> {
        std::iter::successors(Some(id), |id| self.parent(*id)).find_map(|id| Some((id, self.own(id, name)?)))
    }

    pub(super) fn outermost(&self, id: ScopeId) -> ScopeId {
        std::iter::successors(Some(id), |id| self.parent(*id)).last().unwrap_or(id)
    }

    pub(super) fn set(&mut self, id: ScopeId, name: &str, value: Val) {
        let variables = &mut self.scopes[id.0].variables;
        let old = match variables.get_mut(name) {
            Some(slot) => Some(std::mem::replace(slot, value)),
            None => variables.insert(name.into(), value),
        };
        if id.0 < self.journalled {
            self.journal.push(((id, name.into()), old));
        }
    }

    pub(super) fn begin_arm(&mut self) -> Checkpoint {
        let journalled = std::mem::replace(&mut self.journalled, self.scopes.len());
        Checkpoint { journal: self.journal.len(), journalled }
    }

    /// Undoes the arm's assignments and returns the last value of each.
    pub(super) fn end_arm(&mut self, checkpoint: Checkpoint) -> Vec<(Variable, Val)> {
        self.journalled = checkpoint.journalled;
        let mut changes: Vec<(Variable, Val)> = Vec::new();
        for ((id, name), old) in self.journal.drain(checkpoint.journal..).rev() {
            let variables = &mut self.scopes[id.0].variables;
            let new = match old {
                Some(old) => variables.insert(Rc::clone(&name), old),
                None => variables.remove(&name),
            };
            changes.extend(new.map(|new| ((id, name), new)));
        }
        changes.sort_by(|a, b| a.0.cmp(&b.0));
        changes.dedup_by(|a, b| a.0 == b.0);
        changes
    }
}
