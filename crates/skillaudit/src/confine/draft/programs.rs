//! What a skill's programs need that its sheet does not show, and what no sandbox gives.

use skillaudit_model::{Authority, DataClass, Power, Verb};

use super::Draft;
use super::hosts::ANY_HOST;
use crate::confine::knowledge::{is_listed, list};
use crate::confine::permit::Kind;

impl Draft<'_> {
    pub(super) fn programs(&mut self) {
        let sheet = &self.audit.authority;
        for power in sheet.runs.iter().filter(|power| !power.value.contains(' ')) {
            self.program(power);
        }
        let scripts = self.audit.coverage.files.iter().filter(|file| file.executable);
        self.permit.programs.extend(scripts.flat_map(|file| list(&format!("runs {}", file.kind))).map(str::to_owned));
        for power in &sheet.schedules {
            self.ask(Kind::Outside, power, "schedules a job, which would run outside the sandbox".to_owned(), None);
        }
        if let Some(action) = sheet.doing(Verb::Listen).next() {
            let server = Power { value: action.whom(), places: action.places.clone() };
            self.ask(
                Kind::Outside,
                &server,
                "starts a server, which nothing outside the sandbox can reach".into(),
                None,
            );
        }
        if !sheet.installs.is_empty() {
            self.note("install its packages beforehand: a sandbox keeps the machine's own read-only".to_owned());
        }
        self.permit.has_unprompted = !sheet.unprompted.is_empty();

        let key = sheet.holding(DataClass::ApiKey).next();
        if let Some(key) = key.filter(|_| sheet.contacts.is_empty() && self.answers.hosts.is_empty()) {
            let reason = format!("uses `{}`, but names no host for it", key.value);
            self.ask(Kind::ChosenHost, key, reason, Some(ANY_HOST.to_owned()));
        }
    }

    /// Whether it fetches packages as it works, as `npx` does.
    pub(super) fn installs_on_demand(&self) -> bool {
        let mut runs = self.audit.authority.runs.iter();
        runs.any(|power| is_listed("launcher", &power.value) && !self.set_up.is_all_of(power))
    }

    fn program(&mut self, power: &Power) {
        let name = power.value.as_str();
        let is = |list| is_listed(list, unversioned(name));
        let is_shipped = self.audit.coverage.files.iter().any(|file| file.path.rsplit('/').next() == Some(name));
        if is_shipped || is("set-up") {
            return;
        }
        if list("script").any(|end| name.ends_with(end)) {
            return self.note(format!("it runs `{name}`, which it does not supply"));
        }
        if is("outside") {
            let reason = format!("runs `{name}`, which needs more of the machine than a sandbox gives");
            return self.ask(Kind::Outside, power, reason, None);
        }
        if name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._+-".contains(&byte)) {
            self.permit.programs.insert(name.to_owned());
        }
        if is("interpreter") || is("read") {
            return;
        }
        if is("launcher") || self.set_up.is_all_of(power) {
            return;
        }
        self.open_work_for(power);
        if name == "git" {
            self.permit.reads.extend(self.site.expand("~/.gitconfig").canonicalize());
        }
        let is_client = self.permit.hosts.keys().any(|host| host.name.rsplit('.').nth(1) == name.split('-').next());
        if !is("writing") && !is_client && !has_known_defaults(&self.audit.authority, power) && !self.has_further_host()
        {
            let reason = format!("runs `{name}`, whose own hosts and files the audit cannot see");
            self.ask(Kind::UnknownProgram, power, reason, Some(ANY_HOST.to_owned()));
        }
    }
}

/// `python3` for `python3.12`.
pub(in crate::confine) fn unversioned(name: &str) -> &str {
    name.split_once('.').filter(|(_, version)| version.parse::<u8>().is_ok()).map_or(name, |(name, _)| name)
}

/// Whether the sheet implies a host at a place where the program is run, as it does for a well-known client.
fn has_known_defaults(sheet: &Authority, program: &Power) -> bool {
    let mut implied = sheet.contacts.iter().filter(|host| sheet.detail("contacts", &host.value).implied);
    implied.any(|host| host.places.iter().any(|place| program.places.contains(place)))
}
