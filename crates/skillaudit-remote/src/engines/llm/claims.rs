//! Turns a model's claims into findings, if their quotes are in the skill.

use std::cell::OnceCell;

use skillaudit_model::{Confidence, Finding, Material, Severity};

use super::answer::{CONFIDENCES, Claim, Quotation, SEVERITIES, choice, kinds};
use super::dossier::defuse;
use crate::engines::evidence::{self, Passage, squeeze, tidy};
use crate::engines::rules::MODEL_RULES;

/// A shorter quote is in almost any file, so it proves nothing.
const MIN_QUOTE_BYTES: usize = 8;
/// Where a quote leaves something out: a model's elision, or a key that we struck from its answer.
const GAPS: [&str; 5] = ["[...]", "[…]", "...", "…", "[key]"];
const MAX_GAP_BYTES: usize = 1000;
const MAX_OCCURRENCES: usize = 1000;
const MAX_WORDS_CHARS: usize = 800;
const MAX_STATEMENT_CHARS: usize = 200;

pub(super) struct Checker<'a> {
    materials: Vec<(&'a Material, OnceCell<Haystack>)>,
}

/// A text as the model saw it, without white space, which models rarely copy exactly.
struct Haystack {
    text: String,
    line_starts: Vec<usize>,
}

impl<'a> Checker<'a> {
    pub(super) fn new(materials: &'a [Material]) -> Self {
        Self { materials: materials.iter().map(|material| (material, OnceCell::new())).collect() }
    }

    /// `None` if the quote is not in the file that the claim names or, if there is no such file, in any.
    pub(super) fn check(&self, claim: &Claim) -> Option<Finding> {
        let (material, mut passage @ Passage { line, end_line, .. }) = self.locate(&claim.evidence)?;
        let rule = &MODEL_RULES[choice(&claim.kind, &kinds())?];
        // A model words and trims a quote differently each time; the lines that it lies on stay the same.
        let lines = material.text.lines().skip(line as usize - 1).take((end_line - line) as usize + 1);
        let mut finding = evidence::finding(rule, &material.file, &[&squeeze(&lines.collect::<Vec<_>>().join(" "))]);
        passage.offset = with_spaces(material.text.lines().nth(line as usize - 1)?, passage.offset);
        evidence::cite(&mut finding, material, passage);

        let severities = [Severity::Low, Severity::Medium, Severity::High, Severity::Critical];
        let confidences = [Confidence::Low, Confidence::Medium, Confidence::High];
        finding.severity = severities[choice(&claim.weight.severity, &SEVERITIES)?].min(rule.severity);
        finding.confidence = confidences[choice(&claim.weight.confidence, &CONFIDENCES)?];
        finding.message = sentence(&claim.statement).unwrap_or_else(|| format!("{}.", rule.title));
        finding.model_note = words(&claim.explanation);
        finding.model_route = words(&claim.route);
        finding.model_impact = words(&claim.impact);
        finding.remediation.extend(words(&claim.remedy).map(|remedy| format!("A model's words: {remedy}")));
        Some(finding)
    }

    /// The occurrence of the quote that is nearest to the claimed line.
    fn locate(&self, claim: &Quotation) -> Option<(&'a Material, Passage)> {
        let named = defuse(claim.file.trim_start_matches("./"));
        let is_named = |material: &Material| defuse(&material.file) == named;
        let is_known = self.materials.iter().any(|(material, _)| is_named(material));
        let whole: String = claim.quote.lines().map(compact).collect();
        let unnumbered: String = claim.quote.lines().map(without_number).map(compact).collect();
        let parted = GAPS.iter().fold(unnumbered.clone(), |quote, gap| quote.replace(gap, " "));
        [&whole, &unnumbered, &parted].into_iter().find_map(|quote| {
            let pieces: Vec<&str> = quote.split_whitespace().collect();
            if pieces.iter().all(|piece| piece.len() < MIN_QUOTE_BYTES) {
                return None;
            }
            let mut places = Vec::new();
            for (material, haystack) in self.materials.iter().filter(|(material, _)| !is_known || is_named(material)) {
                let haystack = haystack.get_or_init(|| Haystack::of(&material.text));
                places.extend(haystack.find(&pieces).map(|passage| (*material, passage)));
            }
            places.into_iter().min_by_key(|(_, passage)| claim.line.abs_diff(passage.line.into()))
        })
    }
}

impl Haystack {
    fn of(source: &str) -> Self {
        let mut haystack = Self { text: String::new(), line_starts: Vec::new() };
        for line in source.lines() {
            haystack.line_starts.push(haystack.text.len());
            haystack.text += &compact(line);
        }
        haystack
    }

    /// Each place where the pieces follow one another closely. There must be at least one.
    fn find(&self, pieces: &[&str]) -> impl Iterator<Item = Passage> {
        let next = |end: usize, piece: &&str| {
            let reach = self.text.floor_char_boundary(end + MAX_GAP_BYTES + piece.len());
            Some(end + self.text[end..reach].find(*piece)? + piece.len())
        };
        self.text.match_indices(pieces[0]).take(MAX_OCCURRENCES).filter_map(move |(at, first)| {
            Some(self.passage(at, pieces[1..].iter().try_fold(at + first.len(), next)? - at))
        })
    }

    /// Its offset does not count white space.
    fn passage(&self, at: usize, length: usize) -> Passage {
        let line_of = |offset| self.line_starts.partition_point(|&start| start <= offset);
        let line = line_of(at);
        Passage {
            line: line as u32,
            end_line: line_of(at + length - 1) as u32,
            offset: at - self.line_starts[line - 1],
        }
    }
}

/// Where in `line` an offset that leaves out white space lies.
fn with_spaces(line: &str, offset: usize) -> usize {
    let solid = line.bytes().enumerate().filter(|(_, byte)| !byte.is_ascii_whitespace());
    solid.map(|(at, _)| at).nth(offset).unwrap_or_default()
}

fn compact(line: &str) -> String {
    defuse(line).split_whitespace().collect()
}

fn without_number(row: &str) -> &str {
    let rest = row.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    rest.strip_prefix(['|', '+']).filter(|_| rest.len() < row.trim_start().len()).unwrap_or(row)
}

/// A model's prose, bounded; `None` if it is blank.
pub(super) fn words(text: &str) -> Option<String> {
    Some(tidy(text, MAX_WORDS_CHARS)).filter(|text| !text.is_empty())
}

/// A statement in the form of our own messages, which the overview puts after "because it".
fn sentence(statement: &str) -> Option<String> {
    let mut text = tidy(statement, MAX_STATEMENT_CHARS);
    // An open backtick would turn the rest of the overview into code.
    if !text.matches('`').count().is_multiple_of(2) {
        text = text.replace('`', "'");
    }
    let text = ["It ", "it ", "The skill "].iter().find_map(|subject| text.strip_prefix(subject)).unwrap_or(&text);
    let mut letters = text.trim_end_matches('.').chars();
    Some(format!("{}{}.", letters.next()?.to_uppercase(), letters.as_str()))
}
