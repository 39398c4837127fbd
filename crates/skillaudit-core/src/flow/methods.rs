//! The methods of strings, which the languages largely share.

use super::arguments::Arguments;
use super::codecs::encoding_named;
use super::machine::Machine;
use super::members::{is_environment, slice};
use super::strings::{MAX_TEXT, concat, fill, joined, joined_by};
use super::taint::Taint;
use super::val::{Shape, Val};
use crate::facts::Source;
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
        // A library's function may have the name of a method, but works on its arguments.
        let is_function =
            matches!(receiver.shape, Shape::Api(..)) && !is_environment(receiver) && !arguments.taint().is_clean();
        (!is_function)
            .then(|| self.text_method(receiver, name, arguments, span))
            .flatten()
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
                None if receiver.as_text().is_none() && receiver.all_taint().is_clean() && first.is_some() => {
                    receiver.blurred().with(&arguments.taint())
                }
                None if matches!(receiver.shape, Shape::Api(..)) => receiver.blurred().with(&arguments.taint()),
                None => receiver.spelt_out(),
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
                self.duplicate(receiver)
            }
            "replace" | "replaceAll" if arguments.at(1).is_callable() => {
                let new =
                    self.perhaps(|machine| machine.call(&arguments.at(1), &Arguments::of([receiver.blurred()]), span));
                receiver.blurred().with(&new.all_taint())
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
                    let named = !field.is_empty() && field.bytes().all(|it| it.is_ascii_uppercase() || it == b'_');
                    given.cloned().unwrap_or_else(|| {
                        Val::unknown(if named { arguments.taint().field(field, span) } else { arguments.taint() })
                    })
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
        let is_glob = |old: &str| self.in_shell() && old.contains(['*', '?', '[', '#', '%']);
        let pattern = old.as_constant().filter(|old| !old.is_empty() && !is_glob(old));
        match (text.as_text(), pattern) {
            (Some(chars), Some(old)) if chars.len() < MAX_TEXT => {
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
            (Some(items), Some(between)) if between.len() < 64 => {
                self.budget.charge(items.iter().map(|item| 16 + item.as_text().map_or(0, str::len) / 64).sum());
                let text = joined_by(&items, separator);
                // One item may stand for many.
                if items.len() < 2 { text.with(&separator.taint) } else { text }
            }
            _ if separator.as_text() == Some("") && list.as_text().is_some() => list.clone(),
            _ if list.as_container().is_some() => Val::list(self.elements(list)).blurred().with(&separator.all_taint()),
            _ => list.blurred().with(&separator.all_taint()),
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
            let is_exact = value.as_list().is_some_and(|list| list.is_exact());
            let reversed = Val::list(items.into_iter().rev()).loose_from((!is_exact).then_some(0));
            return if is_spelled { reversed.with(&Taint::of(Source::Decoded("reversal"), span)) } else { reversed };
        }
        match value.as_constant() {
            Some(text) => self.recovered(text.chars().rev().collect(), value, "reversal", span),
            None => Val::unknown(value.all_taint().encoded()),
        }
    }
}

pub(super) fn character_code(character: &Val) -> Val {
    match character.as_constant().and_then(|text| text.chars().next()) {
        Some(c) => Val::from(Shape::Int(i64::from(u32::from(c)))).with(&character.taint),
        None => Val::unknown(character.all_taint().encoded()),
    }
}
