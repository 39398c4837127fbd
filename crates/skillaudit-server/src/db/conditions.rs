//! A `WHERE` clause that is put together for one search.

use std::fmt;

use skillaudit_model::printable;

use super::Value;

#[derive(Default)]
pub(crate) struct Conditions {
    clauses: Vec<String>,
    values: Vec<String>,
}

impl Conditions {
    /// Adds a clause with `?` in the place of its value, unless that is empty.
    pub(crate) fn text(&mut self, clause: &str, value: &str) {
        if !value.is_empty() {
            self.values.push(value.to_owned());
            self.clauses.push(clause.replace('?', &format!("${}", self.values.len())));
        }
    }

    /// The same for a name as someone typed it.
    pub(crate) fn name(&mut self, clause: &str, typed: &str) {
        self.text(clause, &printable(typed.trim()).to_lowercase());
    }

    /// Adds a clause that holds no caller's text.
    pub(crate) fn fixed(&mut self, clause: impl Into<String>) {
        self.clauses.push(clause.into());
    }

    pub(crate) fn below(&mut self, column: &str, bound: Option<i64>) {
        self.clauses.extend(bound.map(|bound| format!("{column} < {bound}")));
    }

    pub(crate) fn values(&self) -> Vec<Value<'_>> {
        self.values.iter().map(|value| Value::Text(value)).collect()
    }
}

impl fmt::Display for Conditions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.clauses.is_empty() { f.write_str("1 = 1") } else { f.write_str(&self.clauses.join(" AND ")) }
    }
}
