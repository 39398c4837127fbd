//! Secrets that are known by where they stand: after a telling name, as its default, in a header, or in an address.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::shape::{LISTS, is_chosen, is_imitated, is_issued, is_placeholder, is_random, is_unspeakable};
use super::{Evidence, Secret};
use crate::knowledge::Marks;

const LONGEST_NAME: usize = 48;
const LONGEST_VALUE: usize = 512;
/// How far a flag may stand from its program.
const LONGEST_COMMAND: usize = 300;
const LONGEST_TABLE: usize = 2000;
const PASSWORD: &str = "a password";
const KEY: &str = "a key or token";
const QUOTES: [char; 4] = ['\\', '"', '\'', '`'];

static PASSWORD_ENDINGS: Marks = Marks::new(LISTS, "password");
static KEY_ENDINGS: Marks = Marks::new(LISTS, "key");
static CARRIED: Marks = Marks::new(LISTS, "carried");
static PUBLIC: Marks = Marks::new(LISTS, "public");
static PUBLISHED: Marks = Marks::new(LISTS, "published");
static FLAGGED: Marks = Marks::new(LISTS, "flagged");
static LOGINS: Marks = Marks::new(LISTS, "login");
static SHOWN: Marks = Marks::new(LISTS, "shown");
static REPLY: Marks = Marks::new(LISTS, "reply");

/// What else may stand before a value. Most texts are short, so each finder is made once.
static FINDERS: LazyLock<[(&str, Finder<'static>); 14]> = LazyLock::new(|| {
    ["：", "\",", "',", "||", "??", " or ", "Bearer ", "Basic ", ": token ", ": Token ", " -", "| ", "(\"", "('"]
        .map(|sign| (sign, Finder::new(sign)))
});

pub(super) fn values(text: &str, found: &mut Vec<Secret>) {
    let bytes = text.as_bytes();
    for at in memchr::memchr2_iter(b'=', b':', bytes) {
        if bytes[at..].starts_with(b"://") {
            found.extend(login_in_address(text, at + 3));
        } else {
            found.extend(assigned(text, at, at + 1));
        }
    }
    for (sign, finder) in FINDERS.iter() {
        found.extend(finder.find_iter(bytes).filter_map(|at| match *sign {
            "：" => assigned(text, at, at + sign.len()),
            "Bearer " | "Basic " | ": token " | ": Token " => value(text, at + sign.len(), KEY),
            " -" => after_flag(text, at + 1),
            "| " => in_table(text, at),
            "(\"" | "('" => in_call(text, at),
            operator => default(text, at, operator),
        }));
    }
}

/// Whether a secret stands under a name that is for showing: a schema's example, or the id in a signed address.
pub(crate) fn is_shown(text: &str, at: usize) -> bool {
    SHOWN.has(split_name(text[..at].trim_end_matches(['"', ' ', ':', '='])).1)
}

/// Whether a secret in a document stands in a sample of what a service answers.
pub(crate) fn is_in_sample_reply(text: &str, at: usize) -> bool {
    let before = &text[text.ceil_char_boundary(at.saturating_sub(1500))..at];
    let is_field = before.trim_end_matches([' ', '"']).ends_with("\":");
    // The words that count are those in the block, and the few that lead to it.
    let opening = before.rfind("```").unwrap_or(before.rfind('\n').unwrap_or_default());
    is_field && REPLY.is_in(&before[before.ceil_char_boundary(opening.saturating_sub(80))..].to_ascii_lowercase())
}

/// The value in `name = value`, `"name": "value"` and `**Name**: value`.
fn assigned(text: &str, at: usize, after: usize) -> Option<Secret> {
    let (before, name) = split_name(&text[..at]);
    let rest = text[after..].trim_start_matches(['>', '=', '-']);
    let rest = rest.strip_prefix("** ").unwrap_or(rest).trim_start_matches([' ', '\t']);
    let start = text.len() - rest.len();
    if name == "default" {
        // As in `add_argument("--api-key", default="...")`.
        let line = before[before.ceil_char_boundary(before.len().saturating_sub(120))..].rsplit('(').next()?;
        let flag = line.split(QUOTES).find(|word| word.starts_with("--"))?;
        return quoted_value(text, start, kind_of("", flag)?);
    }
    let is_carried = || {
        (before.ends_with(['?', '&']) || before.ends_with("ookie: ") || before.ends_with("; ") && start == after)
            && CARRIED.has(name)
    };
    let is_keyword = || name == "key" && start == after && rest.get(33..34) == Some("\"") && rest.starts_with('"');
    let kind = kind_of(before, name).or_else(|| (is_carried() || is_keyword()).then_some(KEY))?;
    value(text, start, kind)
}

/// The value in `get("NAME", "value")`, `env.NAME || "value"` and `get("NAME") or "value"`.
fn default(text: &str, at: usize, operator: &str) -> Option<Secret> {
    let (before, name) = split_name(text[..at].trim_end_matches(')'));
    // A name and a value in a list or a table are two items.
    if operator.ends_with(',') && !before.trim_end_matches(QUOTES).ends_with('(') {
        return None;
    }
    let kind = kind_of("", name)?;
    let rest = text[at + operator.len()..].trim_start();
    quoted_value(text, text.len() - rest.len(), kind)
}

/// The value in a table's cell whose row or column is named for a secret.
fn in_table(text: &str, at: usize) -> Option<Secret> {
    let secret = value(text, at + 2, KEY).filter(|secret| secret.evidence > Evidence::Placed)?;
    let mut rows = text[text.ceil_char_boundary(at.saturating_sub(LONGEST_TABLE))..at].rsplit('\n');
    let row = rows.next()?;
    let head = rows.take_while(|row| row.starts_with('|')).last();
    let column = head.and_then(|head| head.split('|').nth(row.matches('|').count() + 1));
    let names = row.rsplit('|').take(1).chain(row.split('|').nth(1)).chain(column);
    // A table of tokens is as likely to be one of coins, whose addresses have no prefix.
    let has_prefix = text[secret.range.clone()].contains(['_', '-']);
    let mut names = names.map(split_name);
    names.any(|(before, name)| kind_of(before, name).is_some() || name == "Token" && has_prefix).then_some(secret)
}

/// The value in `set_secret("id", "value")` and `login("name", "value")`.
fn in_call(text: &str, at: usize) -> Option<Secret> {
    let (_, name) = split_name(&text[..at]);
    let kind = kind_of("", name).or(LOGINS.has(name).then_some(PASSWORD))?;
    let rest = &text[at..text.floor_char_boundary(at + LONGEST_COMMAND)];
    let arguments = &rest[..rest.find([')', '\n'])?];
    let last = arguments.rfind(',').map_or(1, |comma| arguments.len() - arguments[comma + 1..].trim_start().len());
    // The one argument of a call such as `get_password` says which one is wanted.
    let is_given = last > 1 && !name.starts_with("get") || name.starts_with("set");
    quoted_value(text, at + last, kind).filter(|secret| is_given && secret.evidence > Evidence::Placed)
}

/// The value in `--api-key value`, `sshpass -p value` and `curl -u user:value`.
fn after_flag(text: &str, at: usize) -> Option<Secret> {
    let is_in_flag = |byte: &u8| byte.is_ascii_alphabetic() || *byte == b'-';
    let flag = &text[at..at + text.as_bytes()[at..].iter().take(LONGEST_NAME).take_while(|it| is_in_flag(it)).count()];
    if let Some(kind) = kind_of("", flag).filter(|_| flag.starts_with("--")) {
        return value(text, text.len() - text[at + flag.len()..].strip_prefix(' ')?.len(), kind);
    }
    if !matches!(flag.as_bytes().get(1), Some(b'p' | b'u' | b'a')) && flag != "--user" {
        return None;
    }
    let before = &text[text.ceil_char_boundary(at.saturating_sub(LONGEST_COMMAND))..at];
    let start = before.rmatch_indices(['\n', '|', ';']).find(|(at, _)| !before[..*at].ends_with('\\'));
    let command = &before[start.map_or(0, |(at, _)| at)..];
    let mut known = FLAGGED.iter().filter_map(|entry| entry.split_once(' '));
    let (program, flag) = known.find(|(program, it)| flag.starts_with(it) && command.contains(program))?;
    let rest = text[at + flag.len()..].trim_start_matches(' ');
    let rest = match program {
        "curl" => {
            let (user, _) = rest[..rest.floor_char_boundary(LONGEST_COMMAND)].split_once(':')?;
            Some(&rest[user.len() + 1..]).filter(|_| !user.contains(char::is_whitespace))?
        }
        "docker" if !command.contains(" login") => return None,
        _ => rest,
    };
    value(text, text.len() - rest.len(), PASSWORD)
}

/// What precedes a name, and the name, at the end of `name `, `"name"`, `env["name"] ` and `name: str `.
fn split_name(text: &str) -> (&str, &str) {
    let text = text.trim_end_matches([' ', '"', '\'', ']', '\\', '*', '`']);
    let text = text.strip_suffix(": str").or(text.strip_suffix(": string")).unwrap_or(text);
    let is_latin = text.ends_with(|last: char| last.is_ascii());
    let is_in_name = |c: &char| if is_latin { c.is_ascii_alphanumeric() || "_-".contains(*c) } else { !c.is_ascii() };
    let longest = if is_latin { LONGEST_NAME } else { 4 };
    let length: usize = text.chars().rev().take(longest).take_while(is_in_name).map(char::len_utf8).sum();
    text.split_at(text.len() - length)
}

fn kind_of(before: &str, name: &str) -> Option<&'static str> {
    let last = name.bytes().last()?.to_ascii_lowercase();
    if last.is_ascii() && !b"ytndsle".contains(&last) {
        return None;
    }
    // A label is written in words: "API key".
    let qualifier = if name.len() <= 5 { before.strip_suffix(' ').map_or("", |it| split_name(it).1) } else { "" };
    let mut buffer = [0; 2 * LONGEST_NAME];
    let letters = qualifier.bytes().chain(name.bytes()).filter(|byte| !b"_-".contains(byte));
    let length = buffer.iter_mut().zip(letters).map(|(slot, byte)| *slot = byte.to_ascii_lowercase()).count();
    let backwards = || buffer[..length].iter().rev();
    let ends = |ending: &str| ending.len() <= length && ending.bytes().rev().zip(backwards()).all(|(a, b)| a == *b);
    if PASSWORD_ENDINGS.iter().any(ends) || name.ends_with("_PASS") || name.ends_with("_PWD") {
        return Some(PASSWORD);
    }
    // Alone, `key` and `token` name all sorts of things; in a constant's name they are credentials.
    let is_constant = name.ends_with("_KEY") || name.ends_with("_TOKEN") || name == "TOKEN";
    let is_secret = KEY_ENDINGS.iter().any(ends) || is_constant || name == "token" || name == "--token";
    let is_public = || PUBLIC.is_part_of(&String::from_utf8_lossy(&buffer[..length]).to_ascii_uppercase());
    (is_secret && !is_public()).then_some(KEY)
}

fn quoted_value(text: &str, at: usize, kind: &'static str) -> Option<Secret> {
    text[at..].starts_with(QUOTES).then(|| value(text, at, kind))?
}

fn value(text: &str, at: usize, kind: &'static str) -> Option<Secret> {
    let rest = text[at..].trim_start_matches(QUOTES);
    let (start, is_quoted) = (text.len() - rest.len(), text.len() - rest.len() > at);
    let ends_bare = |byte: &u8| !is_quoted && b",;&)}]".contains(byte);
    let length = rest
        .bytes()
        .take(LONGEST_VALUE)
        .take_while(|byte| byte.is_ascii_graphic() && !b"\"'`\\".contains(byte) && !ends_bare(byte))
        .count();
    let value = &rest[..length];
    let is_code = value.contains(['(', '[', '{', '<'])
        || value.starts_with(['$', '%', '/', '~', '.', '*', '@'])
        || value.contains("****");
    let is_name =
        value.split('.').all(|part| part.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte)));
    // On a blockchain a token is a public address.
    let is_address = value.starts_with("0x") && length == 42 || value.contains("://");
    if length < 8 || is_code || is_address {
        return None;
    }
    let is_in_use = kind == PASSWORD && !is_name && !value.contains('_') && follows_account(text, at);
    if is_in_use || is_unspeakable(value) && !is_placeholder(value) && (is_quoted || value.contains('_')) {
        return Some(Secret { range: start..start + length, kind, evidence: Evidence::Named });
    }
    if is_placeholder(value) || is_name && (length < 20 || !is_random(value)) {
        return None;
    }
    let is_literal = is_quoted || !value.contains(['.', '_']);
    let is_variable = value.contains('_') && !value.bytes().any(|byte| byte.is_ascii_lowercase());
    let is_strong = is_issued(value) || kind == PASSWORD && is_quoted && is_chosen(value);
    let is_strong = is_strong || kind == PASSWORD && length >= 10 && is_random(value) && is_chosen(value);
    let is_live = is_strong
        && (is_quoted || !is_variable)
        && !is_imitated(value)
        && !rest[length..].starts_with('…')
        && !PUBLISHED.iter().any(|prefix| value.starts_with(prefix));
    (is_strong || is_literal && (kind == PASSWORD || length >= 12 && is_random(value))).then_some(Secret {
        range: start..start + length,
        kind,
        evidence: if is_live { Evidence::Named } else { Evidence::Placed },
    })
}

/// Whether a person's own phone number stands just before, as the name to log in by.
fn follows_account(text: &str, at: usize) -> bool {
    let before = &text[text.ceil_char_boundary(at.saturating_sub(60))..at];
    let mut words = before.split(|c: char| !c.is_ascii_alphanumeric());
    words.any(|word| {
        let is_number = word.len() == 11 && word.starts_with('1') && word.bytes().all(|byte| byte.is_ascii_digit());
        is_number && !["000", "1234", "888", "555"].iter().any(|run| word.contains(run))
    })
}

/// The password in `scheme://user:password@host`, or the token in `scheme://token@host`.
fn login_in_address(text: &str, at: usize) -> Option<Secret> {
    let length = text[at..]
        .bytes()
        .take(LONGEST_VALUE)
        .take_while(|byte| byte.is_ascii_graphic() && !b"/\"'`".contains(byte))
        .count();
    let (login, host) = text[at..at + length].rsplit_once('@')?;
    let (user, password) = login.split_once(':').unwrap_or(("", login));
    if password.len() < 5 || password.contains(['$', '{', '<', '[', '*']) || is_placeholder(password) {
        return None;
    }
    let range = at + login.len() - password.len()..at + login.len();
    if user.is_empty() && password == login {
        // Error trackers put a public key here.
        return is_issued(login).then_some(Secret { range, kind: KEY, evidence: Evidence::Placed });
    }
    let is_local = !host.contains('.') || host.starts_with("127.");
    let evidence =
        if password.len() >= 8 && is_random(password) && !is_local { Evidence::Typed } else { Evidence::Placed };
    Some(Secret { range, kind: "a password in a connection string", evidence })
}
