//! SkillSpector's baselines.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_saphyr::Spanned;

use super::suppression::{Glob, Grounds, Suppression, Test};
use super::syntax::{Checked, File, Scalar, YamlValue};
use crate::notices::Notices;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    version: Option<YamlValue>,
    #[serde(rename = "scanner_version")]
    _scanner_version: Option<IgnoredAny>,
    rules: Option<Vec<Spanned<Rule>>>,
    fingerprints: Option<Vec<Spanned<IgnoredAny>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    id: Option<YamlValue>,
    rule_id: Option<YamlValue>,
    path: Option<YamlValue>,
    file: Option<YamlValue>,
    message: Option<YamlValue>,
    reason: Option<YamlValue>,
    expires: Option<YamlValue>,
}

pub(super) fn is_baseline(file: &File) -> bool {
    #[derive(Deserialize)]
    struct Keys {
        version: Option<YamlValue>,
        accepted: Option<IgnoredAny>,
        scanner_version: Option<IgnoredAny>,
        rules: Option<IgnoredAny>,
        fingerprints: Option<IgnoredAny>,
    }
    file.yaml().is_ok_and(|keys: Keys| {
        let has_own_key = keys.scanner_version.or(keys.rules).or(keys.fingerprints).is_some();
        keys.accepted.is_none() && (has_own_key || keys.version.is_some_and(|version| version.as_text() == "2"))
    })
}

pub(super) fn rules(file: &File, notices: &Notices) -> Checked<Vec<Suppression>> {
    let document: Document = file.yaml()?;
    if let Some(version) = &document.version {
        file.choice(version, "version", &["1", "2"], |name| name)?;
    }
    if let Some(first) = document.fingerprints.iter().flatten().next() {
        notices.note(format_args!(
            "{}: only SkillSpector can match its fingerprints, so they accept nothing here; \
             `skillaudit baseline` makes new ones",
            file.place(first)
        ));
    }
    document.rules.iter().flatten().map(|entry| suppression(entry, file)).collect()
}

fn suppression(entry: &Spanned<Rule>, file: &File) -> Checked<Suppression> {
    let rule = &entry.value;
    let mut tests = Vec::new();
    for (value, test) in [
        (&rule.id, Test::SkillspectorId as fn(Glob) -> Test),
        (&rule.rule_id, Test::SkillspectorId),
        (&rule.path, Test::File),
        (&rule.file, Test::File),
        (&rule.message, Test::Words),
    ] {
        tests.extend(file.optional(value, Glob::of_text)?.map(test));
    }
    if tests.is_empty() {
        return Err(file.mistake(entry, "a rule needs an `id`, `path` or `message`"));
    }
    let reason = file.required(entry, "reason", &rule.reason)?;
    Ok(Suppression { tests, grounds: Grounds::read(file, entry, reason, &rule.expires)? })
}
