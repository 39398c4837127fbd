//! The things in a skill by which others can be found.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use skillaudit_model::{Outcome, Place, printable};

use crate::links;

/// No address is longer, and databases cannot index very long values.
const LONGEST_LABEL: usize = 240;
const STOCK_WORDS: [&str; 12] =
    ["", "you", "a", "x", "example", "test", "company", "acme", "domain", "email", "user", "noreply"];
const STOCK_RUNS: [&str; 5] = ["123456", "654321", "abc123", "abcdef", "xxxx"];

/// Ordered from the most telling to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "IndicatorKind")]
pub enum Kind {
    /// An encoded command, a native program or an archive.
    Payload,
    Link,
    Wallet,
    Chat,
    Mailbox,
    /// A credential that the skill ships.
    Key,
    Host,
    Package,
    /// A line of its instructions.
    Passage,
}

impl Kind {
    const ALL: [Self; 9] = [
        Self::Payload,
        Self::Link,
        Self::Wallet,
        Self::Chat,
        Self::Mailbox,
        Self::Key,
        Self::Host,
        Self::Package,
        Self::Passage,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Payload => "payload",
            Self::Link => "link",
            Self::Wallet => "wallet",
            Self::Chat => "chat",
            Self::Mailbox => "mailbox",
            Self::Key => "key",
            Self::Host => "host",
            Self::Package => "package",
            Self::Passage => "passage",
        }
    }
}

/// An indicator's name, such as `link:files.example/setup.zip`. Keys, payloads and passages go by a hash.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Label {
    pub kind: Kind,
    pub name: String,
}

impl Label {
    pub(crate) fn new(kind: Kind, name: &str) -> Self {
        Self { kind, name: printable(name.trim()).to_lowercase().chars().take(LONGEST_LABEL).collect() }
    }

    pub(crate) fn hashed(kind: Kind, content: &[u8]) -> Self {
        Self { kind, name: hex::encode(&Sha256::digest(content)[..8]) }
    }

    /// Reads a label, or a pasted address, mailbox or wallet.
    pub fn parse(typed: &str) -> Option<Self> {
        let typed = typed.trim();
        let named = |kind: Kind| Some((kind, typed.strip_prefix(kind.as_str())?.strip_prefix(':')?));
        let label = match Kind::ALL.into_iter().find_map(named) {
            Some((Kind::Link | Kind::Host, address)) => Self::of_address(address),
            Some((kind, name)) => Self::new(kind, name),
            None if typed.contains('@') && !typed.contains('/') => Self::new(Kind::Mailbox, typed),
            None if typed.contains('.') => Self::of_address(typed),
            None if typed.len() >= 26 => Self::new(Kind::Wallet, typed),
            None => return None,
        };
        (!label.name.is_empty()).then_some(label)
    }

    fn of_address(address: &str) -> Self {
        match links::parts(address) {
            (host, "") => Self::new(Kind::Host, host),
            (host, path) => Self::new(Kind::Link, &format!("{host}{path}")),
        }
    }

    /// Whether it looks made up for an example, as many strangers would make it up.
    pub(crate) fn is_stock(&self) -> bool {
        let name = &self.name;
        let is_stock_word = |word: &str| STOCK_WORDS.contains(&word.trim_start_matches("your"));
        let is_stock_mailbox =
            name.rsplit_once('.').is_some_and(|(name, _)| name.split(['@', '.', '-']).any(is_stock_word));
        (self.kind == Kind::Mailbox && is_stock_mailbox)
            || STOCK_RUNS.iter().any(|run| name.contains(run))
            || name.as_bytes().chunk_by(|a, b| a == b).any(|run| run.len() >= 6)
    }

    /// A number to store and look it up by.
    pub fn key(&self) -> i64 {
        key(self.kind.as_str(), &self.name)
    }
}

impl fmt::Display for Label {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.kind.as_str(), self.name)
    }
}

pub(crate) fn key(kind: &str, name: &str) -> i64 {
    let hash = Sha256::new().chain_update(kind).chain_update(":").chain_update(name).finalize();
    hash.iter().take(8).fold(0, |key, byte| (key << 8) | i64::from(*byte))
}

/// Who stands behind a host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Standing {
    /// A well-known service, this machine, a placeholder or an entry in a list.
    Familiar,
    /// A well-known host where anyone can have an account, so that only the path says whose an address is.
    Shared,
    /// A bare address, drop box, paste site, tunnel or shortener.
    Shady,
    Unknown,
}

/// What the engine knows of hosts.
pub trait Hosts {
    fn standing(&self, host: &str) -> Standing;
    /// The name that someone registered: `b.example` for `a.b.example`.
    fn domain<'h>(&self, host: &'h str) -> &'h str;
}

/// What a skill does with an indicator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Role {
    Mentioned,
    /// It is contacted, paid or installed.
    Used,
    /// It is, or leads to, something to be run.
    Download,
}

/// One indicator, as one skill holds it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Indicator {
    pub label: Label,
    /// What to show of one that goes by a hash. Secrets are masked.
    pub text: String,
    pub place: Place,
    /// A hash of the words of its line, or 0 if they are few.
    pub wording: u32,
    pub role: Role,
    pub standing: Standing,
    /// The outcome of the gravest finding at any of its places.
    pub flagged: Outcome,
}

impl Indicator {
    /// Whether it could tie skills into a campaign, which a well-known service cannot.
    pub fn could_be_planted(&self) -> bool {
        // A paste site or a tunnel service is anyone's. Only a path or a name beneath it is someone's own.
        let is_anyones = self.label.kind == Kind::Host && self.label.name.matches('.').count() < 2;
        self.standing == Standing::Unknown || (self.standing == Standing::Shady && !is_anyones)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_pasted_is_read_as_its_label() {
        let wallet = "0x52908400098527886E0F7030069857D2E4169EE7";
        for (typed, label) in [
            ("https://me:pw@Files.example:8443/Setup.zip?x=1#top", "link:files.example/setup.zip"),
            ("www.files.example/a/", "link:www.files.example/a"),
            (" http://files.example/ ", "host:files.example"),
            ("Desk@mail.example", "mailbox:desk@mail.example"),
            ("package:npm:tides", "package:npm:tides"),
            (wallet, &format!("wallet:{}", wallet.to_lowercase())),
        ] {
            assert_eq!(Label::parse(typed).unwrap().to_string(), label);
            assert_eq!(Label::parse(label), Label::parse(typed));
        }
        assert_eq!([Label::parse("tides"), Label::parse("key:")], [None, None]);
    }
}
