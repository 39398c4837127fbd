use serde::Deserialize;
use skillaudit_model::printable;
use utoipa::IntoParams;

use super::releases::select;
use super::{Need, Release, Standing, State, Store, tags};
use crate::db::Conditions;
use crate::error::Result;
use crate::typed;

/// What a search asks for. An empty text asks for anything.
#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub(crate) struct Filter {
    /// Part of `owner/skill`.
    #[serde(rename = "q")]
    pub(crate) text: String,
    /// The whole owner.
    pub(crate) owner: String,
    /// The whole name of the skill.
    pub(crate) skill: String,
    /// The audit's outcome.
    #[param(inline)]
    pub(crate) outcome: Option<State>,
    /// The outcome after what moderators have decided.
    #[param(inline)]
    pub(crate) standing: Option<Standing>,
    /// Why it waits for a moderator. This needs a token for the desk.
    #[param(inline)]
    pub(crate) need: Option<Need>,
    /// The id of a rule that has a finding.
    pub(crate) rule: String,
    /// A host or mail address that the skill contacts, or a domain above it.
    pub(crate) host: String,
    /// A host, link, mailbox, wallet or other indicator that the skill contacts or mentions.
    pub(crate) indicator: String,
    /// The audit's digest, or the archive's SHA-256.
    pub(crate) digest: String,
    /// The id of a version. Only those that are like it.
    pub(crate) like: Option<i64>,
    /// Only those with a finding that a model disputes.
    #[serde(deserialize_with = "typed::flag")]
    pub(crate) disputed: bool,
    /// Only those whose `changed_at` is this day or RFC 3339 time, or later.
    #[serde(deserialize_with = "typed::time")]
    pub(crate) since: String,
    /// Only each skill's latest version. Where the search asks about an audit, its latest with a verdict.
    #[serde(deserialize_with = "typed::flag")]
    pub(crate) latest: bool,
    /// Only the releases with these ids. The caller works them out for `like`, and for the need `suspect`.
    #[serde(skip)]
    pub(crate) among: Option<Vec<i64>>,
    /// Only the releases before the one with this id.
    #[serde(skip)]
    pub(crate) cursor: Option<i64>,
}

/// Which of the names that hold a filter's text to find.
#[derive(Clone, Copy)]
enum Names {
    Any,
    Exact,
    Inexact,
}

/// Walks one index from its newest entry, so that nothing is sorted.
struct Walk {
    tables: &'static str,
    order: &'static str,
    conditions: Conditions,
}

impl Store {
    /// The releases that match, last submitted first.
    pub(crate) async fn search(&self, filter: &Filter, limit: usize) -> Result<Vec<Release>> {
        self.walk(&Walk::new(filter, Names::Any)?, 0, limit).await
    }

    /// One page of the releases that match, with any exact name first, and how many match in all.
    /// Counting may stop once it is past `enough`.
    pub(crate) async fn ranked(
        &self,
        filter: &Filter,
        mut skip: usize,
        limit: usize,
        enough: usize,
    ) -> Result<(Vec<Release>, usize)> {
        let parts = if filter.text.is_empty() { &[Names::Any][..] } else { &[Names::Exact, Names::Inexact] };
        let (mut page, mut total) = (Vec::new(), 0);
        for names in parts {
            let (mut walk, room) = (Walk::new(filter, *names)?, limit - page.len());
            let found = self.walk(&walk, skip, room).await?;
            // The count goes on from where the page ended, so that no row is read twice.
            let count = match found.last() {
                Some(_) if found.len() < room => skip + found.len(),
                Some(last) => {
                    walk.conditions.below(walk.order, Some(last.id));
                    skip + found.len() + self.count(&walk, enough).await?
                }
                None if skip == 0 && room > 0 => 0,
                None => self.count(&walk, enough).await?,
            };
            (skip, total) = (skip.saturating_sub(count), total + count);
            page.extend(found);
        }
        Ok((page, total))
    }

    async fn walk(&self, Walk { tables, order, conditions }: &Walk, skip: usize, limit: usize) -> Result<Vec<Release>> {
        let page =
            format!("(SELECT r.* FROM {tables} WHERE {conditions} ORDER BY {order} DESC LIMIT {limit} OFFSET {skip})");
        let sql = format!("{} ORDER BY r.id DESC", select(&page));
        self.db.read_replanned(&sql, &conditions.values()).await?.iter().map(Release::from_row).collect()
    }

    async fn count(&self, Walk { tables, order, conditions }: &Walk, enough: usize) -> Result<usize> {
        let rows = format!("SELECT 1 FROM {tables} WHERE {conditions} ORDER BY {order} DESC LIMIT {enough} + 1");
        let sql = format!("SELECT count(*) AS n FROM ({rows}) c");
        let rows = self.db.read_replanned(&sql, &conditions.values()).await?;
        Ok(rows.first().map_or(Ok(0), |row| row.get::<i64>("n"))? as usize)
    }
}

impl Walk {
    fn new(filter: &Filter, names: Names) -> Result<Self> {
        let (tags, mut conditions) = (filter.tags()?, Conditions::default());
        let (tables, order) = if tags.is_empty() {
            ("releases r", "r.id")
        } else {
            ("tags t JOIN releases r ON r.id = t.release_id", "t.release_id")
        };
        for (at, tag) in tags.iter().enumerate() {
            let also = "EXISTS (SELECT 1 FROM tags WHERE tag = ? AND release_id = t.release_id)";
            conditions.text(if at == 0 { "t.tag = ?" } else { also }, tag);
        }
        conditions.name("r.owner = ?", &filter.owner);
        conditions.name("r.skill = ?", &filter.skill);
        conditions.text("r.outcome = ?", filter.outcome.map(State::as_str).unwrap_or_default());
        conditions.text("r.standing = ?", filter.standing.map(Standing::as_str).unwrap_or_default());
        match filter.need {
            Some(Need::Suspect) => conditions.fixed("r.moderation = '' AND r.is_judged + r.is_last > 0"),
            need => conditions.text("r.need = ?", need.map(Need::as_str).unwrap_or_default()),
        }
        conditions.text("r.changed_at >= ?", &filter.since);
        if filter.latest && filter.need.is_none() {
            conditions.fixed(filter.currency(!tags.is_empty()));
        }
        if let Some(ids) = &filter.among {
            conditions.fixed(format!("r.id IN (0{})", ids.iter().map(|id| format!(", {id}")).collect::<String>()));
        }
        conditions.below(order, filter.cursor);

        let text = printable(&filter.text).to_lowercase();
        let column = if text.contains('/') { "r.name" } else { "r.skill" };
        if let Names::Exact = names {
            conditions.text(&format!("{column} = ?"), &text);
        } else if !text.is_empty() {
            let pattern = text.replace('!', "!!").replace('%', "!%").replace('_', "!_").replace(' ', "%");
            conditions.text("r.name LIKE ? ESCAPE '!'", &format!("%{pattern}%"));
        }
        if let Names::Inexact = names {
            conditions.text(&format!("{column} <> ?"), &text);
        }
        Ok(Self { tables, order, conditions })
    }
}

impl Filter {
    /// The tags that a release must have, the likely rarest first.
    fn tags(&self) -> Result<Vec<String>> {
        let given = |typed: &str, tag: fn(&str) -> String| (!typed.is_empty()).then(|| tag(typed));
        let tags = [
            given(&self.digest, tags::digest),
            (!self.indicator.is_empty()).then(|| tags::indicator(&self.indicator)).transpose()?,
            self.disputed.then(|| tags::DISPUTED.to_owned()),
            given(&self.host, tags::host),
            given(&self.rule, tags::rule),
        ];
        Ok(tags.into_iter().flatten().collect())
    }

    /// Which version speaks for a skill. A version with no verdict must not hide what the one before it holds.
    fn currency(&self, has_tags: bool) -> &'static str {
        let asks_of_audit = has_tags || self.among.is_some() || self.outcome.is_some_and(State::is_verdict);
        match self.standing {
            _ if asks_of_audit => "r.is_judged = 1",
            Some(_) => "r.is_latest + r.is_judged > 0",
            None => "r.is_latest = 1",
        }
    }
}
