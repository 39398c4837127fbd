//! Brings a skill that is not on this machine into a temporary folder, without running any of it.

mod clawhub;
mod download;
mod git;
mod leftovers;
mod target;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use skillaudit_model::Provenance;
use tempfile::TempDir;

use crate::http;
pub use leftovers::abandon_all;
use leftovers::temporary_folder;
use target::Kind;
pub use target::Target;

/// Why a target could not be fetched. No variant holds a secret.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The target is not well formed.
    #[error("{0}")]
    Target(String),
    /// The source answered, but not with a skill that can be audited.
    #[error("{0}")]
    Source(String),
    #[error("the source is larger than the limit of {0}")]
    TooLarge(String),
    #[error("fetching took longer than the limit of {0:?}")]
    TimedOut(Duration),
    #[error("git failed: {0}")]
    Git(String),
    #[error(transparent)]
    Http(#[from] http::Error),
    #[error("cannot keep the fetched files: {0}")]
    Io(#[from] std::io::Error),
}

/// A service's address, and the token that is sent there and nowhere else.
#[derive(Clone)]
pub struct Service {
    pub url: String,
    pub token: Option<String>,
}

/// Where to fetch from, and how much.
#[derive(Clone)]
#[non_exhaustive]
pub struct Fetcher {
    pub github: Service,
    pub clawhub: Service,
    /// The most to download, and the most to write to disk.
    pub max_bytes: u64,
    pub max_files: usize,
    /// The time for one target.
    pub timeout: Duration,
}

impl Default for Fetcher {
    fn default() -> Self {
        Self {
            github: Service { url: "https://github.com".to_owned(), token: None },
            clawhub: Service { url: "https://clawhub.ai".to_owned(), token: None },
            max_bytes: 256 << 20,
            max_files: 100_000,
            timeout: Duration::from_secs(120),
        }
    }
}

/// A target's files on disk.
#[derive(Debug)]
#[non_exhaustive]
pub struct Fetched {
    /// A folder, an archive or a Markdown file.
    pub path: PathBuf,
    pub provenance: Provenance,
    /// What the source refers to but does not hold.
    pub omissions: Vec<Omission>,
    /// Holds `path`, and removes it when dropped.
    pub folder: TempDir,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Omission {
    pub path: PathBuf,
    pub kind: OmissionKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OmissionKind {
    Submodule,
    /// A Git LFS pointer, which a checkout would replace with other bytes.
    LargeFile,
}

impl Fetcher {
    /// The defaults, with the addresses, tokens and limits that the environment gives.
    pub fn from_env() -> Result<Self, Error> {
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
        let number = |name: &str| {
            let parsed = variable(name).map(|value| value.trim().parse::<u32>().ok().filter(|&number| number > 0));
            let wrong = || Error::Target(format!("{name} must be a whole number above zero"));
            parsed.map(|number| number.map(u64::from).ok_or_else(wrong)).transpose()
        };
        let mut fetcher = Self::default();
        for (service, name) in [(&mut fetcher.github, "GITHUB"), (&mut fetcher.clawhub, "CLAWHUB")] {
            if let Some(url) = variable(&format!("SKILLAUDIT_{name}_URL")) {
                service.url = url.trim().trim_end_matches('/').to_owned();
            }
            service.token = variable(&format!("{name}_TOKEN"));
        }
        fetcher.github.token = variable("GH_TOKEN").or(fetcher.github.token);
        fetcher.max_bytes = number("SKILLAUDIT_FETCH_MIB")?.map_or(fetcher.max_bytes, |mib| mib << 20);
        fetcher.timeout = number("SKILLAUDIT_FETCH_SECONDS")?.map_or(fetcher.timeout, Duration::from_secs);
        Ok(fetcher)
    }

    /// Reads a target as typed, for which [`Target::is_remote`] holds.
    pub fn parse(&self, target: &str) -> Result<Target, Error> {
        Target::parse(target, self)
    }

    pub fn fetch(&self, target: &Target) -> Result<Fetched, Error> {
        let job = Job { fetcher: self, client: http::Client::new(), started: Instant::now() };
        match &target.kind {
            Kind::StandardInput => download::read(&job, std::io::stdin().lock()),
            Kind::Git(repository) => git::fetch(&job, repository),
            Kind::Link(url) => download::link(&job, url),
            Kind::ClawHub(listing) => clawhub::fetch(&job, listing),
        }
    }
}

/// The fetching of one target, whose steps share one allowance of time.
struct Job<'a> {
    fetcher: &'a Fetcher,
    client: http::Client,
    started: Instant,
}

impl Job<'_> {
    fn time_left(&self) -> Result<Duration, Error> {
        self.fetcher.timeout.checked_sub(self.started.elapsed()).ok_or(Error::TimedOut(self.fetcher.timeout))
    }

    fn too_large(&self) -> Error {
        Error::TooLarge(http::size(self.fetcher.max_bytes))
    }

    fn send(&self, request: http::Request) -> Result<http::Response, Error> {
        let request = request.timeout(self.time_left()?).max_bytes(self.fetcher.max_bytes);
        self.client.send(&request).map_err(|error| match error {
            http::Error::TimedOut { .. } => Error::TimedOut(self.fetcher.timeout),
            http::Error::TooLarge { .. } => self.too_large(),
            other => other.into(),
        })
    }
}

/// A name from a URL as one harmless path component.
fn file_name(name: &str) -> String {
    let kept: String = name.chars().filter(|&c| c.is_alphanumeric() || "-_.".contains(c)).take(64).collect();
    match kept.trim_matches('.') {
        "" => "skill".to_owned(),
        name => name.to_owned(),
    }
}
