use std::time::Duration;

use sha2::{Digest, Sha256};

use super::log::Deed;
use super::{Act, Need, Standing, Store, readings};
use crate::Auditor;
use crate::db::Value::{Bytes, Int, Text};
use crate::db::{Queue, Transaction};
use crate::error::{Result, now};
use crate::names::SkillName;

const COUNT_WAITING: &str = "SELECT count(*) AS n FROM uploads WHERE revision = 0";

pub(crate) struct Submission {
    pub(crate) actor: String,
    pub(crate) name: SkillName,
    pub(crate) version: String,
    pub(crate) archive: Vec<u8>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Submitted {
    /// The id of the release that now has these bytes.
    New(i64),
    /// The id of the release that already has this version and these bytes.
    Known(i64),
    /// The version exists with other bytes.
    Conflict,
    QueueFull,
}

impl Store {
    /// Stores a release and, if its bytes are new, the archive and a job to audit it: all of them or none.
    pub(crate) async fn submit(
        &self,
        submission: &Submission,
        max_queue: u32,
        auditor: &dyn Auditor,
    ) -> Result<Submitted> {
        let Submission { actor, name, version, archive } = submission;
        let (full_name, sha256) = (name.to_string(), hex::encode(Sha256::digest(archive)));
        let mut transaction = self.db.begin_alone().await?;

        let existing = "SELECT r.id, r.standing, r.need, u.sha256 FROM releases r JOIN uploads u ON u.id = r.upload_id
                        WHERE r.name = $1 AND r.version = $2";
        if let Some(row) = transaction.run(existing, &[Text(&full_name), Text(version)]).await?.pop() {
            if row.get::<String>("sha256")? == sha256 {
                return Ok(Submitted::Known(row.get("id")?));
            }
            // Bytes that neither an audit nor a moderator has judged do not use up their version. An open appeal is
            // about these bytes, and granting it must not pass others.
            if row.word::<Standing>("standing")? != Standing::Error
                || row.get::<String>("need")? == Need::Appeal.as_str()
            {
                return Ok(Submitted::Conflict);
            }
            for table in ["tags", "readings"] {
                transaction.run(&format!("DELETE FROM {table} WHERE release_id = $1"), &[Int(row.get("id")?)]).await?;
            }
        }
        let Some(upload) = keep(&mut transaction, &sha256, archive, max_queue).await? else {
            return Ok(Submitted::QueueFull);
        };
        let insert = "INSERT INTO releases (name, owner, skill, version, upload_id, outcome, submitted_at, changed_at)
                      VALUES ($1, $2, $3, $4, $5, 'pending', $6, $6) ON CONFLICT (name, version) DO UPDATE
                      SET upload_id = $5, outcome = 'pending', submitted_at = $6, changed_at = $6 RETURNING id";
        let values = [Text(&full_name), Text(&name.owner), Text(&name.skill), Text(version), Int(upload), Text(&now())];
        let id = transaction.one(insert, &values).await?.get("id")?;
        let deed = Deed { actor, act: Act::Submit, subject: &sha256, reason: "" };
        deed.conclude(&mut transaction, &full_name, Some(id)).await?;
        if let Some(audit) = readings::shared(&mut transaction, upload).await? {
            readings::apply(&mut transaction, id, &audit, auditor).await?;
        }
        transaction.commit().await?;
        Ok(Submitted::New(id))
    }

    /// How many uploads wait for their first audit.
    pub(crate) async fn queue_length(&self) -> Result<i64> {
        self.db.read(COUNT_WAITING, &[]).await?.first().map_or(Ok(0), |row| row.get("n"))
    }
}

/// The id of the upload with these bytes. None if they are new and the queue is full.
async fn keep(transaction: &mut Transaction, sha256: &str, archive: &[u8], max_queue: u32) -> Result<Option<i64>> {
    if let Some(known) = transaction.run("SELECT id FROM uploads WHERE sha256 = $1", &[Text(sha256)]).await?.pop() {
        return known.get("id").map(Some);
    }
    if transaction.one(COUNT_WAITING, &[]).await?.get::<i64>("n")? >= i64::from(max_queue) {
        return Ok(None);
    }
    let insert = "INSERT INTO uploads (sha256, size) VALUES ($1, $2) RETURNING id";
    let upload = transaction.one(insert, &[Text(sha256), Int(archive.len() as i64)]).await?.get("id")?;
    transaction.run("INSERT INTO archives (upload_id, bytes) VALUES ($1, $2)", &[Int(upload), Bytes(archive)]).await?;
    transaction.enqueue(Queue::Audit, upload, Duration::ZERO).await?;
    Ok(Some(upload))
}
