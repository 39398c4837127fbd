//! The one HTTP client: bounded in size, time and retries, and careful with secrets.

mod request;
mod response;
mod route;

use std::io::Read;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use ureq::tls::{PemItem, RootCerts, TlsConfig};
use url::Url;

pub use request::Request;
pub use response::Response;
pub(crate) use route::is_loopback;

pub use crate::address::without_secrets;

const MAX_REDIRECTS: usize = 5;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
/// A refusal is only read to be quoted, so more than this is cut off.
const MAX_REFUSAL_BYTES: u64 = 64 << 10;

/// Why a call gave no usable reply. No variant holds a secret.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The address, a redirect or the proxy settings cannot be used.
    #[error("{0}")]
    Address(String),
    #[error("cannot reach {host}: {cause}")]
    Unreachable { host: String, cause: String },
    #[error("{host} did not finish answering within {limit:?}")]
    TimedOut { host: String, limit: Duration },
    #[error("the reply from {host} is larger than the limit of {}", size(*limit))]
    TooLarge { host: String, limit: u64 },
    #[error("{host} answered {status}: {explanation}")]
    Status { host: String, status: u16, explanation: String },
    #[error("the reply from {host} is malformed: {cause}")]
    Malformed { host: String, cause: String },
}

/// Says why [`Client::send`] would refuse this address, without calling it.
#[doc(hidden)]
pub fn check_address(url: &str) -> Result<(), Error> {
    route::parse(url, false).map(drop)
}

/// A count of bytes as people say it.
pub(crate) fn size(bytes: u64) -> String {
    match bytes {
        0x10_0000.. => format!("{} MiB", bytes >> 20),
        0x400.. => format!("{} KiB", bytes >> 10),
        _ => format!("{bytes} bytes"),
    }
}

/// A blocking client. Clones share their connections; nothing is set up before the first call.
#[derive(Clone, Debug, Default)]
pub struct Client {
    agent: Arc<OnceLock<Result<ureq::Agent, String>>>,
}

/// A failed attempt, and whether another could go better.
struct Failure {
    error: Error,
    transient: bool,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, transient: false }
    }
}

impl Client {
    pub fn new() -> Self {
        Self::default()
    }

    /// Sends a request, following redirects and retrying within its limits. A reply of any status is `Ok`.
    pub fn send(&self, request: &Request) -> Result<Response, Error> {
        let url = route::parse(&request.url, request.allow_plain_http)?;
        let deadline = Instant::now() + request.timeout.min(Duration::from_secs(86_400));
        let mut attempt = 0;
        loop {
            let result = self.follow(request, &url, deadline);
            let backoff = FIRST_BACKOFF * (1 << attempt.min(5));
            let wait = match &result {
                Ok(response) if !response.is_success() && (request.retry_when)(response) => {
                    Some(response.retry_after().unwrap_or(backoff))
                }
                Err(failure) if failure.transient => Some(backoff),
                _ => None,
            };
            match wait {
                Some(wait) if attempt < request.retries && wait < left(deadline) => std::thread::sleep(wait),
                _ => return result.map_err(|failure| failure.error),
            }
            attempt += 1;
        }
    }

    fn follow(&self, request: &Request, first: &Url, deadline: Instant) -> Result<Response, Failure> {
        let mut url = first.clone();
        let mut body = request.body.as_deref();
        for _ in 0..=MAX_REDIRECTS {
            let response = self.exchange(request, &url, body, url.origin() == first.origin(), deadline)?;
            let (301..=303 | 307 | 308, Some(location)) = (response.status, response.header("location")) else {
                return Ok(response);
            };
            body = body.filter(|_| response.status != 303);
            url = route::redirect(&url, location, body.is_some())?;
        }
        Err(Error::Address(format!("{} redirects more than {MAX_REDIRECTS} times", route::host(first))).into())
    }

    fn exchange(
        &self,
        request: &Request,
        url: &Url,
        body: Option<&[u8]>,
        at_home: bool,
        deadline: Instant,
    ) -> Result<Response, Failure> {
        let fail = |error| failure(error, request, url);
        let mut head = ureq::http::Request::builder().method(if body.is_some() { "POST" } else { "GET" });
        head = head.uri(&url[..url::Position::AfterQuery]);
        for header in request.headers.iter().filter(|header| at_home || !header.secret) {
            head = head.header(&header.name, &header.value);
        }
        let reply = match body {
            Some(body) => self.run(head.body(body), url, deadline)?,
            None => self.run(head.body(()), url, deadline)?,
        };
        let (head, body) = reply.map_err(fail)?.into_parts();

        let succeeded = head.status.is_success();
        let too_large = || Error::TooLarge { host: route::host(url), limit: request.max_bytes };
        if succeeded && body.content_length().is_some_and(|length| length > request.max_bytes) {
            return Err(too_large().into());
        }
        let limit = if succeeded { request.max_bytes.saturating_add(1) } else { MAX_REFUSAL_BYTES };
        let mut bytes = Vec::new();
        body.into_reader().take(limit).read_to_end(&mut bytes).map_err(|error| fail(error.into()))?;
        if !succeeded {
            // Services like to quote the key that they refuse.
            bytes = request.scrub(&String::from_utf8_lossy(&bytes)).into_bytes();
        } else if bytes.len() as u64 > request.max_bytes {
            return Err(too_large().into());
        }
        Ok(Response { status: head.status.as_u16(), body: bytes, headers: head.headers, host: route::host(url) })
    }

    fn run(
        &self,
        request: Result<ureq::http::Request<impl ureq::AsSendBody>, ureq::http::Error>,
        url: &Url,
        deadline: Instant,
    ) -> Result<Result<ureq::http::Response<ureq::Body>, ureq::Error>, Error> {
        let agent = self.agent.get_or_init(new_agent).as_ref().map_err(|cause| Error::Address(cause.clone()))?;
        let request = request.map_err(|_| {
            Error::Address(format!("a key or header for {} has characters that HTTP forbids", route::host(url)))
        })?;
        let proxy = route::proxy(url, &|name| std::env::var(name).ok())?;
        let time = left(deadline).max(Duration::from_millis(1));
        Ok(agent.run(agent.configure_request(request).proxy(proxy).timeout_global(Some(time)).build()))
    }
}

fn left(deadline: Instant) -> Duration {
    deadline.saturating_duration_since(Instant::now())
}

fn new_agent() -> Result<ureq::Agent, String> {
    // Deprecated only for lacking post-quantum key exchange; the other provider is a far heavier C build.
    #[allow(deprecated)]
    let provider = rustls::crypto::ring::default_provider();
    let tls =
        TlsConfig::builder().unversioned_rustls_crypto_provider(Arc::new(provider)).root_certs(root_certificates()?);
    let config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("skillaudit/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .max_redirects(0)
        .proxy(None)
        .timeout_connect(Some(CONNECT_TIMEOUT));
    Ok(config.build().new_agent())
}

fn root_certificates() -> Result<RootCerts, String> {
    let Some(path) = std::env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty()) else {
        return Ok(RootCerts::WebPki);
    };
    let pem = std::fs::read(&path).map_err(|error| format!("cannot read SSL_CERT_FILE {}: {error}", path.display()))?;
    let certificates: Vec<_> = ureq::tls::parse_pem(&pem)
        .filter_map(|item| match item {
            Ok(PemItem::Certificate(certificate)) => Some(certificate),
            _ => None,
        })
        .collect();
    if certificates.is_empty() {
        return Err(format!("SSL_CERT_FILE {} holds no PEM certificate", path.display()));
    }
    Ok(RootCerts::new_with_certs(&certificates))
}

fn failure(error: ureq::Error, request: &Request, url: &Url) -> Failure {
    use std::io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};

    let host = route::host(url);
    let (cause, transient) = match error {
        ureq::Error::Timeout(ureq::Timeout::Connect) => (format!("no connection within {CONNECT_TIMEOUT:?}"), false),
        ureq::Error::Timeout(_) => return Error::TimedOut { host, limit: request.timeout }.into(),
        ureq::Error::Io(error) => {
            let dropped = matches!(error.kind(), BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof);
            (error.to_string(), dropped)
        }
        // Its text would repeat the whole address, query included.
        ureq::Error::BadUri(_) => ("the address is malformed".to_owned(), false),
        other => (other.to_string(), false),
    };
    let cause = skillaudit_model::printable(&request.scrub(&cause)).into_owned();
    Failure { error: Error::Unreachable { host, cause }, transient }
}
