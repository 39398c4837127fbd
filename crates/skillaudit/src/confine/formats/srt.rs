//! The settings of sandbox-runtime, which Claude Code's sandbox shares.

use serde_json::{Value, json};

use crate::confine::permit::{Files, parts, within};
use crate::confine::{Host, Permit, Site};

pub(super) fn policy(permit: &Permit, site: &Site, limits: &mut Vec<String>) -> Value {
    let files = files(permit, site);
    note_limits(permit, &files, site, limits);
    limits.push("srt's temporary folder is /tmp/claude, which it does not make".to_owned());
    settings(permit, &files, site)
}

/// Inside a hidden folder, srt fails to start if a sealed `.claude` lacks the folders that srt itself would seal.
pub(in crate::confine) fn files(permit: &Permit, site: &Site) -> Files {
    let (mut files, claude) = (permit.files(site), site.work.join(".claude"));
    let is_lacking = claude.is_dir() && ["commands", "agents"].iter().any(|name| !claude.join(name).exists());
    if is_lacking && claude.starts_with(&site.home) && files.sealed.contains(&claude) {
        files.sealed.retain(|path| *path != claude);
        files.sealed.extend(parts(&claude));
    }
    files
}

pub(in crate::confine) fn settings(permit: &Permit, files: &Files, site: &Site) -> Value {
    let unneeded = site.secret_variables.difference(&permit.variables);
    let unneeded: Vec<_> = unneeded.map(|name| json!({ "name": name, "mode": "deny" })).collect();
    // Opening a folder to read covers a writable one in it, unless that is hidden and opened in its own right.
    let nested =
        files.writes.iter().filter(|it| it.starts_with(&site.home) && within(it, &files.reads) && !it.is_file());
    json!({
        "network": {
            "allowedDomains": permit.hosts.keys().filter(|host| is_expressible(host)).collect::<Vec<_>>(),
            "deniedDomains": [],
            "strictAllowlist": true,
        },
        "filesystem": {
            "denyRead": std::iter::once(&site.home).chain(&files.hidden).chain(nested).collect::<Vec<_>>(),
            "allowRead": files.reads.iter().chain(&files.writes).collect::<Vec<_>>(),
            "allowWrite": files.writes,
            "denyWrite": files.sealed,
        },
        "credentials": { "envVars": unneeded },
    })
}

/// srt refuses a whole file for one name without a dot.
fn is_expressible(host: &Host) -> bool {
    host.name.contains(['.', '[']) || host.name == "localhost"
}

pub(super) fn note_limits(permit: &Permit, files: &Files, site: &Site, limits: &mut Vec<String>) {
    limits.push("variables can only be denied by name: those denied are the other secrets that are set now".into());
    for host in permit.hosts.keys() {
        if !is_expressible(host) {
            limits.push(format!("`{host}` is left out, since this sandbox takes no name without a dot"));
        } else if host.is_local() {
            limits.push(format!("a command reaches `{host}` only if it empties NO_PROXY and no_proxy"));
        }
    }
    limits.extend(files.missing(site));
}
