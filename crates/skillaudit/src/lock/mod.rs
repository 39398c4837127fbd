//! `skillaudit.lock`: what the user approved, and what it could do then.

mod approval;
mod approving;
mod sheet;
#[cfg_attr(not(feature = "signatures"), path = "no_signing.rs")]
mod signing;
mod storage;
mod survey;
mod verification;

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::Serialize;
use skillaudit_model::Audit;

use self::approval::Approval;
pub use self::approval::Stamp;
pub use self::approving::{Approved, Approving, Refusal, approve};
pub use self::survey::Selection;
pub use self::verification::{Check, Status, Verification, verify};
use crate::{paths, targets};

pub const FILE_NAME: &str = "skillaudit.lock";

pub struct Lock {
    path: PathBuf,
    /// Local skills are recorded relative to this, so that a project can move.
    folder: PathBuf,
    /// By path.
    approvals: BTreeMap<String, Approval>,
    /// The approvals' paths by their [`slot`], worked out when first needed.
    slots: OnceLock<HashMap<PathBuf, String>>,
    scrutiny: Scrutiny,
    pub(crate) signer: Option<Signer>,
}

/// How far the settings let an approval count.
#[derive(Clone, Debug, Default)]
pub struct Scrutiny {
    /// A blocking finding that the approval does not list fails, even in unchanged bytes.
    pub(crate) strict: bool,
    /// Every blocking finding fails, since the managed settings let no user accept one.
    pub(crate) refuses_blocks: bool,
    /// With this, a lock counts only if one of its keys signed it.
    pub(crate) allowed_signers: Option<PathBuf>,
}

/// Who signed a lock.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Signer {
    /// Their name in the allowed signers file. Without such a file, nothing says whose the key is.
    pub principal: Option<String>,
    /// The key's fingerprint, as `ssh-keygen -l` prints it.
    pub key: String,
}

impl fmt::Display for Signer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.principal {
            Some(principal) => write!(out, "{principal} ({})", self.key),
            None => write!(out, "{}, which no allowed signers file vouches for", self.key),
        }
    }
}

impl Lock {
    fn empty(path: &Path, scrutiny: &Scrutiny) -> Self {
        let path = paths::absolute(path);
        Self {
            folder: path.parent().unwrap_or(&path).to_owned(),
            path,
            approvals: BTreeMap::new(),
            slots: OnceLock::new(),
            scrutiny: scrutiny.clone(),
            signer: None,
        }
    }

    /// An entry that would be the same keeps its earlier stamp while that holds, unless the new one was asked for.
    fn approval_of(&self, audit: &Audit, stamp: &Stamp, is_explicit: bool) -> anyhow::Result<Approval> {
        let mut approval = Approval::of(self.key(&audit.path), audit)?;
        let earlier = self.approvals.get(&approval.path);
        approval.approved = earlier.and_then(|earlier| earlier.approved.clone());
        if is_explicit || earlier != Some(&approval) || approval.approved.is_none() || approval.has_expired() {
            approval.approved = Some(stamp.clone());
        }
        Ok(approval)
    }

    /// Withdraws the approval of a skill that is gone or has moved, or of an earlier version from the same source.
    fn forget_if_superseded(&mut self, check: &Check) {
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

    /// The approval of these very bytes; one that still holds, if there are several.
    fn of_digest(&self, digest: &str) -> Option<&Approval> {
        self.approvals.values().filter(|approval| approval.digest == digest).min_by_key(|it| it.has_expired())
    }

    /// The stamp, if any, of an approval of these bytes that still holds.
    pub(crate) fn vouching_for(&self, digest: &str) -> Option<&Option<Stamp>> {
        self.of_digest(digest).filter(|approval| !approval.has_expired()).map(|approval| &approval.approved)
    }

    /// Each approved skill as the lock remembers it, with its place if it is a local one.
    pub(crate) fn approved(&self) -> impl Iterator<Item = (Option<PathBuf>, Audit)> {
        self.approvals.values().map(|approval| (self.location(&approval.path), approval.audit()))
    }

    /// The skill as its entry remembers it, if that approval still holds.
    pub(crate) fn approved_as(&self, key: &str) -> Option<Audit> {
        self.approvals.get(key).filter(|approval| !approval.has_expired()).map(Approval::audit)
    }

    /// Whether the lock's own file lies in the skill at `path`, whose digest it would then change.
    fn lies_in(&self, path: &str) -> bool {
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
