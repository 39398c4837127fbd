//! Accepts connections. `axum::serve` would bound neither their number nor how long a silent client keeps one.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use futures_util::{StreamExt, stream};
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};

use super::App;
use super::seats::{Seat, Seats};
use crate::error::log;
use crate::service::GRACE;

/// Under the usual limit of 1,024 open files.
const MAX_CONNECTIONS: u32 = 768;
const MAX_HEAD_BYTES: usize = 64 << 10;
const MAX_SILENCE: Duration = Duration::from_secs(15);
const MAX_LIFE: Duration = Duration::from_secs(300);
const LINGER: Duration = Duration::from_secs(5);

/// Serves until the process is asked to stop, then lets the requests under way end.
pub(crate) async fn listen(listener: TcpListener, app: Arc<App>) {
    let (router, seats) = (super::router(&app), Seats::new(MAX_CONNECTIONS));
    let accept = async {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => {
                    let Some(seat) = seats.take().await else { return };
                    let (app, router) = (Arc::clone(&app), router.clone());
                    tokio::spawn(async move {
                        tokio::select! {
                            () = converse(stream, &app, router, &seat) => {}
                            () = seat.wanted() => {}
                        }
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
    let _ = timeout(GRACE, seats.all_free()).await;
}

async fn converse(mut stream: TcpStream, app: &App, router: Router, seat: &Arc<Seat>) {
    let _ = stream.set_nodelay(true);
    let router = TowerToHyperService::new(router);
    let service = service_fn(|request: Request<Incoming>| {
        seat.set_idle(false);
        let (answer, seat) = (router.call(request.map(|body| watched(body, seat))), Arc::clone(seat));
        async move {
            let response = answer.await;
            seat.set_idle(true);
            response
        }
    });
    {
        let mut builder = http1::Builder::new();
        builder.timer(TokioTimer::new()).max_buf_size(MAX_HEAD_BYTES);
        builder.header_read_timeout(app.request_timeout.min(MAX_SILENCE));
        let mut connection = pin!(builder.serve_connection(TokioIo::new(&mut stream), service));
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

/// A body that marks its connection idle whenever it is waited for.
fn watched(body: Incoming, seat: &Arc<Seat>) -> Body {
    let (mut chunks, seat) = (Body::new(body).into_data_stream(), Arc::clone(seat));
    Body::from_stream(stream::poll_fn(move |context| {
        let chunk = chunks.poll_next_unpin(context);
        seat.set_idle(chunk.is_pending());
        chunk
    }))
}
