//! Values as text: joining them, cutting them and handing them to facts.

use std::borrow::Cow;
use std::rc::Rc;

use super::taint::{Marks, Taint};
use super::val::{ANY_KEY, Shape, Text, Val};
pub(super) use crate::facts::without_temporaries as public_text;
use crate::facts::{HOLE, Value};

/// Longer folded text keeps its two ends, with a hole between them.
pub(super) const MAX_TEXT: usize = 256 * 1024;
/// A container is shown up to this length.
const MAX_SHOWN: usize = 2048;

/// Builds text part by part, remembering each hole's taint.
#[derive(Default)]
pub(super) struct Builder {
    text: Text,
    taint: Taint,
}

impl Builder {
    pub(super) fn push(&mut self, value: &Val) {
        if self.text.chars.len() > 4 * MAX_TEXT {
            *self = Self::of(&std::mem::take(self).finish());
        }
        let taint = value.all_taint();
        let chars = value.text();
        match &value.shape {
            Shape::Text(text) if !text.holes.is_empty() => self.text.holes.extend(text.holes.iter().cloned()),
            _ => self.text.holes.extend(chars.matches(HOLE).map(|_| taint.clone())),
        }
        self.text.chars.push_str(&chars);
        self.taint.add(&taint);
    }

    fn of(value: &Val) -> Self {
        Self { text: Text { chars: value.text().into_owned(), holes: Vec::new() }, taint: value.all_taint() }
    }

    pub(super) fn finish(mut self) -> Val {
        let chars = &mut self.text.chars;
        if chars.len() > MAX_TEXT {
            let head = chars.floor_char_boundary(MAX_TEXT / 8);
            let tail = chars.ceil_char_boundary(chars.len() - MAX_TEXT / 8);
            chars.replace_range(head..tail, ANY_KEY);
            self.text.holes.clear();
        }
        if chars == ANY_KEY {
            return Val::unknown(self.taint);
        }
        if self.text.holes.len() > 256 || self.text.holes.len() != chars.matches(HOLE).count() {
            self.text.holes.clear();
        }
        Val { shape: Shape::Text(Rc::new(self.text)), taint: self.taint }
    }
}

/// Joins parts into one text for each way that the first part with choices may fall.
pub(super) fn concat(parts: &[Val]) -> Val {
    let build = |chosen: Option<(usize, &Val)>| {
        let mut builder = Builder::default();
        for (at, part) in parts.iter().enumerate() {
            builder.push(chosen.filter(|(index, _)| *index == at).map_or(part, |(_, choice)| choice));
        }
        builder.finish()
    };
    // A long text that grows branch by branch is a report, and its variants are not worth their cost.
    let is_short = |choices: &[Val]| choices.iter().all(|choice| choice.as_text().is_none_or(|text| text.len() < 400));
    match parts.iter().position(|part| matches!(&part.shape, Shape::Either(choices) if is_short(choices))) {
        Some(at) if parts.len() <= 32 => parts[at].each(|choice| build(Some((at, choice)))),
        _ => build(None),
    }
}

pub(super) fn joined(items: &[Val], separator: &str) -> Val {
    let separator = Val::known(separator);
    let parts: Vec<Val> = items.iter().flat_map(|item| [separator.clone(), item.clone()]).skip(1).collect();
    concat(&parts)
}

impl Val {
    /// The value as text with holes. Of several choices, the one that says most.
    pub(super) fn text(&self) -> Cow<'_, str> {
        match &self.shape {
            Shape::Text(text) => Cow::Borrowed(&text.chars),
            Shape::Int(number) => Cow::Owned(number.to_string()),
            Shape::Bool(truth) => Cow::Borrowed(if *truth { "true" } else { "false" }),
            Shape::Either(choices) => {
                let best = choices.iter().filter_map(Val::as_text).filter(|text| !text.is_empty());
                Cow::Borrowed(best.rev().max_by_key(|text| text.len()).unwrap_or(ANY_KEY))
            }
            Shape::List(_) | Shape::Map(_) => {
                let mut shown = String::new();
                self.show(&mut shown, 4);
                Cow::Owned(shown)
            }
            _ => Cow::Borrowed(ANY_KEY),
        }
    }

    fn show(&self, out: &mut String, depth: u8) {
        let (Shape::List(inner) | Shape::Map(inner)) = &self.shape else {
            let text = self.text();
            let end = text.floor_char_boundary(MAX_SHOWN);
            out.push_str(&text[..end]);
            out.extend((end < text.len()).then_some(HOLE));
            return;
        };
        for (at, (key, member)) in inner.members().iter().enumerate() {
            out.extend((at > 0).then_some(' '));
            if depth == 0 || inner.is_object || out.len() > MAX_SHOWN {
                return out.push(HOLE);
            }
            if let Some(key) = key {
                out.extend([key.as_ref(), ": "]);
            }
            member.show(out, depth - 1);
        }
    }

    /// Whether nothing is known of its text.
    pub(super) fn is_opaque(&self) -> bool {
        self.text().chars().all(|c| c == HOLE || c.is_whitespace())
    }

    /// The taint of the nth hole.
    pub(super) fn hole(&self, index: usize) -> Taint {
        match &self.shape {
            Shape::Text(text) if index < text.holes.len() => text.holes[index].clone(),
            _ => self.all_taint(),
        }
    }

    /// Other text with the same holes in the same order.
    pub(super) fn retext(&self, chars: String) -> Val {
        let holes = match &self.shape {
            Shape::Text(text) if text.holes.len() == chars.matches(HOLE).count() => text.holes.clone(),
            _ => Vec::new(),
        };
        Val { shape: Shape::Text(Rc::new(Text { chars, holes })), taint: self.all_taint() }
    }

    /// A part of the text, with the taint of its own holes only.
    pub(super) fn part(&self, range: std::ops::Range<usize>) -> Val {
        let Shape::Text(text) = &self.shape else { return self.blurred() };
        let chars = text.chars.get(range.clone()).unwrap_or_default();
        if text.holes.is_empty() {
            return Val::partial(chars).with(&self.taint);
        }
        let before = text.chars.get(..range.start).unwrap_or_default().matches(HOLE).count();
        let holes: Vec<Taint> = text.holes.iter().skip(before).take(chars.matches(HOLE).count()).cloned().collect();
        let decoded = self.taint.keep(|origin| matches!(origin.source, crate::facts::Source::Decoded(_)));
        let taint = holes.iter().fold(decoded, Taint::and);
        Builder { text: Text { chars: chars.to_owned(), holes }, taint }.finish()
    }

    /// The pieces between separators.
    pub(super) fn split(&self, separator: Option<&str>) -> Vec<Val> {
        let Some(text) = self.as_text() else { return vec![self.blurred()] };
        let place = |piece: &str| {
            let start = piece.as_ptr().addr() - text.as_ptr().addr();
            self.part(start..start + piece.len())
        };
        match separator {
            None => text.split_whitespace().map(place).collect(),
            Some("") => text.char_indices().map(|(at, c)| self.part(at..at + c.len_utf8())).collect(),
            Some(separator) => text.split(separator).map(place).collect(),
        }
    }

    pub(super) fn value(&self) -> Value {
        self.value_with(&self.text())
    }

    pub(super) fn value_with(&self, text: &str) -> Value {
        let taint = self.all_taint();
        let untraced = taint.marks.contains(Marks::UNTRACED) || matches!(self.shape, Shape::Api(_, None));
        Value { text: public_text(text), origins: taint.origins().cloned().collect(), untraced }
    }
}

/// Fills `%s` or `{}` fields, as `printf`, `%` and `format` do.
pub(super) fn fill(template: &Val, opener: char, mut argument: impl FnMut(&str) -> Val) -> Val {
    let Some(text) = template.as_text() else { return template.blurred() };
    let (mut parts, mut done, mut at) = (Vec::new(), 0, 0);
    while let Some(start) = text[at..].find(opener).map(|found| at + found) {
        let rest = &text[start + 1..];
        let window = &rest[..rest.floor_char_boundary(40)];
        let field = match opener {
            _ if rest.starts_with(opener) => {
                parts.push(template.part(done..start + 1));
                (done, at) = (start + 2, start + 2);
                continue;
            }
            '{' => window.find('}').map(|end| (window[..end].split([':', '!']).next().unwrap_or_default(), end)),
            _ if rest.starts_with('(') => window.find(")s").map(|end| (&window[1..end], end + 1)),
            _ => window.find(|c: char| !matches!(c, '0'..='9' | '-' | '.')).map(|end| ("", end)),
        };
        at = start + 1;
        if let Some((name, end)) = field.filter(|(_, end)| rest.as_bytes()[*end].is_ascii_graphic()) {
            parts.extend([template.part(done..start), argument(name)]);
            at = start + end + 2;
            done = at;
        }
    }
    parts.push(template.part(done..text.len()));
    concat(&parts)
}

/// A short, single-line form of code for a trail.
pub(super) fn excerpt(text: &str) -> String {
    let words: Vec<&str> = text[..text.floor_char_boundary(400)].split_whitespace().collect();
    let line = public_text(&words.join(" ")).replace(HOLE, "*");
    match line.char_indices().nth(160) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}
