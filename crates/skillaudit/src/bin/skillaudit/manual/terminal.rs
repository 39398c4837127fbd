use anstyle::{AnsiColor, Style};
use skillaudit::rulebook::retired::Retired;
use skillaudit_model::{RuleInfo, Severity, printable};

use super::crosswalk::Check;
use super::{record, scope};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

fn colour(severity: Severity) -> Style {
    match severity {
        Severity::Critical | Severity::High => AnsiColor::Red.on_default(),
        Severity::Medium => AnsiColor::Yellow.on_default(),
        Severity::Low | Severity::Info => DIM,
    }
}

/// A paragraph that starts with `lead` and hangs from it.
fn wrapped(lead: &str, text: &str, width: usize) -> String {
    let mut lines = vec![lead.to_owned()];
    for (index, word) in text.split_whitespace().enumerate() {
        match lines.last_mut() {
            Some(line) if index == 0 => line.push_str(word),
            Some(line) if line.chars().count() + word.chars().count() < width => line.extend([" ", word]),
            _ => lines.push(" ".repeat(lead.len()) + word),
        }
    }
    lines.join("\n") + "\n"
}

/// A line a rule, under each category's heading.
pub(crate) fn list(rules: &[&RuleInfo]) -> String {
    let room = rules.iter().map(|rule| rule.id.len()).max().unwrap_or_default();
    let mut text = String::new();
    for group in rules.chunk_by(|a, b| a.category == b.category) {
        text += &format!("{BOLD}{}{BOLD:#}\n", group[0].category.title());
        for rule in group {
            let (style, severity) = (colour(rule.severity), rule.severity.as_str());
            let scope = scope(rule).map(|scope| format!(" {DIM}({scope}){DIM:#}")).unwrap_or_default();
            text += &format!("  {:room$}  {style}{severity:8}{style:#}  {}{scope}\n", rule.id, rule.title);
        }
        text.push('\n');
    }
    text + &format!("{} rules. `skillaudit explain RULE` describes one.\n", rules.len())
}

pub(crate) fn page(rule: &RuleInfo, width: usize) -> String {
    let style = colour(rule.severity);
    let scope = scope(rule).map(|scope| format!("; {scope}")).unwrap_or_default();
    let mut text = format!("{BOLD}{}: {}{BOLD:#}\n", rule.id, rule.title);
    text += &format!("{}; up to {style}{}{style:#}{scope}\n", rule.category.title(), rule.severity.as_str());
    let mut section = |heading: &str, body: String| text += &format!("\n{BOLD}{heading}{BOLD:#}\n{body}");
    section("What it finds", wrapped("  ", rule.finds, width));
    section("Why it matters", wrapped("  ", rule.impact, width));
    section("What to do", rule.remediation.iter().map(|step| wrapped("  - ", step, width)).collect());
    section("Precision on real skills, model-labelled", precision(rule, width));
    for (label, example) in [("Reported", rule.example), ("Passes", rule.fixed)] {
        if let Some((path, code)) = example {
            section(
                &format!("{label}, in {path}"),
                code.lines().map(|line| format!("  {DIM}|{DIM:#} {}\n", printable(line))).collect(),
            );
        }
    }
    if !rule.refs.is_empty() {
        section("Also known as", wrapped("  ", &rule.refs.join(", "), width));
    }
    text
}

fn precision(rule: &RuleInfo, width: usize) -> String {
    let records = record::of(rule);
    if records.is_empty() {
        return wrapped("  ", record::unmeasured(rule), width);
    }
    let rows = std::iter::once(record::HEADS.map(str::to_owned)).chain(records.iter().map(record::Record::cells));
    let line = |cells: [String; 6]| {
        let padded = cells.iter().zip(record::HEADS).map(|(cell, head)| format!("  {cell:0$}", head.len().max(8)));
        format!("{}\n", padded.collect::<String>().trim_end())
    };
    rows.map(line).collect()
}

pub(crate) fn retired(rule: &Retired, width: usize) -> String {
    format!("{BOLD}{}: Retired{BOLD:#}\n{}", rule.id, wrapped("  ", &rule.explanation(), width))
}

/// What another tool's check is, and what answers it here.
pub(crate) fn check(check: &Check, width: usize) -> String {
    let ids: Vec<_> = check.rules().iter().map(|rule| rule.id).collect();
    let answer =
        if ids.is_empty() { "No rule reports it.".to_owned() } else { format!("Answered by {}.", ids.join(", ")) };
    let body = wrapped("  ", &format!("{answer} {}", check.remark.unwrap_or_default()), width);
    format!("{BOLD}{}{BOLD:#}: {}\n{body}", check.reference(), check.name)
}
