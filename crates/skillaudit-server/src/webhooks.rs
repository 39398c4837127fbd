//! Sends entries of the log to the operator's addresses, signed as the Standard Webhooks specification has it.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use skillaudit_model::printable;
use skillaudit_remote::http::{self, Client, Request};

use crate::error::{Error, Result, log};
use crate::service::random_hex;
use crate::store::{Delivery, Store};

const SECRET_PREFIX: &str = "whsec_";
const TIMEOUT: Duration = Duration::from_secs(10);
/// The seconds before each further attempt.
const RETRIES: [u64; 7] = [2, 10, 60, 300, 1800, 7200, 21_600];

pub(crate) fn new_secret() -> Result<String> {
    Ok(format!("{SECRET_PREFIX}{}", STANDARD.encode(random_hex::<24>()?)))
}

/// Makes one attempt.
pub(crate) async fn deliver(store: &Store, client: &Client, id: i64) -> Result<()> {
    let Some(delivery) = store.delivery(id).await? else { return Ok(()) };
    let (request, client) = (request(&delivery)?, client.clone());
    let error = match tokio::task::spawn_blocking(move || client.send(&request)).await.map_err(Error::new)? {
        Ok(response) if response.is_success() => None,
        Ok(response) => Some(format!("it answered {}", response.status)),
        // Only a success has its size checked.
        Err(http::Error::TooLarge { .. }) => None,
        Err(error) => Some(printable(&error.to_string()).into_owned()),
    };
    let retry = RETRIES.get(delivery.attempts as usize).filter(|_| error.is_some()).copied().map(Duration::from_secs);
    if let (Some(error), None) = (&error, retry) {
        log(format!("entry {} of the log was given up for webhook {}: {error}", delivery.event.id, delivery.webhook));
    }
    store.attempted(&delivery, error.as_deref(), retry).await
}

fn request(delivery: &Delivery) -> Result<Request> {
    let body = serde_json::to_string(&delivery.event).map_err(Error::new)?;
    let (id, time) = (format!("log_{}", delivery.event.id), jiff::Timestamp::now().as_second().to_string());
    let signature = sign(&delivery.secret, &format!("{id}.{time}.{body}"))?;
    let request = Request::post(&delivery.url, "application/json", body.into_bytes());
    let request = request.header("webhook-id", &id).header("webhook-timestamp", &time);
    Ok(request.secret_header("webhook-signature", &signature).timeout(TIMEOUT).retries(0).max_bytes(64 << 10))
}

fn sign(secret: &str, message: &str) -> Result<String> {
    let key = STANDARD.decode(secret.trim_start_matches(SECRET_PREFIX)).map_err(Error::new)?;
    let mac = Hmac::<Sha256>::new_from_slice(&key).map_err(Error::new)?.chain_update(message);
    Ok(format!("v1,{}", STANDARD.encode(mac.finalize().into_bytes())))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use axum::http::StatusCode;

    use super::*;
    use crate::db::{Db, Missing};

    #[tokio::test]
    async fn an_address_that_keeps_failing_is_given_up_after_eight_attempts() {
        let (listener, asked) =
            (tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::new(AtomicUsize::new(0)));
        let (url, count) = (format!("http://{}/", listener.local_addr().unwrap()), Arc::clone(&asked));
        let refuse = move || {
            count.fetch_add(1, SeqCst);
            std::future::ready(StatusCode::SERVICE_UNAVAILABLE)
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(refuse)).into_future());
        let folder = tempfile::tempdir().unwrap();
        let store = Store { db: Db::open(folder.path().join("db").to_str().unwrap(), Missing::Create).await.unwrap() };
        store.add_webhook("test", &url, &new_secret().unwrap(), &[]).await.unwrap();
        for _ in 0..12 {
            deliver(&store, &Client::new(), 1).await.unwrap();
        }
        let webhook = store.webhooks().await.unwrap().remove(0);
        assert_eq!((asked.load(SeqCst), webhook.sent, webhook.waiting, webhook.given_up), (8, 0, 0, 1));
        assert_eq!(webhook.last_error.as_deref(), Some("it answered 503"));
    }
}
