//! The methods of strings, lists, maps, functions and promises, which the languages largely share.

use super::arguments::Arguments;
use super::codecs::encoding_named;
use super::machine::Machine;
use super::members::{is_environment, key_of, slice};
use super::strings::{MAX_TEXT, concat, fill, joined};
use super::taint::{Marks, Taint};
use super::val::{ANY_KEY, Shape, Val};
use crate::facts::{Act, Operation, Source};
use crate::lang::Language;
use crate::span::Span;

/// Longer text is not cut into pieces.
const MAX_SPLIT: usize = 32 * 1024;

impl Machine<'_> {
    pub(super) fn builtin_method(
        &mut self,
        receiver: &Val,
        name: &str,
        arguments: &Arguments,
        span: Span,
    ) -> Option<Val> {
        self.budget.charge(receiver.as_text().map_or(0, |text| text.len() / 32));
        self.text_method(receiver, name, arguments, span)
            .or_else(|| self.map_method(receiver, name, arguments, span))
            .or_else(|| self.list_method(receiver, name, arguments, span))
            .or_else(|| self.function_method(receiver, name, arguments, span))
    }

    fn text_method(&mut self, receiver: &Val, name: &str, arguments: &Arguments, span: Span) -> Option<Val> {
        let first = arguments.positional.first();
        let edit = |change: &dyn Fn(&str) -> String| {
            receiver.as_text().map_or_else(|| receiver.blurred(), |text| receiver.retext(change(text)))
        };
        Some(match name {
            "decode" | "encode" | "toString" => match first.and_then(Val::as_constant).and_then(encoding_named) {
                Some(encoding) if name == "decode" => self.decoded(receiver, encoding, span),
                Some(_) => Val::unknown(receiver.all_taint().encoded()),
                None if matches!(receiver.shape, Shape::Api(..)) => receiver.blurred().with(&arguments.taint()),
                None => receiver.clone(),
            },
            "strip" | "rstrip" | "lstrip" | "trim" | "trimEnd" | "trimStart" | "chomp" => {
                let set = first.and_then(Val::as_constant).unwrap_or(" \t\r\n");
                let strips = |c: char| set.contains(c);
                edit(&|text| match name {
                    "rstrip" | "trimEnd" => text.trim_end_matches(strips).to_owned(),
                    "lstrip" | "trimStart" => text.trim_start_matches(strips).to_owned(),
                    _ => text.trim_matches(strips).to_owned(),
                })
            }
            "lower" | "toLowerCase" | "tolower" => edit(&str::to_lowercase),
            "upper" | "toUpperCase" | "toupper" => edit(&str::to_uppercase),
            "expanduser" | "resolve" | "absolute" | "as_posix" | "valueOf" | "tostring" | "copy" | "normalize"
                if !matches!(receiver.shape, Shape::Api(..)) || is_environment(receiver) =>
            {
                receiver.clone()
            }
            "replace" | "replaceAll" => self.replaced(receiver, &arguments.at(0), &arguments.at(1)),
            "split" | "splitlines" | "partition" => {
                let separator = if name == "splitlines" { Some("\n") } else { first.and_then(Val::as_constant) };
                let is_plain = receiver.as_text().is_some_and(|text| text.len() < MAX_SPLIT);
                // Cutting at `=` is how one setting is taken from a file of them.
                let narrow = |mut piece: Val| {
                    if separator.is_some_and(|separator| separator.contains('=')) {
                        piece.taint = piece.taint.narrowed();
                    }
                    piece
                };
                match is_plain && name != "partition" && (separator.is_some() || first.is_none()) {
                    true => Val::list(receiver.split(separator).into_iter().map(narrow)),
                    false => narrow(receiver.blurred()),
                }
            }
            "join" => {
                let (list, separator) = match self.language() {
                    Language::Python => (arguments.at(0), receiver.clone()),
                    _ => (receiver.clone(), first.cloned().unwrap_or_else(|| Val::known(","))),
                };
                self.join_items(&list, &separator, span)
            }
            "format" if receiver.as_text().is_some() => {
                let mut next = arguments.positional.iter();
                fill(receiver, '{', |field| {
                    let numbered = field.parse().ok().and_then(|at: usize| arguments.positional.get(at));
                    let given = if field.is_empty() { next.next() } else { numbered.or(arguments.keyword(field)) };
                    given.cloned().or_else(|| arguments.rest.clone()).unwrap_or_default()
                })
            }
            "joinpath" => joined(&[std::slice::from_ref(receiver), &arguments.positional].concat(), "/"),
            "with_name" if receiver.as_text().is_some() => joined(&[edit(&super::disk::parent), arguments.at(0)], "/"),
            "slice" | "substring" => slice(receiver, first, arguments.positional.get(1)),
            "charAt" | "at" => self.index(receiver, &arguments.at(0), span),
            "charCodeAt" | "codePointAt" => {
                character_code(&self.index(receiver, first.unwrap_or(&Shape::Int(0).into()), span))
            }
            "startswith" | "endswith" | "startsWith" | "endsWith" | "includes" | "contains" | "test" | "has" => {
                super::expressions::compared(&[receiver.clone(), arguments.at(0)])
            }
            "exists" | "is_file" | "is_dir" | "isdigit" | "indexOf" | "count" | "stat" => Val::default(),
            "hex" | "hexdigest" | "digest" if arguments.positional.is_empty() => {
                Val::unknown(receiver.all_taint().encoded())
            }
            _ => return None,
        })
    }

    fn replaced(&mut self, text: &Val, old: &Val, new: &Val) -> Val {
        let pattern = old.as_constant().filter(|old| !old.is_empty());
        match (text.as_text(), pattern) {
            (Some(chars), Some(old)) if chars.len() < MAX_TEXT && !new.is_callable() => {
                let separated = text.split(Some(old)).into_iter().flat_map(|piece| [new.clone(), piece]);
                let parts: Vec<Val> = separated.skip(1).collect();
                self.budget.charge(parts.len() * (1 + new.text().len() / 32));
                if self.budget.is_spent() { text.blurred() } else { concat(&parts) }
            }
            // Text with a pattern removed, such as a trailing slash, is still much the same text.
            (Some(_), None) if new.as_text() == Some("") => text.clone(),
            _ => {
                let escapes = old.text().contains(['"', '\'']) && new.text().contains(['\\', '\'', '"']);
                let taint = if escapes { text.all_taint().quoted() } else { text.all_taint() };
                Val::unknown(taint.and(&new.all_taint()))
            }
        }
    }

    pub(super) fn join_items(&mut self, list: &Val, separator: &Val, span: Span) -> Val {
        let result = list.each(|list| match (list.items(), separator.as_text()) {
            (Some(items), Some(separator)) if separator.len() < 64 => {
                self.budget.charge(items.iter().map(|item| 16 + item.as_text().map_or(0, str::len) / 64).sum());
                joined(&items, separator)
            }
            _ if separator.as_text() == Some("") && list.as_text().is_some() => list.clone(),
            _ => list.blurred().with(&separator.taint),
        });
        self.note_assembled(&result, span);
        result
    }

    /// Records text that was put together from decoded characters.
    pub(super) fn note_assembled(&mut self, value: &Val, span: Span) {
        let encoding = value.taint.origins().find_map(|origin| match origin.source {
            Source::Decoded(encoding) => Some(encoding),
            _ => None,
        });
        if let (Some(text), Some(encoding)) = (value.as_constant(), encoding) {
            self.sink.layer(text, encoding, span);
        }
    }

    pub(super) fn reversed(&mut self, value: &Val, span: Span) -> Val {
        if let Some(items) = value.items() {
            let is_spelled =
                items.len() > 3 && items.iter().all(|item| item.as_constant().is_some_and(|it| it.len() == 1));
            let reversed = Val::list(items.into_iter().rev());
            return if is_spelled { reversed.with(&Taint::of(Source::Decoded("reversal"), span)) } else { reversed };
        }
        match value.as_constant() {
            Some(text) => self.recovered(text.chars().rev().collect(), value, "reversal", span),
            None => Val::unknown(value.all_taint().encoded()),
        }
    }

    fn map_method(&mut self, receiver: &Val, name: &str, arguments: &Arguments, span: Span) -> Option<Val> {
        let is_data = !matches!(receiver.shape, Shape::Api(..)) || is_environment(receiver);
        Some(match (name, &receiver.shape) {
            ("get" | "pop" | "setdefault", _) if is_data && !arguments.positional.is_empty() => {
                // `app.get(path, handler)` and `client.get(url)` are not look-ups.
                let key = arguments.at(0);
                if arguments.all().any(Val::is_callable) || key.text().starts_with("http") {
                    return None;
                }
                let default = arguments.positional.get(1).or(arguments.keyword("default")).cloned();
                if let ("setdefault", Some(default)) = (name, &default) {
                    self.set_field(receiver, &key, default.clone(), span);
                }
                Val::join(std::iter::once(self.index(receiver, &key, span)).chain(default))
            }
            ("items" | "entries", Shape::Map(map)) => {
                let pair = |(key, held): &super::val::Member| Val::list([key_of(key.as_deref(), held), held.clone()]);
                Val::list(map.members().iter().map(pair)).with(&receiver.taint)
            }
            ("values", Shape::Map(map)) => Val::list(map.values()).with(&receiver.taint),
            ("keys", Shape::Map(_)) => Val::list(self.elements(receiver)),
            ("update" | "assign", Shape::Map(map)) => {
                for addition in &arguments.positional {
                    match &addition.shape {
                        Shape::Map(more) => {
                            let members = more.members().clone();
                            members.into_iter().for_each(|(key, held)| self.set_entry(map, key.as_deref(), held));
                        }
                        _ => self.set_entry(map, None, addition.blurred()),
                    }
                }
                arguments.named.iter().for_each(|(key, held)| self.set_entry(map, Some(key), held.clone()));
                receiver.clone()
            }
            ("set" | "append" | "add", Shape::Map(_)) => {
                self.set_field(receiver, &arguments.at(0), arguments.at(1), span);
                receiver.clone()
            }
            ("update", _) if is_environment(receiver) => {
                let Shape::Map(more) = &arguments.at(0).shape else { return Some(Val::null()) };
                for (key, held) in more.members().clone() {
                    self.set_variable(key.as_deref().unwrap_or(ANY_KEY), &held, span);
                }
                Val::null()
            }
            _ => return None,
        })
    }

    fn list_method(&mut self, receiver: &Val, name: &str, arguments: &Arguments, span: Span) -> Option<Val> {
        let callback = arguments.positional.first().filter(|first| first.is_callable());
        Some(match (name, &receiver.shape, callback) {
            ("append" | "push" | "add" | "insert" | "unshift", Shape::List(list), _) => {
                let items = arguments.positional.iter().skip(usize::from(name == "insert")).chain(&arguments.rest);
                items.for_each(|item| self.store(list, None, item.clone()));
                Val::null()
            }
            ("extend", Shape::List(list), _) => {
                let more = super::commands::flattened(arguments.at(0));
                self.budget.charge(more.len());
                more.into_iter().take(4096).for_each(|item| self.store(list, None, item));
                Val::null()
            }
            ("concat", Shape::Text(_), _) => concat(&[std::slice::from_ref(receiver), &arguments.positional].concat()),
            ("concat", Shape::List(_), _) => {
                let all = super::commands::flattened(Val::list(
                    [std::slice::from_ref(receiver), &arguments.positional].concat(),
                ));
                self.budget.charge(all.len());
                Val::list(all)
            }
            ("reverse", Shape::List(list), _) if self.language() == Language::Python => {
                list.reverse();
                Val::null()
            }
            ("reverse" | "toReversed", ..) => self.reversed(receiver, span),
            ("sort" | "flat", Shape::List(_), None) => receiver.clone(),
            ("pop" | "shift", Shape::List(list), _) if list.len() <= 64 => {
                Val::join(receiver.items().unwrap_or_default())
            }
            ("map" | "flatMap" | "forEach" | "each", _, _) if !matches!(receiver.shape, Shape::Api(..)) => {
                self.mapped(receiver, &arguments.at(0), span)
            }
            ("filter" | "find" | "some" | "every" | "sort", _, Some(callback)) => {
                let item = Val::join(self.elements(receiver));
                self.call(callback, &Arguments::of([item.clone(), item.clone()]), span);
                if name == "find" { item } else { receiver.clone() }
            }
            _ => return None,
        })
    }

    pub(super) fn mapped(&mut self, list: &Val, function: &Val, span: Span) -> Val {
        let items = self.elements(list);
        let size = if let Shape::Closure(closure) = &function.shape { closure.size } else { 12 };
        let mut at = -1;
        Val::list(self.unroll(items, size, |machine, item| {
            at += 1;
            let index = function.is_callable().then(|| Shape::Int(at).into());
            machine.call(function, &Arguments::of(std::iter::once(item).chain(index)), span)
        }))
    }

    fn function_method(&mut self, receiver: &Val, name: &str, arguments: &Arguments, span: Span) -> Option<Val> {
        let is_function = match &receiver.shape {
            Shape::Api(api, _) => self.model(api).is_some(),
            _ => receiver.is_callable(),
        };
        Some(match name {
            "call" if is_function => {
                self.call(receiver, &Arguments::of(arguments.positional.iter().skip(1).cloned()), span)
            }
            "apply" if is_function => {
                self.call(receiver, &Arguments::of(super::commands::flattened(arguments.at(1))), span)
            }
            "bind" if is_function => receiver.clone(),
            "then" => self.call(&arguments.at(0), &Arguments::of([receiver.clone()]), span),
            "catch" | "finally" => {
                self.call_back(arguments, &Val::default(), span);
                receiver.clone()
            }
            "on" | "once" | "addEventListener" => {
                let carries_data = !matches!(arguments.at(0).as_text(), Some("error" | "close" | "exit" | "end"));
                let data = match &receiver.shape {
                    Shape::Api(_, Some(state)) if receiver.taint.marks.contains(Marks::SOCKET) => {
                        self.received(state, span)
                    }
                    _ => receiver.blurred(),
                };
                self.call_back(arguments, &if carries_data { data } else { Val::default() }, span);
                receiver.clone()
            }
            "pipe" => {
                self.pour(receiver, &arguments.at(0), span);
                arguments.at(0).with(&receiver.taint)
            }
            "extractall" | "extractAllTo" => {
                let folder = arguments.positional.first().or(arguments.keyword("path")).cloned();
                let checked = arguments.keyword("filter").or(arguments.keyword("members")).is_some();
                self.emit(Act::Operate(Operation::Extract { archive: receiver.value(), checked }), span);
                self.unpack(receiver, folder.as_ref());
                Val::null()
            }
            _ => return None,
        })
    }
}

pub(super) fn character_code(character: &Val) -> Val {
    match character.as_constant().and_then(|text| text.chars().next()) {
        Some(c) => Val::from(Shape::Int(i64::from(u32::from(c)))).with(&character.taint),
        None => character.blurred(),
    }
}
