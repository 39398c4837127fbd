//! The skills and plugins that the user's agents would load.

pub mod across;
pub mod frontmatter;
mod places;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use skillaudit_core::{Limits, Source};
use skillaudit_model::Audit;

pub use self::places::{Agent, Machine, name_of};
pub use self::places::{Holds, Root, Scope};
use crate::pipeline::Pipeline;
use crate::targets;

/// One skill, however many links lead to it.
pub struct Skill {
    pub audit: Audit,
    /// Each path by which an agent loads it.
    pub installations: Vec<Root>,
    /// With every link resolved.
    pub real_path: PathBuf,
    pub is_configuration: bool,
}

/// A skill as found, or the place that could not be searched and why.
type Found = (PathBuf, Result<Source, String>);

impl Machine {
    /// Audits what is installed for `agents`, or for every agent if none is named, in path order.
    pub fn audit(&self, pipeline: &Pipeline, agents: &[Agent]) -> anyhow::Result<Vec<Skill>> {
        let mut searched: HashMap<PathBuf, Vec<Found>> = HashMap::new();
        let mut distinct: BTreeMap<PathBuf, (Result<Source, String>, Vec<Root>)> = BTreeMap::new();
        for root in self.roots().into_iter().filter(|root| agents.is_empty() || agents.contains(&root.agent)) {
            for (path, source) in
                searched.entry(root.path.clone()).or_insert_with(|| search(&root, pipeline.limits())).iter()
            {
                let real_path = path.canonicalize().unwrap_or_else(|_| path.clone());
                let is_original = real_path == *path;
                let (chosen, installations) = distinct.entry(real_path).or_insert_with(|| (source.clone(), Vec::new()));
                if is_original {
                    chosen.clone_from(source);
                }
                if !installations.iter().any(|known| known.agent == root.agent && known.path == *path) {
                    installations.push(Root { path: path.clone(), ..root.clone() });
                }
            }
        }

        if self.cut_short.load(Ordering::Relaxed) {
            let most = places::FOLDERS_SEARCHED;
            pipeline.notices().note(format_args!("nested skills were looked for in only the first {most} folders"));
        }
        let mut audits = Vec::new();
        pipeline.audit_sources(distinct.values().filter_map(|(source, _)| source.clone().ok()).collect(), |audit| {
            audits.push(audit);
            Ok(())
        })?;
        let mut audits = audits.into_iter();
        let skills = distinct.into_iter().filter_map(|(real_path, (source, installations))| {
            let (audit, is_configuration) = match source {
                Ok(source) => (audits.next()?, source.is_configuration()),
                Err(cause) => (Audit::failed(real_path.display().to_string(), cause), false),
            };
            Some(Skill { audit, installations, real_path, is_configuration })
        });
        let mut skills: Vec<Skill> = skills.collect();
        skills.sort_by(|a, b| a.audit.path.cmp(&b.audit.path));
        Ok(skills)
    }
}

fn search(root: &Root, limits: &Limits) -> Vec<Found> {
    let places = if root.holds == Holds::Commands { command_files(&root.path) } else { vec![root.path.clone()] };
    let search = |place: PathBuf| match targets::skills_in(&place, limits) {
        Ok(sources) => sources.into_iter().map(|source| (place_of(&source), Ok(source))).collect(),
        Err(error) => vec![(place, Err(error.to_string()))],
    };
    places.into_iter().flat_map(search).collect()
}

/// The skills in one archive share its path, and only their labels tell them apart.
fn place_of(source: &Source) -> PathBuf {
    if source.path().is_dir() { source.path().to_owned() } else { source.label().into() }
}

/// The Markdown files in and below a folder of commands, following links.
pub fn command_files(folder: &Path) -> Vec<PathBuf> {
    let (mut files, mut pending, mut seen) = (Vec::new(), vec![folder.to_owned()], HashSet::new());
    while let Some(path) = pending.pop() {
        if !path.is_dir() {
            files.extend(
                (path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("md")) && path.is_file())
                    .then_some(path),
            );
        } else if path.canonicalize().is_ok_and(|real| seen.insert(real)) {
            pending.extend(std::fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path()));
        }
    }
    files.sort();
    files
}

impl Skill {
    pub fn agents(&self) -> Vec<Agent> {
        let mut agents: Vec<Agent> = self.installations.iter().map(|place| place.agent).collect();
        agents.sort();
        agents.dedup();
        agents
    }

    /// Records in the audit who loads the skill, for every format but the table.
    pub fn into_audit(mut self) -> Audit {
        self.audit.installed.extend(self.installations.iter().map(|place| skillaudit_model::Installation {
            agent: place.agent.as_str().to_owned(),
            scope: place.scope.as_str().to_owned(),
            path: place.path.display().to_string(),
        }));
        self.audit
    }
}
