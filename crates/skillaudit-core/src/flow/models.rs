//! What outside APIs and commands do, read from the tables in `data/models`.

use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;

use crate::lang::Language;

pub(super) static COMMANDS: LazyLock<Table> = LazyLock::new(|| {
    Table::read(&[include_str!("../../data/models/commands.txt"), include_str!("../../data/models/packages.txt")])
});
static COMMON: LazyLock<Table> = LazyLock::new(|| Table::read(&[include_str!("../../data/models/common.txt")]));
static PYTHON: LazyLock<Table> = LazyLock::new(|| Table::read(&[include_str!("../../data/models/python.txt")]));
static JAVASCRIPT: LazyLock<Table> = LazyLock::new(|| Table::read(&[include_str!("../../data/models/javascript.txt")]));
static DOTNET: LazyLock<Table> = LazyLock::new(|| Table::read(&[include_str!("../../data/models/dotnet.txt")]));
static OTHERS: LazyLock<Table> = LazyLock::new(|| Table::read(&[include_str!("../../data/models/others.txt")]));

pub(super) struct Table {
    names: FxHashMap<Box<str>, usize>,
    models: Vec<Model>,
}

/// One line of a table. It is parsed when first used.
pub(super) struct Model {
    text: &'static str,
    effects: OnceLock<Vec<Effect>>,
}

pub(super) struct Effect {
    pub(super) verb: &'static str,
    slots: Vec<(&'static str, Vec<&'static str>)>,
}

/// The model of an API, by its full name.
pub(super) fn find(language: Language, name: &str) -> Option<&'static Model> {
    let own = match language {
        Language::Python => PYTHON.get(name),
        Language::JavaScript | Language::TypeScript => JAVASCRIPT.get(name),
        Language::PowerShell => DOTNET.get(name.to_ascii_lowercase().trim_start_matches("system.")),
        _ => OTHERS.get(name),
    };
    own.or_else(|| COMMON.get(name))
}

#[cfg(test)]
pub(super) fn all_models() -> impl Iterator<Item = &'static Model> {
    [&COMMANDS, &COMMON, &PYTHON, &JAVASCRIPT, &DOTNET, &OTHERS].into_iter().flat_map(|table| &table.models)
}

impl Table {
    fn read(texts: &[&'static str]) -> Self {
        let mut table = Self { names: FxHashMap::default(), models: Vec::new() };
        for line in texts.iter().flat_map(|text| entries(text)) {
            let Some((names, text)) = line.split_once(char::is_whitespace) else { continue };
            expand(String::new(), names, &mut |name| {
                let earlier = table.names.insert(name.as_str().into(), table.models.len());
                debug_assert!(earlier.is_none(), "`{name}` has two models");
            });
            table.models.push(Model { text: text.trim(), effects: OnceLock::new() });
        }
        table
    }

    pub(super) fn get(&self, name: &str) -> Option<&Model> {
        self.names.get(name).map(|at| &self.models[*at])
    }
}

/// Each line with the indented lines that continue it.
fn entries(text: &'static str) -> impl Iterator<Item = &'static str> {
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).filter(|at| text.as_bytes().get(at + 1) != Some(&b' '));
    let cut = |start: &mut usize, end: usize| Some(&text[std::mem::replace(start, end + 1)..end]);
    ends.scan(0, cut).filter(|entry| !entry.starts_with('#'))
}

/// Expands `a.{b,c}` as a shell would.
fn expand(prefix: String, pattern: &str, each: &mut impl FnMut(String)) {
    match pattern.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?))) {
        Some((before, (choices, after))) => {
            choices.split(',').for_each(|choice| expand([&prefix, before, choice].concat(), after, each));
        }
        None => each(prefix + pattern),
    }
}

impl Model {
    /// The name that this one stands for.
    pub(super) fn alias(&self) -> Option<&'static str> {
        self.text.strip_prefix("= ")
    }

    /// Whether it takes effect when it is named rather than called.
    pub(super) fn is_property(&self) -> bool {
        self.text.starts_with("is ")
    }

    pub(super) fn effects(&self) -> &[Effect] {
        self.effects.get_or_init(|| self.text.trim_start_matches("is ").split(';').map(Effect::parse).collect())
    }

    /// Whether the model reads a value after this flag.
    pub(super) fn takes_value(&self, flag: &str) -> bool {
        const SWITCHES: &[&str] =
            &["if", "unless", "insecure", "recursive", "append", "saves", "switches", "alone", "counts", "in-place"];
        let mut slots = self.effects().iter().flat_map(|effect| &effect.slots);
        slots.any(|(name, selectors)| !SWITCHES.contains(name) && selectors.contains(&flag))
    }

    pub(super) fn mentions(&self, flag: &str) -> bool {
        self.effects().iter().flat_map(|effect| &effect.slots).any(|(_, selectors)| selectors.contains(&flag))
    }
}

impl Effect {
    fn parse(text: &'static str) -> Self {
        let mut words = text.split_whitespace();
        let verb = words.next().unwrap_or_default();
        let slot = |word: &'static str| match word.split_once('=') {
            Some((name, selectors)) => (name, selectors.split(',').collect()),
            None => (word, Vec::new()),
        };
        Self { verb, slots: words.map(slot).collect() }
    }

    pub(super) fn has(&self, slot: &str) -> bool {
        self.slots.iter().any(|(name, _)| *name == slot)
    }

    pub(super) fn selectors(&self, slot: &str) -> impl Iterator<Item = &'static str> {
        self.slots.iter().filter(move |(name, _)| *name == slot).flat_map(|(_, selectors)| selectors).copied()
    }

    /// A slot that holds a plain word.
    pub(super) fn word(&self, slot: &str) -> Option<&'static str> {
        self.selectors(slot).next()
    }
}
