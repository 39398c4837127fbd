//! What a moderator reads.

use axum::Json;
use axum::extract::{Path, State};
use schemars::JsonSchema;
use serde::Serialize;
use skillaudit_lineage::Campaign;
use skillaudit_model::Finding;
use utoipa_axum::routes;

use crate::http::access::Caller;
use crate::http::api::openapi::Gives;
use crate::http::api::{Entry, Id};
use crate::http::desk::{Page, Pile};
use crate::http::params::{Paging, Params};
use crate::http::{Answer, Problem, Routes, Shared};
use crate::names::parse_name;
use crate::store::{Appeal, AppealFilter, Block, Event, Filter, LogFilter, Need, Reach, Record};

const LISTED_FOR_EACH_NEED: usize = 20;

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(queue))
        .routes(routes!(campaigns))
        .routes(routes!(disputes))
        .routes(routes!(indicators))
        .routes(routes!(alike))
        .routes(routes!(owner))
        .routes(routes!(appeals))
        .routes(routes!(blocks))
        .routes(routes!(preview))
        .routes(routes!(log))
}

/// One item for each need, the most pressing first.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Queue {
    needs: Vec<Waiting>,
}

#[derive(Serialize, JsonSchema)]
struct Waiting {
    need: Need,
    total: usize,
    /// The newest few. A search by `need` gives them all.
    items: Vec<Entry>,
}

/// List what waits for a decision
#[utoipa::path(get, path = "/api/v1/queue", operation_id = "getQueue", responses(Gives::<Queue>))]
async fn queue(State(app): Shared, caller: Caller) -> Answer<Json<Queue>> {
    caller.inspector()?;
    let waiting = |Pile { need, total, releases }| Waiting {
        need,
        total,
        items: releases.into_iter().map(|release| app.entry(release)).collect(),
    };
    Ok(Json(Queue { needs: app.queue(LISTED_FOR_EACH_NEED).await?.into_iter().map(waiting).collect() }))
}

/// List the groups of skills that share something planted, worst first
#[utoipa::path(get, path = "/api/v1/campaigns", operation_id = "listCampaigns", params(Paging), responses(Gives::<Page<Campaign>>))]
async fn campaigns(State(app): Shared, caller: Caller, params: Params) -> Answer<Json<Page<Campaign>>> {
    caller.inspector()?;
    Ok(Json(Page::of(&app.campaigns().await?.list, params.paging()?).map(Campaign::clone)))
}

/// A version, and those of its findings that a model disputes.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Dispute {
    #[serde(flatten)]
    entry: Entry,
    findings: Vec<Finding>,
}

/// List the findings that a model disputes
#[utoipa::path(
    get, path = "/api/v1/disputes", operation_id = "listDisputes", params(Filter, Paging), responses(Gives::<Page<Dispute>>),
)]
async fn disputes(State(app): Shared, caller: Caller, params: Params) -> Answer<Json<Page<Dispute>>> {
    caller.inspector()?;
    let page = app.disputes(app.filter(&caller, &params).await?, params.paging()?.limit).await?;
    Ok(Json(page.map(|(release, findings)| Dispute { entry: app.entry(release), findings })))
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Held {
    /// Each can be searched for and blocked.
    indicators: Vec<String>,
}

/// List the indicators that a version holds
#[utoipa::path(get, path = "/api/v1/audits/{id}/indicators", operation_id = "listIndicators", params(Id), responses(Gives::<Held>))]
async fn indicators(State(app): Shared, caller: Caller, Path(Id { id }): Path<Id>) -> Answer<Json<Held>> {
    caller.inspector()?;
    Ok(Json(Held { indicators: app.store().indicators_of(&app.release(id).await?).await? }))
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Alike {
    #[serde(flatten)]
    entry: Entry,
    /// In percent. Only the same bytes reach 100.
    likeness: u8,
}

/// List the versions that are most like one, closest first
#[utoipa::path(
    get, path = "/api/v1/audits/{id}/alike", operation_id = "listAlike", params(Id, Paging), responses(Gives::<Page<Alike>>),
)]
async fn alike(
    State(app): Shared,
    caller: Caller,
    Path(Id { id }): Path<Id>,
    params: Params,
) -> Answer<Json<Page<Alike>>> {
    caller.inspector()?;
    let page = Page::of(app.alike(&app.release(id).await?, usize::MAX).await?, params.paging()?);
    Ok(Json(page.map(|(release, likeness)| Alike { entry: app.entry(release), likeness })))
}

/// Get an owner's record
#[utoipa::path(
    get, path = "/api/v1/owners/{owner}", operation_id = "getOwner", params(("owner" = String, Path)), responses(Gives::<Record>),
)]
async fn owner(State(app): Shared, caller: Caller, Path(owner): Path<String>) -> Answer<Json<Record>> {
    caller.inspector()?;
    Ok(Json(app.store().record(&parse_name("owner", &owner).map_err(Problem::not_found)?).await?))
}

/// List appeals and their answers, newest first
#[utoipa::path(
    get, path = "/api/v1/appeals", operation_id = "listAppeals", params(AppealFilter, Paging), responses(Gives::<Page<Appeal>>),
)]
async fn appeals(State(app): Shared, caller: Caller, params: Params) -> Answer<Json<Page<Appeal>>> {
    app.appeals(&caller, params.parse()?, params.paging()?).await.map(Json)
}

/// List the blocked indicators, newest first
#[utoipa::path(get, path = "/api/v1/blocks", operation_id = "listBlocks", params(Paging), responses(Gives::<Page<Block>>))]
async fn blocks(State(app): Shared, caller: Caller, params: Params) -> Answer<Json<Page<Block>>> {
    caller.inspector()?;
    Ok(Json(app.blocks(params.paging()?).await?))
}

/// Count what blocking an indicator would reach. A search by `indicator` lists it
#[utoipa::path(
    get, path = "/api/v1/blocks/preview", operation_id = "previewBlock",
    params(("indicator" = String, Query)), responses(Gives::<Reach>),
)]
async fn preview(State(app): Shared, caller: Caller, params: Params) -> Answer<Json<Reach>> {
    caller.inspector()?;
    Ok(Json(app.store().reach(params.text("indicator")).await?))
}

/// Read the log, newest first
#[utoipa::path(get, path = "/api/v1/log", operation_id = "listLog", params(LogFilter, Paging), responses(Gives::<Page<Event>>))]
async fn log(State(app): Shared, caller: Caller, params: Params) -> Answer<Json<Page<Event>>> {
    caller.inspector()?;
    Ok(Json(app.log(&params.parse()?, params.paging()?).await?))
}
