//! TOML, YAML and JSON as one tree that knows its lines, so that every mistake is reported in the same way.

use std::fmt;

use saphyr_parser::{Event, Parser, ScalarStyle};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

const DEEPEST: usize = 16;

/// Something wrong in a user's file. It shows as `LINE: MESSAGE`, to follow the file's name.
#[derive(Debug)]
pub(super) struct Mistake {
    line: usize,
    message: String,
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.line, self.message)
    }
}

pub(super) type Checked<T> = Result<T, Mistake>;

#[derive(Debug)]
pub(super) struct Node {
    pub(super) line: usize,
    value: Value,
}

#[derive(Debug)]
enum Value {
    Nothing,
    /// A string, number, Boolean or date, as text.
    Scalar(String),
    List(Vec<Node>),
    Table(Vec<(Node, Node)>),
}

impl Node {
    pub(super) fn from_toml(text: &str) -> Checked<Self> {
        let breaks: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let line_of = |offset| breaks.partition_point(|&end| end < offset) + 1;
        let table = DeTable::parse(text)
            .map_err(|error| bad_syntax(text, line_of(error.span().map_or(0, |span| span.start)), error.message()))?;
        Ok(toml_node(Spanned::new(0..0, DeValue::Table(table.into_inner())), &line_of))
    }

    /// Reads YAML, and so JSON.
    pub(super) fn from_yaml(text: &str) -> Checked<Self> {
        let mut open = vec![(1, Vec::new())];
        let text = &if text.trim_start().starts_with('{') { without_surrogates(text) } else { text.to_owned() };
        for event in Parser::new_from_str(text) {
            let (event, span) = event.map_err(|error| bad_syntax(text, error.marker().line(), error.info()))?;
            let line = span.start.line();
            let mut close = || open.pop().unwrap_or_default();
            let (line, value) = match event {
                Event::Scalar(text, ScalarStyle::Plain, ..) if matches!(&*text, "" | "~" | "null") => {
                    (line, Value::Nothing)
                }
                Event::Scalar(text, ..) => (line, Value::Scalar(text.into_owned())),
                Event::SequenceEnd => {
                    let (line, items) = close();
                    (line, Value::List(items))
                }
                Event::MappingEnd => {
                    let (line, items) = close();
                    let mut items = items.into_iter();
                    (line, Value::Table(std::iter::from_fn(|| items.next().zip(items.next())).collect()))
                }
                Event::SequenceStart(..) | Event::MappingStart(..) if open.len() < DEEPEST => {
                    open.push((line, Vec::new()));
                    continue;
                }
                Event::SequenceStart(..) | Event::MappingStart(..) => {
                    return Err(Mistake { line, message: "this is nested too deeply".to_owned() });
                }
                Event::Alias(_) => {
                    return Err(Mistake { line, message: "aliases are not read; write the value out".to_owned() });
                }
                _ => continue,
            };
            if let Some((_, siblings)) = open.last_mut() {
                siblings.push(Self { line, value });
            }
        }
        let mut documents = open.into_iter().flat_map(|(_, nodes)| nodes).filter(|node| !node.is_nothing());
        match (documents.next(), documents.next()) {
            (Some(root), None) => Ok(root),
            (_, Some(second)) => Err(second.mistake("expected one document, but another starts here")),
            (None, None) => Err(Mistake { line: 1, message: "the file is empty".to_owned() }),
        }
    }

    pub(super) fn mistake(&self, message: impl Into<String>) -> Mistake {
        Mistake { line: self.line, message: message.into() }
    }

    fn is_nothing(&self) -> bool {
        matches!(self.value, Value::Nothing)
    }

    pub(super) fn text(&self) -> Checked<&str> {
        match &self.value {
            Value::Scalar(text) if !text.trim().is_empty() => Ok(text.trim()),
            Value::Scalar(_) | Value::Nothing => Err(self.mistake("this value is empty")),
            Value::List(_) | Value::Table(_) => Err(self.mistake("expected a single value, not a list or table")),
        }
    }

    pub(super) fn parse<T>(&self, parse: impl FnOnce(&str) -> Result<T, String>) -> Checked<T> {
        let text = self.text()?;
        parse(text).map_err(|cause| self.mistake(format!("invalid value `{text}`: {cause}")))
    }

    /// The value that goes with this node's text among `choices`.
    pub(super) fn choice<T: Copy>(&self, what: &str, choices: &[(&str, T)]) -> Checked<T> {
        let text = self.text()?;
        let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
        let names = || choices.iter().map(|(name, _)| *name).collect::<Vec<_>>();
        chosen.map(|(_, value)| *value).ok_or_else(|| self.mistake(unknown(what, text, &names())))
    }

    /// The items of a list. One item alone is a list of one.
    pub(super) fn items(&self) -> &[Self] {
        match &self.value {
            Value::Nothing => &[],
            Value::List(items) => items,
            Value::Scalar(_) | Value::Table(_) => std::slice::from_ref(self),
        }
    }

    pub(super) fn entries(&self) -> Checked<&[(Self, Self)]> {
        match &self.value {
            Value::Table(entries) => Ok(entries),
            _ => Err(self.mistake("expected a table of keys and values")),
        }
    }

    /// Checks that this is a table whose keys are all in `valid`, each once.
    pub(super) fn allow_keys(&self, valid: &[&str]) -> Checked<()> {
        let mut seen = Vec::new();
        for (key, _) in self.entries()? {
            let name = key.text()?;
            if !valid.contains(&name) {
                return Err(key.mistake(unknown("key", name, valid)));
            }
            if seen.contains(&name) {
                return Err(key.mistake(format!("the key `{name}` is repeated")));
            }
            seen.push(name);
        }
        Ok(())
    }

    pub(super) fn get(&self, key: &str) -> Option<&Self> {
        let is_key = |name: &Self| matches!(&name.value, Value::Scalar(name) if name.trim() == key);
        let (_, value) = self.entries().ok()?.iter().find(|(name, _)| is_key(name))?;
        Some(value).filter(|value| !value.is_nothing())
    }

    pub(super) fn require(&self, key: &str) -> Checked<&Self> {
        self.get(key).ok_or_else(|| self.mistake(format!("`{key}` is required here")))
    }

    /// The items of the list under `key`; none if it is absent.
    pub(super) fn list(&self, key: &str) -> &[Self] {
        self.get(key).map(Self::items).unwrap_or_default()
    }

    /// The parsed value under `key`, if there is one.
    pub(super) fn optional<T>(&self, key: &str, parse: impl FnOnce(&str) -> Result<T, String>) -> Checked<Option<T>> {
        self.get(key).map(|node| node.parse(parse)).transpose()
    }
}

/// Names the character at fault too, if it is one that an editor put in and the eye misses.
fn bad_syntax(text: &str, line: usize, cause: &str) -> Mistake {
    let hint = text.lines().nth(line.saturating_sub(1)).unwrap_or_default().chars().find_map(|c| match c {
        '\u{a0}' | '\u{202f}' | '\u{3000}' => Some(" (this line has a no-break or wide space)"),
        '‘' | '’' | '“' | '”' => Some(" (this line has curly quotes)"),
        _ => None,
    });
    Mistake { line, message: format!("{cause}{}", hint.unwrap_or_default()) }
}

/// Respells the one JSON escape that YAML lacks: a pair of `\u` escapes for one character.
fn without_surrogates(json: &str) -> String {
    let unit = |escape: Option<&str>| u16::from_str_radix(escape?.strip_prefix("\\u")?, 16).ok();
    let (mut yaml, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(start) = rest.find('\\') {
        yaml.push_str(&rest[..start]);
        rest = &rest[start..];
        let pair = unit(rest.get(..6)).zip(unit(rest.get(6..12)));
        let joined = pair.and_then(|pair| char::decode_utf16(<[u16; 2]>::from(pair)).next()?.ok());
        let (spelled, length) = match joined {
            Some(c) if c.len_utf16() == 2 => (&*format!("\\U{:08x}", u32::from(c)), 12),
            _ if rest.starts_with("\\\\") => ("\\\\", 2),
            _ => ("\\", 1),
        };
        yaml.push_str(spelled);
        rest = &rest[length..];
    }
    yaml + rest
}

fn toml_node(value: Spanned<DeValue>, line_of: &impl Fn(usize) -> usize) -> Node {
    let line = line_of(value.span().start);
    let value = match value.into_inner() {
        DeValue::String(text) => Value::Scalar(text.into_owned()),
        DeValue::Integer(number) => Value::Scalar(number.to_string()),
        DeValue::Float(number) => Value::Scalar(number.to_string()),
        DeValue::Boolean(truth) => Value::Scalar(truth.to_string()),
        DeValue::Datetime(date) => Value::Scalar(date.to_string()),
        DeValue::Array(items) => Value::List(items.into_iter().map(|item| toml_node(item, line_of)).collect()),
        DeValue::Table(table) => {
            let key_node =
                |key: Spanned<_>| toml_node(Spanned::new(key.span(), DeValue::String(key.into_inner())), line_of);
            let mut entries: Vec<_> =
                table.into_iter().map(|(key, item)| (key_node(key), toml_node(item, line_of))).collect();
            entries.sort_by_key(|(key, _)| key.line);
            Value::Table(entries)
        }
    };
    Node { line, value }
}

/// Says that `name` is no valid `what`, and which valid one is nearest.
pub(super) fn unknown(what: &str, name: &str, valid: &[&str]) -> String {
    let typed: String = name.chars().take(80).collect();
    let likeness = |candidate: &str| strsim::jaro_winkler(&typed.to_lowercase(), candidate);
    let nearest = valid.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let nearest = nearest.map(|nearest| format!("; the nearest is `{nearest}`")).unwrap_or_default();
    let all = if (2..=8).contains(&valid.len()) { format!(" (valid: {})", valid.join(", ")) } else { String::new() };
    format!("unknown {what} `{typed}`{nearest}{all}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_syntax_gives_the_same_tree_with_lines() {
        let toml = Node::from_toml("a = 1_000\n\n[[b]]\nc = 'x'\n");
        let yaml = Node::from_yaml("a: 1000\n\nb:\n  - c: x\n");
        let json = Node::from_yaml("{\"a\":1000,\n\n\t\"b\": [\n\t\t{\"c\":\t\"x\"}]}");
        for root in [toml.unwrap(), yaml.unwrap(), json.unwrap()] {
            let inner = root.list("b")[0].require("c").unwrap();
            assert_eq!(
                (root.require("a").unwrap().text().unwrap(), inner.text().unwrap(), inner.line),
                ("1000", "x", 4)
            );
        }
    }

    #[test]
    fn json_escapes_are_read() {
        let root = Node::from_yaml(r#"{"a": "\ud83c\udf0a \u00e9\u00e9 \\ud83c\\udf0a \/"}"#).unwrap();
        assert_eq!(root.require("a").unwrap().text().unwrap(), r"🌊 éé \ud83c\udf0a /");
    }

    #[test]
    fn a_character_that_the_eye_misses_is_named() {
        assert!(Node::from_toml("\na = “b”").unwrap_err().to_string().ends_with("(this line has curly quotes)"));
    }

    #[test]
    fn yaml_that_could_mislead_or_explode_is_refused() {
        let refusal =
            |text: &str| Node::from_yaml(text).and_then(|root| root.allow_keys(&["a", "b"])).unwrap_err().to_string();
        assert_eq!(refusal("a: &x 1\nb: *x\n"), "2: aliases are not read; write the value out");
        assert_eq!(refusal("a: 1\na: 2\n"), "2: the key `a` is repeated");
        assert_eq!(refusal("a: 1\n---\nb: 2\n"), "3: expected one document, but another starts here");
        assert_eq!(refusal(&"- ".repeat(100_000)), "1: this is nested too deeply");
    }
}
