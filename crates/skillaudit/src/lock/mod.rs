//! `skillaudit.lock`: what the user approved, and what it could do then.

mod approval;
mod sheet;
mod verification;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, bail};
use serde::{Deserialize, Serialize};
use skillaudit_model::Audit;

pub use self::approval::Approval;
pub use self::verification::{Check, Status};
use crate::{files, paths, targets};

pub const FILE_NAME: &str = "skillaudit.lock";
/// Version 1 is still read. Its approvals hold sheets of edition 1, and keep them until they are made again.
const VERSION: u32 = 2;
const HEADER: &str = "# Written by `skillaudit approve`, and checked by `skillaudit verify`.\n";

pub struct Lock {
    path: PathBuf,
    /// Local skills are recorded relative to this, so that a project can move.
    folder: PathBuf,
    /// By path.
    approvals: BTreeMap<String, Approval>,
    /// The approvals' paths by their [`slot`], worked out when first needed.
    slots: OnceLock<HashMap<PathBuf, String>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    version: u32,
    #[serde(default, rename = "skill", skip_serializing_if = "Vec::is_empty")]
    skills: Vec<Approval>,
}

impl Lock {
    pub fn empty(path: &Path) -> Self {
        let path = paths::absolute(path);
        Self {
            folder: path.parent().unwrap_or(&path).to_owned(),
            path,
            approvals: BTreeMap::new(),
            slots: OnceLock::new(),
        }
    }

    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let approvals =
            parse(&files::read_text(path)?).with_context(|| format!("{} is not a valid lock", path.display()))?;
        Ok(Self { approvals, ..Self::empty(path) })
    }

    pub fn write(&self) -> anyhow::Result<()> {
        let document = Document { version: VERSION, skills: self.approvals.values().cloned().collect() };
        files::write_atomically(&self.path, format!("{HEADER}{}", toml::to_string_pretty(&document)?).as_bytes())
    }

    pub fn approve(&mut self, audit: &Audit) -> anyhow::Result<()> {
        let approval = Approval::of(self.key(&audit.path), audit)?;
        self.approvals.insert(approval.path.clone(), approval);
        Ok(())
    }

    /// Withdraws the approval of a skill that is gone or has moved, or of an earlier version from the same source.
    pub fn forget_if_superseded(&mut self, check: &Check) {
        let Some(key) = &check.approved_as else { return };
        let superseded = match self.location(key) {
            Some(path) => {
                !targets::is_remote(&check.path) && (!path.exists() || slot(&path) == slot(check.path.as_ref()))
            }
            None => targets::without_version(key) == targets::without_version(&check.path),
        };
        if superseded || check.status == Status::Gone {
            self.approvals.remove(key);
        }
    }

    pub fn has_digest(&self, digest: &str) -> bool {
        self.approvals.values().any(|approval| approval.digest == digest)
    }

    /// Whether the lock's own file lies in the skill at `path`, whose digest it would then change.
    pub fn lies_in(&self, path: &str) -> bool {
        !targets::is_remote(path) && self.path.starts_with(paths::absolute(Path::new(path)))
    }

    /// How the lock names the skill or target at `path`.
    fn key(&self, path: &str) -> String {
        if targets::is_remote(path) {
            path.to_owned()
        } else {
            paths::shorten(&paths::absolute(Path::new(path)), &self.folder)
        }
    }

    /// Where a local approval lies on disk.
    fn location(&self, key: &str) -> Option<PathBuf> {
        (!targets::is_remote(key)).then(|| paths::expand(key, &self.folder))
    }
}

/// A path that stays the same behind links and across updates, which put a plugin in a new
/// `plugins/cache/MARKETPLACE/PLUGIN/VERSION` and leave the old one for a while.
fn slot(path: &Path) -> PathBuf {
    let path = path.canonicalize().unwrap_or_else(|_| paths::absolute(path));
    let mut parts: Vec<_> = path.iter().collect();
    if let Some(at) = parts.windows(5).position(|five| five[0] == "plugins" && five[1] == "cache") {
        parts.remove(at + 4);
    }
    parts.into_iter().collect()
}

fn parse(text: &str) -> anyhow::Result<BTreeMap<String, Approval>> {
    let is_marker =
        |line: &str| ["<<<<<<<", "=======", ">>>>>>>", "|||||||"].iter().any(|marker| line.starts_with(marker));
    if let Some(index) = text.lines().position(is_marker) {
        bail!("line {} is a merge conflict marker: keep one side, then run `skillaudit approve` again", index + 1);
    }
    let located = |error: toml::de::Error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        anyhow::anyhow!("line {}: {}", before.matches('\n').count() + 1, error.message())
    };
    // The version is read first, since a later one may have any shape.
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let document = toml::from_str::<Document>(text);
    let version = document
        .as_ref()
        .map(|document| document.version)
        .or_else(|_| toml::from_str(text).map(|Versioned { version }| version));
    match version.map_err(located)? {
        1..=VERSION => {}
        other => bail!("it has version {other}, and this skillaudit reads versions 1 to {VERSION}"),
    }
    let mut approvals = BTreeMap::new();
    for approval in document.map_err(located)?.skills {
        if let Some(twice) = approvals.insert(approval.path.clone(), approval) {
            bail!("it lists {} twice: keep one", twice.path);
        }
    }
    Ok(approvals)
}
