//! The pages. They have no script, and wear the layout of the HTML report.

mod audit;
mod cache;
mod list;

use askama::Template;
use axum::extract::{Request, State};
use axum::http::header;
use axum::response::{Html, IntoResponse, Redirect, Response};
use skillaudit_model::printable;
use skillaudit_report::html::{self, Frame};

pub(super) use self::audit::{audit, diff, skill};
pub(super) use self::cache::Cache;
pub(super) use self::list::list;
use super::lookup::audit_page;
use super::params::Params;
use super::upload::Sender;
use super::{Answer, Problem, Shared, access};

/// The most characters of a skill's text that a list shows.
const EXCERPT: usize = 240;

#[derive(Template)]
#[template(path = "form.html")]
struct Form<'a> {
    params: &'a Params,
    max_size: String,
}

#[derive(Template)]
#[template(path = "problem.html")]
struct ProblemPage<'a> {
    title: &'a str,
    problem: &'a Problem,
}

pub(super) async fn form(State(app): Shared, params: Params) -> Response {
    let max_size = match app.intake.max_bytes {
        bytes if bytes >= 1 << 20 => format!("{} MiB", bytes >> 20),
        bytes => format!("{bytes} bytes"),
    };
    page("Submit a skill", &Form { params: &params, max_size })
}

pub(super) async fn submit(State(app): Shared, request: Request) -> Answer {
    access::check_same_origin(request.headers())?;
    let upload = app.intake.receive(request, Params::default(), Sender::Unchecked).await?;
    app.access.check_writer(Some(upload.params.text("token")))?;
    let (release, _) = app.accept(upload).await?;
    Ok(Redirect::to(&audit_page(&release)).into_response())
}

pub(super) async fn stylesheet() -> Response {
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
    Frame {
        nav: r#"<a href="/">Audits</a><a href="/submit">Submit a skill</a><a href="/openapi.json">API</a>"#.to_owned(),
        head: r#"<link rel="stylesheet" href="/service.css">"#.to_owned(),
        ..Frame::default()
    }
}

/// A skill's or a caller's text, short and with nothing invisible in it. The template escapes it.
fn shown(text: &str) -> String {
    match text.char_indices().nth(EXCERPT) {
        Some((end, _)) => format!("{}…", printable(&text[..end])),
        None => printable(text).into_owned(),
    }
}

/// The date of an RFC 3339 time.
fn day(time: &str) -> &str {
    time.split('T').next().unwrap_or_default()
}
