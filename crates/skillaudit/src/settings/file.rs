//! `skillaudit.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde::Deserialize;
use skillaudit_model::Severity;

use super::floor::Leave;
use super::layer::Layer;
use super::policy_table::{self, PolicyTable, RuleTable};
use super::suppression::{Glob, Grounds, SkillName, Suppression, Test};
use super::syntax::{Checked, File, List, Scalar, Value, items, unknown};
use super::values::{parse_count, parse_glob, parse_host, parse_seconds, parse_size};
use super::{ChosenGate, ChosenLimits};
use crate::gate::Decision;
use crate::status::FailOn;
use crate::{paths, policy, rulebook};

const VERSION: u32 = 1;
/// How many files one file may extend, directly or not.
const MOST_FILES: usize = 32;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Document {
    version: Option<Value>,
    extends: List,
    fail_on: Option<Value>,
    allow_incomplete: Option<Value>,
    trusted_hosts: List,
    trusted_roots: List,
    exclude: List,
    users_may: List,
    limits: Option<LimitsTable>,
    #[serde(default)]
    severity: BTreeMap<Value, Value>,
    suppress: List<SuppressTable>,
    policy: Option<PolicyTable>,
    rule: List<RuleTable>,
    approvals: Option<ApprovalsTable>,
    gate: Option<GateTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", expecting = "a table of keys and values")]
struct LimitsTable {
    file_size: Option<Value>,
    total_size: Option<Value>,
    files: Option<Value>,
    nesting: Option<Value>,
    memory: Option<Value>,
    cpu_seconds: Option<Value>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table of keys and values")]
struct SuppressTable {
    rule: Option<Value>,
    skill: Option<Value>,
    path: Option<Value>,
    fingerprint: Option<Value>,
    engine: Option<Value>,
    reason: Value,
    expires: Option<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", expecting = "a table of keys and values")]
struct ApprovalsTable {
    strict: Option<Value>,
    allowed_signers: Option<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", expecting = "a table of keys and values")]
struct GateTable {
    lock: Option<Value>,
    require_approval: Option<Value>,
    allow_no_new_power: Option<Value>,
    on_review: Option<Value>,
    built_in: List,
    log: Option<Value>,
}

/// Reads the file at `path`, laid over those that it extends.
pub(super) fn load(path: &Path, is_managed: bool) -> anyhow::Result<Layer> {
    let mut reader = Reader { layer: Layer::default(), is_managed, open: Vec::new(), seen: Vec::new() };
    reader.add(path, &File::read(path)?)?;
    Ok(reader.layer)
}

struct Reader {
    layer: Layer,
    is_managed: bool,
    /// The files that led to the present one.
    open: Vec<PathBuf>,
    seen: Vec<PathBuf>,
}

impl Reader {
    fn add(&mut self, path: &Path, file: &File) -> anyhow::Result<()> {
        // The version counts first, since a later one may have any shape.
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<Value>,
        }
        let document: Document = file
            .toml()
            .or_else(|mistake| file.check_version(&file.toml::<Versioned>()?.version, VERSION).and(Err(mistake)))?;
        file.check_version(&document.version, VERSION)?;

        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| paths::absolute(path));
        self.open.push(real(path));
        self.seen.push(real(path));
        for value in items(&document.extends) {
            let base = file.parse(&value, |text| self.trusted_path(text, path))?;
            if self.open.contains(&real(&base)) {
                return Err(file.mistake(&value, format!("{} extends this file in turn", base.display())).into());
            }
            if self.seen.len() > MOST_FILES {
                return Err(file.mistake(&value, format!("more than {MOST_FILES} files are extended")).into());
            }
            if !self.seen.contains(&real(&base)) {
                self.add(&base, &File::read(&base).with_context(|| file.place(&value))?)?;
            }
        }
        self.open.pop();
        self.layer.files.push(path.to_owned());
        Ok(self.take(&document, path, file)?)
    }

    /// A path whose content is trusted. The managed settings cannot start one at `~`, which the user chooses.
    fn trusted_path(&self, text: &str, beside: &Path) -> Result<PathBuf, String> {
        if self.is_managed && text.starts_with('~') {
            return Err("the managed settings cannot rely on a file in the user's home".to_owned());
        }
        path_from(text, beside)
    }

    fn take(&mut self, document: &Document, path: &Path, file: &File) -> Checked<()> {
        let roots = file.each(&document.trusted_roots, |text| self.trusted_path(text, path))?;
        if let Some(table) = &document.approvals {
            let signers = file.optional(&table.allowed_signers, |text| self.trusted_path(text, path))?;
            self.layer.allowed_signers = signers.or(self.layer.allowed_signers.take());
            self.layer.strict = file.switch(&table.strict)?.or(self.layer.strict);
        }
        let layer = &mut self.layer;
        layer.trusted_roots.extend(roots);
        layer.fail_on =
            file.optional_choice(&document.fail_on, "outcome", FailOn::ALL, FailOn::as_str)?.or(layer.fail_on);
        layer.allow_incomplete = file.switch(&document.allow_incomplete)?.or(layer.allow_incomplete);
        layer.trusted_hosts.extend(file.each(&document.trusted_hosts, parse_host)?);
        layer.excluded_paths.extend(file.each(&document.exclude, parse_glob)?);
        for value in items(&document.users_may) {
            layer.users_may.push(file.choice(&value, "leave", Leave::ALL, Leave::as_str)?);
        }
        if let Some(table) = &document.limits {
            layer.limits = table.read(file)?.over(&layer.limits);
        }
        if let Some(table) = &document.gate {
            layer.gate = table.read(path, file)?.over(std::mem::take(&mut layer.gate));
        }
        let rules: Vec<_> = rulebook::ids().collect();
        let severities = [Severity::Info, Severity::Low, Severity::Medium, Severity::High, Severity::Critical];
        for (rule, severity) in &document.severity {
            refuse_policy_rule(file, rule)?;
            let severity = file.choice(severity, "severity", &severities, Severity::as_str);
            layer.severities.insert(file.choice(rule, "rule", &rules, |id| id)?, severity?);
        }
        for table in items(&document.suppress) {
            layer.suppressions.push(suppression(&table, file, &rules)?);
        }
        policy_table::read(document.policy.as_ref(), &items(&document.rule), file, &mut layer.terms)
    }
}

/// A path in a settings file starts at that file's folder, or at `~`.
fn path_from(text: &str, beside: &Path) -> Result<PathBuf, String> {
    match text.strip_prefix("~/") {
        _ if text.contains("://") => Err("expected the path of a file; settings are never downloaded".to_owned()),
        Some(inside) => paths::home().map(|home| home.join(inside)).ok_or_else(|| "there is no home folder".to_owned()),
        None => Ok(beside.parent().unwrap_or(Path::new("")).join(text)),
    }
}

impl LimitsTable {
    fn read(&self, file: &File) -> Checked<ChosenLimits> {
        Ok(ChosenLimits {
            max_file_size: file.optional(&self.file_size, parse_size)?,
            max_total_size: file.optional(&self.total_size, parse_size)?,
            max_files: file.optional(&self.files, parse_count)?,
            max_nesting: file.optional(&self.nesting, parse_count)?,
            max_memory: file.optional(&self.memory, parse_size)?,
            max_cpu_seconds: file.optional(&self.cpu_seconds, parse_seconds)?,
        })
    }
}

impl GateTable {
    fn read(&self, path: &Path, file: &File) -> Checked<ChosenGate> {
        Ok(ChosenGate {
            lock: file.optional(&self.lock, |text| path_from(text, path))?,
            require_approval: file.switch(&self.require_approval)?,
            allow_no_new_power: file.switch(&self.allow_no_new_power)?,
            on_review: file.optional_choice(&self.on_review, "decision", Decision::ALL, Decision::as_str)?,
            built_in: file.each(&self.built_in, |name| Ok(name.to_owned()))?,
            logs: file.optional(&self.log, |text| path_from(text, path))?.into_iter().collect(),
        })
    }
}

fn refuse_policy_rule(file: &File, rule: &Value) -> Checked<()> {
    if policy::RULES.iter().any(|it| it.id.eq_ignore_ascii_case(rule.as_text())) {
        return Err(file.mistake(rule, "only `on-breach` or a `[[policy.exception]]` changes what a breach weighs"));
    }
    Ok(())
}

fn suppression(entry: &toml::Spanned<SuppressTable>, file: &File, rules: &[&str]) -> Checked<Suppression> {
    let table = entry.get_ref();
    let owned = |text: &str| Ok(text.to_owned());
    let (rule, engine) = (file.optional(&table.rule, Glob::of_text)?, file.optional(&table.engine, owned)?);
    // Another scanner's rules have names that are not known here.
    if let (Some(name), Some(glob), None) = (&table.rule, &rule, &engine) {
        refuse_policy_rule(file, name)?;
        if !rules.iter().any(|id| glob.matches(id)) {
            return Err(file.mistake(name, unknown("rule", name.as_text(), rules)));
        }
    }
    let tests = [
        rule.map(Test::Rule),
        engine.map(Test::Engine),
        file.optional(&table.skill, SkillName::parse)?.map(Test::Skill),
        file.optional(&table.path, Glob::of_files)?.map(Test::File),
        file.optional(&table.fingerprint, owned)?.map(Test::Fingerprint),
    ];
    let tests: Vec<Test> = tests.into_iter().flatten().collect();
    if tests.is_empty() {
        return Err(file.mistake(entry, "a suppression needs a `rule`, `skill`, `path` or `fingerprint`"));
    }
    Ok(Suppression { tests, grounds: Grounds::read(file, entry, &table.reason, &table.expires)? })
}
