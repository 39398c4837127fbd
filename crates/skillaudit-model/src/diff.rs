//! What changed between two audits of a skill: its power, its promises and its findings.

mod changes;
mod powers;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use changes::Change;

use self::powers::{entries_only_in, examples_only_in, only_in, powers_only_in};
use crate::{Audit, DataFlow, Finding, Gap, Outcome, Place, Power, Provenance, Risk, Severity};

/// Starts the source of a flow that carries one field or line of a file.
const PART: &str = "part of ";

/// The difference between an old and a new version of one skill.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Diff {
    /// Null for a skill that was added.
    pub old: Option<DiffSide>,
    /// Null for a skill that was removed.
    pub new: Option<DiffSide>,
    pub verdict: DiffVerdict,
    /// The verdict and its main cause, in a sentence. It quotes the skill.
    pub summary: String,
    /// Authority that only the new version has, with its places there.
    pub gained: Vec<PowerChange>,
    /// Authority that only the old version has, with its places there.
    pub lost: Vec<PowerChange>,
    /// Data that already went somewhere and now goes somewhere new. These are not repeated in `flows_gained`.
    pub redirected: Vec<Redirect>,
    pub flows_gained: Vec<DataFlow>,
    pub flows_lost: Vec<DataFlow>,
    pub promises_made: Vec<Power>,
    pub promises_dropped: Vec<Power>,
    /// Findings with a new fingerprint, or that have become graver.
    pub new_findings: Vec<Finding>,
    /// Findings that are gone, with no new one of the same rule in their place.
    pub mended_findings: Vec<Finding>,
    /// Changed instructions or code that could not be read, and so may hold any power.
    pub newly_unread: Vec<Gap>,
    /// Addresses that only the new version mentions. They are no power.
    #[serde(default)]
    pub mentioned: Vec<Power>,
    /// Whether the sheets are of different editions, so that a gain cannot be ruled out.
    #[serde(default)]
    pub incomparable: bool,
}

/// One of the two versions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DiffSide {
    pub path: String,
    pub name: String,
    pub version: Option<String>,
    pub digest: Option<String>,
    pub source: Option<Provenance>,
    pub outcome: Outcome,
    pub risk: Risk,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum DiffVerdict {
    /// The same bytes.
    Unchanged,
    NoNewPower,
    /// Power or a serious finding was gained, or that cannot be ruled out.
    #[default]
    NewPower,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PowerChange {
    /// The field of `authority` that holds it, such as `contacts` or `actions`. A package's range is under `pinned`.
    pub section: String,
    pub value: String,
    pub places: Vec<Place>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Redirect {
    pub source: String,
    pub secret: bool,
    /// Where the old version sent it.
    pub from: Vec<String>,
    pub to: String,
    /// Whether it still goes to all the old destinations as well.
    pub also: bool,
    pub place: Place,
}

impl Diff {
    pub fn between(old: &Audit, new: &Audit) -> Self {
        Self::of(Some(old), Some(new))
    }

    /// A skill with no earlier version: all its power is new.
    pub fn added(new: &Audit) -> Self {
        Self::of(None, Some(new))
    }

    pub fn removed(old: &Audit) -> Self {
        Self::of(Some(old), None)
    }

    /// The skill's name, as the newer side gives it.
    pub fn name(&self) -> &str {
        self.new.as_ref().or(self.old.as_ref()).map_or("", |side| &side.name)
    }

    fn of(old: Option<&Audit>, new: Option<&Audit>) -> Self {
        let mut diff = Self { old: old.map(DiffSide::of), new: new.map(DiffSide::of), ..Self::default() };
        let editions_differ = old.zip(new).is_some_and(|(old, new)| old.authority.edition != new.authority.edition);
        let nothing = Audit::default();
        let (old, new) = (old.unwrap_or(&nothing), new.unwrap_or(&nothing));
        if let Some(cause) = &new.error {
            // Its empty authority must not read as power given up.
            diff.newly_unread.push(Gap { file: new.name.clone(), reason: cause.clone(), unread: true });
        } else if old.digest.is_some() && old.digest == new.digest {
            diff.verdict = DiffVerdict::Unchanged;
            // The same bytes have the same power, but newer rules may find more in them.
            diff.new_findings = findings_only_in(new, old);
        } else {
            diff.incomparable = editions_differ;
            diff.compare(old, new);
            if !diff.changes().iter().any(|change| change.serious) {
                diff.verdict = DiffVerdict::NoNewPower;
            }
        }
        diff.summary = diff.summarise();
        diff
    }

    fn compare(&mut self, old: &Audit, new: &Audit) {
        let (before, after) = (&old.authority, &new.authority);
        if self.incomparable {
            // Only what both editions spell alike, or each finer point would read as a gain.
            self.gained = entries_only_in(after, before);
            self.gained.retain(|it| it.section != "unprompted" && !after.detail(&it.section, &it.value).implied);
        } else {
            self.gained = [powers_only_in(after, before), examples_only_in(after, before)].concat();
            self.lost = powers_only_in(before, after);
            self.compare_flows(&before.flows, &after.flows);
            let known = [&before.mentions[..], &before.contacts].concat();
            self.mentioned = only_in(&after.mentions, &known).cloned().collect();
        }
        self.promises_made = only_in(&new.promises, &old.promises).cloned().collect();
        self.promises_dropped = only_in(&old.promises, &new.promises).cloned().collect();
        self.new_findings = findings_only_in(new, old);
        self.mended_findings = mended(old, new);
        self.newly_unread = newly_unread(old, new);
    }

    fn compare_flows(&mut self, old: &[DataFlow], new: &[DataFlow]) {
        let (before, after) = (routes(old), routes(new));
        let mut explained = BTreeSet::new();
        for (source, destinations) in &after {
            let earlier = before.get(source);
            for (destination, flow) in destinations {
                let whole = source.strip_prefix(PART).and_then(|whole| before.get(whole));
                match earlier {
                    _ if whole.is_some_and(|whole| whole.contains_key(destination)) => {}
                    Some(earlier) if earlier.contains_key(destination) => {}
                    Some(earlier) => {
                        explained.insert(*source);
                        self.redirected.push(Redirect {
                            source: flow.source.clone(),
                            secret: flow.secret,
                            from: earlier.keys().map(|&name| name.to_owned()).collect(),
                            to: flow.destination.clone(),
                            also: earlier.keys().all(|name| destinations.contains_key(name)),
                            place: flow.place.clone(),
                        });
                    }
                    None => self.flows_gained.push((*flow).clone()),
                }
            }
        }
        for (source, destinations) in before.iter().filter(|(source, _)| !explained.contains(*source)) {
            let gone =
                destinations.iter().filter(|(name, _)| after.get(source).is_none_or(|now| !now.contains_key(*name)));
            self.flows_lost.extend(gone.map(|(_, flow)| (*flow).clone()));
        }
        self.redirected.sort_by_key(|redirect| !redirect.secret);
        self.flows_gained.sort_by_key(|flow| !flow.secret);
    }
}

impl DiffSide {
    fn of(audit: &Audit) -> Self {
        Self {
            path: audit.path.clone(),
            name: audit.name.clone(),
            version: audit.version.clone(),
            digest: audit.digest.clone(),
            source: audit.source.clone(),
            outcome: audit.outcome,
            risk: audit.risk,
        }
    }
}

/// The first step that takes each source to each destination.
fn routes(flows: &[DataFlow]) -> BTreeMap<&str, BTreeMap<&str, &DataFlow>> {
    let mut routes: BTreeMap<&str, BTreeMap<&str, &DataFlow>> = BTreeMap::new();
    for flow in flows {
        routes.entry(&flow.source).or_default().entry(&flow.destination).or_insert(flow);
    }
    routes
}

fn identity(finding: &Finding) -> (&str, &str) {
    (&finding.rule, &finding.fingerprint)
}

/// A finding that was set aside is still there: it is neither new when it returns nor mended when it goes.
fn every_finding(audit: &Audit) -> impl Iterator<Item = &Finding> {
    audit.findings.iter().chain(audit.suppressed.iter().map(|suppressed| &suppressed.finding))
}

/// Whether it would accuse the skill but for words that the author chose, or for doubt.
fn is_critical(finding: &Finding) -> bool {
    finding.unmitigated.unwrap_or(finding.severity) == Severity::Critical
}

fn findings_only_in(new: &Audit, old: &Audit) -> Vec<Finding> {
    let mut gravest: HashMap<_, (Outcome, bool)> = HashMap::new();
    for finding in every_finding(old) {
        let (outcome, critical) = gravest.entry(identity(finding)).or_insert((Outcome::Pass, false));
        (*outcome, *critical) = (finding.outcome().max(*outcome), *critical || is_critical(finding));
    }
    let is_new = |finding: &&Finding| match gravest.get(&identity(finding)) {
        Some((outcome, critical)) => finding.outcome() > *outcome || (is_critical(finding) && !critical),
        None => true,
    };
    new.findings.iter().filter(is_new).cloned().collect()
}

/// A finding that only changed its subject has a new fingerprint, so each new one stands in for one that is gone.
fn mended(old: &Audit, new: &Audit) -> Vec<Finding> {
    let [before, after] = [old, new].map(|audit| every_finding(audit).map(identity).collect::<BTreeSet<_>>());
    let mut gone: Vec<&Finding> = old.findings.iter().filter(|it| !after.contains(&identity(it))).collect();
    for successor in every_finding(new).filter(|it| !before.contains(&identity(it))) {
        let of_its_rule = gone.iter().enumerate().filter(|(_, it)| it.rule == successor.rule);
        if let Some((at, _)) = of_its_rule.min_by_key(|(_, it)| it.file != successor.file) {
            gone.remove(at);
        }
    }
    gone.into_iter().cloned().collect()
}

/// Unread files count unless both versions record the same hash for them.
fn newly_unread(old: &Audit, new: &Audit) -> Vec<Gap> {
    fn hashes(audit: &Audit) -> HashMap<&str, &str> {
        audit.coverage.files.iter().filter_map(|file| Some((file.path.as_str(), file.sha256.as_deref()?))).collect()
    }
    let (before, after) = (hashes(old), hashes(new));
    let same = |gap: &Gap| {
        let shipped = gap.file.split("!/").next().unwrap_or_default();
        after.get(shipped).is_some_and(|hash| before.get(shipped) == Some(hash))
    };
    new.coverage.gaps.iter().filter(|gap| gap.unread && !same(gap)).cloned().collect()
}
