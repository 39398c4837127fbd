//! The searchable list.

use askama::Template;
use axum::extract::State;

use super::{day, page, shown};
use crate::http::lookup::audit_page;
use crate::http::params::{FILTERS, Params};
use crate::http::{Answer, Shared};
use crate::store::{self, Filter, Release};

#[derive(Template)]
#[template(path = "list.html")]
struct List<'a> {
    filter: Filter,
    is_search: bool,
    releases: &'a [Release],
    /// The queries of the first page, unless this is it, and of the next.
    first: Option<String>,
    next: Option<String>,
}

impl List<'_> {
    fn outcomes(&self) -> [(&'static str, bool); 5] {
        store::State::ALL.map(|state| (state.as_str(), self.filter.outcome == Some(state)))
    }
}

/// A summary's stretches, each with whether it stands between backticks.
fn parts(summary: &str) -> Vec<(String, bool)> {
    shown(summary).split('`').map(str::to_owned).zip([false, true].into_iter().cycle()).collect()
}

pub(crate) async fn list(State(app): Shared, params: Params) -> Answer {
    let filter = Filter { latest: !params.flag("all")?, ..params.filter()? };
    let (releases, next) = app.search(&filter, &params).await?;
    let list = List {
        filter,
        is_search: FILTERS.iter().chain(&["cursor"]).any(|name| params.get(name).is_some()),
        releases: &releases,
        first: params.get("cursor").map(|_| params.with_cursor(None)),
        next: next.map(|cursor| params.with_cursor(Some(cursor))),
    };
    Ok(page("Audits", &list))
}
