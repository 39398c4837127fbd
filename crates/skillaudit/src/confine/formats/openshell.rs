//! OpenShell's policy. Its sandbox is a container, so this machine's home and working folders are not in it.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::PathBuf;

use anyhow::ensure;
use serde_json::{Value, json};

use crate::confine::draft::unversioned;
use crate::confine::knowledge::is_listed;
use crate::confine::{Permit, Site};
use crate::files::harmless_json;

const SYSTEM: [&str; 5] = ["/usr", "/lib", "/etc", "/proc", "/dev/urandom"];
const SCRATCH: [&str; 2] = ["/tmp", "/dev/null"];
/// The working folder of its usual images.
const WORK: &str = "/sandbox";
const MOST_PATHS: usize = 256;

pub(super) fn policy(permit: &Permit, site: &Site, limits: &mut Vec<String>) -> anyhow::Result<String> {
    let is_uploaded = |path: &&PathBuf| {
        [&site.home, &site.work].into_iter().chain(permit.skills.keys()).any(|folder| path.starts_with(folder))
    };
    let writes_work = permit.writes.iter().any(|path| is_uploaded(&path));
    let listed = |base: &[&str], named: &BTreeSet<PathBuf>| -> Vec<PathBuf> {
        base.iter().map(PathBuf::from).chain(named.iter().filter(|path| !is_uploaded(path)).cloned()).collect()
    };
    let mut read_only = listed(&SYSTEM, &(&permit.opened_to_read - &permit.opened_to_write));
    read_only.extend((!writes_work).then(|| WORK.into()));
    let read_write = listed(&SCRATCH, &permit.opened_to_write);
    ensure!(read_only.len() + read_write.len() <= MOST_PATHS, "OpenShell takes at most {MOST_PATHS} paths");

    limits.push(format!("paths are a container's: upload the skills to {WORK}, and give them only their own secrets"));
    if writes_work {
        limits.push("Landlock cannot seal a part of a folder, so all of the working folder is writable".to_owned());
    }
    let mut text = String::from("version: 1\nfilesystem_policy:\n");
    writeln!(text, "  include_workdir: {writes_work}")?;
    sequence(&mut text, "  read_only", read_only.iter().map(|path| json!(path)))?;
    sequence(&mut text, "  read_write", read_write.iter().map(|path| json!(path)))?;
    text += "landlock:\n  compatibility: hard_requirement\n";

    let endpoints = endpoints(permit, limits);
    if endpoints.is_empty() {
        return Ok(text + "network_policies: {}\n");
    }
    limits.push(
        "programs are taken to lie in /usr/bin or /usr/local/bin, and the agent's own hosts are not listed".into(),
    );
    text += "network_policies:\n  skills:\n";
    sequence(&mut text, "    endpoints", endpoints.into_iter())?;
    let mut programs: BTreeSet<_> = permit.programs.iter().map(String::as_str).filter(|it| may_connect(it)).collect();
    programs.extend(programs.is_empty().then_some("curl"));
    let paths = programs.iter().flat_map(|name| ["/usr/bin", "/usr/local/bin"].map(|bin| format!("{bin}/{name}")));
    sequence(&mut text, "    binaries", paths.map(|path| json!({ "path": path })))?;
    Ok(text)
}

fn may_connect(program: &str) -> bool {
    ["curl", "wget"].contains(&program) || !is_listed("read", unversioned(program))
}

fn endpoints(permit: &Permit, limits: &mut Vec<String>) -> Vec<Value> {
    let mut endpoints = Vec::new();
    for (host, reach) in &permit.hosts {
        if host.is_local() {
            limits.push(format!("`{host}` is left out: give the name by which the container reaches it"));
            continue;
        }
        let ports = host.port.map_or_else(|| &reach.ports | &BTreeSet::from([80, 443]), |port| [port].into());
        endpoints.extend(ports.into_iter().map(|port| {
            let mut endpoint = json!({ "host": host.name, "port": port, "enforcement": "enforce" });
            if !is_listed("direct-ports", &port.to_string()) {
                endpoint["protocol"] = "rest".into();
                endpoint["access"] = if reach.sends { "full" } else { "read-only" }.into();
            }
            if is_listed("encoded-slash", &host.name) {
                endpoint["allow_encoded_slash"] = true.into();
            }
            endpoint
        }));
    }
    endpoints
}

/// Each item is JSON, which is YAML too.
fn sequence(text: &mut String, key: &str, mut items: impl Iterator<Item = Value>) -> std::fmt::Result {
    let indent = key.len() - key.trim_start().len() + 2;
    writeln!(text, "{key}:")?;
    items.try_for_each(|item| writeln!(text, "{:indent$}- {}", "", harmless_json(&item.to_string())))
}
