//! The skills that `approve` and `verify` look at.

use std::path::Path;

use skillaudit_model::Audit;

use super::Lock;
use crate::installed::Machine;
use crate::pipeline::Pipeline;
use crate::targets;

/// Which skills to approve or verify.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Selection {
    /// Skills, folders of skills or remote sources.
    Targets(Vec<String>),
    /// All that the user's agents load in the current folder.
    Installed,
}

/// The audits of some targets, and the targets in which to look for skills that are gone.
pub(super) struct Survey {
    pub(super) targets: Vec<String>,
    pub(super) audits: Vec<Audit>,
}

impl Selection {
    pub(super) fn survey(&self, pipeline: &Pipeline, lock: &Lock) -> anyhow::Result<Survey> {
        let Self::Targets(targets) = self else {
            let machine = Machine::of_user(Path::new("."));
            let folders = machine.roots(&[]).into_iter().map(|root| root.path).chain(machine.claude_plugin_folder());
            let targets = folders.map(|folder| folder.display().to_string()).collect();
            let skills = machine.audit(pipeline, &[])?;
            return Ok(Survey { targets, audits: skills.into_iter().map(|skill| skill.audit).collect() });
        };
        // A target whose approved skills have all been deleted is no mistake: they are gone.
        let emptied = |target: &String| lock.covers(target) && targets::holds_nothing(target, pipeline.limits());
        let mut audits = Vec::new();
        let remaining: Vec<String> = targets.iter().filter(|target| !emptied(target)).cloned().collect();
        pipeline.audit_targets(&remaining, |audit| {
            audits.push(audit);
            Ok(())
        })?;
        Ok(Survey { targets: targets.clone(), audits })
    }
}
