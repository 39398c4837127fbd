//! Which uploads hold which indicators, and the campaigns that follow.

use std::collections::{BTreeMap, HashMap};

use skillaudit_lineage::{Campaign, Holder, Indicator, Kind, Label, Role, Shared, Sighting, Standing};
use skillaudit_model::{Outcome, Place, printable};

use super::lineage::{each_number, known_skill, numbers, sketch};
use super::{Standing as Stands, Store};
use crate::db::Value::{Int, Text};
use crate::db::{Row, Transaction};
use crate::error::{Error, Result};

/// How many indicators one look at the campaigns weighs: the most interesting, and among equals the newest.
const MOST_WEIGHED: i64 = 2000;
/// An indicator seen more often than this is popular, unless a skill is blocked for it.
const MOST_SIGHTINGS: i64 = 500;
const ROLES: [Role; 3] = [Role::Mentioned, Role::Used, Role::Download];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Interest {
    None,
    Passage,
    Plantable,
    Doubted,
    InBlockedSkill,
    Blocked,
}

fn interest(indicator: &Indicator, outcome: Outcome) -> Interest {
    let is_service = matches!(indicator.label.kind, Kind::Host | Kind::Package | Kind::Link);
    match indicator.flagged {
        _ if !indicator.could_be_planted() => Interest::None,
        Outcome::Block => Interest::Blocked,
        _ if outcome == Outcome::Block => Interest::InBlockedSkill,
        Outcome::Review => Interest::Doubted,
        _ if indicator.label.kind == Kind::Passage => Interest::Passage,
        _ if indicator.label.kind == Kind::Package => Interest::None,
        _ if !is_service || indicator.role == Role::Download || indicator.standing == Standing::Shady => {
            Interest::Plantable
        }
        _ => Interest::None,
    }
}

/// `name` is the `owner/skill` that first sent the upload.
pub(super) async fn replace(
    transaction: &mut Transaction,
    json_rows: &str,
    (upload, name): (i64, &str),
    indicators: &[Indicator],
    outcome: Outcome,
) -> Result<()> {
    // In order of key, so that two transactions never wait for each other's rows.
    let by_key: BTreeMap<i64, &Indicator> = indicators.iter().map(|it| (it.label.key(), it)).collect();
    let rows = by_key.into_iter().map(|(key, it)| {
        // The same blocked bytes may come under many names, which no further audit sees.
        let sharer = if it.flagged == Outcome::Block { "" } else { name };
        let (label, shady) = (it.label.to_string(), u8::from(it.standing == Standing::Shady));
        let (file, text) = (printable(&it.place.file), printable(&it.text));
        let (role, interest) = (it.role as u8, interest(it, outcome) as u8);
        let flagged = if it.could_be_planted() { it.flagged.as_str() } else { "" };
        (key, file, it.place.line, flagged, label, text, role, shady, sharer, interest, it.wording)
    });
    let rows = serde_json::to_string(&rows.collect::<Vec<_>>()).map_err(Error::new)?;
    let number = |column: u8| format!("CAST(t.value->>{column} AS BIGINT)");
    let [key, line, role, shady, interest, wording] = [0, 2, 6, 7, 9, 10].map(number);
    let greater = |it: &str| format!("{it} = CASE WHEN excluded.{it} > f.{it} THEN excluded.{it} ELSE f.{it} END");
    let sight = format!(
        "INSERT INTO indicators (key, upload_id, file, line, wording, flagged)
         SELECT {key}, $2, t.value->>1, {line}, {wording}, t.value->>3 FROM {json_rows}"
    );
    let learn = format!(
        "INSERT INTO indicator_facts AS f (key, label, shown, role, shady, sharer, interest, sightings, last_upload)
         SELECT {key}, t.value->>4, t.value->>5, {role}, {shady}, t.value->>8, {interest}, 1, $2 FROM {json_rows} WHERE true
         ON CONFLICT (key) DO UPDATE SET {}, {}, {},
             sightings = f.sightings + CASE WHEN excluded.last_upload > f.last_upload THEN 1 ELSE 0 END,
             sharer = CASE WHEN excluded.sharer = f.sharer THEN f.sharer ELSE '' END",
        greater("role"),
        greater("interest"),
        greater("last_upload"),
    );
    transaction.run("DELETE FROM indicators WHERE upload_id = $1", &[Int(upload)]).await?;
    transaction.run(&sight, &[Text(&rows), Int(upload)]).await?;
    transaction.run(&learn, &[Text(&rows), Int(upload)]).await.map(drop)
}

/// The labels of an upload's indicators.
pub(super) async fn labels(transaction: &mut Transaction, upload: i64) -> Result<Vec<String>> {
    let sql = "SELECT label FROM indicators i JOIN indicator_facts f ON f.key = i.key WHERE upload_id = $1";
    transaction.run(sql, &[Int(upload)]).await?.iter().map(|row| row.get("label")).collect()
}

/// The campaigns among the latest versions, with the release behind each member's `holder`.
pub(crate) struct Campaigns {
    pub(crate) list: Vec<Campaign>,
    pub(crate) releases: Vec<i64>,
}

impl Store {
    pub(crate) async fn campaigns(&self) -> Result<Campaigns> {
        self.campaigns_from(Interest::Passage).await
    }

    /// The ids of the latest releases that are not blocked, yet share a rare indicator with some that are, and its label.
    pub(crate) async fn suspects(&self) -> Result<Vec<(i64, String)>> {
        let Campaigns { list, releases } = self.campaigns_from(Interest::InBlockedSkill).await?;
        let suspects =
            list.iter().rev().flat_map(Campaign::suspects).map(|it| (releases[it.holder], it.indicator.clone()));
        Ok(suspects.collect::<BTreeMap<_, _>>().into_iter().collect())
    }

    async fn campaigns_from(&self, least: Interest) -> Result<Campaigns> {
        let facts = "SELECT key, label, shown, role, shady FROM indicator_facts
                     WHERE sharer = '' AND interest >= $1 AND (sightings <= $2 OR interest = $3)
                     ORDER BY interest DESC, last_upload DESC LIMIT $4";
        let values = [Int(least as i64), Int(MOST_SIGHTINGS), Int(Interest::Blocked as i64), Int(MOST_WEIGHED)];
        let facts = self.db.read(facts, &values).await?;
        let mut shared: BTreeMap<i64, Shared> =
            facts.iter().map(|row| Ok((row.get("key")?, fact(row)?))).collect::<Result<_>>()?;

        let sightings = format!(
            "SELECT i.key, i.file, i.line, i.wording, i.flagged, r.id FROM indicators i
             JOIN releases r ON r.upload_id = i.upload_id
             WHERE r.is_judged + r.is_last > 0 AND i.flagged <> '' AND i.key IN ({}) ORDER BY r.id",
            each_number(&self.db)
        );
        let sightings = self.db.read(&sightings, &[Text(&numbers(shared.keys())?)]).await?;
        let mut ids = sightings.iter().map(|row| row.get("id")).collect::<Result<Vec<i64>>>()?;
        ids.dedup();
        let (releases, holders): (Vec<i64>, Vec<Holder>) = self.holders(&ids).await?.into_iter().unzip();
        let numbered: HashMap<i64, usize> = releases.iter().copied().zip(0..).collect();
        for row in &sightings {
            let Some((&holder, shared)) = numbered.get(&row.get("id")?).zip(shared.get_mut(&row.get("key")?)) else {
                continue;
            };
            let place = Place { file: row.get("file")?, line: row.get::<i64>("line")? as u32 };
            // A finding that a moderator overruled accuses no one.
            let flagged = outcome(row, "flagged")?.min(holders[holder].outcome);
            shared.sightings.push(Sighting { holder, place, wording: row.get::<i64>("wording")? as u32, flagged });
        }
        let shared: Vec<_> = shared.into_values().collect();
        let list = tokio::task::spawn_blocking(move || skillaudit_lineage::campaigns(&holders, &shared)).await;
        Ok(Campaigns { list: list.map_err(Error::new)?, releases })
    }

    async fn holders(&self, releases: &[i64]) -> Result<Vec<(i64, Holder)>> {
        let sql = format!(
            "SELECT r.id, r.owner, r.skill, r.version, r.submitted_at, r.standing, s.sketch
             FROM releases r JOIN sketches s ON s.upload_id = r.upload_id WHERE r.id IN ({}) ORDER BY r.id",
            each_number(&self.db)
        );
        let holder = |row: &Row| {
            let outline = sketch(row)?.unwrap_or_default().outline;
            Ok((row.get("id")?, Holder { skill: known_skill(row)?, outcome: outcome(row, "standing")?, outline }))
        };
        self.db.read(&sql, &[Text(&numbers(releases)?)]).await?.iter().map(holder).collect()
    }
}

fn fact(row: &Row) -> Result<Shared> {
    let label = Label::parse(&row.get::<String>("label")?)
        .ok_or_else(|| Error::new("the database holds an unknown indicator"))?;
    let role = ROLES.get(row.get::<i64>("role")? as usize).copied().unwrap_or(Role::Mentioned);
    let standing = if row.get::<i64>("shady")? == 1 { Standing::Shady } else { Standing::Unknown };
    Ok(Shared { label, text: row.get("shown")?, role, standing, sightings: Vec::new() })
}

/// A release that was taken down counts as blocked, and one that has no verdict yet as passing.
fn outcome(row: &Row, column: &str) -> Result<Outcome> {
    Ok(match row.word(column)? {
        Stands::Pending | Stands::Error | Stands::Pass => Outcome::Pass,
        Stands::Review => Outcome::Review,
        Stands::Block | Stands::TakenDown => Outcome::Block,
    })
}
