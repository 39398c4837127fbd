//! A finding's grade, signs of intent and mitigations in words. Nothing here is escaped yet.

use skillaudit_model::{Finding, Grade, Mitigation};

use crate::text::place;

/// Such as `proven: an act or a flow that was traced`. An outside engine's finding has no grade.
pub(crate) fn grade(finding: &Finding) -> Option<String> {
    let grade = finding.grade?;
    let meaning = match grade {
        Grade::Proven => "the code, command or bytes show it",
        Grade::Anchored => "it names something concrete, but was not traced in code",
        Grade::Worded => "it rests on words alone",
    };
    Some(format!("{}: {meaning}", grade.as_str()))
}

pub(crate) fn intent(finding: &Finding) -> String {
    finding.intent.iter().map(|intent| intent.label()).collect::<Vec<_>>().join(", ")
}

/// Such as `lowered from critical`.
pub(crate) fn lowered(finding: &Finding) -> Option<String> {
    finding.unmitigated.map(|severity| format!("lowered from {}", severity.as_str()))
}

/// The kind and the note, without the place.
pub(crate) fn mitigation(mitigation: &Mitigation) -> String {
    format!("{}: {}", mitigation.kind.label(), mitigation.note.trim_end_matches('.'))
}

/// Each mitigation's kind and place, for a finding that gets one line.
pub(crate) fn mitigations_in_short(finding: &Finding) -> Vec<String> {
    let in_short = |it: &Mitigation| format!("{} at `{}`", it.kind.label(), place(&it.file, it.line).replace('`', "'"));
    finding.mitigations.iter().map(in_short).collect()
}

/// All of it in a few words, for a finding that gets one line. Backticks mark code.
pub(crate) fn in_short(finding: &Finding) -> String {
    let grade = finding.grade.map(|grade| grade.as_str().to_owned());
    let intent = Some(intent(finding)).filter(|intent| !intent.is_empty());
    let parts = grade.into_iter().chain(intent).chain(lowered(finding)).chain(mitigations_in_short(finding));
    let parts = parts.chain(dispute(finding).map(str::to_owned));
    parts.collect::<Vec<_>>().join("; ")
}

/// What a model wrote of this finding in this skill, each part under its heading.
pub(crate) fn model_words(finding: &Finding) -> Vec<(&'static str, &str)> {
    let parts = [
        ("Disputed", &finding.disputed),
        ("Analysis", &finding.model_note),
        ("Attack path", &finding.model_route),
        ("Impact", &finding.model_impact),
    ];
    parts.into_iter().filter_map(|(heading, words)| Some((heading, words.as_deref()?))).collect()
}

/// For the line that introduces a finding.
pub(crate) fn dispute(finding: &Finding) -> Option<&'static str> {
    finding.disputed.as_ref().map(|_| "disputed by a model")
}
