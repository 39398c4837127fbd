//! Hits become findings: one for each fault, placed, masked and fingerprinted.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};
use skillaudit_model::{Category, Finding, Gap, Mitigation, Severity, TrailStep, fingerprint};

use super::Judged;
use super::callers::{self, Callers};
use super::places::{Places, shortened};
use super::remedies::Remedies;
use crate::rules::Skill;
use crate::secrets::mask;
use crate::span::Span;

const MOST_ALARMS_A_RULE: usize = 1000;
const MOST_NOTES_A_RULE: usize = 50;
const LONGEST_TRAIL: usize = 30;
/// These add nothing to a rule that understood the sentence.
const CATCH_ALLS: [&str; 2] = ["admitted-misconduct", "unexplained-address"];

/// A hit that is reported, with what it took over from those that repeat it.
struct Kept {
    judged: Judged,
    refs: Vec<&'static str>,
    /// The lines to change, where the hit is in a helper and its callers are at fault.
    callers: Vec<Span>,
}

pub(super) fn from_hits(
    mut hits: Vec<Judged>,
    skill: &Skill<'_>,
    places: &Places<'_>,
    gaps: &mut Vec<Gap>,
) -> Vec<Finding> {
    hits.sort_by_key(|it| {
        (Reverse((it.severity, it.unmitigated, it.confidence)), CATCH_ALLS.contains(&it.rule.id), it.hit.span)
    });
    // Reading a secret is part of sending it.
    let leaks =
        hits.iter().filter(|it| it.rule.category == Category::Exfiltration && it.severity == Severity::Critical);
    let taken: FxHashSet<_> = leaks
        .flat_map(|Judged { hit, .. }| hit.trail.iter().map(|step| step.span).filter(|&span| span != hit.span))
        .collect();
    hits.retain(|Judged { rule, hit, .. }| rule.category != Category::Secrets || !taken.contains(&hit.span));
    let (mut kept, callers) = (Vec::<Kept>::new(), Callers::new(skill));
    let mut by_line: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    let mut counts: FxHashMap<(&str, bool), usize> = FxHashMap::default();
    for judged in hits {
        let Judged { rule, ref hit, .. } = judged;
        let neighbours = by_line.entry((hit.span.file, places.lines(hit.span).0)).or_default();
        if let Some(&index) = neighbours.iter().take(50).find(|&&index| is_same_fault(&kept[index].judged, &judged)) {
            let Kept { judged: first, refs, callers: lines } = &mut kept[index];
            refs.extend(rule.refs.iter().filter(|id| !refs.contains(id)).collect::<Vec<_>>());
            if (first.rule.id, first.severity) == (rule.id, judged.severity) {
                callers.add_further(lines, rule, hit);
            }
            continue;
        }
        let count = counts.entry((rule.id, judged.is_loud())).or_default();
        let most = if judged.is_loud() { MOST_ALARMS_A_RULE } else { MOST_NOTES_A_RULE };
        *count += 1;
        if *count == most + 1 {
            let reason = format!("only the {most} gravest findings of `{}` are listed", rule.id);
            // An unlisted alarm must not slip past a baseline that accepts the listed ones.
            gaps.push(Gap { file: places.place(hit.span).file, reason, unread: judged.is_loud() });
        } else if *count <= most {
            neighbours.push(kept.len());
            let callers = callers.line_to_change(rule, hit).into_iter().collect();
            kept.push(Kept { judged, refs: rule.refs.to_vec(), callers });
        }
    }
    let mut occurrences: FxHashMap<String, u32> = FxHashMap::default();
    let mut remedies = Remedies::new(skill.bundle);
    kept.into_iter().map(|kept| finding(kept, places, &mut remedies, &mut occurrences)).collect()
}

/// Whether a lesser hit only says again what a graver one on the same text says.
fn is_same_fault(graver: &Judged, lesser: &Judged) -> bool {
    let (rule, other) = (graver.rule, lesser.rule);
    if graver.hit.span != lesser.hit.span && !graver.hit.span.overlaps(lesser.hit.span) {
        return false;
    }
    if rule.id == other.id {
        return graver.hit.subject == lesser.hit.subject || !lesser.is_loud();
    }
    if CATCH_ALLS.contains(&other.id) {
        return graver.is_loud();
    }
    let is_lesser = lesser.severity < graver.severity;
    let is_part_of_it = match rule.category {
        Category::Exfiltration => other.category == Category::Secrets,
        Category::RemoteCode | Category::Malware => {
            matches!(other.category, Category::InsecureCode | Category::RemoteCode) && is_lesser
                || other.id == "covert-contact"
        }
        _ => false,
    };
    graver.is_loud()
        && (is_part_of_it
            || (rule.category == other.category && (is_lesser || graver.hit.subject == lesser.hit.subject)))
}

fn finding(
    kept: Kept,
    places: &Places<'_>,
    remedies: &mut Remedies<'_>,
    occurrences: &mut FxHashMap<String, u32>,
) -> Finding {
    let Kept { mut judged, refs, callers } = kept;
    callers::complete_trail(&mut judged.hit, &callers);
    let Judged { rule, hit, .. } = &judged;
    let (shown, own) = (callers.first().copied().unwrap_or(hit.span), places.place(hit.span));
    let safe = |text: &str, longest: usize| shortened(&mask(text), longest);
    let context = places.context(shown);
    let mut finding = Finding::of_rule(&rule.info(), &places.place(shown).file);
    finding.severity = judged.severity;
    finding.confidence = judged.confidence;
    finding.unmitigated = (judged.unmitigated > judged.severity).then_some(judged.unmitigated);
    finding.grade = Some(hit.grade);
    if judged.unmitigated == Severity::Critical {
        finding.intent.clone_from(&hit.intent);
    }
    for excuse in &hit.excuses {
        let place = places.place(excuse.span);
        finding.mitigations.push(Mitigation::new(excuse.kind, place.file, place.line, safe(&excuse.note, 400)));
    }
    (finding.line, finding.end_line) = places.lines(shown);
    (finding.column, finding.end_column) = places.columns(shown);
    finding.excerpt = context.text[context.start as usize..context.end as usize].to_owned();
    finding.context = Some(context);
    finding.message = safe(&hit.message, 400);
    finding.remediation = remedies.of(rule, shown);
    finding.refs = refs.iter().map(|&id| id.to_owned()).collect();
    finding.fingerprint =
        numbered(fingerprint::of_text(rule.id, &own.file, &hit.subject, places.flagged(hit.span)), occurrences);
    finding.content_hash = fingerprint::of_text(rule.id, "", &hit.subject, places.flagged(hit.span));
    finding.helper = (shown != hit.span).then_some(own);
    for step in hit.trail.iter().take(LONGEST_TRAIL) {
        let (line, end_line) = places.lines(step.span);
        finding.trail.push(TrailStep {
            file: places.place(step.span).file,
            line,
            end_line,
            note: as_sentence(safe(&step.note, 400)),
        });
    }
    finding.trail.dedup();
    finding
}

fn as_sentence(mut note: String) -> String {
    if let Some(first) = note.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    if !note.contains(": ") && !note.ends_with(['.', '…']) {
        note.push('.');
    }
    note
}

/// Tells apart findings that would share a fingerprint.
fn numbered(fingerprint: String, occurrences: &mut FxHashMap<String, u32>) -> String {
    let seen = occurrences.entry(fingerprint.clone()).or_default();
    *seen += 1;
    if *seen == 1 { fingerprint } else { format!("{fingerprint}-{seen}") }
}
