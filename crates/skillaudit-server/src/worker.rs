//! Takes jobs from the apalis queues: uploads to audit, and webhooks to send.

use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

use apalis::prelude::{Attempt, BackendExt, Data, WorkerBuilder, WorkerBuilderExt};
use apalis_postgres::PostgresStorage;
use apalis_sqlite::SqliteStorage;
use futures_util::stream::{self, BoxStream, StreamExt};
use skillaudit_model::Audit;
use skillaudit_remote::http::Client;
use tokio::sync::RwLock;
use tokio::time::{sleep, timeout};

use crate::db::{Db, Queue};
use crate::error::{Error, Result, log};
use crate::service::{GRACE, Service, random_hex};
use crate::{WorkOptions, webhooks};

/// An upload whose audit was cut short this often may be what kills its workers.
const MAX_ATTEMPTS: usize = 5;
const DELIVERIES_AT_ONCE: usize = 4;
const POLL: Duration = Duration::from_millis(250);
const RETRY: Duration = Duration::from_secs(1);
/// Often, because on SQLite apalis ends a job by scanning all that its worker has had.
const TIDY: Duration = Duration::from_secs(2);

#[derive(Clone)]
struct Jobs {
    service: Arc<Service>,
    queue: Queue,
    at_once: usize,
    client: Client,
    /// Each job holds a read lock, so taking the write lock waits for them all.
    running: Arc<RwLock<()>>,
}

/// Works until the process is asked to stop, outlasting any loss of the database.
pub(crate) async fn run(service: &Arc<Service>, options: &WorkOptions) {
    let jobs = |queue, at_once| Jobs {
        service: Arc::clone(service),
        queue,
        at_once,
        client: Client::new(),
        running: Arc::default(),
    };
    let (audits, deliveries) = (jobs(Queue::Audit, options.jobs), jobs(Queue::Webhook, DELIVERIES_AT_ONCE));
    tokio::join!(keep_consuming(audits, options), keep_consuming(deliveries, options));
}

async fn keep_consuming(jobs: Jobs, options: &WorkOptions) {
    if jobs.at_once == 0 {
        return;
    }
    let (service, db) = (&jobs.service, &jobs.service.store.db);
    // apalis ends a worker at its first database error. Each successor has a new name, so that jobs held under the old
    // one count as abandoned.
    loop {
        let name = format!("{}-{}", std::process::id(), random_hex::<8>().unwrap_or_default());
        let lost = tokio::select! {
            ended = consume(&name, jobs.clone(), options) => Some(ended),
            () = tidy(db, jobs.queue) => None,
            () = service.stopping() => None,
        };
        if let Some(Err(error)) = &lost {
            log(format!("the queue was lost, and will be tried again: {error}"));
        }
        let _ = timeout(GRACE, jobs.running.write()).await;
        let _ = timeout(GRACE, db.end_lease(&name)).await;
        if lost.is_none() || timeout(RETRY, service.stopping()).await.is_ok() {
            return;
        }
    }
}

async fn consume(name: &str, jobs: Jobs, options: &WorkOptions) -> Result<()> {
    let lease = options.lease.as_secs().max(2);
    let heartbeat = (lease / 10).max(1);
    // The two backends have the same methods but no trait in common for them.
    macro_rules! consume {
        ($storage:expr, $config:expr) => {{
            // A worker sends no heartbeat while it holds jobs that it has not begun, so it takes one at a time.
            let config = $config
                .queue(jobs.queue.name())
                .batch_size(1)
                .lock_tasks(false)
                .heartbeat_interval(Duration::from_secs(heartbeat))
                .missed_heartbeats((lease / heartbeat) as usize);
            let backend = $storage.with_config(config).poll_with_stream(wake_ups(jobs.clone()));
            WorkerBuilder::new(name).backend(backend).concurrency(jobs.at_once).data(jobs).build(job).run().await
        }};
    }
    match jobs.service.store.db.clone() {
        Db::Sqlite { writer, .. } => consume!(SqliteStorage::<i64>::new(&writer), apalis_sqlite::Config::default()),
        Db::Postgres(pools) => {
            consume!(PostgresStorage::<i64>::new(&pools.writers), apalis_postgres::Config::default())
        }
    }
    .map_err(Error::new)
}

/// Wakes the worker when this process queues an upload, and at each poll. It never yields, because apalis does not poll a
/// stream again after an item, which would leave nothing to wake it.
fn wake_ups(jobs: Jobs) -> BoxStream<'static, ()> {
    let mut events = stream::unfold(jobs, |jobs| async {
        match jobs.queue {
            Queue::Audit => drop(timeout(POLL, jobs.service.queued.notified()).await),
            Queue::Webhook => sleep(2 * POLL).await,
        }
        Some(((), jobs))
    })
    .boxed();
    stream::poll_fn(move |context| {
        while events.poll_next_unpin(context).is_ready() {}
        Poll::Pending
    })
    .boxed()
}

async fn tidy(db: &Db, queue: Queue) {
    loop {
        sleep(TIDY).await;
        if let Err(error) = db.tidy(queue).await {
            log(format!("finished jobs were not removed: {error}"));
        }
    }
}

async fn job(id: i64, attempt: Attempt, jobs: Data<Jobs>) -> Result<()> {
    let (Jobs { service, queue, client, running, .. }, attempt) = (Jobs::clone(&jobs), attempt.current());
    let running = running.read_owned().await;
    // A task of its own, so that a finished audit is stored even if the worker has ended meanwhile.
    let task = tokio::spawn(async move {
        let result = match queue {
            Queue::Audit => audit_upload(&service, id, attempt).await,
            Queue::Webhook => webhooks::deliver(&service.store, &client, id).await,
        };
        drop(running);
        if let Err(error) = &result {
            log(format!("{} job {id} will be tried again: {error}", queue.name()));
            sleep(RETRY).await;
        }
        result
    });
    task.await.map_err(Error::new)?
}

async fn audit_upload(service: &Service, upload: i64, attempt: usize) -> Result<()> {
    let started = Instant::now();
    let audit = if attempt > MAX_ATTEMPTS {
        Audit::failed("", format!("its audit was cut short {MAX_ATTEMPTS} times"))
    } else {
        let Some(archive) = service.store.archive(upload, 0).await? else { return Ok(()) };
        crate::lineage::audit(service, upload, archive, true).await?
    };
    // The signal that stops this process may have reached the auditor's processes too, and spoilt their work.
    if service.is_stopping() && (audit.error.is_some() || !audit.coverage.gaps.is_empty()) {
        return Err(Error::new("the process is stopping"));
    }
    let took = started.elapsed();
    if service.store.save_audit(upload, 0, &*service.auditor, &audit).await? {
        service.metrics.audit(audit.outcome, took);
        let _ = service.audited.send(upload);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;
    use crate::db::Missing;
    use crate::names::SkillName;
    use crate::store::{State, Submission};
    use crate::{Auditor, Packing};

    #[derive(Default)]
    struct Crashing(AtomicUsize);

    impl Auditor for Crashing {
        fn audit(&self, _: &[u8], _: Packing) -> Audit {
            self.0.fetch_add(1, Ordering::SeqCst);
            panic!("on purpose")
        }

        fn engine(&self) -> &str {
            "crashing"
        }
    }

    /// Runs one upload's job at each attempt given. Gives its audit's error, its revision and the auditor's calls.
    async fn run_attempts(attempts: &[usize]) -> (String, i64, usize) {
        let (folder, auditor) = (tempfile::tempdir().unwrap(), Arc::new(Crashing::default()));
        let path = folder.path().join("service.db");
        let service = Service::open(path.to_str().unwrap(), Missing::Create, auditor.clone()).await.unwrap();
        let name = SkillName::parse("acme", "tides").unwrap();
        let submission =
            Submission { actor: "test".to_owned(), name, version: "1".to_owned(), archive: b"# Tides".to_vec() };
        service.store.submit(&submission, 1, &*auditor).await.unwrap();
        for attempt in attempts {
            audit_upload(&service, 1, *attempt).await.unwrap();
        }
        let release = service.store.release(1).await.unwrap().unwrap();
        assert_eq!(release.outcome, State::Error);
        let audit = service.store.audit(&release).await.unwrap().unwrap();
        (audit.error.unwrap(), release.revision, auditor.0.load(Ordering::SeqCst))
    }

    #[tokio::test]
    async fn a_panic_gives_one_failed_audit_however_often_the_job_runs() {
        let attempts = [1, 2, MAX_ATTEMPTS + 1];
        assert_eq!(run_attempts(&attempts).await, ("the auditor crashed".to_owned(), 1, 1));
    }

    #[tokio::test]
    async fn an_upload_that_keeps_killing_workers_is_given_up_unopened() {
        assert_eq!(run_attempts(&[MAX_ATTEMPTS + 1]).await, ("its audit was cut short 5 times".to_owned(), 1, 0));
    }
}
