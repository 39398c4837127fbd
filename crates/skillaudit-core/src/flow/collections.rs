//! The methods of lists and maps, which the languages largely share.

use std::rc::Rc;

use super::arguments::Arguments;
use super::commands::flattened;
use super::machine::Machine;
use super::members::{any_item, is_environment, key_of, position};
use super::strings::concat;
use super::val::{ANY_KEY, Container, Member, Shape, Val};
use super::words::{Roles, roles};
use crate::lang::Language;
use crate::span::Span;

/// A longer list is only known by its origins.
const MAX_ITEMS: usize = 16_384;

/// Gathers the items of a list, and remembers where their positions stop being sure.
#[derive(Default)]
pub(super) struct ListBuilder {
    pub(super) items: Vec<Val>,
    pub(super) loose_from: Option<usize>,
}

impl ListBuilder {
    pub(super) fn push(&mut self, item: Val) {
        self.items.push(item);
    }

    /// Adds a list's items. Anything else stands for any number of them.
    pub(super) fn spread(&mut self, value: &Val) {
        let exact = value.as_list().map_or(Some(0), |list| (!list.is_exact()).then(|| list.exact()));
        self.loose_from = self.loose_from.or(exact.map(|exact| self.items.len() + exact));
        let lists = value.choices().filter(|choice| choice.as_list().is_some());
        let longest = lists.max_by_key(|list| list.as_list().map(|list| list.len()));
        self.items.extend(longest.iter().flat_map(|list| list.items().unwrap_or_default()));
        for choice in value.choices().filter(|choice| !longest.as_ref().is_some_and(|it| it.same_shape(choice))) {
            match choice.items() {
                Some(items) => {
                    self.items.extend(items.into_iter().filter(|it| it.news_over(longest.as_ref()).is_some()))
                }
                None => self.items.push(choice),
            }
        }
    }

    pub(super) fn finish(self) -> Val {
        let list = Val::list(self.items).loose_from(self.loose_from);
        if list.as_list().is_some_and(|list| list.len() > MAX_ITEMS) { list.blurred() } else { list }
    }
}

impl Machine<'_> {
    /// Adds what a loop over the value would meet.
    pub(super) fn spread_into(&mut self, value: &Val, list: &mut ListBuilder) {
        if value.alternatives().iter().any(|choice| choice.as_list().is_some()) {
            self.budget.charge(value.as_list().map_or(0, |list| list.len() / 4));
            return list.spread(value);
        }
        let items = self.items_of(value);
        list.loose_from = list.loose_from.or((!items.is_exact).then_some(list.items.len()));
        list.items.extend(items.values);
    }

    /// A list or map with the same members. Anything else is as good as its copy.
    pub(super) fn duplicate(&mut self, value: &Val) -> Val {
        value.each(|choice| {
            let Some(old) = choice.as_container() else { return choice.clone() };
            self.budget.charge(old.len() / 4);
            let members = old.members().clone();
            let new = Rc::new(if old.is_object {
                Container::object(members, old.class.clone())
            } else {
                Container::new(members)
            });
            new.born.set(if old.born.get() == 0 { 0 } else { self.scopes.now });
            let copy = if choice.as_list().is_some() { Shape::List(new) } else { Shape::Map(new) };
            Val::from(copy).with(&choice.taint).loose_from((!old.is_exact()).then(|| old.exact()))
        })
    }

    pub(super) fn map_method(&mut self, receiver: &Val, name: &str, arguments: &Arguments, span: Span) -> Option<Val> {
        let is_data = !matches!(receiver.shape, Shape::Api(..) | Shape::List(_)) || is_environment(receiver);
        Some(match (name, &receiver.shape) {
            ("get" | "pop" | "setdefault" | "__getitem__", _) if is_data && !arguments.positional.is_empty() => {
                // `app.get(path, handler)` and `client.get(url)` are not look-ups.
                let key = arguments.at(0);
                let is_map = matches!(receiver.shape, Shape::Map(_));
                if !is_map && (arguments.all().any(Val::is_callable) || key.text().starts_with("http")) {
                    return None;
                }
                let default = arguments.positional.get(1).or(arguments.keyword("default")).cloned();
                let found = Val::join(std::iter::once(self.index(receiver, &key, span)).chain(default.clone()));
                if let ("pop", Shape::Map(map), Some(key)) = (name, &receiver.shape, key.as_constant())
                    && map.class.is_none()
                    && map.born.get() != 0
                    && self.scopes.is_sure(map)
                {
                    self.scopes.note_change(map);
                    map.rearrange(|members| members.retain(|(other, _)| other.as_deref() != Some(key)));
                }
                if let ("setdefault", Some(default)) = (name, default) {
                    self.perhaps(|machine| machine.set_field(receiver, &key, default, span));
                }
                found
            }
            ("items" | "entries", Shape::Map(map)) => {
                let pair = |(key, held): &Member| Val::list([key_of(key.as_deref(), held), held.clone()]);
                Val::list(map.members().iter().map(pair)).loose_from(Some(0)).with(&receiver.taint)
            }
            ("values", Shape::Map(map)) => Val::list(map.values()).loose_from(Some(0)).with(&receiver.taint),
            ("keys", Shape::Map(map)) => {
                let keys = Val::list(map.members().iter().map(|(key, held)| key_of(key.as_deref(), held)));
                keys.loose_from(Some(0)).with(&receiver.taint)
            }
            ("update" | "assign", Shape::Map(map)) => {
                for addition in arguments.positional.iter().chain(&arguments.rest) {
                    self.for_each_choice(addition, |machine, addition| machine.add_entries(map, addition));
                }
                arguments.named.iter().for_each(|(key, held)| {
                    self.set_entry(map, Some(key.as_str()).filter(|key| *key != ANY_KEY), held.clone())
                });
                receiver.clone()
            }
            ("set", Shape::Map(_)) => {
                self.set_field(receiver, &arguments.at(0), arguments.at(1), span);
                receiver.clone()
            }
            ("append" | "add", Shape::Map(_)) => {
                self.perhaps(|machine| machine.set_field(receiver, &arguments.at(0), arguments.at(1), span));
                receiver.clone()
            }
            ("clear", Shape::Map(all) | Shape::List(all)) if self.scopes.is_sure(all) => {
                self.scopes.note_change(all);
                all.rearrange(Vec::clear);
                Val::null()
            }
            ("update", _) if is_environment(receiver) => {
                let given = arguments.at(0).as_container().map(|more| more.members().clone()).unwrap_or_default();
                for (key, held) in given {
                    self.set_variable(key.as_deref().unwrap_or(ANY_KEY), &held, span);
                }
                arguments.named.iter().for_each(|(key, held)| self.set_variable(key, held, span));
                Val::null()
            }
            _ => return None,
        })
    }

    /// Adds the entries of a map, or a list of pairs.
    fn add_entries(&mut self, map: &Rc<Container>, addition: &Val) -> Val {
        let members = addition.as_container().map(|more| more.members().clone());
        self.budget.charge(members.as_ref().map_or(0, Vec::len));
        for (key, held) in members.unwrap_or_else(|| vec![(None, addition.blurred())]) {
            let held = held.with(&addition.taint);
            match (key, held.items().as_deref()) {
                (Some(key), _) => self.set_entry(map, Some(key.as_str()).filter(|key| *key != ANY_KEY), held),
                (None, Some([key, value])) => {
                    let value = value.clone().under(key);
                    self.perhaps(|machine| machine.set_entry(map, key.as_key().as_deref(), value));
                }
                (None, _) => self.set_entry(map, None, held.blurred()),
            }
        }
        Val::null()
    }

    /// Whether a list's items may be moved or taken away as the code says.
    fn is_certain(&self, list: &Container) -> bool {
        list.is_exact() && list.born.get() != 0 && self.scopes.is_sure(list)
    }

    /// The methods that change a list.
    fn list_change(&mut self, receiver: &Val, name: &str, arguments: &Arguments, span: Span) -> Option<Val> {
        let list = receiver.as_list()?;
        match name {
            "append" | "push" | "add" | "put" | "write" => {
                arguments.positional.iter().for_each(|item| self.append(list, item.clone()));
                if let Some(rest) = &arguments.rest {
                    list.loosen(list.len());
                    self.append(list, rest.clone());
                }
            }
            "extend" => {
                let mut more = ListBuilder::default();
                self.spread_into(&arguments.at(0), &mut more);
                more.loose_from.into_iter().for_each(|from| list.loosen(list.len() + from));
                let surplus = more.items.split_off(more.items.len().min(4096));
                more.items.extend((!surplus.is_empty()).then(|| Val::list(surplus).blurred()));
                more.items.into_iter().for_each(|item| self.append(list, item));
            }
            "insert" | "unshift" | "appendleft" => {
                let is_at_front = name != "insert" || arguments.at(0).as_int() == Some(0);
                let before = list.len();
                let items = arguments.positional.iter().skip(usize::from(name == "insert")).chain(&arguments.rest);
                items.for_each(|item| self.store(list, None, item.clone()));
                if is_at_front && before < 4096 {
                    list.rearrange(|members| members.rotate_left(before));
                }
                if !is_at_front || before >= 4096 || !self.is_certain(list) {
                    list.loosen(0);
                }
            }
            "pop" | "shift" | "popleft" => {
                let index =
                    if name == "pop" { arguments.positional.first().map_or(Some(-1), Val::as_int) } else { Some(0) };
                let at = index.and_then(|index| position(index, list.len())).filter(|at| *at < list.len());
                self.scopes.note_change(list);
                let Some(at) = at.filter(|_| self.is_certain(list)) else {
                    list.loosen(if index == Some(-1) { list.len().saturating_sub(1) } else { 0 });
                    return Some(any_item(list, 0).with(&receiver.taint));
                };
                let item = list.at(at);
                self.budget.charge((list.len() - at) / 16);
                list.rearrange(|members| drop(members.remove(at)));
                return Some(item?.with(&receiver.taint));
            }
            "reverse" => {
                let reversed = self.reversed(receiver, span);
                self.scopes.note_change(list);
                list.rearrange(|members| members.reverse());
                if !list.is_exact() || !self.scopes.is_sure(list) {
                    list.loosen(0);
                }
                return Some(reversed);
            }
            _ => {
                let (roles, given) = (roles(name), arguments.taint());
                if roles.contains(Roles::MOVES) {
                    self.scopes.note_change(list);
                    list.loosen(0);
                }
                let adds = roles.intersects(Roles::FILLS | Roles::MOVES) && !roles.contains(Roles::ASKS);
                if adds && (!given.is_clean() || arguments.all().any(Val::is_telling)) {
                    arguments.all().filter(|it| it.as_int().is_none()).for_each(|item| _ = self.fill(receiver, item));
                }
                return None;
            }
        }
        Some(Val::null())
    }

    pub(super) fn list_method(&mut self, receiver: &Val, name: &str, arguments: &Arguments, span: Span) -> Option<Val> {
        if let Some(result) = self.list_change(receiver, name, arguments, span) {
            return Some(result);
        }
        let callback = arguments.positional.first().filter(|first| first.is_callable());
        Some(match (name, &receiver.shape, callback) {
            ("concat", Shape::Text(_), _) => concat(&[std::slice::from_ref(receiver), &arguments.positional].concat()),
            ("concat", Shape::List(_), _) => {
                let mut all = ListBuilder::default();
                for part in std::iter::once(receiver).chain(arguments.all()) {
                    if part.as_text().is_some() { all.push(part.clone()) } else { all.spread(part) }
                }
                self.budget.charge(all.items.len());
                all.finish()
            }
            ("reverse" | "toReversed", ..) => self.reversed(receiver, span),
            ("sort" | "values", Shape::List(_), None) => receiver.clone(),
            ("flat", Shape::List(_), _) => Val::list(flattened(receiver.clone())).loose_from(Some(0)),
            // A generator is a list, and may give back what it is sent.
            ("next" | "send" | "__next__", Shape::List(list), _) => {
                let item = any_item(list, 0).with(&receiver.taint).with(&arguments.taint());
                if self.language() == Language::Python { item } else { Val::map(vec![(Some("value".into()), item)]) }
            }
            ("forEach", Shape::Map(map), Some(callback)) if !map.is_object => {
                for (key, held) in map.members().clone() {
                    let given = Arguments::of([held.clone().with(&receiver.taint), key_of(key.as_deref(), &held)]);
                    self.perhaps(|machine| machine.call(callback, &given, span));
                }
                Val::null()
            }
            ("map" | "flatMap" | "forEach" | "each", _, _) if !matches!(receiver.shape, Shape::Api(..)) => {
                let results = self.mapped(receiver, &arguments.at(0), span);
                if name == "flatMap" { Val::list(flattened(results)).loose_from(Some(0)) } else { results }
            }
            ("filter" | "find" | "findLast" | "findIndex" | "some" | "every" | "sort", _, Some(callback)) => {
                let item = Val::join(self.elements(receiver));
                self.perhaps(|machine| machine.call(callback, &Arguments::of([item.clone(), item.clone()]), span));
                match name {
                    "find" | "findLast" => item,
                    "filter" => self.duplicate(receiver).loose_from(Some(0)),
                    "sort" => receiver.clone(),
                    _ => Val::default(),
                }
            }
            ("reduce" | "reduceRight", _, Some(callback)) if !matches!(receiver.shape, Shape::Api(..)) => {
                self.reduced(receiver, callback, arguments.positional.get(1), span)
            }
            _ => return None,
        })
    }

    pub(super) fn mapped(&mut self, list: &Val, function: &Val, span: Span) -> Val {
        let items = self.items_of(list);
        let (count, is_exact) = (items.values.len(), items.is_exact);
        let mut at = -1;
        let results = self.unroll(items, size_of_function(function), |machine, item| {
            at += 1;
            let index = function.is_callable().then(|| if is_exact { Shape::Int(at).into() } else { Val::default() });
            machine.call(function, &Arguments::of(std::iter::once(item).chain(index)), span)
        });
        let loose_from = (!is_exact || results.len() != count).then_some(0);
        self.scopes.newborn(Val::list(results).loose_from(loose_from))
    }

    fn reduced(&mut self, list: &Val, function: &Val, first: Option<&Val>, span: Span) -> Val {
        let mut items = self.items_of(list);
        let mut all = match first {
            Some(first) => first.clone(),
            None if items.is_exact && items.values.len() > 1 => items.values.remove(0),
            None => items.values[0].clone(),
        };
        let is_exact = items.is_exact;
        self.unroll(items, size_of_function(function), |machine, item| {
            let next = machine.call(function, &Arguments::of([all.clone(), item]), span);
            all = if is_exact { next } else { Val::join([next.blurred(), next]).with(&all.all_taint()) };
            Val::null()
        });
        all
    }
}

fn size_of_function(function: &Val) -> usize {
    if let Shape::Closure(closure) = &function.shape { closure.size } else { 12 }
}
