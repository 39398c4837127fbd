//! From what a request names to what is stored, for the API and the pages alike.

use std::time::{Duration, Instant};

use axum::extract::{FromRequestParts, RawPathParams};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use skillaudit_model::{Audit, Diff};
use tokio::time::timeout;

use super::access::Caller;
use super::params::{Params, Wait};
use super::{Answer, App, Problem};
use crate::Packing;
use crate::names::{SkillName, parse_version};
use crate::store::{Release, State};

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

    pub(super) async fn finished_audit(&self, release: &Release) -> Answer<Audit> {
        let pending = || {
            Problem::new(
                StatusCode::CONFLICT,
                format!("the version {} is still waiting for its audit", release.label()),
            )
        };
        self.store().audit(release).await?.ok_or_else(pending)
    }

    /// The submitted bytes, as a file that no browser opens by itself.
    pub(super) async fn download(&self, caller: &Caller, release: &Release) -> Answer {
        let bytes = self.store().download(caller.downloader_of(&release.owner)?, release).await?;
        let ending = match Packing::of(&bytes) {
            Some(Packing::Tar) => "tar",
            Some(Packing::TarGz) => "tar.gz",
            Some(Packing::Markdown) => "md",
            _ => "zip",
        };
        let file =
            format!(r#"attachment; filename="{}-{}-{}.{ending}""#, release.owner, release.skill, release.version);
        let headers = [(header::CONTENT_TYPE, "application/octet-stream"), (header::CONTENT_DISPOSITION, &file)];
        Ok((headers, bytes).into_response())
    }

    /// A failed audit lists no power, so all would seem gained or lost beside it.
    async fn comparable(&self, release: &Release) -> Answer<Audit> {
        if release.outcome == State::Error {
            let message = format!("the version {} could not be audited, so it cannot be compared", release.label());
            return Err(Problem::new(StatusCode::CONFLICT, message));
        }
        self.finished_audit(release).await
    }

    /// Compares `from` with `to`, which default to the last version before `to` that has a verdict, and to the latest.
    pub(super) async fn compare(&self, name: &SkillName, history: &[Release], params: &Params) -> Answer<Comparison> {
        let to = position(history, name, params.version("to").as_deref())?;
        let old = match params.version("from") {
            Some(from) => history.get(position(history, name, Some(&from))?),
            None => history[to + 1..].iter().find(|release| release.outcome.is_verdict()),
        };
        let audit = self.comparable(&history[to]).await?;
        let diff = match old {
            Some(old) => Diff::between(&self.comparable(old).await?, &audit),
            None => Diff::added(&audit),
        };
        Ok(Comparison { old: old.cloned(), new: history[to].clone(), diff })
    }

    /// The release once it is audited, or as it stands when the wait is over.
    pub(super) async fn settled(&self, mut release: Release, Wait { wait }: Wait) -> Answer<Release> {
        let Some(until) = wait else { return Ok(release) };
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
