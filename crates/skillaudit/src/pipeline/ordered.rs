//! Parallel work with results in order.

use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;

/// How many results a thread may have waiting behind a slow one. This bounds memory.
const BACKLOG_PER_THREAD: usize = 64;

/// Passes `work(item)` for each item to `each`, in order, on the calling thread. An error from `each` ends the work.
pub(super) fn for_each<T: Sync, R: Send>(
    items: &[T],
    threads: usize,
    work: impl Fn(&T) -> R + Sync,
    mut each: impl FnMut(R) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let threads = threads.min(items.len());
    if threads <= 1 {
        return items.iter().try_for_each(|item| each(work(item)));
    }
    let (remaining, work) = (&Mutex::new(items.iter()), &work);
    thread::scope(|scope| {
        let (promise, promises) = mpsc::sync_channel(threads * BACKLOG_PER_THREAD);
        for promise in std::iter::repeat_n(promise, threads) {
            // Each promise is queued under the same lock that takes its item, which keeps the order.
            let claim = move || {
                let mut remaining = remaining.lock().unwrap_or_else(PoisonError::into_inner);
                let item = remaining.next()?;
                let (fulfil, result) = mpsc::sync_channel(1);
                promise.send(result).ok().map(|()| (item, fulfil))
            };
            scope.spawn(move || while claim().is_some_and(|(item, fulfil)| fulfil.send(work(item)).is_ok()) {});
        }
        promises.into_iter().try_for_each(|result| each(result.recv()?))
    })
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn results_keep_their_order() {
        let items: Vec<usize> = (0..2000).collect();
        let mut results = Vec::new();
        let work = |item: &usize| {
            thread::yield_now();
            *item
        };
        let collect = |result| {
            results.push(result);
            Ok(())
        };
        for_each(&items, 4, work, collect).unwrap();
        assert_eq!(results, items);
    }

    #[test]
    fn work_runs_only_a_bounded_way_ahead_of_a_reader_that_stops() {
        let started = AtomicUsize::new(0);
        let ended = for_each(&[(); 5000], 2, |()| started.fetch_add(1, Ordering::Relaxed), |_| anyhow::bail!("full"));
        assert!(ended.is_err());
        assert!(started.into_inner() < 4 * BACKLOG_PER_THREAD);
    }
}
