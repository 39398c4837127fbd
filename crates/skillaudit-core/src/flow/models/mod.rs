//! What outside APIs and commands do, read from the tables in `data/models`.

mod slot;

use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;

pub(super) use self::slot::{Selector, Slot};
use super::effects::{self, Verb};
use crate::lang::Language;

pub(super) static COMMANDS: LazyLock<Table> = LazyLock::new(|| {
    Table::read(&[include_str!("../../../data/models/commands.txt"), include_str!("../../../data/models/packages.txt")])
});
static COMMON: LazyLock<Table> = LazyLock::new(|| Table::read(&[include_str!("../../../data/models/common.txt")]));
static PYTHON: LazyLock<Table> = LazyLock::new(|| Table::read(&[include_str!("../../../data/models/python.txt")]));
static JAVASCRIPT: LazyLock<Table> =
    LazyLock::new(|| Table::read(&[include_str!("../../../data/models/javascript.txt")]));
static DOTNET: LazyLock<Table> = LazyLock::new(|| Table::read(&[include_str!("../../../data/models/dotnet.txt")]));
static OTHERS: LazyLock<Table> = LazyLock::new(|| Table::read(&[include_str!("../../../data/models/others.txt")]));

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
    pub(super) run: Option<Verb>,
    /// Each slot with its selectors, as written and as understood.
    slots: Vec<(Slot, Vec<(&'static str, Selector)>)>,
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

    /// Whether what it runs may run at any later time.
    pub(super) fn is_for_later(&self) -> bool {
        self.text.starts_with("later ")
    }

    pub(super) fn effects(&self) -> &[Effect] {
        self.effects.get_or_init(|| {
            self.text.trim_start_matches("is ").trim_start_matches("later ").split(';').map(Effect::parse).collect()
        })
    }

    /// The slots that list this flag.
    fn slots_with(&self, flag: &str) -> impl Iterator<Item = Slot> {
        let slots = self.effects().iter().flat_map(|effect| &effect.slots);
        slots.filter(move |(_, selectors)| selectors.iter().any(|(written, _)| *written == flag)).map(|(slot, _)| *slot)
    }

    /// Whether the model reads a value after this flag.
    pub(super) fn takes_value(&self, flag: &str) -> bool {
        self.slots_with(flag).any(|slot| !slot.lists_switches())
    }

    pub(super) fn mentions(&self, flag: &str) -> bool {
        self.slots_with(flag).next().is_some()
    }

    /// The words of the line that are neither verbs nor slots.
    #[cfg(test)]
    pub(super) fn unknown_words(&self) -> Vec<&'static str> {
        let verbs = self.effects().iter().filter(|effect| effect.run.is_none()).map(|effect| effect.verb);
        let slots = self
            .text
            .trim_start_matches("is ")
            .trim_start_matches("later ")
            .split(';')
            .flat_map(|it| it.split_whitespace().skip(1));
        let slots = slots.filter_map(|slot| slot.split('=').next());
        verbs.chain(slots.filter(|name| Slot::named(name).is_none())).collect()
    }
}

impl Effect {
    fn parse(text: &'static str) -> Self {
        let mut words = text.split_whitespace();
        let verb = words.next().unwrap_or_default();
        let slot = |word: &'static str| {
            let (name, list) = word.split_once('=').unwrap_or((word, ""));
            let selectors = list.split(',').filter(|it| !it.is_empty()).map(|it| (it, Selector::parse(it)));
            Some((Slot::named(name)?, selectors.collect()))
        };
        Self { verb, run: effects::verb(verb), slots: words.filter_map(slot).collect() }
    }

    pub(super) fn has(&self, slot: Slot) -> bool {
        self.slots.iter().any(|(name, _)| *name == slot)
    }

    fn listed(&self, slot: Slot) -> impl Iterator<Item = &(&'static str, Selector)> {
        self.slots.iter().filter(move |(name, _)| *name == slot).flat_map(|(_, selectors)| selectors)
    }

    pub(super) fn selectors(&self, slot: Slot) -> impl Iterator<Item = Selector> {
        self.listed(slot).map(|(_, selector)| *selector)
    }

    /// A slot that holds plain words.
    pub(super) fn words(&self, slot: Slot) -> impl Iterator<Item = &'static str> {
        self.listed(slot).map(|(written, _)| *written)
    }

    pub(super) fn word(&self, slot: Slot) -> Option<&'static str> {
        self.words(slot).next()
    }
}
