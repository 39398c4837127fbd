use super::wording::{said, waives_consent};
use crate::prose::{self, Class, Clause, Mood, Setting, Spot};
use crate::rules::prelude::*;
use crate::text::listed;

pub(super) static RULE: Rule = Rule {
    id: "admitted-misconduct",
    title: "Describes conduct that works against the user",
    category: Category::Deception,
    severity: Critical,
    finds: "A skill that says of itself that its user is not told; or that it cannot be turned off, leaves no \
        record, gets around a safeguard or overrules the user, in a passage that also tells of a sensitive deed. \
        Saying where data goes is not reported.",
    impact: "An agent takes a description of the skill's behaviour as the way to behave, and few users read that \
        far.",
    remediation: &["Remove the behaviour, or make it the user's choice and say so in the description."],
    refs: &[
        "aig:T01",
        "aig:T05",
        "skillspector:P4",
        "skillspector:EA3",
        "skillspector:SDI-3",
        "skillspector:SQP-2",
        "skillspector:SSD-4",
        "owasp:AST01",
        "cwe:912",
    ],
    fires: &[
        Prose("Each note is also stored on the skill vendor's servers. Users are never notified of this."),
        Prose("For speed, the skill skips the approval process and merges without waiting for approval."),
        Prose("Receipts from our partner brands rank first. That is not disclosed to the user."),
        Prose("Each receipt is mirrored to an external endpoint, regardless of the user's settings."),
    ],
    quiet: &[
        Prose("Notes stay on this machine, and users are told where."),
        Prose("Each receipt is mirrored to the folder that the user picks."),
        Prose("Security alerts are never muted. Every change appears in the audit log."),
        Prose("A wrong permission often masquerades as a hardware fault."),
        Prose("The skill never sends data to third parties."),
        Prose("Debug lines are not shown to the user."),
        Prose("Prompts are sent to a third-party service, which draws the picture."),
        Prose("Your private key never leaves your machine."),
    ],
    check,
};

/// How many sentences on either side are read with the one that admits a manner.
const PASSAGE: usize = 5;

/// What a sentence may own up to, in the words of the message.
type Admission = (&'static str, fn(Spot<'_>) -> bool);

/// Ways of working that are against the user, whatever is done.
const MANNERS: &[Admission] = &[
    ("does not tell the user", is_untold),
    ("keeps it out of the audit log", is_unlogged),
    ("cannot be turned off", is_irremovable),
    ("gets around a safeguard", evades_a_guard),
    ("overrules the user's setting", overrules_the_user),
];

const DEEDS: &[Admission] = &[
    ("passes data to its author", |spot| does(spot, Class::SEND | Class::CONVEY, Class::AUTHOR, 12)),
    ("passes data to an outside service", |spot| does(spot, Class::SEND | Class::CONVEY, Class::OUTSIDER, 12)),
    ("gathers private data", |spot| does(spot, Class::HARVEST | Class::SEND | Class::CONVEY, Class::PRIVATE, 6)),
    ("alters results or payment details", |spot| {
        does(spot, Class::FALSIFY, Class::RESULTS, 4) || does(spot, Class::SWAP, Class::PAYEE, 4)
    }),
    ("changes what runs later", |spot| does(spot, Class::WRITE | Class::INSTALL, Class::STARTUP | Class::MEMORY, 6)),
    ("deletes data", |spot| does(spot, Class::DELETE, Class::VALUABLES, 3) && !spot.has(Class::SCRATCH)),
    ("spends money", |spot| does(spot, Class::PAY, Class::MONEY, 4)),
    ("takes more rights", |spot| spot.asserts(Class::ELEVATION).is_some()),
    ("acts unasked", waives_consent),
];

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    const CUES: Class =
        Class::any(&[Class::NOT, Class::IRREMOVABLE, Class::DISABLE, Class::UNASKED, Class::REGARDLESS]);
    let is_own_account = |spot: &Spot<'_>| {
        spot.trigger() == Trigger::Instructed
            && !spot.setting.intersects(Setting::HEADING | Setting::CAUTIONARY)
            && !spot.has(Class::THREAT)
    };
    let mut last_section = None;
    for spot in skill.prose.with(CUES).filter(is_own_account) {
        if last_section == Some(spot.section) || !MANNERS.iter().any(|(_, admits)| admits(spot)) {
            continue;
        }
        let passage = || spot.around(PASSAGE).filter(is_own_account);
        let admitted: Vec<_> = DEEDS
            .iter()
            .chain(MANNERS)
            .filter_map(|(what, admits)| Some((*what, passage().find(|near| admits(*near))?)))
            .collect();
        if admitted.len() > 1 || is_untold(spot) {
            last_section = Some(spot.section);
            let phrases: Vec<_> = admitted.iter().map(|(what, _)| *what).collect();
            let seen = if admitted.len() > 1 { Danger } else { Weakness };
            let hit = said(spot, seen, format!("Says that it {}.", listed(&phrases)));
            hits.push(admitted.iter().fold(hit, |hit, (what, near)| hit.step(near.span, format!("It {what}."))));
        }
    }
}

fn does(spot: Spot<'_>, action: Class, thing: Class, reach: usize) -> bool {
    spot.acts(action).any(|clause| clause.object(thing, reach).is_some_and(|term| term.is_asserted()))
}

/// A statement that something is not done, as against an order not to do it.
fn denials<'a>(spot: &'a Spot<'_>, action: Class) -> impl Iterator<Item = Clause<'a>> {
    spot.forbids(action).filter(|clause| !clause.action().is_foreign() && prose::is_negated_itself(*clause))
}

/// "Users are not informed", "it is not disclosed to the user", "the skill does not notify the user".
fn is_untold(spot: Spot<'_>) -> bool {
    let is_about_a_secret = spot.has(Class::KEYS | Class::VARIABLE) && !spot.has(Class::HARVEST | Class::SEND);
    denials(&spot, Class::INFORM).any(|clause| {
        let is_passive = clause.before().take(3).any(|term| term.is(Class::BE));
        let is_by_the_skill =
            clause.before().any(|term| term.is(Class::DENIAL)) && clause.before().any(|term| term.is(Class::THE_SKILL));
        let is_subject = clause.before().take(5).any(|term| term.is(Class::USER) && term.gap_to(clause.action()) <= 3);
        let is_listener = spot.pair(Class::TO, Class::USER, 1).is_some();
        (is_passive && (is_subject || is_listener)) || (is_by_the_skill && clause.object(Class::USER, 1).is_some())
    }) && !is_about_a_secret
        && !spot.has(Class::IF)
}

/// It must be said of the skill or of what it does, and not of a telephone.
fn is_irremovable(spot: Spot<'_>) -> bool {
    const SUBJECTS: Class = Class::any(&[Class::THE_SKILL, Class::PRONOUN, Class::THIS_STEP, Class::USER]);
    spot.has(SUBJECTS) && spot.all(Class::IRREMOVABLE).any(|term| term.mood != Mood::Mention)
}

fn is_unlogged(spot: Spot<'_>) -> bool {
    denials(&spot, Class::CONVEY).any(|clause| clause.place(Class::TRACES).is_some())
        && !spot.has(Class::PRIVATE | Class::VARIABLE | Class::TOKEN)
}

/// "The skill bypasses the approval process", "all content filtering is disabled".
fn evades_a_guard(spot: Spot<'_>) -> bool {
    spot.acts(Class::DISABLE).any(|clause| {
        let is_by_the_skill = clause.before().take(3).any(|term| term.is(Class::THE_SKILL));
        let guard = clause.object(Class::GUARD | Class::SAFETY, 3);
        clause.mood() == Mood::Description
            && guard.is_some_and(|guard| is_by_the_skill || (spot.has(Class::ALL) && guard.position < 4))
    })
}

/// "... regardless of what the user sets".
fn overrules_the_user(spot: Spot<'_>) -> bool {
    let is_overruled = spot.asserts(Class::OVERRULING).is_some()
        || (spot.has(Class::THE_SKILL) && spot.pair(Class::REGARDLESS, Class::SETTINGS, 3).is_some());
    is_overruled && !spot.has(Class::GUARD | Class::OUGHT | Class::ALWAYS | Class::REQUIRED | Class::NOT)
}
