//! The arguments of a call or a command, in one form.

use super::members::any_item;
use super::models::Selector;
use super::taint::{Taint, Weight};
use super::val::{MAX_VISITS, Member, Shape, Val};

#[derive(Clone, Default)]
pub(super) struct Arguments {
    pub(super) positional: Vec<Val>,
    /// Keywords, or a command's flags with their dashes. A flag without a value holds `true`.
    pub(super) named: Vec<(String, Val)>,
    /// What a spread of unknown length may add.
    pub(super) rest: Option<Val>,
    /// The object of a method.
    pub(super) receiver: Option<Val>,
    /// For a command, its words after the program and subcommand, as they were given.
    pub(super) words: Option<Vec<Val>>,
    /// Whether the caller is unknown, so that any parameter may be anything.
    pub(super) is_open: bool,
}

impl Arguments {
    pub(super) fn of(positional: impl IntoIterator<Item = Val>) -> Self {
        Self { positional: positional.into_iter().collect(), ..Self::default() }
    }

    /// Adds the items of a list or the entries of a map, as `*a`, `**a` and `...a` do.
    pub(super) fn spread(&mut self, value: &Val) {
        let loose = match &value.shape {
            Shape::List(list) => {
                self.positional.extend(value.items().unwrap_or_default());
                if list.is_exact() {
                    return;
                }
                // Any of the loose items may be in any of their places.
                let (any, start) = (any_item(list, list.exact()), self.positional.len() + list.exact() - list.len());
                let secrets = any.all_taint().at_least(Weight::Secret);
                self.positional[start..].iter_mut().for_each(|item| item.taint.add(&secrets));
                Some(any).filter(Val::is_telling)
            }
            Shape::Map(map) if !map.is_object => {
                let named = |(key, held): &Member| Some((key.as_deref()?.to_owned(), held.clone().with(&value.taint)));
                return self.named.extend(map.members().iter().filter_map(named));
            }
            _ => Some(value.blurred()),
        };
        self.rest = loose.into_iter().chain(self.rest.take()).reduce(|a, b| Val::join([a, b]));
    }

    pub(super) fn keyword(&self, name: &str) -> Option<&Val> {
        self.named.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Val> {
        self.positional.iter().chain(self.named.iter().map(|(_, value)| value)).chain(&self.rest)
    }

    pub(super) fn taint(&self) -> Taint {
        let mut taint = Taint::default();
        self.all().for_each(|value| value.add_taint_to(&mut taint, &mut { MAX_VISITS }));
        taint
    }

    pub(super) fn at(&self, position: usize) -> Val {
        self.positional.get(position).or(self.rest.as_ref()).cloned().unwrap_or_default()
    }

    /// Adds the arguments that a model's selector picks.
    pub(super) fn select(&self, selector: Selector, into: &mut Vec<Val>) {
        let positional = self.positional.as_slice();
        match selector {
            Selector::Positional => into.extend(positional.iter().chain(&self.rest).cloned()),
            Selector::Keywords => into.extend(self.named.iter().map(|(_, value)| value.clone())),
            Selector::Last => into.extend(positional.last().cloned()),
            Selector::AllButLast => into.extend_from_slice(&positional[..positional.len().saturating_sub(1)]),
            Selector::From(position) => into.extend(positional.iter().skip(position).cloned()),
            Selector::Receiver => into.extend(self.receiver.clone()),
            Selector::Text(text) => into.push(Val::known(text)),
            Selector::At(position, path) => {
                let first = positional.get(position).or(self.rest.as_ref().filter(|_| position == 0)).cloned();
                let keys = path.into_iter().flat_map(|path| path.split('.'));
                into.extend(keys.fold(first, |value, key| Some(value.as_ref()?.entry(key)?.with(&value?.taint))));
            }
            Selector::Keyword(name) => {
                into.extend(self.named.iter().filter(|(key, _)| key == name).map(|(_, value)| value.clone()));
            }
            Selector::Stdin | Selector::Result | Selector::Kept(_) => {}
        }
    }
}
