//! One lenient tree, with spans, for JSON, JSON5, YAML and TOML.

mod json;
mod toml;
mod yaml;

pub(super) use self::toml::toml;
pub(crate) use json::json;
pub(super) use yaml::yaml;

use crate::span::Span;
use crate::text::pieces;

/// Deeper containers are merged into one list, which keeps their text.
const DEPTH_LIMIT: usize = 48;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) span: Span,
    pub(crate) value: Value,
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    /// Any scalar, as text.
    Text(String),
    List(Vec<Node>),
    /// A repeated key stays repeated: agents differ in which one they take.
    Map(Vec<(Node, Node)>),
}

impl Node {
    /// Empty for a container.
    pub(crate) fn text(&self) -> &str {
        match &self.value {
            Value::Text(text) => text,
            _ => "",
        }
    }

    pub(crate) fn is_true(&self) -> bool {
        ["true", "yes", "on", "1"].iter().any(|word| self.text().eq_ignore_ascii_case(word))
    }

    /// A list's items; anything else counts as a list of itself.
    pub(crate) fn items(&self) -> &[Self] {
        match &self.value {
            Value::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub(crate) fn entries(&self) -> &[(Self, Self)] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    /// The last value of a key.
    pub(crate) fn get(&self, key: &str) -> Option<&Self> {
        self.entries().iter().rev().find(|(name, _)| name.text() == key).map(|(_, value)| value)
    }

    /// The text of a key's last value, or nothing.
    pub(crate) fn text_of(&self, key: &str) -> &str {
        self.get(key).map_or("", Self::text)
    }

    /// Every value at a dotted path. A step is a key, several keys joined by `|`, or `*`; lists are passed through.
    pub(crate) fn select(&self, path: &str) -> Vec<&Self> {
        pieces(path, b'.').fold(vec![self], |found, step| {
            let entries = found.into_iter().flat_map(Self::items).flat_map(Self::entries);
            let wanted = |key: &Self| step == "*" || pieces(step, b'|').any(|name| name == key.text());
            entries.filter(|(key, _)| wanted(key)).map(|(_, value)| value).collect()
        })
    }

    /// The items of every value at a path.
    pub(crate) fn select_items(&self, path: &str) -> impl Iterator<Item = &Self> + use<'_> {
        self.select(path).into_iter().flat_map(Self::items)
    }

    /// Visits every entry at any depth with the map that holds it, its key and its value.
    pub(crate) fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self, &'a Self, &'a Self)) {
        match &self.value {
            Value::Text(_) => {}
            Value::List(items) => items.iter().for_each(|item| item.walk(visit)),
            Value::Map(entries) => {
                for (key, value) in entries {
                    visit(self, key, value);
                    value.walk(visit);
                }
            }
        }
    }

    /// With every scalar as a string, and the last value of a repeated key.
    pub(crate) fn to_json(&self) -> serde_json::Value {
        match &self.value {
            Value::Text(text) => text.as_str().into(),
            Value::List(items) => items.iter().map(Self::to_json).collect(),
            Value::Map(entries) => entries.iter().map(|(key, value)| (key.text(), value.to_json())).collect(),
        }
    }

    /// From the start of this node to the end of a later one.
    pub(crate) fn through(&self, other: &Self) -> Span {
        Span { start: self.span.start.min(other.span.start), end: self.span.end.max(other.span.end), ..self.span }
    }
}

struct Open {
    span: Span,
    is_map: bool,
    children: Vec<Node>,
}

/// Builds a tree from events, without recursion.
#[derive(Default)]
struct Assembler {
    open: Vec<Open>,
    /// Containers that were opened past the depth limit.
    merged: usize,
    roots: Vec<Node>,
}

impl Assembler {
    fn add(&mut self, node: Node) {
        self.open.last_mut().map_or(&mut self.roots, |open| &mut open.children).push(node);
    }

    fn open(&mut self, span: Span, is_map: bool) {
        if self.open.len() == DEPTH_LIMIT {
            self.merged += 1;
        } else {
            self.open.push(Open { span, is_map: is_map && self.open.len() + 1 < DEPTH_LIMIT, children: Vec::new() });
        }
    }

    fn expects_key(&self) -> bool {
        self.open.last().is_some_and(|open| open.is_map && open.children.len() % 2 == 0)
    }

    /// Ends the innermost container at its last child or at `end`, and gives it back to be added.
    fn close(&mut self, end: Option<u32>) -> Option<Node> {
        if self.merged > 0 {
            self.merged -= 1;
            return None;
        }
        let Open { mut span, is_map, children } = self.open.pop()?;
        span.end = end.or(children.last().map(|last| last.span.end)).unwrap_or(span.end).max(span.start);
        if !is_map {
            return Some(Node { span, value: Value::List(children) });
        }
        let mut entries = Vec::with_capacity(children.len() / 2);
        let mut children = children.into_iter();
        while let Some(key) = children.next() {
            let value = children.next().unwrap_or(Node { span: key.span, value: Value::Text(String::new()) });
            entries.push((key, value));
        }
        Some(Node { span, value: Value::Map(entries) })
    }

    /// The one document, or a list of several.
    fn finish(mut self, whole: Span) -> Node {
        self.merged = 0;
        while let Some(node) = self.close(None) {
            self.add(node);
        }
        if self.roots.len() == 1 { self.roots.remove(0) } else { Node { span: whole, value: Value::List(self.roots) } }
    }
}
