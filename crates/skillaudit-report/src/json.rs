//! `json` and `jsonl`, and the serialiser that every JSON format shares.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::Serialize;
use skillaudit_model::{Audit, SCHEMA, printable};

use crate::Totals;
use crate::text::with_bracket_as;
use crate::writer::Report;

pub(crate) fn compact(value: &impl Serialize) -> String {
    harmless(serde_json::to_string(value).expect("a report has only string keys"))
}

/// Pretty JSON for a place `depth` levels into a document.
pub(crate) fn pretty(value: &impl Serialize, depth: usize) -> String {
    let json = harmless(serde_json::to_string_pretty(value).expect("a report has only string keys"));
    if depth == 0 { json } else { json.replace('\n', &format!("\n{}", "  ".repeat(depth))) }
}

/// JSON is printed to terminals and CI logs too. These escapes change no value.
fn harmless(mut json: String) -> String {
    if let Cow::Owned(changed) = with_bracket_as(&json, "\\u005b") {
        json = changed;
    }
    if json.is_ascii() && !json.contains('\x7f') {
        return json;
    }
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        if c < '\x7f' || matches!(printable(c.encode_utf8(&mut [0; 4])), Cow::Borrowed(_)) {
            escaped.push(c);
        } else {
            escaped.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        }
    }
    escaped
}

/// The members of an array that is written one member at a time.
#[derive(Default)]
pub(crate) struct Members {
    started: bool,
}

impl Members {
    pub(crate) fn next(&mut self, value: &impl Serialize, depth: usize) -> String {
        let comma = if std::mem::replace(&mut self.started, true) { "," } else { "" };
        format!("{comma}\n{}{}", "  ".repeat(depth), pretty(value, depth))
    }
}

/// An array of members that are already JSON, one a line.
pub(crate) fn array<'a>(members: impl Iterator<Item = &'a String>, depth: usize) -> String {
    let indent = "  ".repeat(depth);
    let mut array = String::from("[");
    for member in members {
        array.extend([if array.len() > 1 { ",\n  " } else { "\n  " }, &indent, member]);
    }
    array.extend(if array.len() > 1 { ["\n", &indent, "]"] } else { ["", "", "]"] });
    array
}

pub(crate) struct Lines;

impl Report for Lines {
    fn entry(&mut self, audit: &Audit) -> String {
        compact(audit) + "\n"
    }
}

#[derive(Default)]
pub(crate) struct Document {
    audits: Members,
    totals: Totals,
}

impl Report for Document {
    fn open(&mut self) -> String {
        format!("{{\n  \"schema\": {SCHEMA},\n  \"audits\": [")
    }

    fn entry(&mut self, audit: &Audit) -> String {
        self.totals.add(audit);
        self.audits.next(audit, 2)
    }

    fn close(&mut self) -> String {
        format!("\n  ],\n  \"summary\": {}\n}}\n", pretty(&self.totals, 1))
    }
}

/// The output of `--format json`. Each line of `--format jsonl` is one `Audit`.
#[derive(JsonSchema)]
#[schemars(title = "skillaudit report")]
#[expect(dead_code, reason = "describes what `Document` streams")]
struct Shape {
    /// The version of this form. Fields are only ever added within a version.
    schema: u32,
    /// In path order.
    audits: Vec<Audit>,
    summary: Totals,
}

/// The JSON Schema of the `json` format.
pub fn json_schema() -> String {
    pretty(&schemars::schema_for!(Shape), 0) + "\n"
}
