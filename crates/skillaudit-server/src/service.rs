//! Starts and stops a process of the service.

use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::sync::{Notify, broadcast, watch};

use crate::db::{Db, Missing};
use crate::error::{Error, Result, log};
use crate::metrics::Metrics;
use crate::store::Store;
use crate::{Auditor, ServeOptions, WorkOptions, http, worker};

/// How long a stopping process waits for requests and audits under way.
pub(crate) const GRACE: Duration = Duration::from_secs(10);

/// What a process's request handlers and jobs share.
pub(crate) struct Service {
    pub(crate) store: Store,
    pub(crate) auditor: Arc<dyn Auditor>,
    pub(crate) metrics: Metrics,
    /// Wakes this process's worker. Other processes find the job at their next poll.
    pub(crate) queued: Notify,
    /// The uploads that this process has just audited.
    pub(crate) audited: broadcast::Sender<i64>,
    stopping: watch::Sender<bool>,
}

impl Service {
    pub(crate) async fn open(database: &str, missing: Missing, auditor: Arc<dyn Auditor>) -> Result<Arc<Self>> {
        let store = Store { db: Db::open(database, missing).await? };
        store.catch_up().await?;
        Ok(Arc::new(Self {
            store,
            auditor,
            metrics: Metrics::new(),
            queued: Notify::new(),
            audited: broadcast::Sender::new(256),
            stopping: watch::Sender::new(false),
        }))
    }

    /// Returns once the process has been asked to stop.
    pub(crate) async fn stopping(&self) {
        let _ = self.stopping.subscribe().wait_for(|stopping| *stopping).await;
    }

    pub(crate) fn is_stopping(&self) -> bool {
        *self.stopping.borrow()
    }

    pub(crate) async fn close(&self) {
        let _ = tokio::time::timeout(GRACE, self.store.db.close()).await;
    }

    fn stop_on_signal(self: &Arc<Self>) -> Result<()> {
        let (signal, service) = (signal().map_err(Error::new)?, Arc::clone(self));
        tokio::spawn(async move {
            signal.await;
            log("stopping");
            service.stopping.send_replace(true);
        });
        Ok(())
    }
}

/// Answers requests and audits uploads until the process is asked to stop.
pub fn serve(options: &ServeOptions, auditor: Arc<dyn Auditor>) -> Result<(), Error> {
    block_on(async {
        let cannot_listen = |error| Error::new(format!("cannot listen on {}: {error}", options.listen));
        let listener = TcpListener::bind(&options.listen).await.map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;
        let service = Service::open(&options.work.database, Missing::Create, auditor).await?;
        let app = http::App::new(Arc::clone(&service), options).await?;
        service.stop_on_signal()?;
        log(format!("listening on http://{address}"));
        tokio::join!(http::listen(listener, app), worker::run(&service, &options.work));
        service.close().await;
        Ok(())
    })
}

/// Audits queued uploads until the process is asked to stop.
pub fn work(options: &WorkOptions, auditor: Arc<dyn Auditor>) -> Result<(), Error> {
    if options.jobs == 0 {
        return Err(Error::new("a worker needs at least one job at a time"));
    }
    block_on(async {
        let service = Service::open(&options.database, Missing::Refuse, auditor).await?;
        service.stop_on_signal()?;
        log(format!("waiting for uploads, to audit {} at a time", options.jobs));
        worker::run(&service, options).await;
        service.close().await;
        Ok(())
    })
}

pub(crate) fn block_on<T>(future: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Runtime::new().map_err(Error::new)?;
    let result = runtime.block_on(future);
    // An audit that outlasted the grace period is queued again, so it need not be waited for.
    runtime.shutdown_background();
    result
}

#[cfg(unix)]
fn signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn signal() -> std::io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}

/// Random bytes from the system, in hex.
pub(crate) fn random_hex<const BYTES: usize>() -> Result<String> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(|error| Error::new(format!("the system gave no random bytes: {error}")))?;
    Ok(hex::encode(bytes))
}
