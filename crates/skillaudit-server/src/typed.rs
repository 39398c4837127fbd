//! Values as people and forms give them.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use skillaudit_model::printable;
use utoipa::ToSchema;

use crate::error::rfc_3339;

pub(crate) const MAX_WORDS_LENGTH: usize = 4000;

/// A reason, an appeal or an answer: 1 to 4,000 characters of plain text.
#[derive(Deserialize, ToSchema)]
#[serde(try_from = "String")]
pub(crate) struct Words(pub(crate) String);

impl Words {
    /// The checked text of a form's field, which `what` names.
    pub(crate) fn of(what: &str, typed: &str) -> Result<String, crate::Error> {
        Self::try_from(typed.to_owned()).map(|it| it.0).map_err(|why| crate::Error::invalid(format!("{what} {why}")))
    }
}

impl TryFrom<String> for Words {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let text = text.trim().replace("\r\n", "\n");
        match text.chars().count() {
            0 => Err("must not be empty".to_owned()),
            1..=MAX_WORDS_LENGTH => Ok(Self(printable(&text).into_owned())),
            _ => Err(format!("must hold at most {MAX_WORDS_LENGTH} characters")),
        }
    }
}

pub(crate) fn flag<'de, D: Deserializer<'de>>(from: D) -> Result<bool, D::Error> {
    match String::deserialize(from)?.as_str() {
        "true" | "1" => Ok(true),
        "false" | "0" => Ok(false),
        _ => Err(D::Error::custom("must be true or false")),
    }
}

/// A day or a time, as the database holds times.
pub(crate) fn time<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    // An offset that is typed into a URL loses its `+` to a space.
    let text = String::deserialize(from)?.replace(' ', "+");
    let day = || Offset::UTC.to_timestamp(text.parse::<Date>().ok().filter(|_| text.len() == 10)?.into()).ok();
    let time = text.parse::<Timestamp>().ok().or_else(day);
    time.map(rfc_3339)
        .ok_or_else(|| D::Error::custom("must be a day or a time, such as 2026-01-31 or 2026-01-31T09:30:00Z"))
}
