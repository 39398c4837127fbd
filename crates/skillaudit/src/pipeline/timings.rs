//! `--timings`: the time spent in each stage, summed over threads and workers.

use std::fmt::Write as _;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::notices::Notices;

/// The stages in the order they first ran, or `None` when nobody asked. Reports them when dropped.
pub(super) struct Timings(Option<(Mutex<Stages>, Notices)>);

type Stages = Vec<(String, Duration)>;

impl Timings {
    pub(super) fn new(listener: Option<Notices>) -> Self {
        Self(listener.map(|notices| (Mutex::default(), notices)))
    }

    pub(super) fn of<T>(&self, stage: &str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.add(stage, start.elapsed());
        result
    }

    /// What the stages leave of `whole` went on starting workers, the pipe and failed attempts.
    pub(super) fn add_inspection(&self, stages: &[(String, Duration)], whole: Duration) {
        for (stage, time) in stages {
            self.add(stage, *time);
        }
        self.add("workers", whole.saturating_sub(stages.iter().map(|(_, time)| time).sum()));
    }

    fn add(&self, stage: &str, time: Duration) {
        let Some((stages, _)) = &self.0 else { return };
        let mut stages = stages.lock().unwrap_or_else(PoisonError::into_inner);
        match stages.iter_mut().find(|(name, _)| name == stage) {
            Some((_, total)) => *total += time,
            None => stages.push((stage.to_owned(), time)),
        }
    }
}

impl Drop for Timings {
    fn drop(&mut self) {
        let Some((stages, notices)) = self.0.take() else { return };
        let stages = stages.into_inner().unwrap_or_else(PoisonError::into_inner);
        let total: Duration = stages.iter().map(|(_, time)| time).sum();
        let mut table = format!("{:<12}{:>12}{:>8}\n", "stage", "ms", "share");
        for (stage, time) in stages.iter().chain([&("total".to_owned(), total)]) {
            let share = 100.0 * time.div_duration_f64(total.max(Duration::from_nanos(1)));
            let _ = writeln!(table, "{stage:<12}{:>12.1}{share:>7.0}%", time.as_secs_f64() * 1000.0);
        }
        notices.lines(table);
    }
}
