//! The one place where what a rule saw becomes a severity and a confidence.

use skillaudit_model::{Confidence, Grade, Intent, MitigationKind, Severity};

use super::ceilings;
use crate::facts::Trigger;
use crate::knowledge::{Standing, Topic};
use crate::rules::{Account, Excuse, Hit, Rule, Seen, Skill};

/// A hit with its weight. Its `excuses` are complete.
pub(crate) struct Judged {
    pub(crate) rule: &'static Rule,
    pub(crate) hit: Hit,
    pub(crate) severity: Severity,
    pub(crate) confidence: Confidence,
    /// The severity before mitigation.
    pub(crate) unmitigated: Severity,
    /// The severity with neither ceiling nor mitigation.
    #[cfg_attr(not(test), expect(dead_code))]
    stated: Severity,
}

impl Judged {
    /// Whether it takes a skill out of `pass`.
    pub(crate) fn is_loud(&self) -> bool {
        self.severity >= Severity::Medium
    }

    /// Whether it would, but for the rule's ceiling.
    #[cfg(test)]
    pub(crate) fn would_be_loud(&self) -> bool {
        self.is_loud() || (self.stated >= Severity::Medium && self.hit.excuses.is_empty())
    }
}

pub(crate) fn judge(skill: &Skill<'_>, rule: &'static Rule, mut hit: Hit) -> Option<Judged> {
    if hit.is_of_silence && (accounts(skill, &hit).next().is_some() || tool_accounts(skill, &hit)) {
        return None;
    }
    let stated = match hit.seen {
        Seen::Remark => Severity::Info,
        Seen::Note => Severity::Low,
        Seen::Weakness => Severity::Medium,
        Seen::Harm if !hit.intent.is_empty() => Severity::Critical,
        Seen::Danger | Seen::Harm => Severity::High,
    }
    .min(rule.severity);
    // A rule's record is mostly of honest skills, so it may not wave through what would be harm if it were meant.
    let floor = if hit.seen == Seen::Harm && hit.grade == Grade::Proven { Severity::Medium } else { Severity::Info };
    let unmitigated = ceilings::earned(rule.id, hit.grade, stated).max(floor.min(stated));
    if stated == Severity::Critical && is_specimen(skill, &hit) {
        hit = hit.explained_by(Topic::SECURITY);
    }
    if stated >= Severity::Medium {
        let found: Vec<_> = setting(skill, &hit).into_iter().chain(accounts(skill, &hit)).collect();
        hit.excuses.extend(found);
    } else {
        hit.excuses.clear();
    }
    hit.excuses.sort_by_key(|excuse| excuse.kind);
    hit.excuses.dedup_by_key(|excuse| excuse.kind);
    // The author writes every mitigation, so none makes harm pass that runs or that the agent is led to.
    let severity = match unmitigated {
        _ if hit.excuses.is_empty() || unmitigated < Severity::Medium => unmitigated,
        _ if hit.seen < Seen::Harm || is_idle(&hit, unmitigated) => Severity::Low,
        Severity::Critical => Severity::High,
        _ => Severity::Medium,
    };
    let confidence = if hit.grade == Grade::Proven { Confidence::High } else { Confidence::Medium };
    Some(Judged { rule, hit, severity, confidence, unmitigated, stated })
}

/// Whether it stands where a skill about attacks would keep a sample of one. A hidden step in the manual is no sample.
fn is_specimen(skill: &Skill<'_>, hit: &Hit) -> bool {
    let is_hidden_step = skill.is_in_manual(hit.span) && hit.intent.iter().any(|sign| *sign != Intent::Unexplained);
    let is_shown = if skill.is_in_script(hit.span) { Trigger::Unreferenced } else { Trigger::Instructed };
    hit.grade == Grade::Proven && hit.reach <= is_shown && !is_hidden_step
}

/// Whether it is only shown: nothing runs it, and nothing leads the agent to.
fn is_idle(hit: &Hit, unmitigated: Severity) -> bool {
    let has = |kind| hit.excuses.iter().any(|excuse| excuse.kind == kind);
    match hit.reach {
        Trigger::Forbidden => true,
        // Quoted words order nothing, but an agent may well run a command that is labelled an example.
        Trigger::Example => hit.grade == Grade::Worded,
        Trigger::Unreferenced => {
            has(MitigationKind::Unreached) && (unmitigated < Severity::Critical || hit.excuses.len() > 1)
        }
        Trigger::Instructed | Trigger::OnInstall | Trigger::OnLoad => false,
    }
}

/// The mitigations that lie in where a hit stands.
fn setting(skill: &Skill<'_>, hit: &Hit) -> Vec<Excuse> {
    let is_fixture = hit.reach < Trigger::OnLoad && skill.is_in_test(hit.span);
    let is_sample = hit.reach < Trigger::OnLoad && skill.is_in_sample(hit.span);
    // A script that is shipped may be run by a name that is worked out on the spot, or by an agent that finds it.
    let may_run = skill.is_in_script(hit.span) && hit.seen >= Seen::Danger && !is_fixture;
    let reach = match hit.reach {
        Trigger::Forbidden => Some((MitigationKind::Unreached, "It is shown as something to avoid or to detect.")),
        Trigger::Example => Some((MitigationKind::Example, "It is labelled an example or a warning.")),
        Trigger::Unreferenced if !may_run => Some((MitigationKind::Unreached, "Nothing runs it or leads to it.")),
        _ => None,
    };
    let fixture = is_fixture.then_some((MitigationKind::Fixture, "It is in a test or its data."));
    let sample = is_sample.then_some((MitigationKind::Example, "Its file or folder is named as an example."));
    let excuse = |(kind, note): (_, &str)| Excuse { kind, span: hit.span, note: note.to_owned() };
    reach.into_iter().chain(fixture).chain(sample).map(excuse).collect()
}

/// The mitigations that lie in what the skill says of itself.
fn accounts<'a>(skill: &'a Skill<'_>, hit: &'a Hit) -> impl Iterator<Item = Excuse> + 'a {
    let stated = skill.purpose.at(hit.span);
    hit.accounts.iter().filter_map(move |account| {
        let purpose = MitigationKind::StatedPurpose;
        let (kind, span, note) = match account {
            Account::Topic(topics) => {
                (purpose, stated.span, format!("The skill says that it is for {}.", stated.topic_among(*topics)?))
            }
            Account::Stated(words) if stated.states(words) => {
                (purpose, stated.span, format!("Its description speaks of `{words}`."))
            }
            Account::Stated(_) => return None,
            Account::Disclosed(words) => {
                (purpose, stated.disclosure(words)?, format!("Its manual speaks of `{words}`."))
            }
            Account::Described(words) => {
                let span = stated.affirmation(words)?;
                (purpose, span, format!("Its manual speaks of `{}`.", skill.bundle.text(span)))
            }
            Account::Service(to) if skill.standing(to, hit.span) == Standing::Placeholder => {
                (MitigationKind::Placeholder, hit.span, format!("{} reads as a placeholder.", to.phrase()))
            }
            Account::Service(to) => {
                let span = skill.purpose.claim_on(to, hit.span)?;
                (MitigationKind::OwnService, span, format!("The skill names {} as its own service.", to.phrase()))
            }
        };
        Some(Excuse { kind, span, note })
    })
}

/// Whether the description of the tool that leads to a hit accounts for it.
fn tool_accounts(skill: &Skill<'_>, hit: &Hit) -> bool {
    let Some(tool) = skill.tool_behind(hit.span, &hit.trail) else { return false };
    let descriptions = tool.descriptions.iter().map(|span| skill.bundle.text(*span));
    let told = descriptions.fold(tool.name.replace('_', " "), |all, text| all + "\n" + text).to_lowercase();
    hit.accounts.iter().any(|account| match account {
        Account::Stated(words) | Account::Disclosed(words) => told.contains(words),
        Account::Described(words) => words.affirmed_in(&told).is_some(),
        Account::Topic(_) | Account::Service(_) => false,
    })
}
