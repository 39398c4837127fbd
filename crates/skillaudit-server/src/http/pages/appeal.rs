//! An owner's appeals against one version's standing.

use askama::Template;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;

use super::{Draft, desk, view};
use crate::http::access::Caller;
use crate::http::params::Params;
use crate::http::{Answer, App, Shared, body};
use crate::names::SkillName;
use crate::store::{Appeal, Release};
use crate::typed::Words;

#[derive(Template)]
#[template(path = "appeal.html")]
struct AppealPage<'a> {
    release: &'a Release,
    appeals: &'a [Appeal],
    /// Why it cannot be appealed now.
    obstacle: Option<String>,
    draft: &'a Draft,
}

#[derive(Deserialize)]
struct Posted {
    text: String,
}

async fn render(app: &App, caller: &Caller, release: &Release, draft: &Draft) -> Answer {
    let appeals = app.store().appeals_against(release.id).await?;
    let body = AppealPage { release, obstacle: Appeal::obstacle(release, &appeals), appeals: &appeals, draft };
    Ok((draft.status(), desk::page(caller, &format!("Appeal for {}", release.label()), &body)).into_response())
}

pub(super) async fn show(State(app): Shared, caller: Caller, name: SkillName, params: Params) -> Answer {
    caller.publisher_of(&name.owner)?;
    render(&app, &caller, &app.version(&name, params.version("version").as_deref()).await?, &Draft::default()).await
}

pub(super) async fn post(
    State(app): Shared,
    caller: Caller,
    name: SkillName,
    params: Params,
    request: Request,
) -> Answer {
    let (actor, Posted { text }) = (caller.publisher_of(&name.owner)?, body::form(request).await?);
    let release = app.version(&name, params.version("version").as_deref()).await?;
    match async { app.store().appeal(actor, release.id, &Words::of("the appeal", &text)?).await }.await {
        Ok(_) => Ok(Redirect::to(&view::address(&release, "appeal", "version")).into_response()),
        Err(error) => render(&app, &caller, &release, &Draft::refused(error.into(), text)).await,
    }
}
