//! Measures a worker against its budget while it works.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;

use super::protocol::{Budget, Cause};

const BUSY_INTERVAL: Duration = Duration::from_millis(15);
const IDLE_INTERVAL: Duration = Duration::from_millis(60);
/// A whole skill may take as much CPU time as this many files.
const FILES_PER_SKILL: u32 = 20;
/// A worker that waits on a dead disk uses no CPU, so the clock ends it.
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

pub(super) struct Watchdog(Mutex<Option<Job>>);

struct Job {
    budget: Budget,
    deadline: Instant,
    file: String,
    /// The CPU time at the first look at the skill and at the file. Quick work is never looked at.
    skill_since: Option<Duration>,
    file_since: Option<Duration>,
    memory_bytes: u64,
    /// The memory in use when work on the file began.
    memory_before_file: u64,
}

impl Watchdog {
    pub(super) const fn new() -> Self {
        Self(Mutex::new(None))
    }

    pub(super) fn begin(&self, budget: Budget, time_left: Option<Duration>) {
        let deadline = Instant::now() + time_left.unwrap_or(LONGEST_WAIT);
        let file = String::new();
        *self.job() = Some(Job {
            budget,
            deadline,
            file,
            skill_since: None,
            file_since: None,
            memory_bytes: 0,
            memory_before_file: 0,
        });
    }

    pub(super) fn enter(&self, file: &str) {
        if let Some(job) = self.job().as_mut() {
            file.clone_into(&mut job.file);
            (job.file_since, job.memory_before_file) = (None, job.memory_bytes);
        }
    }

    pub(super) fn file(&self) -> String {
        self.job().as_ref().map(|job| job.file.clone()).unwrap_or_default()
    }

    /// Ends the job, and says whether the worker is still small enough for another.
    pub(super) fn end(&self) -> bool {
        self.job().take().is_some_and(|job| job.memory_bytes <= job.budget.memory_bytes / 8)
    }

    /// Returns the first limit that a job passes, with the file that it was on.
    pub(super) fn wait_for_breach(&self) -> (Cause, String) {
        let mut interval = BUSY_INTERVAL;
        loop {
            thread::sleep(interval);
            let mut job = self.job();
            interval = if job.is_some() { BUSY_INTERVAL } else { IDLE_INTERVAL };
            let Some(job) = job.as_mut() else { continue };
            let cpu = ProcessTime::try_now().map(|time| time.as_duration()).unwrap_or_default();
            let memory_bytes = memory_stats::memory_stats().map_or(0, |memory| memory.physical_mem as u64);
            if let Some(cause) = job.breach(cpu, memory_bytes) {
                return (cause, job.file.clone());
            }
        }
    }

    fn job(&self) -> MutexGuard<'_, Option<Job>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Job {
    fn breach(&mut self, cpu: Duration, memory_bytes: u64) -> Option<Cause> {
        self.memory_bytes = memory_bytes;
        let on_skill = cpu.saturating_sub(*self.skill_since.get_or_insert(cpu));
        let on_file = cpu.saturating_sub(*self.file_since.get_or_insert(cpu));
        if memory_bytes > self.budget.memory_bytes {
            let own = memory_bytes.saturating_sub(self.memory_before_file);
            let is_to_blame = !self.file.is_empty() && own > self.budget.memory_bytes / 2;
            Some(if is_to_blame { Cause::Memory } else { Cause::SkillMemory })
        } else if on_file > self.budget.cpu_per_file && !self.file.is_empty() {
            Some(Cause::FileTime)
        } else if on_skill > self.budget.cpu_per_file * FILES_PER_SKILL {
            Some(Cause::SkillTime)
        } else {
            (Instant::now() >= self.deadline).then_some(Cause::Deadline)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn watching() -> Watchdog {
        let watchdog = Watchdog::new();
        watchdog.begin(Budget { memory_bytes: 1000, cpu_per_file: Duration::from_secs(2) }, None);
        watchdog
    }

    fn look(watchdog: &Watchdog, cpu_seconds: u64, memory_bytes: u64) -> Option<Cause> {
        watchdog.job().as_mut().unwrap().breach(Duration::from_secs(cpu_seconds), memory_bytes)
    }

    #[test]
    fn each_file_gets_its_own_time() {
        let watchdog = watching();
        watchdog.enter("a.py");
        assert_eq!([look(&watchdog, 100, 0), look(&watchdog, 102, 0)], [None, None]);
        watchdog.enter("b.py");
        assert_eq!([look(&watchdog, 103, 0), look(&watchdog, 106, 0)], [None, Some(Cause::FileTime)]);
    }

    #[test]
    fn many_slow_files_end_the_skill() {
        let watchdog = watching();
        let breach = (0..100).find_map(|second| {
            watchdog.enter("next.py");
            look(&watchdog, second, 0).map(|cause| (second, cause))
        });
        assert_eq!(breach, Some((41, Cause::SkillTime)));
    }

    #[test]
    fn the_last_of_many_files_is_not_blamed_for_their_memory() {
        let watchdog = watching();
        assert_eq!(look(&watchdog, 0, 900), None);
        watchdog.enter("last.py");
        assert_eq!(look(&watchdog, 0, 1001), Some(Cause::SkillMemory));
    }

    #[test]
    fn a_large_worker_is_retired_and_a_huge_one_stopped() {
        let watchdog = watching();
        watchdog.enter("a.py");
        assert_eq!([look(&watchdog, 0, 1001), look(&watchdog, 0, 600)], [Some(Cause::Memory), None]);
        assert!(!watchdog.end());
        assert!(watching().end());
    }
}
