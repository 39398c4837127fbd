//! Branches and loops.

use rustc_hash::FxHashMap;

use super::machine::Machine;
use super::scope::Variable;
use super::taint::Marks;
use super::val::{Shape, Val};
use crate::facts::{Act, Manner, Source, Step};
use crate::lang::ir::{Kind, Node, Operator, Range};

impl Machine<'_> {
    pub(super) fn eval_branch(&mut self, test: &Node, arms: &[Vec<Node>]) -> Val {
        let marks = self.eval(test).all_taint().marks;
        let mut manner = Manner::empty();
        manner.set(Manner::TIMED, marks.contains(Marks::TIMED));
        manner.set(Manner::TARGETED, marks.contains(Marks::TARGETED));
        manner.set(Manner::CONFIRMED, marks.contains(Marks::ANSWER));
        let is_try = matches!(&test.kind, Kind::Opaque(parts) if parts.is_empty());
        let swallows = is_try && arms.get(1).is_some_and(Vec::is_empty);
        let inside = if swallows { Manner::MUFFLED } else { manner };
        let gate = manner.intersects(Manner::TIMED | Manner::TARGETED) && !self.context.manner.contains(manner);
        if gate {
            let note = if manner.contains(Manner::TIMED) { "checks the date" } else { "checks where it is running" };
            self.context.steps.push(Step::new(self.span(test.range), note));
        }
        let value = self.run_arms(arms, inside);
        if !manner.is_empty() && arms.iter().any(|arm| arm.last().is_some_and(leaves)) {
            // What follows an early exit is guarded too.
            self.context.manner |= manner;
        } else if gate {
            self.context.steps.pop();
        }
        value
    }

    /// Runs each arm from the same state, then lets each variable be whatever any arm left in it.
    fn run_arms(&mut self, arms: &[Vec<Node>], manner: Manner) -> Val {
        let mut changed: FxHashMap<Variable, Vec<Val>> = FxHashMap::default();
        let mut values = Vec::new();
        self.scopes.uncertainty += 1;
        for arm in arms {
            let (checkpoint, steps) = (self.scopes.begin_arm(), self.context.steps.len());
            values.push(self.in_manner(manner, |machine| machine.run(arm)));
            self.context.steps.truncate(steps);
            for (variable, value) in self.scopes.end_arm(checkpoint) {
                changed.entry(variable).or_default().push(value);
            }
        }
        self.scopes.uncertainty -= 1;
        self.budget.charge(changed.len());
        for ((scope, name), mut outcomes) in changed {
            if arms.len() == 1 || outcomes.len() < arms.len() {
                outcomes.extend(self.scopes.find(scope, &name).map(|(_, before)| before.clone()));
            }
            self.scopes.set(scope, &name, Val::join(outcomes));
        }
        Val::join(values)
    }

    pub(super) fn eval_each(&mut self, target: &Node, items: &Node, body: &[Node], range: Range) -> Val {
        let items = self.eval(items);
        let items = self.elements(&items);
        let size = (range.end - range.start) as usize;
        let results = self.unroll(items, size.min(body_size(body)), |machine, item| {
            machine.assign(target, item);
            machine.run(body)
        });
        Val::list(results.into_iter().filter(|result| !result.is_null()))
    }

    /// Does `turn` for each item while fuel lasts, then once for all the rest together.
    pub(super) fn unroll(
        &mut self,
        items: Vec<Val>,
        size: usize,
        mut turn: impl FnMut(&mut Self, Val) -> Val,
    ) -> Vec<Val> {
        let repeating = self.budget.is_repeating();
        let mut results = Vec::with_capacity(items.len());
        let mut items = items.into_iter();
        while let Some(item) = items.next() {
            // A short loop over numbers is how text is deciphered.
            let deciphers = size < 80 && item.as_int().is_some() && self.budget.lends(size);
            let item = match items.len() == 0 || deciphers || self.budget.affords(size) {
                true => item,
                false => Val::join(std::iter::once(item).chain(items.by_ref())),
            };
            results.push(turn(self, item));
            self.budget.set_repeating(true);
        }
        self.budget.set_repeating(repeating);
        results
    }

    /// What a loop over the value meets. Never empty, so that every body is read.
    pub(super) fn elements(&mut self, value: &Val) -> Vec<Val> {
        let mut elements = Vec::new();
        for choice in value.choices() {
            match &choice.shape {
                Shape::List(_) if self.in_shell() => elements.extend(super::commands::flattened(choice)),
                Shape::List(_) => elements.extend(choice.items().unwrap_or_default()),
                Shape::Map(map) => {
                    let key = |(key, held): &super::val::Member| super::members::key_of(key.as_deref(), held);
                    elements.extend(map.members().iter().map(key));
                }
                Shape::Text(text) if self.in_shell() && text.chars.len() < 4096 => elements.extend(choice.split(None)),
                Shape::Text(text) if text.chars.len() < 16_384 && choice.as_constant().is_some() => {
                    match choice.taint.has(|source| matches!(source, Source::File(_))) {
                        true => elements.push(choice.blurred()),
                        false => elements.extend(choice.split(Some(""))),
                    }
                }
                _ => elements.push(choice.blurred()),
            }
        }
        if let Some(origin) = value.taint.origins().find(|origin| origin.source == Source::Environment) {
            self.emit(Act::Read(Source::Environment), origin.span);
        }
        self.budget.charge(elements.len());
        // Values that differ only in their origins need one turn between them.
        if elements.is_empty() || elements.iter().all(|element| matches!(element.shape, Shape::Unknown)) {
            return vec![value.blurred()];
        }
        elements
    }

    pub(super) fn eval_while(&mut self, test: &Node, body: &[Node], range: Range) -> Val {
        let always = match &test.kind {
            Kind::Bool(true) | Kind::Int(1) => true,
            Kind::Command(command) => is_word(command.words.first(), &["true", ":"]),
            _ => false,
        };
        let manner = if always && !self.has_way_out(range) { Manner::ENDLESS } else { Manner::empty() };
        self.eval(test);
        self.in_manner(manner, |machine| machine.run(body));
        let repeating = self.budget.set_repeating(true);
        let size = body_size(body);
        let mut last = None;
        while let Some(left) = self.turns_left(test).filter(|left| last.is_none_or(|last| *left < last)) {
            if size > 400 || !self.budget.affords(size) {
                break;
            }
            last = Some(left);
            self.run(body);
        }
        self.budget.set_repeating(repeating);
        Val::null()
    }

    /// For `i < constant.length`, the distance still to go.
    fn turns_left(&mut self, test: &Node) -> Option<i64> {
        let Kind::Binary(Operator::Compare, counter, limit) = &test.kind else { return None };
        if !matches!((&counter.kind, &limit.kind), (Kind::Name(_), Kind::Name(_) | Kind::Field(..))) {
            return None;
        }
        let (counter, limit) = (self.eval(counter), self.eval(limit));
        let left = limit.as_int()?.checked_sub(counter.as_int()?)?;
        (left > 0 && limit.taint.marks.contains(Marks::LENGTH)).then_some(left)
    }

    /// The IR drops `break`, so this asks the shipped text.
    fn has_way_out(&self, range: Range) -> bool {
        let text = self.bundle.text(self.span(range));
        text.len() > 4096 || ["break", "return", "exit", "raise", "throw"].iter().any(|word| text.contains(word))
    }
}

fn body_size(body: &[Node]) -> usize {
    body.iter().map(|node| node.range.end.saturating_sub(node.range.start) as usize).sum()
}

fn is_word(node: Option<&Node>, words: &[&str]) -> bool {
    node.is_some_and(|node| matches!(&node.kind, Kind::Text(word) if words.contains(&word.as_str())))
}

/// Whether a statement ends its function or program.
fn leaves(node: &Node) -> bool {
    match &node.kind {
        Kind::Return(_) => true,
        Kind::Command(command) => is_word(command.words.first(), &["exit", "return"]),
        Kind::Call(callee, _) => {
            matches!(&callee.kind, Kind::Name(name) | Kind::Field(_, name) if name.ends_with("exit") || name == "quit")
        }
        _ => false,
    }
}
