//! SkillSpector's baselines.

use super::file;
use super::node::{Checked, Node};
use super::suppression::{Glob, Suppression, Test};
use crate::notices::Notices;

const OWN_KEYS: [&str; 3] = ["scanner_version", "rules", "fingerprints"];

pub(super) fn is_baseline(root: &Node) -> bool {
    let has = |key| root.get(key).is_some();
    let is_version_2 = root.get("version").is_some_and(|version| version.text().is_ok_and(|text| text == "2"));
    !has("accepted") && (OWN_KEYS.into_iter().any(has) || is_version_2)
}

pub(super) fn rules(root: &Node, name: &str, notices: &Notices) -> Checked<Vec<Suppression>> {
    if let Some(version) = root.get("version") {
        version.choice("version", &[("1", ()), ("2", ())])?;
    }
    root.allow_keys(&[&["version"], OWN_KEYS.as_slice()].concat())?;
    if let Some(first) = root.list("fingerprints").first() {
        notices.note(format_args!(
            "{name}:{}: only SkillSpector can match its fingerprints, so they accept nothing here; \
             `skillaudit baseline` makes new ones",
            first.line
        ));
    }
    root.list("rules").iter().map(|node| rule(node, name)).collect()
}

fn rule(node: &Node, by: &str) -> Checked<Suppression> {
    node.allow_keys(&["id", "rule_id", "path", "file", "message", "reason", "expires"])?;
    let mut tests = Vec::new();
    for (keys, test) in [
        (&["id", "rule_id"][..], Test::SkillspectorId as fn(Glob) -> Test),
        (&["path", "file"], Test::File),
        (&["message"], Test::Words),
    ] {
        for key in keys {
            tests.extend(node.optional(key, Glob::of_text)?.map(test));
        }
    }
    if tests.is_empty() {
        return Err(node.mistake("a rule needs an `id`, `path` or `message`"));
    }
    Ok(Suppression { tests, grounds: file::grounds(node, by)? })
}
