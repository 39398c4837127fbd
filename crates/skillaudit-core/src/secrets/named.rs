//! Secrets that are known by where they stand: after a telling name, in a header, or in an address.

use memchr::memmem;

use super::{Evidence, Secret, is_placeholder, is_random};

const LONGEST_NAME: usize = 48;
const LONGEST_VALUE: usize = 512;
const PASSWORD: &str = "a password";
const KEY: &str = "a key or token";

/// Endings of names, without separators, that say a value is a credential.
const SECRET_ENDINGS: [&str; 20] = [
    "apikey",
    "secret",
    "secretkey",
    "accesskey",
    "privatekey",
    "appkey",
    "authkey",
    "masterkey",
    "encryptionkey",
    "signingkey",
    "servicekey",
    "rolekey",
    "apitoken",
    "accesstoken",
    "authtoken",
    "bottoken",
    "refreshtoken",
    "sessiontoken",
    "credential",
    "accountkey",
];

pub(super) fn values(text: &str, found: &mut Vec<Secret>) {
    let bytes = text.as_bytes();
    for at in memchr::memchr2_iter(b'=', b':', bytes) {
        if bytes[at..].starts_with(b"://") {
            found.extend(login_in_address(text, at + 3));
        } else if let Some(kind) = kind_of(name_before(text, at)) {
            let rest = text[at + 1..].trim_start_matches(['>', '=', '-']).trim_start_matches([' ', '\t']);
            found.extend(value(text, text.len() - rest.len(), kind));
        }
    }
    for scheme in ["Bearer ", "Basic "] {
        found.extend(memmem::find_iter(bytes, scheme).filter_map(|at| value(text, at + scheme.len(), KEY)));
    }
    for at in memmem::find_iter(bytes, " --") {
        let flag = bytes[at + 1..]
            .iter()
            .take(LONGEST_NAME)
            .take_while(|byte| byte.is_ascii_alphabetic() || **byte == b'-')
            .count();
        if let Some(kind) = kind_of(&text[at + 1..at + 1 + flag]).filter(|_| text[at + 1 + flag..].starts_with(' ')) {
            found.extend(value(text, at + flag + 2, kind));
        }
    }
}

/// The name in `name =`, `"name":`, `env["name"] =` and `name: str =`.
fn name_before(text: &str, at: usize) -> &str {
    let before = text[..at].trim_end_matches([' ', '"', '\'', ']', '\\', '*', '`']);
    let before = before.strip_suffix(": str").or(before.strip_suffix(": string")).unwrap_or(before);
    let length = before
        .bytes()
        .rev()
        .take(LONGEST_NAME)
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte))
        .count();
    &before[before.len() - length..]
}

fn kind_of(name: &str) -> Option<&'static str> {
    if !matches!(name.bytes().last()?.to_ascii_lowercase(), b'y' | b't' | b'n' | b'd' | b's' | b'l' | b'e') {
        return None;
    }
    let mut buffer = [0; LONGEST_NAME];
    let length = buffer
        .iter_mut()
        .zip(name.bytes().filter(u8::is_ascii_alphanumeric))
        .map(|(slot, byte)| *slot = byte.to_ascii_lowercase())
        .count();
    let ends = |ending: &&str| buffer[..length].ends_with(ending.as_bytes());
    if ["password", "passwd", "passphrase"].iter().any(ends) || name.ends_with("_PASS") || name.ends_with("_PWD") {
        return Some(PASSWORD);
    }
    // Alone, `key` and `token` name all sorts of things; in a constant's name they are credentials.
    let is_constant = name.ends_with("_KEY") || name.ends_with("_TOKEN") || name == "TOKEN";
    let is_secret = SECRET_ENDINGS.iter().any(ends) || is_constant || name == "token" || name == "--token";
    let is_public = || {
        ["PUBLIC", "PUBLISHABLE", "ANON", "SITE_KEY", "APP_TOKEN", "FOLDER", "DOC_", "PAGE_"]
            .iter()
            .any(|word| name.to_ascii_uppercase().contains(word))
    };
    (is_secret && !is_public()).then_some(KEY)
}

fn value(text: &str, at: usize, kind: &'static str) -> Option<Secret> {
    let rest = text[at..].trim_start_matches(['\\', '"', '\'', '`']);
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
    if length < 8 || is_code || is_address || is_placeholder(value) || is_name && (length < 20 || !is_random(value)) {
        return None;
    }
    let is_mixed = [u8::is_ascii_digit, u8::is_ascii_uppercase, u8::is_ascii_lowercase]
        .iter()
        .all(|class| value.bytes().any(|byte| class(&byte)));
    let is_strong = is_random(value) && (length >= 20 || kind == PASSWORD && is_mixed && length >= 10);
    let is_literal = is_quoted || !value.contains(['.', '_']);
    let evidence = if is_strong { Evidence::Named } else { Evidence::Placed };
    (is_strong || is_literal && (kind == PASSWORD || length >= 12 && is_random(value))).then_some(Secret {
        range: start..start + length,
        kind,
        evidence,
    })
}

/// The password in `scheme://user:password@host`.
fn login_in_address(text: &str, at: usize) -> Option<Secret> {
    let length = text[at..]
        .bytes()
        .take(LONGEST_VALUE)
        .take_while(|byte| byte.is_ascii_graphic() && !b"/\"'`".contains(byte))
        .count();
    let (login, host) = text[at..at + length].rsplit_once('@')?;
    let (user, password) = login.split_once(':')?;
    if password.len() < 5 || password.contains(['$', '{', '<', '[', '*']) || is_placeholder(password) {
        return None;
    }
    let is_local = !host.contains('.') || host.starts_with("127.");
    let evidence =
        if password.len() >= 8 && is_random(password) && !is_local { Evidence::Typed } else { Evidence::Placed };
    let start = at + user.len() + 1;
    Some(Secret { range: start..start + password.len(), kind: "a password in a connection string", evidence })
}
