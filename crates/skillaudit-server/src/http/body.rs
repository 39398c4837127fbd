//! Small request bodies: JSON from a program, a form from a page.

use axum::body::{Bytes, to_bytes};
use axum::extract::Request;
use axum::http::StatusCode;
use serde::Deserializer;
use serde::de::DeserializeOwned;

use super::{Answer, Problem};

/// Room for the longest text with each character escaped.
const MAX_BYTES: usize = 64 << 10;

pub(super) async fn json<T: DeserializeOwned>(request: Request) -> Answer<T> {
    let bytes = read(request).await?;
    let value: serde_json::Value = serde_json::from_slice(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes))
        .map_err(|error| Problem::bad_request(format!("the body must be JSON in UTF-8: {error}")))?;
    parse(value)
}

pub(super) async fn form<T: DeserializeOwned>(request: Request) -> Answer<T> {
    from_form(&read(request).await?)
}

pub(super) fn from_form<T: DeserializeOwned>(encoded: &[u8]) -> Answer<T> {
    parse(serde_urlencoded::Deserializer::new(form_urlencoded::parse(encoded)))
}

async fn read(request: Request) -> Answer<Bytes> {
    let refusal = || format!("the body was cut short, or holds more than {MAX_BYTES} bytes");
    to_bytes(request.into_body(), MAX_BYTES).await.map_err(|_| Problem::new(StatusCode::PAYLOAD_TOO_LARGE, refusal()))
}

/// Names the field that is wrong.
fn parse<'de, T: DeserializeOwned>(from: impl Deserializer<'de>) -> Answer<T> {
    serde_path_to_error::deserialize(from).map_err(|error| {
        Problem::bad_request(match error.path().iter().next() {
            Some(_) => format!("`{}`: {}", error.path(), error.inner()),
            None => error.inner().to_string(),
        })
    })
}
