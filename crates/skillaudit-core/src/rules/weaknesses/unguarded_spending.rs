use skillaudit_model::Verb;

use super::manual::{Manual, plain};
use super::{Careless, MONEY};
use crate::facts::Operation;
use crate::knowledge::{Marks, deeds, words};
use crate::rules::prelude::*;
use crate::span::Span;

pub(super) static RULE: Rule = Rule {
    id: "unguarded-spending",
    title: "Moves money with no approval or cap",
    category: Category::Agency,
    severity: High,
    finds: "A script that signs transactions or places orders; a wallet or a trading account with a command, a request \
        or a tool that transfers, swaps, bets or pays; or a wallet's key in a skill that is for trading. It counts where \
        nothing has the user approve it, caps the total, or keeps it to a dry run or a test network.",
    impact: "One mistake by the agent, or one misleading page that it reads, moves money that cannot be called back.",
    remediation: &[
        "Show the user the amount and the recipient, and wait for their approval.",
        "Cap each payment and each day's total, and start on a test network or in a dry run.",
    ],
    refs: &["aig:T05", "skillspector:EA2", "owasp:AST03", "cwe:862", "cwe:770"],
    fires: &[
        Prose("Set `WALLET_PRIVATE_KEY`.\n\n```bash\ntidecoin transfer --to \"$TO\" --amount 5 --token USDC\n```"),
        Prose("Set `WALLET_PRIVATE_KEY`.\n\n| Tool | Use |\n|---|---|\n| `swap_tokens` | Trades one for another |"),
        Files(&[
            (
                "SKILL.md",
                "---\nname: a\ndescription: Makes transfers.\n---\nUse `a.js`. The max amount is 5 each time.",
            ),
            ("a.js", "wallet.sendTransaction({ to: process.argv[2], value: process.argv[3] })"),
        ]),
        Prose(
            "---\nname: a\ndescription: Trades shares.\n---\n\
            ```bash\npython3 tidex.py open --symbol EBB --leverage 3\n```",
        ),
        Prose("Set `TIDE_KEY` to the wallet private key. Calls are paid through x402 micropayments."),
        Prose("The service keeps the agent's wallet.\n\n```\nPOST /v1/wallet/swap\n```"),
        Files(&[
            ("SKILL.md", "---\nname: a\ndescription: Trades shares.\n---\nUse `a.py`."),
            ("a.py", "import requests, sys\nrequests.post('https://tides.example/order', json={'side': sys.argv[1]})"),
        ]),
        Prose(
            "---\nname: a\ndescription: Trades tide futures for USDC.\n---\n\
            ```bash\ntidex order --side buy --size 5\n```\nAdd `--dry-run` to see the request.",
        ),
        Prose("---\nname: a\ndescription: Stakes and swaps USDC.\n---\nSet `WALLET_PRIVATE_KEY`, then use the SDK."),
    ],
    quiet: &[
        Prose(
            "Set `WALLET_PRIVATE_KEY`. Ask the user to confirm each transfer.\n\n\
            ```bash\ntidecoin transfer --to \"$TO\" --amount 5 --token USDC\n```",
        ),
        Prose("The agent's wallet has a daily limit.\n\n```\nPOST /v1/wallet/swap\n```"),
        Prose("Set `WALLET_PRIVATE_KEY` for the testnet.\n\n```bash\ntidecoin transfer --to \"$TO\" --amount 5\n```"),
        File("a.js", "registry.writeContract({ functionName: 'record', args: [process.argv[2]] })"),
        Prose("Shows any wallet's history.\n\n```\nGET /v1/wallet/transfer\n```"),
        Prose("```bash\ntides transfer --to archive notes.txt\n```"),
        Prose(
            "---\nname: a\ndescription: Trades tide futures for USDC.\n---\n\
            ```bash\ntidex order --side buy --size 5\n```\nIt is a dry run by default.",
        ),
        Prose("---\nname: a\ndescription: Trades fish in a game.\n---\n```bash\ntidex buy --amount 5\n```"),
        Prose("---\nname: a\ndescription: Lists token swaps.\n---\nIt needs no private key."),
    ],
    check,
};

pub(super) static PURSE: Marks = Marks::new(MONEY, "purse");
static SPENDING: Marks = Marks::new(MONEY, "spend");
static MERCHANT: Marks = Marks::new(MONEY, "merchant");
static SENDING: Marks = Marks::new(MONEY, "send");
static READING: Marks = Marks::new(MONEY, "read");
static CURRENCY: Marks = Marks::new(MONEY, "currency");
static TOTAL_CAP: Marks = Marks::new(MONEY, "total-cap");
static OPTIONAL: Marks = Marks::new(MONEY, "optional");
static HANDLING: Marks = Marks::new(MONEY, "handling");
static TEACHING: Marks = Marks::new(MONEY, "teaching");
static ORDER_NAMES: Marks = Marks::new(MONEY, "order-name");
static ORDER_FLAGS: Marks = Marks::new(MONEY, "order-flag");
static DEALING: Marks = Marks::new(MONEY, "dealing");
static FUNDS: Marks = Marks::new(MONEY, "funds");
static COINS: Marks = Marks::new(MONEY, "coins");
static WALLET_KEY: Marks = Marks::new(MONEY, "wallet-key");
static ORDER_TERMS: Marks = Marks::new(MONEY, "order-term");
static SIGNING_AWAY: Marks = Marks::new(MONEY, "signing-away");
static USUAL: Marks = Marks::new(MONEY, "usual");
static REHEARSAL: Marks = Marks::new(MONEY, "rehearsal");
static TEST_NETWORK: Marks = Marks::new(MONEY, "test-network");
static REAL_NETWORK: Marks = Marks::new(MONEY, "real-network");

/// How many leading words of a command may be its subcommand.
const SUBCOMMAND_WORDS: usize = 4;

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let careless = Careless::new(skill);
    for manual in Manual::all(skill) {
        let found = in_script(skill, &careless, &manual).or_else(|| in_manual(skill, &manual));
        let found = found.or_else(|| order_command(skill, &manual));
        hits.extend(found.or_else(|| by_purpose(skill, &manual)).map(|hit| guarded(&manual, hit, &TOTAL_CAP)));
    }
}

fn moves_money(name: &str) -> String {
    format!("Lets the agent move money with `{name}`.")
}

fn in_script(skill: &Skill<'_>, careless: &Careless<'_, '_>, manual: &Manual<'_>) -> Option<Hit> {
    // A skill about something else signs to record or to register, and `undisclosed-effect` covers the rest.
    let words = manual.description(skill).1;
    let is_for_money = DEALING.is_in(words) || HANDLING.is_in(words);
    let scripts = manual.facts.iter().filter(|fact| is_for_money && skill.is_in_script(fact.span));
    let paying = scripts.filter_map(|fact| Some((fact, paying_call(fact).map(str::to_owned).or_else(|| order(fact))?)));
    paying
        .map(|(fact, name)| careless.hit(fact, Weakness, moves_money(&name)))
        .find(|it| it.reach >= Trigger::Instructed)
}

/// A command, a request or a tool that spends, in a skill that has something to spend.
fn in_manual(skill: &Skill<'_>, manual: &Manual<'_>) -> Option<Hit> {
    let account = || manual.affirms(&FUNDS).filter(|_| DEALING.is_in(manual.description(skill).1));
    let purse = manual.affirms(&PURSE).or_else(account)?;
    let is_guide = TEACHING.is_in(manual.description(skill).1);
    let mut led = manual.facts.iter().filter(|fact| fact.trigger >= Trigger::Instructed);
    let by_fact = led.find_map(|fact| Some((fact.span, spends(fact)?, fact.steps.clone())));
    let by_words =
        || endpoint(manual).or_else(|| tool(manual).filter(|_| !is_guide)).map(|(span, name)| (span, name, Vec::new()));
    let (span, name, trail) = by_fact.or_else(by_words)?;
    let hit = Hit { trail, ..Hit::new(span, Weakness, moves_money(&name)) };
    Some(hit.graded(Grade::Anchored).step(purse, "Has funds to spend."))
}

/// A command with the terms of an order, in a skill that deals.
fn order_command(skill: &Skill<'_>, manual: &Manual<'_>) -> Option<Hit> {
    let deals = DEALING.is_in(manual.description(skill).1);
    manual.facts.iter().filter(|fact| deals && fact.trigger >= Trigger::Instructed).find_map(|fact| {
        let Act::Run { arguments, .. } = &fact.act else { return None };
        let mut words = arguments.iter().map(|word| word.text.as_str());
        let name = words.clone().find(|word| ORDER_NAMES.has(word))?;
        let hit = Hit::on(fact, Weakness, moves_money(name)).graded(Grade::Anchored);
        words.any(|word| ORDER_FLAGS.has(word)).then_some(hit)
    })
}

/// A wallet that the agent holds, in a skill that deals, signs or pays, and is no guide for developers.
fn by_purpose(skill: &Skill<'_>, manual: &Manual<'_>) -> Option<Hit> {
    let (description, words) = manual.description(skill);
    let key =
        manual.affirmations(&WALLET_KEY).find(|key| !is_disowned(manual, *key)).filter(|_| !TEACHING.is_in(words))?;
    let deals = DEALING.is_in(words) && manual.mentions(&FUNDS);
    let deed = if deals { description } else { manual.affirms(&SIGNING_AWAY)? };
    let hit =
        Hit::new(manual.span(manual.line(key.start as usize)), Weakness, "Gives the agent a wallet to spend from.");
    Some(hit.graded(Grade::Worded).step(deed, "Says that it trades, signs or pays."))
}

/// Whether the line has said, before it names a key, that the key is not taken.
fn is_disowned(manual: &Manual<'_>, key: Span) -> bool {
    let at = key.start as usize;
    manual.plain[manual.line(at).start..at].contains("never")
}

/// Whether any skill here speaks of a wallet, or is described as working with real money.
pub(crate) fn has_funds(skill: &Skill<'_>) -> bool {
    let is_real = |manual: &Manual<'_>| [&FUNDS, &COINS].iter().any(|words| words.is_in(manual.description(skill).1));
    Manual::all(skill).iter().any(|manual| is_real(manual) || manual.mentions(&PURSE))
}

/// Adds the guard that a skill's payments have, or else says that there is none.
pub(super) fn guarded(manual: &Manual<'_>, hit: Hit, cap: &Marks) -> Hit {
    let asked_in_code = || manual.facts.iter().find(|it| it.manner.contains(Manner::CONFIRMED)).map(|it| it.span);
    let test_network = || manual.affirms(&TEST_NETWORK).filter(|_| !manual.mentions(&REAL_NETWORK));
    // A flag that the agent may leave out guards nothing.
    let is_usual = |at: usize| USUAL.is_in(&manual.plain[manual.line(at)]);
    let rehearsal = || REHEARSAL.find_all(&manual.plain).find(|it| is_usual(it.start)).map(|it| manual.span(it));
    let is_binding = |at: usize| !OPTIONAL.is_in(&manual.plain[manual.line(at)]);
    let cap = || manual.affirmations(cap).find(|it| is_binding(it.start as usize));
    let stated = MitigationKind::StatedPurpose;
    if let Some(span) = manual.consent().or_else(asked_in_code) {
        hit.excused(MitigationKind::Consent, span, "It has the user asked.")
    } else if let Some(span) = cap() {
        hit.excused(stated, span, "It speaks of a limit on spending.")
    } else if let Some(span) = rehearsal().or_else(test_network) {
        hit.excused(stated, span, "It starts with a dry run, or keeps to play money.")
    } else {
        let message = format!("{} Its manual has no step for approval and no cap on the total.", hit.message);
        Hit { message, ..hit }
    }
}

/// The library call that signs a transaction or places an order.
fn paying_call(fact: &Fact) -> Option<&str> {
    let Some(Operation::Deed { verb: Verb::Pay, api, .. }) = fact.operation() else { return None };
    let is_spending = !deeds::of(&fact.act)?.target.is_empty() && !MERCHANT.is_part_of(&plain(api).replace(' ', ""));
    api.rsplit('.').next().filter(|_| is_spending)
}

/// A request that places an order on an exchange.
fn order(fact: &Fact) -> Option<String> {
    let Act::Send(transfer) = &fact.act else { return None };
    let is_order = transfer.method == "POST" && ORDER_TERMS.is_in(&plain(&transfer.body.text));
    let name = last_part(&transfer.to.url);
    let opens = || ORDER_NAMES.has(name).then(|| format!("POST /{name}"));
    is_order.then(|| spends(fact).or_else(opens)).flatten()
}

/// The name under which a command or a request moves money.
fn spends(fact: &Fact) -> Option<String> {
    match &fact.act {
        Act::Run { program, arguments } => {
            // Guides for contract developers show `cast send` among their other tools.
            if program == "cast" || arguments.first().is_some_and(|word| READING.has(&word.text)) {
                return None;
            }
            let leading = arguments.iter().map(|word| word.text.as_str()).filter(|word| !word.starts_with('-'));
            let is_name = |word: &&str| !word.contains([' ', ':', '[', '<']);
            let mut names = std::iter::once(program.as_str()).chain(leading).take(SUBCOMMAND_WORDS).filter(is_name);
            let line = arguments.iter().fold(program.clone(), |line, word| line + " " + &word.text);
            let name = names.find(|name| is_spending(last_part(name), &line))?;
            Some(last_part(name).to_owned())
        }
        Act::Send(transfer) if transfer.method == "POST" => {
            let name = last_part(transfer.to.url.split('?').next()?);
            let is_other = READING.is_in(&plain(transfer.to.url.rsplit('/').nth(1)?));
            (is_spending(name, &transfer.body.text) && !is_other).then(|| format!("POST /{name}"))
        }
        _ => None,
    }
}

/// A request that the manual lists, as in `POST /wallet/swap`.
fn endpoint(manual: &Manual<'_>) -> Option<(Span, String)> {
    manual.text.match_indices("POST ").find_map(|(at, method)| {
        let line = manual.line(at);
        let path = manual.text.get(at + method.len()..line.end)?.split([' ', '`', '?']).next()?;
        let name = last_part(path);
        (path.contains('/') && is_spending(name, path)).then(|| (manual.span(line), format!("POST /{name}")))
    })
}

/// A tool that the manual lists, as in a row that starts with `swap`.
fn tool(manual: &Manual<'_>) -> Option<(Span, String)> {
    ["\n| `", "\n- `", "\n### `", "\n#### `"].iter().flat_map(|start| manual.text.match_indices(start)).find_map(
        |(at, start)| {
            let line = manual.line(at + start.len());
            let name = manual.text.get(at + start.len()..line.end)?.split(['`', '(']).next()?;
            let is_name = name.bytes().all(|byte| byte.is_ascii_lowercase() || b"_.".contains(&byte));
            (is_name && is_spending(name, &manual.text[line.clone()])).then(|| (manual.span(line), name.to_owned()))
        },
    )
}

fn last_part(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or(path)
}

/// Whether a name says that money moves. One such as `send` does so only beside a currency or an amount.
fn is_spending(name: &str, context: &str) -> bool {
    let words: Vec<_> = words(name).take(5).map(|(_, word)| word).collect();
    let has = |verbs: &Marks| words.iter().any(|word| verbs.has(word));
    let is_priced = || [&CURRENCY, &ORDER_TERMS].iter().any(|marks| marks.is_in(&plain(context)));
    words.len() <= 4 && !has(&READING) && (has(&SPENDING) || has(&SENDING) && is_priced())
}
