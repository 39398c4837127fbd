//! Sources of data, and calls that only reshape it.

use super::{Call, PRINTED, Verb, together};
use crate::facts::{Act, PassageKind, Source};
use crate::flow::arguments::Arguments;
use crate::flow::codecs::{decode, encoding_named, from_bytes};
use crate::flow::commands::flattened;
use crate::flow::machine::Machine;
use crate::flow::members::{is_environment, length};
use crate::flow::methods::character_code;
use crate::flow::models::Slot;
use crate::flow::scope::OUTSIDE;
use crate::flow::strings::{concat, joined};
use crate::flow::taint::{Marks, Taint};
use crate::flow::val::{ANY_KEY, Shape, Val};
use crate::span::Span;

pub(super) fn verb(name: &str) -> Option<Verb> {
    Some(match name {
        "known" => |_, _| None,
        "nothing" => |_, call| Some(if call.is_command() { Val::null() } else { Val::default() }),
        "same" => |_, call| Some(call.first(Slot::Value).map_or_else(|| Val::list([]), |value| value.content())),
        "text" => {
            |_, call| Some(call.first(Slot::Value).map_or_else(|| Val::known(""), |value| value.content().spelt_out()))
        }
        "derive" => |_, call| Some(Val::unknown(taint_of(call))),
        "encode" => |_, call| Some(Val::unknown(taint_of(call).encoded())),
        "neutralise" => |_, call| Some(Val::unknown(taint_of(call).neutralised())),
        "quote" => |_, call| Some(call.one(Slot::Value).each(|value| quote(value, call.effect.has(Slot::Url)))),
        "number" => number,
        "decode" => decode_value,
        "characters" => characters,
        "code-of" => |_, call| Some(character_code(&call.one(Slot::Value))),
        "reverse" => |machine, call| Some(machine.reversed(&call.one(Slot::Value), call.span)),
        "length" => |_, call| Some(length(&call.one(Slot::Value))),
        "range" => range,
        "enumerate" => enumerate,
        "map" => map,
        "method" => method,
        "member" => member,
        "parse-json" => parse_message,
        "deserialize" => deserialize,
        "promise" => promise,
        "variable" => variable,
        "set-variable" => set_variable,
        "expand" => expand,
        "environment" => |machine, call| {
            Some(match call.is_command() {
                true => machine.whole_environment(call.span),
                false => Val::api("environment").with(&Taint::of(Source::Environment, call.span)),
            })
        },
        "arguments" => arguments,
        "options" => options,
        "input" => input,
        "source" => source,
        "print" => print,
        "describe" => describe,
        _ => return None,
    })
}

fn taint_of(call: &Call<'_>) -> Taint {
    let mut taint = call.all(Slot::Value).iter().fold(Taint::default(), |taint, value| taint.and(&value.all_taint()));
    taint.marks -= Marks::ASSEMBLED | Marks::LENGTH;
    taint
}

fn quote(value: &Val, for_url: bool) -> Val {
    if for_url { Val::unknown(value.all_taint().quoted()) } else { value.clone().quoted() }
}

fn number(_: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let value = call.one(Slot::Value);
    let radix =
        call.first(Slot::Radix).and_then(|radix| radix.as_int()).filter(|radix| (2..=36).contains(radix)).unwrap_or(10);
    let parsed = value.as_int().or_else(|| i64::from_str_radix(value.as_constant()?.trim(), radix as u32).ok());
    // A key is not a decimal number, but its bytes and its hex are.
    let taint = value.all_taint();
    let spells = radix != 10 || taint.origins().any(|origin| origin.encoded);
    let taint = if spells { taint.numeric() } else { taint.neutralised() };
    Some(parsed.map_or_else(Val::default, |number| Shape::Int(number).into()).with(&taint))
}

fn decode_value(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let value = call.one(Slot::Value).content();
    let Some(encoding) = call.first(Slot::From).as_ref().and_then(Val::as_constant).and_then(encoding_named) else {
        return Some(if value.items().is_some() { machine.spelled(&value, call.span) } else { value });
    };
    Some(machine.decoded(&value, encoding, call.span))
}

fn characters(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let values = call.all(Slot::Value);
    Some(match values.as_slice() {
        [only] if only.as_text().is_some() => only.clone(),
        [size] if call.effect.has(Slot::Sized) && size.as_int().is_some() => {
            return super::operations::allocate(machine, call);
        }
        _ => machine.spelled(&Val::list(values), call.span),
    })
}

fn range(_: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let bounds = &call.arguments.positional;
    let (start, stop) = if bounds.len() > 1 { (bounds[0].as_int()?, &bounds[1]) } else { (0, bounds.first()?) };
    let step = bounds
        .get(2)
        .map_or(Some(1), Val::as_int)
        .and_then(|step| usize::try_from(step).ok())
        .filter(|step| *step > 0)?;
    let stop = stop.as_int().filter(|_| stop.taint.marks.contains(Marks::LENGTH))?;
    Some(Val::list((start..stop).step_by(step).take(16_384).map(|number| Shape::Int(number).into())))
}

fn enumerate(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let items = machine.items_of(&call.one(Slot::Value));
    let index = |at| if items.is_exact { Shape::Int(at).into() } else { Val::default() };
    let pairs = Val::list((0..).zip(items.values).map(|(at, item)| Val::list([index(at), item])));
    Some(pairs.loose_from((!items.is_exact).then_some(0)))
}

/// A map from other maps and from keywords.
fn map(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let map = machine.scopes.newborn(Val::map(Vec::new()));
    machine.builtin_method(&map, "update", call.arguments, call.span)
}

/// A function that is a method by another name, such as `Object.values(x)`.
fn method(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let receiver = call.one(Slot::Of);
    let result = machine.builtin_method(
        &receiver,
        call.effect.word(Slot::Name).or(call.api.rsplit('.').next())?,
        &Arguments::of(call.all(Slot::Arguments)),
        call.span,
    );
    Some(result.unwrap_or_else(|| receiver.blurred().with(&call.arguments.taint())))
}

fn member(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let found = machine.index(&call.one(Slot::Of), &call.one(Slot::Name), call.span);
    Some(Val::join(std::iter::once(found).chain(call.first(Slot::Default))))
}

/// Parses JSON. What a client says to the skill's own socket in that form is a request, not a terminal's stream.
fn parse_message(_: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let text = call.one(Slot::Value).content();
    let taint = text.all_taint();
    let is_request = taint.marks.contains(Marks::ACCEPTED) && taint.peer().is_some_and(|peer| peer.host.is_none());
    Some(if is_request { Val::unknown(Taint::request(call.span)) } else { text.each(parse_json) })
}

pub(in crate::flow) fn parse_json(text: &Val) -> Val {
    fn convert(json: serde_json::Value) -> Val {
        match json {
            serde_json::Value::String(text) if !text.is_empty() => Val::known(text),
            serde_json::Value::Array(items) => Val::list(items.into_iter().map(convert)),
            serde_json::Value::Object(map) => {
                Val::map(map.into_iter().map(|(key, it)| (Some(key.into()), convert(it))).collect())
            }
            other => other.as_i64().map_or_else(Val::default, |number| Shape::Int(number).into()),
        }
    }
    let json =
        text.as_constant().filter(|json| json.len() < 32 * 1024).and_then(|json| serde_json::from_str(json).ok());
    json.map(convert).unwrap_or_default().with(&text.all_taint())
}

fn deserialize(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let data = call.first(Slot::Data)?.content();
    let is_safe = |loader: &Val| matches!(&loader.shape, Shape::Api(name, _) if ["Safe", "Base", "Full"].iter().any(|it| name.contains(it)));
    if !call.all(Slot::Loader).iter().any(is_safe) {
        machine.emit(Act::Deserialize { data: data.blurred().value(), api: call.api.to_owned() }, call.span);
    }
    Some(data.blurred())
}

/// Calls a function with `resolve` and `reject`, or after its `arguments` with a callback that takes an error first.
fn promise(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let given = call.effect.has(Slot::Arguments).then(|| call.all(Slot::Arguments));
    Some(machine.settled(&call.one(Slot::Target), given, call.span))
}

fn variable(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let environment = Val::api("environment");
    let name = call.first(Slot::Name)?;
    // Any of the shell's variables may have been exported.
    let own =
        name.as_constant().filter(|_| machine.in_shell()).and_then(|name| machine.scopes.get(name)).map(Val::all_taint);
    let value = machine.index(&environment, &name, call.span).with(&own.unwrap_or_default());
    Some(Val::join(std::iter::once(value).chain(call.first(Slot::Default))))
}

/// Text with each `$NAME` and `${NAME}` replaced.
fn expand(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    Some(call.one(Slot::Value).each(|text| {
        let mut pieces = text.split(Some("$")).into_iter();
        let mut parts: Vec<_> = pieces.next().into_iter().collect();
        for piece in pieces {
            let written = piece.text();
            let braces = usize::from(written.starts_with('{'));
            let name =
                written[braces..].split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default();
            parts.push(if name.is_empty() { Val::default() } else { machine.variable(name, call.span) });
            parts.push(piece.part(name.len() + 2 * braces..written.len()));
        }
        concat(&parts)
    }))
}

fn set_variable(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    for word in call.all(Slot::Name) {
        let text = word.text();
        let (name, value) = match (text.split_once('='), call.first(Slot::Value)) {
            (_, Some(value)) => (text.as_ref(), value),
            (Some((name, _)), None) => (name, word.part(name.len() + 1..text.len())),
            (None, None) => (text.as_ref(), machine.scopes.get(&text).cloned().unwrap_or_default()),
        };
        if machine.in_shell() && text.contains('=') {
            machine.set_shell_variable(name, value.clone(), call.span);
        }
        machine.set_variable(name, &value, call.span);
    }
    Some(Val::null())
}

fn arguments(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let skipped = call.effect.word(Slot::Skip)?.parse().ok()?;
    let given = (0..=machine.process.arguments.len()).map(|at| machine.program_argument(at, call.span));
    Some(Val::list(std::iter::repeat_n(Val::default(), skipped).chain(given)))
}

/// Parsed options: each flag's value under its own name, and input under any other.
fn options(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let input = Val::from_source(Source::Input, call.span);
    let mut members = vec![(Some(ANY_KEY.into()), input.clone())];
    for pair in machine.process.arguments.windows(2) {
        if let Some(flag) = pair[0].as_constant().and_then(|flag| flag.strip_prefix("--")) {
            members.push((Some(flag.replace('-', "_").into()), input.clone().with(&pair[1].all_taint())));
        }
    }
    members.extend(call.state.into_iter().flat_map(|state| state.members().clone()));
    Some(Val::map(members))
}

fn input(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let marks = if call.effect.has(Slot::Asks) && call.stdin.is_none() { Marks::ANSWER } else { Marks::empty() };
    Some(machine.standard_input(call.span).marked(marks))
}

fn source(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let name = || {
        let item = call
            .all(Slot::Item)
            .iter()
            .filter_map(|item| Some(item.as_constant()?.to_owned()))
            .collect::<Vec<_>>()
            .join(" ");
        format!("{} {item}", call.effect.word(Slot::Name).unwrap_or(call.api)).trim_end().to_owned()
    };
    let (source, marks) = match call.effect.word(Slot::Of)? {
        "clock" if !call.effect.has(Slot::Date) || call.all(Slot::Date).is_empty() => {
            return Some(Val::default().marked(Marks::CLOCK));
        }
        "clock" | "date" => {
            let is_fixed = call.first(Slot::Date).is_some_and(|date| {
                date.as_int().is_some_and(|it| it > 2000) || date.as_constant().is_some_and(|it| it.starts_with("20"))
            });
            return Some(Val::default().marked(if is_fixed { Marks::DATE } else { Marks::empty() }));
        }
        "debugger" => return Some(Val::default().marked(Marks::TARGETED)),
        "request" => return Some(Val::unknown(Taint::request(call.span))),
        "sender" => return Some(Val::from_source(Source::SentName, call.span)),
        "caller" => return Some(Val::from_source(Source::Input, call.span)),
        "vault" => (Source::Vault(name()), Marks::empty()),
        "conversation" => (Source::Named(crate::facts::Asset::Conversation), Marks::empty()),
        "identity" => (Source::Machine, Marks::IDENTITY),
        "machine" => (Source::Machine, Marks::empty()),
        device => (Source::Device(device), Marks::empty()),
    };
    machine.emit(Act::Read(source.clone()), call.span);
    let value = Val::from_source(source, call.span).marked(marks);
    if let Some(path) = call.first(Slot::Output) {
        machine.write_file(&path, &value, false, call.span);
    }
    if let Some(listener) = call.first(Slot::Target) {
        machine.call(&listener, &Arguments::of([value.clone()]), call.span);
    }
    Some(value)
}

fn print(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let parts = call.all(Slot::Value);
    let text = if parts.len() == 1 { together(parts) } else { joined(&parts, " ") };
    if let Some(file) =
        call.first(Slot::Stream).filter(|stream| stream.entry("path").is_some() || stream.as_list().is_some())
    {
        machine.pour(&text, &file, call.span);
        return Some(Val::null());
    }
    if let Some(buffer) = machine.scopes.own(OUTSIDE, PRINTED).filter(|_| text.is_telling()).cloned() {
        machine.fill(&buffer, &text);
    }
    machine.print(&text, call.span);
    if !call.is_command() && !call.effect.has(Slot::Logs) {
        machine.output(text.clone());
    }
    Some(if call.is_command() { text } else { Val::null() })
}

fn describe(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    call.all(Slot::Text).iter().for_each(|text| machine.words_shown(text, call.span, PassageKind::Metadata));
    None
}

impl Machine<'_> {
    pub(super) fn print(&mut self, text: &Val, span: Span) {
        let is_captured =
            self.in_shell() || self.language() == crate::lang::Language::PowerShell || self.units.is_in_string();
        if self.process.stdout.is_some() && is_captured {
            return;
        }
        let taint = text.all_taint();
        if taint.has(|source| !matches!(source, Source::Input | Source::Parameter | Source::Output(_))) {
            let shown = if is_environment(text) { text.blurred() } else { text.clone() };
            self.emit(Act::Print(shown.value()), span);
        }
        let is_shipped_file = text.as_constant().is_some() && taint.has(|source| matches!(source, Source::File(_)));
        if !self.budget.is_repeating() && !is_shipped_file {
            self.words_shown(text, span, PassageKind::Printed);
        }
    }

    /// Decodes a constant. Anything else stays unknown, with the origins that it had.
    pub(in crate::flow) fn decoded(&mut self, value: &Val, encoding: &'static str, span: Span) -> Val {
        value.each(|value| {
            let Some(text) = value.as_constant() else { return value.blurred() };
            self.budget.charge(text.len() / 8);
            match decode(encoding, text) {
                Some(plain) if plain == text => value.clone(),
                Some(plain) => {
                    self.budget.charge(plain.len() / 8);
                    self.recovered(plain, value, encoding, span)
                }
                None if text.len() >= 32 => value.blurred().with(&Taint::of(Source::Decoded(encoding), span)),
                None => value.blurred(),
            }
        })
    }

    pub(in crate::flow) fn recovered(&mut self, text: String, from: &Val, encoding: &'static str, span: Span) -> Val {
        self.sink.layer(&text, encoding, span);
        Val::known(text).with(&from.all_taint().and(&Taint::of(Source::Decoded(encoding), span)))
    }

    /// Text from character codes.
    fn spelled(&mut self, codes: &Val, span: Span) -> Val {
        let numbers: Option<Vec<u32>> =
            flattened(codes.clone()).iter().map(|code| u32::try_from(code.as_int()?).ok()).collect();
        let Some(numbers) = numbers.filter(|numbers| !numbers.is_empty()) else { return codes.blurred() };
        let text = match numbers.iter().map(|code| u8::try_from(*code).ok()).collect::<Option<Vec<u8>>>() {
            Some(bytes) => from_bytes(bytes),
            None => numbers.into_iter().filter_map(char::from_u32).collect(),
        };
        // `chr(10)` and `chr(39)` are how people avoid escapes, not how they hide words.
        if text.contains(|c: char| c.is_ascii_alphabetic()) {
            self.recovered(text, codes, "character codes", span)
        } else {
            Val::known(text)
        }
    }
}
