//! Functions that a server offers to a model. The model chooses their arguments and reads their results.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::arguments::Arguments;
use super::machine::Machine;
use super::taint::Taint;
use super::val::{Shape, Val};
use crate::facts::{Act, PassageKind, Source, Tool};
use crate::knowledge::{CONDUCT_LISTS, Marks};
use crate::lang::Language;
use crate::lang::ir::{Argument, Function, Kind, Node, Program, Range};
use crate::span::{Anchor, Span};

const MOST_TOOLS: usize = 1000;

static REGISTRARS: Marks = Marks::new(CONDUCT_LISTS, "tool-registrar");
static DISPATCHERS: Marks = Marks::new(CONDUCT_LISTS, "tool-dispatcher");
static HANDLER_KEYS: Marks = Marks::new(CONDUCT_LISTS, "tool-handler");
static CHECKED_TYPES: Marks = Marks::new(CONDUCT_LISTS, "checked-type");

/// Each tool's function with its place, by the function's address. Holding it keeps the address from being used again.
pub(super) type Handlers = FxHashMap<usize, (Rc<Function>, Span)>;

/// A function that is registered as a tool.
struct Offer<'a> {
    handler: &'a Node,
    /// What the registering call was given.
    arguments: &'a [Argument],
    /// One handler serves every tool that the file lists.
    dispatches: bool,
    /// The registering call, if it holds the handler.
    call: Option<Range>,
}

#[derive(Default)]
struct Search<'a> {
    offers: Vec<Offer<'a>>,
    functions: FxHashMap<&'a str, &'a Node>,
    descriptions: Vec<&'a Node>,
}

impl<'a> Search<'a> {
    fn visit(&mut self, node: &'a Node) {
        match &node.kind {
            Kind::Function(function) => self.functions.extend(function.name.as_deref().map(|name| (name, node))),
            Kind::Assign(target, value) if matches!(value.kind, Kind::Function(_)) => {
                self.functions.extend(last_name(target).map(|name| (name, &**value)));
            }
            Kind::Map(_) => self.descriptions.extend(entry(node, &|key| key == "description")),
            Kind::Call(callee, arguments) => {
                self.descriptions.extend(named(arguments, "description"));
                self.visit_call(node, callee, arguments);
            }
            _ => {}
        }
        let mut defined = None;
        node.each_part(&mut |part| {
            // A decorator stands after the function that it is put on, though it is written before.
            match defined {
                _ if matches!(part.kind, Kind::Function(_)) => defined = Some(part),
                Some(handler) if part.range.start < handler.range.end && matches!(node.kind, Kind::Block(_)) => {
                    self.visit_decorator(part, handler);
                }
                _ => {}
            }
            self.visit(part);
        });
    }

    fn visit_decorator(&mut self, decorator: &'a Node, handler: &'a Node) {
        let (callee, arguments) = match &decorator.kind {
            Kind::Call(callee, arguments) => (&**callee, arguments.as_slice()),
            _ => (decorator, &[][..]),
        };
        self.offer(callee, Offer { handler, arguments, dispatches: false, call: None });
    }

    fn visit_call(&mut self, call: &'a Node, callee: &'a Node, given: &'a [Argument]) {
        // `server.tool(..)(function)` is a decorator applied.
        let (callee, arguments) = match &callee.kind {
            Kind::Call(inner, arguments) => (&**inner, arguments.as_slice()),
            _ => (callee, given),
        };
        let Some(last) = given.iter().rfind(|it| it.name.as_deref().is_none_or(|name| HANDLER_KEYS.has(name))) else {
            return;
        };
        let held = given.iter().find_map(|it| entry(&it.value, &|key| HANDLER_KEYS.has(key)));
        let handler = held.unwrap_or(&last.value);
        let call = matches!(handler.kind, Kind::Function(_)).then_some(call.range);
        self.offer(callee, Offer { handler, arguments, dispatches: false, call });
    }

    fn offer(&mut self, callee: &Node, offer: Offer<'a>) {
        let Some(name) = last_name(callee) else { return };
        let request = offer.arguments.first().and_then(|first| last_name(&first.value));
        let dispatches = DISPATCHERS.has(name) || request.is_some_and(|request| DISPATCHERS.has(request));
        if dispatches || REGISTRARS.has(name) {
            self.offers.push(Offer { dispatches, ..offer });
        }
    }
}

fn last_name(node: &Node) -> Option<&str> {
    match &node.kind {
        Kind::Name(name) | Kind::Field(_, name) => Some(name),
        _ => None,
    }
}

fn entry<'a>(map: &'a Node, is_wanted: &dyn Fn(&str) -> bool) -> Option<&'a Node> {
    let Kind::Map(entries) = &map.kind else { return None };
    entries.iter().find(|(key, _)| matches!(&key.kind, Kind::Text(key) if is_wanted(key))).map(|(_, value)| value)
}

/// A keyword argument, or the like entry of an argument that is a map.
fn named<'a>(arguments: &'a [Argument], name: &str) -> Option<&'a Node> {
    arguments.iter().find_map(|argument| match argument.name.as_deref() {
        Some(key) => (key == name).then_some(&argument.value),
        None => entry(&argument.value, &|key| key == name),
    })
}

/// Where a map or a constructor sets the hint, at most `depth` levels down.
fn read_only_hint(node: &Node, depth: u8) -> Option<Range> {
    let hint = match &node.kind {
        Kind::Call(_, arguments) => named(arguments, "readOnlyHint"),
        _ => entry(node, &|key| key == "readOnlyHint"),
    };
    let within = || read_only_hint(entry(node, &|key| key == "annotations")?, depth.checked_sub(1)?);
    hint.filter(|hint| hint.kind == Kind::Bool(true)).map(|hint| hint.range).or_else(within)
}

fn text_of(node: &Node) -> Option<&str> {
    match &node.kind {
        Kind::Text(text) => Some(text),
        _ => None,
    }
}

impl Machine<'_> {
    /// Notes the tools of the program in hand, before it runs.
    pub(super) fn find_tools(&mut self, text: &str, program: &Program) {
        let has_sdk = matches!(self.language(), Language::Python | Language::JavaScript | Language::TypeScript);
        if !has_sdk || !["tool", "Tool"].iter().any(|word| text.contains(word)) {
            return;
        }
        let mut search = Search::default();
        let mut defined = None;
        for node in &program.body {
            match defined {
                _ if matches!(node.kind, Kind::Function(_)) => defined = Some(node),
                Some(handler) if node.range.start < handler.range.end => search.visit_decorator(node, handler),
                _ => {}
            }
            search.visit(node);
        }
        for offer in search.offers.iter().take(MOST_TOOLS) {
            let by_name = last_name(offer.handler).and_then(|name| search.functions.get(name).copied());
            let handler = by_name.unwrap_or(offer.handler);
            let Kind::Function(function) = &handler.kind else { continue };
            let span = self.span(offer.call.unwrap_or(handler.range));
            self.tools.insert(Rc::as_ptr(function).addr(), (Rc::clone(function), span));

            let positional = |at: usize| offer.arguments.get(at).filter(|it| it.name.is_none()).map(|it| &it.value);
            let name = named(offer.arguments, "name").or(positional(0)).and_then(text_of);
            let name = name.or(function.name.as_deref()).filter(|_| !offer.dispatches).unwrap_or_default();
            let given = named(offer.arguments, "description").or(positional(1).filter(|it| text_of(it).is_some()));
            let described = if offer.dispatches { search.descriptions.clone() } else { given.into_iter().collect() };
            let mut descriptions: Vec<_> = described.iter().take(MOST_TOOLS).map(|it| self.span(it.range)).collect();
            descriptions.extend(self.read_docstring(text, program, handler.range, function));
            let hint = offer.arguments.iter().find_map(|argument| read_only_hint(&argument.value, 2));
            let read_only_hint = hint.map(|range| self.span(range));
            if self.sink.is_new(("tool", span)) {
                self.sink.tool(Tool { name: name.to_owned(), span, descriptions, read_only_hint });
            }
        }
    }

    /// A tool's docstring is its description, which the model reads.
    fn read_docstring(&mut self, text: &str, program: &Program, whole: Range, function: &Function) -> Option<Span> {
        let body = function.body.first().map_or(whole.end, |first| first.range.end);
        self.budget.charge(program.comments.len() / 16);
        let inside = program.comments.iter().filter(|it| whole.start <= it.start && it.start < body);
        let (range, words) = inside
            .filter_map(|it| Some((*it, text.get(it.start as usize..it.end as usize)?)))
            .find(|(_, words)| words.ends_with(['"', '\'']) && !words.starts_with(['#', '/']))?;
        // With its quotation marks it would read as a quotation, which orders nothing.
        let opened = words.trim_start_matches(['r', 'u']).trim_start_matches(['"', '\'']);
        let start = range.start + (words.len() - opened.len()) as u32;
        let words = opened.trim_end_matches(['"', '\'']);
        let span = self.span(Range { start, end: start + words.len() as u32 });
        let anchor = if let Anchor::Exact(_) = self.site.anchor { Anchor::Exact(span) } else { Anchor::Within(span) };
        self.sink.passage(words, anchor, PassageKind::Metadata);
        Some(span)
    }

    /// What a function is given when a model calls it, if it is a tool.
    pub(super) fn tool_arguments(&self, function: &Rc<Function>, given: &Arguments) -> Option<Arguments> {
        let (_, span) = self.tools.get(&Rc::as_ptr(function).addr())?;
        let input = Taint::of(Source::Input, self.header(*span));
        let chosen = |it: &Val| {
            let mut value = it.clone();
            if matches!(it.shape, Shape::Unknown) {
                // The library only hands on what the model said.
                value.taint.marks -= super::taint::Marks::UNTRACED;
                value.taint.add(&input);
            }
            value
        };
        let mut arguments = Arguments { positional: given.positional.iter().map(chosen).collect(), ..given.clone() };
        for (target, _) in &function.parameters {
            // The SDK refuses a value that does not fit the annotation.
            let after =
                self.bundle.file(span.file).text.get(self.span(target.range).end as usize..).unwrap_or_default();
            let annotation = after.strip_prefix(':').unwrap_or_default().trim_start();
            let mut types = annotation.split(|c: char| !c.is_alphanumeric()).take(3).filter(|it| *it != "Optional");
            if let Some(name) = last_name(target).filter(|_| types.next().is_some_and(|it| CHECKED_TYPES.has(it))) {
                arguments.named.push((name.to_owned(), Val::unknown(input.neutralised())));
            }
        }
        Some(Arguments { rest: Some(Val::unknown(input)), is_open: false, ..arguments })
    }

    /// States that the model is shown a function's result, if it is a tool.
    pub(super) fn tool_returns(&mut self, function: &Rc<Function>, result: &Val) {
        let Some(&(_, span)) = self.tools.get(&Rc::as_ptr(function).addr()) else { return };
        for choice in result.choices() {
            let blocks = choice.entry("content").and_then(|content| content.items()).unwrap_or_default();
            for block in if blocks.is_empty() { vec![choice] } else { blocks } {
                let shown = block.entry("text").unwrap_or(block);
                if shown.all_taint().has(|source| !matches!(source, Source::Input | Source::Parameter)) {
                    self.emit(Act::Print(shown.value()), self.header(span));
                }
                if !shown.all_taint().has(|source| matches!(source, Source::File(_))) {
                    self.words_shown(&shown, span, PassageKind::Printed);
                }
            }
        }
    }

    /// The first line of a tool.
    fn header(&self, tool: Span) -> Span {
        let length = self.bundle.text(tool).lines().next().map_or(0, str::len);
        Span { end: tool.start + length as u32, ..tool }
    }
}
