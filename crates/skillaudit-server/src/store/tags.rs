//! The index behind searches and blocks: what each release's audit holds.

use std::collections::BTreeSet;
use std::net::IpAddr;

use skillaudit_lineage::{Kind, Label};
use skillaudit_model::{Audit, printable};

use super::{Release, Store, indicators};
use crate::db::Transaction;
use crate::db::Value::{Int, Text};
use crate::error::{Error, Result};

/// No host name is longer, and PostgreSQL cannot index very long values.
const MAX_CHARACTERS: usize = 255;
/// How many of a link's folders it is found under: enough for an account and a repository.
const FOLDERS: usize = 2;
/// Starts an indicator's tag, since `host:` alone is a host that is contacted.
const HOLDS: &str = "has:";
pub(super) const DISPUTED: &str = "disputed";

pub(super) fn rule(id: &str) -> String {
    tag("rule", id)
}

/// The tag of a host or mail address, which may be given as a URL or with a port.
pub(super) fn host(typed: &str) -> String {
    tag("host", bare_host(typed))
}

/// The tag of an audit's digest or an archive's SHA-256, with or without what comes before the hex.
pub(super) fn digest(typed: &str) -> String {
    tag("has:digest", typed.rsplit(':').next().unwrap_or_default())
}

/// The tag of an indicator, given as its label or as it was pasted.
pub(super) fn indicator(typed: &str) -> Result<String> {
    let typed = typed.trim().trim_start_matches("*.");
    let last = typed.rsplit(':').next().unwrap_or_default();
    if last.len() == 64 && last.bytes().all(|byte| byte.is_ascii_hexdigit()) && !typed.starts_with("wallet:") {
        return Ok(digest(typed));
    }
    let as_host = || Label::parse(&format!("host:{typed}")).filter(|_| !typed.contains(':'));
    let label = Label::parse(typed).or_else(as_host).filter(|_| !typed.contains(char::is_whitespace));
    let unknown =
        || Error::invalid("`indicator` must be a host, link, mailbox, wallet or digest, or a campaign's label for one");
    Ok(format!("{HOLDS}{}", label.ok_or_else(unknown)?))
}

/// An indicator's label, from its tag.
pub(super) fn label(tag: &str) -> &str {
    tag.strip_prefix(HOLDS).unwrap_or(tag)
}

/// An indicator's label, from what was typed.
pub(crate) fn indicator_label(typed: &str) -> Result<String> {
    Ok(label(&indicator(typed)?).to_owned())
}

pub(super) fn is_disputed(audit: &Audit) -> bool {
    audit.findings.iter().any(|finding| finding.disputed.is_some())
}

fn tag(kind: &str, value: &str) -> String {
    let value: String = printable(value.trim()).to_lowercase().chars().take(MAX_CHARACTERS).collect();
    format!("{kind}:{value}")
}

fn bare_host(typed: &str) -> &str {
    let typed = typed.trim();
    let authority = typed.split_once("://").map_or(typed, |(_, rest)| rest);
    let authority = authority.split(['/', '?', '#']).next().unwrap_or_default();
    let host = match authority.rsplit_once(':') {
        Some((host, port)) if port.parse::<u16>().is_ok() && (host.ends_with(']') || !host.contains(':')) => host,
        _ => authority,
    };
    host.trim_start_matches("*.").trim_matches(['[', ']', '.'])
}

/// The domains above a host or mailbox, under each of which it is also found.
fn parents(name: &str) -> impl Iterator<Item = &str> {
    let marks = name.rmatch_indices(['.', '@']).filter({
        let is_address = name.parse::<IpAddr>().is_ok();
        move |_| !is_address
    });
    marks.map(|(at, _)| &name[at + 1..]).take_while(|parent| parent.len() <= MAX_CHARACTERS)
}

fn of(audit: &Audit) -> BTreeSet<String> {
    let mut tags: BTreeSet<_> = audit.findings.iter().map(|finding| rule(&finding.rule)).collect();
    tags.extend(audit.digest.as_deref().map(digest));
    tags.extend(is_disputed(audit).then(|| DISPUTED.to_owned()));
    let sheet = &audit.authority;
    for contact in &sheet.contacts {
        // A wallet or a chat is also found by its bare address.
        let plain = ["wallet:", "chat:"].iter().find_map(|kind| contact.value.strip_prefix(kind));
        let name = bare_host(&contact.value);
        tags.extend(plain.into_iter().chain([name]).chain(parents(name)).map(host));
    }
    let examples = sheet.examples.iter().flat_map(|examples| &examples.contacts);
    for address in sheet.contacts.iter().chain(&sheet.mentions).chain(examples).filter(|it| !it.value.starts_with('$'))
    {
        tags.extend(indicator(&address.value).ok().filter(|_| address.value != "*"));
    }
    tags
}

/// The folders, host and domains that hold a link or a mailbox, so that a block on one covers all beneath it.
fn above(tag: &str) -> Vec<String> {
    let Some(Label { kind, name }) = tag.strip_prefix(HOLDS).and_then(Label::parse) else { return Vec::new() };
    let host = match kind {
        Kind::Link | Kind::Host => name.split('/').next().unwrap_or_default(),
        Kind::Mailbox => name.rsplit('@').next().unwrap_or_default(),
        _ => return Vec::new(),
    };
    let hosts = parents(host).filter(|parent| parent.contains('.')).chain([host]).map(|it| format!("{HOLDS}host:{it}"));
    let folders = name.match_indices('/').skip(1).take(FOLDERS).map(|(end, _)| format!("{HOLDS}link:{}", &name[..end]));
    hosts.chain(folders).collect()
}

/// Tags a release with what its audit holds.
pub(super) async fn replace(transaction: &mut Transaction, release: &Release, audit: &Audit) -> Result<()> {
    let mut tags = of(audit);
    tags.insert(digest(&release.sha256));
    tags.extend(indicators::labels(transaction, release.upload).await?.iter().map(|label| format!("{HOLDS}{label}")));
    tags.extend(tags.iter().flat_map(|tag| above(tag)).collect::<Vec<_>>());
    let each = match transaction {
        Transaction::Sqlite(_) => "json_each($1)",
        Transaction::Postgres(_) => "json_array_elements_text($1::json)",
    };
    let (tags, id) = (serde_json::to_string(&tags).map_err(Error::new)?, Int(release.id));
    transaction.run("DELETE FROM tags WHERE release_id = $1", &[id]).await?;
    let insert = format!("INSERT INTO tags (tag, release_id) SELECT t.value, $2 FROM {each} t");
    transaction.run(&insert, &[Text(&tags), id]).await?;
    let rules =
        "INSERT INTO rules (id) SELECT substr(tag, 6) FROM tags WHERE release_id = $1 AND substr(tag, 1, 5) = 'rule:'
                 ON CONFLICT DO NOTHING";
    transaction.run(rules, &[id]).await.map(drop)
}

impl Store {
    /// The ids of the rules that have had a finding.
    pub(crate) async fn rules(&self) -> Result<Vec<String>> {
        self.db
            .read("SELECT id FROM rules ORDER BY id LIMIT 1000", &[])
            .await?
            .iter()
            .map(|row| row.get("id"))
            .collect()
    }

    /// The labels of the indicators that a release holds, in order.
    pub(crate) async fn indicators_of(&self, release: &Release) -> Result<Vec<String>> {
        let rows = self.db.read("SELECT tag FROM tags WHERE release_id = $1 ORDER BY tag", &[Int(release.id)]).await?;
        let tags = rows.iter().map(|row| row.get("tag")).collect::<Result<Vec<String>>>()?;
        Ok(tags.iter().filter_map(|tag| tag.strip_prefix(HOLDS)).map(str::to_owned).collect())
    }
}

#[cfg(test)]
mod tests {
    use skillaudit_model::Power;

    use super::*;

    fn tags_of(contact: &str) -> Vec<String> {
        let mut audit = Audit::new("skill");
        audit.authority.contacts.push(Power { value: contact.to_owned(), places: Vec::new() });
        of(&audit).into_iter().filter(|tag| !tag.starts_with(HOLDS)).collect()
    }

    #[test]
    fn a_host_is_found_under_the_domains_above_it() {
        assert_eq!(tags_of("API.tides.example"), ["host:api.tides.example", "host:example", "host:tides.example"]);
        assert_eq!(tags_of("me@mail.example"), ["host:example", "host:mail.example", "host:me@mail.example"]);
        assert_eq!(tags_of("203.0.113.9"), ["host:203.0.113.9"]);
        assert_eq!(tags_of("wallet:0xA7"), ["host:0xa7", "host:wallet:0xa7"]);
    }

    #[test]
    fn a_pasted_address_is_read_as_its_host() {
        for typed in ["https://Tides.example:8443/v1?a=b", " tides.example. ", "*.tides.example", "tides.example:80"] {
            assert_eq!(host(typed), "host:tides.example");
        }
        assert_eq!(host("http://[2001:db8::1]:80/"), host("2001:db8::1"));
    }

    #[test]
    fn an_indicator_is_read_however_it_is_pasted() {
        let hex = "ab".repeat(32);
        for (typed, label) in [
            (" https://Files.example/Setup.zip?x=1 ", "link:files.example/setup.zip"),
            ("*.files.example", "host:files.example"),
            ("localhost", "host:localhost"),
            (&hex.to_uppercase(), &format!("digest:{hex}")),
            (&format!("digest:{hex}"), &format!("digest:{hex}")),
        ] {
            assert_eq!(indicator_label(typed).unwrap(), label);
        }
        assert!(["", "two words", "key:"].iter().all(|typed| indicator(typed).is_err()));
        assert_eq!(above("has:link:a.files.example/x.zip"), ["has:host:files.example", "has:host:a.files.example"]);
    }

    #[test]
    fn any_contact_gives_tags_that_both_databases_accept() {
        for tag in tags_of(&format!("{}\0.example", "a.".repeat(50_000))) {
            assert!(tag.len() < 300 && !tag.contains('\0'));
        }
    }
}
