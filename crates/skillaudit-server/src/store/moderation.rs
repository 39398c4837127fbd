//! Verdicts, takedowns and downloads.

use super::log::Deed;
use super::releases::current;
use super::{Act, Release, Ruling, State, Store, standing};
use crate::db::Transaction;
use crate::db::Value::{Int, Text};
use crate::error::{Error, Result, now};

impl Store {
    /// Gives a verdict on a release, or with none withdraws the one that applies to it.
    pub(crate) async fn rule(&self, actor: &str, id: i64, ruling: Option<Ruling>, reason: &str) -> Result<()> {
        let mut transaction = self.db.begin_alone().await?;
        let release = current(&mut transaction, id).await?;
        match (ruling, &release.moderation.verdict) {
            (Some(ruling), _) => give_verdict(&mut transaction, actor, &release, ruling, reason).await?,
            (None, Some(verdict)) => {
                let withdraw = "DELETE FROM verdicts WHERE name = $1
                                AND release_id = (SELECT id FROM releases WHERE name = $1 AND version = $2)";
                transaction.run(withdraw, &[Text(&release.name()), Text(&verdict.version)]).await?;
                let deed = Deed { actor, act: Act::Verdict, subject: "withdrawn", reason };
                deed.conclude(&mut transaction, &release.name(), Some(id)).await?;
            }
            (None, None) => return Err(Error::conflict(format!("{} has no verdict to withdraw", release.label()))),
        }
        transaction.commit().await
    }

    pub(crate) async fn take_down(&self, actor: &str, id: i64, all_versions: bool, reason: &str) -> Result<()> {
        let mut transaction = self.db.begin_alone().await?;
        let release = current(&mut transaction, id).await?;
        if release.moderation.takedown.as_ref().is_some_and(|takedown| takedown.all_versions || !all_versions) {
            return Err(Error::conflict(format!("{} is already taken down", release.label())));
        }
        let (name, now) = (release.name(), now());
        let insert = "INSERT INTO takedowns (name, release_id, all_versions, reason, actor, at)
                      VALUES ($1, $2, $3, $4, $5, $6)";
        let values = [Text(&name), Int(id), Int(all_versions.into()), Text(reason), Text(actor), Text(&now)];
        transaction.run(insert, &values).await?;
        let subject = if all_versions { "all versions" } else { "" };
        Deed { actor, act: Act::TakeDown, subject, reason }.conclude(&mut transaction, &name, Some(id)).await?;
        transaction.commit().await
    }

    pub(crate) async fn restore(&self, actor: &str, id: i64, all_versions: bool, reason: &str) -> Result<()> {
        let mut transaction = self.db.begin_alone().await?;
        let release = current(&mut transaction, id).await?;
        if release.moderation.takedown.is_none() {
            return Err(Error::conflict(format!("{} is not taken down", release.label())));
        }
        lift_takedowns(&mut transaction, actor, &release, all_versions, reason).await?;
        transaction.commit().await
    }

    /// The bytes that were submitted. The log says who took them.
    pub(crate) async fn download(&self, actor: &str, release: &Release) -> Result<Vec<u8>> {
        let rows = self.db.read("SELECT bytes FROM archives WHERE upload_id = $1", &[Int(release.upload)]).await?;
        let bytes = rows.first().ok_or_else(|| Error::missing("its archive is not stored"))?.get("bytes")?;
        let mut transaction = self.db.begin_alone().await?;
        let deed = Deed { actor, act: Act::Download, subject: &release.sha256, reason: "" };
        deed.record(&mut transaction, Some(release.id)).await?;
        transaction.commit().await?;
        Ok(bytes)
    }
}

pub(super) async fn give_verdict(
    transaction: &mut Transaction,
    actor: &str,
    release: &Release,
    ruling: Ruling,
    reason: &str,
) -> Result<()> {
    if release.outcome == State::Pending {
        return Err(Error::conflict(format!("{} is still waiting for its audit", release.label())));
    }
    if ruling == Ruling::Pass && release.breaches > 0 {
        let label = release.label();
        return Err(Error::conflict(format!(
            "{label} breaches the policy, which only an exception in the policy lifts"
        )));
    }
    let (name, id, subject) = (release.name(), Int(release.id), ruling.as_str());
    let alarms = standing::seen(transaction, &name, release.id).await?;
    transaction.run("DELETE FROM verdicts WHERE name = $1 AND release_id = $2", &[Text(&name), id]).await?;
    let insert = "INSERT INTO verdicts (name, release_id, outcome, alarms, reason, actor, at)
                  VALUES ($1, $2, $3, $4, $5, $6, $7)";
    let values = [Text(&name), id, Text(subject), Text(&alarms), Text(reason), Text(actor), Text(&now())];
    transaction.run(insert, &values).await?;
    Deed { actor, act: Act::Verdict, subject, reason }.conclude(transaction, &name, Some(release.id)).await
}

/// Restores a release's files, or the whole skill. Unless it is the latter, the other versions stay down.
pub(super) async fn lift_takedowns(
    transaction: &mut Transaction,
    actor: &str,
    release: &Release,
    all_versions: bool,
    reason: &str,
) -> Result<()> {
    let name = release.name();
    for (id, is_twin) in standing::twins(transaction, &name, release.id).await? {
        if !all_versions && !is_twin {
            let narrow = "INSERT INTO takedowns (name, release_id, all_versions, reason, actor, at)
                          SELECT name, $2, 0, reason, actor, at FROM takedowns WHERE name = $1 AND all_versions = 1";
            transaction.run(narrow, &[Text(&name), Int(id)]).await?;
        } else {
            transaction.run("DELETE FROM takedowns WHERE release_id = $1 AND all_versions = 0", &[Int(id)]).await?;
        }
    }
    transaction.run("DELETE FROM takedowns WHERE name = $1 AND all_versions = 1", &[Text(&name)]).await?;
    let deed = Deed { actor, act: Act::Restore, subject: if all_versions { "all versions" } else { "" }, reason };
    deed.conclude(transaction, &name, Some(release.id)).await
}
