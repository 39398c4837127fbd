//! A request's named values, from its query or its form.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use skillaudit_model::printable;
use skillaudit_report::Format;

use super::{Answer, Deadline, Problem};
use crate::store::{Filter, State};

pub(super) const MAX_VALUE_BYTES: usize = 512;
pub(super) const DEFAULT_LIMIT: i64 = 50;
pub(super) const MAX_LIMIT: i64 = 200;
pub(super) const FILTERS: [&str; 7] = ["q", "owner", "skill", "outcome", "rule", "host", "latest"];

/// An empty value counts as absent, since that is how a form sends a field left alone.
#[derive(Default)]
pub(crate) struct Params {
    values: BTreeMap<String, String>,
    deadline: Option<Instant>,
}

impl<S: Sync> FromRequestParts<S> for Params {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
        let mut params = Self { deadline: parts.extensions.get::<Deadline>().map(|at| at.0), ..Self::default() };
        for (name, value) in form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes()) {
            params.set(&name, &value)?;
        }
        Ok(params)
    }
}

impl Params {
    pub(super) fn set(&mut self, name: &str, value: &str) -> Answer<()> {
        let (name, value) = (printable(name), value.trim());
        if name.len().max(value.len()) > MAX_VALUE_BYTES {
            return Err(Problem::bad_request(format!("a parameter is longer than {MAX_VALUE_BYTES} bytes")));
        }
        if !value.is_empty() && self.values.insert(name.to_string(), value.to_owned()).is_some() {
            return Err(Problem::bad_request(format!("`{name}` is given twice")));
        }
        Ok(())
    }

    /// Refuses any other name: a mistyped filter must not pass for no filter.
    pub(super) fn only(&self, known: &[&str]) -> Answer<()> {
        match self.values.keys().find(|name| !known.contains(&name.as_str())) {
            Some(name) => Err(Problem::bad_request(format!("`{name}` is not one of: {}", known.join(", ")))),
            None => Ok(()),
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }

    pub(super) fn text(&self, name: &str) -> &str {
        self.get(name).unwrap_or_default()
    }

    /// A version. One typed into a URL loses its `+` to a space.
    pub(super) fn version(&self, name: &str) -> Option<String> {
        self.get(name).map(|version| version.replace(' ', "+"))
    }

    pub(super) fn flag(&self, name: &str) -> Answer<bool> {
        match self.get(name) {
            Some("true" | "1") => Ok(true),
            Some("false" | "0") | None => Ok(false),
            Some(_) => Err(Problem::bad_request(format!("`{name}` must be true or false"))),
        }
    }

    pub(super) fn limit(&self) -> Answer<usize> {
        Ok(self.number("limit", 1..=MAX_LIMIT)?.unwrap_or(DEFAULT_LIMIT) as usize)
    }

    pub(super) fn cursor(&self) -> Answer<Option<i64>> {
        self.number("cursor", 0..=i64::MAX)
    }

    /// When to stop waiting for a pending audit, if the caller wants to wait.
    pub(super) fn wait(&self) -> Answer<Option<Instant>> {
        let until = self.number("wait", 0..=3600)?.map(|wait| Instant::now() + Duration::from_secs(wait as u64));
        Ok(until.min(self.deadline))
    }

    pub(super) fn format(&self) -> Answer<Format> {
        self.get("format").map_or(Ok(Format::Json), str::parse).map_err(|error| Problem::bad_request(error.to_string()))
    }

    pub(super) fn filter(&self) -> Answer<Filter> {
        let unknown = || Problem::bad_request("`outcome` must be pass, review, block, error or pending");
        Ok(Filter {
            text: self.text("q").to_owned(),
            owner: self.text("owner").to_owned(),
            skill: self.text("skill").to_owned(),
            outcome: self.get("outcome").map(|outcome| State::parse(outcome).ok_or_else(unknown)).transpose()?,
            rule: self.text("rule").to_owned(),
            host: self.text("host").to_owned(),
            latest: self.flag("latest")?,
        })
    }

    /// The same query, at another page.
    pub(super) fn with_cursor(&self, cursor: Option<i64>) -> String {
        let kept = self.values.iter().filter(|(name, _)| *name != "cursor");
        let cursor = cursor.map(|cursor| ("cursor", cursor.to_string()));
        form_urlencoded::Serializer::new(String::new()).extend_pairs(kept).extend_pairs(cursor).finish()
    }

    fn number(&self, name: &str, range: RangeInclusive<i64>) -> Answer<Option<i64>> {
        let wrong = || Problem::bad_request(format!("`{name}` must be from {} to {}", range.start(), range.end()));
        let parse = |text: &str| text.parse().ok().filter(|number| range.contains(number)).ok_or_else(wrong);
        self.get(name).map(parse).transpose()
    }
}
