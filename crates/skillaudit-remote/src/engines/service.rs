//! A web API that an engine calls.

use std::time::Duration;

use serde_json::Value;
use url::Url;

use super::health::Health;
use super::{Failure, Key};
use crate::http::{self, Client, Request, Response};

pub(super) struct Service {
    base: String,
    client: Client,
    timeout: Duration,
    key: Option<(Auth, Key)>,
    health: Health,
}

#[derive(Clone, Copy)]
pub(super) enum Auth {
    Bearer,
    Header(&'static str),
}

impl From<http::Error> for Failure {
    fn from(error: http::Error) -> Self {
        Self::new(error.to_string())
    }
}

impl Service {
    pub(super) fn new(base: &str, timeout: Duration) -> Result<Self, Failure> {
        // The address goes into reports, so it must not hold a key, and a wrong one is not repeated.
        let url = Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| Failure::new("its address is not an http:// or https:// URL"))?;
        if !url.username().is_empty() || url.password().is_some() || url.query().or(url.fragment()).is_some() {
            return Err(Failure::new("its address has a user name, password or query; keys go in the environment"));
        }
        let base = url.as_str().trim_end_matches('/').to_owned();
        Ok(Self { base, client: Client::new(), timeout, key: None, health: Health::default() })
    }

    pub(super) fn with_key(self, auth: Auth, key: Option<Key>) -> Self {
        Self { key: key.map(|key| (auth, key)), ..self }
    }

    pub(super) fn has_key(&self) -> bool {
        self.key.is_some()
    }

    pub(super) fn base(&self) -> &str {
        &self.base
    }

    pub(super) fn url(&self, path: &str) -> String {
        format!("{}/{path}", self.base)
    }

    pub(super) fn get(&self, path: &str) -> Result<Response, Failure> {
        Ok(self.send(Request::get(self.url(path)))?.success()?)
    }

    pub(super) fn post(&self, path: &str, body: &Value) -> Result<Response, Failure> {
        Ok(self.send(Request::post_json(self.url(path), body))?.success()?)
    }

    /// A reply of any status is `Ok`.
    pub(super) fn send(&self, request: Request) -> Result<Response, Failure> {
        self.check_health()?;
        let mut request = request.timeout(self.timeout).allow_plain_http();
        match &self.key {
            Some((Auth::Bearer, key)) => request = request.bearer(key.expose()),
            Some((Auth::Header(name), key)) => request = request.secret_header(name, key.expose()),
            None => {}
        }
        let mut result = self.client.send(&request).map_err(Failure::from);
        if let (Ok(response), Some((_, key))) = (&mut result, &self.key) {
            response.body = key.strike_from(&String::from_utf8_lossy(&response.body)).into_bytes();
        }
        let fault = match &result {
            Ok(response) if matches!(response.status, 401 | 403 | 429 | 500..) => {
                response.clone().success().err().map(Failure::from)
            }
            Ok(_) => None,
            Err(failure) => Some(failure.clone()),
        };
        self.health.record(fault);
        result
    }

    pub(super) fn check_health(&self) -> Result<(), Failure> {
        self.health.check()
    }
}
