use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skillaudit_model::Outcome;

use super::Store;
use crate::db::{Row, Value};
use crate::error::{Error, Result};
use crate::names::{SkillName, sort_newest_first};

pub(super) const COLUMNS: &str = "r.id, r.owner, r.skill, r.version, r.submitted_at, r.upload_id, \
    u.sha256, u.size, u.revision, u.outcome, u.risk, u.summary, u.engine, u.audited_at";

/// An audit's outcome, or `pending` until there is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum State {
    Pending,
    Pass,
    Review,
    Block,
    Error,
}

impl State {
    pub(crate) const ALL: [Self; 5] = [Self::Pass, Self::Review, Self::Block, Self::Error, Self::Pending];

    pub(crate) fn outcome(self) -> Option<Outcome> {
        match self {
            Self::Pending => None,
            Self::Pass => Some(Outcome::Pass),
            Self::Review => Some(Outcome::Review),
            Self::Block => Some(Outcome::Block),
            Self::Error => Some(Outcome::Error),
        }
    }

    pub(crate) fn as_str(self) -> &'static str {
        self.outcome().map_or("pending", Outcome::as_str)
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|state| state.as_str() == text)
    }

    pub(super) fn of(row: &Row) -> Result<Self> {
        let text: String = row.get("outcome")?;
        Self::parse(&text).ok_or_else(|| Error::new(format!("the database holds the unknown outcome `{text}`")))
    }
}

/// One version of a skill.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Release {
    pub(crate) id: i64,
    pub(crate) owner: String,
    pub(crate) skill: String,
    pub(crate) version: String,
    /// SHA-256 of the archive, in hex.
    pub(crate) sha256: String,
    /// The archive's size in bytes.
    pub(crate) size: i64,
    pub(crate) submitted_at: String,
    pub(crate) outcome: State,
    /// `low`, `medium` or `high`.
    pub(crate) risk: Option<String>,
    pub(crate) summary: Option<String>,
    pub(crate) audited_at: Option<String>,
    /// The version of the engine that made the audit, and its settings.
    pub(crate) engine: Option<String>,
    /// How many times these bytes have been audited: 0 while pending, then 1, and one more for each `reaudit`.
    pub(crate) revision: i64,
    #[serde(skip)]
    pub(crate) upload: i64,
}

impl Release {
    pub(super) fn from_row(row: &Row) -> Result<Self> {
        let optional = |column| row.get::<String>(column).map(|text| Some(text).filter(|text| !text.is_empty()));
        Ok(Self {
            id: row.get("id")?,
            owner: row.get("owner")?,
            skill: row.get("skill")?,
            version: row.get("version")?,
            sha256: row.get("sha256")?,
            size: row.get("size")?,
            submitted_at: row.get("submitted_at")?,
            outcome: State::of(row)?,
            risk: optional("risk")?,
            summary: optional("summary")?,
            audited_at: optional("audited_at")?,
            engine: optional("engine")?,
            revision: row.get("revision")?,
            upload: row.get("upload_id")?,
        })
    }

    /// `owner/skill@version`.
    pub(crate) fn label(&self) -> String {
        format!("{}/{}@{}", self.owner, self.skill, self.version)
    }
}

impl Store {
    pub(crate) async fn release(&self, id: i64) -> Result<Option<Release>> {
        Ok(self.releases("r.id = $1", &[Value::Int(id)]).await?.pop())
    }

    /// One version of a skill, or its latest.
    pub(crate) async fn version(&self, name: &SkillName, version: Option<&str>) -> Result<Option<Release>> {
        let name = name.to_string();
        let mut found = match version {
            Some(version) => {
                self.releases("r.name = $1 AND r.version = $2", &[Value::Text(&name), Value::Text(version)]).await?
            }
            None => {
                self.releases("r.id = (SELECT latest_id FROM skills WHERE name = $1)", &[Value::Text(&name)]).await?
            }
        };
        Ok(found.pop())
    }

    /// Every version of a skill, newest first.
    pub(crate) async fn history(&self, name: &SkillName) -> Result<Vec<Release>> {
        let mut releases = self.releases("r.name = $1", &[Value::Text(&name.to_string())]).await?;
        sort_newest_first(&mut releases, |release| (&release.version, release.id));
        Ok(releases)
    }

    pub(crate) async fn releases_of(&self, upload: i64) -> Result<Vec<Release>> {
        self.releases("r.upload_id = $1 ORDER BY r.id", &[Value::Int(upload)]).await
    }

    /// How many releases are in each state.
    pub(crate) async fn totals(&self) -> Result<Vec<(State, i64)>> {
        let rows = self.db.read("SELECT outcome, count(*) AS n FROM releases GROUP BY outcome", &[]).await?;
        rows.iter().map(|row| Ok((State::of(row)?, row.get("n")?))).collect()
    }

    async fn releases(&self, condition: &'static str, values: &[Value<'_>]) -> Result<Vec<Release>> {
        let sql = format!("SELECT {COLUMNS} FROM releases r JOIN uploads u ON u.id = r.upload_id WHERE {condition}");
        self.db.read(&sql, values).await?.iter().map(Release::from_row).collect()
    }
}
