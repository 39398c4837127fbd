//! The status badge.

use askama::Template;
use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;

use super::params::Params;
use super::{Answer, Shared};
use crate::names::SkillName;
use crate::store::Standing;

#[derive(Template)]
#[template(path = "badge.svg")]
struct Badge {
    word: &'static str,
    colour: &'static str,
}

/// Get a badge with a version's standing
#[utoipa::path(
    get, path = "/{owner}/skills/{skill}/badge.svg", operation_id = "getBadge",
    params(SkillName, ("version" = Option<String>, Query, description = "By default, the latest")),
    responses((status = 200, description = "The badge", content_type = "image/svg+xml")),
)]
pub(super) async fn badge(State(app): Shared, name: SkillName, params: Params) -> Answer {
    let standing = app.version(&name, params.version("version").as_deref()).await?.effective_standing();
    let colour = match standing {
        Standing::Pass => "#15703c",
        Standing::Review => "#945800",
        Standing::Block | Standing::TakenDown => "#be1b32",
        Standing::Error => "#6d3fc4",
        Standing::Pending => "#596273",
    };
    let image = Badge { word: standing.as_str(), colour }.to_string();
    Ok(([(header::CONTENT_TYPE, "image/svg+xml")], image).into_response())
}
