//! The operator's page of tokens.

use askama::Template;
use axum::extract::{Path, Request, State};
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;

use super::page;
use crate::http::access::Caller;
use crate::http::pages::{Draft, view};
use crate::http::{Answer, App, Shared, body};
use crate::store::{Role, Token};

#[derive(Template)]
#[template(path = "desk/tokens.html")]
struct Tokens {
    tokens: Vec<Token>,
    /// The token that was just made, with its secret.
    issued: Option<(Token, String)>,
    posted: Posted,
    draft: Draft,
}

#[derive(Default, Deserialize)]
struct Posted {
    name: String,
    role: Option<Role>,
    #[serde(default)]
    owner: String,
}

impl Tokens {
    fn roles(&self) -> Vec<(Role, bool)> {
        Role::ALL.iter().map(|&role| (role, self.posted.role == Some(role))).collect()
    }
}

async fn render(app: &App, caller: &Caller, issued: Option<(Token, String)>, posted: Posted, draft: Draft) -> Answer {
    let body = Tokens { tokens: app.store().tokens().await?, issued, posted, draft };
    Ok((body.draft.status(), page(caller, "Tokens", &body)).into_response())
}

pub(super) async fn show(State(app): Shared, caller: Caller) -> Answer {
    caller.operator()?;
    render(&app, &caller, None, Posted::default(), Draft::default()).await
}

pub(super) async fn add(State(app): Shared, caller: Caller, request: Request) -> Answer {
    let (actor, posted) = (caller.operator()?, body::form::<Posted>(request).await?);
    let (role, owner) = (posted.role.unwrap_or(Role::ReadOnly), Some(posted.owner.trim()).filter(|it| !it.is_empty()));
    match app.store().add_token(actor, &posted.name, role, owner).await {
        Ok(issued) => render(&app, &caller, Some(issued), Posted::default(), Draft::default()).await,
        Err(error) => render(&app, &caller, None, posted, Draft::refused(error.into(), String::new())).await,
    }
}

pub(super) async fn revoke(State(app): Shared, caller: Caller, Path(name): Path<String>) -> Answer<Redirect> {
    app.store().revoke_token(caller.operator()?, &name).await?;
    Ok(Redirect::to("/desk/tokens"))
}
