//! One skill's report in Markdown.

use skillaudit_model::{Audit, Finding, Outcome};

use super::escape::{code, escape, fence, sentence};
use super::{append_within, badge};
use crate::group::{self, Group};
use crate::sheet::{self, Row};
use crate::text::{NAME, clip, count, engine_status, place, step_note};
use crate::{evidence, snippet};

const ROWS_SHOWN: usize = 10;

/// With a `budget` in bytes, lists are cut and the slighter findings give way.
pub(super) fn report(audit: &Audit, budget: Option<usize>) -> String {
    let cap = if budget.is_some() { ROWS_SHOWN } else { usize::MAX };
    let (alarms, notes) = group::alarms_and_notes(&audit.findings);
    let mut text = overview(audit) + &authority(audit, cap) + &super::lineage::section(audit, cap);
    let rest = [self::notes(&notes, cap), suppressed(audit, cap), coverage(audit, cap), engines(audit, cap)].concat();

    let room = budget.map_or(usize::MAX, |budget| budget.saturating_sub(rest.len()));
    let shown = append_within(&mut text, alarms.iter().map(|group| finding(group, cap)), room);
    if shown < alarms.len() {
        let left_out = count(group::total(&alarms[shown..]), "more finding");
        text.push_str(&format!("And {left_out}, none graver; `--verbose` gives all.\n\n"));
    }
    text + &rest
}

fn overview(audit: &Audit) -> String {
    let version = audit.version.as_ref().map(|version| format!(" {}", escape(&clip(version, 40)))).unwrap_or_default();
    let mut facts = vec![code(&clip(&audit.path, NAME))];
    facts.extend((audit.outcome != Outcome::Error).then(|| format!("{} risk", audit.risk.as_str())));
    facts.extend(audit.source.as_ref().and_then(|source| source.commit.as_ref()).map(|commit| code(commit)));
    facts.extend(audit.signature.as_ref().map(|signature| escape(&crate::signature_line(signature))));
    facts.push(format!("audited {} by skillaudit {}", escape(&audit.audited_at), escape(&audit.auditor_version)));
    let model = audit.model_overview.iter();
    let model =
        model.map(|it| format!("**A model's words:** {}", sentence(&format!("{} {}", it.summary, it.guidance))));
    let ours = [&audit.summary, &audit.guidance].into_iter().chain(audit.unjudged.as_ref().map(|it| &it.summary));
    format!(
        "## {}: {}{version}\n\n{}\n\n{}\n\n",
        badge(audit.outcome),
        code(&clip(&audit.name, NAME)),
        model.chain(ours.map(|text| sentence(text))).collect::<Vec<_>>().join("\n\n"),
        facts.join(" · "),
    )
}

/// The first `cap` items, and a count of the others.
fn capped(items: impl ExactSizeIterator<Item = String>, cap: usize) -> Vec<String> {
    let rest = items.len().saturating_sub(cap);
    items.take(cap).chain((rest > 0).then(|| format!("and {rest} more"))).collect()
}

fn bullets(items: impl ExactSizeIterator<Item = String>, cap: usize) -> String {
    capped(items, cap).iter().map(|item| format!("- {item}\n")).collect::<String>() + "\n"
}

/// A list under its heading, or nothing if it is empty.
fn titled(title: &str, items: impl ExactSizeIterator<Item = String>, cap: usize) -> String {
    if items.len() == 0 { String::new() } else { format!("**{title}**\n\n{}", bullets(items, cap)) }
}

fn at(file: &str, line: u32) -> String {
    code(&place(file, line))
}

fn brief(text: &str) -> String {
    sentence(&clip(text, 300))
}

fn authority(audit: &Audit, cap: usize) -> String {
    let value = |text: &str| code(&clip(text, 80));
    let remarked = |row: &Row<'_>| match row.remark.as_str() {
        "" => value(&row.value),
        remark => format!("{} ({})", value(&row.value), escape(&clip(remark, 80))),
    };
    let sections = sheet::sections(audit);
    let mut rows: Vec<_> = sections.iter().map(|it| (it.heading, capped(it.rows.iter().map(remarked), cap))).collect();
    let flows = group::distinct_flows(audit).into_iter();
    let flows = capped(flows.map(|flow| format!("{} → {}", value(&flow.source), value(&flow.destination))), cap);
    rows.insert(sections.partition_point(|section| !section.is_minor), ("Flows", flows));
    let rows = rows.into_iter().filter(|(_, values)| !values.is_empty());
    let rows: String = rows.map(|(heading, values)| format!("| {heading} | {} |\n", values.join(", "))).collect();
    if rows.is_empty() { rows } else { format!("| Authority | |\n|---|---|\n{rows}\n") }
}

fn finding(group: &Group<'_>, cap: usize) -> String {
    let finding = group.lead;
    let mut text = format!(
        "### {}: {}\n\n{} · {} · {} · {} confidence{}\n\n{}\n\n",
        finding.severity.as_str().to_uppercase(),
        escape(&clip(&finding.title, NAME)),
        at(&finding.file, finding.line),
        code(&clip(&finding.rule, NAME)),
        finding.category.title(),
        finding.confidence.as_str(),
        finding.engine.as_ref().map(|engine| format!(" · from {}", code(engine))).unwrap_or_default(),
        sentence(&finding.message),
    );
    let lines = snippet::lines(finding, 160);
    let numbered = lines.iter().map(|line| {
        let pointer = if line.flagged.is_empty() { ' ' } else { '>' };
        format!("{pointer}{:>4} | {}{}{}\n", line.number, line.before, line.flagged, line.after)
    });
    if !lines.is_empty() {
        text.push_str(&(fence(&numbered.collect::<String>()) + "\n"));
    }
    let paragraphs =
        [("Evidence", evidence::grade(finding).unwrap_or_default()), ("Signs of intent", evidence::intent(finding))];
    for (title, paragraph) in paragraphs.iter().filter(|(_, paragraph)| !paragraph.is_empty()) {
        text.push_str(&format!("**{title}:** {paragraph}\n\n"));
    }
    let mitigations =
        finding.mitigations.iter().map(|it| format!("{} {}", at(&it.file, it.line), brief(&evidence::mitigation(it))));
    let lowered = evidence::lowered(finding).map(|lowered| format!(" ({lowered})")).unwrap_or_default();
    text.push_str(&titled(&format!("Mitigations{lowered}"), mitigations, cap));
    let steps = group::key_steps(finding, cap).into_iter().map(|(number, step)| {
        format!("Step {number}, {}: {}", at(&step.file, step.line), brief(&step_note(&step.note)))
    });
    text.push_str(&titled("Path", steps, cap));
    if !finding.impact.is_empty() {
        text.push_str(&format!("**Impact:** {}\n\n", sentence(&finding.impact)));
    }
    let words = evidence::model_words(finding).into_iter();
    text.push_str(&titled(
        "A model's words",
        words.map(|(heading, words)| format!("{heading}: {}", sentence(words))),
        cap,
    ));
    text.push_str(&titled("Fix", finding.remediation.iter().map(|step| brief(step)), cap));
    text + &titled("Also at", group.repeats.iter().map(|repeat| in_short(repeat)), cap)
}

fn in_short(finding: &Finding) -> String {
    let evidence = evidence::in_short(finding);
    let evidence = if evidence.is_empty() { evidence } else { format!(" ({})", sentence(&evidence)) };
    format!("{} {}{evidence}", at(&finding.file, finding.line), brief(&finding.message))
}

fn with_rule(finding: &Finding) -> String {
    format!("{} ({}) at {}", code(&clip(&finding.rule, NAME)), finding.severity.as_str(), in_short(finding))
}

fn notes(notes: &[Group<'_>], cap: usize) -> String {
    if notes.is_empty() {
        return String::new();
    }
    // Each kind gets a line before any repeat does.
    let leads = notes.iter().map(|group| group.lead);
    let all: Vec<_> = leads.chain(notes.iter().flat_map(|group| group.repeats.iter().copied())).collect();
    let list = bullets(all.iter().map(|finding| with_rule(finding)), cap.saturating_mul(2));
    format!("<details><summary>{}</summary>\n\n{list}</details>\n\n", count(all.len(), "note"))
}

fn suppressed(audit: &Audit, cap: usize) -> String {
    let entries = group::suppressed(audit).into_iter().map(|entry| {
        let until = entry.expires.as_ref().map(|date| format!(", until {}", escape(date))).unwrap_or_default();
        let by = code(&clip(&entry.by, NAME));
        format!("{} Reason: {} ({by}{until})", with_rule(&entry.finding), brief(&entry.reason))
    });
    titled("Suppressed", entries, cap)
}

fn coverage(audit: &Audit, cap: usize) -> String {
    let gaps = group::gaps(audit).into_iter().map(|gap| {
        let state = if gap.unread { " was not read" } else { "" };
        format!("{}{state}: {}", code(&clip(&gap.file, NAME)), brief(&gap.reason))
    });
    titled("Coverage", gaps, cap)
}

fn engines(audit: &Audit, cap: usize) -> String {
    let sections = audit.engines.iter().map(|engine| {
        let (title, status) = (escape(&clip(&engine.title, NAME)), engine_status(engine.status));
        let details =
            engine.details.iter().map(|(label, value)| format!("{}: {}", brief(label), sentence(&clip(value, 600))));
        let details = if engine.details.is_empty() { String::new() } else { bullets(details, cap) };
        let advice =
            titled("Advisory, not counted", group::gravest_first(&engine.advisory).into_iter().map(with_rule), cap);
        format!("### {title} ({status})\n\n{}\n\n{details}{advice}", sentence(&engine.summary))
    });
    sections.collect()
}
