//! The rules by which decisions apply to a skill's versions.

use std::collections::BTreeSet;

use super::{Hit, Judged, Moderation, Need, Ruling, Standing, Takedown, Verdict};
use crate::store::{State, alarms};

/// All that bears on one skill. Each list has its newest first.
pub(super) struct Case {
    pub(super) releases: Vec<Facts>,
    pub(super) verdicts: Vec<Given>,
    /// Each with the release that it was made on.
    pub(super) takedowns: Vec<(i64, Takedown)>,
}

pub(super) struct Facts {
    pub(super) id: i64,
    pub(super) version: String,
    pub(super) upload: i64,
    /// The same for the same files, however they were packed. Empty while it is pending.
    pub(super) digest: String,
    /// Whether a moderator has blocked or taken down these files under another name.
    pub(super) is_barred_elsewhere: bool,
    pub(super) outcome: State,
    /// What keeps it from passing, and the details of that.
    pub(super) alarms: BTreeSet<String>,
    pub(super) blocks: Vec<Hit>,
    pub(super) is_disputed: bool,
    pub(super) is_in_breach: bool,
    pub(super) is_appealed: bool,
    /// Whether a moderator has answered an appeal, and so has looked at it.
    pub(super) is_answered: bool,
}

pub(super) struct Given {
    pub(super) release: i64,
    /// The alarms that the moderator saw.
    pub(super) alarms: BTreeSet<String>,
    pub(super) verdict: Verdict,
}

pub(super) struct Decided {
    pub(super) standing: Standing,
    pub(super) need: Option<Need>,
    pub(super) moderation: Moderation,
    pub(super) is_latest: bool,
    /// Whether it is the newest version with a verdict, which speaks for the skill while later ones have none.
    pub(super) is_judged: bool,
    /// Whether it was the last to arrive, which a higher version number must not hide.
    pub(super) is_last: bool,
}

impl Given {
    /// A block holds while any of its grounds remains; a milder verdict, only while there is nothing new.
    fn holds_for(&self, release: &Facts, has_same_files: bool) -> bool {
        let is_own = self.release == release.id;
        let is_alike = has_same_files || self.alarms.intersection(&release.alarms).any(|key| alarms::is_ground(key));
        let shares_grounds = self.release < release.id && is_alike;
        let has_nothing_new = release.outcome != State::Pending && release.alarms.is_subset(&self.alarms);
        let defies_policy = release.is_in_breach && self.verdict.outcome == Ruling::Pass;
        (is_own || shares_grounds) && !defies_policy && (self.verdict.outcome == Ruling::Block || has_nothing_new)
    }
}

impl Case {
    /// One for each release, in their order.
    pub(super) fn decide(&self) -> Vec<Decided> {
        let judged = self.releases.iter().position(|release| release.outcome.is_verdict());
        let last = self.releases.iter().map(|release| release.id).max();
        let mut last_judged = None;
        let mut all = Vec::new();
        for (at, release) in self.releases.iter().enumerate().rev() {
            let mut moderation = self.moderation(release);
            let standing = match &moderation {
                Moderation { takedown: Some(_), .. } => Standing::TakenDown,
                Moderation { verdict: Some(verdict), .. } => verdict.outcome.into(),
                _ if !release.blocks.is_empty() => Standing::Block,
                _ => release.outcome.into(),
            };
            let (is_latest, is_judged, is_last) = (at == 0, Some(at) == judged, Some(release.id) == last);
            let is_open =
                (is_latest || is_judged || is_last) && !release.is_answered && moderation == Moderation::default();
            let need = if release.is_appealed { Some(Need::Appeal) } else { self.need(release).filter(|_| is_open) };
            if release.outcome.is_verdict() {
                last_judged = Some(Judged { version: release.version.clone(), standing });
            } else {
                moderation.last_judged.clone_from(&last_judged);
            }
            all.push(Decided { standing, need, moderation, is_latest, is_judged, is_last });
        }
        all.reverse();
        all
    }

    pub(super) fn has_files_of(&self, release: &Facts, other: i64) -> bool {
        let other = self.releases.iter().find(|facts| facts.id == other);
        other.is_some_and(|it| it.upload == release.upload || (!it.digest.is_empty() && it.digest == release.digest))
    }

    fn moderation(&self, release: &Facts) -> Moderation {
        let holding =
            self.verdicts.iter().filter(|given| given.holds_for(release, self.has_files_of(release, given.release)));
        let verdict = holding.min_by_key(|given| given.release != release.id);
        let takedown =
            self.takedowns.iter().find(|(on, takedown)| takedown.all_versions || self.has_files_of(release, *on));
        Moderation {
            takedown: takedown.map(|(_, takedown)| takedown.clone()),
            verdict: verdict.map(|given| given.verdict.clone()),
            blocks: release.blocks.clone(),
            last_judged: None,
        }
    }

    fn need(&self, release: &Facts) -> Option<Need> {
        match release.outcome {
            State::Pending => None,
            _ if release.is_barred_elsewhere || self.was_barred_before(release) => Some(Need::Return),
            State::Pass => None,
            _ if release.is_disputed => Some(Need::Disputed),
            State::Block => Some(Need::Block),
            State::Review => Some(Need::Review),
            State::Error => Some(Need::Error),
        }
    }

    /// Whether the last earlier version that a moderator ruled on was blocked or taken down.
    fn was_barred_before(&self, release: &Facts) -> bool {
        let verdicts = self.verdicts.iter().map(|given| (given.release, given.verdict.outcome == Ruling::Block));
        let rulings = verdicts.chain(self.takedowns.iter().map(|(on, _)| (*on, true)));
        rulings.filter(|(on, _)| *on < release.id).max().is_some_and(|(_, barred)| barred)
    }
}

#[cfg(test)]
mod tests {
    use super::super::Grounds;
    use super::*;

    fn keys(alarms: &str) -> BTreeSet<String> {
        alarms.split_whitespace().map(str::to_owned).collect()
    }

    /// The standing and need of the last of `versions`, after `rulings` on those with the same index.
    fn last(versions: &[(State, &str)], rulings: &[(usize, Ruling)]) -> (Standing, Option<Need>) {
        let releases = versions.iter().enumerate().rev().map(|(at, (outcome, alarms))| Facts {
            id: at as i64,
            upload: at as i64,
            digest: String::new(),
            is_barred_elsewhere: false,
            version: at.to_string(),
            outcome: *outcome,
            alarms: keys(alarms),
            blocks: Vec::new(),
            is_disputed: false,
            is_in_breach: false,
            is_appealed: false,
            is_answered: false,
        });
        let verdicts = rulings.iter().rev().map(|&(at, outcome)| Given {
            release: at as i64,
            alarms: keys(versions[at].1),
            verdict: Verdict { outcome, version: at.to_string(), grounds: Grounds::default() },
        });
        let case = Case { releases: releases.collect(), verdicts: verdicts.collect(), takedowns: Vec::new() };
        let decided = case.decide().swap_remove(0);
        (decided.standing, decided.need)
    }

    #[test]
    fn an_overruling_carries_over_only_while_nothing_is_new() {
        let after = |next| last(&[(State::Block, "a b"), next], &[(0, Ruling::Pass)]);
        assert_eq!(after((State::Block, "a b")), (Standing::Pass, None));
        assert_eq!(after((State::Review, "b")), (Standing::Pass, None));
        assert_eq!(after((State::Block, "a b c")), (Standing::Block, Some(Need::Block)));
        assert_eq!(after((State::Block, "a b ~c")), (Standing::Block, Some(Need::Block)));
        assert_eq!(after((State::Error, "unread:2")), (Standing::Error, Some(Need::Error)));
        assert_eq!(after((State::Pending, "")), (Standing::Pending, None));
    }

    #[test]
    fn a_block_carries_over_while_any_ground_remains_and_then_asks_for_a_look() {
        let after = |next| last(&[(State::Review, "a b"), next], &[(0, Ruling::Block)]);
        assert_eq!(after((State::Review, "b c")), (Standing::Block, None));
        assert_eq!(after((State::Pass, "")), (Standing::Pass, Some(Need::Return)));
        assert_eq!(
            last(&[(State::Review, "a ~c"), (State::Review, "b ~c")], &[(0, Ruling::Block)]).0,
            Standing::Review
        );
        let mended = [(State::Review, "a"), (State::Pass, ""), (State::Pass, "")];
        assert_eq!(last(&mended, &[(0, Ruling::Block), (1, Ruling::Pass)]), (Standing::Pass, None));
    }

    #[test]
    fn a_versions_own_verdict_comes_before_a_later_one_that_carries_over() {
        let same = [(State::Review, "a"), (State::Review, "a")];
        assert_eq!(last(&same, &[(1, Ruling::Block), (0, Ruling::Pass)]).0, Standing::Block);
    }
}
