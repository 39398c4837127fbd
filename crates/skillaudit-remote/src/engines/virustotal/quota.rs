use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::engines::Failure;

/// A second longer than the service's, since a request arrives later than it leaves.
const MINUTE: Duration = Duration::from_secs(61);
const DAY: Duration = Duration::from_secs(86_400);

/// How many look-ups a key allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quota {
    pub per_minute: usize,
    pub per_day: usize,
}

impl Quota {
    /// That of a free key.
    pub const PUBLIC: Self = Self { per_minute: 4, per_day: 500 };
}

/// When the look-ups of the last day were made, or are due.
pub(super) struct Schedule {
    quota: Quota,
    slots: VecDeque<Instant>,
}

impl Schedule {
    pub(super) fn new(quota: Quota) -> Self {
        Self { quota, slots: VecDeque::new() }
    }

    /// Books the earliest time at which another look-up keeps to the quota.
    pub(super) fn book(&mut self, now: Instant) -> Result<Instant, Failure> {
        while self.slots.front().is_some_and(|&slot| slot + DAY <= now) {
            self.slots.pop_front();
        }
        if self.slots.len() >= self.quota.per_day {
            return Err(Failure::new(format!("the quota of {} look-ups a day is used up", self.quota.per_day)));
        }
        let window_start = self.slots.iter().nth_back(self.quota.per_minute.saturating_sub(1));
        let slot = window_start.map_or(now, |&start| now.max(start + MINUTE));
        self.slots.push_back(slot);
        Ok(slot)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn look_ups_are_spread_over_minutes_and_stop_for_the_day() {
        let mut schedule = Schedule::new(Quota { per_minute: 2, per_day: 5 });
        let start = Instant::now();
        let waits: Vec<u64> = (0..5).map(|_| (schedule.book(start).unwrap() - start).as_secs()).collect();
        assert_eq!(waits, [0, 0, 61, 61, 122]);
        assert!(schedule.book(start + DAY / 2).is_err());
        assert_eq!(schedule.book(start + DAY), Ok(start + DAY));
    }
}
