//! Runs one command under sandbox-runtime. Nothing else in skillaudit runs anything of a skill's.

mod refusals;

use std::ffi::OsString;
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};
use serde_json::json;

use super::formats::srt;
use super::knowledge::list;
use super::site::{is_literal, real, search_path};
use super::{Permit, Site};

const INSTALL: &str = "install it with `npm install -g @anthropic-ai/sandbox-runtime`";
/// How much of the end of standard error is searched for the paths that a command could not read.
const ERROR_TAIL: usize = 64 << 10;

/// An installed sandbox-runtime.
pub struct Engine {
    node: PathBuf,
    package: PathBuf,
    path: OsString,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Ended {
    /// The command's own; or 1 if it ended well, unaware that what it wrote was thrown away.
    pub status: u8,
    /// Each host and path that it was refused, and why.
    pub refusals: Vec<String>,
}

impl Engine {
    /// Looks in `PATH`, but never in a folder that a skill supplies.
    pub fn find(permit: &Permit) -> anyhow::Result<Self> {
        let is_supplied =
            |path: &Path| real(path).is_none_or(|path| permit.skills.keys().any(|it| path.starts_with(it)));
        let folders: Vec<_> = search_path().into_iter().filter(|folder| !is_supplied(folder)).collect();
        let missing = |what: &str| format!("nothing was run, since there is no sandbox: {what}");
        let package = package_in(&folders).with_context(|| missing(&format!("`srt` is not in PATH; {INSTALL}")))?;
        let is_whole = package.join("dist/index.js").is_file() && !is_supplied(&package);
        ensure!(is_whole, missing(&format!("the `srt` in PATH is not sandbox-runtime's own; {INSTALL}")));
        let node = program_in(&folders, "node").with_context(|| missing("`node` is not in PATH"))?;
        Ok(Self { node, package, path: std::env::join_paths(folders)? })
    }

    /// The command has this process's standard streams. An error means that it was not started.
    pub fn run(&self, permit: &Permit, site: &Site, command: &[String]) -> anyhow::Result<Ended> {
        let own = tempfile::Builder::new().prefix("skillaudit-").tempdir().context("cannot make a temporary folder")?;
        let folder = own.path().canonicalize()?;
        ensure!(is_literal(&folder), "a sandbox would take {} for a pattern: set TMPDIR", folder.display());
        let (control, shared) = (folder.join("control"), folder.join("shared"));
        let (scratch, started) = (shared.join("tmp"), shared.join("started"));
        let [driver, job, log] = ["driver.mjs", "job.json", "refusals"].map(|name| control.join(name));
        [&control, &scratch].into_iter().try_for_each(fs::create_dir_all)?;

        // A sandbox can open only what exists.
        for folder in &permit.folders {
            fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        }
        let mut files = srt::files(permit, site);
        files.writes.push(shared);
        files.sealed.push(control);
        let description = json!({
            "library": self.package.join("dist/index.js"),
            "settings": srt::settings(permit, &files, site),
            "command": script(permit, command, &started)?,
            "refusals": log,
            "folder": folder,
        });
        fs::write(&driver, include_str!("driver.mjs"))?;
        fs::write(&job, description.to_string())?;

        let mut node = Command::new(&self.node);
        node.args([&driver, &job]).current_dir(&site.work).stderr(Stdio::piped()).env_clear();
        node.envs(environment(permit, site, &scratch)).env("PATH", &self.path);
        let mut child = node.spawn().with_context(|| format!("cannot start {}", self.node.display()))?;
        let errors = child.stderr.take().map(pass_on).unwrap_or_default();
        let status = child.wait()?.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1);
        ensure!(started.symlink_metadata().is_ok(), "nothing was run, since the sandbox did not start");

        let log = fs::read_to_string(log).unwrap_or_default();
        let seen = refusals::Seen { permit, files: &files, site };
        let (refusals, has_lost_write) = seen.explain(&log, &String::from_utf8_lossy(&errors));
        Ok(Ended { status: if status == 0 && has_lost_write { 1 } else { status }, refusals })
    }
}

/// The folder of the package whose `dist/cli.js` is `srt`.
pub(super) fn package_in(folders: &[PathBuf]) -> Option<PathBuf> {
    Some(program_in(folders, "srt")?.canonicalize().ok()?.parent()?.parent()?.to_owned())
}

fn program_in(folders: &[PathBuf], name: &str) -> Option<PathBuf> {
    folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file())
}

/// What the sandbox's shell runs. The mark tells a command that failed from a sandbox that did.
fn script(permit: &Permit, command: &[String], started: &Path) -> anyhow::Result<String> {
    let mark = shlex::try_quote(&started.to_string_lossy())?.into_owned();
    let path = shlex::try_quote(&std::env::var("PATH").unwrap_or_default())?.into_owned();
    // Local addresses are otherwise looked for inside the sandbox.
    let local = if permit.hosts.keys().any(|host| host.is_local()) { "NO_PROXY= no_proxy= " } else { "" };
    let command = shlex::try_join(command.iter().map(String::as_str))?;
    Ok(format!(": > {mark} && export {local}PATH={path} && exec -- {command}"))
}

fn environment(permit: &Permit, site: &Site, scratch: &Path) -> Vec<(String, OsString)> {
    let names = list("variables").chain(list("proxies")).map(str::to_owned).chain(permit.variables.iter().cloned());
    let mut variables: Vec<_> = names.filter_map(|name| std::env::var_os(&name).map(|value| (name, value))).collect();
    let mut set = |name: &str, value: &Path| variables.push((name.to_owned(), value.into()));
    set("CLAUDE_CODE_TMPDIR", scratch);
    set("npm_config_cache", &scratch.join("npm"));
    if !permit.writes.iter().any(|path| path.starts_with(site.expand("~/.cache"))) {
        set("XDG_CACHE_HOME", &scratch.join("cache"));
    }
    variables.extend(["PYTHONDONTWRITEBYTECODE", "NODE_USE_ENV_PROXY"].map(|name| (name.to_owned(), "1".into())));
    variables
}

/// Copies a stream to standard error as it comes, and returns its end.
fn pass_on(mut stream: impl Read) -> Vec<u8> {
    let (mut tail, mut chunk) = (Vec::new(), [0; 8192]);
    while let Ok(length @ 1..) = stream.read(&mut chunk) {
        // A closed standard error must not stall the command.
        let _ = io::stderr().write_all(&chunk[..length]);
        tail.extend_from_slice(&chunk[..length]);
        tail.drain(..tail.len().saturating_sub(ERROR_TAIL));
    }
    tail
}
