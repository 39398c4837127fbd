//! The log of every act. An entry is written in its act's transaction, and the database refuses to change one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use super::{Standing, State, Store, standing, webhooks};
use crate::db::Value::{Int, Text};
use crate::db::{Conditions, Row, Transaction};
use crate::error::{Result, now};
use crate::typed;
use crate::words::words;

/// The actor of what the service does by itself.
pub(super) const AUDITOR: &str = "skillaudit";

words! {
    /// What an entry of the log records.
    #[non_exhaustive]
    pub enum Act {
        Submit = "submit",
        Audit = "audit",
        Verdict = "verdict",
        TakeDown = "take-down",
        Restore = "restore",
        Appeal = "appeal",
        Answer = "answer",
        Block = "block",
        Unblock = "unblock",
        /// An act on another version, or on an indicator, changed this version's standing.
        Standing = "standing",
        Download = "download",
        AddToken = "add-token",
        RevokeToken = "revoke-token",
        AddWebhook = "add-webhook",
        RemoveWebhook = "remove-webhook",
    }
}

impl Act {
    /// Those whose effect and reason a version's page shows to anyone.
    const PUBLIC: [Self; 5] = [Self::Audit, Self::Verdict, Self::TakeDown, Self::Restore, Self::Standing];
}

/// One entry of the log.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Event {
    /// Grows in the order in which entries become visible.
    pub(crate) id: i64,
    pub(crate) at: String,
    /// The token's name, `command line`, or `skillaudit` for the service itself.
    pub(crate) actor: String,
    pub(crate) act: Act,
    /// The version that was acted on.
    pub(crate) release: Option<Affected>,
    /// What was decided, or the indicator, token or address that was acted on.
    pub(crate) subject: Option<String>,
    pub(crate) reason: Option<String>,
}

/// A version as it stood just after an act.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Affected {
    pub(crate) id: i64,
    pub(crate) owner: String,
    pub(crate) skill: String,
    pub(crate) version: String,
    pub(crate) outcome: State,
    pub(crate) standing: Standing,
}

impl Event {
    pub(super) fn from_row(row: &Row) -> Result<Self> {
        let release = match row.get("release_id")? {
            0 => None,
            id => Some(Affected {
                id,
                owner: row.get("owner")?,
                skill: row.get("skill")?,
                version: row.get("version")?,
                outcome: row.word("outcome")?,
                standing: row.word("standing")?,
            }),
        };
        Ok(Self {
            id: row.get("id")?,
            at: row.get("at")?,
            actor: row.get("actor")?,
            act: row.word("act")?,
            release,
            subject: row.optional("subject")?,
            reason: row.optional("reason")?,
        })
    }
}

/// An act that is being carried out.
#[derive(Clone, Copy)]
pub(super) struct Deed<'a> {
    pub(super) actor: &'a str,
    pub(super) act: Act,
    pub(super) subject: &'a str,
    pub(super) reason: &'a str,
}

impl Deed<'_> {
    /// Writes the entry, and queues its webhooks.
    pub(super) async fn record(self, transaction: &mut Transaction, release: Option<i64>) -> Result<()> {
        let now = now();
        let mut values =
            vec![Text(&now), Text(self.actor), Text(self.act.as_str()), Text(self.subject), Text(self.reason)];
        values.extend(release.map(Int));
        let insert = if release.is_some() {
            "INSERT INTO log (at, actor, act, subject, reason, release_id, owner, skill, version, outcome, standing)
             SELECT $1, $2, $3, $4, $5, id, owner, skill, version, outcome, standing FROM releases WHERE id = $6
             RETURNING id"
        } else {
            "INSERT INTO log (at, actor, act, subject, reason) VALUES ($1, $2, $3, $4, $5) RETURNING id"
        };
        let id = transaction.one(insert, &values).await?.get("id")?;
        webhooks::announce(transaction, id, self.act).await
    }

    /// Brings the standings of the skill `name` up to date, then records the act and each change that it brought about.
    pub(super) async fn conclude(self, transaction: &mut Transaction, name: &str, release: Option<i64>) -> Result<()> {
        let changed = standing::refresh(transaction, name).await?;
        if release.is_some() {
            self.record(transaction, release).await?;
        }
        // An appeal and its answer are private, and this entry is not.
        let reason = if matches!(self.act, Act::Answer | Act::Appeal | Act::Audit) { "" } else { self.reason };
        let subject = format!("{} {}", self.act, self.subject);
        for other in changed.into_iter().filter(|changed| Some(*changed) != release) {
            Deed { act: Act::Standing, subject: subject.trim(), reason, ..self }
                .record(transaction, Some(other))
                .await?;
        }
        Ok(())
    }
}

/// Which entries to list. What is empty asks for anything.
#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub(crate) struct LogFilter {
    #[param(inline)]
    pub(crate) act: Option<Act>,
    /// The name of the token that acted.
    pub(crate) actor: String,
    pub(crate) owner: String,
    pub(crate) skill: String,
    /// The version's standing just after the act.
    #[param(inline)]
    pub(crate) standing: Option<Standing>,
    /// Only entries of this day or RFC 3339 time, or later.
    #[serde(deserialize_with = "typed::time")]
    pub(crate) since: String,
    /// Only what anyone may see.
    #[serde(skip)]
    pub(crate) public: bool,
}

impl Store {
    /// The entries that match, newest first, starting after the one with the id `cursor`.
    pub(crate) async fn log(&self, filter: &LogFilter, cursor: Option<i64>, limit: usize) -> Result<Vec<Event>> {
        let mut conditions = Conditions::default();
        conditions.name("actor = ?", &filter.actor);
        conditions.name("owner = ?", &filter.owner);
        conditions.name("skill = ?", &filter.skill);
        conditions.text("standing = ?", filter.standing.map(Standing::as_str).unwrap_or_default());
        // As a bound on the id, so that the walk back through the log ends there. The sum keeps SQLite on the index.
        conditions.text("id >= (SELECT min(id + 0) FROM log WHERE at >= ?)", &filter.since);
        conditions.text("act = ?", filter.act.map(Act::as_str).unwrap_or_default());
        if filter.public {
            let acts = Act::PUBLIC.map(|act| format!("'{act}'"));
            // Not by its index, which would have all of them sorted.
            conditions.fixed(format!("act || '' IN ({})", acts.join(", ")));
        }
        conditions.below("id", cursor);
        let sql = format!("SELECT * FROM log WHERE {conditions} ORDER BY id DESC LIMIT {limit}");
        self.db.read_replanned(&sql, &conditions.values()).await?.iter().map(Event::from_row).collect()
    }

    /// The id of the last entry, which changes with every act.
    pub(crate) async fn last_act(&self) -> Result<i64> {
        self.db
            .read("SELECT coalesce(max(id), 0) AS id FROM log", &[])
            .await?
            .first()
            .map_or(Ok(0), |row| row.get("id"))
    }

    /// A name that no other database has.
    pub(crate) async fn instance(&self) -> Result<String> {
        let rows = self.db.read("SELECT value FROM settings WHERE name = 'instance'", &[]).await?;
        rows.first().map_or(Ok(String::new()), |row| row.get("value"))
    }
}
