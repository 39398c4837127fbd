//! Making and revoking tokens.

use axum::Json;
use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use crate::http::access::Caller;
use crate::http::api::openapi::Gives;
use crate::http::desk::Page;
use crate::http::params::{Paging, Params};
use crate::http::{Answer, Routes, Shared, body};
use crate::store::{Role, Token};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(list, add)).routes(routes!(revoke))
}

/// List the named tokens
#[utoipa::path(get, path = "/api/v1/tokens", operation_id = "listTokens", params(Paging), responses(Gives::<Page<Token>>))]
async fn list(State(app): Shared, caller: Caller, params: Params) -> Answer<Json<Page<Token>>> {
    caller.operator()?;
    Ok(Json(Page::of(app.store().tokens().await?, params.paging()?)))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewToken {
    name: String,
    role: Role,
    /// For the role `owner`.
    owner: Option<String>,
}

/// A new token. Its secret is shown only this once.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Issued {
    #[serde(flatten)]
    token: Token,
    secret: String,
}

/// Make a token
#[utoipa::path(post, path = "/api/v1/tokens", operation_id = "addToken", request_body = NewToken, responses(Gives::<Issued, 201>))]
async fn add(State(app): Shared, caller: Caller, request: Request) -> Answer<(StatusCode, Json<Issued>)> {
    let (actor, NewToken { name, role, owner }) = (caller.operator()?, body::json(request).await?);
    let (token, secret) = app.store().add_token(actor, &name, role, owner.as_deref()).await?;
    Ok((StatusCode::CREATED, Json(Issued { token, secret })))
}

/// Revoke a token, and end its sessions
#[utoipa::path(
    delete, path = "/api/v1/tokens/{name}", operation_id = "revokeToken", params(("name" = String, Path)), responses(Gives::<Token>),
)]
async fn revoke(State(app): Shared, caller: Caller, Path(name): Path<String>) -> Answer<Json<Token>> {
    Ok(Json(app.store().revoke_token(caller.operator()?, &name).await?))
}
