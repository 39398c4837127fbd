//! Decides whether a call is entered, answered from an earlier one, or summarised.
//!
//! An earlier answer holds while the arguments are the same and nothing that the function used has changed. Without
//! one, a call is entered if there is fuel. Without fuel, or within itself, it is entered only if its gist (the
//! secrets, downloads and addresses that it is given) is new.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use super::arguments::Arguments;
use super::budget::Budget;
use super::digest::digester;
use super::functions::{Closure, Deeds};
use super::machine::Machine;
use super::scope::Extent;
use super::taint::{Marks, Taint, Weight};
use super::val::{Shape, Val};
use super::watch::{Change, Uses};
use crate::facts::{Act, Manner, Operation, Origin, Partial, Source};
use crate::lang::Language;
use crate::span::Span;

/// Outer variables that change on every call stop being news after this many times.
const MAX_EPOCHS: u8 = 8;
/// At this depth within itself, a function is given each secret in every parameter, and goes no deeper.
const MAX_RECURSION: u32 = 3;
const MAX_RECURSIVE_PASSES: usize = 4;
/// A smaller function that makes an object is run again, so that its callers do not share the object.
const MAX_FACTORY: usize = 300;
const MAX_FIELDS: usize = 64;

pub(super) struct Memo {
    result: Val,
    thrown: Val,
    printed: Vec<Val>,
    uses: Rc<Uses>,
    finished: super::scope::Time,
    /// Keeps the addresses in the key from being used again.
    _inputs: Vec<Val>,
}

fn inputs<'a>(closure: &'a Closure, arguments: &'a Arguments) -> impl Iterator<Item = &'a Val> {
    arguments.all().chain(&closure.receiver)
}

fn widened(arguments: &Arguments) -> Arguments {
    let (mut all, secrets) = (arguments.clone(), arguments.taint().at_least(Weight::Secret));
    let secrets = secrets.keep(|origin| !matches!(&origin.source, Source::File(path) if path.has_unknown()));
    let values = all.positional.iter_mut().chain(all.named.iter_mut().map(|(_, value)| value));
    values.for_each(|value| value.taint.add(&secrets));
    all
}

/// Guesses each field of a record by itself, so that one setting does not take on the origins of the others.
fn by_field(earlier: &Val, guess: &impl Fn(&Val) -> Val, depth: u8, budget: &mut Budget) -> Val {
    earlier.each(|choice| match &choice.shape {
        Shape::Map(record)
            if depth > 0
                && !record.is_object
                && (1..=MAX_FIELDS).contains(&record.len())
                && budget.copies(record.len()) =>
        {
            let members = record.members();
            let fields = members.iter().map(|(name, held)| (name.clone(), by_field(held, guess, depth - 1, budget)));
            Val::map(fields.collect()).with(&guess(&Val::unknown(choice.taint.clone())).taint)
        }
        _ => guess(choice),
    })
}

impl Machine<'_> {
    pub(super) fn call_closure(&mut self, closure: &Closure, arguments: &Arguments, span: Span) -> Val {
        let result = self.answer(closure, arguments, span);
        self.functions.frame.deeds |= self.functions.definitions[closure.id].deeds;
        result
    }

    fn answer(&mut self, closure: &Closure, arguments: &Arguments, span: Span) -> Val {
        let definition = &self.functions.definitions[closure.id];
        let (is_running, is_repeat) = (definition.running > 0, definition.ran >= Some(self.context.trigger));
        if is_running && self.in_shell() && closure.size < 80 && self.context.manner.contains(Manner::BACKGROUND) {
            self.emit(Act::Operate(Operation::Replicate), span);
        }
        let key = if is_running { None } else { self.memo_key(closure, arguments) };
        if let Some(result) = key.filter(|_| is_repeat).and_then(|key| self.recall(key, closure, arguments)) {
            return result;
        }
        let (mut gist, depth) = (None, self.functions.definitions[closure.id].running);
        if depth > MAX_RECURSION {
            return self.summarise(closure, arguments, None);
        }
        let widened = (depth == MAX_RECURSION).then(|| widened(arguments));
        let arguments = widened.as_ref().unwrap_or(arguments);
        if is_repeat && (is_running || !self.budget.affords(closure.size) || self.is_idle(closure, arguments)) {
            gist = self.gist(closure, arguments);
            match gist.map(|gist| self.functions.followed.get(&gist).cloned()) {
                None => return self.summarise(closure, arguments, None),
                Some(Some(like)) => return self.summarise(closure, arguments, like),
                Some(None) => {}
            }
        }
        if !self.budget.may_descend() || (gist.is_some() && !self.lends(closure.size)) {
            let has_parts = |it: &Val| it.is_callable() || matches!(it.shape, Shape::Api(..));
            let acts = self.functions.definitions[closure.id].deeds.contains(Deeds::ACTS);
            if !is_repeat || acts || arguments.all().any(has_parts) {
                self.give_up(span.file, "some calls are deeper or more numerous than are followed");
            }
            return self.summarise(closure, arguments, None).with(&arguments.taint());
        }
        self.functions.followed.extend(gist.map(|gist| (gist, None)));
        let result = self.follow(closure, arguments, key, span);
        self.functions.followed.extend(gist.map(|gist| (gist, Some(result.clone()))));
        result
    }

    /// Whether a function has so far only printed or tested what it is given, so that dull arguments change nothing.
    fn is_idle(&self, closure: &Closure, arguments: &Arguments) -> bool {
        let definition = &self.functions.definitions[closure.id];
        let last = &definition.last_result;
        let tells_nothing = |it: &Val| matches!(it.shape, Shape::Null | Shape::Bool(_));
        let is_data =
            |it: &Val| !it.is_callable() && !matches!(it.shape, Shape::Api(..) | Shape::Class(_) | Shape::Module(_));
        definition.deeds.is_empty()
            && !definition.mutates
            && self.process.stdout.is_none()
            && last.alternatives().iter().all(tells_nothing)
            && arguments.all().all(is_data)
            && definition.last_uses.as_ref().is_some_and(|uses| !self.scopes.has_changed(uses))
    }

    fn follow(&mut self, closure: &Closure, arguments: &Arguments, key: Option<u64>, span: Span) -> Val {
        let (steps, printed) = (self.context.steps.len(), self.process.stdout.as_ref().map_or(0, Vec::len));
        if let Some(name) = closure.function.name.as_deref().filter(|_| !arguments.is_open) {
            self.context.steps.push_call(span, name.into());
        }
        let mut assumed = self.functions.definitions[closure.id].last_result.clone();
        let (mut result, mut thrown) = self.enter(closure, arguments);
        for _ in 1..MAX_RECURSIVE_PASSES {
            if !self.was_misjudged(closure, &result, &assumed.with(&arguments.taint())) {
                break;
            }
            assumed = result;
            (result, thrown) = self.enter(closure, arguments);
        }
        self.context.steps.truncate(steps);
        let definition = &mut self.functions.definitions[closure.id];
        let Some(uses) = definition.last_uses.clone() else { return result };
        let mutates = inputs(closure, arguments).any(|input| input.change_since(uses.start) != Change::None);
        definition.mutates |= mutates;
        if let Some(key) = key.filter(|_| !mutates) {
            let printed = self.process.stdout.iter().flat_map(|all| all.iter().skip(printed)).cloned().collect();
            let kept = inputs(closure, arguments).chain(&self.process.stdin).filter(|input| input.nesting() > 0);
            let (result, thrown, finished) = (result.clone(), thrown.clone(), self.scopes.now);
            self.functions
                .memos
                .insert(key, Memo { result, thrown, printed, uses, finished, _inputs: kept.cloned().collect() });
        }
        if !thrown.is_null() {
            self.throw(thrown);
        }
        result
    }

    /// Whether the function's calls of itself were summarised with less than it turned out to give or change.
    fn was_misjudged(&mut self, closure: &Closure, result: &Val, assumed: &Val) -> bool {
        let definition = &mut self.functions.definitions[closure.id];
        definition.running == 0
            && std::mem::take(&mut definition.has_recurred)
            && self.budget.lends(closure.size)
            && (result.all_taint().news_over(&assumed.all_taint(), Weight::Foreign).is_some()
                || definition.last_uses.as_ref().is_some_and(|uses| self.scopes.has_news(uses)))
    }

    fn memo_key(&self, closure: &Closure, arguments: &Arguments) -> Option<u64> {
        // What a shell function sees depends on its callers' own variables.
        let is_dynamic = closure.site.language == Language::Shell;
        if is_dynamic && self.scopes.extent(self.scopes.current) != Extent::Program && closure.size < 1500 {
            return None;
        }
        let mut state = digester();
        let scope = if is_dynamic { self.scopes.outermost(self.scopes.current) } else { closure.scope };
        (closure.id, scope, self.context.trigger, self.context.manner - Manner::MUFFLED).hash(&mut state);
        (arguments.positional.len(), arguments.is_open, self.process.stdout.is_some(), self.process.joins_errors)
            .hash(&mut state);
        arguments.named.iter().for_each(|(name, _)| name.hash(&mut state));
        arguments.all().chain(&self.process.stdin).for_each(|input| input.fingerprint(&mut state, 2));
        closure.receiver.iter().for_each(|receiver| receiver.fingerprint(&mut state, 0));
        Some(state.finish())
    }

    fn recall(&mut self, key: u64, closure: &Closure, arguments: &Arguments) -> Option<Val> {
        let memo = self.functions.memos.get(&key)?;
        self.budget.charge(memo.uses.variables.len() / 8);
        let is_made = |it: &Val| it.as_container().is_some() || it.is_callable();
        let is_factory = closure.size < MAX_FACTORY && memo.result.alternatives().iter().any(is_made);
        // A map or list that is equal to an earlier one may be newer than the earlier call.
        let is_changed = |input: &Val| input.change_since(memo.uses.start) != Change::None;
        if (is_factory && self.budget.affords(closure.size))
            || memo.result.change_since(memo.finished) != Change::None
            || inputs(closure, arguments).any(is_changed)
            || self.scopes.has_changed(&memo.uses)
        {
            return None;
        }
        let mut is_borrowed = false;
        memo.result.walk_containers(&mut 8, &mut |container| {
            let born = container.born.get();
            container
                .stands_for_several
                .set(container.stands_for_several.get() || born == 0 || born >= memo.uses.start);
            is_borrowed |= born != 0 && born < memo.uses.start;
        });
        // The result may be the earlier call's own argument.
        if is_borrowed && arguments.all().any(|it| it.as_container().is_some()) {
            return None;
        }
        self.scopes.replay(&memo.uses);
        self.process.stdout.iter_mut().for_each(|printed| printed.extend(memo.printed.iter().cloned()));
        let (result, thrown) = (memo.result.clone(), memo.thrown.clone());
        self.throw(thrown);
        Some(result)
    }

    /// A digest of the telling things that a call is given or can see, if there are any.
    fn gist(&mut self, closure: &Closure, arguments: &Arguments) -> Option<u64> {
        let definition = &mut self.functions.definitions[closure.id];
        let has_news = |uses: &Rc<Uses>| self.scopes.has_news(uses);
        let mut is_telling = definition.epoch < MAX_EPOCHS && definition.last_uses.as_ref().is_some_and(has_news);
        definition.epoch += u8::from(is_telling);
        let mut state = digester();
        (closure.id, definition.epoch, self.context.trigger).hash(&mut state);
        let runs_commands = definition.deeds.contains(Deeds::RUNS_COMMANDS) && definition.running == 0;
        for (at, input) in arguments.all().enumerate() {
            at.hash(&mut state);
            is_telling |= input.add_gist(&mut state, runs_commands, 1);
        }
        let scopes = self.scopes.chain(closure.scope).take_while(|scope| self.scopes.extent(*scope) != Extent::Program);
        let captured = scopes.flat_map(|scope| self.scopes.all(scope)).take(32).map(|(_, value)| value);
        for seen in captured.chain(&closure.receiver).chain(&self.process.stdin) {
            let news = seen.all_taint().news_over(&Taint::default(), Weight::Secret);
            is_telling |= news.inspect(|news| news.hash(&mut state)).is_some();
        }
        is_telling.then(|| state.finish())
    }

    /// Guesses a call's result from that of a call with the same gist, or else from the last one.
    fn summarise(&mut self, closure: &Closure, arguments: &Arguments, like: Option<Val>) -> Val {
        let definition = &mut self.functions.definitions[closure.id];
        definition.has_recurred |= definition.running > 0;
        definition.last_uses.iter().filter(|uses| uses.variables.len() <= 32).for_each(|uses| self.scopes.replay(uses));
        let (given, last) = (arguments.taint(), like.as_ref().unwrap_or(&definition.last_result));
        let result = match last.shape {
            Shape::Null if definition.running == 0 && definition.deeds.is_empty() => Val::null(),
            Shape::Api(..) | Shape::Closure(_) | Shape::Class(_) | Shape::Module(_) => last.clone(),
            _ => {
                // What the last result took from its own arguments does not belong to this one.
                let was_given = |origin: &Origin| definition.last_given.has(|source| *source == origin.source);
                let guess = |earlier: &Val| {
                    let taint = match like {
                        Some(_) => earlier.all_taint().and(&given.lighter_than(Weight::Foreign)),
                        None => earlier.all_taint().keep(|origin| !was_given(origin)).and(&given),
                    };
                    Val::unknown(taint).marked(Marks::UNTRACED)
                };
                by_field(last, &guess, 2, &mut self.budget)
            }
        };
        if definition.mutates && given.is_telling() {
            let changed = closure.receiver.iter().chain(arguments.all()).find(|it| it.as_container().is_some());
            changed.into_iter().for_each(|changed| _ = self.fill(changed, &Val::unknown(given.clone())));
        }
        result
    }
}
