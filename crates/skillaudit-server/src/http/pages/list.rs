//! The searchable list.

use askama::Template;
use axum::extract::State;

use super::{page, view};
use crate::http::access::Caller;
use crate::http::params::Params;
use crate::http::{Answer, Shared};
use crate::store::{Filter, Release, Standing};

/// To count all of a large registry would take longer than the search.
const COUNTED_AHEAD: usize = 10_000;
/// The filters that have a field only while a link has set them.
const EXTRAS: [(&str, &str); 8] = [
    ("owner", "Owner is"),
    ("skill", "Name is"),
    ("outcome", "The audit's outcome"),
    ("digest", "Digest"),
    ("like", "Like the audit"),
    ("need", "Waits in the queue as"),
    ("disputed", "Disputed by a model"),
    ("since", "Changed since"),
];

#[derive(Template)]
#[template(path = "list.html")]
struct List<'a> {
    params: &'a Params,
    filter: Filter,
    rules: Vec<String>,
    at_desk: bool,
    releases: Vec<Release>,
    skipped: usize,
    total: usize,
    /// The queries of the pages around this one.
    previous: Option<String>,
    next: Option<String>,
}

impl List<'_> {
    fn results(&self) -> String {
        match self.skipped + COUNTED_AHEAD {
            counted if self.total > counted => format!("over {counted} results"),
            _ => view::count(self.total, "result"),
        }
    }

    fn standings(&self) -> Vec<(Standing, bool)> {
        Standing::ALL.iter().map(|&standing| (standing, self.filter.standing == Some(standing))).collect()
    }

    fn extras(&self) -> Vec<(&'static str, &'static str, &str)> {
        EXTRAS.iter().filter_map(|&(name, label)| Some((name, label, self.params.get(name)?))).collect()
    }
}

pub(super) async fn list(State(app): Shared, caller: Caller, params: Params) -> Answer {
    let filter = Filter { latest: !params.flag("all")?, ..app.filter(&caller, &params).await? };
    let (number, limit) = (params.number("page", 1..=1_000_000)?.unwrap_or(1) as usize, params.paging()?.limit);
    let skipped = (number - 1) * limit;
    let (releases, total) = app.store().ranked(&filter, skipped, limit, skipped + COUNTED_AHEAD).await?;
    let mut rules = app.store().rules().await?;
    if !filter.rule.is_empty() && !rules.contains(&filter.rule) {
        rules.push(filter.rule.clone());
    }
    let previous = (number > 1).then(|| params.with("page", (number - 1).min(total.div_ceil(limit).max(1))));
    let next = (skipped + limit < total).then(|| params.with("page", number + 1));
    let at_desk = caller.inspector().is_ok();
    Ok(page("Audits", &List { params: &params, filter, rules, at_desk, releases, skipped, total, previous, next }))
}
