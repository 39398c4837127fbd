//! The pages. They have no script, and wear the layout of the HTML report.

mod appeal;
mod audit;
mod cache;
mod desk;
mod form;
mod list;
mod session;
mod view;

use std::sync::Arc;

use askama::Template;
use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Router, middleware};
use skillaudit_report::html::{self, Frame};

pub(super) use self::audit::moderated_report;
pub(super) use self::cache::Cache;
use super::{App, Problem};

const NAV: &str = r#"<a href="/">Audits</a><a href="/submit">Submit a skill</a><a href="/desk">Desk</a><a href="/openapi.json">API</a>"#;
const HEAD: &str = r#"<link rel="stylesheet" href="/service.css"><link rel="alternate" type="application/atom+xml" href="/feed.atom">"#;

pub(super) fn routes() -> Router<Arc<App>> {
    desk::routes()
        .route("/{owner}/skills/{skill}/appeal", get(appeal::show).post(appeal::post))
        .route_layer(middleware::from_fn(session::signed_in_only))
        .route("/", get(list::list).layer(middleware::from_fn(never_restored)))
        .route("/submit", get(form::show).post(form::post))
        .route("/{owner}/skills/{skill}", get(audit::skill))
        .route("/{owner}/skills/{skill}/security-audit", get(audit::audit))
        .route("/{owner}/skills/{skill}/diff", get(audit::diff).layer(middleware::from_fn(never_restored)))
}

/// Those that even a private service shows to anyone.
pub(super) fn open_routes() -> Router<Arc<App>> {
    Router::new()
        .route("/sign-in", get(session::form).post(session::sign_in))
        .route("/sign-out", post(session::sign_out))
        .route("/service.css", get(stylesheet))
}

/// For a page that has a search form, so that Back does not bring it up with what was typed for the next search.
///
/// Without a script to reset the form, the browser must not keep the page. Chromium keeps even a `no-store` one until
/// a cookie changes, so each search sets one that lasts a second and is never read.
async fn never_restored(request: Request, next: Next) -> Response {
    let cookie = format!(
        "skillaudit_search={}; Path=/; Max-Age=1; HttpOnly; SameSite=Lax",
        jiff::Timestamp::now().as_millisecond()
    );
    let cookie = request.uri().query().map(|_| [(header::SET_COOKIE, cookie)]);
    ([(header::CACHE_CONTROL, "private, no-store")], cookie, next.run(request).await).into_response()
}

#[derive(Template)]
#[template(path = "problem.html")]
struct ProblemPage<'a> {
    title: &'a str,
    problem: &'a Problem,
}

/// Why a form was refused, and the text that was typed into it.
#[derive(Default)]
struct Draft {
    problem: Option<Problem>,
    text: String,
}

impl Draft {
    fn refused(problem: Problem, text: String) -> Self {
        Self { problem: Some(problem), text }
    }

    fn status(&self) -> StatusCode {
        self.problem.as_ref().map_or(StatusCode::OK, |problem| problem.status)
    }
}

async fn stylesheet() -> Response {
    ([(header::CONTENT_TYPE, "text/css; charset=utf-8")], include_str!("../../../templates/service.css"))
        .into_response()
}

pub(super) fn problem(problem: &Problem) -> Response {
    let title = problem.status.canonical_reason().unwrap_or("Failed");
    page(title, &ProblemPage { title, problem })
}

fn page(title: &str, body: &dyn std::fmt::Display) -> Response {
    Html(html::layout(title, &body.to_string(), &frame())).into_response()
}

fn frame() -> Frame {
    Frame { nav: NAV.to_owned(), head: HEAD.to_owned(), ..Frame::default() }
}
