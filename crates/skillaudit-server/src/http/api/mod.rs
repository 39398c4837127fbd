//! The JSON API.

mod openapi;

use axum::Json;
use axum::extract::{Path, Request, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use schemars::JsonSchema;
use serde::Serialize;
use skillaudit_model::Audit;
use skillaudit_report::{Format, Options};

pub(super) use self::openapi::openapi;
use super::lookup::{audit_page, cut_page, position};
use super::params::{FILTERS, Params};
use super::upload::Sender;
use super::{Answer, App, Problem, Shared, access};
use crate::names::SkillName;
use crate::store::{self, Release};

/// One version of a skill, and where its audit stands.
#[derive(Serialize, JsonSchema)]
struct Entry {
    #[serde(flatten)]
    release: Release,
    /// Whether another engine or other settings than this server's made the audit.
    stale: bool,
    /// The path of its page.
    page: String,
}

/// One version of a skill, with its audit.
#[derive(Serialize, JsonSchema)]
struct Detail {
    #[serde(flatten)]
    entry: Entry,
    /// Null while the outcome is `pending`.
    audit: Option<Audit>,
}

#[derive(Serialize, JsonSchema)]
struct Listing {
    items: Vec<Entry>,
    /// The next page's `cursor`. Null on the last page.
    next_cursor: Option<String>,
}

impl App {
    fn entry(&self, release: Release) -> Entry {
        let stale = release.engine.as_deref().is_some_and(|engine| engine != self.service.auditor.engine());
        Entry { stale, page: audit_page(&release), release }
    }

    async fn detail(&self, release: Release) -> Answer<Json<Detail>> {
        Ok(Json(Detail { audit: self.store().audit(&release).await?, entry: self.entry(release) }))
    }

    fn listing(&self, releases: Vec<Release>, next: Option<i64>) -> Answer {
        let items = releases.into_iter().map(|release| self.entry(release)).collect();
        Ok(Json(Listing { items, next_cursor: next.map(|id| id.to_string()) }).into_response())
    }
}

pub(super) async fn submit(State(app): Shared, params: Params, request: Request) -> Answer {
    app.access.check_writer(access::bearer(request.headers()))?;
    let upload = app.intake.receive(request, params, Sender::Trusted).await?;
    upload.params.only(&["owner", "skill", "version", "wait"])?;
    let until = upload.params.wait()?;
    let (release, is_new) = app.accept(upload).await?;
    let release = app.settled(release, until).await?;
    let status = match release.outcome {
        store::State::Pending => StatusCode::ACCEPTED,
        _ if is_new => StatusCode::CREATED,
        _ => StatusCode::OK,
    };
    let location = [(header::LOCATION, format!("/api/v1/audits/{}", release.id))];
    Ok((status, location, app.detail(release).await?).into_response())
}

pub(super) async fn list(State(app): Shared, params: Params) -> Answer {
    params.only(&[&FILTERS[..], &["limit", "cursor"]].concat())?;
    let (releases, next) = app.search(&params.filter()?, &params).await?;
    app.listing(releases, next)
}

pub(super) async fn audit(State(app): Shared, Path(id): Path<i64>, params: Params) -> Answer {
    params.only(&["wait"])?;
    let release = app.settled(app.release(id).await?, params.wait()?).await?;
    Ok(app.detail(release).await?.into_response())
}

pub(super) async fn report(State(app): Shared, Path(id): Path<i64>, params: Params) -> Answer {
    params.only(&["format", "wait"])?;
    let format = params.format()?;
    let release = app.settled(app.release(id).await?, params.wait()?).await?;
    let report = skillaudit_report::render(format, &app.finished_audit(&release).await?, &Options::default());
    Ok(([(header::CONTENT_TYPE, format.media_type())], report).into_response())
}

pub(super) async fn history(State(app): Shared, name: SkillName, params: Params) -> Answer {
    params.only(&["limit", "cursor"])?;
    let mut releases = app.store().history(&name).await?;
    position(&releases, &name, None)?;
    if let Some(cursor) = params.cursor()? {
        let last = releases.iter().position(|release| release.id == cursor);
        releases.drain(..=last.ok_or_else(|| Problem::bad_request("`cursor` is not from this skill's history"))?);
    }
    let next = cut_page(&mut releases, params.limit()?);
    app.listing(releases, next)
}

pub(super) async fn version(
    State(app): Shared,
    name: SkillName,
    Path((_, _, version)): Path<(String, String, String)>,
    params: Params,
) -> Answer {
    params.only(&["wait"])?;
    let release = app.settled(app.version(&name, Some(&version)).await?, params.wait()?).await?;
    Ok(app.detail(release).await?.into_response())
}

pub(super) async fn diff(State(app): Shared, name: SkillName, params: Params) -> Answer {
    params.only(&["from", "to", "format"])?;
    let format = params.format()?;
    let diffs = [app.compare(&name, &params).await?.diff];
    let text = match format {
        Format::Json => return Ok(Json(&diffs[0]).into_response()),
        Format::Markdown => skillaudit_report::diff::markdown(&diffs),
        Format::Terminal => skillaudit_report::diff::terminal(&diffs, &Options::default()),
        _ => return Err(Problem::bad_request("a diff's `format` must be json, markdown or terminal")),
    };
    Ok(([(header::CONTENT_TYPE, format.media_type())], text).into_response())
}
