use skillaudit_model::printable;

use super::releases::COLUMNS;
use super::{Release, State, Store, tags};
use crate::db::Value;
use crate::error::Result;

/// What a search asks for. An empty text asks for anything.
#[derive(Clone, Debug, Default)]
pub(crate) struct Filter {
    /// Part of `owner/skill`.
    pub(crate) text: String,
    pub(crate) owner: String,
    pub(crate) skill: String,
    pub(crate) outcome: Option<State>,
    pub(crate) rule: String,
    pub(crate) host: String,
    /// Only each skill's latest version.
    pub(crate) latest: bool,
}

impl Store {
    /// The releases that match, last submitted first, starting after the one with the id `cursor`.
    pub(crate) async fn search(&self, filter: &Filter, cursor: Option<i64>, limit: usize) -> Result<Vec<Release>> {
        let conditions = conditions(filter);
        let mut values = vec![Value::Int(cursor.unwrap_or(i64::MAX)), Value::Int(limit as i64)];
        values.extend(conditions.iter().map(|(_, value)| Value::Text(value)));
        let sql = sql(filter, conditions.iter().map(|(condition, _)| *condition));
        self.db.read_replanned(&sql, &values).await?.iter().map(Release::from_row).collect()
    }
}

/// Each condition, with `?` in the place of its value.
fn conditions(filter: &Filter) -> Vec<(&'static str, String)> {
    let name = |typed: &str| printable(typed.trim()).to_lowercase();
    let pattern = name(&filter.text).replace('!', "!!").replace('%', "!%").replace('_', "!_").replace(' ', "%");
    let mut conditions = Vec::new();
    let mut add = |typed: &str, condition, value| {
        if !typed.is_empty() {
            conditions.push((condition, value));
        }
    };
    add(&filter.host, "t.tag = ?", tags::host(&filter.host));
    let second_tag = "EXISTS (SELECT 1 FROM tags WHERE tag = ? AND release_id = r.id)";
    add(&filter.rule, if filter.host.is_empty() { "t.tag = ?" } else { second_tag }, tags::rule(&filter.rule));
    add(&filter.owner, "r.owner = ?", name(&filter.owner));
    add(&filter.skill, "r.skill = ?", name(&filter.skill));
    add(&filter.text, "r.name LIKE ? ESCAPE '!'", format!("%{pattern}%"));
    let outcome = filter.outcome.map(State::as_str).unwrap_or_default();
    add(outcome, "r.outcome = ?", outcome.to_owned());
    conditions
}

/// Walks one index from its newest entry and stops at the limit, so nothing is sorted. Only then are uploads joined.
fn sql(filter: &Filter, conditions: impl Iterator<Item = &'static str>) -> String {
    let (tables, order) = if filter.host.is_empty() && filter.rule.is_empty() {
        ("releases r", "r.id")
    } else {
        ("tags t JOIN releases r ON r.id = t.release_id", "t.release_id")
    };
    let mut conditions: String = conditions
        .zip(3..)
        .map(|(condition, n)| format!(" AND {}", condition.replace('?', &format!("${n}"))))
        .collect();
    if filter.latest {
        conditions.push_str(" AND EXISTS (SELECT 1 FROM skills WHERE latest_id = r.id)");
    }
    format!(
        "SELECT {COLUMNS}
         FROM (SELECT r.* FROM {tables} WHERE {order} < $1{conditions} ORDER BY {order} DESC LIMIT $2) r
         JOIN uploads u ON u.id = r.upload_id ORDER BY r.id DESC"
    )
}
