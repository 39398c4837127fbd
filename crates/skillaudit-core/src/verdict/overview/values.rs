//! Which of a sheet's values are worth a reader's notice, and how they are written.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};
use skillaudit_model::{Action, Place};

use super::phrases::code;
use crate::knowledge::hosts::{self, HostKind};
use crate::verdict::authority::KEPT;

static EVERYDAY: LazyLock<FxHashSet<&str>> =
    LazyLock::new(|| words(include_str!("../../../data/overview/everyday.txt")));
static UPKEEP: LazyLock<FxHashSet<&str>> = LazyLock::new(|| words(include_str!("../../../data/overview/upkeep.txt")));

fn words(list: &str) -> FxHashSet<&str> {
    list.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).collect()
}

/// Whether it is a program, package or domain that nobody needs to be told of.
pub(super) fn is_everyday(name: &str) -> bool {
    EVERYDAY.contains(name)
}

/// Whether it is one of PowerShell's own commands, such as `Get-Content`.
pub(super) fn is_cmdlet(program: &str) -> bool {
    program.find('-').is_some_and(|at| is_everyday(&program[..=at].to_ascii_lowercase()))
}

/// Whether two values are the same, or are hosts of one domain.
pub(super) fn is_alike(one: &str, other: &str) -> bool {
    one == other || (is_host(one) && is_host(other) && hosts::domain(one) == hosts::domain(other))
}

/// Whether a file serves the skill's maintainers, not its users.
pub(super) fn is_upkeep(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    path.strip_suffix(".md").unwrap_or(&path).split('/').any(|name| UPKEEP.contains(name))
        && !path.ends_with("skill.md")
}

pub(super) fn is_in_use(places: &[Place]) -> bool {
    places.is_empty() || places.iter().any(|place| !is_upkeep(&place.file))
}

/// A README also tells how to fetch, copy and release the skill itself, which is nothing that the skill does.
pub(super) fn is_at_work(places: &[Place]) -> bool {
    let is_readme = |place: &Place| place.file.to_ascii_lowercase().rsplit('/').any(|name| name.starts_with("readme"));
    // A full list may have left out the place that matters.
    let is_only_told = (1..KEPT).contains(&places.len()) && places.iter().all(is_readme);
    is_in_use(places) && !is_only_told
}

/// Whether the source of a flow is a whole file, and not a field, a variable or a phrase.
pub(super) fn is_file(source: &str) -> bool {
    !source.contains(' ') && source.contains(['*', '/', '.'])
}

/// Whether a key is named after a host, as `TIDE_API_KEY` is after `api.tides.example`.
pub(super) fn is_named_after(key: &str, host: &str) -> bool {
    let (key, Some(owner)) = (key.to_ascii_lowercase(), hosts::owner_label(host)) else { return false };
    let (owner, first) = (owner.replace('-', ""), key.split('_').next().unwrap_or_default());
    (owner.len() > 2 && key.replace('_', "").contains(&owner)) || (first.len() > 3 && owner.starts_with(first))
}

/// With each domain in place of its hosts, if it has more than two.
pub(super) fn by_domain(values: &[String]) -> Vec<String> {
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    for host in values.iter().filter(|value| is_host(value)).collect::<FxHashSet<_>>() {
        *counts.entry(hosts::domain(host)).or_default() += 1;
    }
    let is_crowded = |value: &str| is_host(value) && counts.get(hosts::domain(value)).is_some_and(|count| *count > 2);
    values.iter().map(|value| if is_crowded(value) { hosts::domain(value) } else { value }.to_owned()).collect()
}

/// Whether a contact or an action's target is this domain or program, or is of this kind.
pub(super) fn is_target(target: &str, name: &str) -> bool {
    match name {
        "service" => is_service(target),
        "unknown" => target == "*" || target.starts_with('$'),
        "everyday" => is_everyday(target.split(' ').next().unwrap_or_default()) || is_everyday(hosts::domain(target)),
        "local" => is_host(target) && hosts::kind(target) == HostKind::Local,
        _ => target == name || hosts::is_under(target, name) || target.split([' ', ':']).next() == Some(name),
    }
}

pub(super) fn is_host(value: &str) -> bool {
    let is_name = value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_@".contains(&byte));
    is_name && (value == "localhost" || value.parse::<std::net::Ipv4Addr>().is_ok() || hosts::has_known_suffix(value))
}

/// Whether it is a named host on the internet that does more than serve packages and source code.
pub(super) fn is_service(value: &str) -> bool {
    let is_real =
        || !hosts::is_official_registry(value) && !hosts::is_placeholder(value) && !is_everyday(hosts::domain(value));
    is_host(value)
        && !value.starts_with("your-")
        && match hosts::kind(value) {
            HostKind::Local => false,
            HostKind::Forge => value.starts_with("api."),
            _ => is_real(),
        }
}

/// A subcommand says more than its program.
pub(super) fn shown_action(action: &Action) -> String {
    let subcommand =
        action.by.first().filter(|by| !is_host(&action.target) && by.starts_with(&action.target) && !by.contains('*'));
    shown_target(subcommand.unwrap_or(&action.target))
}

pub(super) fn shown_target(target: &str) -> String {
    match target {
        "account" | "database" | "wallet" => String::new(),
        _ if is_target(target, "local") || target.contains('@') => String::new(),
        _ if is_host(target) => target.to_owned(),
        _ if target.starts_with('$') || target.contains(':') => String::new(),
        _ => shown(target),
    }
}

/// Empty for a mere pattern, and for a phrase such as `the clipboard`, which the wording says in its own way.
pub(super) fn shown(value: &str) -> String {
    let is_phrase = ["the ", "a ", "every "].iter().any(|start| value.starts_with(start));
    let is_telling = value.contains(char::is_alphanumeric) && !value.starts_with('*') && !is_phrase;
    if is_telling { code(value) } else { String::new() }
}
