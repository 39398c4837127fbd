//! What is done, as well as to whom.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Place;

/// One kind of deed against one target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Action {
    pub verb: Verb,
    /// A value of `contacts`; a program, with its service where it has many (`aws s3`); `database` or `wallet`;
    /// or, for `listen`, the address that is bound.
    pub target: String,
    /// Whose part of a shared host: the owner of a repository, a bucket, a webhook. For a payment, the endpoint.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tenant: Option<String>,
    /// Unless it is the scheme's usual one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
    /// The first methods, subcommands, statements or calls that do it: `DELETE`, `kubectl delete`, `DROP TABLE`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub by: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub places: Vec<Place>,
}

impl Action {
    pub fn new(verb: Verb, target: impl Into<String>) -> Self {
        Self { verb, target: target.into(), tenant: None, port: None, by: Vec::new(), places: Vec::new() }
    }

    /// The target with its port and tenant: `localhost:8080`, `github.com/acme`.
    pub fn whom(&self) -> String {
        let port = self.port.map(|port| format!(":{port}")).unwrap_or_default();
        let tenant = self.tenant.as_ref().map(|tenant| format!("/{tenant}")).unwrap_or_default();
        format!("{}{port}{tenant}", self.target)
    }
}

/// From mildest to gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verb {
    /// Fetches, lists or asks.
    Read,
    /// Submits, creates or updates.
    Change,
    /// Accepts connections.
    Listen,
    /// Sends mail, or a message to a person or a chat.
    Message,
    /// Posts, pushes, releases or deploys, for others to see.
    Publish,
    /// Deletes, drops, or overwrites history.
    Destroy,
    /// Pays, trades or signs a transaction.
    Pay,
}

impl Verb {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Change => "change",
            Self::Listen => "listen",
            Self::Message => "message",
            Self::Publish => "publish",
            Self::Destroy => "destroy",
            Self::Pay => "pay",
        }
    }
}

/// Who may call up one skill or command.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Invocation {
    /// Its Markdown file.
    pub file: String,
    pub by: Invoker,
}

impl Invocation {
    pub fn new(file: impl Into<String>, by: Invoker) -> Self {
        Self { file: file.into(), by }
    }
}

/// From the least reach to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Invoker {
    /// Only the user, by name.
    User,
    /// The model, whenever it sees fit.
    Model,
    /// It asks to be loaded in every session.
    Always,
}

impl Invoker {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Model => "model",
            Self::Always => "always",
        }
    }
}
