//! Reads the user's TOML, YAML and JSON with serde, so that every mistake has its file, line and cause.

use std::fmt;
use std::marker::PhantomData;
use std::path::Path;

use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{DeserializeOwned, Deserializer, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::budget::BudgetBreach;

use crate::files;

/// Something wrong in a user's file.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {message}")]
pub(crate) struct Mistake {
    place: String,
    message: String,
}

pub(super) type Checked<T> = Result<T, Mistake>;

/// A single value of a TOML file.
pub(super) type Value = toml::Spanned<Text>;
/// A list of a TOML file, in which one item alone is a list of one.
pub(super) type List<T = Text> = Option<toml::Spanned<Items<T>>>;
/// A single value of a YAML or JSON file.
pub(super) type YamlValue = serde_saphyr::Spanned<String>;

pub(super) struct File {
    pub(super) name: String,
    text: String,
    breaks: Vec<usize>,
}

/// A value that knows where it stands.
pub(super) trait Placed {
    fn line(&self, file: &File) -> usize;
}

impl Placed for usize {
    fn line(&self, _: &File) -> usize {
        *self
    }
}

impl<T> Placed for toml::Spanned<T> {
    fn line(&self, file: &File) -> usize {
        file.line_at(self.span().start)
    }
}

impl<T> Placed for serde_saphyr::Spanned<T> {
    fn line(&self, _: &File) -> usize {
        self.referenced.line() as usize
    }
}

pub(super) trait Scalar: Placed {
    fn as_text(&self) -> &str;
}

impl Scalar for Value {
    fn as_text(&self) -> &str {
        self.get_ref().0.trim()
    }
}

impl Scalar for YamlValue {
    fn as_text(&self) -> &str {
        self.value.trim()
    }
}

impl File {
    pub(super) fn read(path: &Path) -> anyhow::Result<Self> {
        Ok(Self::new(path.display().to_string(), files::read_text(path)?))
    }

    pub(super) fn new(name: String, text: String) -> Self {
        Self { name, breaks: text.match_indices('\n').map(|(offset, _)| offset).collect(), text }
    }

    pub(super) fn toml<T: DeserializeOwned>(&self) -> Checked<T> {
        toml::from_str(&self.text)
            .map_err(|error| self.refusal(self.line_at(error.span().map_or(0, |span| span.start)), error.message()))
    }

    /// Reads YAML, and so JSON.
    pub(super) fn yaml<T: DeserializeOwned>(&self) -> Checked<T> {
        use serde_saphyr::Error;
        // The file's size bounds its nodes, since there are no aliases.
        let budget =
            serde_saphyr::budget!(max_aliases: 0, max_depth: 16, max_events: usize::MAX, max_nodes: usize::MAX);
        let options = serde_saphyr::options!(budget: budget, with_snippet: false);
        let read = serde_saphyr::from_str_with_options::<Option<T>>(&self.text, options).map_err(|error| {
            let cause = match &error {
                Error::SerdeUnknownField { field, expected, .. } => unknown("key", field, expected),
                Error::DuplicateMappingKey { key: Some(key), .. } => format!("the key `{key}` is repeated"),
                Error::MultipleDocuments { .. } => "expected one document, but another starts here".to_owned(),
                Error::NullIntoString { .. } => EMPTY.to_owned(),
                Error::Budget { breach: BudgetBreach::Aliases { .. }, .. } => {
                    "aliases are not read; write the value out".to_owned()
                }
                Error::Budget { breach: BudgetBreach::Depth { .. }, .. } => "this is nested too deeply".to_owned(),
                other => other.to_string().split(" at line ").next().unwrap_or_default().to_owned(),
            };
            self.refusal(error.location().map_or(1, |place| place.line().max(1) as usize), &cause)
        });
        read?.ok_or_else(|| self.mistake(&1, "the file is empty"))
    }

    fn line_at(&self, offset: usize) -> usize {
        self.breaks.partition_point(|&end| end < offset) + 1
    }

    /// Rewords serde's messages, and names a character that an editor put in and the eye misses.
    fn refusal(&self, line: usize, cause: &str) -> Mistake {
        let quoted: Vec<&str> = cause.split('`').skip(1).step_by(2).collect();
        let cause = match quoted.split_first() {
            Some((key, valid)) if cause.starts_with("unknown field") => unknown("key", key, valid),
            Some((key, _)) if cause.starts_with("missing field") => format!("`{key}` is required here"),
            _ => cause.to_owned(),
        };
        let hint = self.text.lines().nth(line - 1).unwrap_or_default().chars().find_map(|c| match c {
            '\u{a0}' | '\u{202f}' | '\u{3000}' => Some(" (this line has a no-break or wide space)"),
            '‘' | '’' | '“' | '”' => Some(" (this line has curly quotes)"),
            _ => None,
        });
        self.mistake(&line, cause + hint.unwrap_or_default())
    }

    /// `FILE:LINE`.
    pub(super) fn place(&self, at: &impl Placed) -> String {
        format!("{}:{}", self.name, at.line(self))
    }

    pub(super) fn mistake(&self, at: &impl Placed, message: impl Into<String>) -> Mistake {
        Mistake { place: self.place(at), message: message.into() }
    }

    /// For YAML, where serde would place a missing key at the entry's end.
    pub(super) fn required<'a, T>(&self, entry: &impl Placed, key: &str, value: &'a Option<T>) -> Checked<&'a T> {
        value.as_ref().ok_or_else(|| self.mistake(entry, format!("`{key}` is required here")))
    }

    pub(super) fn text<'a>(&self, value: &'a impl Scalar) -> Checked<&'a str> {
        Some(value.as_text()).filter(|text| !text.is_empty()).ok_or_else(|| self.mistake(value, EMPTY))
    }

    pub(super) fn parse<T>(&self, value: &impl Scalar, parse: impl FnOnce(&str) -> Result<T, String>) -> Checked<T> {
        let text = self.text(value)?;
        parse(text).map_err(|cause| self.mistake(value, format!("invalid value `{text:.200}`: {cause}")))
    }

    pub(super) fn optional<T>(
        &self,
        value: &Option<impl Scalar>,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> Checked<Option<T>> {
        value.as_ref().map(|value| self.parse(value, parse)).transpose()
    }

    pub(super) fn each<T>(&self, list: &List, parse: impl Fn(&str) -> Result<T, String>) -> Checked<Vec<T>> {
        items(list).iter().map(|value| self.parse(value, &parse)).collect()
    }

    /// The one of `choices` that the value names.
    pub(super) fn choice<T: Copy>(
        &self,
        value: &impl Scalar,
        what: &str,
        choices: &[T],
        name: impl Fn(T) -> &'static str,
    ) -> Checked<T> {
        let text = self.text(value)?;
        let chosen = choices.iter().copied().find(|&choice| name(choice).eq_ignore_ascii_case(text));
        let names = || choices.iter().copied().map(&name).collect::<Vec<_>>();
        chosen.ok_or_else(|| self.mistake(value, unknown(what, text, &names())))
    }

    pub(super) fn optional_choice<T: Copy>(
        &self,
        value: &Option<Value>,
        what: &str,
        choices: &[T],
        name: impl Fn(T) -> &'static str,
    ) -> Checked<Option<T>> {
        value.as_ref().map(|value| self.choice(value, what, choices, name)).transpose()
    }

    pub(super) fn switch(&self, value: &Option<Value>) -> Checked<Option<bool>> {
        self.optional_choice(value, "value", &[true, false], |on| if on { "true" } else { "false" })
    }

    pub(super) fn check_version(&self, version: &Option<impl Scalar>, known: u32) -> Checked<()> {
        let cause = || format!("this skillaudit reads version {known} of this file");
        self.optional(version, |text| (text == known.to_string()).then_some(()).ok_or_else(cause)).map(drop)
    }
}

const EMPTY: &str = "this value is empty";

/// Says that `name` is no valid `what`, and which valid one is nearest.
pub(crate) fn unknown(what: &str, name: &str, valid: &[&str]) -> String {
    let typed: String = name.chars().take(80).collect();
    let likeness = |candidate: &str| strsim::jaro_winkler(&typed.to_lowercase(), candidate);
    let nearest = valid.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let nearest = nearest.map(|nearest| format!("; the nearest is `{nearest}`")).unwrap_or_default();
    let all = if (2..=8).contains(&valid.len()) { format!(" (valid: {})", valid.join(", ")) } else { String::new() };
    format!("unknown {what} `{typed}`{nearest}{all}")
}

/// A string, number, Boolean or date, as text, since people quote them or not.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Text(String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match toml::Value::deserialize(deserializer)? {
            toml::Value::String(text) => Ok(Self(text)),
            toml::Value::Datetime(date) => Ok(Self(date.to_string())),
            toml::Value::Array(_) | toml::Value::Table(_) => {
                Err(serde::de::Error::custom("expected a single value, not a list or table"))
            }
            other => Ok(Self(other.to_string())),
        }
    }
}

#[derive(Clone)]
pub(super) enum Items<T> {
    One(T),
    Many(Vec<toml::Spanned<T>>),
}

pub(super) fn items<T: Clone>(list: &List<T>) -> Vec<toml::Spanned<T>> {
    match list.as_ref().map(|list| (list.span(), list.get_ref())) {
        None => Vec::new(),
        Some((span, Items::One(item))) => vec![toml::Spanned::new(span, item.clone())],
        Some((_, Items::Many(items))) => items.clone(),
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Items<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ItemsVisitor(PhantomData))
    }
}

// An untagged enum would lose the spans.
struct ItemsVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for ItemsVisitor<T> {
    type Value = Items<T>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a list")
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<Self::Value, E> {
        T::deserialize(text.into_deserializer()).map(Items::One)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map)).map(Items::One)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items)).map(Items::Many)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn file(text: &str) -> File {
        File::new("f".to_owned(), text.to_owned())
    }

    #[test]
    fn a_value_is_text_with_a_line_however_it_is_written() {
        let toml = file("a = 1_000\nb = 2030-01-31\nc = ['x',\n true]\nd = 'y'");
        let values: BTreeMap<String, Value> = file("a = 1_000\nb = 2030-01-31").toml().unwrap();
        assert_eq!((values["a"].as_text(), values["b"].as_text()), ("1000", "2030-01-31"));
        #[derive(Deserialize)]
        struct Lists {
            c: List,
            d: List,
        }
        let Lists { c, d } = toml.toml().unwrap();
        let placed = [c, d].map(|list| items(&list)).concat();
        let placed: Vec<_> = placed.iter().map(|value| (value.as_text(), value.line(&toml))).collect();
        assert_eq!(placed, [("x", 3), ("true", 4), ("y", 5)]);
    }

    #[test]
    fn json_escapes_and_tabs_are_read_and_digits_stay_text() {
        let json = file("{\"b\":0123e4,\n\t\"a\":\t\"\\ud83c\\udf0a \\u00e9\\u00e9 \\\\ud83c\\\\udf0a \\/\"}");
        let values: BTreeMap<String, YamlValue> = json.yaml().unwrap();
        assert_eq!((values["a"].as_text(), values["a"].line(&json)), (r"🌊 éé \ud83c\udf0a /", 2));
        assert_eq!(values["b"].as_text(), "0123e4");
    }

    #[test]
    fn a_character_that_the_eye_misses_is_named() {
        let mistake = file("\na = “b”").toml::<toml::Table>().unwrap_err().to_string();
        assert!(mistake.starts_with("f:2: ") && mistake.ends_with("(this line has curly quotes)"), "{mistake}");
    }

    #[test]
    fn yaml_that_could_mislead_or_explode_is_refused() {
        let refusal = |text: &str| file(text).yaml::<serde_json::Value>().unwrap_err().to_string();
        assert_eq!(refusal("a: &x 1\nb: *x\n"), "f:2: aliases are not read; write the value out");
        assert_eq!(refusal("a: 1\na: 2\n"), "f:2: the key `a` is repeated");
        assert!(refusal("a: 1\n---\nb: 2\n").ends_with(": expected one document, but another starts here"));
        assert_eq!(refusal(&"- ".repeat(100_000)), "f:1: this is nested too deeply");
        assert_eq!(refusal("# nothing\n"), "f:1: the file is empty");
    }
}
