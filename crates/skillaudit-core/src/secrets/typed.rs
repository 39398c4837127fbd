//! Secrets that are known by their form.

use memchr::memmem;

use super::{Evidence, Secret, is_placeholder, is_random};
use crate::text::ByteSet;

const SHORTEST_TOKEN: usize = 20;

/// Prefixes, the least and the most that follows one, and the kind. The first match wins.
const FORMS: &[(&[&str], usize, usize, &str)] = &[
    (&["AKIA", "ASIA"], 16, 16, "an AWS access key"),
    (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], 36, 255, "a GitHub token"),
    (&["glpat-"], 20, 255, "a GitLab token"),
    (&["sk_live_", "rk_live_", "whsec_"], 24, 255, "a Stripe key"),
    (&["AIza"], 35, 35, "a Google API key"),
    (&["GOCSPX-"], 24, 40, "a Google client secret"),
    (&["xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-"], 24, 255, "a Slack token"),
    (&["sk-ant-"], 40, 255, "an Anthropic key"),
    (&["sk-or-"], 40, 255, "an OpenRouter key"),
    (&["sk-proj-", "sk-svcacct-", "sk-admin-"], 40, 255, "an OpenAI key"),
    (&["sk-"], 32, 255, "a model service's key"),
    (&["sk_"], 40, 128, "a secret key"),
    (&["hf_"], 34, 40, "a Hugging Face token"),
    (&["gsk_"], 48, 56, "a Groq key"),
    (&["xai-"], 60, 100, "an xAI key"),
    (&["pplx-"], 40, 60, "a Perplexity key"),
    (&["r8_"], 37, 40, "a Replicate token"),
    (&["tvly-"], 28, 60, "a Tavily key"),
    (&["npm_"], 36, 36, "an npm token"),
    (&["pypi-AgE"], 50, 400, "a Python package index token"),
    (&["dckr_pat_"], 24, 40, "a Docker token"),
    (&["dop_v1_", "doo_v1_"], 64, 64, "a DigitalOcean token"),
    (&["shpat_", "shpss_", "shpca_"], 32, 32, "a Shopify token"),
    (&["ntn_"], 40, 50, "a Notion token"),
    (&["lin_api_"], 40, 40, "a Linear key"),
    (&["sbp_"], 40, 40, "a Supabase token"),
    (&["LTAI"], 16, 20, "an Alibaba Cloud access key"),
    (&["AKID"], 32, 32, "a Tencent Cloud access key"),
    (&["AGE-SECRET-KEY-1"], 58, 58, "an age private key"),
];

fn in_token(byte: u8) -> bool {
    static IN_TOKEN: ByteSet = ByteSet::of(b"_-").with_letters_and_digits();
    IN_TOKEN.has(byte)
}

fn run_end(bytes: &[u8], start: usize, inside: impl Fn(u8) -> bool) -> usize {
    start + bytes[start..].iter().take_while(|byte| inside(**byte)).count()
}

pub(super) fn tokens(text: &str, found: &mut Vec<Secret>) {
    let bytes = text.as_bytes();
    // Any run that is long enough covers a probe, so most bytes are never looked at.
    let mut probe = SHORTEST_TOKEN - 1;
    while let Some(&byte) = bytes.get(probe) {
        let mut end = probe;
        if in_token(byte) {
            let start = probe - bytes[..probe].iter().rev().take_while(|byte| in_token(**byte)).count();
            end = run_end(bytes, probe, in_token);
            if end - start >= SHORTEST_TOKEN
                && let Some(secret) = starts(text, start, end).find_map(|start| token(text, start, end)).or_else(|| {
                    starts(text, start, end).filter_map(|start| super::cued::after_cue(text, start, end)).last()
                })
            {
                end = secret.range.end;
                found.push(secret);
            }
        }
        probe = end + SHORTEST_TOKEN;
    }
}

/// Where a token may start in a run: at once, after the rest of an escape such as `\n` or `%20`.
fn starts(text: &str, start: usize, end: usize) -> impl Iterator<Item = usize> {
    let escape = match (text[..start].bytes().next_back(), text.as_bytes()[start]) {
        (Some(b'%'), _) => &[2, 4][..],
        (Some(b'\\'), b'x') => &[3],
        (Some(b'\\'), b'u') => &[5],
        (Some(b'\\'), b'0'..=b'7') => &[1, 3],
        (Some(b'\\' | b'`'), _) => &[1],
        // A terminal's colour, as in `[0m` or `;32m`.
        (Some(b'[' | b';'), b'0'..=b'9') => &[2, 3],
        // A flag that touches its value.
        (_, b'-') => &[2],
        _ => &[],
    };
    // These prefixes are too odd to be part of a longer word.
    let (run, prefixes) = (&text[start..end], ["ghp_", "github_pat_", "sk-ant-", "sk-proj-"]);
    let may_have_one = run.as_bytes().windows(3).any(|three| matches!(three, b"ghp" | b"b_p" | b"sk-"));
    let within = prefixes.into_iter().filter(|_| may_have_one).find_map(|prefix| run.find(prefix));
    [0].into_iter()
        .chain(escape.iter().copied())
        .chain(within)
        .map(move |skip| start + skip)
        .filter(move |start| end - start >= SHORTEST_TOKEN)
}

fn token(text: &str, start: usize, end: usize) -> Option<Secret> {
    // In `${KEY:-value}` the dash is the shell's.
    let start = start + usize::from(text[start..].starts_with('-'));
    let (before, word) = (&text[..start], &text[start..end]);
    // Part of a longer run of base64, which can spell any prefix that has no `_` or `-`.
    if (before.ends_with('+') || text[end..].starts_with('+')) && !word.contains(['_', '-']) {
        return None;
    }
    let line = &before[before.ceil_char_boundary(start.saturating_sub(80))..];
    let typed = |range, kind| Some(Secret { range, kind, evidence: Evidence::Typed });
    let by_prefix = FORMS.iter().find_map(|(prefixes, least, most, kind)| {
        let rest = prefixes.iter().find_map(|prefix| word.strip_prefix(prefix))?;
        (*least..=*most).contains(&rest.len()).then_some((rest, *kind))
    });
    let (rest, kind) = if let Some(form) = by_prefix {
        form
    } else if word.starts_with("eyJ") {
        let end = run_end(text.as_bytes(), end, |byte| in_token(byte) || byte == b'.');
        let token = text[start..end].trim_end_matches('.');
        let signature = token.split('.').nth(2).filter(|part| part.len() >= 40)?;
        // The token that the format's own site shows has the subject 1234567890.
        let is_live = !is_placeholder(signature) && !token.contains("IxMjM0NTY3ODkw");
        let evidence = if is_live { Evidence::Named } else { Evidence::Placed };
        return Some(Secret { range: start..start + token.len(), kind: "a signed web token", evidence });
    } else if word.len() == 35
        && word.starts_with("AA")
        && before.strip_suffix(':').is_some_and(|id| id.ends_with(|c: char| c.is_ascii_digit()))
    {
        (word, "a Telegram bot token")
    } else if word.len() == 22 && before.ends_with("SG.") && text[end..].starts_with('.') {
        return typed(start..run_end(text.as_bytes(), end + 1, in_token), "a SendGrid key")
            .filter(|_| !is_placeholder(word));
    } else if before.ends_with('/')
        && word.len() >= 24
        && ["hooks.slack.com/services/", "/api/webhooks/", "/bot/v2/hook/"].iter().any(|path| line.contains(path))
    {
        (word, "a chat webhook's secret")
    } else {
        return None;
    };
    let is_capitals = rest.len() == 16 && rest.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    typed(start..end, kind).filter(|_| !is_placeholder(rest) && (is_capitals || is_random(rest)))
}

pub(super) fn private_keys(text: &str, found: &mut Vec<Secret>) {
    let bytes = text.as_bytes();
    let in_body = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=\\\n\r\t \"',:".contains(byte);
    let mut has_opened = false;
    for at in memmem::find_iter(bytes, "PRIVATE KEY") {
        let Some(dashes) = ["-----", " BLOCK-----"].iter().find(|dashes| text[at + 11..].starts_with(**dashes)) else {
            continue;
        };
        let head = &text[text.ceil_char_boundary(at.saturating_sub(24))..at];
        let range = if head.contains("-----BEGIN ") {
            has_opened = true;
            let start = at + 11 + dashes.len();
            // The headers of an encrypted key hold single dashes.
            let length = (start..bytes.len())
                .take_while(|&at| in_body(&bytes[at]) || bytes[at] == b'-' && bytes.get(at + 1) != Some(&b'-'))
                .count();
            start..start + length
        } else if let Some(closer) = head.find("-----END ").filter(|_| !has_opened) {
            // An excerpt that starts inside the key.
            let end = at - head.len() + closer;
            end - bytes[..end].iter().rev().take_while(|byte| in_body(byte)).count()..end
        } else {
            continue;
        };
        let body = &text[range.clone()];
        if let Some(line) = body.split([' ', '\n', '\\']).find(|line| line.len() >= 40) {
            let start = range.start + body.len() - body.trim_start().len();
            let evidence = if body.len() >= 60
                && !line.to_ascii_lowercase().contains("xxxx")
                && !text[range.end..].starts_with("..")
            {
                Evidence::Typed
            } else {
                Evidence::Placed
            };
            found.push(Secret { range: start..start + body.trim().len(), kind: "a private key", evidence });
        }
    }
}
