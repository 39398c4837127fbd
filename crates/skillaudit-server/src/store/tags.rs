//! The index behind the search by rule and by host.

use std::collections::BTreeSet;
use std::net::IpAddr;

use skillaudit_model::{Audit, printable};

use crate::db::{Transaction, Value};
use crate::error::{Error, Result};

/// No host name is longer, and PostgreSQL cannot index very long values.
const MAX_CHARACTERS: usize = 255;

pub(super) fn rule(id: &str) -> String {
    tag("rule", id)
}

/// The tag of a host or mail address, which may be given as a URL or with a port.
pub(super) fn host(typed: &str) -> String {
    tag("host", bare_host(typed))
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

/// A host is also found under each domain above it.
fn of(audit: &Audit) -> BTreeSet<String> {
    let mut tags: BTreeSet<_> = audit.findings.iter().map(|finding| rule(&finding.rule)).collect();
    for contact in &audit.authority.contacts {
        // A wallet or a chat is also found by its bare address.
        let plain = ["wallet:", "chat:"].iter().find_map(|kind| contact.value.strip_prefix(kind));
        tags.extend(plain.map(host));
        let name = bare_host(&contact.value);
        tags.insert(host(name));
        if name.parse::<IpAddr>().is_err() {
            let parents = name.rmatch_indices(['.', '@']).map(|(at, _)| &name[at + 1..]);
            tags.extend(parents.take_while(|parent| parent.len() <= MAX_CHARACTERS).map(host));
        }
    }
    tags
}

/// Tags every release of an upload with what its audit holds.
pub(super) async fn replace(transaction: &mut Transaction, upload: Value<'_>, audit: &Audit) -> Result<()> {
    let clear = "DELETE FROM tags WHERE release_id IN (SELECT id FROM releases WHERE upload_id = $1)";
    transaction.run(clear, &[upload]).await?;
    let insert = match transaction {
        Transaction::Sqlite(_) => {
            "INSERT INTO tags (tag, release_id)
             SELECT t.value, r.id FROM releases r, json_each($2) t WHERE r.upload_id = $1"
        }
        Transaction::Postgres(_) => {
            "INSERT INTO tags (tag, release_id)
             SELECT t.value, r.id FROM releases r, json_array_elements_text($2::json) t WHERE r.upload_id = $1"
        }
    };
    let tags = serde_json::to_string(&of(audit)).map_err(Error::new)?;
    transaction.run(insert, &[upload, Value::Text(&tags)]).await.map(drop)
}

#[cfg(test)]
mod tests {
    use skillaudit_model::Power;

    use super::*;

    fn tags_of(contact: &str) -> Vec<String> {
        let mut audit = Audit::new("skill");
        audit.authority.contacts.push(Power { value: contact.to_owned(), places: Vec::new() });
        of(&audit).into_iter().collect()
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
    fn any_contact_gives_tags_that_both_databases_accept() {
        for tag in tags_of(&format!("{}\0.example", "a.".repeat(50_000))) {
            assert!(tag.len() < 300 && !tag.contains('\0'));
        }
    }
}
