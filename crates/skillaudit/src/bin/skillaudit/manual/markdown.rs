//! The text of docs/rules.md and docs/crosswalk.md.

use skillaudit::rulebook::retired;
use skillaudit_model::RuleInfo;
use skillaudit_report::markdown::fence;

use super::crosswalk::checks;
use super::{by_category, record, scope};

const RULES_INTRODUCTION: &str = "# Rules

`skillaudit rules --format markdown` writes this page, and `skillaudit explain RULE` shows one entry.
The severity is the gravest that a rule gives. A critical finding blocks a skill and a medium or high one asks for review;
the rest are notes. [The crosswalk](crosswalk.md) maps other tools' checks to these rules.

Each entry gives the rule's precision on real skills, model-labelled, with one finding read for each author. A rule earns its ceiling
grade by grade: it may block where 9 of 10 authors that it would block do harm, and ask for review where 3 of 4 deserve it.
Under any ceiling, a proven act that would be harm if it were meant still asks for review.
The table's last column counts the right outcomes at the grades that were not demoted. [Accuracy](accuracy.md) gives the method.
";

const CROSSWALK_INTRODUCTION: &str = "# Crosswalk

Each check of other skill scanners and lists, with the [rules](rules.md) that answer it or the reason why none does.
A rule covers the same behaviour by its own method, so the two tools will not agree on every skill.
Findings carry these ids in `refs`, and `skillaudit explain` accepts them. `skillaudit rules --crosswalk` writes this page.
";

pub(crate) fn rules() -> String {
    let rules = by_category();
    let mut page = format!(
        "{RULES_INTRODUCTION}\n| Rule | Category | Severity | Title | Outcome right |\n|---|---|---|---|---|\n"
    );
    for rule in &rules {
        page += &format!(
            "| [{0}](#{0}) | {1} | {2} | {3} | {4} |\n",
            rule.id,
            rule.category.title(),
            rule.severity.as_str(),
            rule.title,
            record::in_short(rule)
        );
    }
    for group in rules.chunk_by(|a, b| a.category == b.category) {
        page += &format!("\n## {}\n", group[0].category.title());
        page.extend(group.iter().map(|rule| entry(rule)));
    }
    let retired: String = retired::all().map(|rule| format!("| `{}` | {} |\n", rule.id, rule.explanation())).collect();
    if !retired.is_empty() {
        page += "\n## Retired\n\nThese report nothing. Settings may still name them.\n\n| Rule | Why |\n|---|---|\n";
    }
    page + &retired
}

fn precision(rule: &RuleInfo) -> String {
    let rows: Vec<_> = record::of(rule).iter().map(|record| format!("| {} |", record.cells().join(" | "))).collect();
    if rows.is_empty() {
        return format!("Precision: {}", record::unmeasured(rule));
    }
    format!("| {} |\n|{}\n{}", record::HEADS.join(" | "), "---|".repeat(record::HEADS.len()), rows.join("\n"))
}

fn entry(rule: &RuleInfo) -> String {
    let scope = scope(rule).map(|scope| format!("; {scope}")).unwrap_or_default();
    let mut blocks = vec![
        format!("### {}", rule.id),
        format!("**{}** (up to {}{scope})", rule.title, rule.severity.as_str()),
        rule.finds.to_owned(),
        format!("Why it matters: {}", rule.impact),
        format!("What to do: {}", rule.remediation.join(" ")),
        precision(rule),
    ];
    for (label, example) in [("Reported", rule.example), ("Passes", rule.fixed)] {
        blocks.extend(
            example.map(|(path, text)| format!("{label}, in `{path}`:\n\n{}", fence(text.trim_end()).trim_end())),
        );
    }
    if !rule.refs.is_empty() {
        blocks.push(format!("Also known as: `{}`", rule.refs.join("`, `")));
    }
    format!("\n{}\n", blocks.join("\n\n"))
}

pub(crate) fn crosswalk() -> String {
    let mut page = CROSSWALK_INTRODUCTION.to_owned();
    let checks: Vec<_> = checks().collect();
    for group in checks.chunk_by(|a, b| a.taxonomy == b.taxonomy) {
        page += &format!("\n## {}\n\n| Ref | Check | Answered by |\n|---|---|---|\n", group[0].taxonomy);
        for check in group {
            let links: Vec<_> = check.rules().iter().map(|rule| format!("[{0}](rules.md#{0})", rule.id)).collect();
            let answer = [links.join(", "), check.remark.unwrap_or_default().to_owned()];
            let answer: Vec<_> = answer.into_iter().filter(|part| !part.is_empty()).collect();
            page += &format!("| `{}` | {} | {} |\n", check.reference(), check.name, answer.join(". "));
        }
    }
    page
}
