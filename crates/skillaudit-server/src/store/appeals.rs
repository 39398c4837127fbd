//! An owner's appeal against a version's standing, and its answer.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use super::log::Deed;
use super::moderation::{give_verdict, lift_takedowns};
use super::releases::current;
use super::{Act, Release, Ruling, Standing, Store};
use crate::db::Value::{Int, Text};
use crate::db::{Conditions, Row};
use crate::error::{Error, Result, now};
use crate::words::words;

/// So that an owner cannot keep a moderator at one version.
const MAX_APPEALS: usize = 3;
const SELECT: &str = "SELECT a.*, r.owner, r.skill, r.version FROM appeals a JOIN releases r ON r.id = a.release_id";

words! {
    pub(crate) enum AppealState {
        Open = "open",
        Granted = "granted",
        Denied = "denied",
    }
}

words! {
    /// How an appeal is answered: granted with one of two verdicts, or denied.
    pub(crate) enum Decision {
        Pass = "pass",
        Review = "review",
        Deny = "deny",
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Appeal {
    pub(crate) id: i64,
    /// The id of the version's audit.
    pub(crate) release: i64,
    pub(crate) owner: String,
    pub(crate) skill: String,
    pub(crate) version: String,
    pub(crate) state: AppealState,
    /// The owner's words. Treat them as hostile.
    pub(crate) text: String,
    pub(crate) by: String,
    pub(crate) at: String,
    pub(crate) answer: Option<String>,
    pub(crate) answered_by: Option<String>,
    pub(crate) answered_at: Option<String>,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub(crate) struct AppealFilter {
    #[param(inline)]
    pub(crate) state: Option<AppealState>,
    /// An owner's token is shown only its own.
    pub(crate) owner: String,
    /// The id of a version's audit.
    pub(crate) release: Option<i64>,
}

impl Appeal {
    /// Why a release with these appeals cannot have another.
    pub(crate) fn obstacle(release: &Release, earlier: &[Self]) -> Option<String> {
        let why = if earlier.iter().any(|appeal| appeal.state == AppealState::Open) {
            "has an open appeal".to_owned()
        } else if matches!(release.standing, Standing::Pass | Standing::Pending) {
            "has nothing against it to appeal".to_owned()
        } else if earlier.len() >= MAX_APPEALS {
            format!("has had its {MAX_APPEALS} appeals; submit a new version")
        } else {
            return None;
        };
        Some(format!("{} {why}", release.label()))
    }

    fn from_row(row: &Row) -> Result<Self> {
        Ok(Self {
            id: row.get("id")?,
            release: row.get("release_id")?,
            owner: row.get("owner")?,
            skill: row.get("skill")?,
            version: row.get("version")?,
            state: row.word("state")?,
            text: row.get("text")?,
            by: row.get("actor")?,
            at: row.get("at")?,
            answer: row.optional("answer")?,
            answered_by: row.optional("answered_by")?,
            answered_at: row.optional("answered_at")?,
        })
    }
}

impl Store {
    pub(crate) async fn appeal(&self, actor: &str, id: i64, text: &str) -> Result<Appeal> {
        let mut transaction = self.db.begin_alone().await?;
        let release = current(&mut transaction, id).await?;
        let earlier = transaction.run(&format!("{SELECT} WHERE a.release_id = $1"), &[Int(id)]).await?;
        if let Some(why) =
            Appeal::obstacle(&release, &earlier.iter().map(Appeal::from_row).collect::<Result<Vec<_>>>()?)
        {
            return Err(Error::conflict(why));
        }
        let insert = "INSERT INTO appeals (release_id, state, text, actor, at, upload_id)
                      VALUES ($1, 'open', $2, $3, $4, $5) RETURNING id";
        let appeal = transaction
            .one(insert, &[Int(id), Text(text), Text(actor), Text(&now()), Int(release.upload)])
            .await?
            .get("id")?;
        let deed = Deed { actor, act: Act::Appeal, subject: "", reason: text };
        deed.conclude(&mut transaction, &release.name(), Some(id)).await?;
        transaction.commit().await?;
        self.appeal_by_id(appeal).await
    }

    /// Granting an appeal gives a verdict, and restores the version.
    pub(crate) async fn answer(&self, actor: &str, id: i64, decision: Decision, answer: &str) -> Result<Appeal> {
        let appeal = self.appeal_by_id(id).await?;
        let grant = match decision {
            Decision::Pass => Some(Ruling::Pass),
            Decision::Review => Some(Ruling::Review),
            Decision::Deny => None,
        };
        let state = if grant.is_some() { AppealState::Granted } else { AppealState::Denied }.as_str();
        let mut transaction = self.db.begin_alone().await?;
        let close = "UPDATE appeals SET state = $2, answer = $3, answered_by = $4, answered_at = $5
                     WHERE id = $1 AND state = 'open' RETURNING id";
        if transaction.run(close, &[Int(id), Text(state), Text(answer), Text(actor), Text(&now())]).await?.is_empty() {
            return Err(Error::conflict(format!("appeal {id} has been answered")));
        }
        let release = current(&mut transaction, appeal.release).await?;
        if let Some(ruling) = grant {
            give_verdict(&mut transaction, actor, &release, ruling, answer).await?;
            if release.moderation.takedown.is_some() {
                lift_takedowns(&mut transaction, actor, &release, false, answer).await?;
            }
        }
        let deed = Deed { actor, act: Act::Answer, subject: state, reason: answer };
        deed.conclude(&mut transaction, &release.name(), Some(release.id)).await?;
        transaction.commit().await?;
        self.appeal_by_id(id).await
    }

    /// The appeals that match, newest first, starting after the one with the id `cursor`.
    pub(crate) async fn appeals(
        &self,
        filter: &AppealFilter,
        cursor: Option<i64>,
        limit: usize,
    ) -> Result<Vec<Appeal>> {
        let mut conditions = Conditions::default();
        conditions.text("a.state = ?", filter.state.map(AppealState::as_str).unwrap_or_default());
        conditions.name("r.owner = ?", &filter.owner);
        if let Some(release) = filter.release {
            conditions.fixed(format!("a.release_id = {release}"));
        }
        conditions.below("a.id", cursor);
        let sql = format!("{SELECT} WHERE {conditions} ORDER BY a.id DESC LIMIT {limit}");
        self.db.read_replanned(&sql, &conditions.values()).await?.iter().map(Appeal::from_row).collect()
    }

    pub(crate) async fn appeals_against(&self, release: i64) -> Result<Vec<Appeal>> {
        self.appeals(&AppealFilter { release: Some(release), ..AppealFilter::default() }, None, MAX_APPEALS).await
    }

    async fn appeal_by_id(&self, id: i64) -> Result<Appeal> {
        let rows = self.db.read(&format!("{SELECT} WHERE a.id = $1"), &[Int(id)]).await?;
        Appeal::from_row(rows.first().ok_or_else(|| Error::missing(format!("there is no appeal {id}")))?)
    }
}
