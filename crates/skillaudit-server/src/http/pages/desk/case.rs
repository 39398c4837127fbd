//! One version at the desk: its audit, all that bears on it, and the form that decides it.

use askama::Template;
use axum::extract::{Path, Request, State};
use axum::response::{Html, IntoResponse, Redirect};
use serde::Deserialize;

use super::Tabs;
use crate::error::{Error, Result};
use crate::http::access::Caller;
use crate::http::lookup::position;
use crate::http::pages::{Draft, audit, view};
use crate::http::{Answer, App, Shared, body};
use crate::names::SkillName;
use crate::store::{Appeal, AppealState, Decision, Event, LogFilter, Release, Ruling, Store};
use crate::typed::Words;

const LISTED: usize = 10;
const INDICATORS_LISTED: usize = 100;

#[derive(Template)]
#[template(path = "desk/case.html")]
struct Case<'a> {
    release: &'a Release,
    may_act: bool,
    draft: &'a Draft,
    appeals: Vec<Appeal>,
    /// What it shares with blocked skills, if it is a suspect.
    tie: Option<String>,
    indicators: Vec<String>,
    alike: Vec<(Release, u8)>,
    events: Vec<Event>,
}

impl Case<'_> {
    fn open_appeal(&self) -> Option<&Appeal> {
        self.appeals.iter().find(|appeal| appeal.state == AppealState::Open)
    }
}

/// The button that was pressed.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Button {
    Pass,
    Review,
    Block,
    Withdraw,
    TakeDown,
    TakeDownAll,
    Restore,
    RestoreAll,
    GrantPass,
    GrantReview,
    Deny,
}

#[derive(Deserialize)]
struct Posted {
    act: Button,
    reason: String,
    /// The appeal that the page showed.
    #[serde(default)]
    appeal: i64,
    /// The bytes that the page showed. A failed upload can be replaced meanwhile.
    sha256: Option<String>,
}

impl Posted {
    async fn carry_out(&self, store: &Store, actor: &str, id: i64) -> Result<()> {
        let reason = &Words::of("the reason", &self.reason)?;
        if self.sha256.is_some() && store.release(id).await?.map(|release| release.sha256) != self.sha256 {
            return Err(Error::conflict("this version has been sent anew; read its new audit first"));
        }
        let rule = |ruling| store.rule(actor, id, ruling, reason);
        let answer = |decision| store.answer(actor, self.appeal, decision, reason);
        match self.act {
            Button::Pass => rule(Some(Ruling::Pass)).await,
            Button::Review => rule(Some(Ruling::Review)).await,
            Button::Block => rule(Some(Ruling::Block)).await,
            Button::Withdraw => rule(None).await,
            Button::TakeDown => store.take_down(actor, id, false, reason).await,
            Button::TakeDownAll => store.take_down(actor, id, true, reason).await,
            Button::Restore => store.restore(actor, id, false, reason).await,
            Button::RestoreAll => store.restore(actor, id, true, reason).await,
            Button::GrantPass => answer(Decision::Pass).await.map(drop),
            Button::GrantReview => answer(Decision::Review).await.map(drop),
            Button::Deny => answer(Decision::Deny).await.map(drop),
        }
    }
}

async fn render(app: &App, caller: &Caller, id: i64, draft: &Draft) -> Answer {
    let (store, release) = (app.store(), &app.release(id).await?);
    let name = SkillName { owner: release.owner.clone(), skill: release.skill.clone() };
    let acts = LogFilter { owner: name.owner.clone(), skill: name.skill.clone(), ..LogFilter::default() };
    let case = Case {
        release,
        may_act: caller.moderator().is_ok(),
        draft,
        appeals: store.appeals_against(id).await?,
        tie: app.suspects().await?.get(&id).cloned(),
        indicators: store.indicators_of(release).await?,
        alike: app.alike(release, LISTED).await?,
        events: store.log(&acts, None, LISTED).await?,
    };
    let history = store.history(&name).await?;
    let desk = audit::AtDesk { tabs: Tabs { caller, title: "" }.to_string(), case: case.to_string() };
    let page = audit::render(app, &history, position(&history, &name, Some(&release.version))?, Some(desk)).await?;
    Ok((draft.status(), Html(page)).into_response())
}

pub(super) async fn show(State(app): Shared, caller: Caller, Path(id): Path<i64>) -> Answer {
    caller.inspector()?;
    render(&app, &caller, id, &Draft::default()).await
}

pub(super) async fn act(State(app): Shared, caller: Caller, Path(id): Path<i64>, request: Request) -> Answer {
    let (actor, posted) = (caller.moderator()?, body::form::<Posted>(request).await?);
    match posted.carry_out(app.store(), actor, id).await {
        Ok(()) => Ok(Redirect::to(&format!("/desk/audits/{id}")).into_response()),
        Err(error) => render(&app, &caller, id, &Draft::refused(error.into(), posted.reason)).await,
    }
}

/// A post, since it is logged.
pub(super) async fn download(State(app): Shared, caller: Caller, Path(id): Path<i64>) -> Answer {
    app.download(&caller, &app.release(id).await?).await
}
