//! From what a request names to what is stored, for the API and the pages alike.

use std::time::{Duration, Instant};

use axum::extract::{FromRequestParts, RawPathParams};
use axum::http::StatusCode;
use axum::http::request::Parts;
use skillaudit_model::{Audit, Diff};
use tokio::time::timeout;

use super::params::Params;
use super::{Answer, App, Problem};
use crate::names::{SkillName, parse_version};
use crate::store::{Filter, Release, State};

/// How often a waiting request looks for an audit that another process made.
const POLL: Duration = Duration::from_millis(250);

/// The skill in a route's `{owner}` and `{skill}`.
impl<S: Send + Sync> FromRequestParts<S> for SkillName {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Answer<Self> {
        let segments = RawPathParams::from_request_parts(parts, state).await.ok();
        let segment = |wanted| segments.iter().flatten().find(|(name, _)| *name == wanted).unwrap_or_default().1;
        Self::parse(segment("owner"), segment("skill")).map_err(Problem::not_found)
    }
}

/// Where a release's pages are.
pub(super) fn address(release: &Release, page: &str, parameter: &str) -> String {
    format!("/{}/skills/{}/{page}?{parameter}={}", release.owner, release.skill, release.version.replace('+', "%2B"))
}

pub(super) fn audit_page(release: &Release) -> String {
    address(release, "security-audit", "version")
}

/// The place of a version in a history, or of the latest.
pub(super) fn position(history: &[Release], name: &SkillName, version: Option<&str>) -> Answer<usize> {
    let found = history.iter().position(|release| version.is_none_or(|version| release.version == version));
    found.ok_or_else(|| missing(name, version))
}

fn missing(name: &SkillName, version: Option<&str>) -> Problem {
    Problem::not_found(match version.and_then(|version| parse_version(version).ok()) {
        Some(version) => format!("version {version} of {name} has not been submitted"),
        None if version.is_some() => format!("the skill {name} has no such version"),
        None => format!("the skill {name} has not been submitted"),
    })
}

/// Cuts a list that was fetched with one to spare down to a page, and gives the next page's cursor.
pub(super) fn cut_page(releases: &mut Vec<Release>, limit: usize) -> Option<i64> {
    let more = releases.len() > limit;
    releases.truncate(limit);
    releases.last().map(|last| last.id).filter(|_| more)
}

/// Two versions and what changed between them. With no older one, all the newer one's power is new.
pub(super) struct Comparison {
    pub(super) old: Option<Release>,
    pub(super) new: Release,
    pub(super) diff: Diff,
}

impl App {
    pub(super) async fn release(&self, id: i64) -> Answer<Release> {
        self.store().release(id).await?.ok_or_else(|| Problem::not_found(format!("there is no audit {id}")))
    }

    pub(super) async fn version(&self, name: &SkillName, version: Option<&str>) -> Answer<Release> {
        let checked = version.map(parse_version).transpose().map_err(|_| missing(name, version))?;
        self.store().version(name, checked.as_deref()).await?.ok_or_else(|| missing(name, version))
    }

    /// One page of a search, and the next one's cursor.
    pub(super) async fn search(&self, filter: &Filter, params: &Params) -> Answer<(Vec<Release>, Option<i64>)> {
        let limit = params.limit()?;
        let mut releases = self.store().search(filter, params.cursor()?, limit + 1).await?;
        let next = cut_page(&mut releases, limit);
        Ok((releases, next))
    }

    pub(super) async fn finished_audit(&self, release: &Release) -> Answer<Audit> {
        let pending = || {
            Problem::new(
                StatusCode::CONFLICT,
                format!("the version {} is still waiting for its audit", release.label()),
            )
        };
        self.store().audit(release).await?.ok_or_else(pending)
    }

    /// Compares `from` with `to`, which default to the version before `to` and to the latest.
    pub(super) async fn compare(&self, name: &SkillName, params: &Params) -> Answer<Comparison> {
        let history = self.store().history(name).await?;
        let to = position(&history, name, params.version("to").as_deref())?;
        let from = match params.version("from") {
            Some(from) => position(&history, name, Some(&from))?,
            None => to + 1,
        };
        let (old, new) = (history.get(from).cloned(), history[to].clone());
        let audit = self.finished_audit(&new).await?;
        let diff = match &old {
            Some(old) => Diff::between(&self.finished_audit(old).await?, &audit),
            None => Diff::added(&audit),
        };
        Ok(Comparison { old, new, diff })
    }

    /// The release once it is audited, or as it stands at `until`.
    pub(super) async fn settled(&self, mut release: Release, until: Option<Instant>) -> Answer<Release> {
        let Some(until) = until else { return Ok(release) };
        let mut audited = self.service.audited.subscribe();
        while release.outcome == State::Pending {
            release = self.release(release.id).await?;
            let left = until.saturating_duration_since(Instant::now());
            if release.outcome != State::Pending || left.is_zero() {
                break;
            }
            let its_turn = async { while audited.recv().await.is_ok_and(|upload| upload != release.upload) {} };
            tokio::select! {
                _ = timeout(left.min(POLL), its_turn) => {}
                () = self.service.stopping() => break,
            }
        }
        Ok(release)
    }
}
