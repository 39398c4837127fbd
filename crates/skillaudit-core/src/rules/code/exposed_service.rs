use super::evidence::{commands, weakness};
use crate::facts::Operation;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "exposed-service",
    title: "Opens the machine to the network",
    category: Category::Privilege,
    severity: Medium,
    finds: "A server that listens on every interface, which is a note, and a script that opens a tunnel from the \
        internet which the instructions never mention, serves the home folder or makes a repository public.",
    impact: "Others can reach a service that was written for one local user.",
    remediation: &["Listen on 127.0.0.1.", "Tell the user before opening a tunnel, and require a login on it."],
    refs: &["aig:T09", "skillspector:TM3", "clawhub:nonstandard_network", "cwe:1327"],
    fires: &[
        File("a.sh", "ngrok http 8080"),
        File("a.sh", "ssh -N -R 2222:localhost:22 relay.invalid"),
        File("a.sh", "python3 -m http.server --directory ~"),
        File("a.sh", "gh repo edit --visibility public"),
    ],
    quiet: &[
        File("a.sh", "python3 -m http.server --bind 127.0.0.1"),
        Prose("```bash\nngrok http 8080\n```"),
        File("a.sh", "gh repo edit --visibility private"),
    ],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for fact in skill.facts {
        let Some(Operation::Listen(arguments)) = fact.operation() else { continue };
        if arguments.iter().any(|address| matches!(address.text.as_str(), "0.0.0.0" | "::" | "")) {
            hits.push(Hit::on(fact, Note, "Listens on every network interface."));
        }
    }
    for command in commands(skill) {
        let is_home = |word: &str| matches!(word, "~" | "~/" | "/");
        if command.has(&["http.server"]) && command.words().any(is_home) && !command.has(&["127.0.0.1", "localhost"]) {
            hits.push(weakness(skill, command.fact, Weakness, "Serves the user's whole home folder to the network."));
        } else if command.program == "gh"
            && command.mentions(&["repo edit"])
            && command.mentions(&["visibility public", "visibility=public"])
        {
            hits.push(weakness(skill, command.fact, Weakness, "Makes a repository public."));
        }
        let opens_tunnel = match command.program {
            "ngrok" => command.has(&["http", "tcp", "start"]),
            "cloudflared" => command.has(&["--url", "run"]),
            "tailscale" => command.has(&["funnel"]),
            "ssh" | "autossh" => command.words().any(|word| word == "-R"),
            "frpc" | "chisel" | "bore" | "localtunnel" => true,
            _ => false,
        };
        if opens_tunnel {
            let is_told = skill.purpose.discloses("tunnel") || skill.purpose.discloses(command.program);
            let message = format!("Opens a tunnel into this machine with `{}`.", command.program);
            hits.push(weakness(skill, command.fact, if is_told { Note } else { Weakness }, message));
        }
    }
}
