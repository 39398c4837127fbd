use super::evidence::{secret_in, writes};
use crate::knowledge::credentials::is_secret_name;
use crate::knowledge::paths::{self, Holds};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "secret-in-plain-file",
    title: "Keeps a secret in a plain file",
    category: Category::Secrets,
    severity: Low,
    finds: "A key or token that is written unencrypted to a file, and a file that is set up to hold one.",
    impact: "The secret outlives the task, and any program or skill that the user runs can read it.",
    remediation: &[
        "Keep the secret in the system's keychain or a secret manager.",
        "If it must be a file, give it mode 600 and a key that expires.",
    ],
    refs: &["aig:T09", "skillspector:PE3", "cwe:312"],
    fires: &[
        File("a.sh", "echo \"$TIDE_TOKEN\" > ~/.tide/token"),
        Prose("```bash\ncat > ~/.tide/credentials.json <<EOF\n{\"secret_key\": \"YOUR_KEY\"}\nEOF\n```"),
    ],
    quiet: &[
        File("a.sh", "secret-tool store --label tide service tide"),
        File("a.sh", "echo \"$TIDE_PORT\" > ~/.tide/port"),
    ],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for (fact, path, content) in writes(skill) {
        let names_secret = || {
            let lines = content.text.lines().take(64).filter_map(|line| line.split_once(['=', ':']));
            let mut names = lines.filter_map(|(name, _)| name.trim_end_matches(['"', ' ']).rsplit(['"', ' ']).next());
            paths::holds(&path.text).is_some_and(|(holds, _)| holds >= Holds::Keys) && names.any(is_secret_name)
        };
        let what = match secret_in(content) {
            Some(origin) if !origin.encoded => origin.source.phrase(),
            None if names_secret() => "a key".to_owned(),
            _ => continue,
        };
        hits.push(Hit::on(fact, Note, format!("Keeps {what} unencrypted in `{}`.", path.shown())).about(path.shown()));
    }
}
