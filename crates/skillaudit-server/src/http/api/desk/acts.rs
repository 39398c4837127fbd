//! What a moderator decides, and an owner's appeal against it.

use axum::Json;
use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use crate::http::access::Caller;
use crate::http::api::openapi::Gives;
use crate::http::api::{Entry, Id};
use crate::http::{Answer, Routes, Shared, body};
use crate::store::{Appeal, Block, Decision, Ruling};
use crate::typed::Words;

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(verdict))
        .routes(routes!(withdraw))
        .routes(routes!(take_down))
        .routes(routes!(restore))
        .routes(routes!(download))
        .routes(routes!(appeal))
        .routes(routes!(answer))
        .routes(routes!(block))
        .routes(routes!(unblock))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Reason {
    reason: Words,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewVerdict {
    outcome: Ruling,
    reason: Words,
}

/// Give a verdict, which stands beside the audit's
#[utoipa::path(
    post, path = "/api/v1/audits/{id}/verdict", operation_id = "giveVerdict",
    params(Id), request_body = NewVerdict, responses(Gives::<Entry>),
)]
async fn verdict(
    State(app): Shared,
    caller: Caller,
    Path(Id { id }): Path<Id>,
    request: Request,
) -> Answer<Json<Entry>> {
    let (actor, NewVerdict { outcome, reason }) = (caller.moderator()?, body::json(request).await?);
    app.store().rule(actor, id, Some(outcome), &reason.0).await?;
    Ok(Json(app.entry(app.release(id).await?)))
}

/// Withdraw the verdict that applies to a version
#[utoipa::path(
    post, path = "/api/v1/audits/{id}/withdraw-verdict", operation_id = "withdrawVerdict",
    params(Id), request_body = Reason, responses(Gives::<Entry>),
)]
async fn withdraw(
    State(app): Shared,
    caller: Caller,
    Path(Id { id }): Path<Id>,
    request: Request,
) -> Answer<Json<Entry>> {
    let (actor, Reason { reason }) = (caller.moderator()?, body::json(request).await?);
    app.store().rule(actor, id, None, &reason.0).await?;
    Ok(Json(app.entry(app.release(id).await?)))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Extent {
    /// Also every other version of the skill.
    #[serde(default)]
    all_versions: bool,
    reason: Words,
}

/// Take a version down
#[utoipa::path(
    post, path = "/api/v1/audits/{id}/take-down", operation_id = "takeDown",
    params(Id), request_body = Extent, responses(Gives::<Entry>),
)]
async fn take_down(
    State(app): Shared,
    caller: Caller,
    Path(Id { id }): Path<Id>,
    request: Request,
) -> Answer<Json<Entry>> {
    let (actor, Extent { all_versions, reason }) = (caller.moderator()?, body::json(request).await?);
    app.store().take_down(actor, id, all_versions, &reason.0).await?;
    Ok(Json(app.entry(app.release(id).await?)))
}

/// Restore a version that was taken down
#[utoipa::path(
    post, path = "/api/v1/audits/{id}/restore", operation_id = "restore",
    params(Id), request_body = Extent, responses(Gives::<Entry>),
)]
async fn restore(
    State(app): Shared,
    caller: Caller,
    Path(Id { id }): Path<Id>,
    request: Request,
) -> Answer<Json<Entry>> {
    let (actor, Extent { all_versions, reason }) = (caller.moderator()?, body::json(request).await?);
    app.store().restore(actor, id, all_versions, &reason.0).await?;
    Ok(Json(app.entry(app.release(id).await?)))
}

/// Download the bytes that were submitted. They may be malware
#[utoipa::path(
    get, path = "/api/v1/audits/{id}/archive", operation_id = "getArchive", params(Id),
    responses((status = 200, description = "The upload", content_type = "application/octet-stream")),
)]
async fn download(State(app): Shared, caller: Caller, Path(Id { id }): Path<Id>) -> Answer {
    app.download(&caller, &app.release(id).await?).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewAppeal {
    text: Words,
}

/// Appeal against a version's standing, as its owner
#[utoipa::path(
    post, path = "/api/v1/audits/{id}/appeal", operation_id = "appeal",
    params(Id), request_body = NewAppeal, responses(Gives::<Appeal, 201>),
)]
async fn appeal(
    State(app): Shared,
    caller: Caller,
    Path(Id { id }): Path<Id>,
    request: Request,
) -> Answer<(StatusCode, Json<Appeal>)> {
    let (actor, NewAppeal { text }) = (caller.publisher_of(&app.release(id).await?.owner)?, body::json(request).await?);
    Ok((StatusCode::CREATED, Json(app.store().appeal(actor, id, &text.0).await?)))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewAnswer {
    decision: Decision,
    /// If the appeal is granted, this is also the verdict's public reason.
    answer: Words,
}

/// Answer an appeal
#[utoipa::path(
    post, path = "/api/v1/appeals/{id}/answer", operation_id = "answerAppeal",
    params(Id), request_body = NewAnswer, responses(Gives::<Appeal>),
)]
async fn answer(
    State(app): Shared,
    caller: Caller,
    Path(Id { id }): Path<Id>,
    request: Request,
) -> Answer<Json<Appeal>> {
    let (actor, NewAnswer { decision, answer }) = (caller.moderator()?, body::json(request).await?);
    Ok(Json(app.store().answer(actor, id, decision, &answer.0).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewBlock {
    indicator: String,
    reason: Words,
    /// The preview's count. If it is no longer right, nothing is blocked.
    versions: Option<i64>,
}

/// Block every version that holds an indicator, now or later
#[utoipa::path(post, path = "/api/v1/blocks", operation_id = "block", request_body = NewBlock, responses(Gives::<Block, 201>))]
async fn block(State(app): Shared, caller: Caller, request: Request) -> Answer<(StatusCode, Json<Block>)> {
    let (actor, NewBlock { indicator, reason, versions }) = (caller.moderator()?, body::json(request).await?);
    Ok((StatusCode::CREATED, Json(app.store().block(actor, &indicator, &reason.0, versions).await?)))
}

/// Lift a block
#[utoipa::path(
    post, path = "/api/v1/blocks/{id}/lift", operation_id = "liftBlock",
    params(Id), request_body = Reason, responses(Gives::<Block>),
)]
async fn unblock(
    State(app): Shared,
    caller: Caller,
    Path(Id { id }): Path<Id>,
    request: Request,
) -> Answer<Json<Block>> {
    let (actor, Reason { reason }) = (caller.moderator()?, body::json(request).await?);
    Ok(Json(app.store().unblock(actor, id, &reason.0).await?))
}
