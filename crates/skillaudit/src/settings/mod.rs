//! The choices of the person who runs the audit. None is ever read unasked from the tree under audit.

mod adjustments;
pub mod baseline;
mod choices;
mod file;
mod floor;
mod layer;
mod policy_table;
mod skillspector;
mod suppression;
mod syntax;
mod unused;
mod values;

use std::path::PathBuf;

use anyhow::bail;
use skillaudit_core::{Limits, Options};
use skillaudit_model::policy::Policy;
use skillaudit_model::{Audit, Category};

use self::adjustments::Adjustments;
pub use self::choices::{Choices, ChosenGate, ChosenLimits};
use self::floor::{Floor, Leave};
use self::layer::Layer;
pub(crate) use self::suppression::{Grounds, SkillName};
pub(crate) use self::syntax::unknown;
pub use self::unused::UnusedSettings;
pub(crate) use self::values::is_past;
pub use self::values::{parse_date, parse_glob, parse_host, parse_seconds, parse_size};
use crate::lock::Scrutiny;
use crate::notices::Notices;
use crate::paths;
use crate::policy::Terms;
use crate::status::FailOn;
use crate::supervisor::Budget;

const FILE_NAME: &str = "skillaudit.toml";
const FILE_VARIABLE: &str = "SKILLAUDIT_CONFIG";

/// The flags laid over the settings files, laid over the defaults, and held to the managed settings.
#[derive(Debug, Default)]
pub struct Settings {
    /// The settings files that were read, the managed ones first.
    pub(crate) files: Vec<PathBuf>,
    fail_on: FailOn,
    pub allow_incomplete: bool,
    pub options: Options,
    pub budget: Budget,
    /// The certificates that vouch for publishers.
    pub trusted_roots: Vec<PathBuf>,
    pub(crate) scrutiny: Scrutiny,
    pub(crate) gate: ChosenGate,
    /// The managed policy, if there is one, and then the user's.
    pub(crate) policies: Vec<Terms>,
    adjustments: Adjustments,
    floor: Option<Floor>,
}

impl Settings {
    pub fn resolve(chosen: &Choices, notices: &Notices) -> anyhow::Result<Self> {
        let mut user = chosen.file.as_ref().map(|path| file::load(path, false)).transpose()?.unwrap_or_default();
        user.choose(chosen);
        let mut settings = Self::default();
        settings.adjustments.notices = notices.clone();
        if let Some(path) = floor::managed_file() {
            settings.lay_floor(path, &mut user)?;
        }
        settings.take(user)?;
        settings.check_exceptions()?;
        settings.mention_expired();
        Ok(settings)
    }

    fn lay_floor(&mut self, path: PathBuf, user: &mut Layer) -> anyhow::Result<()> {
        let mut managed = file::load(&path, true)?;
        let floor = Floor::of(&mut managed, path, &self.adjustments.notices);
        floor.hold(user, &mut managed);
        if !floor.leaves(Leave::AcceptFindings) {
            self.adjustments.least_severities = std::mem::take(&mut user.severities);
            self.scrutiny.refuses_blocks = !floor.names_signers;
        }
        managed.terms.is_managed = true;
        self.policies.push(managed.terms);
        (self.files, self.adjustments.severities, self.floor) = (managed.files, managed.severities, Some(floor));
        Ok(())
    }

    fn take(&mut self, layer: Layer) -> anyhow::Result<()> {
        self.files.extend(layer.files);
        self.fail_on = layer.fail_on.unwrap_or_default();
        self.allow_incomplete = layer.allow_incomplete.unwrap_or_default();
        (self.options.trusted_hosts, self.options.excluded_paths) = (layer.trusted_hosts, layer.excluded_paths);
        set_limits(&mut self.options.limits, &mut self.budget, &layer.limits);
        (self.trusted_roots, self.gate) = (layer.trusted_roots, layer.gate);
        (self.scrutiny.strict, self.scrutiny.allowed_signers) =
            (layer.strict.unwrap_or_default(), layer.allowed_signers);
        self.policies.push(layer.terms);
        self.policies.iter_mut().for_each(Terms::close);
        self.options.keep_facts = self.policies.iter().any(|terms| !terms.rules.is_empty());
        self.adjustments.severities.extend(layer.severities);
        self.adjustments.suppressions = layer.suppressions;
        layer.baseline.map_or(Ok(()), |path| baseline::load(&path, &mut self.adjustments))
    }

    /// An exception lifts only what its own party wrote.
    fn check_exceptions(&self) -> anyhow::Result<()> {
        let rules = self.policies.iter().flat_map(|terms| &terms.rules).map(|rule| rule.id.clone());
        let known: Vec<String> = policy_table::clause_names().chain(rules).collect();
        for terms in &self.policies {
            for exception in terms.exceptions.iter().filter(|exception| !terms.has(&exception.clause)) {
                let (Grounds { by, line, .. }, clause) = (&exception.grounds, &exception.clause);
                if !known.contains(clause) {
                    let known: Vec<&str> = known.iter().map(String::as_str).collect();
                    bail!("{by}:{line}: {}", unknown("clause or rule", clause, &known));
                }
                let is_managed = self.policies.iter().any(|terms| terms.is_managed && terms.has(clause));
                let why = if is_managed { "is the managed policy's" } else { "is not in this policy" };
                self.adjustments
                    .notices
                    .note(format_args!("{by}:{line}: this exception lifts nothing: `{clause}` {why}"));
            }
        }
        Ok(())
    }

    /// The flag if it was given and the managed settings allow it, or else the setting.
    pub fn fail_on(&self, flag: Option<FailOn>) -> FailOn {
        let asked = flag.unwrap_or(self.fail_on);
        let Some((floor, least)) = self.floor.as_ref().and_then(|floor| Some((floor, floor.fail_on?))) else {
            return asked;
        };
        if asked > least {
            floor.mention("fail-on");
        }
        asked.min(least)
    }

    /// Whether `verify` may pass a change that gained no power.
    pub(crate) fn allows_no_new_power(&self, asked: bool) -> bool {
        asked && self.permits("allow-no-new-power", |floor| floor.allow_no_new_power != Some(false))
    }

    /// A cache is the user's to write, and so to forge.
    pub(crate) fn allows_cache(&self) -> bool {
        self.permits("the cache", |floor| floor.leaves(Leave::Cache))
    }

    fn permits(&self, what: &str, test: impl Fn(&Floor) -> bool) -> bool {
        self.floor.as_ref().filter(|floor| !test(floor)).inspect(|floor| floor.mention(what)).is_none()
    }

    /// Applies severities, suppressions, the baseline and then the policy. The audit must be concluded afterwards.
    ///
    /// `listed_as` is the skill's `owner/name` in the service.
    pub(crate) fn apply(&self, audit: &mut Audit, listed_as: Option<&str>) {
        audit.findings.retain(|finding| finding.category != Category::Policy);
        audit.suppressed.retain(|entry| entry.finding.category != Category::Policy);
        self.adjustments.apply(audit, listed_as);
        crate::policy::judge(&self.policies, audit, listed_as);
    }

    /// The clauses whose breach fails this skill, with its exceptions.
    pub fn policy_for(&self, audit: &Audit) -> Policy {
        self.policies
            .iter()
            .filter(|terms| terms.fails_on_breach())
            .flat_map(|terms| terms.clauses_for(audit, None))
            .collect()
    }

    pub(crate) fn has_policy(&self) -> bool {
        self.policies.iter().any(|terms| !terms.clauses.is_empty())
    }

    /// Whether two skills with the same bytes can get different audits.
    pub fn names_skills(&self) -> bool {
        let mut exceptions = self.policies.iter().flat_map(|terms| &terms.exceptions);
        self.adjustments.names_skills() || exceptions.any(|exception| exception.skill.is_some())
    }

    /// Everything here that can change what a worker returns.
    pub fn analysis_identity(&self) -> String {
        format!("{:?} {:?}", self.options, self.budget)
    }

    /// Everything here that can change an audit afterwards.
    pub(crate) fn judgement_identity(&self) -> String {
        format!("{:?} {:?} {}", self.adjustments, self.policies, self.expired().count())
    }

    fn expired(&self) -> impl Iterator<Item = &Grounds> {
        let exceptions = self.policies.iter().flat_map(|terms| &terms.exceptions).map(|exception| &exception.grounds);
        self.adjustments.grounds().chain(exceptions).filter(|grounds| grounds.has_expired())
    }

    fn mention_expired(&self) {
        let mut expired = self.expired();
        if let Some(Grounds { by, line, expires: Some(last), .. }) = expired.next() {
            let others = match expired.count() {
                0 => String::new(),
                count => format!(" ({count} more expired too)"),
            };
            self.adjustments.notices.note(format_args!(
                "{by}:{line}: this entry expired after {last}, so its findings count again{others}"
            ));
        }
    }

    pub fn unused(&self) -> UnusedSettings {
        UnusedSettings::beside(&self.files, self.adjustments.notices.clone())
    }
}

fn set_limits(limits: &mut Limits, budget: &mut Budget, chosen: &ChosenLimits) {
    limits.file_bytes = chosen.max_file_size.unwrap_or(limits.file_bytes);
    limits.total_bytes = chosen.max_total_size.unwrap_or(limits.total_bytes);
    limits.files = chosen.max_files.unwrap_or(limits.files);
    limits.nesting = chosen.max_nesting.unwrap_or(limits.nesting);
    budget.memory_bytes = chosen.max_memory.unwrap_or(budget.memory_bytes);
    budget.cpu_per_file = chosen.max_cpu_seconds.unwrap_or(budget.cpu_per_file);
}

/// The file that the environment names, or else the user's own if there is one.
pub fn default_file() -> Option<PathBuf> {
    let named = std::env::var_os(FILE_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
    named.or_else(|| Some(user_folder()?.join(FILE_NAME)).filter(|path| path.exists()))
}

/// Where the user keeps `skillaudit.toml`.
pub fn user_folder() -> Option<PathBuf> {
    own_folder("XDG_CONFIG_HOME", "APPDATA", ".config")
}

/// Where `--cache` keeps its entries by default.
pub fn cache_folder() -> Option<PathBuf> {
    own_folder("XDG_CACHE_HOME", "LOCALAPPDATA", ".cache")
}

/// Only an absolute path counts, since a relative one could lie in the tree under audit.
fn own_folder(xdg_variable: &str, windows_variable: &str, under_home: &str) -> Option<PathBuf> {
    let named = |variable| std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let home = || paths::home().map(|home| home.join(under_home));
    let base = named(xdg_variable).or_else(|| named(windows_variable).filter(|_| cfg!(windows))).or_else(home)?;
    Some(base.join("skillaudit"))
}
