use std::time::Duration;

use super::Response;

/// One call and its limits. It has no `Debug` form, since it holds keys.
#[derive(Clone)]
#[must_use]
pub struct Request {
    pub(super) url: String,
    pub(super) headers: Vec<Header>,
    pub(super) body: Option<Vec<u8>>,
    pub(super) timeout: Duration,
    pub(super) max_bytes: u64,
    pub(super) retries: u32,
    pub(super) retry_when: fn(&Response) -> bool,
    pub(super) allow_plain_http: bool,
}

#[derive(Clone)]
pub(super) struct Header {
    pub(super) name: String,
    pub(super) value: String,
    pub(super) secret: bool,
}

impl Request {
    pub fn get(url: impl Into<String>) -> Self {
        Self {
            url: url.into(),
            headers: Vec::new(),
            body: None,
            timeout: Duration::from_secs(60),
            max_bytes: 32 << 20,
            retries: 3,
            retry_when: Response::is_transient,
            allow_plain_http: false,
        }
    }

    /// The body only ever goes to the origin of `url`: a redirect elsewhere is an error.
    pub fn post(url: impl Into<String>, content_type: &str, body: Vec<u8>) -> Self {
        Self { body: Some(body), ..Self::get(url) }.header("content-type", content_type)
    }

    pub fn post_json(url: impl Into<String>, body: &serde_json::Value) -> Self {
        Self::post(url, "application/json", body.to_string().into_bytes())
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push(Header { name: name.to_owned(), value: value.to_owned(), secret: false });
        self
    }

    /// A header that is sent only to the request's own origin, and never shown in an error.
    pub fn secret_header(mut self, name: &str, value: &str) -> Self {
        // A key read from a file often ends in a line break.
        self.headers.push(Header { name: name.to_owned(), value: value.trim().to_owned(), secret: true });
        self
    }

    pub fn bearer(self, token: &str) -> Self {
        self.secret_header("authorization", &format!("Bearer {}", token.trim()))
    }

    /// The time for the whole call, with its redirects, retries and waits. The default is 60 s.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// The largest reply to accept. The default is 32 MiB.
    pub fn max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    /// How many further attempts to make. The default is 3.
    pub fn retries(self, retries: u32) -> Self {
        Self { retries, ..self }
    }

    /// Which refusals are worth another attempt. The default is [`Response::is_transient`].
    pub fn retry_when(self, retry_when: fn(&Response) -> bool) -> Self {
        Self { retry_when, ..self }
    }

    /// Accepts `http://` for any host, not only for this machine.
    pub fn allow_plain_http(self) -> Self {
        Self { allow_plain_http: true, ..self }
    }

    /// `text` without this request's secrets.
    pub(super) fn scrub(&self, text: &str) -> String {
        let secrets = self.headers.iter().filter(|header| header.secret);
        secrets
            .filter_map(|header| header.value.rsplit(' ').next())
            // A placeholder such as `x`, given to a local server, would garble every word.
            .filter(|secret| secret.len() >= 4)
            .fold(text.to_owned(), |text, secret| text.replace(secret, "[hidden]"))
    }
}
