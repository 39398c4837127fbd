//! Groups skills by what was planted in them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use schemars::JsonSchema;
use serde::Serialize;
use skillaudit_model::{KnownSkill, Outcome, Place};

use crate::Outline;
use crate::indicator::{Kind, Label, Role, Standing};
use crate::weighing::{Weight, weigh};

const MOST_EVIDENCE: usize = 12;
/// How many of a skill's campaigns are tried as the home of its next indicator.
const MOST_HOMES: usize = 8;

/// A skill that holds indicators.
#[derive(Clone, Debug)]
pub struct Holder {
    pub skill: KnownSkill,
    pub outcome: Outcome,
    pub outline: Outline,
}

/// An indicator that several skills hold, and that [could be planted](crate::Indicator::could_be_planted).
#[derive(Clone, Debug)]
pub struct Shared {
    pub label: Label,
    pub text: String,
    /// The gravest among its holders.
    pub role: Role,
    pub standing: Standing,
    pub sightings: Vec<Sighting>,
}

#[derive(Clone, Debug)]
pub struct Sighting {
    /// An index into the holders.
    pub holder: usize,
    pub place: Place,
    /// As [`Indicator::wording`](crate::Indicator::wording).
    pub wording: u32,
    /// The outcome of the gravest finding that stands at it there.
    pub flagged: Outcome,
}

/// Skills that have the same thing planted in them.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Campaign {
    /// The outcome of the gravest finding that its evidence stands at.
    pub outcome: Outcome,
    /// How many owners it spans. A skill with no known owner counts as one.
    pub owners: usize,
    /// The most telling first.
    pub evidence: Vec<Evidence>,
    /// Suspects first, and then the gravest.
    pub members: Vec<Member>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Evidence {
    /// Its label, such as `link:files.example/setup.zip`.
    pub indicator: String,
    pub kind: Kind,
    /// The link, address or words themselves. Secrets are masked.
    pub text: String,
    /// How many members hold it.
    pub skills: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Member {
    #[serde(skip)]
    pub holder: usize,
    pub skill: KnownSkill,
    pub outcome: Outcome,
    /// It is not blocked, yet shares a rare indicator with skills that are.
    pub suspect: bool,
    /// What ties it to the campaign, and where that stands.
    pub indicator: String,
    pub place: Place,
}

impl Campaign {
    /// Its size and what stands against it, in words that quote no skill.
    pub fn headline(&self) -> String {
        let owners = if self.owners == 1 { "one owner".to_owned() } else { format!("{} owners", self.owners) };
        let standing = match self.outcome {
            Outcome::Pass if self.members.iter().any(|it| it.outcome == Outcome::Block) => {
                "some are blocked for other causes"
            }
            Outcome::Pass => "no finding stands at what they share",
            Outcome::Review => "what they share asks for review",
            _ => "what they share is evidence of harm",
        };
        format!("{} skills of {owners}: {standing}", self.members.len())
    }

    pub fn suspects(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.suspect)
    }
}

struct Draft<'a> {
    weight: Weight,
    evidence: Vec<&'a Shared>,
    members: BTreeMap<usize, Member>,
}

/// The campaigns, worst first. Takes time in step with the number of sightings.
pub fn campaigns(holders: &[Holder], shared: &[Shared]) -> Vec<Campaign> {
    let mut weighed: Vec<_> = shared.iter().filter_map(|it| Some((weigh(it, holders)?, it))).collect();
    weighed.sort_by_key(|(weight, it)| {
        (Reverse((*weight, it.sightings.len())), it.label.kind, Reverse(it.role), &it.label)
    });
    let mut drafts: Vec<Draft> = Vec::new();
    let mut homes: HashMap<usize, Vec<usize>> = HashMap::new();
    for (weight, shared) in weighed {
        let at = home(shared, weight, holders, &drafts, &homes).unwrap_or_else(|| {
            drafts.push(Draft { weight, evidence: Vec::new(), members: BTreeMap::new() });
            drafts.len() - 1
        });
        drafts[at].evidence.push(shared);
        for Sighting { holder, place, .. } in &shared.sightings {
            drafts[at].members.entry(*holder).or_insert_with(|| {
                homes.entry(*holder).or_default().push(at);
                let Holder { skill, outcome, .. } = &holders[*holder];
                let suspect = weight >= Weight::AmongBlocked && *outcome < Outcome::Block;
                let (skill, indicator, place) = (skill.clone(), shared.label.to_string(), place.clone());
                Member { holder: *holder, skill, outcome: *outcome, suspect, indicator, place }
            });
        }
    }
    let mut campaigns: Vec<_> = drafts.into_iter().map(|draft| (draft.weight, draft.finish())).collect();
    campaigns.sort_by_key(|(weight, it)| Reverse((*weight, it.owners, it.members.len())));
    campaigns.into_iter().map(|(_, campaign)| campaign).collect()
}

/// The campaign that already has most of an indicator's holders. Lighter evidence never adds members to a graver one.
fn home(
    shared: &Shared,
    weight: Weight,
    holders: &[Holder],
    drafts: &[Draft],
    homes: &HashMap<usize, Vec<usize>>,
) -> Option<usize> {
    // Suspects have no vote, since one that quotes two campaigns does not make them one.
    let has_vote = |holder: &usize| weight < Weight::AmongBlocked || holders[*holder].outcome == Outcome::Block;
    let voters: Vec<usize> = shared.sightings.iter().map(|it| it.holder).filter(has_vote).collect();
    let mut votes: BTreeMap<usize, usize> = BTreeMap::new();
    for at in voters.iter().filter_map(|holder| homes.get(holder)).flat_map(|homes| homes.iter().take(MOST_HOMES)) {
        *votes.entry(*at).or_default() += 1;
    }
    let all = voters.len();
    let fits = |&(at, count): &(usize, usize)| {
        count == all || (count * 2 >= all && count >= 2 && drafts[at].weight.tier() == weight.tier())
    };
    votes.into_iter().filter(fits).max_by_key(|&(at, count)| (count, Reverse(at))).map(|(at, _)| at)
}

impl Draft<'_> {
    fn finish(mut self) -> Campaign {
        let sightings = self.evidence.iter().flat_map(|it| &it.sightings);
        let outcome = sightings.map(|it| it.flagged).max().unwrap_or(Outcome::Pass);
        // An address says all that its host, its domain and its account would, if the same skills hold them.
        let addresses = self.evidence.iter().copied().filter(|it| matches!(it.label.kind, Kind::Link | Kind::Host));
        let links: Vec<_> = addresses.take(MOST_EVIDENCE * 3).collect();
        self.evidence.retain(|it| !links.iter().any(|link| covers(link, it)));
        let evidence = self.evidence.iter().take(MOST_EVIDENCE).map(|it| Evidence {
            indicator: it.label.to_string(),
            kind: it.label.kind,
            text: if it.text.is_empty() { it.label.name.clone() } else { it.text.clone() },
            skills: it.sightings.len(),
        });
        let mut members: Vec<_> = self.members.into_values().collect();
        members.sort_by_cached_key(|it| (Reverse((it.suspect, it.outcome)), it.skill.label()));
        let owners: BTreeSet<_> = members.iter().map(|it| it.skill.owner.as_ref().ok_or(it.holder)).collect();
        Campaign { outcome, owners: owners.len(), evidence: evidence.collect(), members }
    }
}

fn covers(link: &Shared, other: &Shared) -> bool {
    let is_within = match other.label.kind {
        Kind::Host => {
            let host = link.label.name.split('/').next().unwrap_or_default();
            host.strip_suffix(&other.label.name).is_some_and(|head| head.is_empty() || head.ends_with('.'))
        }
        Kind::Link => link.label.name.strip_prefix(&other.label.name).is_some_and(|rest| rest.starts_with('/')),
        _ => false,
    };
    is_within && link.label != other.label && link.sightings.len() == other.sightings.len()
}
