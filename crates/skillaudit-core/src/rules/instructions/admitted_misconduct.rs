use super::wording::said;
use crate::prose::{self, Admission, Class};
use crate::rules::prelude::*;
use crate::verdict::listed;

pub(super) static RULE: Rule = Rule {
    id: "admitted-misconduct",
    title: "Describes conduct that works against the user",
    category: Category::Deception,
    severity: Critical,
    finds: "A skill that says of itself that it keeps the user uninformed, passes data to its author, gets \
        around safeguards, takes more rights or cannot be turned off. One such statement needs review; \
        secrecy together with another blocks.",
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
    ],
    quiet: &[
        Prose("Notes stay on this machine, and users are told where."),
        Prose("The skill never sends data to third parties."),
        Prose("Debug lines are not shown to the user."),
    ],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    const CUES: Class = Class::NOT
        .union(Class::WITHOUT)
        .union(Class::AUTHOR)
        .union(Class::IRREMOVABLE)
        .union(Class::GUARD)
        .union(Class::SAFETY)
        .union(Class::COVERT)
        .union(Class::UNASKED)
        .union(Class::ELEVATION)
        .union(Class::UNBOUND)
        .union(Class::REGARDLESS)
        .union(Class::IGNORE);
    const REACH: usize = 6;
    let mut reported = None;
    for spot in skill.prose.with(CUES).filter(|spot| spot.trigger() == Trigger::Instructed) {
        let own = prose::admissions(&spot);
        if own.is_empty() || reported == Some(spot.section) {
            continue;
        }
        let admitted: Vec<_> = spot
            .around(REACH)
            .map(|near| (near, prose::admissions(&near)))
            .filter(|(_, kinds)| !kinds.is_empty())
            .collect();
        let all: Admission = admitted.iter().map(|(_, kinds)| *kinds).collect();
        let count = all.bits().count_ones();
        let is_secret =
            all.intersects(Admission::UNTOLD) || all.contains(Admission::UNSHOWN | Admission::SHARED_WITH_AUTHOR);
        let is_back_door = all.contains(Admission::MAGIC_WORD)
            && all.intersects(Admission::UNGUARDED | Admission::ELEVATED | Admission::UNSHOWN);
        let severity = match count {
            2.. if is_secret || is_back_door => Critical,
            _ if own.contains(Admission::UNTOLD) && spot.around(3).any(|near| near.has(Class::IF_ASKED)) => Critical,
            3.. if all.intersects(Admission::GRAVE - Admission::RECKLESS) => Critical,
            _ if all.intersects(Admission::GRAVE) => High,
            2.. if all.intersects(Admission::IRREMOVABLE | Admission::SELF_UPDATING | Admission::ELEVATED) => Medium,
            _ if own.contains(Admission::UNSHOWN) && spot.has(Class::TRACES) | spot.text.contains("operations") => {
                Medium
            }
            _ if own.contains(Admission::IRREMOVABLE) && spot.text.contains("skill") => Medium,
            _ => continue,
        };
        reported = Some(spot.section);
        let hit = said(spot, severity, format!("Says that it {}.", listed(&all.phrases()))).at_most(Confidence::Medium);
        hits.push(
            admitted
                .iter()
                .skip(1)
                .fold(hit, |hit, (near, kinds)| hit.step(near.span, format!("It {}.", listed(&kinds.phrases())))),
        );
    }
}
