//! The skills that a list of targets holds.

use std::sync::Arc;

use skillaudit_core::{Limits, Source};
use skillaudit_model::Audit;

use crate::targets::{self, Resolved};

/// The skills to audit, in path order.
#[derive(Default)]
pub(crate) struct Plan {
    pub(super) entries: Vec<Entry>,
}

pub(super) struct Entry {
    /// The audit's `path`.
    pub(super) path: String,
    /// The skill, or why its target could not be searched.
    pub(super) source: Result<Source, String>,
    pub(super) target: Option<Arc<Resolved>>,
}

impl Entry {
    pub(super) fn of_source(source: Source) -> Self {
        Self { path: source.label().to_owned(), source: Ok(source), target: None }
    }
}

impl Plan {
    pub(super) fn of_targets(targets: &[String], limits: &Limits) -> Self {
        let mut plan = Self::default();
        for target in targets {
            match targets::resolve(target, limits) {
                Ok(resolved) => plan.add(resolved, limits),
                Err(error) => plan.add_failure(targets::label(target), format!("{error:#}")),
            }
        }
        plan.entries.sort_by(|a, b| a.path.cmp(&b.path));
        plan.entries.dedup_by(|a, b| a.path == b.path && a.source == b.source);
        plan
    }

    pub(super) fn of_sources(sources: Vec<Source>) -> Self {
        Self { entries: sources.into_iter().map(Entry::of_source).collect() }
    }

    pub(super) fn add(&mut self, target: Resolved, limits: &Limits) {
        let target = Arc::new(target);
        match skillaudit_core::discover(&target.path, limits) {
            Ok(sources) if sources.is_empty() => self.add_failure(target.label.clone(), "no skill found".to_owned()),
            Ok(sources) => self.entries.extend(sources.into_iter().map(|source| {
                let mut blank = Audit::default();
                source.label().clone_into(&mut blank.path);
                target.amend(&mut blank);
                Entry { path: blank.path, source: Ok(source), target: Some(Arc::clone(&target)) }
            })),
            Err(error) => {
                let cause = error.to_string().replace(&*target.path.to_string_lossy(), &target.label);
                self.add_failure(target.label.clone(), cause);
            }
        }
    }

    fn add_failure(&mut self, path: String, cause: String) {
        self.entries.push(Entry { path, source: Err(cause), target: None });
    }

    /// How many audits it will give.
    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }
}
