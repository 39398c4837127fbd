//! The packages that a skill pins, against OSV.

mod api;
mod database;
mod record;
mod version;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use skillaudit_model::{Confidence, EngineReport, EngineStatus, Finding, Place, Severity, TrailStep};

use self::record::{Name, Record, Release};
use super::rules::{MALICIOUS_PACKAGE, VULNERABLE_PACKAGE};
use super::service::Service;
use super::{Engine, Failure, Opinion, Outgoing, Subject, count, evidence, section};

/// For each release asked about, the records that cover it.
type Matches = Vec<Vec<Arc<Record>>>;

const MAX_OTHER_PLACES: usize = 10;

pub struct Osv {
    backend: Backend,
}

enum Backend {
    Api(Box<api::Api>),
    Database(database::Database),
}

impl Osv {
    pub const NAME: &str = "osv";
    pub const TITLE: &str = "Known vulnerabilities (OSV)";
    pub const DEFAULT_URL: &str = "https://api.osv.dev";

    pub fn online(url: &str, timeout: Duration) -> Result<Self, Failure> {
        Ok(Self { backend: Backend::Api(Box::new(api::Api::new(Service::new(url, timeout)?))) })
    }

    /// Reads one of OSV's zips, or a folder of zips and records.
    pub fn offline(path: &Path) -> Result<Self, Failure> {
        Ok(Self { backend: Backend::Database(database::Database::open(path)?) })
    }
}

impl Engine for Osv {
    fn report(&self, status: EngineStatus, summary: String) -> EngineReport {
        section(Self::NAME, Self::TITLE, status, summary)
    }

    fn identity(&self) -> String {
        match &self.backend {
            Backend::Api(api) => format!("{} {}", Self::NAME, api.service.base()),
            Backend::Database(db) => format!("{} {}", Self::NAME, db.edition()),
        }
    }

    fn examine(&self, subject: &Subject<'_>) -> Opinion {
        let (releases, places): (Vec<_>, Vec<_>) = pinned(subject).into_iter().unzip();
        if releases.is_empty() {
            return self.report(EngineStatus::Skipped, "The skill pins no package version.".into()).into();
        }
        let mut matches = vec![Vec::new(); releases.len()];
        let (source, looked_up) = match &self.backend {
            Backend::Api(api) => (api.service.base().to_owned(), api.look_up(&releases, &mut matches)),
            Backend::Database(db) => (db.path.display().to_string(), db.look_up(&releases, &mut matches)),
        };

        let mut opinion = Opinion::from(self.report(EngineStatus::Ran, String::new()));
        opinion.detail("Source", source);
        let mut affected = 0;
        for ((release, places), records) in releases.iter().zip(&places).zip(&matches) {
            let advisories = advisories(records);
            affected += usize::from(!advisories.is_empty());
            opinion.findings.extend(advisories.iter().map(|records| finding(subject, release, places, records)));
        }
        let checked = count(releases.len(), "pinned package");
        opinion.report.summary = match opinion.findings.len() {
            0 => format!("No advisory for {checked}."),
            found => format!("{} for {affected} of {checked}.", count(found, "advisory")),
        };
        if let Err(failure) = looked_up {
            opinion.fail(&failure);
        }
        opinion
    }

    fn preview(&self, subject: &Subject<'_>) -> Option<Vec<Outgoing>> {
        let Backend::Api(api) = &self.backend else { return None };
        Some(api.preview(&pinned(subject).into_keys().collect::<Vec<_>>()))
    }
}

fn pinned<'a>(subject: &Subject<'a>) -> BTreeMap<Release, BTreeSet<&'a Place>> {
    let mut releases = BTreeMap::<_, BTreeSet<_>>::new();
    for pin in &subject.audit.authority.pinned {
        let mut package = Name { ecosystem: pin.ecosystem.clone(), name: pin.name.clone() };
        if package.ecosystem == "PyPI" {
            package = package.canonical();
        }
        let version = pin.version.trim_start_matches('v').to_owned();
        releases.entry(Release { package, version }).or_default().insert(&pin.place);
    }
    releases
}

/// Groups the records in force that describe the same flaw under different ids.
fn advisories(records: &[Arc<Record>]) -> Vec<Vec<&Record>> {
    let mut groups: Vec<(BTreeSet<&String>, Vec<&Record>)> = Vec::new();
    for record in records.iter().filter(|record| record.withdrawn.is_none()) {
        let (mut ids, mut members): (BTreeSet<_>, _) = (record.ids().collect(), vec![&**record]);
        for (other_ids, others) in groups.extract_if(.., |(known, _)| record.ids().any(|id| known.contains(id))) {
            ids.extend(other_ids);
            members.extend(others);
        }
        members.sort_by_key(|&member| &member.id);
        groups.push((ids, members));
    }
    groups.sort_by(|left, right| left.0.cmp(&right.0));
    groups.into_iter().map(|(_, members)| members).collect()
}

fn finding(subject: &Subject<'_>, release: &Release, places: &BTreeSet<&Place>, records: &[&Record]) -> Finding {
    let Release { package: Name { ecosystem, name }, version } = release;
    let ids: BTreeSet<&str> = records.iter().flat_map(|record| record.ids()).map(String::as_str).collect();
    let malware = records.iter().any(|record| record.is_malware());
    let rule = if malware { &MALICIOUS_PACKAGE } else { &VULNERABLE_PACKAGE };
    let (file, line) = places.first().map_or(("", 1), |place| (place.file.as_str(), place.line));

    let mut finding = evidence::finding(rule, file, &[ecosystem, name, version, &records[0].id]);
    evidence::cite_file(&mut finding, subject.materials, line, line);
    if finding.excerpt.is_empty() {
        finding.excerpt = format!("{name} {version}");
    }
    finding.trail.extend(places.iter().skip(1).take(MAX_OTHER_PLACES).map(|place| TrailStep {
        file: place.file.clone(),
        line: place.line,
        end_line: place.line,
        note: "also pinned here".to_owned(),
    }));

    // A flaw in a dependency is a weakness, however grave; only malware is evidence of harm.
    let rating = records.iter().filter_map(|record| record.rating()).max();
    finding.severity = if malware { Severity::Critical } else { rating.unwrap_or(Severity::Medium).min(rule.severity) };
    finding.confidence = Confidence::High;

    let verb = if malware { "is reported as malware in" } else { "is affected by" };
    let named = evidence::tidy(&ids.iter().copied().collect::<Vec<_>>().join(", "), 200);
    let rated = rating.filter(|_| !malware).map(|rating| format!(", rated {}", rating.as_str())).unwrap_or_default();
    finding.message = format!("{name} {version} ({ecosystem}) {verb} {named}{rated}.");
    if let Some(about) = records.iter().find_map(|record| record.about()) {
        finding.message += &format!(" {}.", evidence::tidy(about, 300).trim_end_matches('.'));
    }
    let fixes = records.iter().filter_map(|record| record.fixed_in(release));
    if let Some(fixed) = fixes.max_by(|left, right| version::compare(ecosystem, left, right)).filter(|_| !malware) {
        finding.message += &format!(" Fixed in {fixed}.");
        finding.remediation = vec![format!("Upgrade {name} to {fixed} or later.")];
    }
    finding.refs.extend(ids.iter().map(|id| format!("osv:{id}")));
    finding
}
