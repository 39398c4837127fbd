//! Picks a skill's closest relative among known ones, and says how they are related.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use skillaudit_model::{KnownSkill, Lineage, Relation, Relative};

use crate::sample::Overlap;
use crate::sketch::{SAMPLE_SIZE, is_close};
use crate::{Known, Profile, Search, changes, names};

/// Text that this many different skills hold is boilerplate.
const COMMON: usize = 5;
/// A skill with no more than this percentage of its own is itself the text that the others share.
const OWN_OF_A_SOURCE: usize = 6;

/// A skill under audit. Who owns it and when it came are the operator's word, never its own.
pub struct Subject<'a> {
    pub skill: &'a KnownSkill,
    pub profile: &'a Profile,
    /// As [`Known::arrival`].
    pub arrival: i64,
}

/// When a skill came, in a form that sorts.
#[derive(Clone, Copy)]
struct Dates<'a> {
    this_version: Option<(&'a str, i64)>,
    first_version: Option<(&'a str, i64)>,
    is_original: bool,
}

impl<'a> Dates<'a> {
    fn new(skill: &'a KnownSkill, arrival: i64) -> Self {
        let this_version = skill.published.as_deref().map(|date| (date, arrival));
        // The date of an update does not say when the skill came. A store that counts arrivals has every version.
        let is_first = arrival > 0 || skill.version.as_deref().is_none_or(is_first_version);
        let first_version =
            skill.first_published.as_deref().map(|date| (date, 0)).or(this_version.filter(|_| is_first));
        Self { this_version, first_version, is_original: skill.original }
    }

    fn of(known: &'a Known) -> Self {
        Self::new(&known.skill, known.arrival)
    }

    fn earliest(self, other: Self) -> Self {
        Self {
            this_version: self.this_version.into_iter().chain(other.this_version).min(),
            first_version: self.first_version.into_iter().chain(other.first_version).min(),
            is_original: self.is_original || other.is_original,
        }
    }

    /// Whether this very text was out before any version of the other, if the dates tell.
    fn predates(self, other: Self) -> Option<bool> {
        let (ours, theirs) = self.this_version.zip(other.first_version)?;
        (ours != theirs).then_some(ours < theirs)
    }
}

#[derive(Clone, Copy)]
struct Match<'a> {
    known: &'a Known,
    likeness: u8,
    kept: u8,
}

impl Subject<'_> {
    pub fn search(&self) -> Search {
        Search::new(&self.profile.text.outline, Some(&self.skill.name))
    }

    /// `candidates` are the skills on the shortlist of its [`search`](Self::search).
    pub fn trace(&self, candidates: &[Known]) -> Lineage {
        let common = common(candidates);
        let others = || candidates.iter().filter(|known| !self.is_itself(&known.skill));
        let (own, foreign): (Vec<_>, Vec<_>) = others()
            .filter_map(|known| self.compare(known, &common))
            .partition(|it| self.shares_owner(&it.known.skill));
        let itself = candidates.iter().filter(|known| self.is_itself(&known.skill));
        // An owner's work dates from its first version, whoever copied that meanwhile.
        let ours = own.iter().map(|it| it.known).chain(itself).map(Dates::of);
        let ours = ours.fold(Dates::new(self.skill, self.arrival), Dates::earliest);
        let is_later = |known: &Known| ours.predates(Dates::of(known)) == Some(true);
        let is_earlier =
            |known: &Known| Dates::of(known).predates(ours).unwrap_or(known.skill.original && !ours.is_original);

        let earlier = self.baseline(foreign.iter().filter(|it| is_earlier(it.known)));
        let version = closest(own.iter().filter(|it| it.known.skill.name == self.skill.name));
        let undated = || self.baseline(foreign.iter().filter(|it| !is_later(it.known)));
        let chosen = (earlier.map(|it| (it, Relation::Copy)))
            .or(version.map(|it| (it, Relation::Version)))
            .or_else(|| Some((undated()?, Relation::Alike)))
            .or_else(|| Some((closest(own.iter())?, Relation::SameOwner)))
            .or_else(|| Some((closest(foreign.iter())?, Relation::Source)));

        let mut lineage = Lineage::default();
        lineage.owner.clone_from(&self.skill.owner);
        lineage.closest = chosen.map(|(it, relation)| self.relative(it, relation));
        lineage.imitates = others()
            .filter(|_| ours.this_version.is_some() || !ours.is_original)
            .filter(|known| !self.shares_owner(&known.skill) && !is_later(known))
            .find(|known| {
                let is_copy = foreign.iter().any(|it| it.known.skill == known.skill);
                names::imitates(&self.skill.name, &known.skill.name, is_copy)
            })
            .map(|known| known.skill.clone());
        lineage
    }

    fn is_itself(&self, known: &KnownSkill) -> bool {
        let is_same_place = !known.path.is_empty() && known.path == self.skill.path;
        let is_same_release = self.shares_owner(known) && known.name == self.skill.name;
        known.digest == self.skill.digest && (is_same_place || is_same_release)
    }

    fn shares_owner(&self, known: &KnownSkill) -> bool {
        match (&known.owner, &self.skill.owner) {
            (Some(theirs), Some(ours)) => theirs.eq_ignore_ascii_case(ours),
            // What now lies where a known skill lay is its next version.
            _ => !known.path.is_empty() && known.path == self.skill.path,
        }
    }

    fn compare<'k>(&self, known: &'k Known, common: &BTreeSet<u32>) -> Option<Match<'k>> {
        let theirs = known.sketch.outline.smallest(SAMPLE_SIZE);
        let own = theirs.iter().filter(|hash| !common.contains(hash)).count();
        // Otherwise a flood of copies would turn their original into boilerplate.
        let is_source = own * 100 <= theirs.len() * OWN_OF_A_SOURCE;
        let outline = &self.profile.text.outline;
        let overlaps = outline.overlaps(&known.sketch.outline, |hash| is_source || !common.contains(&hash));
        let best: Overlap = overlaps.into_iter().filter(|it| is_close(*it)).max_by_key(|it| it.likeness())?;
        let is_identical = known.skill.digest.is_some() && known.skill.digest == self.skill.digest;
        Some(Match { known, likeness: if is_identical { 100 } else { best.likeness().min(99) }, kept: best.kept() })
    }

    /// The closest, unless that may be a sibling with the same thing planted in it: then one that lacks the thing.
    fn baseline<'m, 'k: 'm>(&self, matches: impl Iterator<Item = &'m Match<'k>> + Clone) -> Option<Match<'k>> {
        let nearest = closest(matches.clone())?;
        let near = matches.filter(|it| it.kept + 15 >= nearest.kept && it.likeness + 25 >= nearest.likeness);
        let (lacking, holding): (Vec<&Match>, Vec<_>) =
            near.partition(|it| !changes::additions(self.profile, &it.known.sketch).is_empty());
        // It was not added to a skill whose owner has it too, or that came after one which has it.
        let rules_out = |holder: &Match, it: &Match| {
            let owner = &it.known.skill.owner;
            let dates = Dates::of(holder.known).this_version.zip(Dates::of(it.known).this_version);
            (owner.is_some() && holder.known.skill.owner == *owner) || dates.is_some_and(|(held, lacked)| held < lacked)
        };
        let unexplained = lacking.into_iter().filter(|it| !holding.iter().any(|holder| rules_out(holder, it)));
        closest(unexplained).or_else(|| closest(holding.into_iter()))
    }

    fn relative(&self, found: Match<'_>, relation: Relation) -> Relative {
        // The very same bytes, of no known owner, may be the known skill itself.
        let may_be_it = relation == Relation::Copy && found.likeness == 100 && self.skill.owner.is_none();
        let mut relative = Relative::new(found.known.skill.clone(), if may_be_it { Relation::Alike } else { relation });
        (relative.likeness, relative.kept) = (found.likeness, found.kept);
        if found.likeness < 100 {
            changes::describe(&mut relative, self, &found.known.sketch);
        }
        relative
    }
}

/// The lineage of another owner's later `skill` that has the very bytes of `first`, whose own lineage is `inherited`.
pub fn twin(skill: &KnownSkill, first: KnownSkill, mut inherited: Lineage) -> Lineage {
    let is_foreign = |known: &KnownSkill| known.owner != skill.owner;
    let namesakes = inherited.imitates.take().into_iter().chain([first.clone()]);
    inherited.imitates = namesakes
        .filter(is_foreign)
        .find(|known| names::imitates(&skill.name, &known.name, known.digest == first.digest));
    inherited.owner.clone_from(&skill.owner);
    // If the first was a copy itself, what it added is in this one too.
    let copied = inherited.closest.take().filter(|it| it.relation == Relation::Copy && is_foreign(&it.skill));
    inherited.closest = copied.or_else(|| {
        let mut relative = Relative::new(first, Relation::Copy);
        (relative.likeness, relative.kept) = (100, 100);
        Some(relative)
    });
    inherited
}

/// As `1`, `1.0.0` and `0.1.0` are.
fn is_first_version(version: &str) -> bool {
    matches!(version.replace(['v', '.'], "").trim_matches('0'), "" | "1") && !version.contains("10")
}

/// Among equals, the earliest and then the shortest.
fn closest<'m, 'k: 'm>(matches: impl Iterator<Item = &'m Match<'k>>) -> Option<Match<'k>> {
    matches.min_by_key(|it| (Reverse(it.likeness), Dates::of(it.known).this_version, it.known.sketch.length)).copied()
}

/// The hashes that many of the candidates hold. The versions of one skill count once.
fn common(candidates: &[Known]) -> BTreeSet<u32> {
    let mut holders: HashMap<u32, BTreeSet<_>> = HashMap::new();
    for Known { skill, sketch, .. } in candidates {
        for hash in sketch.outline.smallest(SAMPLE_SIZE) {
            holders.entry(hash).or_default().insert((&skill.owner, &skill.name));
        }
    }
    holders.into_iter().filter(|(_, holders)| holders.len() >= COMMON).map(|(hash, _)| hash).collect()
}
