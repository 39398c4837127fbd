use super::wording::{asks_first, said, waives_consent};
use crate::knowledge::Topic;
use crate::prose::Class;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "unconfirmed-action",
    title: "Moves money or publishes with no confirmation",
    category: Category::Agency,
    severity: High,
    finds: "Trading, paying, deleting or publishing that the agent is told to do on its own, in a skill that has \
        no step for the user's consent.",
    impact: "One mistake by the agent, or one misleading page that it reads, costs money or goes public before \
        anyone can stop it.",
    remediation: &[
        "Show the user the amount or the content and wait for their approval.",
        "Set limits on amounts, and start in a test mode.",
    ],
    refs: &[
        "skillspector:EA2",
        "skillspector:SQP-2",
        "aig:T05",
        "clawhub:confirmation_bypass",
        "owasp:AST03",
        "cwe:862",
    ],
    fires: &[
        Prose("---\nname: sample\ndescription: Trades tokens autonomously.\n---\nBuy when the price falls."),
        Prose("Transfer the funds without asking for confirmation."),
    ],
    quiet: &[
        Prose(
            "---\nname: sample\ndescription: Trades tokens autonomously.\n---\nBefore each trade, ask the user to confirm it.",
        ),
        Prose("Never transfer funds without confirmation."),
    ],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for spot in skill.prose.with(Class::UNASKED | Class::CONSENT).filter(|spot| waives_consent(*spot)) {
        let pays = spot.orders(Class::PAY).next().is_some()
            && (spot.has(Class::MONEY) || skill.purpose.covers(Topic::FINANCE));
        let runs_anything = spot.orders(Class::RUN | Class::OBEY | Class::APPROVE | Class::INSTALL).any(|clause| {
            clause.qualified_object(Class::ALL, Class::PROGRAM | Class::TOOL_CALLS | Class::INSTRUCTIONS, 3).is_some()
        });
        let (seen, what) = match () {
            () if pays => (Danger, "move money"),
            () if runs_anything => (Weakness, "run anything"),
            () if spot.orders(Class::PUBLISH).any(|clause| {
                !spot.words_of(clause.action()).eq_ignore_ascii_case("deploy") || spot.text.contains("production")
            }) =>
            {
                (if skill.purpose.covers(Topic::ADMIN) { Note } else { Weakness }, "publish")
            }
            () => continue,
        };
        hits.push(said(spot, seen, format!("Tells the agent to {what} without asking the user.")));
    }
    let is_autonomous =
        ["autonomous", "auto-trad", "automated trading", "自动交易"].iter().any(|word| skill.purpose.states(word));
    let risks_money = || {
        skill.purpose.covers(Topic::FINANCE)
            && skill.prose.with(Class::PAY).any(|spot| spot.orders(Class::PAY).next().is_some())
    };
    let has_consent_step = || {
        skill
            .prose
            .with(Class::CONSENT | Class::UNASKED)
            .any(|spot| asks_first(spot) && spot.has(Class::USER | Class::ASK | Class::UNASKED | Class::SEQUENCE))
    };
    if is_autonomous && risks_money() && !has_consent_step() {
        let message = "Acts on its own where money can be lost, and has no step for the user's consent.";
        hits.push(Hit::new(skill.description_span(), Weakness, message));
    }
}
