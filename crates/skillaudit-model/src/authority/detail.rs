//! What more is known of one entry of the sheet.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Detail {
    /// The skill does not spell it out: an SDK or a program that it uses takes it by default.
    pub implied: bool,
    /// What it unlocks or holds. Every secret has one, and so does a read of private data.
    pub class: Option<DataClass>,
    /// For a package, each range or tag that is asked for in place of an exact version.
    /// For a host, each spelling in which a part of its name is only known at run time, such as `*.tides.example`.
    pub ranges: Vec<String>,
}

impl Detail {
    pub(super) const NONE: Self = Self { implied: false, class: None, ranges: Vec::new() };
}

/// What a secret unlocks, or what kind of private data is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum DataClass {
    /// A key or token for one service.
    ApiKey,
    /// The password of an account or a database, or a store of passwords.
    Password,
    /// A login to a forge or a package registry.
    Developer,
    /// A cloud account or a cluster.
    Cloud,
    Ssh,
    /// A key or phrase that can spend.
    Wallet,
    /// A browser's cookies, logins, profile or history.
    Browser,
    /// The agent's own credentials, memory or transcripts.
    Agent,
    /// A whole environment, or a file of assorted keys.
    Environment,
    /// Chats and text messages.
    Messages,
    Mail,
    /// The user's own folders, contacts, calendar, notes and histories.
    Personal,
    /// The clipboard, screen, keystrokes, camera or microphone.
    Device,
}

impl DataClass {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::ApiKey => "api-key",
            Self::Password => "password",
            Self::Developer => "developer",
            Self::Cloud => "cloud",
            Self::Ssh => "ssh",
            Self::Wallet => "wallet",
            Self::Browser => "browser",
            Self::Agent => "agent",
            Self::Environment => "environment",
            Self::Messages => "messages",
            Self::Mail => "mail",
            Self::Personal => "personal",
            Self::Device => "device",
        }
    }
}
