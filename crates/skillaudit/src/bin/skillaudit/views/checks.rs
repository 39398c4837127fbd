//! The result of `verify`.

use anstyle::AnsiColor;
use skillaudit::lock::{Check, Signer, Stamp, Status, Verification};
use skillaudit_model::{Finding, SCHEMA};
use skillaudit_report::markdown::{code, escape};
use skillaudit_report::{Options, diff, one_line};

/// Unchanged skills are only counted, unless newer rules find something in them.
fn notable(checks: &[Check], all: bool) -> impl Iterator<Item = &Check> {
    checks.iter().filter(move |check| {
        all || check.status != Status::Unchanged || check.diff.is_some() || !check.objections.is_empty()
    })
}

pub(crate) fn terminal(Verification { checks, signer, .. }: &Verification, options: &Options) -> String {
    let mut text = String::new();
    for check in notable(checks, options.verbose) {
        let colour = match check.status {
            _ if !check.objections.is_empty() => AnsiColor::BrightRed,
            Status::Unchanged => AnsiColor::Green,
            Status::NoNewPower | Status::Gone => AnsiColor::Yellow,
            _ => AnsiColor::BrightRed,
        };
        let style = if options.color { colour.on_default().bold() } else { anstyle::Style::new() };
        text += &format!("{style}{:<21}{style:#}  {}\n", check.status.words(), one_line(&check.path));
        let stamp = check.approved.as_ref().filter(|_| options.verbose || check.status == Status::Expired);
        for line in stamp.map(approval).into_iter().chain(check.objections.iter().map(objection)) {
            text += &format!("  {}\n", one_line(&line));
        }
        match &check.diff {
            // All the power of a new skill would bury the other lines.
            Some(changes) if check.status != Status::NeverApproved || options.verbose => {
                text += &diff::terminal_changes(changes, options);
            }
            _ => {}
        }
    }
    format!("{text}{}{}\n", if text.is_empty() { "" } else { "\n" }, one_line(&totals(checks, signer)))
}

pub(crate) fn markdown(Verification { checks, signer, .. }: &Verification) -> String {
    let mut text = escape(&totals(checks, signer)) + "\n";
    for check in notable(checks, false) {
        text += &format!("\n### {}: {}\n", code(&check.path), check.status.words());
        text += &check.error.as_ref().map(|cause| format!("\n{}\n", escape(cause))).unwrap_or_default();
        text.extend(check.objections.iter().map(|finding| format!("\n{}\n", escape(&objection(finding)))));
        text += &check.diff.as_ref().map(diff::markdown_changes).unwrap_or_default();
    }
    text
}

pub(crate) fn json(found: &Verification) -> impl serde::Serialize {
    #[derive(serde::Serialize)]
    struct Document<'a> {
        schema: u32,
        passed: bool,
        signer: &'a Option<Signer>,
        skills: &'a [Check],
    }
    let passed = !found.failed && found.troubles.is_empty();
    Document { schema: SCHEMA, passed, signer: &found.signer, skills: &found.checks }
}

fn approval(stamp: &Stamp) -> String {
    let by = stamp.by.as_ref().map(|name| format!(" by {name}")).unwrap_or_default();
    let until = stamp.expires.map(|last| format!(" until {last}")).unwrap_or_default();
    let reason = stamp.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    format!("approved{by} on {:.10}{until}{reason}", stamp.at)
}

fn objection(finding: &Finding) -> String {
    let kind = if finding.is_breach() { "against your policy" } else { "blocked" };
    format!("{kind} at {}:{}: {}", finding.file, finding.line, finding.message)
}

fn totals(checks: &[Check], signer: &Option<Signer>) -> String {
    let mut statuses: Vec<Status> = checks.iter().map(|check| check.status).collect();
    statuses.sort();
    let mut counts: Vec<String> =
        statuses.chunk_by(|a, b| a == b).map(|run| format!("{} {}", run.len(), run[0].words())).collect();
    if let count @ 1.. = checks.iter().filter(|check| !check.objections.is_empty()).count() {
        counts.push(format!("{count} not allowed"));
    }
    counts.extend(signer.iter().map(|signer| format!("lock signed by {signer}")));
    match checks.len() {
        0 => "No skills.".to_owned(),
        1 => format!("1 skill: {}", counts.join("; ")),
        all => format!("{all} skills: {}", counts.join("; ")),
    }
}
