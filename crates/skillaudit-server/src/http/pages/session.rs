//! Signing in and out with a token.

use askama::Template;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;

use super::{Draft, page, view};
use crate::http::access::{self, Caller, SESSION_COOKIE};
use crate::http::params::Params;
use crate::http::{Answer, Shared, body};
use crate::store::hash_token;

#[derive(Template)]
#[template(path = "sign-in.html")]
struct SignIn<'a> {
    next: &'a str,
    draft: &'a Draft,
}

#[derive(Deserialize)]
struct Posted {
    token: String,
    #[serde(default)]
    next: String,
}

pub(super) async fn signed_in_only(caller: Caller, request: Request, next: Next) -> Response {
    if caller.token.is_some() {
        return next.run(request).await;
    }
    let back = request.uri().path_and_query().filter(|_| request.method().is_safe()).map_or("", |it| it.as_str());
    Redirect::to(&format!("/sign-in?{}", Params::default().with("next", back))).into_response()
}

pub(super) async fn form(params: Params) -> Response {
    page("Sign in", &SignIn { next: params.text("next"), draft: &Draft::default() })
}

pub(super) async fn sign_in(State(app): Shared, request: Request) -> Answer {
    // The service sits behind its TLS proxy, so only the browser knows the scheme.
    let is_https = request.headers().get(header::ORIGIN).is_some_and(|it| it.as_bytes().starts_with(b"https:"));
    let Posted { token, next } = body::form(request).await?;
    let hash = hash_token(&token);
    let caller = app.holder(&hash).await?;
    if let Err(problem) = caller.named() {
        let draft = Draft::refused(problem, String::new());
        return Ok((draft.status(), page("Sign in", &SignIn { next: &next, draft: &draft })).into_response());
    }
    let (secret, secure) = (app.store().begin_session(&hash).await?, if is_https { "; Secure" } else { "" });
    let cookie = format!("{SESSION_COOKIE}={secret}; Path=/; HttpOnly; SameSite=Lax{secure}");
    Ok(([(header::SET_COOKIE, cookie)], Redirect::to(if is_own_path(&next) { &next } else { "/desk" })).into_response())
}

pub(super) async fn sign_out(State(app): Shared, headers: HeaderMap) -> Answer {
    if let Some(secret) = access::session(&headers) {
        app.store().end_session(secret).await?;
    }
    Ok(([(header::SET_COOKIE, format!("{SESSION_COOKIE}=; Path=/; Max-Age=0"))], Redirect::to("/sign-in"))
        .into_response())
}

/// Browsers read `//host` and `/\host` as another site, and drop tabs and line ends first.
fn is_own_path(path: &str) -> bool {
    path.starts_with('/')
        && !path.starts_with("//")
        && path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\')
}
