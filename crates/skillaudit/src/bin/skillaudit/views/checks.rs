//! The result of `verify`.

use anstyle::AnsiColor;
use skillaudit::lock::{Check, Status};
use skillaudit_model::SCHEMA;
use skillaudit_report::markdown::{code, escape};
use skillaudit_report::{Options, diff, one_line};

/// Unchanged skills are only counted, unless newer rules find something in them.
fn notable(checks: &[Check], all: bool) -> impl Iterator<Item = &Check> {
    checks.iter().filter(move |check| all || check.status != Status::Unchanged || check.diff.is_some())
}

pub(crate) fn terminal(checks: &[Check], options: &Options) -> String {
    let mut text = String::new();
    for check in notable(checks, options.verbose) {
        let colour = match check.status {
            Status::Unchanged => AnsiColor::Green,
            Status::NoNewPower | Status::Gone => AnsiColor::Yellow,
            Status::NewPower | Status::NeverApproved | Status::Error => AnsiColor::BrightRed,
        };
        let style = if options.color { colour.on_default().bold() } else { anstyle::Style::new() };
        text += &format!("{style}{:<21}{style:#}  {}\n", check.status.words(), one_line(&check.path));
        match &check.diff {
            // All the power of a new skill would bury the other lines.
            Some(changes) if check.status != Status::NeverApproved || options.verbose => {
                text += &diff::terminal_changes(changes, options);
            }
            _ => {}
        }
    }
    format!("{text}{}{}\n", if text.is_empty() { "" } else { "\n" }, totals(checks))
}

pub(crate) fn markdown(checks: &[Check]) -> String {
    let mut text = totals(checks) + "\n";
    for check in notable(checks, false) {
        text += &format!("\n### {}: {}\n", code(&check.path), check.status.words());
        text += &check.error.as_ref().map(|cause| format!("\n{}\n", escape(cause))).unwrap_or_default();
        text += &check.diff.as_ref().map(diff::markdown_changes).unwrap_or_default();
    }
    text
}

pub(crate) fn json(checks: &[Check], passed: bool) -> impl serde::Serialize {
    #[derive(serde::Serialize)]
    struct Document<'a> {
        schema: u32,
        passed: bool,
        skills: &'a [Check],
    }
    Document { schema: SCHEMA, passed, skills: checks }
}

fn totals(checks: &[Check]) -> String {
    let mut statuses: Vec<Status> = checks.iter().map(|check| check.status).collect();
    statuses.sort();
    let counts: Vec<String> =
        statuses.chunk_by(|a, b| a == b).map(|run| format!("{} {}", run.len(), run[0].words())).collect();
    match checks.len() {
        0 => "No skills.".to_owned(),
        1 => format!("1 skill: {}", counts.join("; ")),
        all => format!("{all} skills: {}", counts.join("; ")),
    }
}
