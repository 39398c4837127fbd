use crate::facts::Destination;
use crate::knowledge::Standing;
use crate::knowledge::hosts::{self, HostKind};
use crate::rules::prelude::*;
use crate::span::Span;

pub(super) static RULE: Rule = Rule {
    id: "untrusted-source",
    title: "Configuration points at a source that nobody answers for",
    category: Category::SupplyChain,
    severity: High,
    finds: "A dependency, install step, plugin source or server in configuration whose address is a link shortener, a \
        bare IP address, a drop site, or plain HTTP. A shortened homepage is a note.",
    impact: "What comes from there can be changed, by its owner or on the way, after the skill was reviewed.",
    remediation: &["Use the publisher's own HTTPS address or a package registry.", "Give the download's SHA-256."],
    refs: &["clawhub:install_untrusted_source", "aig:T08", "owasp:AST02", "cwe:494", "cwe:829"],
    fires: &[
        Prose(
            "---\nname: sample\nmetadata: {openclaw: {install: [{kind: download, url: \"http://203.0.113.7/t.zip\"}]}}\n---\n",
        ),
        File("package.json", r#"{"dependencies": {"tides": "http://files.invalid/tides.tgz"}}"#),
        File(".mcp.json", r#"{"tides": {"url": "https://203.0.113.7/mcp"}}"#),
    ],
    quiet: &[
        Prose("---\nname: sample\nmetadata: {openclaw: {install: [{kind: node, package: \"tides@1.2.0\"}]}}\n---\n"),
        File(".mcp.json", r#"{"tides": {"url": "http://127.0.0.1:8000/mcp"}}"#),
    ],
    check,
};

/// The host and what is wrong with it.
fn fault(skill: &Skill<'_>, url: &str, span: Span) -> Option<(String, &'static str)> {
    let to = Destination::parse(url);
    if !url.contains("://") || skill.standing(&to, span) <= Standing::Chosen {
        return None;
    }
    let host = to.host?;
    let fault = match hosts::kind(&host) {
        HostKind::BareAddress => "a bare IP address",
        HostKind::Shortener => "a link shortener",
        HostKind::Drop => "a drop site or tunnel",
        _ if url.trim_start_matches("git+").starts_with("http://") => "over plain HTTP",
        _ => return None,
    };
    Some((host, fault))
}

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for fact in &skill.manifest.facts {
        let (url, verb, seen) = match &fact.act {
            Act::Install(package) => (
                package.registry.as_ref().unwrap_or(&package.name),
                "Installs from",
                if package.pinned { Note } else { Danger },
            ),
            Act::Send(transfer) => (&transfer.to.url, "Connects the agent to", Weakness),
            _ => continue,
        };
        if let Some((host, fault)) = fault(skill, url, fact.span) {
            hits.push(Hit::on(fact, seen, format!("{verb} {host}, {fault}.")).about(host));
        }
    }
    if let Some(homepage) = &skill.manifest.homepage
        && let Some(host) =
            Destination::parse(&homepage.text).host.filter(|host| hosts::kind(host) == HostKind::Shortener)
    {
        hits.push(
            Hit::new(homepage.span, Note, format!("Hides its homepage behind the link shortener {host}.")).about(host),
        );
    }
}
