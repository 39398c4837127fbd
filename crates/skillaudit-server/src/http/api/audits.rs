//! Submitting versions, and reading their audits.

use axum::Json;
use axum::extract::{Path, Request, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use skillaudit_model::Diff;
use skillaudit_report::{Format, Options};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::openapi::Gives;
use super::{Detail, Id, Listing};
use crate::http::access::Caller;
use crate::http::desk::Page;
use crate::http::lookup::position;
use crate::http::params::{Paging, Params, Wait};
use crate::http::upload::Sender;
use crate::http::{Answer, Problem, Routes, Shared, pages};
use crate::names::SkillName;
use crate::store::{self, Filter, Moderation};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(submit, list))
        .routes(routes!(audit))
        .routes(routes!(report))
        .routes(routes!(history))
        .routes(routes!(version))
        .routes(routes!(diff))
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it describes a form that is read as a stream")]
struct UploadForm {
    #[schema(format = Binary)]
    archive: String,
}

/// Submit one version of a skill; safe to repeat
#[utoipa::path(
    post, path = "/api/v1/audits", operation_id = "submit", security(("token" = [])),
    params(("owner" = String, Query), ("skill" = String, Query), ("version" = String, Query), Wait),
    request_body(
        description = "A zip, tar or tar.gz archive of one skill, or a lone SKILL.md",
        content(("application/octet-stream"), ("text/markdown"), (UploadForm = "multipart/form-data")),
    ),
    responses(
        Gives::<Detail>, Gives::<Detail, 201>, Gives::<Detail, 202>,
        (status = 409, description = "This version was submitted with other bytes"),
        (status = 413, description = "The upload is too large"),
        (status = 415, description = "The upload is neither an archive nor a SKILL.md"),
        (status = 429, description = "The queue is full; try again after `Retry-After` seconds"),
    ),
)]
async fn submit(State(app): Shared, caller: Caller, params: Params, request: Request) -> Answer {
    caller.publisher()?;
    let upload = app.intake.receive(request, params, Sender::Trusted).await?;
    upload.params.only(&["owner", "skill", "version", "wait"].map(String::from))?;
    let wait = upload.params.wait()?;
    let (release, is_new) = app.accept(&caller, upload).await?;
    let release = app.settled(release, wait).await?;
    let status = match release.outcome {
        store::State::Pending => StatusCode::ACCEPTED,
        _ if is_new => StatusCode::CREATED,
        _ => StatusCode::OK,
    };
    let location = [(header::LOCATION, format!("/api/v1/audits/{}", release.id))];
    Ok((status, location, Json(app.detail(release).await?)).into_response())
}

/// List and search versions, last submitted first
#[utoipa::path(get, path = "/api/v1/audits", operation_id = "listAudits", params(Filter, Paging), responses(Gives::<Listing>))]
async fn list(State(app): Shared, caller: Caller, params: Params) -> Answer<Json<Listing>> {
    let filter = app.filter(&caller, &params).await?;
    Ok(Json(app.listing(app.search(&filter, params.paging()?.limit).await?)))
}

/// Poll or wait for an audit
#[utoipa::path(get, path = "/api/v1/audits/{id}", operation_id = "getAudit", params(Id, Wait), responses(Gives::<Detail>))]
async fn audit(State(app): Shared, Path(Id { id }): Path<Id>, params: Params) -> Answer<Json<Detail>> {
    let release = app.settled(app.release(id).await?, params.wait()?).await?;
    app.detail(release).await.map(Json)
}

/// Get an audit in any report format
#[utoipa::path(
    get, path = "/api/v1/audits/{id}/report", operation_id = "getReport",
    params(Id, Wait, ("format" = Option<String>, Query, description = "One of `scan`'s formats; by default, `json`")),
    responses(
        (status = 200, description = "The report, in the format asked for"),
        (status = 409, description = "The audit is still pending"),
    ),
)]
async fn report(State(app): Shared, Path(Id { id }): Path<Id>, params: Params) -> Answer {
    let format = params.format()?;
    let release = app.settled(app.release(id).await?, params.wait()?).await?;
    let audit = app.finished_audit(&release).await?;
    let report = match format {
        Format::Html if release.moderation != Moderation::default() => pages::moderated_report(&release, &audit),
        _ => skillaudit_report::render(format, &audit, &Options::default()),
    };
    Ok(([(header::CONTENT_TYPE, format.media_type())], report).into_response())
}

/// List a skill's versions, newest first
#[utoipa::path(
    get, path = "/api/v1/skills/{owner}/{skill}", operation_id = "getHistory",
    params(SkillName, Paging), responses(Gives::<Listing>),
)]
async fn history(State(app): Shared, name: SkillName, params: Params) -> Answer<Json<Listing>> {
    let (mut releases, paging) = (app.store().history(&name).await?, params.paging()?);
    position(&releases, &name, None)?;
    if let Some(cursor) = paging.cursor {
        let last = releases.iter().position(|release| release.id == cursor);
        releases.drain(..=last.ok_or_else(|| Problem::bad_request("`cursor` is not from this skill's history"))?);
    }
    Ok(Json(app.listing(Page::cut(releases, paging.limit, |release| release.id))))
}

/// Poll or wait for a version's audit
#[utoipa::path(
    get, path = "/api/v1/skills/{owner}/{skill}/versions/{version}", operation_id = "getVersion",
    params(SkillName, ("version" = String, Path), Wait), responses(Gives::<Detail>),
)]
async fn version(
    State(app): Shared,
    name: SkillName,
    Path((_, _, version)): Path<(String, String, String)>,
    params: Params,
) -> Answer<Json<Detail>> {
    let release = app.settled(app.version(&name, Some(&version)).await?, params.wait()?).await?;
    app.detail(release).await.map(Json)
}

/// Compare the power of two versions
#[utoipa::path(
    get, path = "/api/v1/skills/{owner}/{skill}/diff", operation_id = "getDiff",
    params(
        SkillName,
        ("from" = Option<String>, Query, description = "By default, the last version before `to` that has a verdict"),
        ("to" = Option<String>, Query, description = "By default, the latest version"),
        ("format" = Option<String>, Query, description = "`json`, `markdown` or `terminal`; by default, `json`"),
    ),
    responses(Gives::<Diff>, (status = 409, description = "One of the two is pending, or could not be audited")),
)]
async fn diff(State(app): Shared, name: SkillName, params: Params) -> Answer {
    let format = params.format()?;
    let diffs = [app.compare(&name, &app.store().history(&name).await?, &params).await?.diff];
    let text = match format {
        Format::Json => return Ok(Json(&diffs[0]).into_response()),
        Format::Markdown => skillaudit_report::diff::markdown(&diffs),
        Format::Terminal => skillaudit_report::diff::terminal(&diffs, &Options::default()),
        _ => return Err(Problem::bad_request("a diff's `format` must be json, markdown or terminal")),
    };
    Ok(([(header::CONTENT_TYPE, format.media_type())], text).into_response())
}
