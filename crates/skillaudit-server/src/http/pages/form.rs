//! The form that submits a skill.

use askama::Template;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Redirect, Response};

use super::{page, view};
use crate::http::access::Caller;
use crate::http::params::Params;
use crate::http::upload::Sender;
use crate::http::{Answer, App, Problem, Shared};
use crate::store::{Release, hash_token};

#[derive(Template)]
#[template(path = "form.html")]
struct Form<'a> {
    params: &'a Params,
    /// The token that is signed in, if it may submit.
    signed_in: Option<&'a str>,
    problem: Option<&'a Problem>,
    max_size: String,
}

impl Form<'_> {
    /// The cause of the refusal, if it belongs beside this field. One that names none goes with the file.
    fn cause(&self, field: &str) -> Option<&str> {
        self.problem.filter(|it| it.field.unwrap_or("archive") == field).map(|it| it.error.as_str())
    }
}

fn render(app: &App, caller: &Caller, params: &Params, problem: Option<&Problem>) -> Response {
    let max_size = match app.intake.max_bytes {
        bytes if bytes >= 1 << 20 => format!("{} MiB", bytes >> 20),
        bytes => format!("{bytes} bytes"),
    };
    let signed_in = caller.publisher().ok().map(|token| token.name.as_str());
    page("Submit a skill", &Form { params, signed_in, problem, max_size })
}

pub(super) async fn show(State(app): Shared, caller: Caller, params: Params) -> Response {
    render(&app, &caller, &params, None)
}

pub(super) async fn post(State(app): Shared, caller: Caller, request: Request) -> Answer {
    let (mut fields, request) = app.intake.leading_fields(request).await?;
    Ok(match submit(&app, &caller, &mut fields, request).await {
        Ok(release) => Redirect::to(&view::audit_page(&release)).into_response(),
        Err(problem) => (problem.status, render(&app, &caller, &fields, Some(&problem))).into_response(),
    })
}

async fn submit(app: &App, caller: &Caller, fields: &mut Params, request: Request) -> Answer<Release> {
    let sender = match publisher(app, caller, fields).await {
        Ok(_) => Sender::Trusted,
        Err(problem) if fields.get("token").is_some() => return Err(problem),
        Err(_) => Sender::Unchecked,
    };
    let upload = app.intake.receive(request, Params::default(), sender).await?;
    fields.clone_from(&upload.params);
    Ok(app.accept(&publisher(app, caller, fields).await?, upload).await?.0)
}

/// The holder of the form's token, or else whoever is signed in.
async fn publisher(app: &App, caller: &Caller, fields: &Params) -> Answer<Caller> {
    let caller = match fields.get("token") {
        None if caller.token.is_some() => caller.clone(),
        token => app.holder(&hash_token(token.unwrap_or_default())).await?,
    };
    caller.publisher()?;
    Ok(caller)
}
