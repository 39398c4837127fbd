//! The public part of the log, as an Atom feed.

use askama::Template;
use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;

use super::params::{Paging, Params};
use super::{Answer, Shared};
use crate::error::now;
use crate::store::{Event, LogFilter};

#[derive(Template)]
#[template(path = "feed.xml")]
struct Feed {
    instance: String,
    /// The queries of this feed and of its next page.
    query: String,
    next: Option<String>,
    updated: String,
    events: Vec<Event>,
}

/// Follow audits, verdicts and takedowns, newest first
#[utoipa::path(
    get, path = "/feed.atom", operation_id = "getFeed", params(LogFilter, Paging),
    responses((status = 200, description = "The feed", content_type = "application/atom+xml")),
)]
pub(super) async fn feed(State(app): Shared, params: Params) -> Answer {
    let paging = params.paging()?;
    let page = app.log(&LogFilter { public: true, ..params.parse()? }, paging).await?;
    let feed = Feed {
        instance: app.store().instance().await?,
        query: params.with("limit", paging.limit),
        next: page.next_cursor.map(|cursor| params.with("cursor", cursor)),
        updated: page.items.first().map_or_else(now, |event| event.at.clone()),
        events: page.items,
    };
    // XML has no way to write these two.
    let text = feed.to_string().replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    Ok(([(header::CONTENT_TYPE, "application/atom+xml; charset=utf-8")], text).into_response())
}
