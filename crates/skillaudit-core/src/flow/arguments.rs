//! The arguments of a call or a command, in one form.

use super::taint::Taint;
use super::val::Val;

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

    pub(super) fn keyword(&self, name: &str) -> Option<&Val> {
        self.named.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Val> {
        self.positional.iter().chain(self.named.iter().map(|(_, value)| value)).chain(&self.rest)
    }

    pub(super) fn taint(&self) -> Taint {
        self.all().fold(Taint::default(), |taint, value| taint.and(&value.all_taint()))
    }

    pub(super) fn at(&self, position: usize) -> Val {
        self.positional.get(position).or(self.rest.as_ref()).cloned().unwrap_or_default()
    }

    /// The values that a model's selector picks. `docs/models.md` lists the forms.
    pub(super) fn select(&self, selector: &str, stdin: Option<&Val>, into: &mut Vec<Val>) {
        let positional = self.positional.as_slice();
        match selector {
            "*" => into.extend(positional.iter().chain(&self.rest).cloned()),
            "**" => into.extend(self.named.iter().map(|(_, value)| value.clone())),
            "last" => into.extend(positional.last().cloned()),
            "..last" => into.extend(positional.split_last().into_iter().flat_map(|(_, before)| before).cloned()),
            "self" => into.extend(self.receiver.clone()),
            "stdin" => into.extend(stdin.cloned()),
            _ if selector.starts_with('\'') => into.push(Val::known(selector.trim_matches('\''))),
            _ if selector.starts_with(|c: char| c.is_ascii_digit()) => {
                let mut path = selector.split('.');
                let position = path.next().and_then(|digits| digits.parse().ok()).unwrap_or(0);
                if selector.ends_with("..") {
                    return into.extend(positional.iter().skip(position).cloned());
                }
                let first = positional.get(position).or(self.rest.as_ref().filter(|_| position == 0)).cloned();
                into.extend(path.fold(first, |value, key| Some(value.as_ref()?.entry(key)?.with(&value?.taint))));
            }
            _ => into.extend(self.named.iter().filter(|(key, _)| key == selector).map(|(_, value)| value.clone())),
        }
    }
}
