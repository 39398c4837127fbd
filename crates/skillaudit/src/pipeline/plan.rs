//! The skills that a list of targets holds.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use skillaudit_core::{Limits, Source, SourceError};
use skillaudit_model::Audit;

use super::identity;
use crate::notices::Notices;
use crate::targets::{self, Resolved};

/// A way to find what to audit in a target.
pub(super) type Search = fn(&Resolved, &Limits) -> Result<Vec<Source>, SourceError>;

/// The skills to audit, in path order.
#[derive(Default)]
pub struct Plan {
    pub(super) entries: Vec<Entry>,
    /// Where the targets lie on disk.
    pub(super) roots: Vec<PathBuf>,
    in_other_shards: usize,
}

pub(super) struct Entry {
    /// The audit's `path`.
    pub(super) path: String,
    /// The skill, or why its target could not be searched.
    pub(super) source: Result<Source, String>,
    pub(super) target: Option<Arc<Resolved>>,
}

impl Entry {
    /// The same on every machine, wherever the target lies.
    fn portable_name(&self) -> String {
        let inside = self.target.as_ref().and_then(|target| self.path.strip_prefix(&target.label));
        let inside = inside.map(|inside| inside.trim_start_matches(['/', '\\'])).filter(|inside| !inside.is_empty());
        let own_name = || Path::new(&self.path).file_name().and_then(|name| name.to_str());
        inside.or_else(own_name).unwrap_or_default().replace('\\', "/")
    }
}

/// One of several parts that together hold every skill once.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    number: u64,
    of: u64,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(number, of)| number.parse().ok().zip(of.parse().ok()));
        let shard = numbers.map(|(number, of)| Self { number, of });
        shard
            .filter(|shard| (1..=shard.of).contains(&shard.number))
            .ok_or("expected I/N with I from 1 to N, such as 2/4")
    }
}

impl Shard {
    /// Depends on the name alone, so adding or removing skills moves no other.
    fn holds(self, name: &str) -> bool {
        u64::from_str_radix(&identity::hash(&[name])[..16], 16).is_ok_and(|hash| hash % self.of + 1 == self.number)
    }
}

impl Plan {
    pub(super) fn of_targets(targets: &[String], limits: &Limits, notices: &Notices, search: Search) -> Self {
        let mut plan = Self::default();
        for target in targets {
            match targets::resolve(target, notices) {
                Ok(resolved) => plan.add(resolved, limits, search),
                Err(error) => plan.add_failure(targets::label(target), format!("{error:#}")),
            }
        }
        plan.entries.sort_by(|a, b| a.path.cmp(&b.path));
        plan.entries.dedup_by(|a, b| a.path == b.path && a.source == b.source);
        plan
    }

    pub(super) fn of_sources(sources: Vec<Source>) -> Self {
        let roots = sources.iter().map(|source| source.label().into()).collect();
        let entry = |source: Source| Entry { path: source.label().to_owned(), source: Ok(source), target: None };
        Self { entries: sources.into_iter().map(entry).collect(), roots, in_other_shards: 0 }
    }

    pub(crate) fn of_resolved(target: Resolved, limits: &Limits) -> Result<Self, SourceError> {
        let mut plan = Self::default();
        let sources = skillaudit_core::discover(&target.path, limits)?;
        plan.add_sources(target, sources);
        Ok(plan)
    }

    fn add(&mut self, target: Resolved, limits: &Limits, search: Search) {
        match search(&target, limits) {
            Ok(sources) => self.add_sources(target, sources),
            Err(error) => {
                let cause = error.to_string().replace(&*target.path.to_string_lossy(), &target.label);
                self.roots.push(target.path);
                self.add_failure(target.label, cause);
            }
        }
    }

    fn add_sources(&mut self, target: Resolved, sources: Vec<Source>) {
        self.roots.push(target.path.clone());
        let target = Arc::new(target);
        self.entries.extend(sources.into_iter().map(|source| {
            let mut blank = Audit::default();
            source.label().clone_into(&mut blank.path);
            target.amend(&mut blank);
            Entry { path: blank.path, source: Ok(source), target: Some(Arc::clone(&target)) }
        }));
    }

    fn add_failure(&mut self, path: String, cause: String) {
        self.entries.push(Entry { path, source: Err(cause), target: None });
    }

    pub fn keep_shard(&mut self, shard: Shard) {
        let before = self.entries.len();
        self.entries.retain(|entry| shard.holds(&entry.portable_name()));
        self.in_other_shards += before - self.entries.len();
    }

    /// Where each skill lies within its target.
    pub(crate) fn paths_within_targets(&self) -> Vec<&Path> {
        self.entries.iter().filter_map(|it| Path::new(&it.path).strip_prefix(&it.target.as_ref()?.label).ok()).collect()
    }

    pub(super) fn has_one_skill(&self) -> bool {
        self.entries.len() + self.in_other_shards == 1
    }

    pub fn audit_count(&self) -> usize {
        self.entries.len()
    }
}
