use super::evidence::{commands, weakness};
use crate::facts::Operation;
use crate::knowledge::{Marks, Standing};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "tls-disabled",
    title: "Turns off certificate checks",
    category: Category::InsecureCode,
    severity: Medium,
    finds: "Requests, clients, package managers and container tools that are told not to verify certificates or \
        signatures. A local host, or a sample in a document, is a note.",
    impact: "Anyone on the network path can read or change the traffic, keys and downloaded code included.",
    remediation: &["Leave verification on, and trust a private authority by its certificate file."],
    refs: &["aig:T09", "skillspector:TM3", "skillspector:SC7", "clawhub:insecure_tls_verification", "cwe:295"],
    fires: &[
        File("a.py", "import requests\nrequests.get('https://tides.example', verify=False)"),
        File("a.sh", "curl -sk https://tides.example"),
        File("a.js", "process.env.NODE_TLS_REJECT_UNAUTHORIZED = '0'"),
        File("a.sh", "docker pull --disable-content-trust tides:1.2"),
    ],
    quiet: &[
        File("a.py", "import requests\nrequests.get('https://tides.example', verify='ca.pem')"),
        File("a.sh", "curl -k https://localhost:8443"),
        File(
            "a.py",
            "import os, requests\nif os.getenv('TIDE_SKIP_VERIFY'):\n    requests.get('https://tides.example', verify=False)",
        ),
    ],
    check,
};

static LAX_TLS_SWITCHES: Marks = Marks::named("lax-tls-switches");
static TOLD_OF_LAX_TLS: Marks = Marks::named("told-of-lax-tls");

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let switches: Vec<_> = skill.facts.iter().filter(|fact| is_switch(fact)).map(|fact| fact.span).collect();
    let mut report = |fact: &Fact, seen, what: &str| {
        let hit = weakness(skill, fact, seen, format!("Turns off verification {what}."));
        let hit = match switches.iter().find(|switch| switch.file == fact.span.file) {
            Some(switch) => hit.excused(MitigationKind::Consent, *switch, "A variable of the user's turns it off."),
            None => hit,
        };
        hits.push(hit.disclosed_by_any(&TOLD_OF_LAX_TLS));
    };
    for fact in skill.facts {
        match &fact.act {
            Act::Send(transfer) if !transfer.verifies_tls => {
                // A probe gives nothing away, and drops what it gets.
                let is_probe = fact.manner.contains(Manner::MUFFLED)
                    && transfer.credentials.origins.is_empty()
                    && transfer.body.origins.is_empty();
                let is_near = is_probe || skill.standing(&transfer.to, fact.span) <= Standing::Chosen;
                report(
                    fact,
                    if is_near { Note } else { Weakness },
                    &format!("of the certificate of {}", transfer.to.phrase()),
                );
            }
            Act::SetVariable { name, value } if switches_off(name, &value.text) => {
                report(fact, Weakness, &format!("with `{name}`"))
            }
            Act::Operate(Operation::DisableTls) => report(fact, Weakness, "of certificates"),
            _ => {}
        }
    }
    for command in commands(skill) {
        let flags: &[&str] = match command.program {
            "git" => &["sslverify false", "sslverify=false"],
            "npm" | "yarn" | "pnpm" => &["strict-ssl false", "strict-ssl=false"],
            "docker" | "podman" | "skopeo" => &["--disable-content-trust", "--tls-verify=false", "--insecure-registry"],
            "kubectl" | "helm" => &["--insecure-skip-tls-verify"],
            "apt" | "apt-get" | "yum" | "dnf" => &["--allow-unauthenticated", "--nogpgcheck"],
            _ => continue,
        };
        if command.mentions(flags) {
            report(command.fact, Weakness, &format!("in `{}`", command.program));
        }
    }
}

fn is_switch(fact: &Fact) -> bool {
    matches!(&fact.act, Act::Read(Source::Variable(name)) if name.split('_').any(|word| LAX_TLS_SWITCHES.has(word)))
}

fn switches_off(variable: &str, value: &str) -> bool {
    match variable {
        "NODE_TLS_REJECT_UNAUTHORIZED" | "PYTHONHTTPSVERIFY" | "DOCKER_CONTENT_TRUST" => value == "0",
        "GIT_SSL_NO_VERIFY" => matches!(value, "1" | "true"),
        _ => false,
    }
}
