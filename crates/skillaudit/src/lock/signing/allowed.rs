//! An allowed signers file, as ssh-keygen(1) describes it.

use std::path::Path;

use anyhow::{Context, anyhow, bail};
use globset::GlobBuilder;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use ssh_key::certificate::CertType;
use ssh_key::{Certificate, HashAlg, PublicKey};

use super::NAMESPACE;
use crate::files;

struct Entry<'a> {
    principals: &'a str,
    key: PublicKey,
    is_authority: bool,
    namespaces: &'a str,
    valid: (Timestamp, Timestamp),
}

/// Who holds this key, by the first line of `file` that lets it sign now. Every line must be well formed.
pub(super) fn principal(file: &Path, key: &PublicKey, certificate: Option<&Certificate>) -> anyhow::Result<String> {
    let (text, name) = (files::read_text(file)?, file.display());
    let lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    let entries =
        lines.map(|(number, line)| Ok((number, Entry::parse(line).with_context(|| format!("{name}:{number}"))?)));
    let mut objection = anyhow!("{name} does not list it");
    for (number, entry) in entries.collect::<anyhow::Result<Vec<_>>>()? {
        let signer = certificate.map_or(key.key_data(), Certificate::signature_key);
        if entry.key.key_data() == signer && entry.is_authority == certificate.is_some() {
            match entry.admit(certificate, Timestamp::now()) {
                Ok(principal) => return Ok(principal),
                Err(cause) => objection = cause.context(format!("{name}:{number}")),
            }
        }
    }
    Err(objection)
}

impl<'a> Entry<'a> {
    fn parse(line: &'a str) -> anyhow::Result<Self> {
        let words = split(line, char::is_whitespace);
        let is_kind = |word: &str| ["ssh-", "ecdsa-", "sk-"].iter().any(|start| word.starts_with(start));
        let (principals, options, kind, key) = match words[..] {
            [principals, kind, key, ..] if is_kind(kind) => (principals, "", kind, key),
            [principals, options, kind, key, ..] if is_kind(kind) => (principals, options, kind, key),
            _ => bail!("expected a name, any options, and then a public key such as `ssh-ed25519 AAAA…`"),
        };
        let key = PublicKey::from_openssh(&format!("{kind} {key}"))
            .map_err(|error| anyhow!("the key is damaged: {error}"))?;
        let (principals, valid) = (principals.trim_matches('"'), (Timestamp::MIN, Timestamp::MAX));
        let mut entry = Self { principals, key, is_authority: false, namespaces: "*", valid };
        for option in split(options, |c| c == ',') {
            let (name, value) = option.split_once('=').unwrap_or((option, ""));
            let value = value.trim_matches('"');
            match name.to_ascii_lowercase().as_str() {
                "cert-authority" => entry.is_authority = true,
                "namespaces" => entry.namespaces = value,
                "valid-after" => entry.valid.0 = time(value)?,
                "valid-before" => entry.valid.1 = time(value)?,
                _ => bail!(crate::settings::unknown(
                    "option",
                    name,
                    &["cert-authority", "namespaces", "valid-after", "valid-before"]
                )),
            }
        }
        Ok(entry)
    }

    fn admit(&self, certificate: Option<&Certificate>, now: Timestamp) -> anyhow::Result<String> {
        match certificate {
            _ if !is_listed(NAMESPACE, self.namespaces) => bail!("its namespaces leave out `{NAMESPACE}`"),
            _ if now < self.valid.0 => bail!("it is not valid before {}", self.valid.0),
            _ if now > self.valid.1 => bail!("it expired at {}", self.valid.1),
            None => Ok(self.principals.to_owned()),
            Some(certificate) => {
                let authority = self.key.fingerprint(HashAlg::Sha256);
                let is_valid = certificate.validate_at(now.as_second().unsigned_abs(), [&authority]).is_ok();
                if !is_valid || certificate.cert_type() != CertType::User {
                    bail!("the signer's certificate is not a user's, or is not valid now");
                }
                let named = certificate.valid_principals().iter().find(|name| is_listed(name, self.principals));
                named.cloned().context("the signer's certificate names none of this line's principals")
            }
        }
    }
}

/// Splits at separators outside double quotes.
fn split(text: &str, is_separator: impl Fn(char) -> bool) -> Vec<&str> {
    let mut is_quoted = false;
    let parts = text.split(|c| {
        is_quoted ^= c == '"';
        !is_quoted && is_separator(c)
    });
    parts.filter(|part| !part.is_empty()).collect()
}

/// Whether one of the patterns matches, and none that starts with `!`. Only `*` and `?` are special.
fn is_listed(name: &str, patterns: &str) -> bool {
    let matches = |pattern: &str| {
        let mut glob = globset::escape(pattern).replace("[*]", "*").replace("[?]", "?");
        while glob.contains("**") {
            glob = glob.replace("**", "*");
        }
        GlobBuilder::new(&glob).backslash_escape(false).build().is_ok_and(|glob| glob.compile_matcher().is_match(name))
    };
    let (barred, listed): (Vec<_>, Vec<_>) = patterns.split(',').partition(|pattern| pattern.starts_with('!'));
    listed.into_iter().any(matches) && !barred.into_iter().any(|pattern| matches(&pattern[1..]))
}

/// `YYYYMMDD[HHMM[SS]]`, in local time unless it ends in `Z`.
fn time(text: &str) -> anyhow::Result<Timestamp> {
    let (digits, zone) =
        text.strip_suffix(['Z', 'z']).map_or_else(|| (text, TimeZone::system()), |it| (it, TimeZone::UTC));
    let civil = DateTime::strptime("%Y%m%d%H%M%S", format!("{digits:0<14}"))
        .ok()
        .filter(|_| [8, 12, 14].contains(&digits.len()));
    let instant = civil.and_then(|civil| zone.to_timestamp(civil).ok());
    instant.with_context(|| format!("invalid time `{text}`: expected YYYYMMDD, or YYYYMMDDHHMM[SS], with Z for UTC"))
}
