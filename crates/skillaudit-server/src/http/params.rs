//! A request's named values, from its query or its form.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use axum::extract::FromRequestParts;
use axum::http::Uri;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;
use skillaudit_model::printable;
use skillaudit_report::Format;
use utoipa::IntoParams;

use super::{Answer, Deadline, Problem, body};

pub(super) const MAX_VALUE_BYTES: usize = 512;
const DEFAULT_LIMIT: i64 = 50;
const MAX_LIMIT: i64 = 200;

/// Which part of a list to give.
#[derive(Clone, Copy, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct Paging {
    /// The most items on a page.
    #[param(value_type = Option<u32>, minimum = 1, maximum = 200, default = 50)]
    pub(super) limit: usize,
    /// The `next_cursor` of the page before.
    #[param(value_type = Option<String>)]
    pub(super) cursor: Option<i64>,
}

/// When to stop waiting for a pending audit, if the caller wants to wait.
#[derive(Clone, Copy, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct Wait {
    /// Seconds to wait for a pending audit. The answer comes sooner if the server's time limit is shorter.
    #[param(value_type = Option<u32>, maximum = 3600)]
    pub(super) wait: Option<Instant>,
}

/// An empty value counts as absent, since that is how a form sends a field left alone.
#[derive(Clone, Default)]
pub(crate) struct Params {
    values: BTreeMap<String, String>,
    deadline: Option<Instant>,
}

impl<S: Sync> FromRequestParts<S> for Params {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
        Ok(Self { deadline: parts.extensions.get::<Deadline>().map(|at| at.0), ..Self::of_query(&parts.uri)? })
    }
}

impl Params {
    pub(super) fn of_query(uri: &Uri) -> Answer<Self> {
        let mut params = Self::default();
        for (name, value) in form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()) {
            params.set(&name, &value)?;
        }
        Ok(params)
    }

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
    pub(super) fn only(&self, known: &[String]) -> Answer<()> {
        match self.values.keys().find(|name| !known.contains(name)) {
            Some(name) if known.is_empty() => Err(Problem::bad_request(format!("`{name}`: this takes no parameter"))),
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

    pub(super) fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub(super) fn paging(&self) -> Answer<Paging> {
        let limit = self.number("limit", 1..=MAX_LIMIT)?.unwrap_or(DEFAULT_LIMIT) as usize;
        Ok(Paging { limit, cursor: self.number("cursor", 0..=i64::MAX)? })
    }

    pub(super) fn wait(&self) -> Answer<Wait> {
        let until = self.number("wait", 0..=3600)?.map(|wait| Instant::now() + Duration::from_secs(wait as u64));
        Ok(Wait { wait: until.min(self.deadline) })
    }

    pub(super) fn format(&self) -> Answer<Format> {
        self.get("format").map_or(Ok(Format::Json), str::parse).map_err(|error| Problem::bad_request(error.to_string()))
    }

    /// The values that `T` has fields for.
    pub(super) fn parse<T: DeserializeOwned>(&self) -> Answer<T> {
        body::from_form(form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.values).finish().as_bytes())
    }

    /// The same query, with another value for one name.
    pub(super) fn with(&self, name: &str, value: impl ToString) -> String {
        let kept = self.values.iter().filter(|(kept, _)| *kept != name);
        form_urlencoded::Serializer::new(String::new())
            .extend_pairs(kept)
            .append_pair(name, &value.to_string())
            .finish()
    }

    pub(super) fn number(&self, name: &str, range: RangeInclusive<i64>) -> Answer<Option<i64>> {
        let wrong = || Problem::bad_request(format!("`{name}` must be from {} to {}", range.start(), range.end()));
        let parse = |text: &str| text.parse().ok().filter(|number| range.contains(number)).ok_or_else(wrong);
        self.get(name).map(parse).transpose()
    }
}
