//! A release's standing: its outcome, after what moderators have decided.

mod case;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::case::{Case, Decided, Facts, Given};
use super::{State, alarms, tags};
use crate::db::Value::{Int, Text};
use crate::db::{Row, Transaction};
use crate::error::{Error, Result, now};
use crate::names::sort_newest_first;
use crate::words::words;

words! {
    /// What a registry should act on: a takedown, else a moderator's verdict, else a blocked indicator, else the outcome.
    pub(crate) enum Standing {
        Pass = "pass",
        Review = "review",
        Block = "block",
        Error = "error",
        Pending = "pending",
        TakenDown = "taken-down",
    }
}

words! {
    /// Why a version waits for a moderator, the most pressing first.
    pub(crate) enum Need {
        /// Its owner has appealed.
        Appeal = "appeal",
        /// It follows a version that a moderator blocked or took down, or has its files under another name.
        Return = "return",
        /// It passes, but shares a rare indicator with blocked skills.
        Suspect = "suspect",
        /// A model disputes one of its findings.
        Disputed = "disputed",
        Block = "block",
        Review = "review",
        Error = "error",
    }
}

words! {
    /// What a moderator can find.
    pub(crate) enum Ruling {
        Pass = "pass",
        Review = "review",
        Block = "block",
    }
}

impl Standing {
    pub(crate) fn is_barred(self) -> bool {
        matches!(self, Self::Block | Self::TakenDown)
    }
}

impl From<State> for Standing {
    fn from(state: State) -> Self {
        match state {
            State::Pass => Self::Pass,
            State::Review => Self::Review,
            State::Block => Self::Block,
            State::Error => Self::Error,
            State::Pending => Self::Pending,
        }
    }
}

impl From<Ruling> for Standing {
    fn from(ruling: Ruling) -> Self {
        match ruling {
            Ruling::Pass => Self::Pass,
            Ruling::Review => Self::Review,
            Ruling::Block => Self::Block,
        }
    }
}

/// What stands beside a version's audit. None of it changes the audit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Moderation {
    pub(crate) takedown: Option<Takedown>,
    pub(crate) verdict: Option<Verdict>,
    /// The blocked indicators that it holds.
    pub(crate) blocks: Vec<Hit>,
    /// For a version that is pending or failed, the newest one before it that has a verdict.
    pub(crate) last_judged: Option<Judged>,
}

/// Who decided, when and why.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Grounds {
    pub(crate) reason: String,
    pub(crate) by: String,
    pub(crate) at: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Takedown {
    /// Whether it covers every version of the skill, later ones included.
    pub(crate) all_versions: bool,
    #[serde(flatten)]
    pub(crate) grounds: Grounds,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ModeratorsVerdict")]
pub(crate) struct Verdict {
    pub(crate) outcome: Ruling,
    /// The version that it was given on. It carries over to later ones whose findings are unchanged.
    pub(crate) version: String,
    #[serde(flatten)]
    pub(crate) grounds: Grounds,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Hit {
    pub(crate) indicator: String,
    #[serde(flatten)]
    pub(crate) grounds: Grounds,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Judged {
    pub(crate) version: String,
    pub(crate) standing: Standing,
}

impl Grounds {
    pub(super) fn from_row(row: &Row) -> Result<Self> {
        Ok(Self { reason: row.get("reason")?, by: row.get("actor")?, at: row.get("at")? })
    }
}

/// Works out anew all that follows for a skill's releases. Gives those whose standing changed.
pub(super) async fn refresh(transaction: &mut Transaction, name: &str) -> Result<Vec<i64>> {
    let (case, rows) = load(transaction, name).await?;
    let mut changed = Vec::new();
    for ((release, row), decided) in case.releases.iter().zip(&rows).zip(case.decide()) {
        let Decided { standing, need, moderation, is_latest, is_judged, is_last } = decided;
        let moderation = if moderation == Moderation::default() {
            String::new()
        } else {
            serde_json::to_string(&moderation).map_err(Error::new)?
        };
        let (need, is_latest, is_judged) = (need.map_or("", Need::as_str), is_latest.into(), is_judged.into());
        let before: String = row.get("standing")?;
        let looks_same = before == standing.as_str() && row.get::<String>("moderation")? == moderation;
        let place: (String, i64, i64) = (row.get("need")?, row.get("is_latest")?, row.get("is_judged")?);
        if looks_same
            && place == (need.to_owned(), is_latest, is_judged)
            && row.get::<i64>("is_last")? == i64::from(is_last)
        {
            continue;
        }
        let changed_at = if looks_same || before.is_empty() { row.get("changed_at")? } else { now() };
        let update = "UPDATE releases SET standing = $2, need = $3, is_latest = $4, is_judged = $5, moderation = $6,
                      changed_at = $7, is_last = $8, changes = changes + 1 WHERE id = $1";
        let (id, standing) = (Int(release.id), standing.as_str());
        let values = [
            id,
            Text(standing),
            Text(need),
            Int(is_latest),
            Int(is_judged),
            Text(&moderation),
            Text(&changed_at),
            Int(is_last.into()),
        ];
        transaction.run(update, &values).await?;
        if is_latest > place.1 {
            let mark = "INSERT INTO skills (name, latest_id) VALUES ($1, $2)
                        ON CONFLICT (name) DO UPDATE SET latest_id = excluded.latest_id";
            transaction.run(mark, &[Text(name), id]).await?;
        }
        if !before.is_empty() && before != standing {
            changed.push(release.id);
        }
    }
    Ok(changed)
}

/// The alarms that a verdict on this release would answer, as they are stored.
pub(super) async fn seen(transaction: &mut Transaction, name: &str, release: i64) -> Result<String> {
    let (case, _) = load(transaction, name).await?;
    let alarms = case.releases.into_iter().filter(|facts| facts.id == release).flat_map(|facts| facts.alarms);
    Ok(alarms.collect::<Vec<_>>().join(" "))
}

/// The ids of a skill's releases, each with whether it has the files of this one.
pub(super) async fn twins(transaction: &mut Transaction, name: &str, release: i64) -> Result<Vec<(i64, bool)>> {
    let (case, _) = load(transaction, name).await?;
    Ok(case.releases.iter().map(|facts| (facts.id, case.has_files_of(facts, release))).collect())
}

/// A skill's case, with each release's row in the same order.
async fn load(transaction: &mut Transaction, name: &str) -> Result<(Case, Vec<Row>)> {
    let alarms_of =
        |row: &Row| Ok::<_, Error>(row.get::<String>("alarms")?.split_whitespace().map(From::from).collect());
    let releases = "SELECT r.*, coalesce(g.alarms, '') AS alarms, coalesce(g.is_disputed, 0) AS is_disputed,
                    coalesce(g.breaches, 0) AS breaches, coalesce(g.digest, '') AS digest,
                    (SELECT count(*) FROM readings o WHERE o.digest = g.digest AND o.release_id < r.id AND (
                        EXISTS (SELECT 1 FROM takedowns WHERE release_id = o.release_id AND name <> $1) OR
                        EXISTS (SELECT 1 FROM verdicts WHERE release_id = o.release_id AND name <> $1 AND outcome = 'block')
                    )) AS barred_twins,
                    (SELECT count(*) FROM appeals WHERE release_id = r.id AND answered_at = '') AS appeals,
                    (SELECT count(*) FROM appeals
                     WHERE release_id = r.id AND upload_id = r.upload_id AND answered_at <> '') AS answers
                    FROM releases r LEFT JOIN readings g ON g.release_id = r.id WHERE r.name = $1";
    let mut found = Vec::new();
    for row in transaction.run(releases, &[Text(name)]).await? {
        let facts = Facts {
            id: row.get("id")?,
            version: row.get("version")?,
            upload: row.get("upload_id")?,
            digest: row.get("digest")?,
            is_barred_elsewhere: row.get::<i64>("barred_twins")? > 0,
            outcome: row.word("outcome")?,
            alarms: alarms_of(&row)?,
            blocks: Vec::new(),
            is_disputed: row.get::<i64>("is_disputed")? > 0,
            is_in_breach: row.get::<i64>("breaches")? > 0,
            is_answered: row.get::<i64>("answers")? > 0,
            is_appealed: row.get::<i64>("appeals")? > 0,
        };
        found.push((facts, row));
    }
    sort_newest_first(&mut found, |(facts, _)| (&facts.version, facts.id));
    let (releases, rows) = found.into_iter().unzip();
    let mut case = Case { releases, verdicts: Vec::new(), takedowns: Vec::new() };

    let blocks = "SELECT b.*, t.release_id FROM releases r CROSS JOIN tags t CROSS JOIN blocks b
                  WHERE r.name = $1 AND t.release_id = r.id AND b.tag = t.tag ORDER BY b.id";
    for row in transaction.run(blocks, &[Text(name)]).await? {
        let id: i64 = row.get("release_id")?;
        let Some(facts) = case.releases.iter_mut().find(|facts| facts.id == id) else { continue };
        facts.alarms.extend(alarms::of_block(row.get("id")?, facts.upload));
        let indicator = tags::label(&row.get::<String>("tag")?).to_owned();
        facts.blocks.push(Hit { indicator, grounds: Grounds::from_row(&row)? });
    }
    let verdicts = "SELECT v.*, r.version FROM verdicts v JOIN releases r ON r.id = v.release_id
                    WHERE v.name = $1 ORDER BY v.id DESC";
    for row in transaction.run(verdicts, &[Text(name)]).await? {
        let (outcome, version, grounds) = (row.word("outcome")?, row.get("version")?, Grounds::from_row(&row)?);
        let verdict = Verdict { outcome, version, grounds };
        case.verdicts.push(Given { release: row.get("release_id")?, alarms: alarms_of(&row)?, verdict });
    }
    for row in transaction.run("SELECT * FROM takedowns WHERE name = $1 ORDER BY id DESC", &[Text(name)]).await? {
        let takedown =
            Takedown { all_versions: row.get::<i64>("all_versions")? > 0, grounds: Grounds::from_row(&row)? };
        case.takedowns.push((row.get("release_id")?, takedown));
    }
    Ok((case, rows))
}
