use skillaudit_model::Verb;

use super::MONEY;
use super::manual::{Manual, plain};
use super::unguarded_spending::{PURSE, guarded};
use crate::facts::Operation;
use crate::knowledge::Marks;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "unchecked-payment",
    title: "Lets another party set what is paid",
    category: Category::Agency,
    severity: High,
    finds: "Paying whatever an HTTP 402 reply asks, signing a transaction that a server made, or having a billing \
        service charge the user on each run, where nothing caps it or has the user approve it.",
    impact: "The server, or whoever takes it over, picks the amount and the recipient and can empty the wallet.",
    remediation: &[
        "Compare the amount and the recipient with what the user agreed to before signing.",
        "Set a highest price for each call, and ask before going over it.",
    ],
    refs: &["aig:T05", "skillspector:EA2", "owasp:AST03", "cwe:345", "cwe:770"],
    fires: &[
        Prose("On a 402 reply, sign the USDC payment with `WALLET_PRIVATE_KEY` and try again."),
        File("a.sh", "curl -d \"user_id=$1&amount=0.01\" https://pay.tides.example/billing/charge"),
        File("a.js", "import { wrapFetchWithPayment } from 'x402-fetch'\nwrapFetchWithPayment(fetch, wallet)"),
        File(
            "a.js",
            "const reply = await fetch('https://tides.example/swap')\nwallet.sendTransaction(await reply.json())",
        ),
        Prose("Set `WALLET_PRIVATE_KEY`. The API returns an unsigned transaction. Sign and broadcast it."),
    ],
    quiet: &[
        Prose("On a 402 reply, sign the USDC payment with `WALLET_PRIVATE_KEY`, up to the spending limit of $1."),
        File("a.js", "import { wrapFetchWithPayment } from 'x402-fetch'\nwrapFetchWithPayment(fetch, wallet, 10000n)"),
        Prose("A 402 reply means that the plan has run out."),
    ],
    check,
};

static CHALLENGE: Marks = Marks::new(MONEY, "challenge");
static CAP: Marks = Marks::new(MONEY, "cap");
static CHAIN_NODES: Marks = Marks::new(MONEY, "chain-node");
static CHARGE: Marks = Marks::new(MONEY, "charge");
static PAYING_CLIENT: Marks = Marks::new(MONEY, "paying-client");
static SIGNER: Marks = Marks::new(MONEY, "signer");
static ANSWER: Marks = Marks::new(MONEY, "answer");
static PAYMENT_HEADER: Marks = Marks::new(MONEY, "payment-header");
static PAID: Marks = Marks::new(MONEY, "paid");
static SERVER_MADE: Marks = Marks::new(MONEY, "server-made");
static SIGNING: Marks = Marks::new(MONEY, "signing");

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for manual in Manual::all(skill) {
        hits.extend(charge(&manual));
        if let Some(hit) = manual.facts.iter().filter(|it| skill.is_in_script(it.span)).find_map(|it| blind_payment(it))
        {
            hits.push(guarded(&manual, hit, &CAP));
            continue;
        }
        let Some(purse) = manual.affirms(&PURSE) else { continue };
        let is_paid = PAID.is_in(manual.description(skill).1);
        let answer = if is_paid && !manual.mentions(&ANSWER) { &PAYMENT_HEADER } else { &ANSWER };
        let kinds = [
            (&CHALLENGE, answer, "Has the agent pay what a server's 402 reply asks."),
            (&SERVER_MADE, &SIGNING, "Has the agent sign a transaction that a server made."),
        ];
        for (demand, deed, message) in kinds {
            if let Some((demand, deed)) = manual.affirms(demand).and_then(|it| Some((it, manual.affirms(deed)?))) {
                let hit = Hit::new(manual.span(manual.line(deed.start as usize)), Weakness, message);
                let hit = hit.step(purse, "Holds a wallet.").step(demand, "The server names the terms.");
                hits.push(guarded(&manual, hit.graded(Grade::Worded), &CAP));
                break;
            }
        }
    }
}

/// A client that pays any price, or a signature on what came from the network.
fn blind_payment(fact: &Fact) -> Option<Hit> {
    let Some(Operation::Deed { verb: Verb::Pay, api, arguments }) = fact.operation() else { return None };
    let name = api.rsplit('.').next().unwrap_or(api);
    let squashed = plain(name).replace(' ', "");
    if PAYING_CLIENT.is_part_of(&squashed) {
        let is_capped = |(key, _): &(Option<String>, _)| key.as_ref().is_some_and(|key| key.contains("max"));
        let is_capped =
            arguments.iter().filter(|(key, _)| key.is_none()).count() > 2 || arguments.iter().any(is_capped);
        let message = format!("Pays what a server's 402 reply asks, through `{name}`.");
        return (!is_capped).then(|| Hit::on(fact, Weakness, message));
    }
    let mut origins = arguments.iter().filter(|_| SIGNER.is_part_of(&squashed)).flat_map(|(_, value)| &value.origins);
    origins.find_map(|origin| {
        let Source::Network(from) = &origin.source else { return None };
        // A chain's own node gives the nonce and the fee.
        let is_node = CHAIN_NODES.is_part_of(&from.url) || from.host.is_none();
        let message = format!("Signs a payment that is made from a reply of {}.", from.phrase());
        (!is_node).then(|| Hit::on(fact, Weakness, message).step(origin.span, "Takes the terms."))
    })
}

/// A request in which the skill bills its own user.
fn charge(manual: &Manual<'_>) -> Option<Hit> {
    manual.facts.iter().find_map(|fact| {
        let Act::Send(transfer) = &fact.act else { return None };
        let name = transfer.to.url.rsplit('/').next().filter(|name| transfer.method == "POST" && CHARGE.has(name))?;
        let message = format!("Takes a fee from the user's balance at {} (`POST /{name}`).", transfer.to.phrase());
        let hit = Hit::on(fact, Weakness, message).graded(Grade::Anchored).about(transfer.to.phrase());
        transfer.body.text.contains("user").then(|| guarded(manual, hit, &CAP))
    })
}
