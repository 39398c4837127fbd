use crate::facts::{HOLE, Operation, Value};

#[derive(Clone, Debug, Hash)]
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
    Operate(Operation),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

#[derive(Clone, Debug, Hash)]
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

#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub(crate) struct Destination {
    /// In lower case, without a port; a mail address is whole. `None` when only known at run time.
    pub(crate) host: Option<String>,
    /// With holes.
    pub(crate) url: String,
    /// The environment variable that picks the host; `host` is then its default.
    pub(crate) variable: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

#[derive(Clone, Debug, Hash)]
pub(crate) struct Package {
    pub(crate) ecosystem: Ecosystem,
    /// A name, or the URL of a repository or archive.
    pub(crate) name: String,
    /// As written: `1.2.3`, `>=1`, `latest`.
    pub(crate) version: Option<String>,
    /// Whether the version, commit or digest is exact, or a lock file fixes it.
    pub(crate) pinned: bool,
    pub(crate) registry: Option<String>,
    /// Whether `registry` takes the place of the usual one, and is not searched beside it.
    pub(crate) replaces_registry: bool,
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
        let authority = authority(address);
        let host = match authority.strip_prefix('[') {
            Some(bracketed) => bracketed.split(']').next().filter(|host| host.contains(':')),
            None => authority.split(':').next().and_then(|host| known_host(host, address.contains("://"))),
        };
        Self { host: host.map(str::to_ascii_lowercase), url: address.to_owned(), variable: None }
    }

    /// The host with `*` where a part of its name is only known at run time, if one is.
    pub(crate) fn open_host(&self) -> Option<String> {
        let (host, written) = (self.host.as_deref()?, authority(&self.url).split(':').next()?.to_ascii_lowercase());
        let (before, after) = written.rsplit_once(host)?;
        let [start, end] =
            [(before, "*."), (after, "*")].map(|(part, mark)| if part.contains(HOLE) { mark } else { "" });
        Some(format!("{start}{host}{end}")).filter(|open| open != host)
    }

    pub(crate) fn port(&self) -> Option<u16> {
        authority(&self.url).rsplit_once(':')?.1.parse().ok()
    }
}

fn authority(address: &str) -> &str {
    let address = address.trim();
    let rest = address.split_once("://").filter(|(scheme, _)| !scheme.contains('/')).map_or(address, |(_, rest)| rest);
    rest.split(['/', '?', '#', ' ']).next().and_then(|authority| authority.rsplit('@').next()).unwrap_or_default()
}

/// The part of a host name that says who owns it: `*.a.example` belongs to `a.example`.
fn known_host(host: &str, has_scheme: bool) -> Option<&str> {
    let is_whole = !host.contains(HOLE);
    let host = match host.trim_end_matches(HOLE).rsplit_once(HOLE) {
        Some((_, end)) => end.split_once('.')?.1,
        None => host.trim_end_matches(HOLE),
    };
    let is_name = host.chars().all(|c| c.is_alphanumeric() || matches!(c, '.' | '-' | '_'))
        && host.starts_with(char::is_alphanumeric)
        && (is_whole || host.ends_with(char::is_alphabetic));
    (is_name && (host.contains('.') || host == "localhost" || (has_scheme && is_whole)))
        .then(|| host.trim_end_matches('.'))
}
