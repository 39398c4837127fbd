//! The lists in `knowledge.txt`.

use std::collections::HashMap;
use std::sync::LazyLock;

static LISTS: LazyLock<HashMap<&str, Vec<String>>> = LazyLock::new(|| {
    let mut lists: HashMap<_, Vec<_>> = HashMap::new();
    let rows = include_str!("knowledge.txt").lines().filter(|line| !line.starts_with('#'));
    for (name, entries) in rows.filter_map(|line| line.split_once(": ")) {
        let spelled = |entry: &str| if entry.starts_with('~') { entry.replace('+', " ") } else { entry.to_owned() };
        lists.entry(name).or_default().extend(entries.split(' ').map(spelled));
    }
    lists
});

pub(super) fn list(name: &str) -> impl Iterator<Item = &'static str> + Clone + use<> {
    LISTS.get(name).into_iter().flatten().map(String::as_str)
}

pub(super) fn is_listed(name: &str, entry: &str) -> bool {
    list(name).any(|listed| listed == entry)
}
