//! A finding in the manner of a compiler's diagnostic.

use skillaudit_model::{Audit, Confidence, Finding};
use unicode_width::UnicodeWidthStr;

use super::screen::{BOLD, DIM, GUTTER, PLAIN, Screen, finding_style};
use crate::group::{Group, key_steps};
use crate::text::{clip, path_in, place, short, step_note, without_log_commands};
use crate::{evidence, snippet};

const REPEATS_SHOWN: usize = 5;
const STEPS_SHOWN: usize = 8;

pub(super) fn group(screen: &mut Screen, audit: &Audit, group: &Group<'_>) {
    let finding = group.lead;
    let mut remarks = Vec::new();
    remarks.extend(
        (finding.confidence != Confidence::High).then(|| format!("{} confidence", finding.confidence.as_str())),
    );
    remarks.extend(evidence::lowered(finding));
    remarks.extend(finding.engine.as_ref().map(|engine| format!("from {}", short(engine))));
    remarks.extend(evidence::dispute(finding).map(str::to_owned));
    remarks.extend((group.size() > 1).then(|| format!("{} places", group.size())));
    let remarks = if remarks.is_empty() { String::new() } else { format!(" ({})", remarks.join(", ")) };
    screen.gap();
    screen.line(&[
        (finding_style(finding), &format!("{}[{}]", finding.severity.as_str(), short(&finding.rule))),
        (BOLD, &format!(": {}", short(&finding.title))),
        (DIM, &remarks),
    ]);

    let margin = source(screen, audit, finding);
    let bullet = format!("{margin} = ");
    let under = format!("{margin}           ");
    let labelled = |screen: &mut Screen, index: usize, label: &str, text: &str| match index {
        0 => screen.wrapped(&[(GUTTER, &bullet), (BOLD, &format!("{label:<8}"))], PLAIN, text),
        _ => screen.wrapped(&[(PLAIN, &under)], PLAIN, text),
    };
    screen.wrapped(&[(GUTTER, &bullet)], BOLD, &finding.message);
    labelled(screen, 0, "grade:", &evidence::grade(finding).unwrap_or_default());
    labelled(screen, 0, "intent:", &evidence::intent(finding));
    for (index, mitigation) in finding.mitigations.iter().enumerate() {
        let text = format!("{} ({})", evidence::mitigation(mitigation), place(&mitigation.file, mitigation.line));
        labelled(screen, index, "excuse:", &text);
    }
    let steps = screen.cap(STEPS_SHOWN);
    for (index, (number, step)) in key_steps(finding, steps).into_iter().enumerate() {
        if index == 1 && number > 2 {
            labelled(screen, index, "", "…");
        }
        let text = format!("{number}. {} ({})", step_note(&step.note), place(&step.file, step.line));
        labelled(screen, index, "trail:", &text);
    }
    let repeats = screen.cap(REPEATS_SHOWN);
    for (index, repeat) in group.repeats.iter().take(repeats).enumerate() {
        let what = if repeat.message == finding.message { &repeat.excerpt } else { &repeat.message };
        let excuses = evidence::mitigations_in_short(repeat).join("; ");
        let excuses = if excuses.is_empty() { excuses } else { format!(" ({excuses})") };
        labelled(
            screen,
            index,
            "also:",
            &format!("{}: {}{excuses}", place(&repeat.file, repeat.line), clip(what, 160)),
        );
    }
    screen.rest(&under, group.repeats.len(), repeats);
    labelled(screen, 0, "impact:", &finding.impact);
    for (index, step) in finding.remediation.iter().take(steps).enumerate() {
        labelled(screen, index, "fix:", step);
    }
    for (index, (heading, words)) in evidence::model_words(finding).into_iter().enumerate() {
        labelled(screen, index, "model:", &format!("{heading}: {words}"));
    }
    if screen.verbose {
        labelled(screen, 0, "refs:", &finding.refs.join(", "));
        labelled(screen, 0, "id:", &format!("fingerprint = \"{}\"", finding.fingerprint));
    }
}

/// Prints the place and the underlined lines, and returns the blank margin as wide as their numbers.
fn source(screen: &mut Screen, audit: &Audit, finding: &Finding) -> String {
    let digits = finding.end_line.max(finding.line).saturating_add(3).to_string().len();
    let margin = " ".repeat(digits);
    let column = if finding.column > 0 { format!(":{}", finding.column) } else { String::new() };
    let file = path_in(&audit.path, &finding.file);
    screen.line(&[
        (GUTTER, &format!("{margin}--> ")),
        (PLAIN, &format!("{}:{}{column}", clip(&file, 400), finding.line)),
    ]);

    let bar = format!("{margin} | ");
    let lines = snippet::lines(finding, screen.width.saturating_sub(bar.len() + 2));
    if !lines.is_empty() {
        screen.line(&[(GUTTER, &bar)]);
    }
    let columns = |text: &str| without_log_commands(&format!("|{text}")).width().saturating_sub(1);
    // Carets under every line of a long passage would drown it, so that is marked at its side.
    let is_passage = lines.iter().filter(|line| !line.flagged.is_empty()).count() > 2;
    for line in &lines {
        if line.follows_gap {
            screen.line(&[(GUTTER, "...")]);
        }
        let number = format!("{:>digits$} | ", line.number);
        let around = if line.flagged.is_empty() { DIM } else { PLAIN };
        let side = match (is_passage, line.flagged.is_empty()) {
            (false, _) => "",
            (true, true) => "  ",
            (true, false) => "> ",
        };
        let text = [line.before.as_str(), &line.flagged, &line.after].concat();
        screen.line(&[(GUTTER, &number), (finding_style(finding), side), (around, &text)]);
        if !is_passage && !line.flagged.is_empty() {
            let (indent, carets) = (" ".repeat(columns(&line.before)), "^".repeat(columns(&line.flagged).max(1)));
            screen.line(&[(GUTTER, &bar), (PLAIN, &indent), (finding_style(finding), &carets)]);
        }
    }
    if !lines.is_empty() {
        screen.line(&[(GUTTER, &bar)]);
    }
    margin
}
