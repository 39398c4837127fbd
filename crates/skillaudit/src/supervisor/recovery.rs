//! Decides what to change after a worker fails, so that one file costs only its own depth of analysis.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{bail, ensure};
use skillaudit_core::Options;
use skillaudit_model::{Coverage, Gap};

use super::protocol::Cause;

/// After this many failures every file is read in pieces, since finding each culprit would take too long.
const FAILURES_BEFORE_ALL_FRAGILE: usize = 6;
const MOST_FAILURES: usize = 16;
/// The bytes of files that each further attempt reads, once all of them together have taken too much memory.
const ALLOWANCES: [u64; 3] = [8 << 20, 1 << 20, 128 << 10];

pub(super) struct Failure {
    pub(super) cause: Cause,
    /// `None` when the worker died without saying where it was.
    pub(super) file: Option<String>,
    /// Every file that a traced attempt named.
    pub(super) seen: BTreeSet<String>,
}

/// The plan for a skill's next attempt.
pub(super) struct Recovery {
    pub(super) options: Options,
    pub(super) trace: bool,
    failures: usize,
    culprits: BTreeMap<String, Cause>,
}

impl Recovery {
    pub(super) fn new(options: Options) -> Self {
        Self { options, trace: false, failures: 0, culprits: BTreeMap::new() }
    }

    /// Changes the plan, or fails when another attempt would be of no use.
    pub(super) fn learn(&mut self, Failure { cause, file, seen }: Failure) -> anyhow::Result<()> {
        let traced = std::mem::replace(&mut self.trace, true);
        self.failures += 1;
        if matches!(cause, Cause::Deadline | Cause::SkillTime) || self.failures >= MOST_FAILURES {
            bail!("the analysis {}", cause.phrase());
        }
        if cause == Cause::SkillMemory {
            let allowance = &mut self.options.byte_allowance;
            *allowance = ALLOWANCES.into_iter().find(|next| allowance.is_none_or(|last| *next < last));
            ensure!(allowance.is_some(), "the analysis {}", cause.phrase());
            return Ok(());
        }
        let Options { fragile_files, abandoned_files, .. } = &mut self.options;
        match file.filter(|file| !file.is_empty() && !abandoned_files.contains(file)) {
            Some(file) => {
                self.culprits.insert(file.clone(), cause);
                if fragile_files.contains(&file) { abandoned_files.push(file) } else { fragile_files.push(file) }
            }
            None if traced => bail!("the analysis {}", cause.phrase()),
            None => {}
        }
        if self.failures == FAILURES_BEFORE_ALL_FRAGILE {
            let all: BTreeSet<String> = fragile_files.drain(..).chain(seen).filter(|file| !file.is_empty()).collect();
            fragile_files.extend(all);
        }
        Ok(())
    }

    /// Whether the result will be what any other run gives. A worker may have been killed from outside.
    pub(super) fn is_undisturbed(&self) -> bool {
        self.failures == 0
    }

    /// Says in coverage what each culprit did to a worker.
    pub(super) fn disclose(&self, coverage: &mut Coverage) {
        for (file, cause) in &self.culprits {
            let unread = self.options.abandoned_files.contains(file);
            let remedy = if unread { "left unread" } else { "read in small pieces" };
            let reason = format!("its analysis {}, so it was {remedy}", cause.phrase());
            // This reason is more exact than the one that the analysis itself could give.
            coverage.gaps.retain(|gap| gap.file != *file || (gap.unread && !unread));
            coverage.gaps.push(Gap { file: file.clone(), reason, unread });
            coverage.gaps.sort();
            coverage.complete &= !unread;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(cause: Cause, file: Option<&str>) -> Failure {
        Failure { cause, file: file.map(str::to_owned), seen: BTreeSet::from(["SKILL.md".to_owned()]) }
    }

    #[test]
    fn a_file_is_read_in_pieces_before_it_is_left_unread() {
        let mut recovery = Recovery::new(Options::default());
        let mut coverage = Coverage::default();
        coverage.complete = true;

        recovery.learn(failure(Cause::Memory, Some("a.py"))).unwrap();
        recovery.disclose(&mut coverage);
        assert_eq!(recovery.options.fragile_files, ["a.py"]);
        assert!(coverage.complete && coverage.gaps[0].reason.contains("--max-memory"));

        recovery.learn(failure(Cause::FileTime, Some("a.py"))).unwrap();
        recovery.disclose(&mut coverage);
        assert_eq!(recovery.options.abandoned_files, ["a.py"]);
        assert!(!coverage.complete && coverage.gaps.len() == 1 && coverage.gaps[0].unread);

        assert!(recovery.learn(failure(Cause::Crash, Some("a.py"))).is_err());
    }

    #[test]
    fn a_silent_death_is_traced_once() {
        let mut recovery = Recovery::new(Options::default());
        recovery.learn(failure(Cause::Crash, None)).unwrap();
        assert!(recovery.trace && recovery.options == Options::default());
        assert_eq!(recovery.learn(failure(Cause::Crash, None)).unwrap_err().to_string(), "the analysis crashed");
    }

    #[test]
    fn many_culprits_make_every_file_fragile_and_retries_end() {
        let mut recovery = Recovery::new(Options::default());
        let survived = (0..100).take_while(|n| recovery.learn(failure(Cause::Crash, Some(&format!("{n}.sh")))).is_ok());
        assert_eq!(survived.count(), MOST_FAILURES - 1);
        assert!(recovery.options.fragile_files.contains(&"SKILL.md".to_owned()));
    }

    #[test]
    fn memory_that_no_file_is_to_blame_for_is_met_by_reading_less() {
        let mut recovery = Recovery::new(Options::default());
        for allowance in ALLOWANCES {
            recovery.learn(failure(Cause::SkillMemory, Some("a.py"))).unwrap();
            assert_eq!(recovery.options.byte_allowance, Some(allowance));
        }
        assert!(recovery.options.fragile_files.is_empty() && !recovery.is_undisturbed());
        assert!(recovery.learn(failure(Cause::SkillMemory, Some("a.py"))).is_err());
    }

    #[test]
    fn a_deadline_is_final() {
        assert!(Recovery::new(Options::default()).learn(failure(Cause::Deadline, Some("a.py"))).is_err());
    }
}
