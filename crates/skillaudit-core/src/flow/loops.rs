//! Loops: a turn for each known item, then more until no turn brings anything new.

use std::hash::Hasher;

use rustc_hash::FxHashSet;

use super::commands::flattened;
use super::control::{ends, is_word};
use super::digest::digester;
use super::functions::Deeds;
use super::machine::Machine;
use super::members::key_of;
use super::paths::{Jump, Turn};
use super::taint::Marks;
use super::val::{Member, Shape, Val};
use crate::facts::{Act, Manner, Source};
use crate::lang::Language;
use crate::lang::ir::{Kind, Node, Operator};

const UNSETTLED: &str = "a loop that carries secrets or addresses has more turns than are followed";
/// The items that share one turn may name this many places.
const MAX_PLACES_IN_A_TURN: usize = 8;
const MAX_PAIRS_APART: usize = 32;

/// What a loop meets.
pub(super) struct Items {
    /// Never empty, so that every body is read.
    pub(super) values: Vec<Val>,
    /// Whether there are just these, once each and in this order.
    pub(super) is_exact: bool,
}

impl Machine<'_> {
    pub(super) fn eval_each(&mut self, target: &Node, items: &Node, body: &[Node]) -> Val {
        let source = self.eval(items);
        let items = self.items_of(&source);
        let (count, is_exact) = (items.values.len(), items.is_exact);
        let started = self.scopes.now;
        let (mut results, _) = self.in_region(Jump::Break, |machine| {
            let mut turn = |machine: &mut Self, item| {
                machine.assign(target, item);
                machine.run(body)
            };
            let mut results = machine.unroll(items, body_size(body), &mut turn);
            // A list may grow while it is gone through.
            if source.as_list().is_some_and(|list| list.gained.get() > started) {
                let rest = Items { values: vec![source.blurred()], is_exact: false };
                let repeating = machine.budget.set_repeating(true);
                results.extend(machine.unroll(rest, body_size(body), &mut turn));
                machine.budget.set_repeating(repeating);
            }
            results
        });
        results.retain(|result| !result.is_null());
        let is_nested = body.last().is_some_and(|last| matches!(last.kind, Kind::Each { .. }));
        let is_exact = is_exact && body.len() == 1 && !is_nested && results.len() == count;
        let results = if is_nested { results.into_iter().flat_map(flattened).collect() } else { results };
        self.scopes.newborn(Val::list(results).loose_from((!is_exact).then_some(0)))
    }

    fn take_turn(&mut self, is_optional: bool, work: impl FnOnce(&mut Self) -> Val) -> (Val, Turn) {
        let turn = self.in_region(Jump::Continue, |machine| {
            if is_optional {
                machine.scopes.may_leave();
            }
            work(machine)
        });
        self.budget.set_repeating(true);
        turn
    }

    /// Does `work` for each item while fuel lasts, then for each telling one, then once for all the rest together.
    pub(super) fn unroll(
        &mut self,
        items: Items,
        size: usize,
        mut work: impl FnMut(&mut Self, Val) -> Val,
    ) -> Vec<Val> {
        let (repeating, deeds) = (self.budget.is_repeating(), std::mem::take(&mut self.functions.frame.deeds));
        let (mut results, mut rest) = (Vec::with_capacity(items.values.len()), Vec::new());
        let (mut heard, mut gists, mut places) = (Turn::default(), FxHashSet::default(), 0);
        let (mut has_news, mut counts) = (false, false);
        let mut turn = |machine: &mut Self, item: Val, is_optional: bool| {
            let (result, turn) = machine.take_turn(is_optional, |machine| work(machine, item));
            results.push(result);
            counts = turn.counts;
            has_news = turn.has_news(&mut heard);
        };
        // A short loop over numbers or letters is how text is deciphered.
        let is_letter = |item: &Val| item.as_int().is_some() || item.as_text().is_some_and(|text| text.len() == 1);
        let is_optional = !items.is_exact && !items.values.iter().all(is_letter);
        for (at, item) in items.values.iter().enumerate() {
            let mut is_affordable =
                at == 0 || self.budget.affords(size) || (is_letter(item) && size < 160 && self.budget.spares(size));
            if !is_affordable {
                let mut gist = digester();
                let runs_commands = self.functions.frame.deeds.contains(Deeds::RUNS_COMMANDS);
                if item.add_gist(&mut gist, runs_commands, 2) && gists.insert(gist.finish()) {
                    is_affordable = self.lends(size);
                    places += usize::from(!is_affordable);
                }
            }
            if is_affordable { turn(self, item.clone(), is_optional) } else { rest.push(item.clone()) }
        }
        let is_exact = items.is_exact && rest.is_empty();
        if !rest.is_empty() {
            turn(self, Val::join(rest), true);
        }
        if places > MAX_PLACES_IN_A_TURN && self.functions.frame.deeds.contains(Deeds::ACTS) {
            self.give_up(self.file(), UNSETTLED);
        }
        if !is_exact && (has_news || counts) {
            // Joining pairs would give each key the values of the others.
            let count = items.values.len();
            let stay_apart =
                count <= MAX_PAIRS_APART && items.values[0].nesting() > 0 && self.budget.spares(size * count);
            let values = if stay_apart { items.values } else { vec![Val::join(items.values)] };
            self.settle(size, heard, has_news, |machine| {
                for item in &values {
                    results.push(machine.take_turn(true, |machine| work(machine, item.clone())).0);
                }
                Val::null()
            });
        }
        self.budget.set_repeating(repeating);
        self.functions.frame.deeds |= deeds;
        results
    }

    /// Takes further turns, until one brings nothing new.
    fn settle(&mut self, size: usize, mut heard: Turn, mut has_news: bool, mut work: impl FnMut(&mut Self) -> Val) {
        while if has_news { self.lends(size) } else { self.budget.spares(size) } {
            has_news = self.take_turn(true, &mut work).1.has_news(&mut heard);
            if !has_news {
                return;
            }
        }
        if has_news {
            self.give_up(self.file(), UNSETTLED);
        }
    }

    pub(super) fn elements(&mut self, value: &Val) -> Vec<Val> {
        self.items_of(value).values
    }

    pub(super) fn items_of(&mut self, value: &Val) -> Items {
        let (mut values, mut is_exact) = (Vec::new(), value.alternatives().len() == 1);
        for choice in value.choices() {
            is_exact &= self.add_items(choice, &mut values);
        }
        if let Some(origin) = value.taint.origins().find(|origin| origin.source == Source::Environment) {
            self.emit(Act::Read(Source::Environment), origin.span);
        }
        self.budget.charge(values.len());
        // Values that differ only in their origins need one turn between them.
        if values.iter().all(|value| matches!(value.shape, Shape::Unknown)) {
            let is_exact = is_exact && values.len() == 1;
            let marks = if value.as_container().is_some() { Marks::empty() } else { Marks::PIECE };
            return Items { values: vec![Val::unknown(value.all_taint().item()).marked(marks)], is_exact };
        }
        Items { values, is_exact }
    }

    /// Adds the items of one value, and says whether they are exact.
    fn add_items(&self, value: Val, items: &mut Vec<Val>) -> bool {
        match &value.shape {
            Shape::List(_) if self.in_shell() => {
                let words = flattened(value);
                let is_word = |word: &Val| word.as_constant().is_some_and(|it| !it.contains(['*', '?', '{', ' ']));
                let is_exact = words.iter().all(is_word);
                let values = |word: Val| match &word.shape {
                    Shape::Map(map) => map.values(),
                    _ => vec![word],
                };
                items.extend(words.into_iter().flat_map(values));
                return is_exact;
            }
            Shape::List(list) => {
                items.extend(list.members().iter().map(|(_, item)| item.clone().with(&value.taint)));
                // Models give one item for a listing of any length, and do not date it.
                return list.is_exact() && (list.born.get() != 0 || list.len() > 1);
            }
            Shape::Map(map) if !map.is_object => {
                let item = |(key, held): &Member| match self.language() {
                    Language::Python => key_of(key.as_deref(), held),
                    _ => Val::list([key_of(key.as_deref(), held), held.clone()]),
                };
                items.extend(map.members().iter().map(|member| item(member).with(&value.taint)));
            }
            Shape::Text(text) if self.in_shell() && text.chars.len() < 4096 => items.extend(value.split(None)),
            Shape::Text(text)
                if text.chars.len() < 16_384
                    && value.as_constant().is_some()
                    && !value.taint.has(|source| matches!(source, Source::File(_))) =>
            {
                items.extend(value.split(Some("")));
                return true;
            }
            _ => items.push(value.blurred()),
        }
        false
    }

    pub(super) fn eval_while(&mut self, test: &Node, body: &[Node]) -> Val {
        let always = match &test.kind {
            Kind::Bool(true) | Kind::Int(1) => true,
            Kind::Command(command) => is_word(command.words.first(), &["true", ":"]),
            _ => false,
        };
        let is_way_out = |kind: &Kind| matches!(kind, Kind::Break | Kind::Throw(_) | Kind::Yield(_)) || ends(kind);
        let is_endless = always && body_size(body) <= 4096 && !body.iter().any(|node| node.holds(&is_way_out));
        let manner = if is_endless { Manner::ENDLESS } else { Manner::empty() };
        let (repeating, size) = (self.budget.is_repeating(), body_size(body));
        self.in_region(Jump::Break, |machine| {
            if size > 400 || !machine.count_through(test, body, size) {
                let work = |machine: &mut Self| {
                    machine.eval(test);
                    machine.scopes.may_leave();
                    machine.in_manner(manner, |machine| machine.run(body))
                };
                let (turn, mut heard) = (machine.take_turn(false, work).1, Turn::default());
                let (counts, has_news) = (turn.counts, turn.has_news(&mut heard));
                if counts || has_news {
                    machine.settle(size, heard, has_news, work);
                }
            }
        });
        self.budget.set_repeating(repeating);
        Val::null()
    }

    /// Takes each turn of `while i < constant.length`, and says whether it came to the end.
    fn count_through(&mut self, test: &Node, body: &[Node], size: usize) -> bool {
        let mut last = None;
        while let Some(left) = self.turns_left(test).filter(|left| last.is_none_or(|last| *left < last)) {
            if left <= 0 || !self.budget.spares(size) {
                return left <= 0 && last.is_some();
            }
            last = Some(left);
            self.take_turn(false, |machine| machine.run(body));
        }
        false
    }

    fn turns_left(&mut self, test: &Node) -> Option<i64> {
        let Kind::Binary(Operator::Compare, counter, limit) = &test.kind else { return None };
        let is_plain = |node: &Node| matches!(node.kind, Kind::Name(_));
        let is_limit = match &limit.kind {
            Kind::Field(object, _) => is_plain(object),
            Kind::Call(callee, given) => {
                matches!(&callee.kind, Kind::Name(name) if name == "len") && given.iter().all(|it| is_plain(&it.value))
            }
            _ => is_plain(limit),
        };
        let counter = (is_limit && is_plain(counter)).then(|| self.eval(counter))?.as_int()?;
        let limit = self.eval(limit);
        limit.as_int().filter(|_| limit.taint.marks.contains(Marks::LENGTH))?.checked_sub(counter)
    }
}

fn body_size(body: &[Node]) -> usize {
    let (start, end) =
        body.iter().fold((u32::MAX, 0), |(start, end), it| (start.min(it.range.start), end.max(it.range.end)));
    end.saturating_sub(start) as usize
}
