//! Bounds the requests in flight and the tokens of a whole run.

use std::sync::{Condvar, Mutex, PoisonError};

use crate::engines::{Failure, lock};

pub(super) struct Meter {
    jobs: usize,
    budget: Option<u64>,
    state: Mutex<State>,
    freed: Condvar,
}

#[derive(Default)]
struct State {
    running: usize,
    reserved: u64,
    spent: u64,
}

/// Leave to make one request. Dropping it charges `spent`.
pub(super) struct Permit<'a> {
    meter: &'a Meter,
    reserved: u64,
    pub(super) spent: u64,
}

impl Meter {
    pub(super) fn new(jobs: usize, budget: Option<u64>) -> Self {
        Self { jobs: jobs.max(1), budget, state: Mutex::default(), freed: Condvar::new() }
    }

    /// Waits until a request of at most `tokens` can be made without passing either bound.
    pub(super) fn admit(&self, tokens: u64) -> Result<Permit<'_>, Failure> {
        let budget = self.budget.unwrap_or(u64::MAX);
        let mut state = lock(&self.state);
        loop {
            let needed = state.spent.saturating_add(tokens);
            if needed > budget {
                return Err(Failure::new(format!("the budget of {budget} tokens does not cover another request")));
            }
            if state.running < self.jobs && needed.saturating_add(state.reserved) <= budget {
                state.running += 1;
                state.reserved += tokens;
                return Ok(Permit { meter: self, reserved: tokens, spent: 0 });
            }
            state = self.freed.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
    }

    pub(super) fn spent(&self) -> u64 {
        lock(&self.state).spent
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.meter.state);
        state.running -= 1;
        state.reserved -= self.reserved;
        state.spent = state.spent.saturating_add(self.spent);
        self.meter.freed.notify_all();
    }
}
