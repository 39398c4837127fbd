//! Looks up hashes on VirusTotal. Nothing here can upload a file.

mod quota;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::Value;
use skillaudit_model::{Confidence, EngineReport, EngineStatus, Finding, Severity};

pub use self::quota::Quota;
use self::quota::Schedule;
use super::rules::VIRUSTOTAL_DETECTION;
use super::service::{Auth, Service};
use super::{Engine, Failure, Key, Opinion, Outgoing, Subject, count, evidence, lock, section};
use crate::http::Request;

const RETRIES: u32 = 2;
const BACKOFF: Duration = Duration::from_millis(500);
/// The wait after a 429 that names none: another run may have used this minute's look-ups.
const QUOTA_WAIT: Duration = Duration::from_secs(60);
const REMEMBER_FOR: Duration = Duration::from_secs(3600);
/// So that one skill cannot use up the day's quota.
const MAX_HASHES: usize = 50;
/// One or two vendors are often wrong about harmless programs.
const VENDORS_TO_BLOCK: u64 = 5;
const VENDORS_TO_REVIEW: u64 = 2;

pub struct VirusTotal {
    service: Service,
    timeout: Duration,
    schedule: Mutex<Schedule>,
    /// The skills of one archive share its hash. Each slot is held during its look-up, so that it is made once.
    remembered: Mutex<HashMap<String, (Instant, Slot)>>,
}

type Slot = Arc<Mutex<Option<Sighting>>>;

#[derive(Clone, Copy)]
enum Sighting {
    NotSeen,
    Seen(Votes),
}

#[derive(Clone, Copy, Deserialize)]
struct Votes {
    malicious: u32,
    suspicious: u32,
    harmless: u32,
    undetected: u32,
}

struct Hashed<'a> {
    /// `None` for the archive that the skill came in.
    file: Option<&'a str>,
    sha256: &'a str,
}

impl VirusTotal {
    pub const NAME: &str = "virustotal";
    pub const TITLE: &str = "VirusTotal";
    pub const DEFAULT_URL: &str = "https://www.virustotal.com/api/v3";
    pub const KEY_VARIABLES: [&str; 2] = ["VIRUSTOTAL_API_KEY", "VT_API_KEY"];

    /// Without a key it can only preview.
    pub fn new(url: &str, key: Option<Key>, quota: Quota, timeout: Duration) -> Result<Self, Failure> {
        let service = Service::new(url, timeout)?.with_key(Auth::Header("x-apikey"), key);
        Ok(Self { service, timeout, schedule: Mutex::new(Schedule::new(quota)), remembered: Mutex::default() })
    }

    fn url(&self, sha256: &str) -> String {
        self.service.url(&format!("files/{sha256}"))
    }

    fn look_up(&self, sha256: &str) -> Result<Sighting, Failure> {
        let slot = {
            let mut remembered = lock(&self.remembered);
            remembered.retain(|_, (since, _)| since.elapsed() < REMEMBER_FOR);
            Arc::clone(&remembered.entry(sha256.to_owned()).or_insert_with(|| (Instant::now(), Slot::default())).1)
        };
        let mut slot = lock(&slot);
        let sighting = slot.map_or_else(|| self.ask(sha256), Ok)?;
        Ok(*slot.insert(sighting))
    }

    /// Retries are made here rather than by the client, since each one counts against the quota.
    fn ask(&self, sha256: &str) -> Result<Sighting, Failure> {
        let mut attempt = 0;
        let response = loop {
            self.service.check_health()?;
            let slot = lock(&self.schedule).book(Instant::now())?;
            std::thread::sleep(slot.saturating_duration_since(Instant::now()));
            let response = self.service.send(Request::get(self.url(sha256)).retries(0))?;
            let wait = response.retry_after().unwrap_or(if response.status == 429 { QUOTA_WAIT } else { BACKOFF });
            if response.is_success() || !response.is_transient() || attempt == RETRIES || wait > self.timeout {
                break response;
            }
            std::thread::sleep(wait);
            attempt += 1;
        };
        // A 404 from a mistyped address must not read as an unknown file.
        if response.status == 404 && response.json::<Value>().is_ok_and(|body| body["error"]["code"] == "NotFoundError")
        {
            return Ok(Sighting::NotSeen);
        }
        let body: Value = response.success()?.json()?;
        let votes = Votes::deserialize(&body["data"]["attributes"]["last_analysis_stats"]);
        votes.map(Sighting::Seen).map_err(|_| Failure::new("the reply is malformed: it has no vendor counts"))
    }
}

impl Engine for VirusTotal {
    fn report(&self, status: EngineStatus, summary: String) -> EngineReport {
        section(Self::NAME, Self::TITLE, status, summary)
    }

    fn fault(&self) -> Option<Failure> {
        (!self.service.has_key()).then(|| Failure::new(format!("no key: set {}", Self::KEY_VARIABLES[0])))
    }

    fn identity(&self) -> String {
        format!("{} {}", Self::NAME, self.service.base())
    }

    fn examine(&self, subject: &Subject<'_>) -> Opinion {
        let hashes = hashes(subject);
        let summary = "The skill is not an archive and holds no archive or program.".to_owned();
        let mut opinion = Opinion::from(self.report(EngineStatus::Skipped, summary));
        let mut failure = self.fault();
        let mut sightings = Vec::new();
        for (index, hashed) in hashes.iter().enumerate() {
            if index == MAX_HASHES {
                failure
                    .get_or_insert(Failure::new(format!("only {MAX_HASHES} of {} files were looked up", hashes.len())));
            }
            if failure.is_some() {
                break;
            }
            match self.look_up(hashed.sha256) {
                Ok(sighting) => {
                    let label = hashed.file.unwrap_or("The skill's archive");
                    opinion.detail(label, format!("{} (SHA-256 {})", sighting.describe(), hashed.sha256));
                    opinion.findings.extend(finding(subject, hashed, sighting));
                    sightings.push(sighting);
                }
                Err(cause) => failure = Some(cause),
            }
        }
        if let Some(failure) = failure {
            opinion.fail(&failure);
        } else if !sightings.is_empty() {
            opinion.report.status = EngineStatus::Ran;
            opinion.report.summary = summarise(&sightings, opinion.findings.len());
        }
        opinion
    }

    fn preview(&self, subject: &Subject<'_>) -> Option<Vec<Outgoing>> {
        let request =
            |hashed: &Hashed<'_>| Outgoing { to: format!("GET {}", self.url(hashed.sha256)), body: String::new() };
        Some(hashes(subject).iter().take(MAX_HASHES).map(request).collect())
    }
}

impl Votes {
    fn flagged(self) -> u64 {
        u64::from(self.malicious) + u64::from(self.suspicious)
    }

    /// Vendors that timed out or could not read the file are left out.
    fn total(self) -> u64 {
        self.flagged() + u64::from(self.harmless) + u64::from(self.undetected)
    }
}

impl Sighting {
    fn votes(self) -> Option<Votes> {
        match self {
            Self::Seen(votes) if votes.total() > 0 => Some(votes),
            _ => None,
        }
    }

    fn describe(self) -> String {
        match (self, self.votes()) {
            (Self::NotSeen, _) => "not seen by VirusTotal, so unknown".to_owned(),
            (_, None) => "seen by VirusTotal, but no vendor has given a verdict".to_owned(),
            (_, Some(votes)) if votes.flagged() == 0 => format!("{0}/{0} vendors report it clean", votes.total()),
            (_, Some(votes @ Votes { malicious, suspicious, .. })) => {
                let (flagged, total) = (votes.flagged(), votes.total());
                format!("{flagged}/{total} vendors flag it ({malicious} malicious, {suspicious} suspicious)")
            }
        }
    }
}

fn summarise(sightings: &[Sighting], flagged: usize) -> String {
    if let [only] = sightings {
        return format!("1 file looked up: {}.", only.describe());
    }
    let unknown = sightings.iter().filter(|sighting| sighting.votes().is_none()).count();
    let clean = sightings.len() - flagged - unknown;
    format!("{} looked up: {flagged} flagged, {clean} clean, {unknown} not seen.", count(sightings.len(), "file"))
}

fn hashes<'a>(subject: &Subject<'a>) -> Vec<Hashed<'a>> {
    let audit = subject.audit;
    let archive = subject.archive_sha256.or_else(|| audit.source.as_ref()?.sha256.as_deref());
    let mut files: Vec<_> = audit.coverage.files.iter().collect();
    files.sort_by_key(|file| !file.executable);
    let files = files.into_iter().filter_map(|file| Some((Some(file.path.as_str()), file.sha256.as_deref()?)));
    let all = archive.map(|sha256| (None, sha256)).into_iter().chain(files);
    all.filter(|(_, sha256)| sha256.len() == 64 && sha256.bytes().all(|byte| byte.is_ascii_hexdigit()))
        .map(|(file, sha256)| Hashed { file, sha256 })
        .collect()
}

fn finding(subject: &Subject<'_>, hashed: &Hashed<'_>, sighting: Sighting) -> Option<Finding> {
    let votes = sighting.votes().filter(|votes| votes.flagged() > 0)?;
    let file = hashed.file.unwrap_or_else(|| evidence::main_file(subject.audit));
    let mut finding = evidence::finding(&VIRUSTOTAL_DETECTION, file, &[hashed.sha256]);
    (finding.severity, finding.confidence) = match (u64::from(votes.malicious), votes.flagged()) {
        (VENDORS_TO_BLOCK.., _) => (Severity::Critical, Confidence::High),
        (_, VENDORS_TO_REVIEW..) => (Severity::High, Confidence::Medium),
        _ => (Severity::Medium, Confidence::Low),
    };
    finding.excerpt = format!("SHA-256 {}", hashed.sha256);
    finding.message = format!("{}: {}.", hashed.file.unwrap_or("The skill's archive"), sighting.describe());
    Some(finding)
}
