//! A version's audit among the skill's other versions, and the diff of two.

use askama::Template;
use axum::body::Bytes;
use axum::extract::State;
use axum::response::{Html, IntoResponse, Redirect};
use skillaudit_model::{Audit, Change, Diff};
use skillaudit_report::{Format, html};

use super::cache::Key;
use super::{frame, page, view};
use crate::http::lookup::{Comparison, position};
use crate::http::params::Params;
use crate::http::{Answer, App, Shared};
use crate::names::SkillName;
use crate::store::{Release, Standing};

/// How many versions are listed: the one shown, a few newer ones, and older ones.
const VERSIONS: usize = 8;
const NEWER_VERSIONS: usize = 3;
const GAINS_LISTED: usize = 3;
const CHANGES_LISTED: usize = 500;

#[derive(Template)]
#[template(path = "versions.html")]
struct Versions<'a> {
    shown: &'a Release,
    at_desk: bool,
    rows: Vec<Row<'a>>,
    total: usize,
}

/// What stands above an audit: a later version's bar, and what moderators have decided.
#[derive(Template)]
#[template(path = "notices.html")]
struct Notices<'a> {
    release: &'a Release,
    latest: &'a Release,
}

/// What the desk adds to the page, as HTML.
#[derive(Default)]
pub(super) struct AtDesk {
    pub(super) tabs: String,
    pub(super) case: String,
}

struct Row<'a> {
    release: &'a Release,
    step: Step,
}

/// How a version differs from the one before it.
enum Step {
    First,
    /// It has no verdict, or none before it has.
    Unknown,
    Compared {
        summary: String,
        gains: Vec<Change>,
        more: usize,
    },
}

#[derive(Template)]
#[template(path = "pending.html")]
struct Pending<'a> {
    release: &'a Release,
}

#[derive(Template)]
#[template(path = "diff.html")]
struct DiffPage<'a> {
    comparison: &'a Comparison,
    /// The versions that can be compared.
    choices: Vec<&'a Release>,
    /// Each heading, the changes listed under it, and how many are left out.
    sections: [(&'static str, Vec<Change>, usize); 2],
}

pub(super) async fn skill(name: SkillName) -> Redirect {
    Redirect::to(&format!("/{}/skills/{}/security-audit", name.owner, name.skill))
}

pub(super) async fn audit(State(app): Shared, name: SkillName, params: Params) -> Answer {
    let history = app.store().history(&name).await?;
    let at = position(&history, &name, params.version("version").as_deref())?;
    let key = Key::new(&history[at], &history);
    let page = match app.pages.get(key) {
        Some(page) => page,
        None => {
            app.pages.keep(key, Bytes::from(render(&app, &history, at, None).await?.into_bytes().into_boxed_slice()))
        }
    };
    Ok(Html(page).into_response())
}

pub(super) async fn render(app: &App, history: &[Release], at: usize, desk: Option<AtDesk>) -> Answer<String> {
    let (release, at_desk, AtDesk { tabs, case }) = (&history[at], desk.is_some(), desk.unwrap_or_default());
    let rows = rows(app, &history[at.saturating_sub(NEWER_VERSIONS)..]).await?;
    let aside = format!("{case}{}", Versions { shown: release, at_desk, rows, total: history.len() });
    let (banner, mut frame) = (format!("{tabs}{}", Notices { release, latest: &history[0] }), frame());
    Ok(if let Some(audit) = app.store().audit(release).await? {
        frame.aside = aside;
        html::registry_page(&audit, &frame, &banner)
    } else {
        // A reload would lose what a moderator is typing.
        frame.head.push_str(if at_desk { "" } else { r#"<meta http-equiv="refresh" content="2">"# });
        html::layout(
            &format!("Pending: {}", release.name()),
            &format!("{banner}{}{aside}", Pending { release }),
            &frame,
        )
    })
}

/// An audit as a page to save, with what moderators have decided above it.
pub(crate) fn moderated_report(release: &Release, audit: &Audit) -> String {
    html::registry_page(audit, &frame(), &Notices { release, latest: release }.to_string())
}

/// Compares each of the first versions with the last before it that has a verdict, holding two audits at a time.
async fn rows<'a>(app: &App, history: &'a [Release]) -> Answer<Vec<Row<'a>>> {
    let mut judged = history.iter().filter(|release| release.outcome.is_verdict());
    let (mut rows, mut newer) = (Vec::new(), audit_of(app, judged.next()).await?);
    for (at, release) in history.iter().enumerate().take(VERSIONS) {
        let mut step = if at + 1 == history.len() { Step::First } else { Step::Unknown };
        if release.outcome.is_verdict() {
            let older = audit_of(app, judged.next()).await?;
            if let (Some(older), Some(newer)) = (&older, &newer) {
                step = compare(older, newer);
            }
            newer = older;
        }
        rows.push(Row { release, step });
    }
    Ok(rows)
}

async fn audit_of(app: &App, release: Option<&Release>) -> Answer<Option<Audit>> {
    let Some(release) = release else { return Ok(None) };
    Ok(app.store().audit(release).await?)
}

fn compare(older: &Audit, newer: &Audit) -> Step {
    let diff = Diff::between(older, newer);
    let (gains, more) = first(diff.changes().into_iter().filter(|change| change.serious).collect(), GAINS_LISTED);
    Step::Compared { summary: diff.summary, gains, more }
}

fn first(mut changes: Vec<Change>, most: usize) -> (Vec<Change>, usize) {
    let more = changes.len().saturating_sub(most);
    changes.truncate(most);
    (changes, more)
}

pub(super) async fn diff(State(app): Shared, name: SkillName, params: Params) -> Answer {
    let (mut params, history) = (params, app.store().history(&name).await?);
    let choices: Vec<_> = history.iter().filter(|release| release.outcome.is_verdict()).collect();
    if let (None, Some(newest)) = (params.get("to"), choices.first()) {
        params.set("to", &newest.version)?;
    }
    let comparison = app.compare(&name, &history, &params).await?;
    let (gained, lost) = comparison.diff.changes().into_iter().partition(|change| change.gain);
    let sections = [("Gained", gained), ("Given up or mended", lost)].map(|(heading, changes)| {
        let (listed, more) = first(changes, CHANGES_LISTED);
        (heading, listed, more)
    });
    Ok(page(
        &format!("Changes in {}", comparison.new.label()),
        &DiffPage { comparison: &comparison, choices, sections },
    ))
}
