//! Finds out which outer variables a piece of code uses, and later whether they have changed.

use std::cell::RefCell;

use super::scope::{OUTSIDE, ScopeId, Scopes, Time, Variable};
use super::val::{MAX_VISITS, Val};

#[derive(Default)]
pub(super) struct Watch {
    log: RefCell<Vec<Variable>>,
    frame: Frame,
    /// When anything last gained something telling.
    pub(super) last_news: Time,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Frame {
    start: Time,
    log: usize,
    /// Scopes below this one are outer.
    limit: ScopeId,
}

/// The outer variables that some code read or wrote.
#[derive(Default)]
pub(super) struct Uses {
    pub(super) start: Time,
    pub(super) variables: Box<[Variable]>,
}

/// State that is not in variables or containers.
#[derive(Clone, Copy)]
pub(super) enum World {
    Disk,
    Environment,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Change {
    None,
    Dull,
    /// Something telling has arrived.
    News,
}

impl Val {
    /// How the containers within reach have changed since a time.
    pub(super) fn change_since(&self, time: Time) -> Change {
        let mut change = Change::None;
        self.walk_containers(&mut { MAX_VISITS }, &mut |container| {
            if container.changed.get() > time {
                change = change.max(if container.gained.get() > time { Change::News } else { Change::Dull });
            }
        });
        change
    }
}

impl Scopes {
    pub(super) fn begin_watch(&mut self) -> Frame {
        let frame = Frame { start: self.tick(), log: self.watch.log.get_mut().len(), limit: self.next_id() };
        std::mem::replace(&mut self.watch.frame, frame)
    }

    pub(super) fn end_watch(&mut self, outer: Frame) -> Uses {
        let frame = std::mem::replace(&mut self.watch.frame, outer);
        let log = self.watch.log.get_mut();
        let mut variables = log.split_off(frame.log);
        variables.sort_unstable();
        variables.dedup();
        log.extend(variables.iter().filter(|variable| variable.scope < outer.limit));
        Uses { start: frame.start, variables: variables.into() }
    }

    pub(super) fn log(&self, variable: Variable) {
        let frame = self.watch.frame;
        if variable.scope < frame.limit
            && self.slot(variable).is_some_and(|slot| slot.dates.logged.replace(self.now) < frame.start)
        {
            self.watch.log.borrow_mut().push(variable);
        }
    }

    pub(super) fn note_read(&self, variable: Variable) {
        let Some(slot) = self.slot(variable) else { return };
        slot.dates.read.set(self.now);
        if slot.dates.replaced < self.paths.turn {
            slot.dates.exposed.set(self.now);
        }
        self.log(variable);
    }

    /// Counts the variables as read again, for code whose result is reused.
    pub(super) fn replay(&self, uses: &Uses) {
        uses.variables.iter().for_each(|variable| self.note_read(*variable));
    }

    pub(super) fn has_changed(&self, uses: &Uses) -> bool {
        self.changes(uses).any(|change| change != Change::None)
    }

    /// How each thing that the code used has changed since it started, by its own doing or otherwise.
    fn changes(&self, uses: &Uses) -> impl Iterator<Item = Change> {
        let of = |variable: &Variable| match self.slot(*variable) {
            Some(slot) if slot.dates.gained > uses.start => Change::News,
            Some(slot) => {
                let own = if slot.dates.written > uses.start { Change::Dull } else { Change::None };
                slot.value.as_ref().map_or(own, |value| own.max(value.change_since(uses.start)))
            }
            None => Change::Dull,
        };
        uses.variables.iter().map(of)
    }

    pub(super) fn has_news(&self, uses: &Uses) -> bool {
        self.watch.last_news > uses.start && self.changes(uses).any(|change| change == Change::News)
    }

    fn world(&mut self, world: World) -> Variable {
        self.variable(OUTSIDE, if matches!(world, World::Disk) { "the disk" } else { "the environment" })
    }

    pub(super) fn read_world(&mut self, world: World) {
        let variable = self.world(world);
        self.note_read(variable);
    }

    /// Dates a change. `news` is a digest of any secret that it stores.
    pub(super) fn change_world(&mut self, world: World, is_new: bool, news: Option<u64>) {
        let (variable, now) = (self.world(world), self.tick());
        self.log(variable);
        let Some(dates) = self.slot_mut(variable).map(|slot| &mut slot.dates) else { return };
        dates.written = if is_new || news.is_some() { now } else { dates.written };
        if let Some(news) = news.filter(|_| dates.read.get() != 0) {
            dates.gained = now;
            let seen = dates.exposed.get();
            self.watch.last_news = now;
            self.stir(Some(variable), news, seen);
        }
    }
}
