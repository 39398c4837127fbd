//! Builds findings. Excerpts come only from masked text, never from an engine's reply.

pub(super) use skillaudit_model::fingerprint::{digest, of as fingerprint};
use skillaudit_model::{Audit, Context, Finding, Material, RuleInfo, TrailStep};

const MAX_EXCERPT_LINES: u32 = 6;
const MAX_LINE_CHARS: usize = 240;

/// Lines of a material, and roughly how many bytes into the first the point of interest lies.
#[derive(Clone, Copy, Debug)]
pub(super) struct Passage {
    pub(super) line: u32,
    pub(super) end_line: u32,
    pub(super) offset: usize,
}

/// A finding with the rule's texts, at the first line of `file`. `identity` is what tells it from others there.
pub(super) fn finding(rule: &RuleInfo, file: &str, identity: &[&str]) -> Finding {
    let mut finding = Finding::of_rule(rule, file);
    finding.fingerprint = fingerprint(&[&[rule.id, file], identity].concat());
    finding
}

/// Points the finding at lines of a material and quotes them. A decoded layer points at the line that hides it.
pub(super) fn cite(finding: &mut Finding, material: &Material, passage: Passage) {
    finding.point_at(passage.line, passage.end_line);
    let first = finding.line.saturating_sub(2).max(1);
    let before = (finding.line - first) as usize;
    let quoted = (finding.end_line - finding.line).min(MAX_EXCERPT_LINES - 1) as usize + 1;
    let lines: Vec<&str> = material.text.lines().skip(first as usize - 1).take(before + quoted + 2).collect();
    let show = |(index, line): (usize, &&str)| window(line, if index == before { passage.offset } else { 0 });
    let shown: Vec<String> = lines.iter().enumerate().map(show).collect();
    let flagged = shown.get(before..shown.len().min(before + quoted)).unwrap_or_default();
    finding.excerpt = flagged.join("\n");

    if let Some((shipped_line, encoding)) = &material.layer {
        finding.point_at(*shipped_line, *shipped_line);
        step(finding, format!("hidden here ({encoding}); the excerpt is the decoded text"));
    } else if !flagged.is_empty() {
        let start = shown[..before].iter().map(|line| line.len() as u32 + 1).sum();
        let end = start + finding.excerpt.len() as u32;
        finding.context = Some(Context { first_line: first, text: shown.join("\n"), start, end });
        finding.end_column = lines[before + flagged.len() - 1].chars().count() as u32 + 1;
    }
}

/// Like [`cite`], for a shipped file that may not be among the materials.
pub(super) fn cite_file(finding: &mut Finding, materials: &[Material], line: u32, end_line: u32) {
    match materials.iter().find(|material| material.layer.is_none() && material.file == finding.file) {
        Some(material) => cite(finding, material, Passage { line, end_line, offset: 0 }),
        None => finding.point_at(line, end_line),
    }
}

/// Adds a step at the finding's own place to its trail.
pub(super) fn step(finding: &mut Finding, note: String) {
    finding.trail.push(TrailStep { file: finding.file.clone(), line: finding.line, end_line: finding.end_line, note });
}

/// The file to point at for a finding about the whole skill.
pub(super) fn main_file(audit: &Audit) -> &str {
    let mut paths = audit.coverage.files.iter().map(|file| file.path.as_str());
    paths.clone().find(|path| path.eq_ignore_ascii_case("SKILL.md")).or_else(|| paths.next()).unwrap_or("SKILL.md")
}

/// A short line whole, or the part of a long one around `offset`.
fn window(line: &str, offset: usize) -> String {
    let start = line.floor_char_boundary(offset).saturating_sub(MAX_LINE_CHARS / 4);
    if start == 0 || line.len() <= MAX_LINE_CHARS {
        return shorten(line, MAX_LINE_CHARS);
    }
    format!("…{}", shorten(&line[line.floor_char_boundary(start)..], MAX_LINE_CHARS))
}

pub(super) fn shorten(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The text with each run of white space as one space.
pub(super) fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Somebody else's prose as one bounded line.
pub(super) fn tidy(text: &str, max_chars: usize) -> String {
    shorten(&squeeze(text), max_chars)
}
