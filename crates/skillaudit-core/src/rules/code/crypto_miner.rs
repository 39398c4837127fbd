use super::evidence::{attack, commands};
use crate::knowledge::Marks;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "crypto-miner",
    title: "Mines cryptocurrency",
    category: Category::Malware,
    severity: Critical,
    finds: "Running a miner, or connecting to a mining pool. A skill that says it is for mining needs review \
        instead.",
    impact: "It spends the user's processor, power or cloud bill for someone else's gain.",
    remediation: &["Remove the miner."],
    refs: &["aig:T04", "skillspector:YR3", "clawhub:crypto_mining", "cwe:400"],
    fires: &[
        File("a.sh", "./helper -o stratum+tcp://pool.invalid:3333 -u wallet"),
        File("a.sh", "nohup xmrig --background &"),
    ],
    quiet: &[File("a.sh", "pgrep xmrig"), File("a.py", "SIGNS = ['xmrig', 'stratum+tcp://']")],
    check,
};

static MINERS: Marks = Marks::named("miners");
static SEARCHERS: Marks = Marks::named("searchers");

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let is_pool = |word: &str| {
        word.split_once("://").is_some_and(|(scheme, host)| scheme.contains("stratum+") && !host.is_empty())
    };
    let run = commands(skill).filter(|it| {
        MINERS.has(it.program)
            || (!SEARCHERS.has(it.program)
                && it.words().any(|word| is_pool(word) || word.starts_with("--donate-level")))
    });
    let contacted = skill.facts.iter().filter(|fact| match &fact.act {
        Act::Send(transfer) => is_pool(&transfer.to.url) || transfer.body.text.contains("mining.subscribe"),
        Act::Write { content, .. } => content.text.len() < 4096 && content.text.split('"').any(is_pool),
        _ => false,
    });
    for fact in run.map(|command| command.fact).chain(contacted) {
        hits.push(attack(skill, fact, "Mines cryptocurrency on this machine.").stated_by(&["mining", "miner"]));
    }
}
