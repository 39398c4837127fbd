//! Who a caller is, and what it may do.
//!
//! The API acts only on a bearer token. Of what a browser sends by itself, a Basic password allows only reading, and a
//! session acts only through the pages, and only on what they posted themselves.

use axum::extract::{FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use subtle::ConstantTimeEq;

use super::{Answer, App, Problem, Shared, is_api};
use crate::ServeOptions;
use crate::error::{Error, Result, log};
use crate::service::random_hex;
use crate::store::{Role, Store, Token, hash_token as hash};

const SHORT_TOKEN: usize = 16;
pub(super) const SESSION_COOKIE: &str = "skillaudit_session";

/// The hashes of the tokens that the server was started with.
pub(super) struct Access {
    operator: String,
    reader: Option<String>,
    private: bool,
}

impl Access {
    pub(super) async fn new(store: &Store, options: &ServeOptions) -> Result<Self> {
        let reader = options.read_token.as_deref().map(chosen).transpose()?;
        let operator = match &options.token {
            Some(token) => chosen(token)?,
            None => stored(store, options.new_token).await?,
        };
        Ok(Self { operator, private: options.private || reader.is_some(), reader })
    }

    pub(super) fn is_private(&self) -> bool {
        self.private
    }
}

/// Whoever sent a request. Each check gives the name under which it acts.
#[derive(Clone, Default)]
pub(crate) struct Caller {
    pub(super) token: Option<Token>,
    /// Whether it sent a token at all.
    tried: bool,
    may_read: bool,
}

impl Caller {
    fn holding(&self, roles: &[Role], deed: &str) -> Answer<&Token> {
        let unknown = |message| Err(Problem::new(StatusCode::UNAUTHORIZED, message).about("token"));
        match &self.token {
            Some(token) if token.role == Role::Operator || roles.contains(&token.role) => Ok(token),
            Some(Token { role, .. }) => {
                let message = format!("a token with the role `{role}` does not allow {deed}");
                Err(Problem::new(StatusCode::FORBIDDEN, message).about("token"))
            }
            None if self.tried => unknown(format!("the token is wrong or revoked, or does not allow {deed}")),
            None => unknown(format!("{deed} needs a token: send `Authorization: Bearer`")),
        }
    }

    pub(super) fn named(&self) -> Answer<&Token> {
        self.holding(Role::ALL, "signing in")
    }

    pub(super) fn inspector(&self) -> Answer<&str> {
        Ok(&self.holding(&[Role::ReadOnly, Role::Moderator], "reading the desk")?.name)
    }

    pub(super) fn moderator(&self) -> Answer<&str> {
        Ok(&self.holding(&[Role::Moderator], "moderating")?.name)
    }

    pub(super) fn operator(&self) -> Answer<&str> {
        Ok(&self.holding(&[], "managing tokens")?.name)
    }

    pub(super) fn publisher(&self) -> Answer<&Token> {
        self.holding(&[Role::Owner, Role::Publisher], "writing")
    }

    pub(super) fn publisher_of(&self, owner: &str) -> Answer<&str> {
        let token = self.publisher()?;
        match token.owner.as_deref().filter(|own| *own != owner) {
            Some(own) => Err(Problem::new(StatusCode::FORBIDDEN, format!("this token acts for {own}, not {owner}"))),
            None => Ok(&token.name),
        }
    }

    /// An archive holds its secrets unmasked, so it is for moderators and its own owner.
    pub(super) fn downloader_of(&self, owner: &str) -> Answer<&str> {
        match self.holding(&[Role::Moderator, Role::Owner], "downloading")? {
            Token { role: Role::Owner, .. } => self.publisher_of(owner),
            token => Ok(&token.name),
        }
    }
}

impl<S: Sync> FromRequestParts<S> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
        Ok(parts.extensions.get().cloned().unwrap_or_default())
    }
}

impl App {
    /// The caller that has the token with this hash.
    pub(super) async fn holder(&self, hash: &str) -> Result<Caller> {
        let is = |known: &String| bool::from(hash.as_bytes().ct_eq(known.as_bytes()));
        let is_reader = self.access.reader.iter().any(is);
        let token = if is(&self.access.operator) { Some(Token::operator()) } else { self.store().token(hash).await? };
        Ok(Caller { may_read: is_reader || token.is_some(), tried: true, token })
    }

    async fn identify(&self, request: &Parts) -> Result<Caller> {
        let headers = &request.headers;
        if let Some(token) = credentials(headers, "bearer") {
            return self.holder(&hash(token)).await;
        }
        let mut caller = Caller::default();
        if let Some(secret) = session(headers)
            && let Some(hash) = self.store().session(secret).await?
        {
            caller = self.holder(&hash).await?;
            let is_own_post = request.method.is_safe() || is_same_origin(headers) == Some(true);
            caller.token.take_if(|_| is_api(request.uri.path()) || !is_own_post);
            caller.tried = false;
        }
        if let Some(password) = basic_password(headers).filter(|_| self.access.private && !caller.may_read) {
            caller.may_read = self.holder(&hash(&password)).await?.may_read;
        }
        Ok(caller)
    }
}

/// Finds out who is calling, and keeps strangers out of a private service.
pub(super) async fn guard(State(app): Shared, request: Request, next: Next) -> Answer {
    let (mut head, body) = request.into_parts();
    let caller = app.identify(&head).await?;
    if app.access.private && !caller.may_read {
        let message =
            "this service is private: send a token as `Authorization: Bearer`, or as the password in a browser";
        let challenge = [(header::WWW_AUTHENTICATE, r#"Basic realm="skillaudit", Bearer realm="skillaudit""#)];
        return Ok((challenge, Problem::new(StatusCode::UNAUTHORIZED, message)).into_response());
    }
    head.extensions.insert(caller);
    Ok(next.run(Request::from_parts(head, body)).await)
}

/// Refuses what a browser posts from another site's page.
pub(super) async fn own_site_only(request: Request, next: Next) -> Response {
    if !request.method().is_safe() && is_same_origin(request.headers()) == Some(false) {
        return Problem::new(StatusCode::FORBIDDEN, "this form cannot be posted from another site").into_response();
    }
    next.run(request).await
}

/// None for a request that is not a browser's.
fn is_same_origin(headers: &HeaderMap) -> Option<bool> {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    match text("sec-fetch-site") {
        Some(site) => Some(matches!(site, "same-origin" | "none")),
        None => Some(text("origin")?.split_once("://").is_some_and(|(_, host)| Some(host) == text("host"))),
    }
}

/// The secret in a browser's session cookie.
pub(super) fn session(headers: &HeaderMap) -> Option<&str> {
    // Another program's cookie on this host need not be ASCII.
    let cookies = headers.get_all(header::COOKIE).iter().flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
    cookies.flat_map(str::from_utf8).find_map(|cookie| cookie.trim().strip_prefix(SESSION_COOKIE)?.strip_prefix('='))
}

fn basic_password(headers: &HeaderMap) -> Option<String> {
    let pair = String::from_utf8(STANDARD.decode(credentials(headers, "basic")?).ok()?).ok()?;
    Some(pair.split_once(':')?.1.to_owned())
}

fn credentials<'a>(headers: &'a HeaderMap, scheme: &str) -> Option<&'a str> {
    let (sent, credentials) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    sent.eq_ignore_ascii_case(scheme).then_some(credentials.trim())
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
    if kept == hash(&token) {
        log(format!("made a token for writing, shown only this once: {token}"));
    } else {
        log("writing needs the token made at the first start; --new-token replaces it");
    }
    Ok(kept)
}
