//! Known skills, and how a store finds the few that are worth comparing with a new one.
//!
//! A store lists each skill under its [`keys`](Known::keys), at most [`LIST_LENGTH`] under any one. That bound is what
//! keeps a flood of copies from slowing anything down.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use skillaudit_model::KnownSkill;

use crate::{Outline, Sketch, names};

/// The most skills that a store lists under one key. It keeps the earliest.
pub const LIST_LENGTH: usize = 12;
/// How many hashes of each part of a new skill are looked up.
const PROBED: usize = 64;
const MOST_ALIKE: usize = 24;
const MOST_NAMESAKES: usize = 8;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Known {
    pub skill: KnownSkill,
    pub sketch: Sketch,
    /// Orders the skills that were published in the same second. 0 where nothing does.
    #[serde(skip)]
    pub arrival: i64,
}

impl Known {
    /// In order, each once.
    pub fn keys(&self) -> Vec<u32> {
        let mut keys = [self.sketch.outline.listed(), names::keys(&self.skill.name)].concat();
        keys.sort_unstable();
        keys.dedup();
        keys
    }
}

/// What to look up for one skill.
pub struct Search {
    text: Vec<u32>,
    name: Vec<u32>,
}

impl Search {
    pub fn new(outline: &Outline, name: Option<&str>) -> Self {
        Self { text: outline.smallest(PROBED), name: name.map(names::probes).unwrap_or_default() }
    }

    pub fn keys(&self) -> impl Iterator<Item = u32> {
        self.text.iter().chain(&self.name).copied()
    }

    /// The skills to load, given each key that was found with a skill that is listed under it.
    pub fn shortlist<Id: Ord + Clone>(&self, listed: &[(u32, Id)]) -> Vec<Id> {
        let mut lengths: BTreeMap<u32, usize> = BTreeMap::new();
        listed.iter().for_each(|(key, _)| *lengths.entry(*key).or_default() += 1);
        let best = |is_text: bool, most: usize| {
            let mut scores: BTreeMap<&Id, usize> = BTreeMap::new();
            for (key, id) in listed.iter().filter(|(key, _)| self.text.binary_search(key).is_ok() == is_text) {
                // A key that few skills have says more.
                *scores.entry(id).or_default() += LIST_LENGTH * LIST_LENGTH / lengths[key].min(LIST_LENGTH);
            }
            let mut scores: Vec<_> = scores.into_iter().collect();
            scores.sort_by_key(|(_, score)| Reverse(*score));
            scores.into_iter().take(most).map(|(id, _)| id.clone())
        };
        let mut ids: Vec<Id> = best(true, MOST_ALIKE).chain(best(false, MOST_NAMESAKES)).collect();
        ids.sort();
        ids.dedup();
        ids
    }
}
