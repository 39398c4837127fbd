//! The blocked indicators, and the preview of one more.

use askama::Template;
use axum::extract::{Path, Request, State};
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;

use super::page;
use crate::http::access::Caller;
use crate::http::desk::Page;
use crate::http::pages::{Draft, view};
use crate::http::params::Params;
use crate::http::{Answer, App, Shared, body};
use crate::store::{Block, Filter, Reach, Release, Standing};
use crate::typed::Words;

const LISTED: usize = 30;

#[derive(Template)]
#[template(path = "desk/blocks.html")]
struct Blocks<'a> {
    params: &'a Params,
    may_act: bool,
    preview: Option<Preview>,
    page: Page<Block>,
    draft: &'a Draft,
}

struct Preview {
    reach: Reach,
    /// Those that now pass come first, since a block changes most for them.
    releases: Vec<Release>,
    block: Option<Block>,
}

#[derive(Deserialize)]
struct Posted {
    reason: String,
    versions: Option<i64>,
}

async fn preview(app: &App, typed: &str) -> Answer<Preview> {
    let (store, reach) = (app.store(), app.store().reach(typed).await?);
    let holders = |standing| Filter { indicator: typed.to_owned(), standing, ..Filter::default() };
    let mut releases = store.search(&holders(Some(Standing::Pass)), LISTED).await?;
    releases.extend(store.search(&holders(None), LISTED).await?.into_iter().filter(|it| it.standing != Standing::Pass));
    releases.truncate(LISTED);
    Ok(Preview { block: store.blocks_on(std::slice::from_ref(&reach.indicator)).await?.pop(), reach, releases })
}

async fn render(app: &App, caller: &Caller, params: &Params, mut draft: Draft) -> Answer {
    let preview = match params.get("indicator") {
        Some(typed) => preview(app, typed).await.map_err(|problem| draft.problem = Some(problem)).ok(),
        None => None,
    };
    let (may_act, blocks) = (caller.moderator().is_ok(), app.blocks(params.paging()?).await?);
    let body = Blocks { params, may_act, preview, page: blocks, draft: &draft };
    Ok((draft.status(), page(caller, "Blocks", &body)).into_response())
}

async fn conclude(
    app: &App,
    caller: &Caller,
    params: &Params,
    done: crate::error::Result<Block>,
    typed: String,
) -> Answer {
    match done {
        Ok(block) => {
            Ok(Redirect::to(&format!("/desk/blocks?{}", params.with("indicator", block.indicator))).into_response())
        }
        Err(error) => render(app, caller, params, Draft::refused(error.into(), typed)).await,
    }
}

pub(super) async fn show(State(app): Shared, caller: Caller, params: Params) -> Answer {
    caller.inspector()?;
    render(&app, &caller, &params, Draft::default()).await
}

pub(super) async fn block(State(app): Shared, caller: Caller, params: Params, request: Request) -> Answer {
    let (actor, Posted { reason, versions }) = (caller.moderator()?, body::form(request).await?);
    let typed = params.text("indicator");
    let done = async { app.store().block(actor, typed, &Words::of("the reason", &reason)?, versions).await }.await;
    conclude(&app, &caller, &params, done, reason).await
}

pub(super) async fn lift(
    State(app): Shared,
    caller: Caller,
    Path(id): Path<i64>,
    params: Params,
    request: Request,
) -> Answer {
    let (actor, Posted { reason, .. }) = (caller.moderator()?, body::form(request).await?);
    let done = async { app.store().unblock(actor, id, &Words::of("the reason", &reason)?).await }.await;
    conclude(&app, &caller, &params, done, reason).await
}
