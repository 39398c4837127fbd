//! An upload's audit as it applies to one release, and what is indexed from it.

use skillaudit_model::{Audit, Finding, Outcome, printable};

use super::log::{AUDITOR, Deed};
use super::releases::{current, select};
use super::{Act, Release, Store, standing, tags};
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
    let own = auditor.for_skill(&release.name(), shared);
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
    let save = "INSERT INTO readings (release_id, alarms, is_disputed, breaches, summary, json)
                VALUES ($1, $2, $3, $4, $5, $6)
                ON CONFLICT (release_id) DO UPDATE SET alarms = excluded.alarms, is_disputed = excluded.is_disputed,
                breaches = excluded.breaches, summary = excluded.summary, json = excluded.json";
    let (alarms, is_disputed) = (alarms(audit, release.upload), tags::is_disputed(audit).into());
    let breaches = Int(audit.breaches().count() as i64);
    transaction
        .run(save, &[Int(release.id), Text(&alarms), Int(is_disputed), breaches, Text(&summary), Text(&json)])
        .await?;
    tags::replace(transaction, release, audit).await
}

/// A key for each thing that keeps an audit from passing, which a later version shares only if that is unchanged.
fn alarms(audit: &Audit, upload: i64) -> String {
    let these_bytes = format!("upload:{upload}");
    let key = |finding: &Finding| match finding.fingerprint.as_str() {
        "" => these_bytes.clone(),
        fingerprint => format!("{}:{:.24}", finding.outcome().as_str(), super::hash_token(fingerprint)),
    };
    let mut keys: Vec<_> = audit.findings.iter().filter(|finding| finding.outcome() > Outcome::Pass).map(key).collect();
    if !audit.coverage.complete {
        keys.push(these_bytes);
    }
    keys.join(" ")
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
