//! What the audit page's templates read.

use askama::Template;
use skillaudit_model::{Audit, EngineReport, Finding, Gap, Outcome};

use super::checklist::{self, Checklist};
use super::flows::{self, Picture};
use crate::group::{self, Group, is_note};
use crate::sheet::{self, Section};
use crate::text::{PARAGRAPH, clip, code_spans, count, engine_status, outcome_title, short, step_note};
use crate::{evidence, snippet};

/// A page lists this many repeats of one finding; the JSON report has the rest.
const REPEATS_SHOWN: usize = 1000;
/// Longer lists are folded after this many rows.
const ROWS_OPEN: usize = 6;

#[derive(Template)]
#[template(path = "audit.html")]
pub(super) struct Sheet<'a> {
    audit: &'a Audit,
    /// Starts each id, so that several sheets can share a document.
    prefix: &'a str,
    /// Trusted HTML.
    aside: &'a str,
    is_in_registry: bool,
    alarms: Vec<Card<'a>>,
    notes: Vec<Card<'a>>,
    powers: Vec<Section<'a>>,
    /// The headings of the powers that were not found.
    absent: String,
    picture: Option<Picture<'a>>,
    checklists: [Checklist; 2],
    engines: Vec<(&'a EngineReport, Vec<Card<'a>>)>,
    gaps: Vec<&'a Gap>,
}

/// A finding with its repeats.
pub(super) struct Card<'a> {
    pub(super) anchor: String,
    pub(super) lead: &'a Finding,
    pub(super) repeats: Vec<&'a Finding>,
}

impl<'a> Sheet<'a> {
    pub(super) fn new(audit: &'a Audit, prefix: &'a str, aside: &'a str) -> Self {
        let (alarms, notes) = group::alarms_and_notes(&audit.findings);
        let (alarms, notes) = (cards(alarms, "finding"), cards(notes, "note"));
        let engines = audit.engines.iter().enumerate();
        let engines =
            engines.map(|(at, engine)| (engine, cards(group::groups(&engine.advisory), &format!("advice-{at}"))));
        Self {
            audit,
            prefix,
            aside,
            is_in_registry: false,
            checklists: checklist::checklists(audit, &alarms, &notes),
            alarms,
            notes,
            powers: sheet::sections(audit),
            absent: sheet::absent(&audit.authority).join(", "),
            picture: flows::picture(audit),
            engines: engines.collect(),
            gaps: group::gaps(audit),
        }
    }

    pub(super) fn in_registry(self) -> Self {
        Self { is_in_registry: true, ..self }
    }

    /// Whether a registry can be searched for this entry of the sheet.
    fn is_searchable(&self, section: &Section<'_>, value: &str) -> bool {
        self.is_in_registry && matches!(section.label, "contacts" | "mentions") && !value.starts_with(['*', '$'])
    }

    fn was_audited(&self) -> bool {
        self.audit.outcome != Outcome::Error || !self.audit.findings.is_empty()
    }

    fn counted_from(&self, engine: &EngineReport) -> usize {
        self.audit.findings.iter().filter(|finding| finding.engine.as_ref() == Some(&engine.engine)).count()
    }

    fn bytes(&self) -> u64 {
        self.audit.coverage.files.iter().fold(0, |sum, file| sum.saturating_add(file.bytes))
    }
}

fn cards<'a>(groups: Vec<Group<'a>>, kind: &str) -> Vec<Card<'a>> {
    let card = |(at, Group { lead, repeats })| Card { anchor: format!("{kind}-{}", at + 1_usize), lead, repeats };
    groups.into_iter().enumerate().map(card).collect()
}

fn rows_open(section: &Section<'_>) -> usize {
    if section.is_minor { ROWS_OPEN / 3 } else { ROWS_OPEN }
}

fn places(cards: &[Card<'_>]) -> usize {
    cards.iter().map(|card| 1 + card.repeats.len()).sum()
}

/// The class that gives a finding its colour.
fn tone(finding: &Finding) -> &'static str {
    if is_note(finding) { "note" } else { finding.severity.as_str() }
}

fn meaning(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Pass => "No sign of harm",
        Outcome::Review => "Read before installing",
        Outcome::Block => "Evidence of harm",
        Outcome::Error => "Could not be audited",
    }
}

fn spans(text: &str) -> Vec<(String, bool)> {
    code_spans(&clip(text, 2 * PARAGRAPH)).map(|(piece, is_code)| (piece.to_owned(), is_code)).collect()
}

/// The sentences of a paragraph of ours. A stop inside code ends none.
fn sentences(text: &str) -> Vec<String> {
    let mut sentences: Vec<String> = Vec::new();
    for piece in clip(text, PARAGRAPH).split_inclusive(". ") {
        match sentences.last_mut().filter(|open| !open.matches('`').count().is_multiple_of(2)) {
            Some(open) => open.push_str(piece),
            None => sentences.push(piece.to_owned()),
        }
    }
    sentences
}

fn source_lines(finding: &Finding) -> Vec<snippet::Line> {
    snippet::lines(finding, 320)
}

fn when(timestamp: &str) -> String {
    let readable = |time: jiff::Timestamp| time.strftime("%-d %b %Y, %H:%M UTC").to_string();
    timestamp.parse().map_or_else(|_| short(timestamp), readable)
}

fn size(bytes: u64) -> String {
    match bytes {
        0..1_000 => format!("{bytes} B"),
        1_000..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}
