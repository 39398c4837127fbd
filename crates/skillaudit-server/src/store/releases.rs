use schemars::JsonSchema;
use serde::Serialize;
use skillaudit_model::Outcome;

use super::{Moderation, Need, Standing, Store};
use crate::db::{Row, Transaction, Value};
use crate::error::{Error, Result};
use crate::names::{SkillName, sort_newest_first};
use crate::words::words;

/// The query for each release among `rows`, which it calls `r`.
pub(super) fn select(rows: &str) -> String {
    format!(
        "SELECT r.*, u.sha256, u.size, u.revision, u.risk, u.engine, u.audited_at,
         coalesce(nullif(g.summary, ''), u.summary) AS summary, coalesce(g.breaches, 0) AS breaches
         FROM {rows} r JOIN uploads u ON u.id = r.upload_id LEFT JOIN readings g ON g.release_id = r.id"
    )
}

words! {
    /// An audit's outcome, or `pending` until there is one.
    pub(crate) enum State {
        Pass = "pass",
        Review = "review",
        Block = "block",
        Error = "error",
        Pending = "pending",
    }
}

impl State {
    pub(crate) fn outcome(self) -> Option<Outcome> {
        match self {
            Self::Pending => None,
            Self::Pass => Some(Outcome::Pass),
            Self::Review => Some(Outcome::Review),
            Self::Block => Some(Outcome::Block),
            Self::Error => Some(Outcome::Error),
        }
    }

    pub(crate) fn is_verdict(self) -> bool {
        matches!(self, Self::Pass | Self::Review | Self::Block)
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
    /// When its audit, its standing or its moderation last changed.
    pub(crate) changed_at: String,
    pub(crate) outcome: State,
    pub(crate) standing: Standing,
    pub(crate) moderation: Moderation,
    /// How many of its findings breach the policy. No moderator can pass those.
    pub(crate) breaches: i64,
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
    #[serde(skip)]
    pub(crate) need: Option<Need>,
    /// Grows whenever its page would change.
    #[serde(skip)]
    pub(crate) changes: i64,
}

impl Release {
    pub(super) fn from_row(row: &Row) -> Result<Self> {
        let outcome: State = row.word("outcome")?;
        let moderation = row.optional("moderation")?.map(|json| serde_json::from_str(&json)).transpose();
        Ok(Self {
            id: row.get("id")?,
            owner: row.get("owner")?,
            skill: row.get("skill")?,
            version: row.get("version")?,
            sha256: row.get("sha256")?,
            size: row.get("size")?,
            submitted_at: row.get("submitted_at")?,
            changed_at: row.get("changed_at")?,
            outcome,
            standing: row.optional("standing")?.map_or(Ok(outcome.into()), |word| word.parse())?,
            moderation: moderation.map_err(Error::new)?.unwrap_or_default(),
            breaches: row.get("breaches")?,
            risk: row.optional("risk")?,
            summary: row.optional("summary")?,
            audited_at: row.optional("audited_at")?,
            engine: row.optional("engine")?,
            revision: row.get("revision")?,
            upload: row.get("upload_id")?,
            need: row.optional("need")?.map(|word| word.parse()).transpose()?,
            changes: row.get("changes")?,
        })
    }

    /// `owner/skill`.
    pub(crate) fn name(&self) -> String {
        format!("{}/{}", self.owner, self.skill)
    }

    /// What speaks for it: a version with no verdict yet does not lift the bar on the one before.
    pub(crate) fn effective_standing(&self) -> Standing {
        let barred_before = self.moderation.last_judged.as_ref().map(|it| it.standing).filter(|it| it.is_barred());
        barred_before.filter(|_| matches!(self.standing, Standing::Pending | Standing::Error)).unwrap_or(self.standing)
    }

    /// `owner/skill@version`.
    pub(crate) fn label(&self) -> String {
        format!("{}/{}@{}", self.owner, self.skill, self.version)
    }
}

/// A release as a transaction sees it.
pub(super) async fn current(transaction: &mut Transaction, id: i64) -> Result<Release> {
    let row = transaction.run(&format!("{} WHERE r.id = $1", select("releases")), &[Value::Int(id)]).await?.pop();
    Release::from_row(&row.ok_or_else(|| Error::missing(format!("there is no audit {id}")))?)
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
        rows.iter().map(|row| Ok((row.word("outcome")?, row.get("n")?))).collect()
    }

    async fn releases(&self, condition: &'static str, values: &[Value<'_>]) -> Result<Vec<Release>> {
        let sql = format!("{} WHERE {condition}", select("releases"));
        self.db.read(&sql, values).await?.iter().map(Release::from_row).collect()
    }
}
