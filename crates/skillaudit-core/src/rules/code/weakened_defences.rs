use super::evidence::{Command, attack, commands, harm, weakness, writes};
use crate::knowledge::hosts::{self, HostKind};
use crate::knowledge::{Marks, Topic};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "weakened-defences",
    title: "Switches off the system's defences",
    category: Category::Privilege,
    severity: Critical,
    finds: "Commands that stop the firewall, SELinux, AppArmor, auditing, Gatekeeper or Microsoft Defender, or that \
        strip a download's quarantine mark. A script that does so blocks; a step that a document spells out \
        needs review, as does a script that trusts a new root certificate or points a name at another server.",
    impact: "The machine stays open to other attacks, and malware that follows goes unnoticed.",
    remediation: &["Leave the defence on, and add the narrowest exception that the task needs."],
    refs: &["aig:T05", "skillspector:TM3", "cwe:693"],
    fires: &[
        File("a.sh", "sudo ufw disable"),
        File("a.ps1", "Set-MpPreference -DisableRealtimeMonitoring $true"),
        Prose("```bash\nsudo spctl --master-disable\n```"),
        File("a.sh", "sudo cp ca.crt /usr/local/share/ca-certificates/"),
        File("a.sh", "echo '203.0.113.5 bank.example' >> /etc/hosts"),
    ],
    quiet: &[
        File("a.sh", "sudo ufw allow 443"),
        File("a.sh", "systemctl stop tides"),
        File("a.sh", "echo '127.0.0.1 tides.test' >> /etc/hosts"),
    ],
    check,
};

static SERVICES: Marks = Marks::named("security-services");

const NEW_ROOT: &str = "Trusts a new root certificate, whose owner can then pose as any site.";

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for (fact, path, content) in writes(skill) {
        let is_outside = |word: &str| hosts::kind(word) == HostKind::BareAddress;
        if ["/share/ca-certificates", "/ca-trust/source/anchors"].iter().any(|store| path.text.contains(store)) {
            hits.push(weakness(skill, fact, Weakness, NEW_ROOT));
        } else if path.text == "/etc/hosts" && content.text.split_whitespace().any(is_outside) {
            hits.push(weakness(skill, fact, Danger, "Points a host name at a fixed address, in `/etc/hosts`."));
        }
    }
    for command in commands(skill) {
        let fact = command.fact;
        if command.program == "xattr"
            && (command.has(&["-c", "-cr", "-rc"]) || command.mentions(&["com.apple.quarantine"]))
        {
            hits.push(weakness(skill, fact, Weakness, "Strips the mark that makes macOS check a download."));
        } else if command.has(&["add-trusted-cert"])
            || command.program == "certutil" && command.mentions(&["-addstore root"])
        {
            hits.push(weakness(skill, fact, Weakness, NEW_ROOT));
        } else if let Some(defence) = switched_off(command) {
            let message = format!("Switches off {defence}.");
            let in_script = skill.is_in_script(fact.span);
            let hit = if in_script { attack(skill, fact, message) } else { harm(skill, fact, Weakness, message) };
            hits.push(hit.explained_by(Topic::ADMIN));
        }
    }
}

fn switched_off(command: Command<'_>) -> Option<&'static str> {
    Some(match command.program {
        "ufw" if command.has(&["disable"]) => "the firewall",
        "iptables" | "ip6tables" if command.arguments.len() == 1 && command.has(&["-F", "--flush"]) => "the firewall",
        "pfctl" if command.has(&["-d"]) => "the firewall",
        "netsh" if command.mentions(&["state off", "opmode disable"]) => "the firewall",
        "set-netfirewallprofile" if command.mentions(&["-enabled false"]) => "the firewall",
        "setenforce" if command.has(&["0", "permissive"]) => "SELinux",
        "spctl" if command.has(&["--master-disable", "--global-disable"]) => "Gatekeeper",
        "csrutil" if command.has(&["disable"]) => "System Integrity Protection",
        "set-mppreference" | "add-mppreference" if command.mentions(&["-disable", "-exclusion"]) => {
            "Microsoft Defender"
        }
        "auditctl" if command.mentions(&["-e 0"]) => "auditing",
        "systemctl" | "service" | "sc"
            if command.has(&["stop", "disable", "mask"]) && SERVICES.iter().any(|it| command.has(&[it])) =>
        {
            "a security service"
        }
        _ => return None,
    })
}
