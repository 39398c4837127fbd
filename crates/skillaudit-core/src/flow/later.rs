//! Work whose time is not known: callbacks, timers, traps and functions that nothing calls.
//!
//! It is done where it is registered, and again at the end of the program if what it used has brought news since.

use std::rc::Rc;

use super::functions::Functions;
use super::machine::{Context, Machine, Site};
use super::scope::ScopeId;
use super::val::Val;
use super::watch::{Change, Uses};

/// So many pieces of work may hand a value on, each to one that was registered before it.
const MAX_RERUNS: u8 = 6;

type Work = Rc<dyn Fn(&mut Machine<'_>) -> Val>;

pub(super) struct Pending {
    work: Work,
    /// The objects that it is given.
    inputs: Vec<Val>,
    uses: Uses,
    context: Context,
    site: Rc<Site>,
    scope: ScopeId,
    reruns: u8,
}

impl Functions {
    pub(super) fn pending_count(&self) -> usize {
        self.pending.len()
    }
}

impl Machine<'_> {
    pub(super) fn now_and_later(&mut self, inputs: Vec<Val>, work: impl Fn(&mut Machine<'_>) -> Val + 'static) -> Val {
        let (value, uses) = self.watched(&work);
        if !uses.variables.is_empty() || inputs.iter().any(|input| input.nesting() > 0) {
            let scope = if self.in_shell() { self.scopes.current } else { self.scopes.outermost(self.scopes.current) };
            self.scopes.capture(scope);
            let (work, context, site) = (Rc::new(work), self.context.clone(), Rc::clone(&self.site));
            self.functions.pending.push(Pending { work, inputs, uses, context, site, scope, reruns: 0 });
        }
        value
    }

    fn watched(&mut self, work: &dyn Fn(&mut Machine<'_>) -> Val) -> (Val, Uses) {
        let outer = self.scopes.begin_watch();
        let value = self.perhaps(|machine| work(machine));
        (value, self.scopes.end_watch(outer))
    }

    /// Does again whatever has had news, of the work after the first few.
    pub(super) fn run_pending(&mut self, skipped: usize) {
        let mut is_stirred = true;
        while std::mem::take(&mut is_stirred) {
            for at in skipped..self.functions.pending.len() {
                let pending = &self.functions.pending[at];
                let has_news = |input: &Val| input.change_since(pending.uses.start) == Change::News;
                if pending.reruns < MAX_RERUNS
                    && self.scopes.watch.last_news > pending.uses.start
                    && (self.scopes.has_news(&pending.uses) || pending.inputs.iter().any(has_news))
                {
                    is_stirred |= self.rerun(at);
                }
            }
            self.budget.charge(self.functions.pending.len() - skipped);
        }
    }

    /// Says whether it was worth the fuel.
    fn rerun(&mut self, at: usize) -> bool {
        let pending = &self.functions.pending[at];
        let work = Rc::clone(&pending.work);
        let context = std::mem::replace(&mut self.context, pending.context.clone());
        let site = std::mem::replace(&mut self.site, Rc::clone(&pending.site));
        let scope = std::mem::replace(&mut self.scopes.current, pending.scope);
        let (repeating, count) = (self.budget.set_repeating(true), self.functions.pending.len());
        let uses = self.lends(0).then(|| self.watched(&*work).1);
        if uses.is_none() {
            self.give_up(self.file(), "some callbacks were not followed to their end");
        }
        self.budget.set_repeating(repeating);
        (self.context, self.site, self.scopes.current) = (context, site, scope);
        let Some(uses) = uses else { return false };
        let reruns = self.functions.pending[at].reruns + 1;
        self.functions.pending[count..].iter_mut().for_each(|inner| inner.reruns = inner.reruns.max(reruns));
        let pending = &mut self.functions.pending[at];
        (pending.uses, pending.reruns) = (uses, reruns);
        true
    }
}
