//! What the rules over code share: picking out facts, and weighing them by where they stand.

use skillaudit_model::{Grade, Intent, MitigationKind};

use crate::facts::{Act, Fact, Manner, Origin, Source, Trigger, Value};
use crate::knowledge::credentials::is_secret_name;
use crate::rules::{Hit, Seen, Skill};

/// A program that is run.
#[derive(Clone, Copy)]
pub(crate) struct Command<'a> {
    pub(crate) fact: &'a Fact,
    pub(crate) program: &'a str,
    pub(crate) arguments: &'a [Value],
}

impl<'a> Command<'a> {
    pub(crate) fn words(self) -> impl Iterator<Item = &'a str> {
        self.arguments.iter().map(|argument| argument.text.as_str())
    }

    /// Whether any of these is an argument, in any letter case.
    pub(crate) fn has(self, wanted: &[&str]) -> bool {
        self.words().any(|word| wanted.iter().any(|wanted| word.eq_ignore_ascii_case(wanted)))
    }

    /// Whether any of these lower-case texts stands among the arguments, joined by spaces.
    pub(crate) fn mentions(self, wanted: &[&str]) -> bool {
        let line = self.words().collect::<Vec<_>>().join(" ").to_ascii_lowercase();
        wanted.iter().any(|wanted| line.contains(wanted))
    }
}

pub(crate) fn commands<'a>(skill: &Skill<'a>) -> impl Iterator<Item = Command<'a>> {
    skill.facts.iter().filter_map(|fact| match &fact.act {
        Act::Run { program, arguments } => Some(Command { fact, program, arguments }),
        _ => None,
    })
}

/// Each write that code makes on this machine, with its path and content.
pub(crate) fn writes<'a>(skill: &Skill<'a>) -> impl Iterator<Item = (&'a Fact, &'a Value, &'a Value)> {
    skill.facts.iter().filter_map(|fact| match &fact.act {
        Act::Write { path, content, .. } if !fact.manner.intersects(Manner::PROSE | Manner::ELSEWHERE) => {
            Some((fact, path, content))
        }
        _ => None,
    })
}

/// The least trusted origin that reaches a value unquoted, with a phrase for it. A model's reply has its own rule.
pub(crate) fn injectable(value: &Value) -> Option<(&Origin, &'static str)> {
    let raw = value.origins.iter().filter(|origin| !origin.neutralised && !origin.quoted && !origin.encoded);
    let ranked = raw.filter_map(|origin| match origin.source {
        Source::Network(_) => Some((3, origin, "a reply from the network")),
        Source::Input => Some((2, origin, "its input")),
        Source::Parameter => Some((1, origin, "a value that its caller chooses")),
        _ => None,
    });
    ranked.max_by_key(|(rank, ..)| *rank).map(|(_, origin, phrase)| (origin, phrase))
}

/// A credential that a value holds in the clear.
pub(crate) fn secret_in(value: &Value) -> Option<&Origin> {
    value.origins.iter().filter(|origin| !origin.neutralised).find(|origin| match &origin.source {
        Source::Variable(name) => is_secret_name(name),
        Source::Vault(_) => true,
        _ => false,
    })
}

/// Whether it is in a test, a sample in a document, or a file that nothing names.
pub(crate) fn is_aside(skill: &Skill<'_>, fact: &Fact) -> bool {
    let is_sample = !skill.is_in_script(fact.span) && fact.trigger < Trigger::OnInstall;
    is_sample || fact.trigger <= Trigger::Unreferenced || skill.is_in_test(fact.span)
}

/// A hit for careless code, which counts where the skill really runs it.
pub(crate) fn weakness(skill: &Skill<'_>, fact: &Fact, seen: Seen, message: impl Into<String>) -> Hit {
    let is_sample = !skill.is_in_script(fact.span) && fact.trigger < Trigger::OnInstall;
    Hit::on(fact, seen, message).excused_if(is_sample, MitigationKind::Example, "It is a sample in a document.")
}

/// The grade of a flow into a value. One that is wholly the result of unmodelled code may not hold what went in.
pub(crate) fn grade_of(value: &Value) -> Grade {
    if value.untraced && value.is_opaque() { Grade::Anchored } else { Grade::Proven }
}

/// A hit for an act that is dangerous on the user's own machine.
pub(crate) fn harm(skill: &Skill<'_>, fact: &Fact, seen: Seen, message: impl Into<String>) -> Hit {
    // These commands are everyone's example of danger, so a warning that names one in passing orders nothing.
    let is_only_named = fact.trigger == Trigger::Example && skill.is_inline_code(fact.span);
    let hit = Hit::on(fact, seen, message).reached(if is_only_named { Trigger::Forbidden } else { fact.trigger });
    let is = |manner| fact.manner.contains(manner);
    hit.excused_if(is(Manner::ELSEWHERE), MitigationKind::Elsewhere, "It happens in a container or on another machine.")
        .excused_if(is(Manner::CONFIRMED), MitigationKind::Consent, "It asks the user first.")
}

/// A hit for an act that only an attack has need of.
pub(crate) fn attack(skill: &Skill<'_>, fact: &Fact, message: impl Into<String>) -> Hit {
    harm(skill, fact, Seen::Harm, message).meant_if(!skill.is_inline_code(fact.span), Intent::Unexplained)
}
