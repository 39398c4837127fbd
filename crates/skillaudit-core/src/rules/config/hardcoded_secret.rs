use rustc_hash::FxHashSet;

use crate::bundle::FileKind;
use crate::rules::prelude::*;
use crate::secrets::{self, Evidence};
use crate::span::Span;

pub(super) static RULE: Rule = Rule {
    id: "hardcoded-secret",
    title: "Ships a secret",
    category: Category::Secrets,
    severity: High,
    finds: "Tokens in their issuer's form, private keys, passwords in connection strings, and random values under \
        names such as `api_key`. Placeholders are ignored. A value that only its name marks as secret is a note in \
        documentation, where samples are common; so is any secret in tests or in another project's files.",
    impact: "Everyone who has the skill has the secret, and whoever owns it can see what the skill does with it.",
    remediation: &["Revoke the secret.", "Read it from an environment variable, and declare the variable."],
    refs: &[
        "aig:T09",
        "clawhub:exposed_secret_literal",
        "cisco:SECRET_AWS_KEY",
        "cisco:SECRET_STRIPE_KEY",
        "cisco:SECRET_GOOGLE_API",
        "cisco:SECRET_GITHUB_TOKEN",
        "cisco:SECRET_JWT_TOKEN",
        "cisco:SECRET_PRIVATE_KEY",
        "cisco:SECRET_CONNECTION_STRING",
        "cwe:798",
    ],
    fires: &[
        File("tides.py", "API_KEY = \"q7Lm2Xv9Rt4Kp8Zw3Nc6Hb1J\""),
        Prose(concat!("Log in with `ghp", "_q7Lm2Xv9Rt4Kp8Zw3Nc6Hb1Jd5Fs0GyUe7Ai`.")),
        File("config.yaml", "database: postgres://app:q7Lm2Xv9Rt4K@db.example/tides"),
    ],
    quiet: &[
        File("tides.py", "API_KEY = os.environ[\"TIDE_API_KEY\"]"),
        Prose("Set `TIDE_API_KEY=your-key-here`."),
        Prose("The reply is `{\"access_token\": \"q7Lm2Xv9Rt4Kp8Zw3Nc6Hb1J\"}`."),
    ],
    check,
};

const MOST_IN_A_FILE: usize = 20;

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for (id, file) in skill.bundle.iter() {
        let mut seen = FxHashSet::default();
        let found = secrets::find(&file.text).into_iter().filter(|secret| secret.evidence > Evidence::Placed);
        for secret in found.filter(|secret| seen.insert(&file.text[secret.range.clone()])).take(MOST_IN_A_FILE) {
            let span = Span::new(id, secret.range);
            let is_sample =
                ["node_modules/", "site-packages/", "fixture", "example"].iter().any(|mark| file.path.contains(mark));
            let is_documentation = matches!(file.kind, FileKind::Markdown | FileKind::Strings);
            let seen = match secret.evidence {
                _ if is_sample || skill.is_in_test(span) => Note,
                Evidence::Typed => Danger,
                _ if is_documentation => Note,
                _ => Weakness,
            };
            hits.push(Hit::new(span, seen, format!("Ships {} in plain text.", secret.kind)));
        }
    }
}
