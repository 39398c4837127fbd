//! Claude Code's `settings.json`.

use std::path::Path;

use serde_json::{Value, json};

use super::srt;
use crate::confine::permit::untouched;
use crate::confine::site::{is_literal, overlap};
use crate::confine::{Permit, Site};

pub(super) fn policy(permit: &Permit, site: &Site, limits: &mut Vec<String>) -> Value {
    limits.push("pass it as `claude --settings FILE`: a project's settings ignore `strictAllowlist`".to_owned());
    // This sandbox writes in the working folder unless that is denied, and a denial beats every allowance within it.
    let mut permit = permit.clone();
    let writes_there = permit.writes.iter().any(|write| overlap(write, &site.work));
    if writes_there && !permit.writes.iter().any(|write| site.work.starts_with(write)) {
        limits.push("Claude Code cannot open only a part of the working folder, so all of it is writable".to_owned());
        permit.writes.extend(site.unfit_work().is_none().then(|| site.work.clone()));
    }
    let mut files = permit.files(site);
    files.sealed.extend((!writes_there).then(|| site.work.clone()));
    srt::note_limits(&permit, &files, site, limits);

    let mut sandbox = srt::settings(&permit, &files, site);
    sandbox["enabled"] = true.into();
    sandbox["failIfUnavailable"] = true.into();
    sandbox["allowUnsandboxedCommands"] = false.into();

    // These rules bind the agent's own tools, and are merged into the sandbox's lists.
    let whole_hosts = permit.hosts.keys().filter(|host| host.port.is_none() && !host.is_local());
    let allow: Vec<_> = whole_hosts.map(|host| format!("WebFetch(domain:{host})")).collect();
    let mut secrets = permit.secrets(site);
    secrets.retain(|path| is_literal(path) && !permit.skills.keys().chain([&site.work]).any(|it| it.starts_with(path)));
    let guarded: Vec<_> = files.writes.iter().chain(&permit.opened_to_write).chain([&site.work]).cloned().collect();
    let guards = untouched(site, &guarded).map(|guard| &guard.path);
    let mut deny: Vec<_> = secrets.iter().chain(&files.hidden).map(|path| rule("Read", path)).collect();
    deny.extend(guards.map(|path| rule("Edit", path)));
    deny.sort();
    deny.dedup();
    if permit.hosts.is_empty() {
        deny.push("WebFetch".to_owned());
    }
    limits.push("only commands are confined: for other hosts and paths, the agent's own tools ask you".to_owned());
    json!({ "permissions": { "allow": allow, "deny": deny }, "sandbox": sandbox })
}

/// `//` starts an absolute path, and a folder's rule covers what is in it.
fn rule(tool: &str, path: &Path) -> String {
    format!("{tool}(/{})", path.display())
}
