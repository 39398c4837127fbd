//! The status badge.

use askama::Template;
use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;

use super::params::Params;
use super::{Answer, Shared};
use crate::names::SkillName;
use crate::store::State as Outcome;

#[derive(Template)]
#[template(path = "badge.svg")]
struct Badge {
    word: &'static str,
    colour: &'static str,
}

pub(super) async fn badge(State(app): Shared, name: SkillName, params: Params) -> Answer {
    let outcome = app.version(&name, params.version("version").as_deref()).await?.outcome;
    let colour = match outcome {
        Outcome::Pass => "#15703c",
        Outcome::Review => "#945800",
        Outcome::Block => "#be1b32",
        Outcome::Error => "#6d3fc4",
        Outcome::Pending => "#596273",
    };
    let image = Badge { word: outcome.as_str(), colour }.to_string();
    Ok(([(header::CONTENT_TYPE, "image/svg+xml")], image).into_response())
}
