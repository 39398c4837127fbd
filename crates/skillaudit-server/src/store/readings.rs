//! An upload's audit as it applies to one release, and what is indexed from it.

use skillaudit_model::{Audit, printable};

use super::log::{AUDITOR, Deed};
use super::releases::{current, select};
use super::{Act, Release, Store, alarms, lineage, standing, tags};
use crate::Auditor;
use crate::db::Transaction;
use crate::db::Value::{Int, Text};
use crate::error::{Error, Result, log, now};

/// How many skills from before the desk are indexed in one transaction.
const BATCH: i64 = 100;

/// Makes `shared` the audit of a release, under the settings that name it.
pub(super) async fn apply(
    transaction: &mut Transaction,
    release: i64,
    shared: &Audit,
    auditor: &dyn Auditor,
) -> Result<()> {
    let release = current(transaction, release).await?;
    let twin = lineage::of_twin(transaction, &release, shared, auditor).await?;
    let own = auditor.for_skill(&release.name(), twin.as_ref().unwrap_or(shared)).or(twin);
    let audit = own.as_ref().unwrap_or(shared);
    index(transaction, &release, audit, own.is_some()).await?;
    let update = "UPDATE releases SET outcome = $2, changed_at = $3, changes = changes + 1 WHERE id = $1";
    transaction.run(update, &[Int(release.id), Text(audit.outcome.as_str()), Text(&now())]).await?;
    let deed = Deed { actor: AUDITOR, act: Act::Audit, subject: "", reason: &printable(&audit.summary) };
    deed.conclude(transaction, &release.name(), Some(release.id)).await
}

/// An upload's stored audit.
pub(super) async fn shared(transaction: &mut Transaction, upload: i64) -> Result<Option<Audit>> {
    let row = transaction.run("SELECT json FROM audits WHERE upload_id = $1", &[Int(upload)]).await?.pop();
    let parse = |json: String| {
        let unread = |error| Error::new(format!("the audit of upload {upload} cannot be read: {error}"));
        serde_json::from_str(&json).map_err(unread)
    };
    row.map(|row| parse(row.get("json")?)).transpose()
}

async fn index(transaction: &mut Transaction, release: &Release, audit: &Audit, is_own: bool) -> Result<()> {
    let (summary, json) = if is_own {
        (printable(&audit.summary), serde_json::to_string(audit).map_err(Error::new)?)
    } else {
        Default::default()
    };
    let save = "INSERT INTO readings (release_id, digest, alarms, is_disputed, breaches, summary, json)
                VALUES ($1, $2, $3, $4, $5, $6, $7)";
    let alarms = alarms::of_audit(transaction, audit, release.upload).await?;
    let values = [
        Int(release.id),
        Text(audit.digest.as_ref().unwrap_or(&release.sha256)),
        Text(&alarms),
        Int(tags::is_disputed(audit).into()),
        Int(audit.breaches().count() as i64),
        Text(&summary),
        Text(&json),
    ];
    transaction.run("DELETE FROM readings WHERE release_id = $1", &[Int(release.id)]).await?;
    transaction.run(save, &values).await?;
    tags::replace(transaction, release, audit).await
}

impl Store {
    /// Indexes the releases that were stored before there was a desk. Their audits and outcomes stay as they are.
    pub(crate) async fn catch_up(&self) -> Result<()> {
        let behind = "SELECT name FROM releases WHERE standing = '' LIMIT $1";
        if self.db.read(behind, &[Int(1)]).await?.is_empty() {
            return Ok(());
        }
        log("indexing the stored audits for the desk, which is done once");
        loop {
            let mut transaction = self.db.begin_alone().await?;
            let skills = transaction.run(behind, &[Int(BATCH)]).await?;
            if skills.is_empty() {
                return Ok(());
            }
            for skill in skills {
                let name: String = skill.get("name")?;
                let releases = format!("{} WHERE r.name = $1 AND r.changes = 0", select("releases"));
                for row in transaction.run(&releases, &[Text(&name)]).await? {
                    let release = Release::from_row(&row)?;
                    match shared(&mut transaction, release.upload).await {
                        Ok(Some(audit)) => index(&mut transaction, &release, &audit, false).await?,
                        Ok(None) => {}
                        // One damaged audit must not keep the service from starting.
                        Err(error) => log(error),
                    }
                }
                standing::refresh(&mut transaction, &name).await?;
            }
            transaction.commit().await?;
        }
    }
}
