//! An OSV record, and whether it covers a version.

use std::cmp::Ordering;

use serde::{Deserialize, Deserializer};
use serde_json::Value;
use skillaudit_model::Severity;

use super::version;

/// A package version, spelled as OSV spells it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Release {
    pub(super) package: Name,
    pub(super) version: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
#[serde(default)]
pub(super) struct Name {
    pub(super) ecosystem: String,
    pub(super) name: String,
}

impl Name {
    /// The spelling under which the ecosystem holds two names to be the same.
    pub(super) fn canonical(&self) -> Self {
        let name = match self.ecosystem.as_str() {
            "PyPI" => {
                let words: Vec<_> = self.name.split(['-', '_', '.']).filter(|word| !word.is_empty()).collect();
                words.join("-").to_lowercase()
            }
            "NuGet" | "Packagist" => self.name.to_lowercase(),
            _ => self.name.clone(),
        };
        Self { ecosystem: self.ecosystem.clone(), name }
    }
}

#[derive(Debug, Default, Deserialize)]
pub(super) struct Record {
    pub(super) id: String,
    pub(super) withdrawn: Option<String>,
    #[serde(default, deserialize_with = "nullable")]
    pub(super) aliases: Vec<String>,
    summary: Option<String>,
    details: Option<String>,
    #[serde(default, deserialize_with = "nullable")]
    severity: Vec<Score>,
    #[serde(default, deserialize_with = "nullable")]
    affected: Vec<Affected>,
    #[serde(default)]
    database_specific: Value,
}

#[derive(Debug, Deserialize)]
struct Score {
    score: String,
}

#[derive(Debug, Deserialize)]
struct Affected {
    #[serde(default)]
    package: Name,
    #[serde(default, deserialize_with = "nullable")]
    versions: Vec<String>,
    #[serde(default, deserialize_with = "nullable")]
    ranges: Vec<Range>,
}

#[derive(Debug, Deserialize)]
struct Range {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default, deserialize_with = "nullable")]
    events: Vec<Event>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Event {
    Introduced(String),
    Fixed(String),
    LastAffected(String),
    Limit(String),
}

/// The schema allows `null` for an empty list.
pub(super) fn nullable<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Vec<T>, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

impl Record {
    /// Stands in for a record that OSV listed but did not deliver.
    pub(super) fn bare(id: &str) -> Self {
        Self { id: id.to_owned(), ..Self::default() }
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.id).chain(&self.aliases)
    }

    pub(super) fn is_malware(&self) -> bool {
        self.ids().any(|id| id.starts_with("MAL-"))
    }

    pub(super) fn about(&self) -> Option<&str> {
        [&self.summary, &self.details].into_iter().flatten().map(|text| text.trim()).find(|text| !text.is_empty())
    }

    /// The advisory's own rating, else its CVSS score.
    pub(super) fn rating(&self) -> Option<Severity> {
        match self.database_specific["severity"].as_str().unwrap_or_default().to_lowercase().as_str() {
            "critical" => Some(Severity::Critical),
            "high" => Some(Severity::High),
            "moderate" | "medium" => Some(Severity::Medium),
            "low" => Some(Severity::Low),
            _ => self.severity.iter().find_map(|entry| base_score(&entry.score)).map(|score| match score {
                9.0.. => Severity::Critical,
                7.0.. => Severity::High,
                4.0.. => Severity::Medium,
                _ => Severity::Low,
            }),
        }
    }

    pub(super) fn affects(&self, release: &Release) -> bool {
        let order = |other: &str| version::compare(&release.package.ecosystem, &release.version, other);
        self.entries(release).any(|entry| {
            entry.versions.iter().any(|listed| order(listed).is_eq())
                || entry.version_ranges().any(|range| range.covers(release))
        })
    }

    /// The lowest later version that has the fix.
    pub(super) fn fixed_in(&self, release: &Release) -> Option<&str> {
        let compare = |left: &str, right: &str| version::compare(&release.package.ecosystem, left, right);
        let events = self.entries(release).flat_map(Affected::version_ranges).flat_map(|range| &range.events);
        events
            .filter_map(|event| if let Event::Fixed(fixed) = event { Some(fixed.as_str()) } else { None })
            .filter(|fixed| compare(fixed, &release.version).is_gt())
            .min_by(|left, right| compare(left, right))
    }

    fn entries(&self, release: &Release) -> impl Iterator<Item = &Affected> + use<'_> {
        let wanted = release.package.canonical();
        self.affected.iter().filter(move |entry| entry.package.canonical() == wanted)
    }
}

impl Affected {
    fn version_ranges(&self) -> impl Iterator<Item = &Range> {
        self.ranges.iter().filter(|range| range.kind != "GIT")
    }
}

impl Range {
    /// Events may come in any order: a version is covered if nothing closes the last opening before it.
    fn covers(&self, release: &Release) -> bool {
        let compare = |left: &str, right: &str| match (left, right) {
            ("0", "0") => Ordering::Equal,
            ("0", _) | (_, "*") => Ordering::Less,
            (_, "0") => Ordering::Greater,
            _ => version::compare(&release.package.ecosystem, left, right),
        };
        let version = release.version.as_str();
        let (mut openings, mut limits) = (Vec::new(), Vec::new());
        for event in &self.events {
            match event {
                Event::Introduced(at) if compare(at, version).is_le() => openings.push(at),
                Event::Limit(at) => limits.push(at),
                _ => {}
            }
        }
        let Some(opening) = openings.into_iter().max_by(|left, right| compare(left, right)) else { return false };
        let closed = self.events.iter().any(|event| match event {
            Event::Fixed(at) => compare(opening, at).is_lt() && compare(at, version).is_le(),
            Event::LastAffected(at) => compare(opening, at).is_le() && compare(at, version).is_lt(),
            _ => false,
        });
        !closed && (limits.is_empty() || limits.iter().any(|limit| compare(version, limit).is_lt()))
    }
}

/// The parser takes a version 3 vector that lacks base metrics, and would score it 0.
fn base_score(vector: &str) -> Option<f64> {
    let vector: cvss::Cvss = vector.parse().ok()?;
    Some(vector.score()).filter(|&score| score > 0.0 || vector.metrics().count() >= 8)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn release(version: &str) -> Release {
        Release { package: Name { ecosystem: "PyPI".into(), name: "demo-lib".into() }, version: version.into() }
    }

    fn record(events: Value) -> Record {
        let package = json!({"ecosystem": "PyPI", "name": "Demo_Lib"});
        let ranges = json!([{"type": "ECOSYSTEM", "events": events}, {"type": "GIT", "events": [{"introduced": "0"}]}]);
        let affected = json!([{"package": package, "ranges": ranges, "versions": ["9.9"]}]);
        serde_json::from_value(json!({"id": "X-1", "aliases": null, "affected": affected})).unwrap()
    }

    #[test]
    fn unsorted_events_open_and_close_ranges() {
        let record = record(json!([
            {"fixed": "2.3"}, {"introduced": "2.0"}, {"introduced": "0"}, {"fixed": "1.5"},
            {"introduced": "3.0"}, {"last_affected": "3.1"}
        ]));
        for version in ["0.0a1", "1.4.9", "1.5rc1", "2.0", "3.1", "9.9.0"] {
            assert!(record.affects(&release(version)), "{version}");
        }
        for version in ["1.5", "2.0rc1", "2.3.0", "2.10", "3.1.post1"] {
            assert!(!record.affects(&release(version)), "{version}");
        }
        assert_eq!(record.fixed_in(&release("1.0")), Some("1.5"));
        assert_eq!(record.fixed_in(&release("2.1")), Some("2.3"));
        assert_eq!(record.fixed_in(&release("3.0")), None);
    }

    #[test]
    fn a_vector_of_any_version_rates_a_record_and_a_broken_one_does_not() {
        for (vector, rating) in [
            ("CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:H/VA:H/SC:N/SI:N/SA:N", Some(Severity::Critical)),
            ("CVSS:3.0/AV:N/AC:L/PR:N/UI:R/S:C/C:L/I:L/A:N", Some(Severity::Medium)),
            ("CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:N", Some(Severity::Low)),
            ("AV:N/AC:L/Au:N/C:P/I:P/A:P", Some(Severity::High)),
            ("CVSS:3.1/AV:N", None),
        ] {
            let record = json!({"id": "X-1", "severity": [{"score": vector}]});
            assert_eq!(serde_json::from_value::<Record>(record).unwrap().rating(), rating, "{vector}");
        }
    }

    #[test]
    fn a_limit_ends_an_open_range() {
        let record = record(json!([{"introduced": "1.0"}, {"limit": "2.0"}]));
        assert!(record.affects(&release("1.9")));
        assert!(!record.affects(&release("2.0")));
    }
}
