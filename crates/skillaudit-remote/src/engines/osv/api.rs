//! OSV's web API.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde_json::{Value, json};

use super::Matches;
use super::record::{Record, Release, nullable};
use crate::engines::service::Service;
use crate::engines::{Failure, Outgoing, lock, map_in_parallel};

const QUERY_PATH: &str = "v1/querybatch";
const MAX_QUERIES: usize = 1000;
const MAX_PAGES: usize = 50;
const MAX_REMEMBERED: usize = 20_000;
const PARALLEL_FETCHES: usize = 4;

pub(super) struct Api {
    pub(super) service: Service,
    /// Records by id and time of change: many skills pin the same packages.
    remembered: Mutex<HashMap<Listed, Arc<Record>>>,
}

#[derive(Deserialize)]
struct Batch {
    results: Vec<Page>,
}

#[derive(Deserialize)]
struct Page {
    #[serde(default, deserialize_with = "nullable")]
    vulns: Vec<Listed>,
    next_page_token: Option<String>,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
struct Listed {
    id: String,
    modified: Option<String>,
}

/// For each record, the releases that it was listed for.
type Listing = BTreeMap<Listed, Vec<usize>>;

impl Api {
    pub(super) fn new(service: Service) -> Self {
        Self { service, remembered: Mutex::default() }
    }

    pub(super) fn look_up(&self, releases: &[Release], matches: &mut Matches) -> Result<(), Failure> {
        let mut listing = Listing::new();
        let mut outcome = self.list(releases, &mut listing);
        let listing: Vec<_> = listing.into_iter().collect();
        let records = map_in_parallel(&listing, PARALLEL_FETCHES, |(listed, _)| self.fetch(listed));
        for ((listed, indices), record) in listing.iter().zip(records) {
            let record = record.unwrap_or_else(|failure| {
                outcome = outcome.clone().and(Err(failure));
                Arc::new(Record::bare(&listed.id))
            });
            indices.iter().for_each(|&index| matches[index].push(Arc::clone(&record)));
        }
        outcome
    }

    pub(super) fn preview(&self, releases: &[Release]) -> Vec<Outgoing> {
        let request = |batch: &[Release]| Outgoing {
            to: format!("POST {}", self.service.url(QUERY_PATH)),
            body: json!({"queries": batch.iter().map(query).collect::<Vec<_>>()}).to_string(),
        };
        releases.chunks(MAX_QUERIES).map(request).collect()
    }

    fn list(&self, releases: &[Release], listing: &mut Listing) -> Result<(), Failure> {
        let mut pending: Vec<(usize, Value)> = releases.iter().map(query).enumerate().collect();
        for _ in 0..MAX_PAGES {
            for batch in std::mem::take(&mut pending).chunks(MAX_QUERIES) {
                let body = json!({"queries": batch.iter().map(|(_, query)| query).collect::<Vec<_>>()});
                let reply: Batch = self.service.post(QUERY_PATH, &body)?.json()?;
                if reply.results.len() != batch.len() {
                    let (asked, answered) = (batch.len(), reply.results.len());
                    return Err(Failure::new(format!("the reply answers {answered} of {asked} queries")));
                }
                for ((index, query), page) in batch.iter().zip(reply.results) {
                    page.vulns.into_iter().for_each(|listed| listing.entry(listed).or_default().push(*index));
                    if let Some(token) = page.next_page_token.filter(|token| !token.is_empty()) {
                        let mut query = query.clone();
                        query["page_token"] = token.into();
                        pending.push((*index, query));
                    }
                }
            }
            if pending.is_empty() {
                return Ok(());
            }
        }
        Err(Failure::new(format!("the reply runs to more than {MAX_PAGES} pages")))
    }

    fn fetch(&self, listed: &Listed) -> Result<Arc<Record>, Failure> {
        if let Some(record) = lock(&self.remembered).get(listed) {
            return Ok(Arc::clone(record));
        }
        let id = &listed.id;
        if !id.starts_with(char::is_alphanumeric)
            || !id.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:".contains(c))
        {
            return Err(Failure::new("the reply holds a malformed record id"));
        }
        let record: Arc<Record> = Arc::new(self.service.get(&format!("v1/vulns/{id}"))?.json()?);
        let mut remembered = lock(&self.remembered);
        if remembered.len() >= MAX_REMEMBERED {
            remembered.clear();
        }
        remembered.insert(listed.clone(), Arc::clone(&record));
        Ok(record)
    }
}

fn query(release: &Release) -> Value {
    let package = &release.package;
    json!({"package": {"ecosystem": package.ecosystem, "name": package.name}, "version": release.version})
}
