use std::time::Duration;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use ureq::http::{HeaderMap, StatusCode};

use super::Error;

const MAX_EXPLANATION_CHARS: usize = 300;

/// A reply, read whole.
#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub body: Vec<u8>,
    pub(super) headers: HeaderMap,
    pub(super) host: String,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok().map(str::trim)
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// The reply if it is a success, or else an error that quotes it.
    pub fn success(self) -> Result<Self, Error> {
        if self.is_success() {
            return Ok(self);
        }
        let mut explanation = self.explanation();
        if let (429 | 503, Some(wait)) = (self.status, self.retry_after()) {
            explanation.push_str(&format!(" (it asks to wait {} s)", wait.as_secs()));
        }
        Err(Error::Status { explanation, host: self.host, status: self.status })
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Error> {
        serde_json::from_slice(&self.body)
            .map_err(|error| Error::Malformed { host: self.host.clone(), cause: brief(&error.to_string()) })
    }

    /// What the server said, as one short printable line.
    pub fn explanation(&self) -> String {
        let json: serde_json::Value = serde_json::from_slice(&self.body).unwrap_or_default();
        let text = String::from_utf8_lossy(&self.body);
        let message = ["/error/message", "/message", "/error"].iter().find_map(|path| json.pointer(path)?.as_str());
        match message.unwrap_or(&text).trim() {
            said if !said.is_empty() && !said.starts_with('<') => brief(said),
            _ => {
                let standard = StatusCode::from_u16(self.status).ok().and_then(|status| status.canonical_reason());
                standard.unwrap_or("no reason given").to_owned()
            }
        }
    }

    /// Whether the same request may succeed later.
    pub fn is_transient(&self) -> bool {
        match self.header("x-should-retry") {
            Some("true") => true,
            Some("false") => false,
            _ => matches!(self.status, 408 | 429 | 500 | 502..=504 | 529),
        }
    }

    /// How long the server asks callers to wait.
    pub fn retry_after(&self) -> Option<Duration> {
        let number = |name| self.header(name)?.parse::<f64>().ok();
        let until = |epoch: f64| (epoch - Timestamp::now().as_second() as f64).max(0.0);
        let date = || jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(self.header("retry-after")?).ok();
        // The reset headers come with every reply, but only say when to return after a 429.
        let reset = || number("ratelimit-reset").or_else(|| number("x-ratelimit-reset").map(until));
        let seconds = number("retry-after-ms")
            .map(|milliseconds| milliseconds / 1000.0)
            .or_else(|| number("retry-after"))
            .or_else(|| date().map(|date| until(date.as_second() as f64)))
            .or_else(|| reset().filter(|_| self.status == 429))?;
        Duration::try_from_secs_f64(seconds).ok()
    }
}

fn brief(text: &str) -> String {
    let line: String =
        text.split_whitespace().flat_map(|word| word.chars().chain([' '])).take(MAX_EXPLANATION_CHARS).collect();
    skillaudit_model::printable(line.trim_end()).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reply(status: u16, header: (&'static str, &str), body: &str) -> Response {
        let mut headers = HeaderMap::new();
        headers.insert(header.0, header.1.parse().unwrap());
        Response { status, body: body.into(), headers, host: "api.example".into() }
    }

    #[test]
    fn every_way_of_asking_to_wait_is_read() {
        let wait = |status, name, value| reply(status, (name, value), "").retry_after();
        assert_eq!(wait(429, "retry-after", "7"), Some(Duration::from_secs(7)));
        assert_eq!(wait(429, "retry-after-ms", "250"), Some(Duration::from_millis(250)));
        assert_eq!(wait(429, "ratelimit-reset", "3"), Some(Duration::from_secs(3)));
        assert_eq!(wait(429, "x-ratelimit-reset", "1000"), Some(Duration::ZERO));
        assert_eq!(wait(503, "retry-after", "Wed, 21 Oct 2015 07:28:00 GMT"), Some(Duration::ZERO));
        assert!(wait(503, "retry-after", "Fri, 01 Jan 2100 00:00:00 GMT").unwrap() > Duration::from_secs(86_400));
        assert_eq!(wait(500, "ratelimit-reset", "50"), None);
        for nonsense in ["-1", "NaN", "1e300", "soon"] {
            assert_eq!(wait(429, "retry-after", nonsense), None);
        }
    }

    #[test]
    fn an_explanation_is_one_short_printable_line() {
        let explain = |body: &str| reply(403, ("server", "test"), body).explanation();
        assert_eq!(explain(r#"{"error":{"message":"bad\nkey"}}"#), "bad key");
        assert_eq!(explain("<html>a page</html>"), "Forbidden");
        assert_eq!(explain("no\x1b[2J"), "no\\u{1b}[2J");
        assert_eq!(explain(&"x".repeat(5000)).len(), MAX_EXPLANATION_CHARS);
    }
}
