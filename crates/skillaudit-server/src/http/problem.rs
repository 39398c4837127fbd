//! Refusals and failures: JSON for a program, a page for a person.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::{Extension, Json};
use schemars::JsonSchema;
use serde::Serialize;

use super::pages;
use crate::error::{Error, Refusal, log};

pub(super) type Answer<T = Response> = Result<T, Problem>;

/// Why a request was not carried out.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Problem {
    #[serde(skip)]
    pub(super) status: StatusCode,
    /// The cause, in a sentence.
    pub(super) error: String,
    /// The form's field that it is about.
    #[serde(skip)]
    pub(super) field: Option<&'static str>,
}

impl Problem {
    pub(super) fn new(status: StatusCode, error: impl Into<String>) -> Self {
        Self { status, error: error.into(), field: None }
    }

    pub(super) fn about(self, field: &'static str) -> Self {
        Self { field: self.field.or(Some(field)), ..self }
    }

    pub(super) fn bad_request(error: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, error)
    }

    pub(super) fn not_found(error: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, error)
    }
}

/// The cause of a failure goes to the log alone, since it may describe the database.
impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let status = match error.refusal {
            Some(Refusal::Invalid) => StatusCode::BAD_REQUEST,
            Some(Refusal::Missing) => StatusCode::NOT_FOUND,
            Some(Refusal::Conflict) => StatusCode::CONFLICT,
            None => {
                log(format!("a request failed: {error}"));
                return Self::new(StatusCode::SERVICE_UNAVAILABLE, "the database is not available; try again shortly");
            }
        };
        Self::new(status, error.to_string())
    }
}

/// Has no body until [`explain`] gives it one.
impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, Extension(self)).into_response()
    }
}

/// Gives every failure, the router's own included, a body and the headers that its status calls for.
pub(super) fn explain(response: Response, for_program: bool) -> Response {
    let status = response.status();
    if !status.is_client_error() && !status.is_server_error() {
        return response;
    }
    let (mut head, body) = response.into_parts();
    let problem = head.extensions.remove::<Problem>().unwrap_or_else(|| match status {
        StatusCode::METHOD_NOT_ALLOWED => Problem::new(status, "this address does not take that method"),
        _ => Problem::not_found("there is nothing at this address"),
    });
    let is_page = head.headers.get(header::CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"text/html"));
    let (status, body) = match (is_page, for_program) {
        // A form that is shown again says itself what was wrong.
        (true, _) => (status, Html(body).into_response()),
        (false, true) => (problem.status, Json(&problem).into_response()),
        (false, false) => (problem.status, pages::problem(&problem)),
    };
    let mut response = (status, body).into_response();
    let headers = response.headers_mut();
    for name in [header::ALLOW, header::WWW_AUTHENTICATE] {
        headers.extend(head.headers.remove(&name).map(|value| (name, value)));
    }
    if matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE) {
        headers.insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
    }
    if status == StatusCode::UNAUTHORIZED {
        headers.entry(header::WWW_AUTHENTICATE).or_insert(HeaderValue::from_static("Bearer"));
    }
    response
}
