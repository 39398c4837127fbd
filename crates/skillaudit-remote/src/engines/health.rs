//! After a few failures in a row, calls fail at once for a while, so that a large batch ends soon.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::{Failure, lock};

const STRIKES: u32 = 3;
const REST: Duration = Duration::from_secs(60);

/// The number of failures in a row, and the last of them.
#[derive(Default)]
pub(super) struct Health(Mutex<Option<(u32, Instant, Failure)>>);

impl Health {
    pub(super) fn check(&self) -> Result<(), Failure> {
        match &*lock(&self.0) {
            Some((STRIKES.., when, failure)) if when.elapsed() < REST => {
                Err(Failure::new(format!("not asked, after {STRIKES} failures in a row: {failure}")))
            }
            _ => Ok(()),
        }
    }

    /// Notes how a call ended.
    pub(super) fn record(&self, fault: Option<Failure>) {
        let mut record = lock(&self.0);
        let strikes = record.as_ref().map_or(0, |(strikes, ..)| *strikes);
        *record = fault.map(|fault| (strikes + 1, Instant::now(), fault));
    }
}
