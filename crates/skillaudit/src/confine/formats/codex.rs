//! A permission profile for Codex's `config.toml`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::json;

use crate::confine::knowledge::list;
use crate::confine::permit::{outermost, parts};
use crate::confine::site::{overlap, search_path};
use crate::confine::{Permit, Site};

const PROFILE: &str = "skillaudit";
/// The sandbox mounts its own.
const KERNEL: [&str; 3] = ["/dev", "/proc", "/sys"];

pub(super) fn policy(permit: &Permit, site: &Site, limits: &mut Vec<String>) -> anyhow::Result<String> {
    let files = permit.files(site);
    // Codex cannot deny a file in a folder that it reopens within a denied one, so the home folder is left out instead.
    let mut access = BTreeMap::from([(":minimal".to_owned(), "read"), (":tmpdir".to_owned(), "write")]);
    let installed = search_path().into_iter().filter_map(|programs| programs.parent()?.canonicalize().ok());
    let beside = parts(Path::new("/")).into_iter().chain(installed).filter(|path| {
        let is_kernel = KERNEL.iter().any(|it| path.starts_with(it));
        path.is_dir() && !path.is_symlink() && !is_kernel && !overlap(path, &site.home)
    });
    let beside = outermost(beside).into_iter();
    access.extend(beside.map(|path| (path.display().to_string(), "read")));
    // The longest path decides, and here a later list does for the same path.
    let sealed: Vec<_> = files.sealed.iter().filter(|path| files.can_read(path, site)).cloned().collect();
    for (paths, right) in [(&files.reads, "read"), (&files.writes, "write"), (&sealed, "read"), (&files.hidden, "deny")]
    {
        access.extend(paths.iter().map(|path| (path.display().to_string(), right)));
    }
    let domains: BTreeMap<_, _> = permit.hosts.keys().map(|host| (host.name.as_str(), "allow")).collect();
    let variables: BTreeSet<_> = permit
        .variables
        .iter()
        .map(String::as_str)
        .chain(list("variables").map(|it| it as &str))
        .chain(["TMPDIR"])
        .collect();

    limits.push("a `sandbox_mode` in any settings that Codex loads overrides this profile".to_owned());
    limits.push("mktemp works only where TMPDIR is set, and all of that folder is writable".to_owned());
    let with_port = permit.hosts.keys().filter(|host| host.port.is_some());
    limits.extend(with_port.map(|host| format!("Codex takes no ports, so `{host}` opens all of `{}`", host.name)));
    limits.extend(files.missing(site));

    Ok(toml::to_string(&json!({
        "default_permissions": PROFILE,
        "features": { "network_proxy": true },
        "permissions": { PROFILE: {
            "filesystem": access,
            "network": { "enabled": !domains.is_empty(), "domains": domains },
        } },
        "shell_environment_policy": { "ignore_default_excludes": true, "include_only": variables },
    }))?)
}
