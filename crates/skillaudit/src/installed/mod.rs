//! All that the user's agents would load: skills, plugins, commands, subagents, instructions and settings.

pub mod across;
mod agents;
mod cyclonedx;
pub mod frontmatter;
mod origins;
mod places;
mod plugins;
pub(crate) mod records;
mod sources;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use skillaudit_core::Source;
use skillaudit_model::{Audit, ComponentKind};

pub(crate) use self::agents::own_folders;
pub use self::agents::{Agent, Holds, Scope};
pub use self::cyclonedx::cyclonedx;
use self::origins::Origins;
pub use self::places::{Machine, Root, name_of};
pub(crate) use self::plugins::Plugin;
use self::sources::Found;
pub(crate) use self::sources::{agents_file, is_script};
use crate::pipeline::Pipeline;

/// One thing that is loaded, however many links lead to it.
pub struct Skill {
    pub audit: Audit,
    /// Each path by which an agent loads it.
    pub installations: Vec<Root>,
    /// With every link resolved.
    pub real_path: PathBuf,
    /// Whether it is instructions, settings or a subagent, and so nothing that is called by a skill's name.
    pub is_configuration: bool,
}

impl Machine {
    /// As [`audit`](Self::audit), with what shows only when the skills are seen together.
    pub fn inventory(&self, pipeline: &Pipeline, agents: &[Agent]) -> anyhow::Result<Vec<Skill>> {
        let mut skills = self.audit(pipeline, agents)?;
        across::judge(self, &mut skills);
        skills.iter_mut().for_each(|skill| pipeline.settle(&mut skill.audit));
        Ok(skills)
    }

    /// Audits what is installed for `agents`, or for every agent if none is named, in path order.
    pub fn audit(&self, pipeline: &Pipeline, agents: &[Agent]) -> anyhow::Result<Vec<Skill>> {
        let mut searched: HashMap<(PathBuf, Holds, Scope), Vec<Found>> = HashMap::new();
        let mut distinct: BTreeMap<PathBuf, (Result<Source, String>, Vec<Root>)> = BTreeMap::new();
        for root in self.roots(agents) {
            let key = (root.path.clone(), root.holds, root.scope);
            for (path, source) in searched.entry(key).or_insert_with(|| root.search(pipeline.limits())).iter() {
                let real_path = path.canonicalize().unwrap_or_else(|_| path.clone());
                let is_original = real_path == *path;
                let (chosen, installations) = distinct.entry(real_path).or_insert_with(|| (source.clone(), Vec::new()));
                if is_original && installations.iter().all(|known| known.path != *path) {
                    chosen.clone_from(source);
                }
                if !installations.iter().any(|known| known.agent == root.agent && known.path == *path) {
                    installations.push(root.at(path.clone()));
                }
            }
        }

        self.remarks().iter().for_each(|remark| pipeline.notices().note(format_args!("{remark}")));
        let mut audits = Vec::new();
        pipeline.audit_sources(distinct.values().filter_map(|(source, _)| source.clone().ok()).collect(), |audit| {
            audits.push(audit);
            Ok(())
        })?;
        let (mut audits, mut origins) = (audits.into_iter(), Origins::of(self, pipeline.notices()));
        let skills = distinct.into_iter().filter_map(|(real_path, (source, installations))| {
            let is_configuration = source.as_ref().is_ok_and(Source::is_configuration)
                || installations
                    .iter()
                    .all(|it| matches!(it.holds, Holds::Subagents | Holds::Instructions | Holds::Settings));
            let mut audit = match source {
                Ok(_) => audits.next()?,
                Err(cause) => Audit::failed(real_path.display().to_string(), cause),
            };
            if let Some(component) = &mut audit.component {
                component.origin = installations.iter().find_map(|place| origins.find(place, &audit.name));
            }
            audit.installed.extend(installations.iter().map(|place| skillaudit_model::Installation {
                agent: place.agent.as_str().to_owned(),
                scope: place.scope.as_str().to_owned(),
                path: place.path.display().to_string(),
            }));
            Some(Skill { audit, installations, real_path, is_configuration })
        });
        let mut skills: Vec<Skill> = skills.collect();
        skills.sort_by(|a, b| a.audit.path.cmp(&b.audit.path));
        Ok(skills)
    }
}

impl Skill {
    pub fn agents(&self) -> Vec<Agent> {
        let mut agents: Vec<Agent> = self.installations.iter().map(|place| place.agent).collect();
        agents.sort();
        agents.dedup();
        agents
    }

    /// `None` for what could not be audited.
    pub fn kind(&self) -> Option<ComponentKind> {
        self.audit.component.as_ref().map(|component| component.kind)
    }
}
