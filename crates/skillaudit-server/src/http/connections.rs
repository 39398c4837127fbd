//! Accepts connections. `axum::serve` would bound neither their number nor how long a silent client keeps one.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use super::App;
use crate::error::log;
use crate::service::GRACE;

/// Under the usual limit of 1,024 open files. Further clients wait in the system's backlog.
const MAX_CONNECTIONS: u32 = 768;
const MAX_HEAD_BYTES: usize = 64 << 10;
const MAX_SILENCE: Duration = Duration::from_secs(15);
const MAX_LIFE: Duration = Duration::from_secs(300);
const LINGER: Duration = Duration::from_secs(5);

/// Serves until the process is asked to stop, then lets the requests under way end.
pub(crate) async fn listen(listener: TcpListener, app: Arc<App>) {
    let (router, slots) = (super::router(&app), Arc::new(Semaphore::new(MAX_CONNECTIONS as usize)));
    let accept = async {
        while let Ok(slot) = Arc::clone(&slots).acquire_owned().await {
            match listener.accept().await {
                Ok((stream, _)) => {
                    let (app, router) = (Arc::clone(&app), router.clone());
                    tokio::spawn(async move {
                        converse(stream, &app, router).await;
                        drop(slot);
                    });
                }
                Err(error) => {
                    log(format!("a connection was not accepted: {error}"));
                    sleep(Duration::from_secs(1)).await;
                }
            }
        }
    };
    tokio::select! {
        () = accept => {}
        () = app.service.stopping() => {}
    }
    drop(listener);
    let _ = timeout(GRACE, slots.acquire_many(MAX_CONNECTIONS)).await;
}

async fn converse(mut stream: TcpStream, app: &App, router: Router) {
    let _ = stream.set_nodelay(true);
    {
        let mut builder = http1::Builder::new();
        builder.timer(TokioTimer::new()).max_buf_size(MAX_HEAD_BYTES);
        builder.header_read_timeout(app.request_timeout.min(MAX_SILENCE));
        let mut connection =
            pin!(builder.serve_connection(TokioIo::new(&mut stream), TowerToHyperService::new(router)));
        tokio::select! {
            _ = connection.as_mut() => {}
            _ = timeout(MAX_LIFE, app.service.stopping()) => {
                connection.as_mut().graceful_shutdown();
                let _ = timeout(app.request_timeout + MAX_SILENCE, connection).await;
                return;
            }
        }
    }
    // Closing while a refused upload still arrives would reset the connection before its sender read why.
    let _ = timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
}
