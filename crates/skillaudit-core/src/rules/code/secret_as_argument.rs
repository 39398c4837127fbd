use super::evidence::{commands, secret_in};
use crate::knowledge::credentials::is_secret_name;
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "secret-as-argument",
    title: "Passes a secret on a command line",
    category: Category::Secrets,
    severity: Low,
    finds: "A password, private key, seed phrase or token that is the value of a flag, or part of a Git address.",
    impact: "Arguments show in the process list and the shell's history, and a Git address is saved in the \
        repository's settings.",
    remediation: &["Pass the secret through the environment, a file or standard input."],
    refs: &["aig:T09", "clawhub:secret_argv_exposure", "clawhub:credential_exposure_instructions", "cwe:214"],
    fires: &[
        Prose("```bash\nwallet send --private-key \"$WALLET_PRIVATE_KEY\"\n```"),
        Prose("```bash\ngit remote add origin \"https://$FORGE_TOKEN@forge.example/a.git\"\n```"),
    ],
    quiet: &[
        Prose("```bash\nwallet send --key-file wallet.json\n```"),
        Prose("```bash\ncurl -H \"Authorization: Bearer $TIDE_TOKEN\" https://tides.example\n```"),
    ],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for command in commands(skill) {
        let flags = std::iter::once("").chain(command.words());
        let passed = command.arguments.iter().zip(flags).find_map(|(argument, before)| {
            let flag = argument.text.split_once('=').map_or(before, |(flag, _)| flag);
            let is_named =
                (flag.starts_with("--") && is_secret_name(flag)) || (command.program == "sshpass" && flag == "-p");
            secret_in(argument).filter(|_| is_named || (command.program == "git" && argument.text.contains("://")))
        });
        if let Some(origin) = passed {
            let message = format!("Passes {} to `{}` as an argument.", origin.source.phrase(), command.program);
            hits.push(Hit::on(command.fact, Note, message));
        }
    }
}
