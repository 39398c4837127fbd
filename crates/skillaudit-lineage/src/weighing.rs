//! Decides whether an indicator that several skills hold was planted, or is merely popular or inherited.

use std::collections::{BTreeMap, BTreeSet};

use skillaudit_model::Outcome;

use crate::Outline;
use crate::campaigns::{Holder, Shared, Sighting};
use crate::indicator::{Kind, Role, Standing};

/// Beyond this many owners against whom nothing stands, an indicator is popular.
const MOST_INNOCENT: usize = 8;
/// The most families that are told apart, which bounds the work on one indicator.
const MOST_FAMILIES: usize = 3;

/// Why an indicator marks a campaign, from the lightest reason to the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Weight {
    /// Unrelated skills of several owners have the same words, which may be a template's.
    Repeated,
    /// Unrelated skills of several owners have the same download, key or recipient.
    Planted,
    /// It asks for review in the skills of most of its owners.
    Doubted,
    /// It stands at no finding, but several unrelated blocked skills hold it, and few others do.
    AmongBlocked,
    /// A skill is blocked for it.
    Blocked,
}

impl Weight {
    pub(crate) fn tier(self) -> Self {
        self.min(Self::AmongBlocked)
    }
}

pub(crate) fn weigh(shared: &Shared, holders: &[Holder]) -> Option<Weight> {
    let all = Group { holders, sightings: shared.sightings.iter().collect() };
    let (kind, owners, families) = (shared.label.kind, all.owners(), all.families());
    let accused = all.only(|sighting, _| sighting.flagged == Outcome::Block).owners();
    let doubted = all.only(|sighting, _| sighting.flagged > Outcome::Pass).owners();
    let blocked = all.only(|_, holder| holder.outcome == Outcome::Block);
    let innocent =
        all.only(|sighting, holder| sighting.flagged == Outcome::Pass && holder.outcome < Outcome::Block).owners();
    let is_shady = shared.standing == Standing::Shady;
    // Anyone's skill may use a service or a package. Few have a reason to hold the same file, key or wallet.
    let is_service = match kind {
        Kind::Host | Kind::Package => !is_shady,
        Kind::Link => !is_shady && shared.role < Role::Download,
        _ => false,
    };
    // Copies of one skill share all that it has, which says something only if several of them are blocked for it.
    if families < 2 && accused < 2 && !(is_shady && blocked.owners() >= 2 && doubted.max(blocked.owners()) == owners) {
        return None;
    }
    let tolerated = if is_service { accused * 2 } else { (accused * 4).max(MOST_INNOCENT * 4) };
    if accused > 0 && innocent <= tolerated && (!is_service || owners <= accused * 3) {
        return Some(Weight::Blocked);
    }
    let is_among_blocked = match kind {
        Kind::Passage => blocked.families() >= 3,
        _ if is_service || (kind == Kind::Link && !is_shady) => {
            blocked.families() >= 2 && blocked.owners() * 3 >= owners * 2
        }
        _ => owners >= 2 && !shared.label.is_stock(),
    };
    if is_among_blocked && blocked.owners() * 2 >= owners {
        return Some(Weight::AmongBlocked);
    }
    if owners < 2 || families < 2 {
        return None;
    }
    if doubted * 2 > owners && kind != Kind::Package && !(is_service && owners > MOST_INNOCENT) {
        return Some(Weight::Doubted);
    }
    let is_rare = innocent <= MOST_INNOCENT;
    match kind {
        Kind::Passage => (is_rare && families >= 3 && owners >= 3).then_some(Weight::Repeated),
        _ if is_service => {
            (kind == Kind::Host && shared.role == Role::Download && all.is_worded_alike()).then_some(Weight::Planted)
        }
        _ => {
            let is_telling = is_rare && !shared.label.is_stock() && (shared.role > Role::Mentioned || families >= 3);
            (is_telling || all.is_worded_alike()).then_some(Weight::Planted)
        }
    }
}

struct Group<'a> {
    holders: &'a [Holder],
    sightings: Vec<&'a Sighting>,
}

impl Group<'_> {
    fn only(&self, keep: impl Fn(&Sighting, &Holder) -> bool) -> Self {
        let sightings = self.sightings.iter().copied().filter(|it| keep(it, &self.holders[it.holder]));
        Self { holders: self.holders, sightings: sightings.collect() }
    }

    fn owners(&self) -> usize {
        let owner = |it: &&Sighting| self.holders[it.holder].skill.owner.as_ref().ok_or(it.holder);
        self.sightings.iter().map(owner).collect::<BTreeSet<_>>().len()
    }

    /// Whether most of the owners hold it in the same words, in unrelated skills. What is merely popular, each words anew.
    fn is_worded_alike(&self) -> bool {
        let mut counts: BTreeMap<u32, usize> = BTreeMap::new();
        self.sightings.iter().filter(|it| it.wording != 0).for_each(|it| *counts.entry(it.wording).or_default() += 1);
        counts.into_iter().max_by_key(|(_, count)| *count).is_some_and(|(wording, _)| {
            let alike = self.only(|sighting, _| sighting.wording == wording);
            alike.owners() >= 2 && alike.owners() * 2 > self.owners() && alike.families() >= 2
        })
    }

    /// How many of the skills are no copies or versions of each other.
    fn families(&self) -> usize {
        let mut founders: Vec<&Holder> = Vec::new();
        for holder in self.sightings.iter().map(|it| &self.holders[it.holder]) {
            let is_version =
                |other: &Holder| other.skill.owner.is_some() && other.skill.label() == holder.skill.label();
            if !founders.iter().any(|other| is_version(other) || Outline::is_related(&other.outline, &holder.outline)) {
                founders.push(holder);
            }
            if founders.len() == MOST_FAMILIES {
                break;
            }
        }
        founders.len()
    }
}
