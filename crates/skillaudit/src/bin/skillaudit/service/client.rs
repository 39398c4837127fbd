//! Speaks to a service's API.

use std::fmt;
use std::time::Duration;

use serde::Deserialize;
use sha2::{Digest, Sha256};
use skillaudit_model::Outcome;
use skillaudit_remote::http::{Client, Request, Response};

use super::parcel::Parcel;

const TIMEOUT: Duration = Duration::from_secs(300);
const MAX_ANSWER_BYTES: u64 = 256 << 20;

pub(crate) struct Remote {
    client: Client,
    base: String,
    token: String,
}

/// One version of a skill, as the service holds it.
#[derive(Deserialize)]
pub(crate) struct Release {
    id: i64,
    sha256: String,
    #[serde(rename = "outcome")]
    state: State,
    /// Absent from a service that has no desk.
    standing: Option<String>,
    #[serde(default)]
    pub(crate) breaches: u64,
    summary: Option<String>,
    page: String,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum State {
    Pending,
    #[serde(untagged)]
    Audited(Outcome),
}

impl Release {
    /// The audit's outcome, or what moderators have put in its place. None while it is pending.
    pub(crate) fn outcome(&self) -> Option<Outcome> {
        let State::Audited(outcome) = self.state else { return None };
        Some(match self.standing.as_deref() {
            Some("pass") => Outcome::Pass,
            Some("review") => Outcome::Review,
            Some("block" | "taken-down") => Outcome::Block,
            _ => outcome,
        })
    }

    /// Why it does not simply pass.
    pub(crate) fn explanation(&self) -> Option<String> {
        let State::Audited(outcome) = self.state else { return None };
        match self.standing.as_deref().filter(|standing| *standing != outcome.as_str()) {
            Some(standing) => Some(format!("The audit says {}, but moderation makes it {standing}.", outcome.as_str())),
            None => self.summary.clone().filter(|_| outcome != Outcome::Pass),
        }
    }
}

#[derive(Debug)]
pub(crate) enum Failure {
    /// This skill was not taken; others may be.
    Skill(String),
    /// No skill would be.
    Service(String),
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Skill(cause) | Self::Service(cause)) = self;
        f.write_str(cause)
    }
}

impl Remote {
    pub(crate) fn new(base: &str, token: &str) -> Self {
        Self { client: Client::new(), base: base.trim_end_matches('/').to_owned(), token: token.trim().to_owned() }
    }

    pub(crate) fn page(&self, release: &Release) -> String {
        skillaudit_remote::http::without_secrets(&self.base).trim_end_matches('/').to_owned() + &release.page
    }

    /// Sends a parcel unless the service has it, and says whether it was sent. A full queue is waited out.
    pub(crate) fn deliver(&self, parcel: &Parcel) -> Result<(Release, bool), Failure> {
        let Parcel { owner, skill, .. } = parcel;
        let version = parcel.version.replace('+', "%2B");
        let known =
            self.send(Request::get(format!("{}/api/v1/skills/{owner}/{skill}/versions/{version}", self.base)))?;
        if known.status != 404 {
            let known = release(&known)?;
            if known.sha256 == hex::encode(Sha256::digest(&parcel.archive)) {
                return Ok((known, false));
            }
        }
        let url = format!("{}/api/v1/audits?owner={owner}&skill={skill}&version={version}", self.base);
        loop {
            let response = self.send(Request::post(&url, parcel.media_type, parcel.archive.clone()))?;
            if response.status != 429 {
                return Ok((release(&response)?, true));
            }
            std::thread::sleep(Duration::from_secs(1));
        }
    }

    /// Waits for a release's audit, however long it takes.
    pub(crate) fn wait(&self, mut pending: Release) -> Result<Release, Failure> {
        while pending.outcome().is_none() {
            pending =
                release(&self.send(Request::get(format!("{}/api/v1/audits/{}?wait=20", self.base, pending.id)))?)?;
        }
        Ok(pending)
    }

    fn send(&self, request: Request) -> Result<Response, Failure> {
        let request = request.bearer(&self.token).allow_plain_http().timeout(TIMEOUT).max_bytes(MAX_ANSWER_BYTES);
        self.client.send(&request).map_err(|error| Failure::Service(error.to_string()))
    }
}

fn release(response: &Response) -> Result<Release, Failure> {
    #[derive(Deserialize)]
    struct Problem {
        error: String,
    }

    if response.is_success() {
        return response.json().map_err(|_| Failure::Service("the answer is not a skillaudit service's".to_owned()));
    }
    let cause = response.json::<Problem>().map_or_else(|_| response.explanation(), |problem| problem.error);
    Err(match response.status {
        400 | 403 | 408 | 409 | 413 | 415 => Failure::Skill(cause),
        status => Failure::Service(format!("the service answered {status}: {cause}")),
    })
}
