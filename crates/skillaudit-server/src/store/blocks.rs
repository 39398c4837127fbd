//! Indicators that are blocked wherever they stand, now or later.

use schemars::JsonSchema;
use serde::Serialize;

use super::lineage::json_rows;
use super::log::Deed;
use super::standing::Grounds;
use super::{Act, Store, tags};
use crate::db::Value::{Int, Text};
use crate::db::{Row, Transaction};
use crate::error::{Error, Result, now};

/// What more versions hold is a popular service, and blocking it would hold up all other writing for long.
const MAX_VERSIONS: i64 = 5000;
const REACH: &str = "SELECT count(*) AS versions, count(DISTINCT r.name) AS skills, count(DISTINCT r.owner) AS owners,
    count(CASE WHEN r.standing = 'pass' THEN 1 END) AS passing
    FROM (SELECT release_id FROM tags WHERE tag = $1 LIMIT $2) t JOIN releases r ON r.id = t.release_id";

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Block {
    pub(crate) id: i64,
    pub(crate) indicator: String,
    #[serde(flatten)]
    pub(crate) grounds: Grounds,
}

/// What holds an indicator.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Reach {
    /// As it was understood, such as `host:files.example`.
    pub(crate) indicator: String,
    pub(crate) versions: i64,
    pub(crate) skills: i64,
    pub(crate) owners: i64,
    /// How many of the versions stand as `pass`.
    pub(crate) passing: i64,
    /// Whether so many hold it that it cannot be blocked. The counts then stop short.
    pub(crate) too_common: bool,
}

impl Block {
    fn from_row(row: &Row) -> Result<Self> {
        let indicator = tags::label(&row.get::<String>("tag")?).to_owned();
        Ok(Self { id: row.get("id")?, indicator, grounds: Grounds::from_row(row)? })
    }
}

impl Reach {
    fn of(tag: &str, rows: &[Row]) -> Result<Self> {
        let count = |column| rows.first().map_or(Ok(0), |row| row.get::<i64>(column));
        Ok(Self {
            indicator: tags::label(tag).to_owned(),
            versions: count("versions")?,
            skills: count("skills")?,
            owners: count("owners")?,
            passing: count("passing")?,
            too_common: count("versions")? > MAX_VERSIONS,
        })
    }
}

impl Store {
    pub(crate) async fn reach(&self, typed: &str) -> Result<Reach> {
        let tag = tags::indicator(typed)?;
        Reach::of(&tag, &self.db.read_replanned(REACH, &[Text(&tag), Int(MAX_VERSIONS + 1)]).await?)
    }

    /// Blocks an indicator, unless it is now held by another number of versions than was `previewed`.
    pub(crate) async fn block(&self, actor: &str, typed: &str, reason: &str, previewed: Option<i64>) -> Result<Block> {
        let (tag, mut transaction) = (tags::indicator(typed)?, self.db.begin_alone().await?);
        let Reach { indicator, versions, too_common, .. } =
            Reach::of(&tag, &transaction.run(REACH, &[Text(&tag), Int(MAX_VERSIONS + 1)]).await?)?;
        if too_common {
            return Err(Error::conflict(format!("over {MAX_VERSIONS} versions hold {indicator}: too many to block")));
        } else if previewed.is_some_and(|previewed| previewed != versions) {
            return Err(Error::conflict(format!("by now {versions} versions hold {indicator}; preview it again")));
        }
        let insert = "INSERT INTO blocks (tag, reason, actor, at) VALUES ($1, $2, $3, $4)
                      ON CONFLICT (tag) DO NOTHING RETURNING *";
        let row = transaction.run(insert, &[Text(&tag), Text(reason), Text(actor), Text(&now())]).await?.pop();
        let block = Block::from_row(&row.ok_or_else(|| Error::conflict(format!("{indicator} is already blocked")))?)?;
        spread(&mut transaction, &tag, Deed { actor, act: Act::Block, subject: &indicator, reason }).await?;
        transaction.commit().await?;
        Ok(block)
    }

    pub(crate) async fn unblock(&self, actor: &str, id: i64, reason: &str) -> Result<Block> {
        let mut transaction = self.db.begin_alone().await?;
        let row = transaction.run("DELETE FROM blocks WHERE id = $1 RETURNING *", &[Int(id)]).await?.pop();
        let row = row.ok_or_else(|| Error::missing(format!("there is no block {id}")))?;
        let (block, tag) = (Block::from_row(&row)?, row.get::<String>("tag")?);
        spread(&mut transaction, &tag, Deed { actor, act: Act::Unblock, subject: &block.indicator, reason }).await?;
        transaction.commit().await?;
        Ok(block)
    }

    /// The blocks on any of these labels.
    pub(crate) async fn blocks_on(&self, labels: &[String]) -> Result<Vec<Block>> {
        let tags: Vec<_> = labels.iter().filter_map(|label| Some([tags::indicator(label).ok()?])).collect();
        let sql = format!("SELECT * FROM blocks WHERE tag IN (SELECT t.value->>0 FROM {})", json_rows(&self.db));
        let rows = self.db.read(&sql, &[Text(&serde_json::to_string(&tags).map_err(Error::new)?)]).await?;
        rows.iter().map(Block::from_row).collect()
    }

    /// The blocks in force, newest first, starting after the one with the id `cursor`.
    pub(crate) async fn blocks(&self, cursor: Option<i64>, limit: usize) -> Result<Vec<Block>> {
        let sql = "SELECT * FROM blocks WHERE id < $1 ORDER BY id DESC LIMIT $2";
        let rows = self.db.read(sql, &[Int(cursor.unwrap_or(i64::MAX)), Int(limit as i64)]).await?;
        rows.iter().map(Block::from_row).collect()
    }
}

async fn spread(transaction: &mut Transaction, tag: &str, deed: Deed<'_>) -> Result<()> {
    deed.record(transaction, None).await?;
    let skills =
        "SELECT DISTINCT r.name FROM tags t JOIN releases r ON r.id = t.release_id WHERE t.tag = $1 ORDER BY 1";
    for row in transaction.run(skills, &[Text(tag)]).await? {
        deed.conclude(transaction, &row.get::<String>("name")?, None).await?;
    }
    Ok(())
}
