use sha2::{Digest, Sha256};

use super::Store;
use crate::db::Transaction;
use crate::db::Value::{Bytes, Int, Text};
use crate::error::{Result, now};
use crate::names::{SkillName, sort_newest_first};

const COUNT_WAITING: &str = "SELECT count(*) AS n FROM uploads WHERE revision = 0";

pub(crate) struct Submission {
    pub(crate) name: SkillName,
    pub(crate) version: String,
    pub(crate) archive: Vec<u8>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Submitted {
    /// The id of the new release.
    New(i64),
    /// The id of the release that already has this version and these bytes.
    Known(i64),
    /// The version exists with other bytes.
    Conflict,
    QueueFull,
}

impl Store {
    /// Stores a release and, if its bytes are new, the archive and a job to audit it: all of them or none.
    pub(crate) async fn submit(&self, submission: &Submission, max_queue: u32) -> Result<Submitted> {
        let Submission { name, version, archive } = submission;
        let (full_name, sha256) = (name.to_string(), hex::encode(Sha256::digest(archive)));
        let mut transaction = self.db.begin().await?;

        let lock_skill =
            "INSERT INTO skills (name) VALUES ($1) ON CONFLICT (name) DO UPDATE SET latest_id = skills.latest_id";
        transaction.run(lock_skill, &[Text(&full_name)]).await?;
        let existing = "SELECT r.id, u.sha256 FROM releases r JOIN uploads u ON u.id = r.upload_id
                        WHERE r.name = $1 AND r.version = $2";
        if let Some(row) = transaction.run(existing, &[Text(&full_name), Text(version)]).await?.pop() {
            let same = row.get::<String>("sha256")? == sha256;
            return Ok(if same { Submitted::Known(row.get("id")?) } else { Submitted::Conflict });
        }

        // The update changes nothing. It locks the row, so that an audit cannot land unseen before the commit.
        let lock_upload = "INSERT INTO uploads (sha256, size) VALUES ($1, $2)
                           ON CONFLICT (sha256) DO UPDATE SET size = excluded.size RETURNING id, outcome";
        let row = transaction.one(lock_upload, &[Text(&sha256), Int(archive.len() as i64)]).await?;
        let (upload, outcome): (i64, String) = (row.get("id")?, row.get("outcome")?);
        let twin = transaction.run("SELECT id FROM releases WHERE upload_id = $1 LIMIT 1", &[Int(upload)]).await?.pop();
        if twin.is_none() {
            if transaction.one(COUNT_WAITING, &[]).await?.get::<i64>("n")? > i64::from(max_queue) {
                return Ok(Submitted::QueueFull);
            }
            let insert = "INSERT INTO archives (upload_id, bytes) VALUES ($1, $2)";
            transaction.run(insert, &[Int(upload), Bytes(archive)]).await?;
            transaction.enqueue(upload).await?;
        }

        let insert = "INSERT INTO releases (name, owner, skill, version, upload_id, outcome, submitted_at)
                      VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING id";
        let (owner, skill, now) = (Text(&name.owner), Text(&name.skill), now());
        let values = [Text(&full_name), owner, skill, Text(version), Int(upload), Text(&outcome), Text(&now)];
        let id = transaction.one(insert, &values).await?.get("id")?;
        if let Some(twin) = twin {
            let copy = "INSERT INTO tags (tag, release_id) SELECT tag, $1 FROM tags WHERE release_id = $2";
            transaction.run(copy, &[Int(id), Int(twin.get("id")?)]).await?;
        }
        mark_latest(&mut transaction, &full_name).await?;
        transaction.commit().await?;
        Ok(Submitted::New(id))
    }

    /// How many uploads wait for their first audit.
    pub(crate) async fn queue_length(&self) -> Result<i64> {
        self.db.read(COUNT_WAITING, &[]).await?.first().map_or(Ok(0), |row| row.get("n"))
    }
}

async fn mark_latest(transaction: &mut Transaction, name: &str) -> Result<()> {
    let rows = transaction.run("SELECT version, id FROM releases WHERE name = $1", &[Text(name)]).await?;
    let mut versions: Vec<(String, i64)> =
        rows.iter().map(|row| Ok((row.get("version")?, row.get("id")?))).collect::<Result<_>>()?;
    sort_newest_first(&mut versions, |(version, id)| (version, *id));
    if let Some((_, latest)) = versions.first() {
        transaction.run("UPDATE skills SET latest_id = $1 WHERE name = $2", &[Int(*latest), Text(name)]).await?;
    }
    Ok(())
}
