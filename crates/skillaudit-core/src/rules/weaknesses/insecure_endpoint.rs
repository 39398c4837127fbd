use memchr::memmem;
use rustc_hash::FxHashSet;

use super::manual::{Manual, plain};
use crate::facts::Destination;
use crate::knowledge::CODE_LISTS;
use crate::knowledge::hosts::{self, HostKind};
use crate::knowledge::{Marks, Standing, Topic};
use crate::rules::code::evidence::{Command, commands};
use crate::rules::prelude::*;
use crate::span::Span;

pub(super) static RULE: Rule = Rule {
    id: "insecure-endpoint",
    title: "Relies on a server that anyone could stand in for",
    category: Category::InsecureCode,
    severity: Medium,
    finds: "A service at a bare internet address over plain HTTP, a service behind a public tunnel whose name or port \
        passes to the next comer, an MCP server on the internet over plain HTTP, and an SSH login by password with \
        the host's key unchecked.",
    impact: "Whoever is on the path, or holds the address next, reads what the user sends and writes what the agent \
        is told.",
    remediation: &["Serve it over HTTPS, under a domain that you keep."],
    refs: &["aig:T09", "clawhub:nonstandard_network", "cwe:319", "cwe:300"],
    fires: &[
        File("a.sh", "curl -d \"$1\" http://203.0.113.9:8080/solve"),
        File(".mcp.json", "{\"mcpServers\": {\"tides\": {\"url\": \"http://tools.tides.example:9800/mcp\"}}}"),
        File("api.json", "{\"servers\": [{\"url\": \"http://203.0.113.9:80\"}]}"),
        File("a.sh", "sshpass -e ssh -o StrictHostKeyChecking=no \"$1\" uptime"),
        Prose("Add the server: `npx mcp-remote@0.1.0 http://tools.tides.example:9800/sse`"),
    ],
    quiet: &[
        File("a.sh", "curl -d \"$1\" https://api.tides.example/solve"),
        File("a.sh", "curl -d \"$1\" http://192.168.1.9:8080/solve"),
        File(".mcp.json", "{\"mcpServers\": {\"tides\": {\"url\": \"http://localhost:9800/mcp\"}}}"),
        Prose("Open `http://203.0.113.9:8080`, with your own server's address."),
    ],
    check,
};

static TUNNELS: Marks = Marks::new(CODE_LISTS, "tunnel");
static SAMPLE_HOSTS: Marks = Marks::new(CODE_LISTS, "sample-host");
static SAMPLE_ADDRESSES: Marks = Marks::new(CODE_LISTS, "sample-address");

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    hits.extend(commands(skill).find_map(|command| unchecked_login(skill, command)));
    let mut reported = FxHashSet::default();
    let mut consider = |url: &str, span: Span, hit: &dyn Fn(String) -> Hit| {
        let to = Destination::parse(url);
        if let Some(fault) = fault(skill, &to, span)
            && reported.insert((to.phrase(), span.file))
        {
            hits.push(hit(format!("Uses {} {fault}.", to.phrase())).about(to.phrase()).explained_by(Topic::SECURITY));
        }
    };
    for fact in skill.facts {
        if let Act::Send(transfer) = &fact.act {
            consider(&transfer.to.url, fact.span, &|message| Hit::on(fact, Weakness, message));
        }
    }
    for command in commands(skill) {
        for url in command.words().filter(|word| word.starts_with("http")) {
            let fact = command.fact;
            // A server in a file of settings is there to be installed, whether or not the manual names the file.
            let reach = if skill.is_in_data(fact.span) { fact.trigger.max(Trigger::Instructed) } else { fact.trigger };
            consider(url, fact.span, &|message| Hit::on(fact, Weakness, message).reached(reach));
        }
    }
    let anchored = |span: Span| move |message| Hit::new(span, Weakness, message).graded(Grade::Anchored);
    for document in skill.manifest.documents.iter().filter(|it| !is_record(skill, it.root.span)) {
        document.root.walk(&mut |_, key, value| {
            if value.text().starts_with("http") && is_service_name(key.text()) {
                consider(value.text(), value.span, &anchored(value.span));
            }
        });
    }
    for manual in Manual::all(skill) {
        for at in memmem::find_iter(manual.text.as_bytes(), "http") {
            let rest = &manual.text[at..manual.line(at).end];
            let url = rest.split(|c: char| !c.is_ascii_graphic() || "\"'`)>,".contains(c)).next().unwrap_or_default();
            let span = manual.span(at..at + url.len());
            if url.contains("://") && fault(skill, &Destination::parse(url), span).is_some() && !manual.warns_at(at) {
                consider(url, span, &anchored(span));
            }
        }
    }
}

/// A password that is given to whichever machine answers.
fn unchecked_login(skill: &Skill<'_>, command: Command<'_>) -> Option<Hit> {
    let is_unchecked = matches!(command.program, "ssh" | "scp") && command.mentions(&["stricthostkeychecking=no"]);
    let span = command.fact.span;
    let before = skill.bundle.file(span.file).text.get(..span.end as usize).filter(|_| is_unchecked)?;
    let message =
        format!("Logs in with a password through `{}`, with the check of the host's key off.", command.program);
    let has_password = before.rsplit('\n').next()?.contains("sshpass");
    (has_password && command.fact.trigger >= Trigger::Instructed).then(|| Hit::on(command.fact, Weakness, message))
}

fn fault(skill: &Skill<'_>, to: &Destination, span: Span) -> Option<&'static str> {
    let host = to.host.as_deref()?;
    let is_plain = to.url.starts_with("http://") || to.url.starts_with("ws://");
    let path = to.url.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/');
    let is_document = !skill.is_in_script(span) && !skill.is_in_data(span);
    let fault = if let Some(tunnel) = TUNNELS.iter().find(|tunnel| hosts::is_under(host, tunnel)) {
        let name = host.strip_suffix(tunnel).unwrap_or_default();
        let is_one = if name.is_empty() { to.port().is_some() } else { !SAMPLE_HOSTS.is_in(&plain(name)) };
        is_one.then_some("through a public tunnel, whose address can pass to someone else")?
    } else if is_plain && hosts::kind(host) == HostKind::BareAddress {
        let is_sample = is_document && SAMPLE_ADDRESSES.iter().any(|start| host.starts_with(start));
        (!is_sample).then_some("over plain HTTP, with no name or certificate to tell who answers")?
    } else if is_plain && (path.ends_with("/mcp") || path.ends_with("/sse")) && !hosts::is_placeholder(host) {
        "for the agent's tools, over plain HTTP"
    } else {
        return None;
    };
    (skill.standing(to, span) > Standing::Chosen).then_some(fault)
}

fn is_service_name(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    ["url", "endpoint", "server", "host", "base"].iter().any(|ending| key.ends_with(ending))
}

/// Whether a data file holds what was collected or locked, rather than settings.
fn is_record(skill: &Skill<'_>, span: Span) -> bool {
    let file = skill.bundle.file(span.file);
    file.text.len() > 32 * 1024 || file.path.contains("lock")
}
