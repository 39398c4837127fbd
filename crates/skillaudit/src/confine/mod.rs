//! Turns authority sheets into a sandbox's policy, and runs a command under one. `docs/confine.md` describes it.
//!
//! Every host and path on a sheet is a hostile author's. One that cannot be allowed safely becomes a [`Question`].

mod approved;
pub mod declaration;
mod draft;
mod formats;
mod host;
mod knowledge;
mod permit;
mod run;
mod site;

use std::path::Path;

use skillaudit_model::policy::Policy;
use skillaudit_model::{Audit, Finding, Outcome};

pub use self::approved::locked_skills;
pub use self::draft::Answers;
pub use self::formats::{Format, Rendered};
pub use self::host::Host;
pub use self::permit::{Permit, Question};
pub use self::run::{Ended, Engine};
pub use self::site::Site;
use crate::lock::Lock;
use crate::pipeline::Pipeline;

/// The ends of the names of the clauses that a sandbox can hold a skill to. It leaves most paths readable.
const ENFORCED_CLAUSES: [&str; 3] = ["-hosts", "-secrets", "-writes"];

/// Makes permits for one machine.
pub struct Confiner {
    pub site: Site,
    pub answers: Answers,
    /// With one, a skill gets only the power that was approved.
    pub lock: Option<Lock>,
}

/// Why there is no permit.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The skill is blocked, was never approved, or breaks the company's policy in a way that no sandbox prevents.
    #[error("{skill} gets no policy: {why}")]
    Refused { skill: String, why: String },
    /// An answer cannot be followed.
    #[error(transparent)]
    Answer(#[from] anyhow::Error),
}

impl Confiner {
    /// Holds skills to the lock at `path`, whose signature is checked as the settings ask.
    pub fn use_lock(&mut self, path: &Path, pipeline: &Pipeline) -> anyhow::Result<()> {
        let scrutiny = &pipeline.settings().scrutiny;
        self.lock = Some(Lock::open(path, scrutiny)?);
        self.site.seal(path);
        scrutiny.allowed_signers.iter().for_each(|signers| self.site.seal(signers));
        Ok(())
    }

    /// The least that the skill needs, within the company's policy.
    pub fn permit(&self, audit: &Audit, policy: &Policy) -> Result<Permit, Error> {
        check_outcome(audit)?;
        let Some(lock) = &self.lock else { return Ok(draft::draft(audit, &self.site, &self.answers, policy)?) };
        let approved = approved::narrow(audit, lock)
            .ok_or_else(|| refused(audit, "it was never approved, or its approval has expired".into()))?;
        let mut answers = self.answers.clone();
        answers.accepted.extend(approved.fingerprints);
        let mut permit = draft::draft(&approved.audit, &self.site, &answers, policy)?;
        permit.left_out.extend(approved.withheld);
        Ok(permit)
    }
}

fn check_outcome(audit: &Audit) -> Result<(), Error> {
    let is_enforced =
        |it: &Finding| it.rule == "policy-breach" && ENFORCED_CLAUSES.iter().any(|end| it.clause().ends_with(end));
    let bars = |it: &&Finding| if it.is_breach() { !is_enforced(it) } else { it.outcome() == Outcome::Block };
    let Some(finding) = audit.findings.iter().find(bars) else { return Ok(()) };
    let state = if finding.is_breach() { "breaks your policy" } else { "is blocked" };
    Err(refused(audit, format!("it {state} by `{}` in {}: {}", finding.rule, finding.file, finding.title)))
}

fn refused(audit: &Audit, why: String) -> Error {
    Error::Refused { skill: audit.path.clone(), why }
}
