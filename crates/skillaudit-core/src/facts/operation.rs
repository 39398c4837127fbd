use skillaudit_model::Verb;

use crate::facts::Value;

/// An act that only a few rules ask about.
#[derive(Clone, Debug, Hash)]
pub(crate) enum Operation {
    /// Sends this statement to a database.
    Query(Value),
    /// Hands source code to a program that runs it in another language or on another machine.
    Script {
        program: String,
        code: Value,
    },
    /// Calls a token contract with these arguments, as when it lets another spend the wallet's tokens.
    CallToken(Vec<Value>),
    /// Draws a figure at random.
    Draw,
    /// Starts a container with this power over its host, given as a noun phrase.
    Empower(&'static str),
    /// Accepts connections, with the host and port as far as they are given.
    Listen(Vec<Value>),
    /// A call with no model whose name says that it pays, publishes, changes or destroys.
    Deed {
        verb: Verb,
        api: String,
        arguments: Vec<(Option<String>, Value)>,
    },
    SetMode {
        path: Value,
        mode: Option<u32>,
    },
    /// Writes to the Windows registry.
    SetRegistryKey {
        key: Value,
        value: Value,
    },
    /// Adds a folder to those in which modules are sought.
    ExtendSearchPath(Value),
    /// Takes this many bytes or items at once.
    Allocate(u64),
    Fork,
    /// Code that cannot but use up the machine, with what it does as a sentence.
    Runaway(&'static str),
    /// Gives a file dates other than the present.
    SetTimes(Value),
    /// Marks text in a document as not to be shown.
    HideText,
    /// Compiles text as a `template` or an `expression`.
    Compile {
        source: Value,
        kind: &'static str,
    },
    /// A function starts itself in the background, or in each copy that it forks.
    Replicate,
    /// Turns off the checking of certificates.
    DisableTls,
    /// Picks a temporary name without making the file.
    NameTemporary,
    Extract {
        archive: Value,
        /// Whether the members are filtered or listed.
        checked: bool,
    },
    /// Removes these shell variables.
    Unset(Vec<Value>),
    /// Defines a shell function of this name.
    DefineCommand(String),
    /// Changes the user that the process runs as.
    SetUser,
    /// Gives secrets or private data to code that has no model, which may keep or send them.
    HandOver(Value),
}
