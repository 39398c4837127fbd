//! What a registry says of its skills: a catalog of them all, or a file that it writes into each.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use jiff::Timestamp;
use serde_json::Value;

use crate::{files, paths};

const LARGEST_METADATA: u64 = 1 << 20;
/// A larger count since 1970 is of milliseconds.
const MOST_SECONDS: i64 = 100_000_000_000;

#[derive(Clone, Debug, Default)]
pub(super) struct Record {
    pub(super) owner: Option<String>,
    pub(super) name: Option<String>,
    pub(super) version: Option<String>,
    pub(super) published: Option<Timestamp>,
    pub(super) first_published: Option<Timestamp>,
}

/// Reads `now`, a day, or a moment in RFC 3339.
pub fn parse_date(text: &str) -> anyhow::Result<Timestamp> {
    let in_utc = || text.parse::<jiff::civil::DateTime>().and_then(|time| jiff::tz::TimeZone::UTC.to_timestamp(time));
    let date = if text == "now" { Ok(Timestamp::now()) } else { text.parse().or_else(|_| in_utc()) };
    date.map_err(|_| anyhow!("`{text:.40}` is no date such as 2026-03-01 or 2026-03-01T12:00:00Z"))
}

fn date(value: &Value) -> anyhow::Result<Timestamp> {
    match value.as_i64() {
        Some(seconds @ ..MOST_SECONDS) => Ok(Timestamp::from_second(seconds)?),
        Some(milliseconds) => Ok(Timestamp::from_millisecond(milliseconds)?),
        None => parse_date(value.as_str().context("a date must be text or a whole number")?),
    }
}

impl Record {
    /// Takes our own names for the fields, and those of ClawHub and its mirror.
    fn of(json: &Value) -> anyhow::Result<Self> {
        ensure!(json.is_object(), "expected a JSON object");
        let field = |names: &[&str]| names.iter().find_map(|name| json.pointer(name).filter(|value| !value.is_null()));
        let text = |names: &[&str]| Some(field(names)?.as_str()?.trim().to_owned()).filter(|text| !text.is_empty());
        let history = json["history"].as_array().into_iter().flatten().filter_map(|version| version.get("publishedAt"));
        let published = field(&["/published", "/publishedAt", "/latest/publishedAt"]);
        let earlier: Vec<_> = field(&["/first_published", "/createdAt"])
            .into_iter()
            .chain(history)
            .chain(published.filter(|_| json["history"].is_array()))
            .map(date)
            .collect::<Result<_, _>>()?;
        Ok(Self {
            owner: text(&["/owner/handle", "/owner", "/ownerHandle", "/ownerId"]),
            name: text(&["/slug", "/name"]),
            version: text(&["/version", "/latest/version"]),
            published: published.map(date).transpose()?,
            first_published: earlier.into_iter().min(),
        })
    }

    /// Its own fields, and the other's where it has none.
    pub(super) fn or(self, other: Self) -> Self {
        Self {
            owner: self.owner.or(other.owner),
            name: self.name.or(other.name),
            version: self.version.or(other.version),
            published: self.published.or(other.published),
            first_published: self.first_published.or(other.first_published),
        }
    }
}

/// `None` if the skill has no such file. A link or a pipe is none that a registry wrote.
pub(super) fn metadata(file: &Path) -> anyhow::Result<Option<Record>> {
    let Some(found) = file.symlink_metadata().ok().filter(std::fs::Metadata::is_file) else { return Ok(None) };
    ensure!(found.len() <= LARGEST_METADATA, "{} is larger than 1 MiB", file.display());
    let record =
        serde_json::from_str(&files::read_text(file)?).map_err(anyhow::Error::from).and_then(|json| Record::of(&json));
    record.map(Some).with_context(|| format!("cannot read {}", file.display()))
}

/// One JSON object a line, each with a `path` relative to the catalog.
pub(super) fn catalog(file: &Path) -> anyhow::Result<HashMap<PathBuf, Record>> {
    let base = paths::absolute(file).parent().map(Path::to_owned).unwrap_or_default();
    let entry = |line: &str| -> anyhow::Result<_> {
        let json: Value = serde_json::from_str(line).map_err(|_| anyhow!("expected one JSON object a line"))?;
        let path = json["path"].as_str().context("it has no `path`")?;
        Ok((paths::expand(path, &base), Record::of(&json)?))
    };
    let text = files::read_text(file)?;
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    lines.map(|(number, line)| entry(line).with_context(|| format!("{}, line {number}", file.display()))).collect()
}
