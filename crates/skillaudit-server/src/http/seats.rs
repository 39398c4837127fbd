//! Bounds the number of connections. When all seats are taken, the one that has been idle longest is given up.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

/// A client that has been silent for less may be about to speak.
const SHORTEST_IDLE: Duration = Duration::from_millis(250);
const RETRY: Duration = Duration::from_millis(20);

pub(super) struct Seats {
    total: u32,
    free: Arc<Semaphore>,
    taken: Mutex<Vec<Weak<Seat>>>,
}

pub(super) struct Seat {
    /// Since when it has waited for its client.
    idle: Mutex<Option<Instant>>,
    wanted: Notify,
    _permit: OwnedSemaphorePermit,
}

impl Seats {
    pub(super) fn new(total: u32) -> Self {
        Self { total, free: Arc::new(Semaphore::new(total as usize)), taken: Mutex::default() }
    }

    pub(super) async fn take(&self) -> Option<Arc<Seat>> {
        let permit = loop {
            if self.free.available_permits() == 0 {
                self.ask_idlest();
            }
            if let Ok(permit) = timeout(RETRY, Arc::clone(&self.free).acquire_owned()).await {
                break permit.ok()?;
            }
        };
        let seat = Arc::new(Seat { idle: Mutex::new(Some(Instant::now())), wanted: Notify::new(), _permit: permit });
        let mut taken = lock(&self.taken);
        taken.retain(|seat| seat.strong_count() > 0);
        taken.push(Arc::downgrade(&seat));
        Some(seat)
    }

    pub(super) async fn all_free(&self) {
        let _ = self.free.acquire_many(self.total).await;
    }

    fn ask_idlest(&self) {
        let taken = lock(&self.taken);
        let idle = taken.iter().filter_map(Weak::upgrade).filter_map(|seat| Some((seat.idle_since()?, seat)));
        if let Some((_, seat)) = idle.min_by_key(|it| it.0).filter(|it| it.0.elapsed() >= SHORTEST_IDLE) {
            seat.wanted.notify_one();
        }
    }
}

impl Seat {
    pub(super) fn set_idle(&self, is_idle: bool) {
        let mut since = lock(&self.idle);
        *since = is_idle.then(|| since.unwrap_or_else(Instant::now));
    }

    /// Returns once another connection needs this seat.
    pub(super) async fn wanted(&self) {
        self.wanted.notified().await;
    }

    fn idle_since(&self) -> Option<Instant> {
        *lock(&self.idle)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_longest_idle_gives_way_and_a_busy_one_never_does() {
        let seats = Seats::new(3);
        let (busy, older, newer) =
            (seats.take().await.unwrap(), seats.take().await.unwrap(), seats.take().await.unwrap());
        busy.set_idle(false);
        tokio::spawn(async move { older.wanted().await });
        tokio::select! {
            biased;
            () = busy.wanted() => panic!("a busy seat was asked for"),
            seat = seats.take() => assert!(seat.is_some()),
        }
        drop(newer);
    }
}
