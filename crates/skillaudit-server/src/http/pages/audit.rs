//! A version's audit among the skill's other versions, and the diff of two.

use askama::Template;
use axum::body::Bytes;
use axum::extract::State;
use axum::response::{Html, IntoResponse, Redirect};
use skillaudit_model::{Audit, Change, Diff};
use skillaudit_report::{Format, html};

use super::cache::Key;
use super::{day, frame, page, shown};
use crate::http::lookup::{Comparison, address, audit_page, position};
use crate::http::params::Params;
use crate::http::{Answer, App, Shared};
use crate::names::SkillName;
use crate::store::Release;

/// How many versions are listed: the one shown, a few newer ones, and older ones.
const VERSIONS: usize = 8;
const NEWER_VERSIONS: usize = 3;
const GAINS_LISTED: usize = 3;
const CHANGES_LISTED: usize = 500;

#[derive(Template)]
#[template(path = "versions.html")]
struct Versions<'a> {
    shown: &'a Release,
    latest: &'a Release,
    rows: Vec<Row<'a>>,
    total: usize,
}

struct Row<'a> {
    release: &'a Release,
    step: Step,
}

/// How a version differs from the one before it.
enum Step {
    First,
    /// One of the two has no verdict.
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
    versions: &'a str,
}

#[derive(Template)]
#[template(path = "diff.html")]
struct DiffPage<'a> {
    comparison: &'a Comparison,
    /// Each heading, the changes listed under it, and how many are left out.
    sections: [(&'static str, Vec<Change>, usize); 2],
}

pub(crate) async fn skill(name: SkillName) -> Redirect {
    Redirect::to(&format!("/{}/skills/{}/security-audit", name.owner, name.skill))
}

pub(crate) async fn audit(State(app): Shared, name: SkillName, params: Params) -> Answer {
    let history = app.store().history(&name).await?;
    let at = position(&history, &name, params.version("version").as_deref())?;
    let key = Key::new(&history[at], &history);
    let page = match app.pages.get(key) {
        Some(page) => page,
        None => app.pages.keep(key, Bytes::from(render(&app, &history, at).await?.into_bytes().into_boxed_slice())),
    };
    Ok(Html(page).into_response())
}

async fn render(app: &App, history: &[Release], at: usize) -> Answer<String> {
    let release = &history[at];
    let rows = rows(app, &history[at.saturating_sub(NEWER_VERSIONS)..]).await?;
    let versions = Versions { shown: release, latest: &history[0], rows, total: history.len() }.to_string();
    let mut frame = frame();
    Ok(if let Some(audit) = app.store().audit(release).await? {
        frame.aside = versions;
        html::page(&audit, &frame)
    } else {
        frame.head.push_str(r#"<meta http-equiv="refresh" content="2">"#);
        let body = Pending { release, versions: &versions }.to_string();
        html::layout(&format!("Pending: {}", release.skill), &body, &frame)
    })
}

/// Compares each of the first versions with the one after it, holding two audits at a time.
async fn rows<'a>(app: &App, history: &'a [Release]) -> Answer<Vec<Row<'a>>> {
    let (mut rows, mut newer) = (Vec::new(), verdict(app, history.first()).await?);
    for (at, release) in history.iter().enumerate().take(VERSIONS) {
        let older = verdict(app, history.get(at + 1)).await?;
        let step = match (&older, &newer) {
            (Some(older), Some(newer)) => compare(older, newer),
            _ if at + 1 == history.len() => Step::First,
            _ => Step::Unknown,
        };
        rows.push(Row { release, step });
        newer = older;
    }
    Ok(rows)
}

async fn verdict(app: &App, release: Option<&Release>) -> Answer<Option<Audit>> {
    let Some(release) = release else { return Ok(None) };
    Ok(app.store().audit(release).await?.filter(|audit| audit.error.is_none()))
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

pub(crate) async fn diff(State(app): Shared, name: SkillName, params: Params) -> Answer {
    let comparison = app.compare(&name, &params).await?;
    let (gained, lost) = comparison.diff.changes().into_iter().partition(|change| change.gain);
    let sections = [("Gained", gained), ("Given up or mended", lost)].map(|(heading, changes)| {
        let (listed, more) = first(changes, CHANGES_LISTED);
        (heading, listed, more)
    });
    Ok(page(&format!("Changes in {}", comparison.new.label()), &DiffPage { comparison: &comparison, sections }))
}
