use skillaudit_model::{Audit, EngineStatus, Outcome, printable};

use super::{Release, State, Store, readings};
use crate::Auditor;
use crate::db::Value::{Int, Text};
use crate::error::{Error, Result};

/// An upload whose audit is to be made again.
pub(crate) struct Stale {
    pub(crate) upload: i64,
    pub(crate) revision: i64,
    pub(crate) state: State,
}

impl Store {
    /// An upload's bytes, unless its audit has moved on from `revision`.
    pub(crate) async fn archive(&self, upload: i64, revision: i64) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT bytes FROM archives JOIN uploads ON id = upload_id WHERE id = $1 AND revision = $2";
        self.db.read(sql, &[Int(upload), Int(revision)]).await?.pop().map(|row| row.get("bytes")).transpose()
    }

    /// A release's audit under the release's own name, since releases with the same bytes share one.
    pub(crate) async fn audit(&self, release: &Release) -> Result<Option<Audit>> {
        if release.outcome == State::Pending {
            return Ok(None);
        }
        let sql = "SELECT coalesce((SELECT nullif(json, '') FROM readings WHERE release_id = $2), json) AS json
                   FROM audits WHERE upload_id = $1";
        let rows = self.db.read(sql, &[Int(release.upload), Int(release.id)]).await?;
        let Some(row) = rows.first() else { return Ok(None) };
        let mut audit: Audit = serde_json::from_str(&row.get::<String>("json")?)
            .map_err(|error| Error::new(format!("the audit of {} cannot be read: {error}", release.label())))?;
        audit.path = release.name();
        audit.version = Some(release.version.clone());
        if audit.name.is_empty() {
            audit.name.clone_from(&release.skill);
        }
        Ok(Some(audit))
    }

    /// Stores the audit that follows `revision`, and says whether it did.
    ///
    /// The queue may run a job twice. Only the first result finds the revision unchanged, so only it is kept.
    pub(crate) async fn save_audit(
        &self,
        upload: i64,
        revision: i64,
        auditor: &dyn Auditor,
        audit: &Audit,
    ) -> Result<bool> {
        let json = serde_json::to_string(audit).map_err(Error::new)?;
        let failed = audit.outcome == Outcome::Error;
        let provisional = failed || audit.engines.iter().any(|engine| engine.status == EngineStatus::Failed);
        let (upload, outcome, summary) = (Int(upload), Text(audit.outcome.as_str()), printable(&audit.summary));
        let mut transaction = self.db.begin_alone().await?;

        let claim = "UPDATE uploads SET revision = revision + 1, outcome = $3, risk = $4, summary = $5, engine = $6,
                     audited_at = $7, provisional = $8 WHERE id = $1 AND revision = $2 RETURNING id";
        let values = [
            upload,
            Int(revision),
            outcome,
            Text(if failed { "" } else { audit.risk.as_str() }),
            Text(&summary),
            Text(auditor.engine()),
            Text(&audit.audited_at),
            Int(provisional.into()),
        ];
        if transaction.run(claim, &values).await?.is_empty() {
            return Ok(false);
        }
        let save = "INSERT INTO audits (upload_id, json) VALUES ($1, $2)
                    ON CONFLICT (upload_id) DO UPDATE SET json = excluded.json";
        transaction.run(save, &[upload, Text(&json)]).await?;
        for row in transaction.run("SELECT id FROM releases WHERE upload_id = $1 ORDER BY id", &[upload]).await? {
            readings::apply(&mut transaction, row.get("id")?, audit, auditor).await?;
        }
        transaction.commit().await?;
        Ok(true)
    }

    /// The audits that `engine` did not make or that met a failure; with no engine, all of them.
    pub(crate) async fn stale(&self, engine: Option<&str>) -> Result<Vec<Stale>> {
        let sql = "SELECT id, revision, outcome FROM uploads
                   WHERE revision > 0 AND (engine <> $1 OR provisional = 1 OR $2 = 1)
                   AND EXISTS (SELECT 1 FROM releases WHERE upload_id = uploads.id) ORDER BY id";
        let rows = self.db.read(sql, &[Text(engine.unwrap_or_default()), Int(engine.is_none().into())]).await?;
        rows.iter()
            .map(|row| {
                Ok(Stale { upload: row.get("id")?, revision: row.get("revision")?, state: row.word("outcome")? })
            })
            .collect()
    }
}
