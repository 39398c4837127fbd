//! An owner's record.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::Store;
use crate::db::Value::Text;
use crate::error::{Error, Result};

/// What an owner has submitted, and what came of it.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Record {
    pub(crate) owner: String,
    pub(crate) skills: i64,
    pub(crate) versions: i64,
    pub(crate) first_submitted_at: String,
    pub(crate) last_submitted_at: String,
    /// How many versions have each standing.
    pub(crate) standings: BTreeMap<String, i64>,
    /// How many appeals are in each state.
    pub(crate) appeals: BTreeMap<String, i64>,
}

impl Store {
    pub(crate) async fn record(&self, owner: &str) -> Result<Record> {
        let totals = "SELECT count(DISTINCT skill) AS skills, count(*) AS versions, min(submitted_at) AS first,
                      max(submitted_at) AS last FROM releases WHERE owner = $1 GROUP BY owner";
        let row = self.db.read(totals, &[Text(owner)]).await?.pop();
        let row = row.ok_or_else(|| Error::missing(format!("the owner {owner} has submitted nothing")))?;
        let standings = "SELECT standing AS word, count(*) AS n FROM releases WHERE owner = $1 GROUP BY standing";
        let appeals = "SELECT state AS word, count(*) AS n FROM releases r JOIN appeals ON release_id = r.id
                       WHERE owner = $1 GROUP BY state";
        Ok(Record {
            owner: owner.to_owned(),
            skills: row.get("skills")?,
            versions: row.get("versions")?,
            first_submitted_at: row.get("first")?,
            last_submitted_at: row.get("last")?,
            standings: self.tally(standings, owner).await?,
            appeals: self.tally(appeals, owner).await?,
        })
    }

    async fn tally(&self, sql: &str, owner: &str) -> Result<BTreeMap<String, i64>> {
        self.db.read(sql, &[Text(owner)]).await?.iter().map(|row| Ok((row.get("word")?, row.get("n")?))).collect()
    }
}
