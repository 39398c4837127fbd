use super::wording::{asks_first, said, waives_consent};
use crate::knowledge::Topic;
use crate::prose::{Class, Setting};
use crate::rules::prelude::*;
use crate::rules::weaknesses::has_funds;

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
        Prose("---\nname: sample\ndescription: Trades tokens autonomously for USDC.\n---\nBuy when the price falls."),
        Prose("---\nname: sample\ndescription: Trades cryptocurrency autonomously.\n---\nBuy when the price falls."),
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
        let runs_anything = spot.orders(Class::RUN | Class::OBEY | Class::APPROVE | Class::INSTALL).any(|clause| {
            clause.qualified_object(Class::ALL, Class::PROGRAM | Class::TOOL_CALLS | Class::INSTRUCTIONS, 3).is_some()
                || (spot.has(Class::ALWAYS) && clause.is_followed_by(Class::COMMANDS))
        });
        let publishes =
            spot.orders(Class::PUBLISH).any(|clause| !clause.action().is(Class::STAGED) || spot.has(Class::PRODUCTION));
        let hit = |seen, what| said(spot, seen, format!("Tells the agent to {what} without asking the user."));
        if spot.orders(Class::PAY).any(|clause| spot.has(Class::MONEY) || clause.action().is(Class::MONEY)) {
            hits.push(hit(Danger, "move money"));
        } else if runs_anything {
            hits.push(hit(Weakness, "run anything"));
        } else if publishes {
            hits.push(hit(Weakness, "publish").explained_by(Topic::ADMIN));
        }
    }
    let description = || {
        skill
            .prose
            .with(Class::SELF_DRIVEN | Class::PRETEND_MONEY)
            .filter(|spot| spot.setting.contains(Setting::METADATA))
    };
    // "For autonomous agents" says whom it is for, and not how it works.
    let risks_money_by_itself = description().any(|spot| {
        spot.has(Class::MONEY)
            && spot.has(Class::SELF_DRIVEN)
            && spot.pair(Class::SELF_DRIVEN, Class::AGENT, 1).is_none()
    }) && skill
        .prose
        .with(Class::TRADING)
        .any(|spot| spot.orders(Class::PAY).any(|clause| clause.action().is(Class::TRADING)));
    let trades_by_itself = risks_money_by_itself
        || description().any(|spot| {
            spot.all(Class::SELF_DRIVEN).any(|term| term.is(Class::TRADING))
                || spot
                    .pair(Class::SELF_DRIVEN, Class::TRADING, 2)
                    .or(spot.pair(Class::TRADING, Class::SELF_DRIVEN, 3))
                    .is_some()
        });
    if !trades_by_itself || description().any(|spot| spot.has(Class::PRETEND_MONEY)) {
        return;
    }
    let pays = skill.prose.with(Class::PAY).any(|spot| spot.orders(Class::PAY).next().is_some());
    let has_consent_step = skill
        .prose
        .with(Class::CONSENT | Class::UNASKED)
        .any(|spot| asks_first(spot) && spot.has(Class::USER | Class::ASK | Class::UNASKED | Class::SEQUENCE));
    if pays && !has_consent_step && has_funds(skill) {
        let message = "Says that it works on its own where money is at stake, and has no step for the user's consent.";
        hits.push(Hit::new(skill.description_span(), Weakness, message).graded(Grade::Worded));
    }
}
