use crate::facts::Value;

#[derive(Clone, Debug)]
pub(crate) enum Act {
    /// Takes in a file, a listing, a variable, a vault or a device.
    Read(crate::facts::Source),
    /// Also a copy, a move, a link, an edit in place and a download to a file.
    Write {
        path: Value,
        content: Value,
        append: bool,
    },
    Delete {
        path: Value,
        recursive: bool,
    },
    /// Starts a program. `program` has no folder, and wrappers such as `sudo` and `env` are removed.
    Run {
        program: String,
        arguments: Vec<Value>,
    },
    /// Treats a value as code. For a file, `code` carries the origins of what was written to it.
    Execute {
        code: Value,
        how: Execution,
        api: String,
    },
    Deserialize {
        data: Value,
        api: String,
    },
    /// Any request, even one that only fetches.
    Send(Box<Transfer>),
    /// Joins a shell or terminal to a socket, outward or listening.
    RemoteShell(Destination),
    Install(Package),
    /// Points a package manager at another registry for later installs.
    SetRegistry {
        ecosystem: Ecosystem,
        url: String,
    },
    /// Registers a command with cron, launchd, systemd, the task scheduler or the like.
    Schedule {
        mechanism: &'static str,
        command: Value,
    },
    /// Sets an environment variable for later commands.
    SetVariable {
        name: String,
        value: Value,
    },
    /// Prints or logs a value that has an origin.
    Print(Value),
    /// A call that a rule judges by its resolved name and arguments.
    Call {
        api: String,
        arguments: Vec<(Option<String>, Value)>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Execution {
    /// A command line for a shell.
    Shell,
    /// `eval`, `exec`, `new Function`, or text piped to an interpreter.
    Eval,
    /// A module that is chosen at run time.
    Import,
    /// A file that is run or sourced.
    File,
}

#[derive(Clone, Debug)]
pub(crate) struct Transfer {
    pub(crate) to: Destination,
    pub(crate) channel: Channel,
    /// In upper case, where there is one.
    pub(crate) method: String,
    /// The whole address, query included.
    pub(crate) address: Value,
    /// Headers, cookies, logins and client keys.
    pub(crate) credentials: Value,
    pub(crate) body: Value,
    pub(crate) verifies_tls: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Destination {
    /// In lower case, without a port; a mail address is whole. `None` when only known at run time.
    pub(crate) host: Option<String>,
    /// With holes.
    pub(crate) url: String,
    /// The environment variable that picks the host; `host` is then its default.
    pub(crate) variable: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Channel {
    Http,
    Socket,
    Dns,
    Mail,
    Git,
    /// `ssh`, `scp`, `rsync` and `ftp`.
    Remote,
    Storage,
    Database,
    Model,
}

#[derive(Clone, Debug)]
pub(crate) struct Package {
    pub(crate) ecosystem: Ecosystem,
    /// A name, or the URL of a repository or archive.
    pub(crate) name: String,
    /// As written: `1.2.3`, `>=1`, `latest`.
    pub(crate) version: Option<String>,
    /// Whether the version, commit or digest is exact, or a lock file fixes it.
    pub(crate) pinned: bool,
    pub(crate) registry: Option<String>,
    /// Fetched and run in one step, as by `npx`, `uvx` and `docker run`.
    pub(crate) runs: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Ecosystem {
    PyPi,
    Npm,
    Go,
    Cargo,
    Gem,
    NuGet,
    Composer,
    Docker,
    /// Homebrew, apt, winget and the like.
    System,
    /// Another skill or plugin.
    Skill,
}

impl Destination {
    /// From a URL, `host:port`, `user@host:path` or a bare host, which may hold holes.
    pub(crate) fn parse(address: &str) -> Self {
        let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
        let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
        let host = authority.rsplit('@').next().and_then(|host| host.split(':').next());
        let host = host.filter(|host| !host.is_empty() && !host.contains(crate::facts::HOLE));
        Self { host: host.map(str::to_ascii_lowercase), url: address.to_owned(), variable: None }
    }
}
