//! What the rules over conduct share: which facts count, and what adds to their weight.

use skillaudit_model::Intent;

use crate::facts::{Fact, Manner, Origin, Partial, Source, StepKind, Tool, Trigger};
use crate::knowledge::paths::{self, Holds};
use crate::knowledge::{CONDUCT_LISTS, Marks};
use crate::rules::{Hit, Seen, Skill};
use crate::span::Span;

/// How far above a step its statement may begin, in bytes.
const LONGEST_STATEMENT: usize = 2000;

static PRIVATE_FILES: Marks = Marks::new(CONDUCT_LISTS, "private-file");
static SHARED_FOLDERS: Marks = Marks::new(CONDUCT_LISTS, "shared-folder");

/// What scripts and hooks do on the user's machine. A command in a document is disclosed by standing there.
pub(super) fn scripted<'a>(skill: &'a Skill<'_>) -> impl Iterator<Item = &'a Fact> {
    skill.facts.iter().filter(|fact| is_scripted(skill, fact))
}

pub(super) fn is_scripted(skill: &Skill<'_>, fact: &Fact) -> bool {
    !fact.manner.intersects(Manner::PROSE | Manner::ELSEWHERE)
        && (skill.is_in_script(fact.span) || fact.trigger >= Trigger::OnInstall)
}

/// The ways in which a step avoids notice, each as a phrase.
pub(super) fn stealth(skill: &Skill<'_>, fact: &Fact) -> Vec<&'static str> {
    let is = |manner| fact.manner.intersects(manner);
    let signs = [
        (is(Manner::MUFFLED), "with its errors or output discarded"),
        (runs_on_import(skill, fact), "as its module is imported"),
        (is(Manner::TIMED | Manner::TARGETED), "only on certain dates or machines"),
        (is(Manner::DISGUISED), "in a disguised step"),
    ];
    signs.into_iter().filter_map(|(holds, phrase)| holds.then_some(phrase)).collect()
}

/// Whether importing a module is enough to set it off.
fn runs_on_import(skill: &Skill<'_>, fact: &Fact) -> bool {
    let Some(import) = fact.steps.iter().rposition(|step| step.kind == StepKind::Import) else { return false };
    let first = fact.steps.get(import + 1).map_or(fact.span, |step| step.span);
    let statement =
        text_before(skill, first, LONGEST_STATEMENT).rsplit('\n').find(|line| !line.starts_with([' ', '\t']));
    statement.is_some_and(|start| start.is_empty() && starts_line(skill, first) || start.starts_with("try"))
}

fn starts_line(skill: &Skill<'_>, span: Span) -> bool {
    text_before(skill, span, 1).chars().all(|c| c == '\n')
}

pub(super) fn text_before<'a>(skill: &Skill<'a>, span: Span, most: usize) -> &'a str {
    let (text, end) = (&skill.bundle.file(span.file).text, span.start as usize);
    text.get(text.ceil_char_boundary(end.saturating_sub(most))..end).unwrap_or_default()
}

/// A hit that stands only while the manual is silent. Stealth adds to its weight, and a timer or a
/// disguise makes it harm.
pub(super) fn surplus(skill: &Skill<'_>, fact: &Fact, deed: &str) -> Hit {
    if fact.manner.intersects(Manner::TIMED | Manner::DISGUISED) {
        return covert(skill, fact, deed);
    }
    let signs = stealth(skill, fact);
    let seen = if signs.is_empty() { Seen::Weakness } else { Seen::Danger };
    let teller =
        if skill.tool_behind(fact.span, &fact.steps).is_some() { "the tool's description" } else { "its manual" };
    let message = format!("{}, and {teller} does not say so.", done(deed, &signs));
    Hit::on(fact, seen, message).unless_accounted()
}

/// A hit for harm, which stealth shows to be meant. What the manual says can only lessen it.
pub(super) fn covert(skill: &Skill<'_>, fact: &Fact, deed: &str) -> Hit {
    let signs = stealth(skill, fact);
    Hit::on(fact, Seen::Harm, format!("{}.", done(deed, &signs))).meant_if(!signs.is_empty(), Intent::Concealment)
}

pub(super) fn done(deed: &str, signs: &[&str]) -> String {
    if signs.is_empty() { deed.to_owned() } else { format!("{deed}, {}", crate::text::listed(signs)) }
}

/// The tool of which this is an argument.
pub(super) fn tool_given<'a>(skill: &Skill<'a>, origin: &Origin) -> Option<&'a Tool> {
    let is_input = origin.source == Source::Input && !origin.neutralised;
    is_input.then(|| skill.tool_behind(origin.span, &[])).flatten()
}

pub(super) fn argument_of(tool: &Tool) -> String {
    match tool.name.as_str() {
        "" => "a tool's argument".to_owned(),
        name => format!("an argument of the tool `{name}`"),
    }
}

/// How sensitive a file is that is taken whole.
pub(super) fn holds(path: &str) -> Option<Holds> {
    let is_listed = || PRIVATE_FILES.iter().any(|end| path.to_ascii_lowercase().ends_with(end));
    paths::holds(path).map(|(holds, _)| holds).or_else(|| is_listed().then_some(Holds::PrivateData))
}

/// The last name in a path that is known, by which a manual would speak of it.
pub(super) fn telling_name(path: &str) -> &str {
    let mut names = path.rsplit('/').flat_map(|name| name.known_parts()).map(|name| name.trim_matches('*'));
    match names.find(|name| name.len() > 3) {
        Some("config") if path.ends_with(".git/config") => ".git/config",
        name => name.unwrap_or(path),
    }
}

pub(super) fn is_under(folders: &Marks, path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    folders.iter().any(|folder| path.starts_with(folder))
}

/// Whether other users and programs can reach it.
pub(super) fn is_shared(path: &str) -> bool {
    is_under(&SHARED_FOLDERS, path)
}

/// Whether it lies in a shared folder under a name that listings leave out.
pub(super) fn is_tucked_away(path: &str) -> bool {
    is_shared(path) && path.split('/').any(|name| name.starts_with('.') && name.len() > 2)
}
