//! The pipeline with a [`Tracer`], which sets each skill against others.

use skillaudit_lineage::Profile;
use skillaudit_model::Audit;

use super::plan::Entry;
use super::{Pipeline, Plan, ordered};
use crate::lineage::{Traced, Tracer};

impl Pipeline {
    /// The cache holds no skill's text, so it is not used.
    pub fn with_tracer(mut self, tracer: Tracer) -> Self {
        if self.cache.take().is_some() {
            self.notices.note("the cache is not used, since lineage reads each skill's text");
        }
        self.depth = Some(tracer.depth());
        self.tracer = Some(tracer);
        self
    }

    /// Like [`run`](Self::run). Only a skill that could not be audited comes without its trace.
    pub fn run_traced(
        &self,
        plan: &Plan,
        mut each: impl FnMut(Audit, Option<Traced>) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let examine = |entry: &Entry| self.examine(entry, plan.has_one_skill());
        ordered::for_each(&plan.entries, self.jobs, examine, |(audit, traced)| each(audit, traced))
    }

    /// With no tracer, the profile is passed on whole and under no name.
    pub(super) fn trace(&self, entry: &Entry, audit: &mut Audit, profile: Profile) -> anyhow::Result<Traced> {
        let Some(tracer) = &self.tracer else { return Ok(Traced { skill: Default::default(), profile }) };
        let target = entry.target.as_ref().map_or(&entry.path, |target| &target.label);
        self.timings.of("lineage", || tracer.trace(audit, profile, target.as_ref()))
    }
}
