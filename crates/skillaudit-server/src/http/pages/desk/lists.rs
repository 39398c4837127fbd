//! The desk's pages that only show.

use std::collections::BTreeMap;
use std::sync::Arc;

use askama::Template;
use axum::extract::{Path, State};
use axum::response::{IntoResponse, Redirect};
use skillaudit_model::Finding;

use super::page;
use crate::http::access::Caller;
use crate::http::desk::{Page, Pile};
use crate::http::pages::view;
use crate::http::params::Params;
use crate::http::{Answer, Problem, Shared};
use crate::names::parse_name;
use crate::store::{Act, Appeal, Event, Filter, LogFilter, Need, Record, Release};

const LISTED_FOR_EACH_NEED: usize = 8;
const LISTED_FOR_AN_OWNER: usize = 20;

#[derive(Template)]
#[template(path = "desk/queue.html")]
struct Queue {
    piles: Vec<Pile>,
    suspects: Arc<BTreeMap<i64, String>>,
}

impl Queue {
    /// The indicator that a suspect shares.
    fn tie(&self, pile: &Pile, release: &Release) -> Option<&String> {
        self.suspects.get(&release.id).filter(|_| pile.need == Need::Suspect)
    }
}

pub(super) async fn queue(State(app): Shared, caller: Caller) -> Answer {
    if caller.inspector().is_err() {
        return Ok(Redirect::to("/desk/appeals").into_response());
    }
    let mut piles = app.queue(LISTED_FOR_EACH_NEED).await?;
    piles.retain(|pile| pile.total > 0);
    Ok(page(&caller, "Queue", &Queue { piles, suspects: app.suspects().await? }))
}

#[derive(Template)]
#[template(path = "desk/appeals.html")]
struct Appeals<'a> {
    params: &'a Params,
    page: Page<Appeal>,
    at_desk: bool,
}

pub(super) async fn appeals(State(app): Shared, caller: Caller, params: Params) -> Answer {
    let appeals = app.appeals(&caller, params.parse()?, params.paging()?).await?;
    Ok(page(&caller, "Appeals", &Appeals { params: &params, page: appeals, at_desk: caller.inspector().is_ok() }))
}

#[derive(Template)]
#[template(path = "desk/disputes.html")]
struct Disputes<'a> {
    params: &'a Params,
    page: Page<(Release, Vec<Finding>)>,
}

pub(super) async fn disputes(State(app): Shared, caller: Caller, params: Params) -> Answer {
    caller.inspector()?;
    let filter = Filter { latest: !params.flag("all")?, ..app.filter(&caller, &params).await? };
    let disputes = app.disputes(filter, params.paging()?.limit).await?;
    Ok(page(&caller, "Disputes", &Disputes { params: &params, page: disputes }))
}

#[derive(Template)]
#[template(path = "desk/log.html")]
struct Log<'a> {
    params: &'a Params,
    page: Page<Event>,
}

pub(super) async fn log(State(app): Shared, caller: Caller, params: Params) -> Answer {
    caller.inspector()?;
    Ok(page(&caller, "Log", &Log { params: &params, page: app.log(&params.parse()?, params.paging()?).await? }))
}

#[derive(Template)]
#[template(path = "desk/owner.html")]
struct Owner {
    record: Record,
    releases: Vec<Release>,
    events: Vec<Event>,
}

pub(super) async fn owner(State(app): Shared, caller: Caller, Path(owner): Path<String>) -> Answer {
    caller.inspector()?;
    let (store, owner) = (app.store(), parse_name("owner", &owner).map_err(Problem::not_found)?);
    let skills = Filter { owner: owner.clone(), latest: true, ..Filter::default() };
    let acts = LogFilter { owner: owner.clone(), ..LogFilter::default() };
    let body = Owner {
        record: store.record(&owner).await?,
        releases: store.search(&skills, LISTED_FOR_AN_OWNER).await?,
        events: store.log(&acts, None, LISTED_FOR_AN_OWNER).await?,
    };
    Ok(page(&caller, &format!("The record of {owner}"), &body))
}
