//! The tests that `data/overview/abilities.txt` puts to an audit. That file describes each.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;
use skillaudit_model::{Audit, Finding, MitigationKind, Outcome, Power, Severity, Verb};

use super::claims::Claims;
use super::phrases::some_of;
use super::values::{
    is_everyday, is_host, is_in_use, is_service, is_target, is_upkeep, shown, shown_action, shown_target,
};
use crate::lang::Language;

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
        let is_wanted = |name: &str| is_among(wanted, |item| item == name);
        let holds = |value: &str| is_among(wanted, |piece| value.contains(piece));
        let is_named = |host: &&str| is_among(wanted, |name| is_target(host, name));
        let values = |powers: &[Power], test: &dyn Fn(&str) -> bool| -> Vec<String> {
            powers
                .iter()
                .filter(|power| test(&power.value) && is_in_use(&power.places))
                .map(|power| shown(&power.value))
                .collect()
        };
        let paths = |powers: &[Power]| -> Vec<String> {
            let is_plain =
                |path: &str| path.contains(['/', '.']) && !path.contains([' ', '<']) && !path.starts_with("..");
            let found = powers.iter().filter(|power| is_in_use(&power.places));
            let found = found.map(|power| power.value.as_str()).filter(|path| holds(path));
            found.map(|path| if is_plain(path) { shown(path) } else { String::new() }).collect()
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
                actions
                    .filter(|action| {
                        let is_only_by =
                            |word: &str| !action.by.is_empty() && action.by.iter().all(|by| by.ends_with(word));
                        is_among(targets, |name| is_target(&action.target, name) || is_only_by(name))
                            && is_in_use(&action.places)
                    })
                    .map(shown_action)
                    .collect()
            }
            "contacts" => self.by_use().into_iter().filter(is_named).map(shown_target).collect(),
            "secret-class" => classed("secrets", &sheet.secrets),
            "read-class" => classed("reads", &sheet.reads),
            "secret" => values(&sheet.secrets, &holds),
            "reads" => paths(&sheet.reads),
            "writes" => paths(&sheet.writes),
            "deletes" => paths(&sheet.deletes),
            "grants" => values(&sheet.grants, &is_wanted),
            "runs" => values(&sheet.runs, &is_wanted),
            "tools" => values(&sheet.runs, &|program| self.is_tool(program)),
            "installs" => self.packages().filter(|package| holds(package.name)).map(|it| shown(it.name)).collect(),
            "schedules" => values(&sheet.schedules, &holds),
            "unprompted" => values(&sheet.unprompted, &holds),
            "promises" => values(&self.audit.promises, &holds),
            "sends" => {
                let flows = sheet.flows.iter().filter(|flow| !flow.secret && holds(&flow.source));
                let given: FxHashSet<_> = sheet.doing(Verb::Change).map(|action| &action.target).collect();
                let destinations = flows.map(|flow| &flow.destination).filter(|host| given.contains(host));
                let is_out = |host: &&String| is_service(host) || is_target(host, "unknown");
                destinations.filter(is_out).map(|host| shown_target(host)).collect()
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
                files
                    .filter(|file| is_wanted(&file.kind))
                    .filter_map(|file| file.path.rsplit('/').next().map(shown))
                    .collect()
            }
            "scripts" => {
                let files = self.audit.coverage.files.iter().filter(|file| !is_upkeep(&file.path));
                let names = files.filter_map(|file| file.path.rsplit('/').next()?.rsplit_once('.'));
                let scripts = names.filter(|(_, extension)| Language::from_name(extension).is_some());
                let named = scripts.filter(|(stem, _)| stem.split(['-', '_']).any(|word| wanted.contains(&word)));
                named.map(|_| String::new()).collect()
            }
            "alarm" => findings(|finding| finding.outcome() > Outcome::Pass),
            "block" => findings(|finding| finding.outcome() == Outcome::Block),
            "fault" => findings(|it| it.unmitigated.unwrap_or(it.severity) >= Severity::Medium && is_done(it)),
            "finding" => findings(is_done),
            "says" => wanted.iter().filter(|phrase| self.claims.says(phrase)).map(|_| String::new()).collect(),
            _ => return None,
        })
    }

    /// The value of a slot that any template may have.
    pub(super) fn slot(&self, name: &str) -> Option<String> {
        let sheet = &self.audit.authority;
        let services = |hosts: Vec<&str>| some_of(hosts.into_iter().filter(|host| is_service(host)).map(shown_target));
        match name {
            "hosts" => {
                let keyed: Vec<_> =
                    sheet.flows.iter().filter(|flow| flow.secret).map(|flow| &*flow.destination).collect();
                services(keyed).or_else(|| services(self.by_use()))
            }
            "links" => services(sheet.mentions.iter().map(|power| power.value.as_str()).collect()),
            "keys" => some_keys(sheet.secrets.iter().map(|power| power.value.as_str())),
            "unpinned" => {
                some_of(self.packages().filter(|package| package.is_loose).map(|package| shown(package.name)))
            }
            _ => None,
        }
    }

    /// The secrets that go to any of these hosts.
    pub(super) fn keys_for(&self, hosts: &[String]) -> Option<String> {
        let hosts: FxHashSet<_> = hosts.iter().collect();
        let flows = self.audit.authority.flows.iter().filter(|flow| flow.secret && hosts.contains(&flow.destination));
        some_keys(flows.map(|flow| flow.source.as_str()))
    }

    /// The contacts, first those that are used in the most places.
    fn by_use(&self) -> Vec<&'a str> {
        let mut contacts: Vec<_> =
            self.audit.authority.contacts.iter().filter(|power| is_in_use(&power.places)).collect();
        contacts.sort_by_key(|power| Reverse(power.places.len()));
        contacts.into_iter().map(|power| power.value.as_str()).collect()
    }

    /// What it installs, other than itself and everyday tools.
    fn packages(&self) -> impl Iterator<Item = Package<'a>> {
        let (sheet, own_name) = (&self.audit.authority, self.audit.name.as_str());
        sheet.installs.iter().filter(|power| is_in_use(&power.places)).filter_map(move |power| {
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

/// A file of keys says less than the names of the keys.
fn some_keys<'a>(secrets: impl Iterator<Item = &'a str>) -> Option<String> {
    let (files, variables): (Vec<_>, Vec<_>) = secrets.partition(|secret| secret.contains(['.', '/', ' ']));
    some_of(variables.into_iter().map(shown)).or_else(|| some_of(files.into_iter().map(shown)))
}

struct Package<'a> {
    name: &'a str,
    is_loose: bool,
}

/// Whether any of the items fits, if there are some, and none of those that follow a `-`.
fn is_among(items: &[&str], fits: impl Fn(&str) -> bool) -> bool {
    let mut named = items.iter().filter(|item| !item.starts_with('-')).peekable();
    (named.peek().is_none() || named.any(|item| fits(item)))
        && !items.iter().filter_map(|item| item.strip_prefix('-')).any(fits)
}

/// Whether the skill really does what a finding says, however good its reason.
pub(super) fn is_done(finding: &Finding) -> bool {
    use MitigationKind::{Consent, OwnService, StatedPurpose};
    finding.outcome() > Outcome::Pass
        || finding.mitigations.iter().all(|mitigation| matches!(mitigation.kind, Consent | OwnService | StatedPurpose))
}
