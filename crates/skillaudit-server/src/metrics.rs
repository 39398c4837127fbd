//! Prometheus metrics. Counters are this process's; gauges are read from the database when asked for.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use skillaudit_model::Outcome;

use crate::error::{Error, Result};
use crate::store::{State, Store};

type Labels = Vec<(&'static str, String)>;

pub(crate) struct Metrics {
    registry: Registry,
    requests: Family<Labels, Counter>,
    request_seconds: Family<Labels, Histogram>,
    audits: Family<Labels, Counter>,
    audit_seconds: Histogram,
    releases: Family<Labels, Gauge>,
    queue_length: Gauge,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let seconds: fn() -> Histogram = || Histogram::new(exponential_buckets(0.001, 4.0, 9));
        let mut this = Self {
            registry: Registry::with_prefix("skillaudit"),
            requests: Family::default(),
            request_seconds: Family::new_with_constructor(seconds),
            audits: Family::default(),
            audit_seconds: seconds(),
            releases: Family::default(),
            queue_length: Gauge::default(),
        };
        let registry = &mut this.registry;
        registry.register("http_requests", "Requests answered", this.requests.clone());
        registry.register("http_request_seconds", "Time taken to answer", this.request_seconds.clone());
        registry.register("audits", "Audits that this process stored", this.audits.clone());
        registry.register("audit_seconds", "Time taken to audit an upload", this.audit_seconds.clone());
        registry.register("releases", "Versions stored", this.releases.clone());
        registry.register("queue_length", "Uploads that wait for their audit", this.queue_length.clone());
        this
    }

    /// `route` is the route's pattern, never the path, so that callers cannot add series.
    pub(crate) fn request(&self, route: &str, status: u16, took: Duration) {
        let mut labels = vec![("route", route.to_owned())];
        self.request_seconds.get_or_create(&labels).observe(took.as_secs_f64());
        labels.push(("status", status.to_string()));
        self.requests.get_or_create(&labels).inc();
    }

    pub(crate) fn audit(&self, outcome: Outcome, took: Duration) {
        self.audits.get_or_create(&vec![("outcome", outcome.as_str().to_owned())]).inc();
        self.audit_seconds.observe(took.as_secs_f64());
    }

    pub(crate) async fn render(&self, store: &Store) -> Result<String> {
        let totals = store.totals().await?;
        for &state in State::ALL {
            let total = totals.iter().find(|(counted, _)| *counted == state).map_or(0, |(_, total)| *total);
            self.releases.get_or_create(&vec![("outcome", state.as_str().to_owned())]).set(total);
        }
        self.queue_length.set(store.queue_length().await?);
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).map_err(Error::new)?;
        Ok(text)
    }
}
