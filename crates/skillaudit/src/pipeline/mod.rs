//! From targets to finished audits: discovery, supervised analysis, outside engines, then the user's settings.

mod cache;
mod identity;
mod ordered;
mod plan;
mod timings;
mod tracing;
#[cfg(feature = "service")]
mod upload;

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::OnceLock;
use std::time::Instant;

use skillaudit_core::{Limits, Source};
use skillaudit_lineage::Profile;
use skillaudit_model::policy::Policy;
use skillaudit_model::{Audit, Material};

use self::cache::Cache;
use self::plan::Entry;
pub use self::plan::{Plan, Shard};
use self::timings::Timings;
use crate::engines::{Engines, Origin};
use crate::lineage::{Depth, Traced, Tracer};
use crate::notices::Notices;
use crate::settings::{Settings, UnusedSettings};
use crate::signature::Roots;
use crate::status::{FailOn, Tally};
use crate::supervisor::{Supervised, Supervisor};
use crate::targets::Resolved;
use crate::{Builder, targets};

/// Audits skills under one set of settings. Any number of threads may share it, and its workers.
pub struct Pipeline {
    settings: Settings,
    roots: Roots,
    engines: Engines,
    supervisor: Supervisor,
    cache: Option<Cache>,
    timings: Timings,
    notices: Notices,
    jobs: usize,
    deadline: Option<Instant>,
    identity: OnceLock<String>,
    /// How much of a profile the workers make of each skill.
    depth: Option<Depth>,
    tracer: Option<Tracer>,
}

impl Pipeline {
    pub fn new(builder: Builder) -> anyhow::Result<Self> {
        let notices = builder.notices;
        let mut settings = Settings::resolve(&builder.choices, &notices)?;
        let engines = Engines::new(builder.engines, builder.dry_run, notices.clone());
        settings.options.keep_materials = engines.needs_materials();
        let jobs = builder.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        let open_cache = |folder| {
            let worker = builder.worker.as_deref().map(identity::of_program).transpose()?.unwrap_or_default();
            Cache::new(folder, settings.analysis_identity() + &worker, notices.clone())
        };
        let cache = builder.cache.filter(|_| settings.allows_cache()).map(open_cache).transpose()?;
        let supervisor = Supervisor::new(jobs, settings.budget, builder.worker);
        // The cache holds no file contents, so it cannot serve an engine that reads them.
        let cache = cache.filter(|_| !engines.needs_materials());
        let timings = Timings::new(builder.timings.then(|| notices.clone()));
        Ok(Self {
            roots: Roots::read(&settings.trusted_roots)?,
            settings,
            engines,
            supervisor,
            cache,
            timings,
            notices,
            jobs,
            deadline: None,
            identity: OnceLock::new(),
            depth: None,
            tracer: None,
        })
    }

    /// Makes every analysis that has not ended by `deadline` an `error`.
    pub fn with_deadline(self, deadline: Instant) -> Self {
        Self { deadline: Some(deadline), ..self }
    }

    pub fn limits(&self) -> &Limits {
        &self.settings.options.limits
    }

    pub fn notices(&self) -> &Notices {
        &self.notices
    }

    pub fn jobs(&self) -> usize {
        self.jobs
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The clauses that this skill must keep, with its exceptions.
    pub fn policy_for(&self, audit: &Audit) -> Policy {
        self.settings.policy_for(audit)
    }

    /// Makes each audit list its facts.
    pub fn keeping_facts(mut self) -> Self {
        (self.settings.options.keep_facts, self.cache) = (true, None);
        self
    }

    /// The flag if it was given, or else the setting; never milder than the managed one.
    pub fn fail_on(&self, flag: Option<FailOn>) -> FailOn {
        self.settings.fail_on(flag)
    }

    pub fn tally(&self, flag: Option<FailOn>) -> Tally {
        Tally::new(self.fail_on(flag), self.settings.allow_incomplete)
    }

    pub fn unused_settings(&self) -> UnusedSettings {
        self.settings.unused()
    }

    /// Equal for two pipelines only if they have the same build and the same settings.
    pub fn identity(&self) -> &str {
        self.identity.get_or_init(|| {
            let build = identity::build().unwrap_or_else(|_| env!("CARGO_PKG_VERSION").to_owned());
            let (analysis, policy) = (self.settings.analysis_identity(), self.settings.judgement_identity());
            identity::hash(&[&build, &analysis, &policy, &self.roots.identity(), &self.engines.identity()])
        })
    }

    /// Finds the skills in `targets`, fetching those that are remote.
    pub fn plan(&self, targets: &[String]) -> Plan {
        self.timings.of("discover", || Plan::of_targets(targets, self.limits(), &self.notices, Resolved::skills))
    }

    /// Like [`Self::plan`], but takes every file in `targets`, whether or not it belongs to a skill.
    pub fn plan_whole(&self, targets: &[String]) -> Plan {
        self.timings.of("discover", || Plan::of_targets(targets, self.limits(), &self.notices, Resolved::everything))
    }

    /// Audits in parallel and passes each audit to `each` in the plan's order. A bad target is an audit too.
    pub fn run(&self, plan: &Plan, mut each: impl FnMut(Audit) -> anyhow::Result<()>) -> anyhow::Result<()> {
        if let Some(cache) = &self.cache {
            plan.roots.iter().try_for_each(|root| cache.check_outside(root))?;
        }
        let audit = |entry: &Entry| self.audit_entry(entry, plan.has_one_skill());
        ordered::for_each(&plan.entries, self.jobs, audit, |audit| self.timings.of("report", || each(audit)))
    }

    pub fn audit_targets(
        &self,
        targets: &[String],
        each: impl FnMut(Audit) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        self.run(&self.plan(targets), each)
    }

    pub fn audit_sources(
        &self,
        sources: Vec<Source>,
        each: impl FnMut(Audit) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        self.run(&Plan::of_sources(sources), each)
    }

    pub(crate) fn audit_source(&self, source: Source) -> Audit {
        self.audit_entry(&Entry { path: source.label().to_owned(), source: Ok(source), target: None }, false)
    }

    /// One audit for each skill in the target, and never none.
    pub fn audit_target(&self, target: &str) -> Vec<Audit> {
        let mut audits = Vec::new();
        let keep = |audit| {
            audits.push(audit);
            Ok(())
        };
        if let Err(error) = self.audit_targets(&[target.to_owned()], keep) {
            audits.push(Audit::failed(targets::label(target), format!("{error:#}")));
        }
        audits
    }

    /// Applies the user's severities, suppressions, baseline and policy. Call it again after adding findings.
    pub fn settle(&self, audit: &mut Audit) {
        self.settings.apply(audit, None);
        skillaudit_core::conclude(audit);
    }

    fn audit_entry(&self, entry: &Entry, alone: bool) -> Audit {
        self.examine(entry, alone).0
    }

    fn examine(&self, entry: &Entry, alone: bool) -> (Audit, Option<Traced>) {
        let inspection = match &entry.source {
            Ok(source) => {
                self.inspect(source).map_err(|error| format!("{error:#}").replace(source.label(), &entry.path))
            }
            Err(cause) => Err(cause.clone()),
        };
        let (mut audit, materials, profile) = match inspection {
            Ok(inspection) => inspection,
            Err(cause) => return (Audit::failed(&entry.path, cause), None),
        };
        if let Ok(source) = &entry.source {
            self.roots.check(source, self.limits(), &mut audit);
        }
        if let Some(target) = &entry.target {
            target.amend(&mut audit);
        }
        let traced = match profile.map(|profile| self.trace(entry, &mut audit, *profile)).transpose() {
            Ok(traced) => traced,
            Err(error) => return (Audit::failed(&entry.path, format!("{error:#}")), None),
        };
        let archive = entry.target.as_ref().map(|target| target.path.as_path()).filter(|path| is_archive(path));
        self.timings.of("engines", || self.engines.apply(&mut audit, &materials, Origin { archive, alone }));
        self.timings.of("settings", || self.settle(&mut audit));
        (audit, traced)
    }

    fn inspect(&self, source: &Source) -> anyhow::Result<(Audit, Vec<Material>, Option<Box<Profile>>)> {
        let options = &self.settings.options;
        let slot = self.cache.as_ref().and_then(|cache| self.timings.of("digest", || cache.slot(source, options)));
        if let Some(audit) = slot.as_ref().and_then(|slot| self.timings.of("cache", || slot.load(source))) {
            return Ok((audit, Vec::new(), None));
        }
        let start = Instant::now();
        let Supervised { inspection, profile, is_repeatable } =
            self.supervisor.inspect(source, options, self.depth, self.deadline)?;
        self.timings.add_inspection(&inspection.stages, start.elapsed());
        if let Some(cause) = inspection.audit.error {
            anyhow::bail!(cause);
        }
        if let Some(slot) = slot.filter(|_| is_repeatable) {
            self.timings.of("cache", || slot.store(&inspection.audit));
        }
        Ok((inspection.audit, inspection.materials, profile))
    }
}

/// A target that was audited is a folder, a Markdown file or an archive.
fn is_archive(target: &Path) -> bool {
    let extension = target.extension().unwrap_or_default().to_ascii_lowercase();
    target.is_file() && !["md", "markdown", "mdc", "mdx"].iter().any(|markdown| extension == *markdown)
}
