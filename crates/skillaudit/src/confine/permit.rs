//! What a sandbox is to allow, in no sandbox's own terms.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use skillaudit_model::{Audit, Place, Power};

use super::Host;
use super::knowledge::list;
use super::site::{SECRET, Site, is_literal, lies_in};

/// All that is not in it is denied, except for reading outside the home folder.
#[derive(Clone, Debug, Default)]
pub struct Permit {
    pub(super) hosts: BTreeMap<Host, Reach>,
    pub(super) reads: BTreeSet<PathBuf>,
    pub(super) writes: BTreeSet<PathBuf>,
    /// Those of `writes` that are known to be folders, and so can be made beforehand.
    pub(super) folders: BTreeSet<PathBuf>,
    pub(super) variables: BTreeSet<String>,
    pub(super) programs: BTreeSet<String>,
    /// Guarded paths that are let through all the same.
    pub(super) opened_to_read: BTreeSet<PathBuf>,
    pub(super) opened_to_write: BTreeSet<PathBuf>,
    /// Kept from reading and writing, besides the site's guards.
    pub(super) hidden: BTreeSet<PathBuf>,
    /// Kept from writing, besides the site's guards.
    pub(super) sealed: BTreeSet<PathBuf>,
    /// Each skill's folder, with the instructions and code in it.
    pub(super) skills: BTreeMap<PathBuf, Vec<PathBuf>>,
    pub(super) has_unprompted: bool,
    /// What a skill needs and did not get.
    pub(super) left_out: Vec<Question>,
    pub notes: BTreeSet<String>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Reach {
    /// Besides the web's usual two.
    pub(super) ports: BTreeSet<u16>,
    /// Whether more than `GET` may be needed.
    pub(super) sends: bool,
}

/// A power that was left out, and what would let it in.
#[derive(Clone, Debug, Serialize)]
pub struct Question {
    #[serde(skip)]
    pub(super) skill: String,
    pub(super) kind: Kind,
    /// As the sheet has it.
    pub(super) value: String,
    pub(super) place: Option<Place>,
    pub(super) reason: String,
    /// The flag that settles it, with its value.
    pub(super) flag: Option<String>,
    #[serde(skip)]
    pub(super) path: Option<PathBuf>,
    /// Whether only the steps that install the skill need it.
    #[serde(skip)]
    pub(super) is_set_up: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Kind {
    ChosenHost,
    SharedHost,
    LocalHost,
    Registry,
    Path,
    UnknownProgram,
    /// No sandbox gives it.
    Outside,
    Finding,
    Policy,
    Unapproved,
    Unread,
}

impl Question {
    pub(super) fn new(audit: &Audit, kind: Kind, power: &Power, reason: String, flag: Option<String>) -> Self {
        let (skill, value, place) = (audit.path.clone(), power.value.clone(), power.places.first().cloned());
        Self { skill, kind, value, place, reason, flag, path: None, is_set_up: false }
    }

    /// The reason, and what settles it.
    pub(super) fn in_full(&self) -> String {
        self.flag.as_ref().map_or_else(|| self.reason.clone(), |flag| format!("{} ({flag})", self.reason))
    }
}

impl fmt::Display for Question {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.skill.trim_end_matches('/'))?;
        if let Some(Place { file, line }) = &self.place {
            let is_skill_itself = Path::new(&self.skill).ends_with(file);
            write!(out, "{}:{line}", if is_skill_itself { String::new() } else { format!("/{file}") })?;
        }
        write!(out, ": {}{}", if self.is_set_up { "set-up, to be done beforehand: " } else { "" }, self.in_full())
    }
}

/// A permit's paths as a sandbox lists them: none lies within another of its list.
#[derive(Debug)]
pub(super) struct Files {
    pub(super) reads: Vec<PathBuf>,
    pub(super) writes: Vec<PathBuf>,
    /// What may not be read, though it lies in `reads` or `writes`, or outside the home folder.
    pub(super) hidden: Vec<PathBuf>,
    /// What may not be written, though it lies in `writes`.
    pub(super) sealed: Vec<PathBuf>,
}

impl Files {
    pub(super) fn can_read(&self, path: &Path, site: &Site) -> bool {
        let is_open = within(path, &self.reads) || within(path, &self.writes) || !path.starts_with(&site.home);
        is_open && !within(path, &self.hidden)
    }

    /// A line for each path that may be written, and that a sandbox would pass over.
    pub(super) fn missing(&self, site: &Site) -> impl Iterator<Item = String> {
        let missing = self.writes.iter().filter(|path| !path.exists());
        missing.map(|path| format!("make `{}` first: a sandbox opens only what exists", site.spell(path)))
    }
}

impl Permit {
    /// What the skills' work needs, and did not get.
    pub fn questions(&self) -> impl Iterator<Item = &Question> {
        self.left_out.iter().filter(|question| !question.is_set_up)
    }

    /// What only their installation needs.
    pub fn set_up(&self) -> impl Iterator<Item = &Question> {
        self.left_out.iter().filter(|question| question.is_set_up)
    }

    /// Widens it to what another skill needs too.
    pub fn merge(&mut self, other: Self) {
        for (host, reach) in other.hosts {
            self.reach(host, reach);
        }
        self.reads.extend(other.reads);
        self.writes.extend(other.writes);
        self.folders.extend(other.folders);
        self.variables.extend(other.variables);
        self.programs.extend(other.programs);
        self.opened_to_read.extend(other.opened_to_read);
        self.opened_to_write.extend(other.opened_to_write);
        self.hidden.extend(other.hidden);
        self.sealed.extend(other.sealed);
        self.skills.extend(other.skills);
        self.has_unprompted |= other.has_unprompted;
        self.left_out.extend(other.left_out);
        self.notes.extend(other.notes);
    }

    /// Keeps a skill that got no policy from being run under that of the others.
    pub fn shut_out(&mut self, skill: &str) {
        self.hidden.extend(Path::new(skill).canonicalize());
    }

    pub(super) fn reach(&mut self, host: Host, reach: Reach) {
        let known = self.hosts.entry(host).or_default();
        known.ports.extend(reach.ports);
        known.sends |= reach.sends;
    }

    pub(super) fn files(&self, site: &Site) -> Files {
        let writes = outermost(self.writes.iter().cloned());
        let reads = self.reads.iter().chain(&site.tools).filter(|path| !within(path, &writes));
        let reads = outermost(reads.cloned());

        let secrets = self.secrets(site);
        let is_in_sight =
            |path: &&PathBuf| within(path, &reads) || within(path, &writes) || !path.starts_with(&site.home);
        let is_needed = |path: &PathBuf| self.skills.keys().chain([&site.work]).any(|it| it.starts_with(path));
        let hidden =
            secrets.iter().chain(&self.hidden).filter(is_in_sight).filter(|path| !is_needed(path) && path.exists());
        let hidden = outermost(hidden.cloned());

        // A guard such as `.claude` may hold the very skill that is allowed to keep its data.
        let guards = site.guards.iter().map(|guard| guard.path.clone()).chain(self.own_code());
        let guards = guards.filter(|path| !self.opened_to_write.contains(path));
        let sealed = guards.flat_map(|path| self.around_writes(path)).chain(self.sealed.iter().cloned());
        let sealed = sealed.chain(self.hidden.iter().filter(|path| !is_needed(path)).cloned());
        let sealed = outermost(sealed.filter(|path| within(path, &writes)));
        Files { reads, writes, hidden, sealed }
    }

    /// The guarded secrets. Where one file of a store was opened, they hold the rest of that store.
    pub(super) fn secrets(&self, site: &Site) -> Vec<PathBuf> {
        let stores = site.guards.iter().filter(|guard| guard.why == SECRET);
        let (mut pending, mut closed): (Vec<_>, Vec<_>) =
            (stores.map(|guard| guard.path.clone()).collect(), Vec::new());
        while let Some(path) = pending.pop() {
            if !self.opened_to_read.iter().any(|opened| opened.starts_with(&path)) {
                closed.push(path);
            } else if !self.opened_to_read.contains(&path) {
                pending.extend(parts(&path));
            }
        }
        closed
    }

    /// The path itself; or, if a write is allowed within it, all that lies beside the way there.
    fn around_writes(&self, path: PathBuf) -> Vec<PathBuf> {
        if self.writes.contains(&path) {
            return Vec::new();
        }
        if !self.writes.iter().any(|write| write.starts_with(&path)) {
            return vec![path];
        }
        if !self.writes.iter().any(|write| path.starts_with(write)) {
            return Vec::new();
        }
        parts(&path).into_iter().flat_map(|entry| self.around_writes(entry)).collect()
    }

    /// What keeps each skill as it was audited.
    fn own_code(&self) -> Vec<PathBuf> {
        let holds_write = |path: &Path| self.writes.iter().any(|write| write.starts_with(path));
        let mut sealed = Vec::new();
        for (folder, code) in &self.skills {
            let loaded: Vec<_> = list("loaded").map(|name| folder.join(name)).collect();
            for file in code.iter().chain(&loaded) {
                let around = file.ancestors().take_while(|path| path.starts_with(folder) && !holds_write(path));
                sealed.extend(around.last().map(Path::to_owned));
            }
        }
        sealed
    }
}

/// What is in a folder, and what Claude Code would load if it were made there.
pub(super) fn parts(folder: &Path) -> BTreeSet<PathBuf> {
    let present = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let awaited = list("claude").filter(|_| folder.ends_with(".claude")).map(|name| folder.join(name));
    present.chain(awaited).filter(|path| is_literal(path)).collect()
}

pub(super) fn within(path: &Path, folders: &[PathBuf]) -> bool {
    folders.iter().any(|folder| path.starts_with(folder))
}

pub(super) fn outermost(paths: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut paths: Vec<_> = paths.filter(|path| is_literal(path)).collect();
    paths.sort();
    paths.dedup_by(|inner, outer| inner.starts_with(&*outer));
    paths
}

/// The guards that no allowed path touches, for a format that cannot hide a folder and open a part of it again.
pub(super) fn untouched<'a>(site: &'a Site, allowed: &'a [PathBuf]) -> impl Iterator<Item = &'a super::site::Guard> {
    let is_touched = |path: &Path| allowed.iter().any(|it| lies_in(it, path));
    site.guards.iter().filter(move |guard| is_literal(&guard.path) && !is_touched(&guard.path))
}
