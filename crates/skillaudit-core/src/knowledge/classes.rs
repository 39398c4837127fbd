//! What a secret unlocks, and what kind of private data a path holds.

use std::sync::LazyLock;

use skillaudit_model::DataClass;

use super::lists::words;
use super::paths::{self, Holds};
use super::{credentials, rows};

/// Each list's name with one of its entries: words that must all be there.
static ENTRIES: LazyLock<Vec<(&str, Vec<&str>)>> = LazyLock::new(|| {
    let lines = rows(include_str!("../../data/knowledge/classes.txt"));
    lines.flat_map(|(list, all)| all.split_whitespace().map(move |entry| (list, entry.split('+').collect()))).collect()
});

pub(super) fn named(name: &str) -> Option<DataClass> {
    use DataClass::*;
    [ApiKey, Password, Developer, Cloud, Ssh, Wallet, Browser, Agent, Environment, Messages, Mail, Personal, Device]
        .into_iter()
        .find(|class| class.as_str() == name)
}

fn parts(name: &str) -> Vec<String> {
    words(name).map(|(_, word)| word).collect()
}

fn listed(list: &str) -> impl Iterator<Item = &'static [&'static str]> {
    // A list's lines stand together.
    let from_first = ENTRIES.iter().skip_while(move |(name, _)| *name != list);
    from_first.take_while(move |(name, _)| *name == list).map(|(_, entry)| entry.as_slice())
}

fn first_fit(kind: &str, name: &str) -> Option<DataClass> {
    let parts = parts(name);
    let fits = |entry: &[&str]| entry.iter().all(|word| parts.iter().any(|part| part == word));
    ENTRIES.iter().find_map(|(list, entry)| named(list.strip_prefix(kind).filter(|_| fits(entry))?))
}

/// The class of a variable or a vault that is known to hold a secret.
pub(crate) fn of_secret(name: &str) -> DataClass {
    // A service's API key is one, whatever the service deals in.
    let is_api_key = name.ends_with("API_KEY");
    match first_fit("secret ", name) {
        Some(DataClass::Wallet | DataClass::Environment) if is_api_key => DataClass::ApiKey,
        class => class.unwrap_or(DataClass::ApiKey),
    }
}

/// The class of a file of credentials.
pub(crate) fn of_key_file(path: &str) -> DataClass {
    first_fit("secret ", path).unwrap_or(DataClass::Environment)
}

/// The class of a path that holds private data other than credentials.
pub(crate) fn of_private_path(path: &str) -> Option<DataClass> {
    let is_outside = path.starts_with(['~', '/', '*']);
    first_fit("private ", path).filter(|_| is_outside).or_else(|| {
        let is_agents = paths::in_agent_folder(path) || paths::role(path).is_some();
        let class = if is_agents { DataClass::Agent } else { DataClass::Personal };
        let in_own_folders = ["~/Documents/", "~/Desktop/", "~/Pictures/"].iter().any(|own| path.starts_with(own));
        (in_own_folders || paths::holds(path).is_some_and(|(holds, _)| holds == Holds::PrivateData)).then_some(class)
    })
}

/// Whether a variable belongs among the sheet's secrets. It is wider than the test that findings rest on.
pub(crate) fn holds_secret(name: &str) -> bool {
    let parts = parts(name);
    let ends_it = |entry: &[&str]| parts.len() >= entry.len() && parts[parts.len() - entry.len()..] == *entry;
    (credentials::is_secret_name(name) || listed("named").any(ends_it)) && !has_word("setting", name)
}

fn has_word(list: &str, name: &str) -> bool {
    let parts = parts(name);
    listed(list).any(|entry| parts.iter().any(|part| entry == [part]))
}

/// Whether a variable's name is there to be replaced, as `YOUR_API_KEY` is.
pub(crate) fn is_placeholder(name: &str) -> bool {
    has_word("placeholder", name)
}

/// Whether a name in capitals is an error's code, as `INVALID_API_KEY` is.
pub(crate) fn is_code(name: &str) -> bool {
    has_word("code", name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_classed_by_what_it_unlocks() {
        for (name, class) in [
            ("AWS_SECRET_ACCESS_KEY", DataClass::Cloud),
            ("SSH_PRIVATE_KEY", DataClass::Ssh),
            ("TRADER_PRIVATE_KEY", DataClass::Wallet),
            ("WALLET_API_KEY", DataClass::ApiKey),
            ("SHOP_COOKIE", DataClass::Browser),
            ("GITHUB_TOKEN", DataClass::Developer),
            ("TIDE_TOKEN", DataClass::ApiKey),
        ] {
            assert_eq!(of_secret(name), class, "{name}");
        }
        assert_eq!(of_key_file("~/.claude/.credentials.json"), DataClass::Agent);
        assert_eq!(of_private_path("~/Library/Messages/chat.db"), Some(DataClass::Messages));
        assert_eq!(of_private_path("data/chat.db"), None);
    }
}
