//! The service's index of known skills. An upload is known by the first release that had its bytes.

use std::cmp::Reverse;

use serde::Serialize;
use skillaudit_lineage::{Known, LIST_LENGTH, Profile, Search, Sketch};
use skillaudit_model::{Audit, KnownSkill};

use super::{Release, Store, indicators};
use crate::Auditor;
use crate::db::Value::{Bytes, Int, Text};
use crate::db::{Db, Row, Transaction};
use crate::error::{Error, Result};

const FIRST_RELEASE: &str = "r.id = (SELECT min(id) FROM releases WHERE upload_id = r.upload_id)";
const FIRST_SUBMITTER: &str =
    "SELECT id, owner, skill, version, submitted_at FROM releases WHERE upload_id = $1 ORDER BY id LIMIT 1";
/// So that one skill's many versions leave room under a key for other skills.
const VERSIONS_LISTED: i64 = 2;
const FEWEST_PERCENT: u8 = 45;
const MOST_ALIKE: usize = 200;

/// The table `t` of the arrays in the JSON array `$1`. Both databases read a column of it as `t.value->>N`.
pub(super) fn json_rows(db: &Db) -> &'static str {
    match db {
        Db::Sqlite { .. } => "json_each($1) t",
        Db::Postgres(_) => "json_array_elements($1::json) t",
    }
}

/// A query for the numbers that [`numbers`] put in `$1`.
pub(super) fn each_number(db: &Db) -> String {
    format!("SELECT CAST(t.value->>0 AS BIGINT) AS n FROM {}", json_rows(db))
}

pub(super) fn numbers<N: Serialize>(numbers: impl IntoIterator<Item = N>) -> Result<String> {
    serde_json::to_string(&numbers.into_iter().map(|number| [number]).collect::<Vec<_>>()).map_err(Error::new)
}

/// Reads the columns `owner`, `skill`, `version` and `submitted_at`.
pub(super) fn known_skill(row: &Row) -> Result<KnownSkill> {
    let mut skill = KnownSkill::default();
    (skill.owner, skill.name) = (Some(row.get("owner")?), row.get("skill")?);
    (skill.version, skill.published) = (Some(row.get("version")?), Some(row.get("submitted_at")?));
    Ok(skill)
}

/// `None` for a sketch of another edition, which `reaudit` replaces.
pub(super) fn sketch(row: &Row) -> Result<Option<Sketch>> {
    Ok(Sketch::from_bytes(&row.get::<Vec<u8>>("sketch")?))
}

/// The audit of a release whose very bytes another owner sent first. `shared` has that owner's lineage.
pub(super) async fn of_twin(
    transaction: &mut Transaction,
    release: &Release,
    shared: &Audit,
    auditor: &dyn Auditor,
) -> Result<Option<Audit>> {
    let Some(inherited) = shared.lineage.as_ref().filter(|it| it.owner.as_ref() != Some(&release.owner)) else {
        return Ok(None);
    };
    let mut first = known_skill(&transaction.one(FIRST_SUBMITTER, &[Int(release.upload)]).await?)?;
    first.digest.clone_from(&shared.digest);
    let mut skill = KnownSkill::default();
    (skill.owner, skill.name) = (Some(release.owner.clone()), release.skill.clone());
    let mut audit = shared.clone();
    auditor.add_lineage(&mut audit, skillaudit_lineage::twin(&skill, first, inherited.clone()));
    Ok(Some(audit))
}

impl Store {
    /// The id of the first release with these bytes, and who sent it when.
    pub(crate) async fn first_submitter(&self, upload: i64) -> Result<Option<(i64, KnownSkill)>> {
        let rows = self.db.read(FIRST_SUBMITTER, &[Int(upload)]).await?;
        rows.first().map(|row| Ok((row.get("id")?, known_skill(row)?))).transpose()
    }

    /// The other uploads that are worth comparing with this one, whose first release is `release`.
    pub(crate) async fn candidates(&self, search: &Search, upload: i64, release: i64) -> Result<Vec<Known>> {
        let mut uploads = self.shortlist(search, upload).await?;
        // Lists hold a skill's earliest versions, but a copy is likelier made of the one that was then newest.
        let newest = format!(
            "SELECT (SELECT upload_id FROM releases WHERE name = r.name AND id < $2 ORDER BY id DESC LIMIT 1) AS upload
             FROM releases r WHERE r.id = $2 OR r.id IN
                 (SELECT (SELECT min(id) FROM releases WHERE upload_id = u.n) FROM ({}) u)",
            each_number(&self.db)
        );
        for row in self.db.read(&newest, &[Text(&numbers(&uploads)?), Int(release)]).await? {
            uploads.extend(row.get::<Option<i64>>("upload")?.filter(|other| *other != upload));
        }
        let mut candidates = Vec::new();
        for row in self.sketched(&uploads).await? {
            let (skill, arrival) = (known_skill(&row)?, row.get("id")?);
            candidates.extend(sketch(&row)?.map(|sketch| Known { skill, sketch, arrival }));
        }
        Ok(candidates)
    }

    async fn shortlist(&self, search: &Search, except: i64) -> Result<Vec<i64>> {
        let sql =
            format!("SELECT key, upload_id FROM listings WHERE key IN ({}) AND upload_id <> $2", each_number(&self.db));
        let rows = self.db.read(&sql, &[Text(&numbers(search.keys())?), Int(except)]).await?;
        let listed = rows.iter().map(|row| Ok((row.get::<i64>("key")? as u32, row.get("upload_id")?)));
        Ok(search.shortlist(&listed.collect::<Result<Vec<_>>>()?))
    }

    async fn sketched(&self, uploads: &[i64]) -> Result<Vec<Row>> {
        let sql = format!(
            "SELECT r.id, r.upload_id, r.owner, r.skill, r.version, r.submitted_at, s.sketch
             FROM sketches s JOIN releases r ON r.upload_id = s.upload_id
             WHERE s.upload_id IN ({}) AND {FIRST_RELEASE} ORDER BY r.id",
            each_number(&self.db)
        );
        self.db.read(&sql, &[Text(&numbers(uploads)?)]).await
    }

    /// Puts an upload in the index, in place of whatever an earlier audit of it left there.
    pub(crate) async fn remember(&self, upload: i64, skill: KnownSkill, profile: Profile, audit: &Audit) -> Result<()> {
        let name = skill.label();
        let known = Known { skill, sketch: profile.sketch, arrival: 0 };
        let mut transaction = self.db.begin().await?;
        let save = "INSERT INTO sketches (upload_id, sketch, relative_id)
                    VALUES ($1, $2, (SELECT upload_id FROM releases WHERE name = $3 AND version = $4))
                    ON CONFLICT (upload_id) DO UPDATE SET sketch = excluded.sketch, relative_id = excluded.relative_id";
        let relative = audit.lineage.as_ref().and_then(|lineage| lineage.closest.as_ref());
        let relative = relative.map(|it| it.skill.clone()).unwrap_or_default();
        let (sketch, label, version) =
            (known.sketch.to_bytes(), relative.label(), relative.version.unwrap_or_default());
        transaction.run(save, &[Int(upload), Bytes(&sketch), Text(&label), Text(&version)]).await?;
        transaction.run("DELETE FROM listings WHERE upload_id = $1", &[Int(upload)]).await?;
        let list = format!(
            "INSERT INTO listings (key, upload_id, name) SELECT k.n, $2, $3 FROM ({}) k
             WHERE (SELECT count(*) FROM listings WHERE key = k.n) < $4
               AND (SELECT count(*) FROM listings WHERE key = k.n AND name = $3) < $5",
            each_number(&self.db)
        );
        let keys = numbers(known.keys())?;
        transaction
            .run(&list, &[Text(&keys), Int(upload), Text(&name), Int(LIST_LENGTH as i64), Int(VERSIONS_LISTED)])
            .await?;
        indicators::replace(&mut transaction, json_rows(&self.db), (upload, &name), &profile.indicators, audit.outcome)
            .await?;
        transaction.commit().await
    }

    /// The ids of the releases that are most like this one, each with its likeness in percent, closest first.
    pub(crate) async fn alike(&self, release: &Release) -> Result<Vec<(i64, u8)>> {
        let own = self.sketched(&[release.upload]).await?;
        let Some(own) = own.first().map(sketch).transpose()?.flatten() else { return Ok(Vec::new()) };
        let mut likeness = std::collections::HashMap::from([(release.upload, 100)]);
        let mut uploads = self.shortlist(&Search::new(&own.outline, None), release.upload).await?;
        uploads.extend(self.kin(release.upload, &uploads).await?);
        for row in self.sketched(&uploads).await? {
            let percent = sketch(&row)?.map_or(0, |other| own.outline.likeness(&other.outline).min(99));
            if percent >= FEWEST_PERCENT {
                likeness.entry(row.get("upload_id")?).or_insert(percent);
            }
        }
        let sql = format!(
            "SELECT id, upload_id FROM releases WHERE upload_id IN ({}) AND id <> $2 LIMIT 1000",
            each_number(&self.db)
        );
        let rows = self.db.read(&sql, &[Text(&numbers(likeness.keys())?), Int(release.id)]).await?;
        let alike = rows.iter().map(|row| Ok((row.get("id")?, likeness[&row.get::<i64>("upload_id")?])));
        let mut alike: Vec<(i64, u8)> = alike.collect::<Result<_>>()?;
        alike.sort_by_key(|&(id, percent)| (Reverse(percent), id));
        alike.truncate(MOST_ALIKE);
        Ok(alike)
    }

    /// The uploads that were traced to these. In a flood of copies, most are on no list.
    async fn kin(&self, upload: i64, others: &[i64]) -> Result<Vec<i64>> {
        let sql = format!(
            "SELECT upload_id FROM sketches WHERE relative_id IN ({}) LIMIT {MOST_ALIKE}",
            each_number(&self.db)
        );
        let rows = self.db.read(&sql, &[Text(&numbers(others.iter().chain([&upload]))?)]).await?;
        rows.iter().map(|row| row.get("upload_id")).collect()
    }
}
