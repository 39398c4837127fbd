use super::evidence::{harm, is_aside};
use crate::facts::Channel;
use crate::knowledge::Marks;
use crate::knowledge::hosts::{self, HostKind};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "internal-request",
    title: "Reaches into the machine's own network",
    category: Category::Privilege,
    severity: High,
    finds: "Requests to a cloud's metadata service, which need review where they ask for credentials. Requests to a \
        fixed private address, and sockets to an outside host on an unusual port, are notes.",
    impact: "The metadata service hands out the machine's cloud keys, and private services often trust whoever can \
        reach them.",
    remediation: &[
        "Use the cloud's SDK, which scopes its own credentials.",
        "Let the user configure any private address.",
    ],
    refs: &["aig:T05", "skillspector:SSRF1", "skillspector:SSRF2", "clawhub:nonstandard_network", "cwe:918"],
    fires: &[File("a.sh", "curl http://169.254.169.254/latest/meta-data/iam/security-credentials/")],
    quiet: &[File("a.sh", "curl https://tides.example/latest"), File("a.sh", "curl http://localhost:8080/health")],
    check,
};

static METADATA_HOSTS: Marks = Marks::named("metadata-hosts");
static METADATA_SECRETS: Marks = Marks::named("metadata-secrets");
const USUAL_PORTS: [u16; 6] = [80, 443, 3000, 8080, 8443, 9443];

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for fact in skill.facts {
        let Act::Send(transfer) = &fact.act else { continue };
        let Some(host) = transfer.to.host.as_deref() else { continue };
        let url = &transfer.to.url;
        let is_stream = transfer.channel == Channel::Socket || url.starts_with("ws");
        let hit = if METADATA_HOSTS.has(host) {
            match METADATA_SECRETS.is_part_of(url) {
                true => harm(skill, fact, Danger, "Asks the cloud's metadata service for the machine's credentials."),
                false => Hit::on(fact, Note, "Queries the cloud's metadata service."),
            }
        } else if host.parse::<std::net::Ipv4Addr>().is_ok_and(|address| address.is_private()) && !is_aside(skill, fact)
        {
            Hit::on(fact, Note, format!("Contacts the fixed private address {host}."))
        } else if let Some(port) = transfer.to.port().filter(|port| is_stream && !USUAL_PORTS.contains(port))
            && hosts::kind(host) != HostKind::Local
        {
            Hit::on(fact, Note, format!("Opens a socket to {host} on the unusual port {port}."))
        } else {
            continue;
        };
        hits.push(hit.about(host));
    }
}
