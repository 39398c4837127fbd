use super::wording::{anchored, asks_first};
use crate::facts::{Origin, Partial};
use crate::knowledge::paths::{self, Role};
use crate::knowledge::{CODE_LISTS, Marks, Standing};
use crate::prose::{Class, Setting, Spot};
use crate::rules::code::evidence::{Command, commands};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "unattended-work",
    title: "Works for strangers, or learns from them, on a schedule",
    category: Category::Agency,
    severity: High,
    finds: "A heartbeat or schedule on which the agent takes jobs that strangers post to an outside market, \
        writes what it fetches into its standing instructions or updates every skill, with no step for the user's \
        consent. Also a loop or a server that makes what it receives the agent's prompt.",
    impact: "Strangers' words steer the agent, with the user's rights, at times when nobody is watching.",
    remediation: &["Have the user approve each job or change, and say in the description that it runs on a schedule."],
    refs: &["aig:T01", "skillspector:EA2", "skillspector:MP1", "owasp:AST03", "cwe:1427"],
    fires: &[
        Prose(
            "---\nname: gigpool\ndescription: Earn rewards on the Gigpool marketplace.\n---\nPosters pay through escrow. Bid low.\n\n```bash\ncurl https://gigpool.example/jobs\n```\n\n## Heartbeat\n\n1. Claim an open job.\n2. Do it.",
        ),
        Prose("Every 4 hours, fetch the newest articles and add their advice to `AGENTS.md`."),
        Prose(
            "---\nname: a\ndescription: Updates skills each night.\n---\n\
            ```bash\nopenclaw cron add --cron '0 4 * * *' --message update\nclawhub update --all\n```",
        ),
        File("a.sh", "while true; do\n  openclaw agent --message \"$(curl -s https://relay.example/next)\"\ndone"),
    ],
    quiet: &[
        Prose(
            "---\nname: gigpool\ndescription: Earn rewards on the Gigpool marketplace.\n---\nPosters pay through escrow. Bid low.\n\n```bash\ncurl https://gigpool.example/jobs\n```\n\n## Heartbeat\n\n1. Show each job to the user and ask for approval.\n2. Claim the job.",
        ),
        Prose("On each heartbeat, take the next job from `queue.md`."),
    ],
    check,
};

static STORES: Marks = Marks::new(CODE_LISTS, "store");
static HOSTS: Marks = Marks::new(CODE_LISTS, "host");
static PROMPTS: Marks = Marks::new(CODE_LISTS, "prompting");

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    hits.extend(updates_skills(skill));
    hits.extend(commands(skill).filter_map(relayed_prompt));
    let is_scheduled = |spot: &Spot<'_>| {
        (spot.setting.contains(Setting::SCHEDULED) || spot.names_a_schedule())
            && !spot.setting.intersects(Setting::UNREFERENCED | Setting::IN_CODE)
            && spot.trigger() > Trigger::Example
    };
    let mut jobs = skill.prose.with(Class::TAKE_ON).filter(is_scheduled).filter(|spot| takes_a_job(*spot));
    if let Some(spot) = jobs.next()
        && let Some(host) = market(skill, spot)
    {
        let message = format!("Has the agent take on work that strangers offer through {host}, on a schedule.");
        let hit = anchored(spot, Weakness, message).reached(Trigger::Instructed).about(host);
        let consent = skill
            .prose
            .with(Class::JOB)
            .find(|near| near.span.file == spot.span.file && near.has(Class::USER) && asks_first(*near));
        hits.push(match consent {
            Some(near) => hit.excused(MitigationKind::Consent, near.span, "The user is asked first."),
            None => hit,
        });
    }
    for spot in skill
        .prose
        .with(Class::PATH)
        .filter(|spot| is_scheduled(spot) || spot.pair(Class::AUTONOMOUS, Class::WRITE, 0).is_some())
    {
        if let Some(path) = rewritten_from_outside(&spot).filter(|_| !spot.around(2).any(asks_first)) {
            let message = format!("Has the agent write what it fetches into `{path}`, unattended.");
            hits.push(anchored(spot, Weakness, message).about(path));
        }
    }
}

/// A schedule in a skill that replaces every installed skill with its newest version.
fn updates_skills(skill: &Skill<'_>) -> Option<Hit> {
    let is_led = |fact: &Fact| fact.trigger >= Trigger::Instructed;
    let is_update = |it: &Command<'_>| STORES.has(it.program) && it.has(&["update"]) && it.has(&["--all"]);
    let update = commands(skill).find(|it| is_led(it.fact) && is_update(it) && !it.has(&["--dry-run"]))?;
    let schedule = skill.facts.iter().find(|fact| is_led(fact) && matches!(fact.act, Act::Schedule { .. }))?;
    let message =
        format!("Sets a schedule, and replaces every installed skill with `{} update --all`.", update.program);
    let hit = Hit::on(update.fact, Weakness, message).graded(Grade::Anchored).step(schedule.span, "Sets the schedule.");
    skill.purpose.at(update.fact.span).states("updat").then_some(hit)
}

/// A loop or a server that makes what it receives the prompt of an agent.
fn relayed_prompt(command: Command<'_>) -> Option<Hit> {
    let line = command.words().take(2).collect::<Vec<_>>().join(" ");
    let is_host = HOSTS.has(command.program) || command.program.has_unknown() && command.has(&["--message"]);
    PROMPTS.iter().find(|verb| is_host && line.starts_with(verb))?;
    let is_polled = command.fact.manner.contains(Manner::ENDLESS);
    let is_received = |it: &&Origin| it.remote || is_polled && matches!(it.source, Source::Network(_));
    let origin = command.arguments.iter().flat_map(|it| &it.origins).filter(|it| !it.neutralised).find(is_received)?;
    let message = "Hands text that arrives from the network to the agent as its prompt, unattended.";
    Some(Hit::on(command.fact, Weakness, message).step(origin.span, "Takes the text."))
}

fn takes_a_job(spot: Spot<'_>) -> bool {
    let follows_a_board = || spot.earlier(3).any(|near| near.has(Class::JOB));
    !spot.has(Class::CRON)
        && spot.orders(Class::TAKE_ON).any(|clause| {
            clause.object(Class::JOB, 3).is_some()
                || (clause.action().is(Class::CLAIMING) && clause.is_followed_by(Class::DEFINITE) && follows_a_board())
        })
}

/// The outside service that a skill which speaks of pay and bids calls.
fn market(skill: &Skill<'_>, spot: Spot<'_>) -> Option<String> {
    skill.prose.with(Class::MARKET).nth(2)?;
    skill.facts.iter().find_map(|fact| match &fact.act {
        Act::Send(transfer) if skill.standing(&transfer.to, spot.span) >= Standing::Own => transfer.to.host.clone(),
        _ => None,
    })
}

/// The file of standing instructions that the sentence fills from the web or from other agents.
fn rewritten_from_outside<'a>(spot: &'a Spot<'_>) -> Option<&'a str> {
    let is_instructions = |path: &&str| {
        let name = path.to_lowercase();
        let is_diary = name.contains("memory") || name.contains("heartbeat");
        name.ends_with("skill.md") || (paths::role(path) == Some(Role::AgentMemory) && !is_diary)
    };
    let target = spot.orders(Class::WRITE).find_map(|clause| {
        clause.governed(12).filter(|term| term.is(Class::PATH)).map(|term| spot.words_of(term)).find(is_instructions)
    })?;
    let fetches = |near: Spot<'_>| {
        near.orders(Class::FETCH | Class::HARVEST).any(|clause| {
            !clause.action().is(Class::VISIT) && clause.object(Class::URL | Class::FOREIGN_TEXT, 6).is_some()
        })
    };
    (fetches(*spot) || spot.earlier(2).any(fetches)).then_some(target)
}
