//! Decides whether an indicator that several skills hold was planted, or is merely popular or inherited.

use std::collections::BTreeSet;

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
    if matches!(shared.standing, Standing::Familiar | Standing::Shared) {
        return None;
    }
    let all = Group { holders, sightings: shared.sightings.iter().collect() };
    let (kind, owners) = (shared.label.kind, all.owners());
    let accused = all.only(|sighting, _| sighting.flagged == Outcome::Block).owners();
    let doubted = all.only(|sighting, _| sighting.flagged > Outcome::Pass).owners();
    let blocked = all.only(|_, holder| holder.outcome == Outcome::Block);
    let innocent =
        all.only(|sighting, holder| sighting.flagged == Outcome::Pass && holder.outcome < Outcome::Block).owners();
    // Anyone's skill may use a service or a package. Few have a reason to hold the same file, key or wallet.
    let is_service = match kind {
        Kind::Host | Kind::Package => true,
        Kind::Link => shared.role < Role::Download && shared.standing != Standing::Shady,
        _ => false,
    };
    let families = all.families();
    if families < 2 && accused < 2 {
        return None;
    }
    let tolerated = if is_service { accused * 2 } else { (accused * 4).max(MOST_INNOCENT * 4) };
    if accused > 0 && innocent <= tolerated && (!is_service || owners <= accused * 3) {
        return Some(Weight::Blocked);
    }
    let is_personal = matches!(kind, Kind::Wallet | Kind::Chat | Kind::Mailbox | Kind::Key | Kind::Payload);
    if blocked.owners() * 2 >= owners && (blocked.families() >= 2 || (is_personal && blocked.owners() > 0)) {
        return Some(Weight::AmongBlocked);
    }
    if owners < 2 || families < 2 {
        None
    } else if doubted * 2 > owners && kind != Kind::Package {
        Some(Weight::Doubted)
    } else if innocent > MOST_INNOCENT && (is_service || kind == Kind::Passage || shared.role == Role::Mentioned) {
        None
    } else if kind == Kind::Passage {
        (families >= 3 && owners >= 3).then_some(Weight::Repeated)
    } else if is_service {
        (shared.standing == Standing::Shady && shared.role > Role::Mentioned).then_some(Weight::Planted)
    } else {
        (shared.role > Role::Mentioned || kind == Kind::Link || families >= 3).then_some(Weight::Planted)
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
