//! The moderators' pages.

mod blocks;
mod campaigns;
mod case;
mod lists;
mod tokens;

use std::fmt::Display;
use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::middleware::from_fn;
use axum::response::Response;
use axum::routing::{get, post};

use super::never_restored;
use crate::http::App;
use crate::http::access::Caller;

pub(super) fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/desk", get(lists::queue))
        .route("/desk/audits/{id}", get(case::show).post(case::act))
        .route("/desk/audits/{id}/archive", post(case::download))
        .route("/desk/campaigns", get(campaigns::list))
        .route("/desk/campaign", get(campaigns::show))
        .route("/desk/blocks", get(blocks::show).layer(from_fn(never_restored)).post(blocks::block))
        .route("/desk/blocks/{id}", post(blocks::lift))
        .route("/desk/appeals", get(lists::appeals))
        .route("/desk/disputes", get(lists::disputes))
        .route("/desk/owners/{owner}", get(lists::owner))
        .route("/desk/log", get(lists::log).layer(from_fn(never_restored)))
        .route("/desk/tokens", get(tokens::show).post(tokens::add))
        .route("/desk/tokens/{name}", post(tokens::revoke))
}

#[derive(Template)]
#[template(path = "desk/tabs.html")]
struct Tabs<'a> {
    caller: &'a Caller,
    title: &'a str,
}

impl Tabs<'_> {
    /// Each page that the caller may see, and whether it is this one.
    fn tabs(&self) -> Vec<(&'static str, &'static str, bool)> {
        let inspects = self.caller.inspector().is_ok();
        let tabs = [
            ("Queue", "/desk", inspects),
            ("Campaigns", "/desk/campaigns", inspects),
            ("Appeals", "/desk/appeals", true),
            ("Disputes", "/desk/disputes", inspects),
            ("Blocks", "/desk/blocks", inspects),
            ("Log", "/desk/log", inspects),
            ("Tokens", "/desk/tokens", self.caller.operator().is_ok()),
        ];
        tabs.into_iter().filter(|tab| tab.2).map(|(name, path, _)| (name, path, name == self.title)).collect()
    }
}

pub(super) fn page(caller: &Caller, title: &str, body: &dyn Display) -> Response {
    super::page(title, &format_args!("{}{body}", Tabs { caller, title }))
}
