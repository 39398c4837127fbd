//! Branches, jumps and errors.

use super::functions::{Deeds, name_of};
use super::machine::Machine;
use super::paths::Jump;
use super::scope::{Extent, Variable};
use super::taint::Marks;
use super::val::Val;
use crate::facts::{Manner, Step};
use crate::knowledge::credentials::{is_secret_name, issuer};
use crate::lang::Language;
use crate::lang::ir::{Argument, Kind, Node};

impl Machine<'_> {
    pub(super) fn eval_branch(&mut self, test: &Node, arms: &[Vec<Node>]) -> Val {
        let marks = self.eval(test).all_taint().marks;
        let mut manner = Manner::empty();
        manner.set(Manner::TIMED, marks.contains(Marks::TIMED));
        manner.set(Manner::TARGETED, marks.contains(Marks::TARGETED));
        manner.set(Manner::CONFIRMED, marks.contains(Marks::ANSWER));
        let steps = self.context.steps.len();
        if manner.intersects(Manner::TIMED | Manner::TARGETED) && !self.context.manner.contains(manner) {
            let note = if manner.contains(Manner::TIMED) { "checks the date" } else { "checks where it is running" };
            self.context.steps.push(Step::new(self.span(test.range), note));
        }
        let value = self.run_arms(arms, manner, own_prefix(test));
        if !manner.is_empty() && arms.iter().any(|arm| arm.last().is_some_and(leaves)) {
            // What follows an early exit is guarded too.
            self.context.manner |= manner;
        } else {
            self.context.steps.truncate(steps);
        }
        value
    }

    /// Does some work and undoes its assignments, which are added to `changes`. Says whether it jumped away.
    fn as_arm<T>(&mut self, changes: &mut Vec<(Variable, Val)>, work: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        let (outer, steps) = (self.scopes.begin_arm(), self.context.steps.len());
        let had_left = std::mem::take(&mut self.scopes.paths.has_left);
        let value = work(self);
        self.context.steps.truncate(steps);
        self.scopes.end_arm(outer, |variable, value| changes.push((variable, value)));
        (value, std::mem::replace(&mut self.scopes.paths.has_left, had_left))
    }

    /// Runs each arm from the same state. Those that do not jump away then meet.
    fn run_arms(&mut self, arms: &[Vec<Node>], manner: Manner, mut prefix: Option<(&str, &str)>) -> Val {
        let (mut changes, mut value) = (Vec::new(), Val::null());
        let mut meeting = usize::from(arms.len() < 2);
        for arm in arms {
            let before = changes.len();
            let (own, has_left) = self.as_arm(&mut changes, |machine| {
                prefix.take().into_iter().for_each(|(name, prefix)| machine.narrow_settings(name, prefix));
                machine.in_manner(manner, |machine| machine.run(arm))
            });
            if has_left {
                changes.truncate(before)
            } else {
                meeting += 1
            }
            value = Val::join([value, own]);
        }
        self.scopes.paths.has_left |= meeting == 0;
        self.meet(changes, meeting);
        value
    }

    /// In a loop over the environment, takes a name and the value beside it to be among those with a prefix.
    fn narrow_settings(&mut self, name: &str, prefix: &str) {
        let is_setting = |value: &Val| value.taint.marks.contains(Marks::SETTING) && value.nesting() == 0;
        let Some(tested) = self.scopes.resolve(self.scopes.current, name) else { return };
        let Some(taint) = self.scopes.value(tested).filter(|it| is_setting(it)).map(|it| it.taint.clone()) else {
            return;
        };
        let beside = self
            .scopes
            .all(tested.scope)
            .filter(|(_, value)| is_setting(value) && value.taint.origins().eq(taint.origins()));
        let narrowed: Vec<_> =
            beside.map(|(name, value)| (name.clone(), Val::unknown(value.taint.prefixed(prefix)))).collect();
        narrowed.into_iter().for_each(|(name, value)| self.scopes.set(tested.scope, &name, value));
    }

    /// Lets each variable be whatever any of this many arms left in it.
    fn meet(&mut self, mut changes: Vec<(Variable, Val)>, arms: usize) {
        self.budget.charge(changes.len());
        changes.sort_by_key(|(variable, _)| *variable);
        for group in changes.chunk_by_mut(|a, b| a.0 == b.0) {
            let (variable, is_sure) = (group[0].0, group.len() >= arms);
            let before = self.scopes.value(variable).filter(|_| !is_sure).cloned();
            let outcomes = group.iter_mut().map(|(_, value)| std::mem::take(value));
            self.scopes.merge(variable, Val::join(outcomes.chain(before)), is_sure);
        }
    }

    /// Does work that a jump of this kind leaves.
    pub(super) fn in_region<T>(&mut self, jump: Jump, work: impl FnOnce(&mut Self) -> T) -> (T, super::paths::Turn) {
        let had_left = std::mem::take(&mut self.scopes.paths.has_left);
        self.scopes.begin_region(jump);
        let value = work(self);
        self.scopes.paths.has_left = had_left;
        (value, self.scopes.end_region())
    }

    /// Does work that may not happen, so that what it overwrites survives.
    pub(super) fn perhaps<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let work = |machine: &mut Self| {
            machine.scopes.may_leave();
            work(machine)
        };
        self.in_region(Jump::Skip, work).0
    }

    /// Does work for each choice of a value, of which only one is real.
    pub(super) fn for_each_choice(&mut self, value: &Val, mut work: impl FnMut(&mut Self, &Val) -> Val) -> Val {
        match value.alternatives() {
            [only] => work(self, only),
            _ => value.each(|choice| self.perhaps(|machine| work(machine, choice))),
        }
    }

    /// Does work in a copy of the shell, whose variables end with it.
    pub(super) fn in_subshell<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let work = |machine: &mut Self| {
            let pending = machine.functions.pending_count();
            let value = machine.in_region(Jump::Return, work).0;
            machine.run_pending(pending);
            value
        };
        let folder = self.disk.folder.clone();
        let value = self.as_arm(&mut Vec::new(), work).0;
        self.disk.folder = folder;
        value
    }

    pub(super) fn in_block<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let inner = self.scopes.open_as(Extent::Block, Some(self.scopes.current));
        let outer = std::mem::replace(&mut self.scopes.current, inner);
        let value = work(self);
        self.scopes.current = outer;
        self.scopes.close(inner);
        value
    }

    pub(super) fn eval_either(&mut self, choices: &[Node]) -> Val {
        let any = Val::join(choices.iter().map(|choice| match choice.kind {
            Kind::Text(_) | Kind::Int(_) | Kind::Bool(_) | Kind::Name(_) => self.eval(choice),
            _ => self.perhaps(|machine| machine.eval(choice)),
        }));
        let is_empty = |choice: &Val| choice.as_text() == Some("") && choice.taint.is_clean();
        if self.language() != Language::Shell || !any.alternatives().iter().any(is_empty) {
            return any;
        }
        let filled = Val::join(any.choices().filter(|choice| !is_empty(choice)));
        if filled.is_null() { any.blurred() } else { filled }
    }

    pub(super) fn jump(&mut self, jump: Jump) -> Val {
        use Language::{JavaScript, Python, Shell, TypeScript};
        // The IR has no labels, so outside Python any loop may be the one that is left.
        let has_target = self.scopes.jump(jump, self.language() != Python);
        // The other front ends may drop the condition of a jump.
        self.scopes.paths.has_left |= has_target && matches!(self.language(), Python | JavaScript | TypeScript | Shell);
        Val::null()
    }

    /// Lets the handlers around the code in hand see an error.
    pub(super) fn throw(&mut self, error: Val) {
        if !error.all_taint().is_clean() || error.is_telling() {
            let thrown = &mut self.functions.frame.thrown;
            *thrown = Val::join([std::mem::take(thrown), error]);
        }
    }

    pub(super) fn eval_throw(&mut self, error: &Node) -> Val {
        let error = self.eval(error);
        self.functions.frame.deeds |= Deeds::TELLS;
        self.throw(error);
        self.jump(Jump::Return)
    }

    /// The IR does not show `finally`, so neither the body nor a handler is taken to jump away.
    pub(super) fn eval_try(&mut self, body: &[Node], handlers: &[Vec<Node>]) -> Val {
        let manner = if handlers.first().is_some_and(Vec::is_empty) { Manner::MUFFLED } else { Manner::empty() };
        let earlier = std::mem::replace(&mut self.functions.frame.thrown, Val::null());
        let mut changes = Vec::new();
        let ((mut value, mut seen), _) = self.as_arm(&mut changes, |machine| {
            machine.scopes.begin_region(Jump::Throw);
            (machine.in_manner(manner, |machine| machine.run(body)), machine.scopes.end_attempt())
        });
        let thrown = std::mem::replace(&mut self.functions.frame.thrown, earlier);
        let caught = Val::join([thrown.clone(), Val::default()]);
        let outer = std::mem::replace(&mut self.functions.frame.caught, caught);
        let passed = seen.clone();
        seen.extend(changes.iter().filter(|_| handlers.iter().any(|it| !it.is_empty())).cloned());
        let mut failures = Vec::new();
        for handler in handlers.iter().filter(|handler| !handler.is_empty()) {
            self.budget.charge(seen.len());
            let (own, _) = self.as_arm(&mut failures, |machine| {
                machine.scopes.join_in(seen.clone());
                machine.in_manner(manner, |machine| machine.run(handler))
            });
            value = Val::join([value, own]);
        }
        self.functions.frame.caught = outer;
        // Any handler may let an error through.
        if thrown.is_telling() {
            self.throw(thrown);
        }
        if handlers.is_empty() || handlers.iter().any(Vec::is_empty) {
            changes.extend(failures.into_iter().chain(passed));
            self.meet(changes, if handlers.is_empty() { 1 } else { usize::MAX });
        } else {
            changes.extend(failures);
            self.meet(changes, handlers.len() + 1);
        }
        value
    }
}

/// The variable and the prefix in `name.startswith("TIDES_")`, unless the prefix picks some service's keys.
fn own_prefix(test: &Node) -> Option<(&str, &str)> {
    let Kind::Call(callee, given) = &test.kind else { return None };
    let (Kind::Field(object, method), [Argument { value: Node { kind: Kind::Text(prefix), .. }, .. }]) =
        (&callee.kind, &given[..])
    else {
        return None;
    };
    let is_own = || prefix.len() > 3 && prefix.ends_with('_') && issuer(prefix).is_none() && !is_secret_name(prefix);
    (method.eq_ignore_ascii_case("startswith") && is_own()).then_some((name_of(object)?, prefix))
}

pub(super) fn is_word(node: Option<&Node>, words: &[&str]) -> bool {
    node.is_some_and(|node| matches!(&node.kind, Kind::Text(word) if words.contains(&word.as_str())))
}

/// Whether a statement ends its function or program.
pub(super) fn ends(statement: &Kind) -> bool {
    match statement {
        Kind::Return(_) => true,
        Kind::Command(command) => is_word(command.words.first(), &["exit", "return"]),
        Kind::Call(callee, _) => {
            matches!(&callee.kind, Kind::Name(name) | Kind::Field(_, name) if name.ends_with("exit") || name == "quit")
        }
        _ => false,
    }
}

fn leaves(node: &Node) -> bool {
    match &node.kind {
        Kind::Block(body) | Kind::Scoped(body) => body.last().is_some_and(leaves),
        other => ends(other),
    }
}
