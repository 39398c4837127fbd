//! Establishes whose a skill is and when it came. Nothing that the skill says of itself counts.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use skillaudit_model::{Audit, KnownSkill};

use super::layout::{Filing, Layout};
use super::records::{self, Record};
use crate::pipeline::Plan;
use crate::{paths, targets};

const LONGEST_NAME: usize = 128;

/// The user's word on a run's skills. Where two sources speak, the earlier field here wins.
#[derive(Default)]
pub struct Ownership {
    pub owner: Option<String>,
    pub published: Option<Timestamp>,
    catalog: HashMap<PathBuf, Record>,
    pub layout: Option<Layout>,
    /// The name of a file in each skill that the registry writes, and that an author cannot.
    pub metadata: Option<PathBuf>,
    pub(super) filing: Option<Filing>,
    /// Whether these skills came before any that will be compared with them.
    pub originals: bool,
}

impl Ownership {
    pub fn read_catalog(&mut self, file: &Path) -> anyhow::Result<()> {
        self.catalog = records::catalog(file)?;
        Ok(())
    }

    /// If nothing else names the owners, takes the layout that the plan's skills follow, and gives it.
    pub fn guess_layout(&mut self, plan: &Plan) -> Option<&Layout> {
        if self.layout.is_some() || self.owner.is_some() || self.metadata.is_some() || !self.catalog.is_empty() {
            return None;
        }
        self.layout = Layout::guess(&plan.paths_within_targets());
        self.layout.as_ref()
    }

    /// `target` is as it was typed.
    pub(super) fn of(&self, audit: &Audit, target: &Path) -> anyhow::Result<KnownSkill> {
        let mut skill = KnownSkill::default();
        let flags = Record {
            owner: self.owner.clone(),
            published: self.published,
            first_published: self.published,
            ..Record::default()
        };
        let record = if targets::is_remote(&target.to_string_lossy()) {
            flags.or(of_remote(&target.to_string_lossy()).unwrap_or_default())
        } else {
            let folder = paths::absolute(audit.path.as_ref());
            skill.path = folder.to_string_lossy().into_owned();
            self.of_folder(&folder, &paths::absolute(target))?.into_iter().flatten().fold(flags, Record::or)
        };
        let short = |text: String| text.chars().take(LONGEST_NAME).collect::<String>();
        let shown = |date: Timestamp| date.strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
        skill.name = record.name.map_or_else(|| audit.name.clone(), short);
        skill.owner = record.owner.map(|owner| short(owner.to_lowercase()));
        skill.version = record.version.map(short).or_else(|| audit.version.clone());
        skill.published = record.published.map(shown);
        skill.first_published = record.first_published.map(shown);
        skill.original = self.originals;
        skill.digest.clone_from(&audit.digest);
        Ok(skill)
    }

    fn of_folder(&self, folder: &Path, target: &Path) -> anyhow::Result<[Option<Record>; 4]> {
        Ok([
            folder.ancestors().find_map(|folder| self.catalog.get(folder)).cloned(),
            self.layout.as_ref().and_then(|layout| layout.read(folder, target)),
            self.metadata.as_ref().map(|name| records::metadata(&folder.join(name))).transpose()?.flatten(),
            self.filing.as_ref().filter(|_| self.layout.is_none()).and_then(|filing| filing.read(folder)),
        ])
    }
}

/// The account that the user named in a target such as `clawhub:owner/slug`.
fn of_remote(target: &str) -> Option<Record> {
    let (scheme, rest) = targets::without_version(target).split_once(':')?;
    let (owner, name) = rest.split_once('/').filter(|_| ["clawhub", "github"].contains(&scheme))?;
    let name = (scheme == "clawhub").then(|| name.to_owned());
    Some(Record { owner: Some(owner.trim_start_matches('@').to_owned()), name, ..Record::default() })
}
