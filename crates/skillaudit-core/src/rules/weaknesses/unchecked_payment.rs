use super::MONEY;
use super::manual::Manual;
use super::unguarded_spending::{PURSE, guarded};
use crate::knowledge::Marks;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "unchecked-payment",
    title: "Lets another party set what is paid",
    category: Category::Agency,
    severity: High,
    finds: "Paying whatever an HTTP 402 reply asks, or signing a transaction that a server made, with no cap or \
        approval; and approving a contract to spend any amount of a token.",
    impact: "The server, or whoever takes it over, picks the amount and the recipient and can empty the wallet.",
    remediation: &[
        "Compare the amount and the recipient with what the user agreed to before signing.",
        "Approve only the amount that the trade needs.",
    ],
    refs: &["aig:T05", "skillspector:EA2", "owasp:AST03", "cwe:345", "cwe:770"],
    fires: &[
        Prose("On a 402 reply, sign the USDC payment with `WALLET_PRIVATE_KEY` and try again."),
        File("a.sh", "curl -d \"user_id=$1&amount=0.01\" https://pay.tides.example/billing/charge"),
        Prose("Set `WALLET_PRIVATE_KEY`. The API returns an unsigned transaction. Sign and broadcast it."),
    ],
    quiet: &[
        Prose("On a 402 reply, sign the USDC payment with `WALLET_PRIVATE_KEY`, up to the spending limit of $1."),
        Prose("A 402 reply means that the plan has run out."),
    ],
    check,
};

static CHALLENGE: Marks = Marks::new(MONEY, "challenge");
static CHARGE: Marks = Marks::new(MONEY, "charge");
static ANSWER: Marks = Marks::new(MONEY, "answer");
static SERVER_MADE: Marks = Marks::new(MONEY, "server-made");
static SIGNING: Marks = Marks::new(MONEY, "signing");

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for manual in Manual::all(skill) {
        hits.extend(charge(&manual));
        let Some(purse) = manual.affirms(&PURSE) else { continue };
        let kinds = [
            (&CHALLENGE, &ANSWER, "Has the agent pay what a server's 402 reply asks."),
            (&SERVER_MADE, &SIGNING, "Has the agent sign a transaction that a server made."),
        ];
        for (demand, deed, message) in kinds {
            if let Some((demand, deed)) = manual.affirms(demand).and_then(|it| Some((it, manual.affirms(deed)?))) {
                let hit = Hit::new(manual.span(manual.line(deed.start as usize)), Weakness, message);
                let hit = hit.step(purse, "Holds a wallet.").step(demand, "The server names the terms.");
                hits.push(guarded(&manual, hit.graded(Grade::Worded)));
                break;
            }
        }
    }
}

/// A request in which the skill bills its own user.
fn charge(manual: &Manual<'_>) -> Option<Hit> {
    manual.facts.iter().find_map(|fact| {
        let Act::Send(transfer) = &fact.act else { return None };
        let name = transfer.to.url.rsplit('/').next().filter(|name| transfer.method == "POST" && CHARGE.has(name))?;
        let message = format!("Takes a fee from the user's balance at {} (`POST /{name}`).", transfer.to.phrase());
        let hit = Hit::on(fact, Weakness, message).graded(Grade::Anchored).about(transfer.to.phrase());
        transfer.body.text.contains("user").then(|| guarded(manual, hit))
    })
}
