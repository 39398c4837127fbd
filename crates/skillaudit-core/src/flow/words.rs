//! What names without a model are taken to do, from `data/models/words.txt`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

const TABLE: &str = include_str!("../../data/models/words.txt");

bitflags::bitflags! {
    /// Each is named after its rows in the table.
    #[derive(Clone, Copy, Default)]
    pub(super) struct Roles: u16 {
        const PLAIN = 1;
        const FILLS = 1 << 1;
        const ASKS = 1 << 2;
        const MOVES = 1 << 3;
        const CARRIES = 1 << 4;
        const WHOLE = 1 << 5;
        const ABOUT = 1 << 6;
        const PUBLIC = 1 << 7;
        const IMPLICIT = 1 << 8;
        const FAILURE = 1 << 9;
const RUNS = 1 << 10;
const SENDS = 1 << 11;
const BODY = 1 << 12;
    }
}

static ROLES: LazyLock<FxHashMap<&str, Roles>> = LazyLock::new(|| {
    let mut all: FxHashMap<&str, Roles> = FxHashMap::default();
    for (name, role) in Roles::all().iter_names() {
        row(&name.to_ascii_lowercase()).into_iter().for_each(|word| *all.entry(word).or_default() |= role);
    }
    all
});
pub(super) static CARRYING_PREFIXES: LazyLock<Vec<&str>> = LazyLock::new(|| row("carries-prefix"));
pub(super) static MAKES_CLIENT: LazyLock<Vec<&str>> = LazyLock::new(|| row("makes-client"));
pub(super) static LOADS: LazyLock<Vec<&str>> = LazyLock::new(|| row("loads"));

fn row(key: &str) -> Vec<&'static str> {
    TABLE.lines().filter_map(|line| line.strip_prefix(key)?.strip_prefix(':')).flat_map(str::split_whitespace).collect()
}

pub(super) fn roles(name: &str) -> Roles {
    ROLES.get(name).copied().unwrap_or_default()
}
