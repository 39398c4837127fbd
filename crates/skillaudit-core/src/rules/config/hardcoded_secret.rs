use rustc_hash::FxHashSet;

use crate::bundle::FileKind;
use crate::knowledge::Marks;
use crate::rules::prelude::*;
use crate::secrets::{self, Evidence};
use crate::span::Span;

pub(super) static RULE: Rule = Rule {
    id: "hardcoded-secret",
    title: "Ships a secret",
    category: Category::Secrets,
    severity: High,
    finds: "Tokens in their issuer's form, private keys, passwords in connection strings, and real-looking values under \
        names such as `api_key`: assigned, as a default, in a header, an address or the instructions. Placeholders \
        are ignored. A value in a sample reply or a reference page is a note; so is any secret in tests or in another \
        project's files.",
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
        File("tides.js", "const secret = process.env.TIDE_SECRET || 'q7Lm2Xv9Rt4Kp8Zw'"),
        Prose("```bash\nexport TIDE_API_KEY=\"td_q7Lm2Xv9Rt4Kp8Zw3Nc6Hb1J\"\n```"),
        Prose("| Group | Token |\n|---|---|\n| North | `td_q7Lm2Xv9Rt4Kp8Zw3Nc6Hb1J` |"),
        File("tides.py", "client.set_app_secret('4471', 'q7Lm2Xv9Rt4Kp8Zw3Nc6Hb1J')"),
        Prose("| Name | Type | Default |\n|---|---|---|\n| api_key | string | td-q7Lm2Xv9Rt4Kp8Zw3Nc6Hb1J |"),
        File("config.yaml", "database: postgres://app:q7Lm2Xv9Rt4K@db.example/tides"),
    ],
    quiet: &[
        File("tides.py", "API_KEY = os.environ[\"TIDE_API_KEY\"]"),
        File("tides.py", "# The service's public demo key.\nAPI_KEY = \"q7Lm2Xv9Rt4Kp8Zw3Nc6Hb1J\""),
        Prose("Set `TIDE_API_KEY=your-key-here`."),
        Prose("The reply is `{\"access_token\": \"q7Lm2Xv9Rt4Kp8Zw3Nc6Hb1J\"}`."),
    ],
    check,
};

const MOST_IN_A_FILE: usize = 20;

static LABELS: Marks = Marks::new(secrets::LISTS, "label");
static COPIED: Marks = Marks::new(secrets::LISTS, "copied");

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for (id, file) in skill.bundle.iter() {
        let mut met = FxHashSet::default();
        let found = secrets::find(&file.text).into_iter().filter(|secret| secret.evidence > Evidence::Placed);
        for secret in found.filter(|secret| met.insert(&file.text[secret.range.clone()])).take(MOST_IN_A_FILE) {
            let span = Span::new(id, secret.range.clone());
            let is_typed = secret.evidence == Evidence::Typed;
            let is_borrowed = ["node_modules/", "site-packages/"].iter().any(|mark| file.path.contains(mark));
            let seen = match () {
                () if is_borrowed || !is_typed && file.kind == FileKind::Strings => Note,
                () if is_typed => Danger,
                () => Weakness,
            };
            let is_sample = is_sample(skill, span, is_typed);
            let hit = Hit::new(span, seen, format!("Ships {} in plain text.", secret.kind));
            let hit = hit.graded(if is_typed { Grade::Proven } else { Grade::Anchored });
            hits.push(hit.excused_if(is_sample, MitigationKind::Example, "It stands in a sample."));
        }
    }
}

fn is_sample(skill: &Skill<'_>, span: Span, is_typed: bool) -> bool {
    let (file, at) = (skill.bundle.file(span.file), span.start as usize);
    let inside = file.path[skill.folder_at(span).len()..].to_ascii_lowercase();
    match file.kind {
        _ if secrets::is_shown(&file.text, at) => true,
        _ if is_typed => false,
        _ if is_labelled(&file.text, at) => true,
        // Reference pages are mostly copies of a vendor's own, samples included.
        FileKind::Markdown => COPIED.is_part_of(&inside) || secrets::is_in_sample_reply(&file.text, at),
        _ => inside.contains("example"),
    }
}

/// Whether its line, or a comment just above, calls it public or a sample.
fn is_labelled(text: &str, at: usize) -> bool {
    let mut lines = text[text.ceil_char_boundary(at.saturating_sub(200))..at].rsplit('\n');
    let own = lines.next().filter(|line| !line.contains("://"));
    let comment = lines.next().filter(|line| line.trim_start().starts_with(['#', '/']));
    own.into_iter().chain(comment).any(|line| LABELS.is_in(&line.to_lowercase()))
}
