//! The tests that `data/overview/abilities.txt` puts to an audit. That file describes each.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;
use skillaudit_model::{Action, Audit, Finding, MitigationKind, Outcome, Power, Severity, Verb};

use super::phrases::{code, some_of};
use super::switches::{AUTOMATIC, TRIAL};
use super::values::{
    by_domain, is_at_work, is_cmdlet, is_everyday, is_file, is_host, is_in_use, is_named_after, is_service, is_target,
    is_upkeep, shown, shown_action, shown_target,
};
use super::wording::Wording;

/// How many keys and hosts are tried for a likeness of name.
const MOST_PAIRED: usize = 40;
/// The tests that show a skill to be more than advice.
const MEANS: [(&str, &[&str]); 5] = [
    ("contacts", &["service", "unknown"]),
    ("secret", &[]),
    ("tools", &[]),
    ("installs", &[]),
    ("claims", &["mcp", "browser", "signed-in"]),
];

/// An audit, with what several tests ask of it worked out once.
pub(super) struct Evidence<'a> {
    audit: &'a Audit,
    description: Wording,
}

impl<'a> Evidence<'a> {
    pub(super) fn new(audit: &'a Audit) -> Self {
        let said = [audit.description.as_deref(), audit.purpose.as_deref()].into_iter().flatten();
        Self { audit, description: Wording::new(&said.collect::<Vec<_>>().join(". ")) }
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
            let is_plain = |path: &str| {
                path.contains(['/', '.']) && !path.contains([' ', '<']) && !path.starts_with("..") && !is_anothers(path)
            };
            let found = powers.iter().filter(|power| is_at_work(&power.places));
            let found = found.map(|power| power.value.as_str()).filter(|path| holds(path));
            found.map(|path| if is_plain(path) { shown(path) } else { String::new() }).collect()
        };
        let classed = |section: &str, powers: &[Power]| {
            values(powers, &|value| sheet.detail(section, value).class.is_some_and(|class| is_wanted(class.as_str())))
        };
        let findings = |counts: &dyn Fn(&Finding) -> bool| -> Vec<String> {
            let found = self.audit.findings.iter().filter(|finding| is_wanted(&finding.rule) && counts(finding));
            found.map(|_| String::new()).collect()
        };
        Some(match kind {
            "verb" => {
                let (verb, targets) = wanted.split_first()?;
                let actions = sheet.actions.iter().filter(|action| action.verb.as_str() == *verb);
                actions
                    .filter(|action| {
                        let is_by = |word: &str| action.by.iter().any(|by| by.rsplit(' ').next() == Some(word));
                        is_among(targets, |name| is_target(&action.target, name) || is_by(name))
                            && is_at_work(&action.places)
                    })
                    .map(shown_action)
                    .collect()
            }
            "contacts" => self.by_use().into_iter().filter(is_named).map(shown_target).collect(),
            "keyed" => {
                let is_of_class =
                    |key: &str| sheet.detail("secrets", key).class.is_some_and(|it| is_wanted(it.as_str()));
                self.key_routes().into_iter().filter(|(key, _)| is_of_class(key)).map(|(_, it)| it.to_owned()).collect()
            }
            "secret-class" => classed("secrets", &sheet.secrets),
            "read-class" => {
                // What it writes itself is its own record, wherever it is kept.
                let own: FxHashSet<_> = sheet.writes.iter().map(|power| &power.value).collect();
                let others: Vec<_> = sheet.reads.iter().filter(|read| !own.contains(&read.value)).cloned().collect();
                classed("reads", &others)
            }
            "secret" => values(&sheet.secrets, &holds),
            "reads" => paths(&sheet.reads),
            "writes" => paths(&sheet.writes),
            "deletes" => paths(&sheet.deletes),
            "grants" => values(&sheet.grants, &is_wanted),
            "runs" => {
                let runs = sheet.runs.iter().filter(|power| is_wanted(&power.value) && is_at_work(&power.places));
                runs.map(|power| shown(&power.value)).collect()
            }
            "tools" => values(&sheet.runs, &|program| self.is_tool(program)),
            "installs" => self.packages().filter(|package| holds(package.name)).map(|it| shown(it.name)).collect(),
            "schedules" => values(&sheet.schedules, &holds),
            "unprompted" => values(&sheet.unprompted, &holds),
            "promises" => values(&self.audit.promises, &holds),
            "sends" => {
                let flows =
                    sheet.flows.iter().filter(|flow| !flow.secret && is_file(&flow.source) && holds(&flow.source));
                let takes_data = |it: &&Action| it.verb > Verb::Read || it.by.iter().any(|by| by == "a prompt");
                let given: FxHashSet<_> =
                    sheet.actions.iter().filter(takes_data).map(|action| &action.target).collect();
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
                    .filter(|file| is_wanted(&file.kind) && !is_upkeep(&file.path))
                    .filter_map(|file| file.path.rsplit('/').next().map(shown))
                    .collect()
            }
            "alarm" => findings(&|finding| finding.outcome() > Outcome::Pass),
            "block" => findings(&|finding| finding.outcome() == Outcome::Block),
            "fault" => findings(&|it| it.unmitigated.unwrap_or(it.severity) >= Severity::Medium && self.stands(it)),
            "finding" => findings(&is_done),
            "quoted" => {
                self.audit.findings.iter().filter(|it| is_wanted(&it.rule) && is_done(it)).filter_map(quoted).collect()
            }
            "says" => wanted.iter().filter(|phrase| self.description.says(phrase)).map(|_| String::new()).collect(),
            "claims" => values(&self.audit.claims, &is_wanted).iter().map(|_| String::new()).collect(),
            "means" => MEANS.iter().filter_map(|(kind, wanted)| self.test(kind, wanted)).flatten().collect(),
            _ => return None,
        })
    }

    /// Whether the step is really taken, or another rule raises an alarm at it all the same.
    fn stands(&self, finding: &Finding) -> bool {
        let mut alarms = self.audit.findings.iter().take_while(|other| other.outcome() > Outcome::Pass);
        is_done(finding) || alarms.any(|alarm| alarm.line == finding.line && alarm.file == finding.file)
    }

    /// The value of a slot that any template may have.
    pub(super) fn slot(&self, name: &str) -> Option<String> {
        let sheet = &self.audit.authority;
        let services = |hosts: Vec<&str>| {
            some_of(by_domain(&hosts.into_iter().filter(|host| is_service(host)).map(shown_target).collect::<Vec<_>>()))
        };
        let switches =
            |kind| self.audit.claims.iter().filter_map(move |claim| claim.value.strip_prefix(kind)).map(code);
        match name {
            "hosts" => services(self.key_routes().into_iter().map(|(_, host)| host).collect()),
            "trial" => some_of(switches(TRIAL).take(1)),
            "automatic" => some_of(switches(AUTOMATIC)),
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
        let hosts: FxHashSet<_> = hosts.iter().map(String::as_str).collect();
        some_keys(self.key_routes().into_iter().filter(|(_, host)| hosts.contains(host)).map(|(key, _)| key))
    }

    /// Each secret with a service that it is seen to go to, or that it is named after.
    fn key_routes(&self) -> Vec<(&'a str, &'a str)> {
        let sheet = &self.audit.authority;
        let seen = sheet.flows.iter().filter(|flow| flow.secret && is_service(&flow.destination));
        let mut routes: Vec<_> = seen.map(|flow| (flow.source.as_str(), flow.destination.as_str())).collect();
        for key in sheet.secrets.iter().take(MOST_PAIRED).map(|key| key.value.as_str()).filter(|key| !is_file(key)) {
            if routes.iter().all(|(routed, _)| *routed != key) {
                let hosts = self.by_use().into_iter().take(MOST_PAIRED);
                routes
                    .extend(hosts.filter(|host| is_service(host) && is_named_after(key, host)).map(|host| (key, host)));
            }
        }
        routes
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
        let is_shipped = || {
            let mut names = self.audit.coverage.files.iter().filter_map(|file| file.path.rsplit('/').next());
            names.any(|name| {
                name == program || name.rsplit_once('.').is_some_and(|(stem, _)| stem == program) && is_script(name)
            })
        };
        !program.contains(['.', ' ']) && !is_everyday(program) && !is_cmdlet(program) && !is_shipped()
    }
}

fn is_script(name: &str) -> bool {
    name.rsplit('.').next().and_then(crate::lang::Language::from_name).is_some()
}

/// Whether a path lies in the author's own home folder, which says nothing to anyone else.
fn is_anothers(path: &str) -> bool {
    path.starts_with("/Users/") || path.starts_with("/home/")
}

/// The first thing that a finding's message quotes.
pub(super) fn quoted(finding: &Finding) -> Option<String> {
    finding.message.split('`').nth(1).map(shown).filter(|quoted| !quoted.is_empty())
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
