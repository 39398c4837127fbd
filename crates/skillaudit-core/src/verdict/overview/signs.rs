//! The tests that `data/overview/abilities.txt` puts to an audit. That file describes each.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;
use skillaudit_model::{Action, Audit, Finding, Outcome, Power};

use super::claims::Claims;
use super::phrases::{code, some_of};
use crate::knowledge::hosts::{self, HostKind};

/// Programs and packages that nobody needs to be told of.
const EVERYDAY: &str = include_str!("../../../data/overview/everyday.txt");

/// An audit, with what several tests ask of it worked out once.
pub(super) struct Evidence<'a> {
    audit: &'a Audit,
    claims: Claims,
}

impl<'a> Evidence<'a> {
    pub(super) fn new(audit: &'a Audit) -> Self {
        let said = [audit.description.as_deref(), audit.purpose.as_deref()].into_iter().flatten();
        Self { audit, claims: Claims::new(said) }
    }

    /// What bears a test out, ready to be shown, and empty where it says nothing to a reader. `None` for an unknown kind.
    pub(super) fn test(&self, kind: &str, wanted: &[&str]) -> Option<Vec<String>> {
        let sheet = &self.audit.authority;
        let is_wanted = |name: &str| wanted.is_empty() || wanted.contains(&name);
        let holds = |value: &str| wanted.is_empty() || wanted.iter().any(|piece| value.contains(piece));
        let values = |powers: &[Power], test: &dyn Fn(&str) -> bool| -> Vec<String> {
            powers.iter().filter(|power| test(&power.value)).map(|power| shown(&power.value)).collect()
        };
        let classed = |section: &str, powers: &[Power]| {
            values(powers, &|value| sheet.detail(section, value).class.is_some_and(|class| is_wanted(class.as_str())))
        };
        let findings = |counts: fn(&Finding) -> bool| -> Vec<String> {
            let found = self.audit.findings.iter().filter(|finding| is_wanted(&finding.rule) && counts(finding));
            found.map(|_| String::new()).collect()
        };
        Some(match kind {
            "verb" => {
                let (verb, targets) = wanted.split_first()?;
                let actions = sheet.actions.iter().filter(|action| action.verb.as_str() == *verb);
                actions.filter(|action| is_among(&action.target, targets)).map(shown_action).collect()
            }
            "contacts" => self.by_use().into_iter().filter(|host| is_among(host, wanted)).map(shown_target).collect(),
            "secret-class" => classed("secrets", &sheet.secrets),
            "read-class" => classed("reads", &sheet.reads),
            "secret" => values(&sheet.secrets, &holds),
            "reads" => values(&sheet.reads, &holds),
            "writes" => values(&sheet.writes, &holds),
            "deletes" => values(&sheet.deletes, &|path| holds(path) && !path.contains("tmp")),
            "grants" => values(&sheet.grants, &is_wanted),
            "runs" => values(&sheet.runs, &is_wanted),
            "tools" => values(&sheet.runs, &|program| self.is_tool(program)),
            "installs" => self.packages().filter(|package| holds(package.name)).map(|it| shown(it.name)).collect(),
            "schedules" => values(&sheet.schedules, &holds),
            "unprompted" => values(&sheet.unprompted, &holds),
            "promises" => values(&self.audit.promises, &holds),
            "sends" => {
                let flows = sheet.flows.iter().filter(|flow| !flow.secret && holds(&flow.source));
                flows.filter(|flow| is_service(&flow.destination)).map(|flow| shown_target(&flow.destination)).collect()
            }
            "executes" => {
                let flows = sheet.flows.iter().filter(|flow| flow.destination == "execution" && holds(&flow.source));
                flows
                    .map(|flow| {
                        flow.source.rsplit([' ', '`']).find(|word| is_host(word)).unwrap_or_default().to_owned()
                    })
                    .collect()
            }
            "ships" => {
                let files = self.audit.coverage.files.iter();
                files.filter(|file| is_wanted(&file.kind)).map(|file| shown(&file.path)).collect()
            }
            "alarm" => findings(|finding| finding.outcome() > Outcome::Pass),
            "block" => findings(|finding| finding.outcome() == Outcome::Block),
            "finding" => findings(|finding| finding.outcome() > Outcome::Pass || finding.mitigations.is_empty()),
            "says" => wanted.iter().filter(|phrase| self.claims.says(phrase)).map(|_| String::new()).collect(),
            _ => return None,
        })
    }

    /// The value of a slot that any template may have.
    pub(super) fn slot(&self, name: &str) -> Option<String> {
        let sheet = &self.audit.authority;
        let services = |hosts: Vec<&str>| some_of(hosts.into_iter().filter(|host| is_service(host)).map(shown_target));
        match name {
            "hosts" => services(self.by_use()),
            "links" => services(sheet.mentions.iter().map(|power| power.value.as_str()).collect()),
            "keys" => {
                // A file of keys says less than the names of the keys.
                let is_variable = |power: &&Power| !power.value.contains(['.', '/', ' ']);
                let variables = some_of(sheet.secrets.iter().filter(is_variable).map(|power| shown(&power.value)));
                variables.or_else(|| some_of(sheet.secrets.iter().map(|power| shown(&power.value))))
            }
            "unpinned" => {
                some_of(self.packages().filter(|package| package.is_loose).map(|package| shown(package.name)))
            }
            _ => None,
        }
    }

    /// The contacts, first those that are given a key, then those that are used in the most places.
    fn by_use(&self) -> Vec<&'a str> {
        let sheet = &self.audit.authority;
        let keyed: FxHashSet<_> = sheet.flows.iter().filter(|flow| flow.secret).map(|flow| &flow.destination).collect();
        let mut contacts: Vec<_> = sheet.contacts.iter().collect();
        contacts.sort_by_key(|power| Reverse((keyed.contains(&power.value), power.places.len())));
        contacts.into_iter().map(|power| power.value.as_str()).collect()
    }

    /// What it installs, other than itself and everyday tools.
    fn packages(&self) -> impl Iterator<Item = Package<'a>> {
        let (sheet, own_name) = (&self.audit.authority, self.audit.name.as_str());
        sheet.installs.iter().filter_map(move |power| {
            let (ecosystem, package) = power.value.split_once(':')?;
            let (name, version) =
                package.rsplit_once('@').filter(|(name, _)| !name.is_empty()).unwrap_or((package, ""));
            let is_exact = version.trim_start_matches(['v', '=']).starts_with(|first: char| first.is_ascii_digit());
            let is_itself = ecosystem == "skill" && name.rsplit('/').next().is_some_and(|name| own_name.contains(name));
            let is_loose = !is_exact && !matches!(ecosystem, "system" | "skill");
            (!is_itself && !is_everyday(name) && !name.starts_with("@types/")).then_some(Package { name, is_loose })
        })
    }

    /// Whether a program is neither an everyday one nor among the skill's own files.
    fn is_tool(&self, program: &str) -> bool {
        let is_shipped = || self.audit.coverage.files.iter().any(|file| file.path.rsplit('/').next() == Some(program));
        !program.contains(['.', ' ']) && !is_everyday(program) && !is_shipped()
    }
}

struct Package<'a> {
    name: &'a str,
    is_loose: bool,
}

fn is_everyday(name: &str) -> bool {
    static NAMES: std::sync::LazyLock<FxHashSet<&str>> = std::sync::LazyLock::new(|| {
        EVERYDAY.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).collect()
    });
    NAMES.contains(name)
}

/// Whether a target is any of those named, if some are, and none of those named after a `-`.
fn is_among(target: &str, names: &[&str]) -> bool {
    let (barred, named): (Vec<&str>, Vec<&str>) = names.iter().partition(|name| name.starts_with('-'));
    (named.is_empty() || named.iter().any(|name| is_target(target, name)))
        && !barred.iter().any(|name| is_target(target, &name[1..]))
}

/// Whether a contact or an action's target is this domain or program, or is of this kind.
fn is_target(target: &str, name: &str) -> bool {
    match name {
        "service" => is_service(target),
        "unknown" => target == "*" || target.starts_with('$'),
        "local" => is_host(target) && hosts::kind(target) == HostKind::Local,
        _ => hosts::is_under(target, name) || target.split([' ', ':']).next() == Some(name),
    }
}

fn is_host(value: &str) -> bool {
    let is_name = value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_@".contains(&byte));
    is_name && (value == "localhost" || value.parse::<std::net::Ipv4Addr>().is_ok() || hosts::has_known_suffix(value))
}

/// Whether it is a named host on the internet that does more than serve packages and source code.
fn is_service(value: &str) -> bool {
    let is_real =
        || !hosts::is_official_registry(value) && !hosts::is_placeholder(value) && !is_everyday(hosts::domain(value));
    is_host(value)
        && match hosts::kind(value) {
            HostKind::Local => false,
            HostKind::Forge => value.starts_with("api."),
            _ => is_real(),
        }
}

/// A subcommand says more than its program.
fn shown_action(action: &Action) -> String {
    let subcommand = action.by.first().filter(|by| !is_host(&action.target) && by.starts_with(&action.target));
    shown_target(subcommand.unwrap_or(&action.target))
}

fn shown_target(target: &str) -> String {
    match target {
        "account" | "database" | "wallet" => String::new(),
        _ if is_host(target) => target.to_owned(),
        _ if target.starts_with('$') => String::new(),
        _ => shown(target),
    }
}

/// Empty for a mere pattern.
fn shown(value: &str) -> String {
    let is_telling = value.contains(char::is_alphanumeric) && !value.starts_with('*');
    if is_telling { code(value) } else { String::new() }
}
