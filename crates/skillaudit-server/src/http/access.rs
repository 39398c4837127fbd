//! Who may read and who may write.
//!
//! There are no cookies, and the one credential that a browser sends by itself (Basic) never allows writing.

use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::{Answer, Problem, Shared};
use crate::ServeOptions;
use crate::error::{Error, Result, log};
use crate::service::random_hex;
use crate::store::Store;

const SHORT_TOKEN: usize = 16;

/// Holds only the tokens' hashes.
pub(super) struct Access {
    write: String,
    read: Option<String>,
    private: bool,
}

impl Access {
    pub(super) async fn new(store: &Store, options: &ServeOptions) -> Result<Self> {
        let read = options.read_token.as_deref().map(chosen).transpose()?;
        let write = match &options.token {
            Some(token) => chosen(token)?,
            None => stored(store, options.new_token).await?,
        };
        Ok(Self { write, private: options.private || read.is_some(), read })
    }

    pub(super) fn is_private(&self) -> bool {
        self.private
    }

    pub(super) fn check_writer(&self, token: Option<&str>) -> Answer<()> {
        match token {
            Some(token) if matches(token, &self.write) => Ok(()),
            Some(_) => Err(Problem::new(StatusCode::UNAUTHORIZED, "the token is wrong, or does not allow writing")),
            None => Err(Problem::new(StatusCode::UNAUTHORIZED, "writing needs a token: send `Authorization: Bearer`")),
        }
    }

    fn allows_reader(&self, headers: &HeaderMap) -> bool {
        let token = bearer(headers).map(str::to_owned).or_else(|| basic_password(headers));
        token.is_some_and(|token| self.read.iter().chain([&self.write]).any(|hash| matches(&token, hash)))
    }
}

pub(super) async fn guard_reading(State(app): Shared, request: Request, next: Next) -> Response {
    if !app.access.private || app.access.allows_reader(request.headers()) {
        return next.run(request).await;
    }
    let message = "this service is private: send a token as `Authorization: Bearer`, or as the password in a browser";
    let challenge = [(header::WWW_AUTHENTICATE, r#"Basic realm="skillaudit", Bearer realm="skillaudit""#)];
    (challenge, Problem::new(StatusCode::UNAUTHORIZED, message)).into_response()
}

/// Refuses what a browser sends from another site's page. A request with neither header is not a browser's.
pub(super) fn check_same_origin(headers: &HeaderMap) -> Answer<()> {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let same = match (text("sec-fetch-site"), text("origin")) {
        (Some(site), _) => matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => origin.split_once("://").is_some_and(|(_, host)| Some(host) == text("host")),
        (None, None) => true,
    };
    if same { Ok(()) } else { Err(Problem::new(StatusCode::FORBIDDEN, "this form cannot be posted from another site")) }
}

pub(super) fn bearer(headers: &HeaderMap) -> Option<&str> {
    credentials(headers, "bearer")
}

fn basic_password(headers: &HeaderMap) -> Option<String> {
    let pair = String::from_utf8(STANDARD.decode(credentials(headers, "basic")?).ok()?).ok()?;
    Some(pair.split_once(':')?.1.to_owned())
}

fn credentials<'a>(headers: &'a HeaderMap, scheme: &str) -> Option<&'a str> {
    let (sent, credentials) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    sent.eq_ignore_ascii_case(scheme).then_some(credentials.trim())
}

fn hash(token: &str) -> String {
    hex::encode(Sha256::digest(token.trim()))
}

fn matches(token: &str, expected_hash: &str) -> bool {
    hash(token).as_bytes().ct_eq(expected_hash.as_bytes()).into()
}

fn chosen(token: &str) -> Result<String> {
    let token = token.trim();
    if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Error::new("a token must be one word of printable ASCII, and not empty"));
    }
    if token.len() < SHORT_TOKEN {
        log(format!("a token of under {SHORT_TOKEN} characters can be guessed; choose a longer one"));
    }
    Ok(hash(token))
}

async fn stored(store: &Store, replace: bool) -> Result<String> {
    let token = format!("ska_{}", random_hex::<24>()?);
    let kept = store.offer_token_hash(&hash(&token), replace).await?;
    if matches(&token, &kept) {
        log(format!("made a token for writing, shown only this once: {token}"));
    } else {
        log("writing needs the token made at the first start; --new-token replaces it");
    }
    Ok(kept)
}
