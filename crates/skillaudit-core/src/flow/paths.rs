//! Lets a variable hold whatever any path through the code leaves in it.
//!
//! The arms of a branch each start from the same state, through a journal. A path that jumps (`break`, `return`, an
//! error, a loop that is skipped) copies nothing. It only dates the jump on the region that it leaves; a value that is
//! overwritten after that date is kept, and joined in again where the region ends.

use std::rc::Rc;

use super::digest::digest;
use super::scope::{ScopeId, Scopes, Time, Variable};
use super::taint::Weight;
use super::val::{Container, Val};

/// One variable may send a loop round again this many times, which ends loops that make ever new paths or addresses.
const MAX_NEWS_OF_A_VARIABLE: usize = 4;

#[derive(Default)]
pub(super) struct Paths {
    journal: Vec<Undo>,
    arm: Arm,
    regions: Vec<Region>,
    /// When the innermost turn of a loop began.
    pub(super) turn: Time,
    /// Whether the path in hand has jumped away.
    pub(super) has_left: bool,
}

struct Undo {
    variable: Variable,
    value: Option<Val>,
    replaced: Time,
    journalled: Time,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Arm {
    start: Time,
    journal: usize,
    /// Scopes below this one were open when it began.
    limit: ScopeId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Jump {
    Return,
    Break,
    Continue,
    /// From any point of a `try`.
    Throw,
    /// Past code that may not run.
    Skip,
}

/// Code that a jump of one kind leaves.
struct Region {
    jump: Jump,
    start: Time,
    limit: ScopeId,
    left: Time,
    /// Each with whether it dates from before the region.
    kept: Vec<(Variable, Val, bool)>,
    outer_turn: Time,
    turn: Turn,
}

/// What a turn of a loop changed that the turn itself had already used.
#[derive(Default)]
pub(super) struct Turn {
    news: Vec<(Option<Variable>, u64)>,
    /// Whether something was picked by a counter or another key that may change.
    pub(super) counts: bool,
}

impl Turn {
    /// Adds the turn's news to what earlier turns brought, and says whether any was unheard.
    pub(super) fn has_news(self, heard: &mut Self) -> bool {
        let before = heard.news.len();
        for news in self.news {
            let earlier = heard.news.iter().filter(|(variable, _)| variable.is_some() && *variable == news.0).count();
            if earlier < MAX_NEWS_OF_A_VARIABLE && !heard.news.contains(&news) {
                heard.news.push(news);
            }
        }
        heard.news.len() > before
    }
}

impl Scopes {
    pub(super) fn write(&mut self, variable: Variable, value: Val) {
        self.replace(variable, value, true, true);
    }

    /// Gives a variable what several paths left in it. With `is_sure`, each of them replaced its old value.
    pub(super) fn merge(&mut self, variable: Variable, value: Val, is_sure: bool) {
        self.replace(variable, value, is_sure, false);
    }

    fn replace(&mut self, variable: Variable, value: Val, is_sure: bool, is_assigned: bool) {
        let (now, arm, turn) = (self.tick(), self.paths.arm, self.paths.turn);
        self.log(variable);
        let Some(slot) = self.slot(variable) else { return };
        // A first assignment in a loop may meet a read that found the name missing.
        let is_first = turn != 0 && slot.value.is_none();
        let exposed = if is_first { self.exposure_of_name(variable) } else { slot.dates.exposed.get() };
        let was_read = (is_assigned && slot.dates.read.get() != 0) || (turn != 0 && exposed != 0);
        let news = if was_read { value.news_over(slot.value.as_ref()) } else { None };
        let Some(slot) = self.slot_mut(variable) else { return };
        let (old, dates) = (slot.value.replace(value), &mut slot.dates);
        let (written, replaced, journalled) = (dates.written, dates.replaced, dates.journalled);
        let is_journalled = variable.scope < arm.limit && journalled != arm.start;
        dates.written = now;
        dates.replaced = if is_sure { now } else { replaced };
        dates.journalled = if is_journalled { arm.start } else { journalled };
        if let Some(news) = news {
            if is_assigned {
                dates.gained = now;
                self.watch.last_news = now;
            }
            self.stir(Some(variable), news, exposed);
        }
        self.keep(variable, old.as_ref(), written);
        if is_journalled {
            self.paths.journal.push(Undo { variable, value: old, replaced, journalled });
        }
    }

    /// Keeps a value that is being overwritten, for each region that was left while it stood.
    fn keep(&mut self, variable: Variable, old: Option<&Val>, written: Time) {
        let Some(old) = old else { return };
        let is_captured = self.is_captured(variable.scope);
        for region in self.paths.regions.iter_mut().rev() {
            let outlives = variable.scope < region.limit || (is_captured && region.jump == Jump::Return);
            if outlives && region.left > written {
                region.kept.push((variable, old.clone(), written < region.start));
            } else if !outlives && !is_captured {
                break;
            }
        }
    }

    /// Tells each loop whose turn in hand had begun by the time `seen` that something it used has changed.
    pub(super) fn stir(&mut self, variable: Option<Variable>, news: u64, seen: Time) {
        if self.paths.turn == 0 {
            return;
        }
        for region in self.paths.regions.iter_mut().filter(|region| region.jump == Jump::Continue) {
            let outlives = variable.is_none_or(|variable| variable.scope < region.limit);
            if outlives && region.start <= seen && region.turn.news.len() < 256 {
                region.turn.news.push((variable, news));
            }
        }
    }

    /// Whether a loop may run the code in hand again while this scope lasts.
    pub(super) fn is_looped(&self, scope: ScopeId) -> bool {
        self.paths.regions.iter().any(|region| region.jump == Jump::Continue && scope < region.limit)
    }

    /// Tells the innermost loop that it picks by a key which may change.
    pub(super) fn note_counting(&mut self) {
        let turn = self.paths.regions.iter_mut().rfind(|region| region.jump == Jump::Continue);
        turn.into_iter().for_each(|region| region.turn.counts = true);
    }

    pub(super) fn begin_arm(&mut self) -> Arm {
        let arm = Arm { start: self.tick(), journal: self.paths.journal.len(), limit: self.next_id() };
        std::mem::replace(&mut self.paths.arm, arm)
    }

    /// Undoes the arm's assignments, and hands over the last value of each.
    pub(super) fn end_arm(&mut self, outer: Arm, mut change: impl FnMut(Variable, Val)) {
        let (arm, now) = (std::mem::replace(&mut self.paths.arm, outer), self.tick());
        while self.paths.journal.len() > arm.journal {
            let Some(undo) = self.paths.journal.pop() else { break };
            let Some(slot) = self.slot_mut(undo.variable) else { continue };
            let last = std::mem::replace(&mut slot.value, undo.value);
            let written = std::mem::replace(&mut slot.dates.written, now);
            (slot.dates.replaced, slot.dates.journalled) = (undo.replaced, undo.journalled);
            self.keep(undo.variable, last.as_ref(), written);
            last.into_iter().for_each(|last| change(undo.variable, last));
        }
    }

    pub(super) fn begin_region(&mut self, jump: Jump) {
        let (start, limit, outer_turn) = (self.tick(), self.next_id(), self.paths.turn);
        let left = if jump == Jump::Throw { Time::MAX } else { 0 };
        self.paths.turn = if jump == Jump::Continue { start } else { outer_turn };
        self.paths.regions.push(Region {
            jump,
            start,
            limit,
            left,
            kept: Vec::new(),
            outer_turn,
            turn: Turn::default(),
        });
    }

    /// Notes that the innermost region may be left from here.
    pub(super) fn may_leave(&mut self) {
        let now = self.tick();
        self.paths.regions.last_mut().into_iter().for_each(|region| region.left = region.left.max(now));
    }

    /// Notes a jump out of the innermost region of its kind in the function in hand, or out of any of them.
    pub(super) fn jump(&mut self, jump: Jump, may_go_further: bool) -> bool {
        let (now, mut is_found) = (self.tick(), false);
        for region in self.paths.regions.iter_mut().rev() {
            if region.jump == jump {
                (region.left, is_found) = (now, true);
            }
            if region.jump == Jump::Return || (is_found && !may_go_further) {
                break;
            }
        }
        is_found
    }

    /// Ends the innermost region, and gives the values that jumps took out of it, by variable.
    fn take_region(&mut self) -> (Vec<(Variable, Val)>, Turn) {
        let Some(region) = self.paths.regions.pop() else { return Default::default() };
        self.paths.turn = region.outer_turn;
        // Text that a loop builds must not be mistaken for the blank that it starts from.
        let is_loop = matches!(region.jump, Jump::Break | Jump::Continue);
        let matters = |old: &Val| old.as_text().is_none() || !old.taint.is_clean() || old.is_telling();
        let kept = region.kept.into_iter().filter(|(_, old, is_initial)| !is_loop || !is_initial || matters(old));
        (kept.map(|(variable, old, _)| (variable, old)).collect(), region.turn)
    }

    /// Ends the innermost region, where the paths that left it meet the one in hand.
    pub(super) fn end_region(&mut self) -> Turn {
        let (kept, turn) = self.take_region();
        self.join_in(kept);
        turn
    }

    /// Ends a `try`, and gives the telling values that variables had in it and no longer have.
    pub(super) fn end_attempt(&mut self) -> Vec<(Variable, Val)> {
        let mut passed = self.take_region().0;
        passed.retain(|(variable, old)| {
            let last = self.value(*variable);
            let has_grown =
                || old.as_text().zip(last.and_then(Val::as_text)).is_some_and(|(old, last)| last.starts_with(old));
            old.news_over(last).is_some() && !(old.taint.is_clean() && has_grown())
        });
        passed
    }

    /// Lets each variable also be these values.
    pub(super) fn join_in(&mut self, mut values: Vec<(Variable, Val)>) {
        values.sort_by_key(|(variable, _)| *variable);
        for group in values.chunk_by_mut(|a, b| a.0 == b.0) {
            let variable = group[0].0;
            let older = group.iter_mut().rev().map(|(_, value)| std::mem::take(value));
            let joined = Val::join(self.value(variable).cloned().into_iter().chain(older));
            self.merge(variable, joined, false);
            self.slot_mut(variable).into_iter().for_each(|slot| slot.dates.replaced = 0);
        }
    }

    /// Whether a change to the container is made on every path on which the container exists.
    pub(super) fn is_sure(&self, container: &Container) -> bool {
        !container.stands_for_several.get() && self.is_sure_since(container.born.get())
    }

    /// Whether every path from this time on comes to the code in hand.
    pub(super) fn is_sure_since(&self, time: Time) -> bool {
        time >= self.paths.arm.start && self.paths.regions.iter().rev().all(|region| time >= region.left)
    }

    /// Dates a value that has just been made.
    pub(super) fn newborn(&self, value: Val) -> Val {
        value.as_container().into_iter().for_each(|container| container.born.set(self.now));
        value
    }

    /// Dates a change to a container.
    pub(super) fn note_change(&mut self, container: &Rc<Container>) {
        let now = self.tick();
        if container.changed.replace(now) == 0 {
            self.mutated.push(Rc::clone(container));
        }
    }

    /// Replaces the member at a position, or adds one.
    pub(super) fn store(&mut self, container: &Rc<Container>, position: Option<usize>, key: Option<&str>, value: Val) {
        self.note_change(container);
        let (was_read, taint) = (container.was_read.get(), value.all_taint());
        if was_read && (taint.is_telling() || self.paths.turn > container.born.get()) {
            let old = position.and_then(|at| container.at(at));
            let known = old.clone().unwrap_or_else(|| Val::unknown(container.summary().clone()));
            if taint.news_over(&known.all_taint(), Weight::Secret).is_some() {
                container.gained.set(self.now);
                self.watch.last_news = self.now;
            }
            if let Some(news) = value.news_over(Some(&known)).filter(|_| self.paths.turn > container.born.get()) {
                // Of places, only the first counts: a list of them often grows on every turn.
                self.stir(None, digest((key, taint.is_telling().then_some(news))), self.now);
            }
        }
        container.put(position, key, value);
    }
}
