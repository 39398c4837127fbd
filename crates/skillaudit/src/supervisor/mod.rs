//! Runs analysis in copies of this program, since a parser can abort, stall or eat memory on hostile input.

mod allocator;
mod pool;
mod program;
mod protocol;
mod recovery;
mod watchdog;
mod worker;

use std::path::PathBuf;
use std::time::Instant;

use skillaudit_core::{Inspection, Options, Source};
use skillaudit_lineage::Profile;

pub use self::allocator::Allocator;
pub use self::pool::HeadStart;
use self::pool::Pool;
pub(crate) use self::program::check_program;
pub use self::program::serve_if_worker;
pub use self::protocol::Budget;
use self::protocol::Request;
use self::recovery::Recovery;
use crate::lineage::Depth;

pub struct Supervisor {
    pool: Pool,
    budget: Budget,
}

pub struct Supervised {
    pub inspection: Inspection,
    pub profile: Option<Box<Profile>>,
    /// False if a worker failed on the way, since the next run may then see more.
    pub is_repeatable: bool,
}

impl Supervisor {
    /// Workers start when first needed, at most `workers` at a time: copies of `program`, or else of the running one.
    pub fn new(workers: usize, budget: Budget, program: Option<PathBuf>) -> Self {
        Self { pool: Pool::new(workers, program), budget }
    }

    /// Inspects a skill, trying again with less depth for each file that breaks a worker.
    pub(crate) fn inspect(
        &self,
        source: &Source,
        options: &Options,
        profile: Option<Depth>,
        deadline: Option<Instant>,
    ) -> anyhow::Result<Supervised> {
        let mut recovery = Recovery::new(options.clone());
        loop {
            let attempt = self.pool.attempt(|| Request {
                source: source.clone(),
                options: recovery.options.clone(),
                profile,
                budget: self.budget,
                time_left: deadline.map(|deadline| deadline.saturating_duration_since(Instant::now())),
                trace: recovery.trace,
            })?;
            match attempt {
                Ok((mut inspection, profile)) => {
                    recovery.disclose(&mut inspection.audit.coverage);
                    return Ok(Supervised { inspection, profile, is_repeatable: recovery.is_undisturbed() });
                }
                Err(failure) => recovery.learn(failure)?,
            }
        }
    }
}
