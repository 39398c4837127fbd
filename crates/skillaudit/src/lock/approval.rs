//! One skill's entry. It holds no line numbers, so it changes only when the skill or its approval does.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Context;
use jiff::civil::Date;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use skillaudit_model::{Audit, Confidence, FileRecord, Finding, Outcome, Power, Risk, Severity, printable};

use super::sheet::{self, Flow, Lists, Sheet};
use crate::settings::{is_past, parse_date};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Approval {
    pub(super) path: String,
    pub(super) name: String,
    version: Option<String>,
    pub(super) digest: String,
    /// For a skill that was read from git.
    commit: Option<String>,
    outcome: Outcome,
    risk: Risk,
    /// Of its sheet. A version 1 lock has none.
    edition: Option<u32>,
    /// A version 1 lock has none.
    pub(super) approved: Option<Stamp>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    promises: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    authority: Lists,
    /// The SHA-256 of each file that was approved without being read, such as a native program.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    unread: BTreeMap<String, String>,
    #[serde(default, rename = "flow", skip_serializing_if = "BTreeSet::is_empty")]
    flows: BTreeSet<Flow>,
    examples: Option<Sheet>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    accepted: BTreeSet<Accepted>,
}

/// Who approved a skill, when and why.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Stamp {
    pub by: Option<String>,
    /// RFC 3339, in UTC.
    pub at: String,
    pub reason: Option<String>,
    /// The last day, in UTC.
    #[serde(default, serialize_with = "write_day", deserialize_with = "read_day")]
    pub expires: Option<Date>,
}

fn write_day<S: Serializer>(day: &Option<Date>, serializer: S) -> Result<S::Ok, S::Error> {
    day.map(|day| day.to_string()).serialize(serializer)
}

fn read_day<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Date>, D::Error> {
    parse_date(&String::deserialize(deserializer)?).map(Some).map_err(serde::de::Error::custom)
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Accepted {
    rule: String,
    title: String,
    file: String,
    severity: Severity,
    unmitigated: Option<Severity>,
    confidence: Confidence,
    fingerprint: String,
}

/// A skill's text as the lock holds it: on one line, and with nothing that could mislead a reviewer.
pub(super) fn plain(text: &str) -> String {
    printable(text).replace('\n', "\\n").replace('\t', "\\t")
}

/// The audit with its values spelled as the lock spells them, so that the two compare. A breach is no matter of change.
pub(super) fn in_plain_text(audit: &Audit) -> Audit {
    let mut audit = audit.clone();
    audit.findings.retain(|finding| !finding.is_breach());
    audit.promises.iter_mut().for_each(|promise| promise.value = plain(&promise.value));
    sheet::spell_plainly(&mut audit.authority);
    audit
}

impl Approval {
    pub(super) fn of(path: String, audit: &Audit) -> anyhow::Result<Self> {
        let digest = audit.digest.clone().with_context(|| {
            let gap = audit.coverage.gaps.iter().find(|gap| gap.unread).or(audit.coverage.gaps.first());
            let why = gap.map(|gap| format!(" ({}: {})", gap.file, gap.reason)).unwrap_or_default();
            format!("{}: not all of it could be hashed{why}, so it could never be verified", audit.path)
        })?;
        let Sheet { authority, flows } = Sheet::of(&audit.authority);
        let unread: BTreeSet<_> =
            audit.coverage.gaps.iter().filter(|gap| gap.unread).filter_map(|gap| gap.file.split("!/").next()).collect();
        let unread = audit.coverage.files.iter().filter(|file| unread.contains(file.path.as_str()));
        Ok(Self {
            path,
            name: plain(&audit.name),
            version: audit.version.as_deref().map(plain),
            digest,
            commit: audit.source.as_ref().and_then(|source| source.commit.clone()),
            outcome: audit.outcome,
            risk: audit.risk,
            edition: Some(audit.authority.edition),
            approved: None,
            promises: audit.promises.iter().map(|promise| plain(&promise.value)).collect(),
            authority,
            unread: unread.filter_map(|file| Some((plain(&file.path), file.sha256.clone()?))).collect(),
            flows,
            examples: audit.authority.examples.as_deref().map(Sheet::of),
            accepted: audit.findings.iter().map(Accepted::of).collect(),
        })
    }

    pub(super) fn has_expired(&self) -> bool {
        self.approved.as_ref().and_then(|stamp| stamp.expires).is_some_and(is_past)
    }

    /// As much of the approved audit as a diff needs. Its places are unknown, which line 0 stands for.
    pub(super) fn audit(&self) -> Audit {
        let mut audit = Audit::new(&self.path);
        (audit.name, audit.version) = (self.name.clone(), self.version.clone());
        (audit.digest, audit.outcome, audit.risk) = (Some(self.digest.clone()), self.outcome, self.risk);
        audit.promises = self.promises.iter().map(|it| Power { value: it.clone(), places: Vec::new() }).collect();
        audit.authority = sheet::restore(&self.authority, &self.flows);
        audit.authority.edition = self.edition.unwrap_or(1);
        audit.authority.examples = self.examples.as_ref().map(|it| Box::new(sheet::restore(&it.authority, &it.flows)));
        audit.findings = self.accepted.iter().map(Accepted::restore).collect();
        audit.coverage.files.extend(self.unread.iter().map(|(path, hash)| FileRecord {
            path: path.clone(),
            sha256: Some(hash.clone()),
            kind: String::new(),
            bytes: 0,
            lines: 0,
            executable: false,
        }));
        audit
    }
}

impl Accepted {
    fn of(finding: &Finding) -> Self {
        Self {
            rule: finding.rule.clone(),
            title: plain(&finding.title),
            file: plain(&finding.file),
            severity: finding.severity,
            unmitigated: finding.unmitigated,
            confidence: finding.confidence,
            fingerprint: finding.fingerprint.clone(),
        }
    }

    fn restore(&self) -> Finding {
        let mut finding = Finding::default();
        (finding.rule, finding.title, finding.file) = (self.rule.clone(), self.title.clone(), self.file.clone());
        (finding.severity, finding.unmitigated, finding.confidence) =
            (self.severity, self.unmitigated, self.confidence);
        finding.fingerprint.clone_from(&self.fingerprint);
        finding
    }
}

#[cfg(test)]
mod tests {
    use skillaudit_model::{Action, Detail, Diff, DiffVerdict, Invocation, Invoker, Package, Place, Verb};

    use super::*;

    #[test]
    fn every_kind_of_power_survives_the_lock_as_one_harmless_line() {
        let mut audit = Audit::new("tides");
        audit.digest = Some("1".into());
        let hostile = |start: &str| format!("{start} a/b:1\n=======\n\u{202e}");
        let sheet = &mut audit.authority;
        for (section, list) in sheet.sections_mut() {
            list.push(Power { value: hostile(section), places: Vec::new() });
        }
        let mut ranged = Detail::default();
        ranged.ranges = vec![hostile(">=1, <2")];
        sheet.set_detail("installs", &hostile("installs"), ranged);
        let mut action = Action::new(Verb::Destroy, hostile("host"));
        (action.tenant, action.port) = (Some(hostile("owner")), Some(8));
        sheet.actions.push(action);
        sheet.invocation.push(Invocation::new(hostile("file"), Invoker::Always));
        let place = Place { file: String::new(), line: 0 };
        sheet.pinned.push(Package { ecosystem: "npm".into(), name: hostile("@a/b"), version: hostile("1"), place });
        let mut shown = sheet.clone();
        shown.runs[0].value = hostile("shown");
        sheet.examples = Some(Box::new(shown));
        audit.promises.push(Power { value: hostile("promise"), places: Vec::new() });
        let text = toml::to_string_pretty(&Approval::of("tides".into(), &audit).unwrap()).unwrap();
        assert!(!text.contains("\n=======") && !text.contains('\u{202e}'), "{text}");

        audit.digest = Some("2".into());
        let diff = Diff::between(&toml::from_str::<Approval>(&text).unwrap().audit(), &in_plain_text(&audit));
        assert_eq!((diff.verdict, diff.changes()), (DiffVerdict::NoNewPower, Vec::new()));
    }
}
