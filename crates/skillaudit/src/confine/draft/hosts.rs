//! Which of a sheet's contacts a sandbox may let through.

use skillaudit_core::exposure;
use skillaudit_model::policy::{Policy, Subject, Use};
use skillaudit_model::{Action, Power, Verb};

use super::Draft;
use crate::confine::Host;
use crate::confine::knowledge::{is_listed, list};
use crate::confine::permit::{Kind, Reach};

pub(super) const ANY_HOST: &str = "--allow-host HOST";

/// What the company's policy must allow for a host. A wildcard also takes in each listed host beneath it.
pub(super) fn uses(host: &Host, policy: &Policy) -> Vec<Use> {
    let Some(domain) = host.name.strip_prefix("*.") else { return vec![Use::host(&host.name)] };
    let clauses = policy.clauses.iter().filter(|clause| clause.subject == Subject::Hosts);
    let listed = clauses.flat_map(|clause| &clause.patterns).map(|pattern| pattern.as_str().trim_start_matches("*."));
    let beneath = listed.filter_map(Host::exact).filter(|it| host.covers(it)).map(|it| Use::host(&it.name));
    beneath.chain([Use::host(&format!("any-host.{domain}"))]).collect()
}

impl Draft<'_> {
    pub(super) fn contacts(&mut self) {
        for power in &self.audit.authority.contacts {
            let value = power.value.as_str();
            if let Some(host) = Host::exact(value) {
                self.host(power, host);
            } else if value.contains('@') || value.starts_with("wallet:") || value.starts_with("chat:") {
                self.note(format!("a sandbox sees hosts, so it cannot hold the skill to the recipient `{value}`"));
            } else if !self.has_further_host() {
                let reason = match value {
                    "*" => "contacts a host that is chosen at run time".to_owned(),
                    _ => format!("contacts a host that is chosen at run time, `{value}`"),
                };
                self.ask(Kind::ChosenHost, power, reason, Some(ANY_HOST.to_owned()));
            } else {
                let at = power.places.first().map(|it| format!(" in {}:{}", it.file, it.line)).unwrap_or_default();
                self.note(format!("the host that is chosen at run time{at} must be one that you named"));
            }
        }
    }

    /// Whether the user has named a host that the sheet does not.
    pub(super) fn has_further_host(&self) -> bool {
        let contacts = &self.audit.authority.contacts;
        self.answers.hosts.iter().any(|host| contacts.iter().all(|power| power.value != host.name))
    }

    fn host(&mut self, power: &Power, host: Host) {
        let (sheet, name) = (&self.audit.authority, host.name.as_str());
        let actions: Vec<&Action> = sheet.actions.iter().filter(|action| action.target == power.value).collect();
        let ports = actions.iter().filter_map(|action| action.port).filter(|port| *port != 0).collect();
        let is_fetch = |by: &String| ["GET", "HEAD", "an install", "a download"].contains(&by.as_str());
        let only_fetches = |it: &&Action| it.verb == Verb::Read && !it.by.is_empty() && it.by.iter().all(is_fetch);
        let reach = Reach { ports, sends: actions.is_empty() || !actions.iter().all(only_fetches) };
        let (answers, is_family) = (&self.answers.hosts, is_listed("family", name));
        let is_beneath = |answer: &Host| is_family && answer.name.ends_with(&format!(".{name}"));
        if answers.iter().any(|answer| answer.covers(&host) || is_beneath(answer)) {
            return self.reach_companions(name);
        }
        if !self.admits(power, &[Use::host(name)]) {
            return;
        }
        if is_listed("registry", name) && self.set_up.is_start_of(power) && !self.installs_on_demand() {
            let reason = format!("installs from `{name}`, where anyone can publish");
            self.ask(Kind::Registry, power, reason, Some(format!("--allow-host {name}")));
        } else if is_family {
            let reason = format!("contacts hosts under `{name}`, which are chosen at run time");
            self.ask(Kind::ChosenHost, power, reason, Some(format!("--allow-host HOST.{name}")));
        } else if host.is_local() {
            let port = reach.ports.first().map_or_else(|| "PORT".to_owned(), u16::to_string);
            let reason = format!("contacts `{name}`, which is outside the sandbox on your machine or network");
            self.ask(Kind::LocalHost, power, reason, Some(format!("--allow-host {name}:{port}")));
        } else if exposure::is_shared_host(name) && !is_listed("download-only", name) {
            let reason = format!("contacts `{name}`, a shared host where anyone can receive data");
            self.ask(Kind::SharedHost, power, reason, Some(format!("--allow-host {name}")));
        } else {
            if let Some(port) = reach.ports.iter().find(|port| is_listed("direct-ports", &port.to_string())) {
                let reason = format!("contacts `{name}:{port}`, which only a client that uses a proxy can reach");
                self.ask(Kind::Outside, power, reason, None);
            }
            self.reach_companions(name);
            self.permit.reach(host, reach);
        }
    }

    fn reach_companions(&mut self, name: &str) {
        let others = list(&format!("with {name}")).filter(|other| self.policy.allows(&Use::host(other)));
        others.filter_map(Host::exact).for_each(|other| self.permit.reach(other, Reach::default()));
    }
}
