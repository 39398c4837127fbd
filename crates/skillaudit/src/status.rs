//! The exit status.

use std::process::ExitCode;

use skillaudit_model::{Audit, EngineStatus, Outcome};

/// A skill is at or above `--fail-on`, or breaks the policy.
pub const FAILED: u8 = 1;
/// The call is wrong, or something went unaudited.
pub const TROUBLE: u8 = 2;

/// The mildest outcome that fails a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum FailOn {
    Review,
    #[default]
    Block,
}

impl FailOn {
    pub const ALL: &[Self] = &[Self::Review, Self::Block];

    pub fn as_str(self) -> &'static str {
        self.outcome().as_str()
    }

    pub fn outcome(self) -> Outcome {
        match self {
            Self::Review => Outcome::Review,
            Self::Block => Outcome::Block,
        }
    }
}

/// Folds a run's audits into its exit status.
#[derive(Debug)]
pub struct Tally {
    fail_on: FailOn,
    allow_incomplete: bool,
    failed: bool,
    troubled: bool,
    /// How many skills break the policy.
    in_breach: usize,
}

impl Tally {
    pub fn new(fail_on: FailOn, allow_incomplete: bool) -> Self {
        Self { fail_on, allow_incomplete, failed: false, troubled: false, in_breach: 0 }
    }

    pub fn add(&mut self, audit: &Audit) {
        self.failed |= audit.outcome != Outcome::Error && audit.outcome >= self.fail_on.outcome();
        self.in_breach += usize::from(audit.breaches().next().is_some());
        self.troubled |= self.trouble(audit).is_some();
    }

    /// Why this audit cannot be relied on, as a line for standard error.
    pub fn trouble(&self, audit: &Audit) -> Option<String> {
        let path = &audit.path;
        if audit.outcome == Outcome::Error {
            let cause = audit.error.as_deref().unwrap_or("could not be audited");
            let named = cause.strip_prefix(path.as_str()).is_some_and(|rest| rest.starts_with([':', ' ']));
            return Some(if named { cause.to_owned() } else { format!("{path}: {cause}") });
        }
        if let Some(engine) = audit.engines.iter().find(|engine| engine.status == EngineStatus::Failed) {
            return Some(format!("{path}: the {} engine failed: {}", engine.engine, engine.summary));
        }
        if audit.coverage.complete || self.allow_incomplete {
            return None;
        }
        let mut unread = audit.coverage.gaps.iter().filter(|gap| gap.unread);
        let first = unread.next().map(|gap| format!(": {}: {}", gap.file, gap.reason)).unwrap_or_default();
        let more = match unread.count() {
            0 => String::new(),
            count => format!(", and {count} more"),
        };
        Some(format!("{path}: not fully read{first}{more} (--allow-incomplete accepts this)"))
    }

    /// Says why the run fails though its outcomes may not show it.
    pub fn remark(&self) -> Option<String> {
        (self.in_breach > 0).then(|| format!("skills that break your policy, and so fail the run: {}", self.in_breach))
    }

    pub fn exit_code(&self) -> ExitCode {
        match (self.failed || self.in_breach > 0, self.troubled) {
            (true, _) => ExitCode::from(FAILED),
            (false, true) => ExitCode::from(TROUBLE),
            (false, false) => ExitCode::SUCCESS,
        }
    }
}

#[cfg(test)]
mod tests {
    use skillaudit_model::EngineReport;

    use super::*;

    fn audit(outcome: Outcome, complete: bool) -> Audit {
        let mut audit = Audit::new("skill");
        (audit.outcome, audit.coverage.complete) = (outcome, complete);
        audit
    }

    fn status(fail_on: FailOn, allow_incomplete: bool, audits: &[Audit]) -> ExitCode {
        let mut tally = Tally::new(fail_on, allow_incomplete);
        audits.iter().for_each(|audit| tally.add(audit));
        tally.exit_code()
    }

    #[test]
    fn a_failing_skill_outranks_trouble() {
        let broken = Audit::failed("gone", "no such file");
        assert_eq!(status(FailOn::Block, true, std::slice::from_ref(&broken)), ExitCode::from(2));
        assert_eq!(status(FailOn::Block, false, &[broken, audit(Outcome::Block, true)]), ExitCode::from(1));
    }

    #[test]
    fn unread_code_is_trouble_unless_allowed() {
        let unread = [audit(Outcome::Review, false)];
        assert_eq!(status(FailOn::Block, false, &unread), ExitCode::from(2));
        assert_eq!(status(FailOn::Block, true, &unread), ExitCode::SUCCESS);
        assert_eq!(status(FailOn::Review, true, &unread), ExitCode::from(1));
    }

    #[test]
    fn a_failed_engine_is_trouble() {
        let mut passed = audit(Outcome::Pass, true);
        passed.engines.push(EngineReport {
            engine: "osv".into(),
            title: "OSV".into(),
            status: EngineStatus::Failed,
            summary: "timed out".into(),
            details: Vec::new(),
            advisory: Vec::new(),
        });
        assert_eq!(status(FailOn::Block, true, &[passed]), ExitCode::from(2));
    }
}
