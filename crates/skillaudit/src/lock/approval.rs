//! One skill's entry. It holds no line numbers or times, so it changes only when the skill does.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Context;
use serde::{Deserialize, Serialize};
use skillaudit_model::{
    Audit, Confidence, DataFlow, FileRecord, Finding, Outcome, Place, Power, Risk, Severity, printable,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Approval {
    pub(super) path: String,
    pub(super) name: String,
    version: Option<String>,
    pub(super) digest: String,
    /// For a skill that was read from git.
    commit: Option<String>,
    outcome: Outcome,
    risk: Risk,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    promises: BTreeSet<String>,
    /// By the names of `Authority::sections`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    authority: BTreeMap<String, BTreeSet<String>>,
    /// The SHA-256 of each file that was approved without being read, such as a native program.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    unread: BTreeMap<String, String>,
    #[serde(default, rename = "flow", skip_serializing_if = "BTreeSet::is_empty")]
    flows: BTreeSet<Flow>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    accepted: BTreeSet<Accepted>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Flow {
    from: String,
    to: String,
    secret: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Accepted {
    rule: String,
    title: String,
    file: String,
    severity: Severity,
    confidence: Confidence,
    fingerprint: String,
}

/// A skill's text as the lock holds it: on one line, and with nothing that could mislead a reviewer.
pub(super) fn plain(text: &str) -> String {
    printable(text).replace('\n', "\\n").replace('\t', "\\t")
}

/// The audit with its values spelled as the lock spells them, so that the two compare.
pub(super) fn in_plain_text(audit: &Audit) -> Audit {
    let mut audit = audit.clone();
    for power in lists(&mut audit).into_iter().flat_map(|(_, list)| list) {
        power.value = plain(&power.value);
    }
    for flow in &mut audit.authority.flows {
        (flow.source, flow.destination) = (plain(&flow.source), plain(&flow.destination));
    }
    audit
}

fn lists(audit: &mut Audit) -> [(&'static str, &mut Vec<Power>); 11] {
    let authority = &mut audit.authority;
    [
        ("contacts", &mut authority.contacts),
        ("secrets", &mut authority.secrets),
        ("reads", &mut authority.reads),
        ("writes", &mut authority.writes),
        ("deletes", &mut authority.deletes),
        ("runs", &mut authority.runs),
        ("installs", &mut authority.installs),
        ("schedules", &mut authority.schedules),
        ("unprompted", &mut authority.unprompted),
        ("grants", &mut authority.grants),
        ("promises", &mut audit.promises),
    ]
}

impl Approval {
    pub(super) fn of(path: String, audit: &Audit) -> anyhow::Result<Self> {
        let digest = audit.digest.clone().with_context(|| {
            let gap = audit.coverage.gaps.iter().find(|gap| gap.unread).or(audit.coverage.gaps.first());
            let why = gap.map(|gap| format!(" ({}: {})", gap.file, gap.reason)).unwrap_or_default();
            format!("{}: not all of it could be hashed{why}, so it could never be verified", audit.path)
        })?;
        let values = |powers: &[Power]| powers.iter().map(|power| plain(&power.value)).collect::<BTreeSet<_>>();
        let sections = audit.authority.sections().into_iter().filter(|(_, powers)| !powers.is_empty());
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
            promises: values(&audit.promises),
            authority: sections.map(|(section, powers)| (section.to_owned(), values(powers))).collect(),
            unread: unread.filter_map(|file| Some((plain(&file.path), file.sha256.clone()?))).collect(),
            flows: audit.authority.flows.iter().map(Flow::of).collect(),
            accepted: audit.findings.iter().map(Accepted::of).collect(),
        })
    }

    /// As much of the approved audit as a diff needs. Its places are unknown, which line 0 stands for.
    pub(super) fn audit(&self) -> Audit {
        let mut audit = Audit::new(&self.path);
        (audit.name, audit.version) = (self.name.clone(), self.version.clone());
        (audit.digest, audit.outcome, audit.risk) = (Some(self.digest.clone()), self.outcome, self.risk);
        for (section, list) in lists(&mut audit) {
            let values = if section == "promises" { Some(&self.promises) } else { self.authority.get(section) };
            list.extend(values.into_iter().flatten().map(|value| Power { value: value.clone(), places: Vec::new() }));
        }
        audit.authority.flows = self.flows.iter().map(Flow::restore).collect();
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

impl Flow {
    fn of(flow: &DataFlow) -> Self {
        Self { from: plain(&flow.source), to: plain(&flow.destination), secret: flow.secret }
    }

    fn restore(&self) -> DataFlow {
        let place = Place { file: String::new(), line: 0 };
        DataFlow { source: self.from.clone(), destination: self.to.clone(), secret: self.secret, place }
    }
}

impl Accepted {
    fn of(finding: &Finding) -> Self {
        Self {
            rule: finding.rule.clone(),
            title: plain(&finding.title),
            file: plain(&finding.file),
            severity: finding.severity,
            confidence: finding.confidence,
            fingerprint: finding.fingerprint.clone(),
        }
    }

    fn restore(&self) -> Finding {
        let mut finding = Finding::default();
        (finding.rule, finding.title, finding.file) = (self.rule.clone(), self.title.clone(), self.file.clone());
        (finding.severity, finding.confidence) = (self.severity, self.confidence);
        finding.fingerprint.clone_from(&self.fingerprint);
        finding
    }
}

#[cfg(test)]
mod tests {
    use skillaudit_model::{Diff, DiffVerdict};

    use super::*;

    #[test]
    fn every_kind_of_power_survives_the_lock_as_one_harmless_line() {
        let mut audit = Audit::new("tides");
        audit.digest = Some("1".into());
        for (section, list) in lists(&mut audit) {
            list.push(Power { value: format!("{section}\n=======\n\u{202e}"), places: Vec::new() });
        }
        assert!(audit.authority.sections().iter().all(|(section, list)| list[0].value.starts_with(section)));
        let text = toml::to_string_pretty(&Approval::of("tides".into(), &audit).unwrap()).unwrap();
        assert!(!text.contains("\n=======") && !text.contains('\u{202e}'), "{text}");

        audit.digest = Some("2".into());
        let diff = Diff::between(&toml::from_str::<Approval>(&text).unwrap().audit(), &in_plain_text(&audit));
        assert_eq!((diff.verdict, diff.changes()), (DiffVerdict::NoNewPower, Vec::new()));
    }
}
