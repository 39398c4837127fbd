//! `skillaudit.toml`.

use skillaudit_model::Severity;

use super::node::{Checked, Node, unknown};
use super::suppression::{Glob, Grounds, Suppression, Test};
use super::values::{parse_count, parse_date, parse_glob, parse_host, parse_seconds, parse_size};
use super::{ChosenLimits, Settings};
use crate::rulebook;
use crate::status::FailOn;

const VERSION: &str = "1";

pub(super) fn load(text: &str, name: &str, settings: &mut Settings) -> Checked<()> {
    let root = Node::from_toml(text)?;
    if let Some(version) = root.get("version") {
        check_version(version, VERSION)?;
    }
    root.allow_keys(&[
        "version",
        "fail-on",
        "allow-incomplete",
        "trusted-hosts",
        "trusted-roots",
        "exclude",
        "limits",
        "severity",
        "suppress",
    ])?;
    if let Some(node) = root.get("fail-on") {
        settings.fail_on = node.choice("outcome", &[("review", FailOn::Review), ("block", FailOn::Block)])?;
    }
    if let Some(node) = root.get("allow-incomplete") {
        settings.allow_incomplete = node.choice("value", &[("true", true), ("false", false)])?;
    }
    for node in root.list("trusted-hosts") {
        settings.options.trusted_hosts.push(node.parse(parse_host)?);
    }
    for node in root.list("trusted-roots") {
        let folder = std::path::Path::new(name).parent().unwrap_or(".".as_ref());
        settings.trusted_roots.push(crate::paths::expand(node.text()?, folder));
    }
    for node in root.list("exclude") {
        settings.options.excluded_paths.push(node.parse(parse_glob)?);
    }
    if let Some(node) = root.get("limits") {
        settings.set_limits(&limits(node)?);
    }
    let rules: Vec<_> = rulebook::ids().map(|id| (id, id)).collect();
    let severities = [Severity::Info, Severity::Low, Severity::Medium, Severity::High, Severity::Critical];
    let severities = severities.map(|severity| (severity.as_str(), severity));
    for (rule, severity) in root.get("severity").map(Node::entries).transpose()?.unwrap_or_default() {
        settings.policy.severities.insert(rule.choice("rule", &rules)?, severity.choice("severity", &severities)?);
    }
    let rules: Vec<_> = rules.into_iter().map(|(id, _)| id).collect();
    for node in root.list("suppress") {
        settings.policy.suppressions.push(suppression(node, name, &rules)?);
    }
    Ok(())
}

pub(super) fn check_version(node: &Node, known: &str) -> Checked<()> {
    let cause = || format!("this skillaudit reads version {known} of this file");
    node.parse(|version| (version == known).then_some(()).ok_or_else(cause))
}

fn limits(node: &Node) -> Checked<ChosenLimits> {
    node.allow_keys(&["file-size", "total-size", "files", "nesting", "memory", "cpu-seconds"])?;
    Ok(ChosenLimits {
        max_file_size: node.optional("file-size", parse_size)?,
        max_total_size: node.optional("total-size", parse_size)?,
        max_files: node.optional("files", parse_count)?,
        max_nesting: node.optional("nesting", parse_count)?,
        max_memory: node.optional("memory", parse_size)?,
        max_cpu_seconds: node.optional("cpu-seconds", parse_seconds)?,
    })
}

fn suppression(node: &Node, by: &str, rules: &[&str]) -> Checked<Suppression> {
    node.allow_keys(&["rule", "skill", "path", "fingerprint", "engine", "reason", "expires"])?;
    let owned = |text: &str| Ok(text.to_owned());
    let (rule, engine) = (node.optional("rule", Glob::of_text)?, node.optional("engine", owned)?);
    // Another scanner's rules have names that are not known here.
    if engine.is_none() && rule.as_ref().is_some_and(|glob| !rules.iter().any(|id| glob.matches(id))) {
        let name = node.require("rule")?;
        return Err(name.mistake(unknown("rule", name.text()?, rules)));
    }
    let tests = [
        rule.map(Test::Rule),
        engine.map(Test::Engine),
        node.optional("skill", Test::skill)?,
        node.optional("path", Glob::of_files)?.map(Test::File),
        node.optional("fingerprint", owned)?.map(Test::Fingerprint),
    ];
    let tests: Vec<Test> = tests.into_iter().flatten().collect();
    if tests.is_empty() {
        return Err(node.mistake("a suppression needs a `rule`, `skill`, `path` or `fingerprint`"));
    }
    Ok(Suppression { tests, grounds: grounds(node, by)? })
}

/// The `reason` and `expires` of an entry in the file `by`.
pub(super) fn grounds(node: &Node, by: &str) -> Checked<Grounds> {
    let reason = node.require("reason")?.text()?.to_owned();
    Ok(Grounds { reason, expires: node.optional("expires", parse_date)?, by: by.to_owned(), line: node.line })
}
