//! Values as text: joining them, cutting them and handing them to facts.

use std::borrow::Cow;

use super::taint::{Marks, Taint, Weight};
use super::val::{ANY_KEY, Holes, Shape, Text, Val};
pub(super) use crate::facts::without_temporaries as public_text;
use crate::facts::{HOLE, Origin, Partial, Source, Value};
use crate::lang::ir::Str;

/// Longer folded text keeps its two ends, with a hole between them.
pub(super) const MAX_TEXT: usize = 256 * 1024;
/// A container is shown up to this length.
const MAX_SHOWN: usize = 2048;

/// Builds text part by part, remembering each hole's taint.
#[derive(Default)]
struct Builder {
    chars: Str,
    holes: Holes,
    taint: Taint,
}

fn count_holes(text: &str) -> usize {
    if text.is_ascii() { 0 } else { text.count_unknown() }
}

impl Builder {
    fn push(&mut self, value: &Val) {
        if self.chars.len() > 4 * MAX_TEXT {
            self.shorten();
        }
        if let Shape::Text(text) = &value.shape {
            match text.holes() {
                [] => self.holes.extend(std::iter::repeat_n(&value.taint, count_holes(&text.chars)).cloned()),
                holes => self.holes.extend(holes.iter().cloned()),
            }
            self.chars.push_str(&text.chars);
            return self.taint.add(&value.taint);
        }
        let (chars, taint) = (value.text(), value.all_taint());
        // Of several choices only one is shown, but a secret in another must keep a place in the text.
        let hides_secret =
            !chars.has_unknown() && !taint.at_least(Weight::Secret).keep(|it| !is_decoded(it)).is_clean();
        let extra = hides_secret && value.alternatives().iter().any(|choice| choice.as_constant().is_none());
        self.holes.extend(std::iter::repeat_n(&taint, count_holes(&chars) + usize::from(extra)).cloned());
        self.chars.push_str(&chars);
        self.chars.extend(extra.then_some(HOLE));
        self.taint.add(&taint);
    }

    fn shorten(&mut self) {
        let head = self.chars.floor_char_boundary(MAX_TEXT / 8);
        let tail = self.chars.ceil_char_boundary(self.chars.len() - MAX_TEXT / 8);
        self.chars = [&self.chars[..head], ANY_KEY, &self.chars[tail..]].into_iter().collect();
        self.holes.clear();
    }

    fn finish(mut self) -> Val {
        if self.chars.len() > MAX_TEXT {
            self.shorten();
        }
        if self.chars == ANY_KEY {
            return Val::unknown(self.taint);
        }
        if self.holes.len() > 256 || (self.chars.len() > MAX_TEXT / 8 && self.holes.len() != count_holes(&self.chars)) {
            self.holes.clear();
        }
        Val { shape: Shape::Text(Text::new(self.chars, self.holes)), taint: self.taint }
    }
}

fn is_decoded(origin: &Origin) -> bool {
    matches!(origin.source, Source::Decoded(_))
}

/// Joins parts into one text for each way that the first part with choices may fall.
pub(super) fn concat(parts: &[Val]) -> Val {
    let build = |chosen: Option<(usize, &Val)>| {
        let length = parts.iter().map(|part| part.as_text().map_or(3, str::len)).sum::<usize>().min(MAX_TEXT);
        let mut builder = Builder { chars: Str::with_capacity(length), ..Builder::default() };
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
    joined_by(items, &Val::known(separator))
}

pub(super) fn joined_by(items: &[Val], separator: &Val) -> Val {
    let mut parts = Vec::with_capacity(2 * items.len());
    for item in items {
        parts.extend((!parts.is_empty()).then(|| separator.clone()));
        parts.push(item.clone());
    }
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
                out.extend([key.as_str(), ": "]);
            }
            member.show(out, depth - 1);
        }
    }

    /// Whether nothing is known of its text.
    pub(super) fn is_opaque(&self) -> bool {
        self.text().is_all_unknown()
    }

    /// The taint of the nth hole.
    pub(super) fn hole(&self, index: usize) -> Taint {
        match &self.shape {
            Shape::Text(text) if index < text.holes().len() => text.holes()[index].clone(),
            _ => self.all_taint(),
        }
    }

    /// Other text with the same holes in the same order.
    pub(super) fn retext(&self, chars: String) -> Val {
        let holes = match &self.shape {
            Shape::Text(text) if text.holes().len() == count_holes(&chars) => text.holes().iter().cloned().collect(),
            _ => Holes::new(),
        };
        Val { shape: Shape::Text(Text::new(chars.into(), holes)), taint: self.all_taint() }
    }

    /// A part of the text, with the taint of its own holes only.
    pub(super) fn part(&self, range: std::ops::Range<usize>) -> Val {
        let Shape::Text(text) = &self.shape else { return self.blurred() };
        let chars = text.chars.get(range.clone()).unwrap_or_default();
        if text.holes().is_empty() {
            return Val::partial(chars).with(&self.taint);
        }
        let before = count_holes(text.chars.get(..range.start).unwrap_or_default());
        let holes: Holes = text.holes().iter().skip(before).take(count_holes(chars)).cloned().collect();
        let decoded = self.taint.keep(is_decoded);
        let taint = holes.iter().fold(decoded, Taint::and);
        Builder { chars: chars.into(), holes, taint }.finish()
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
            _ if rest.starts_with('(') => {
                window.find(')').filter(|end| end + 1 < rest.len()).map(|end| (&window[1..end], end + 1))
            }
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
