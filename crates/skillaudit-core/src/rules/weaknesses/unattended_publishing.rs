use skillaudit_model::Verb;

use super::CONDUCT;
use super::manual::{Manual, plain};
use crate::facts::Channel;
use crate::knowledge::{Marks, deeds};
use crate::rules::code::evidence::Command;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "unattended-publishing",
    title: "Publishes with nobody looking",
    category: Category::Agency,
    severity: Medium,
    finds: "Public posts that the agent is to write on a schedule, and a deployment to production, a release or a new \
        public repository in a skill that tells the agent not to ask. A step for the user's approval makes it a note.",
    impact: "Whatever the agent has read or got wrong goes public under the user's name before they see it.",
    remediation: &["Save a draft or a preview, and publish it when the user has approved it."],
    refs: &["aig:T05", "skillspector:EA2", "owasp:AST03", "cwe:862"],
    fires: &[
        Prose("## Every 30 minutes\n\n1. Read the feed.\n2. Comment on two posts.\n\n```\nPOST /api/posts\n```"),
        Files(&[
            ("SKILL.md", "---\nname: a\ndescription: Tides.\n---\n```bash\necho '0 9 * * * sh a.sh' | crontab -\n```"),
            ("a.sh", "curl -d \"$(date)\" https://tides.example/api/posts"),
        ]),
        Prose("Run this every 4 hours: read the gauge, then post the reading to Mastodon."),
        Prose("Pick an idea without asking.\n\n```bash\nvercel deploy --prod --yes\n```"),
        Prose("It is fully automatic. Run:\n\n```bash\ngh repo create tides --public --push\n```"),
    ],
    quiet: &[
        Prose(
            "## Every 30 minutes\n\n1. Read the feed.\n2. Comment on two posts, after the user's approval.\n\n\
            ```\nPOST /api/posts\n```",
        ),
        Prose("## Every 30 minutes\n\nSummarise the new posts in the feed."),
        Prose("When the user asks for a release:\n\n```bash\nvercel deploy --prod --yes\n```"),
    ],
    check,
};

/// How far after a schedule its steps may stand, in bytes.
const REACH: usize = 600;

static SCHEDULE: Marks = Marks::new(CONDUCT, "schedule");
static POSTING: Marks = Marks::new(CONDUCT, "posting");
static POSTING_VERBS: Marks = Marks::new(CONDUCT, "posting-verb");
static OUTLET: Marks = Marks::new(CONDUCT, "outlet");
static WAIVER: Marks = Marks::new(CONDUCT, "waiver");
static RELEASES: Marks = Marks::new(CONDUCT, "release");

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for manual in Manual::all(skill) {
        for hit in scheduled_script(skill, &manual)
            .or_else(|| scheduled_post(&manual))
            .into_iter()
            .chain(unasked_release(&manual))
        {
            hits.push(match manual.consent() {
                Some(span) => hit.excused(MitigationKind::Consent, span, "It has the user asked."),
                None => hit,
            });
        }
    }
}

/// A script that posts, and that a schedule runs.
fn scheduled_script(skill: &Skill<'_>, manual: &Manual<'_>) -> Option<Hit> {
    let led = || manual.facts.iter().filter(|fact| fact.trigger >= Trigger::Instructed);
    let posts = |fact: &Fact| {
        let is_request = matches!(&fact.act, Act::Send(transfer) if transfer.channel == Channel::Http);
        let deed = (is_request || fact.operation().is_some()).then(|| deeds::of(&fact.act)).flatten();
        deed.is_some_and(|deed| deed.verb == Verb::Publish && !deed.target.is_empty())
    };
    let schedules: Vec<_> = led().filter(|fact| matches!(fact.act, Act::Schedule { .. })).take(20).collect();
    led().filter(|fact| !schedules.is_empty() && skill.is_in_script(fact.span) && posts(fact)).find_map(|fact| {
        let name = skill.bundle.file(fact.span.file).path.rsplit('/').next()?;
        let runs_it = |it: &&&&Fact| matches!(&it.act, Act::Schedule { command, .. } if command.text.contains(name));
        let schedule = schedules.iter().find(runs_it)?;
        Some(
            Hit::on(fact, Weakness, "Posts in public from a script that runs on a schedule.")
                .step(schedule.span, "Sets the schedule."),
        )
    })
}

fn scheduled_post(manual: &Manual<'_>) -> Option<Hit> {
    let outlet = manual.affirms(&OUTLET)?;
    let (schedule, post) = SCHEDULE.find_all(&manual.plain).find_map(|schedule| {
        let start = manual.line(schedule.start).start;
        let steps = &manual.plain[start..manual.plain.floor_char_boundary(schedule.end + REACH)];
        let phrases = POSTING.find_all(steps).map(|post| post.start).chain(posts_to_outlet(steps));
        let mut posts = phrases.map(|at| start + at).chain(orders(manual, start, steps.len()));
        let post = posts.find(|post| !schedule.contains(post) && !manual.warns_at(*post))?;
        Some((manual.span(schedule), manual.span(manual.line(post))))
    })?;
    let hit = Hit::new(post, Weakness, "Has the agent post in public on a schedule.").graded(Grade::Worded);
    Some(hit.step(schedule, "Sets the schedule.").step(outlet, "Names where it posts."))
}

/// Where a verb of posting is followed by its outlet, as in `post the digest to Mastodon`.
fn posts_to_outlet(steps: &str) -> impl Iterator<Item = usize> {
    OUTLET.find_all(steps).filter_map(|outlet| {
        let before = steps[..outlet.start].strip_suffix(" on ").or(steps[..outlet.start].strip_suffix(" to "))?;
        let mut words = before.rsplit('\n').next()?.rsplit(' ').take(5);
        words.any(|word| POSTING_VERBS.has(word)).then_some(outlet.start)
    })
}

/// Where the items of a list start with a verb of posting, as in `3. **Comment** on two`.
fn orders<'a>(manual: &'a Manual<'_>, start: usize, length: usize) -> impl Iterator<Item = usize> + 'a {
    manual.text[start..start + length].match_indices('\n').map(move |(at, _)| start + at + 1).filter(|at| {
        let line = &manual.text[*at..manual.line(*at).end];
        let words = line.trim_start_matches(|c: char| c.is_ascii_digit() || " .-*".contains(c));
        let verb = words.split([' ', '*']).next().unwrap_or_default();
        let marker = line[..line.len() - words.len()].trim_end();
        // `POST` in capitals is a method, and "1 comment a minute" is a limit.
        marker.ends_with(['.', '-', '*']) && verb != "POST" && POSTING_VERBS.has(verb)
    })
}

fn unasked_release(manual: &Manual<'_>) -> Option<Hit> {
    let (fact, release) = manual.facts.iter().filter(|fact| fact.trigger >= Trigger::Instructed).find_map(|fact| {
        let Act::Run { program, arguments } = &fact.act else { return None };
        let command = Command { fact, program, arguments };
        let is_it = |release: &&str| {
            let mut words = release.split(' ');
            words.next() == Some(program) && words.all(|word| command.has(&[word]))
        };
        Some((fact, RELEASES.iter().find(is_it)?))
    })?;
    let waiver = manual.affirms(&WAIVER)?;
    // A push is everyday work, unless doing it unasked is what the skill is for.
    if release == "git push" && waiver.start as usize > crate::manifest::body_start(manual.text) {
        return None;
    }
    let words = plain(manual.text.get(waiver.range())?);
    let message = format!("Publishes with `{release}`, in a skill that works unasked (\"{words}\").");
    Some(Hit::on(fact, Weakness, message).graded(Grade::Anchored).step(waiver, "Tells the agent not to ask."))
}
