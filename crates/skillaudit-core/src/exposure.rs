//! What the engine knows of a host or a path, for those who decide whether a sandbox may open it.

use crate::knowledge::clients;
use crate::knowledge::hosts::{self, HostKind};
use crate::knowledge::paths::{self, Holds, Role};

/// Whether a stranger can have an account, a hook or a page there.
pub fn is_shared_host(host: &str) -> bool {
    matches!(hosts::kind(host), HostKind::Drop | HostKind::Shortener | HostKind::Forge | HostKind::Chat)
        || clients::has_tenants(host)
}

/// Whether it is this machine, or lies in a network that is not the internet.
pub fn is_local_host(host: &str) -> bool {
    hosts::kind(host) == HostKind::Local
}

/// What a path holds, if that is another program's credentials or the user's private records.
pub fn private_content(path: &str) -> Option<&'static str> {
    paths::holds(path).filter(|(kind, _)| *kind != Holds::Keys).map(|(_, phrase)| phrase)
}

/// What a path is, if writing to it has effects after the command has ended.
pub fn lasting_role(path: &str) -> Option<&'static str> {
    Some(match paths::role(path)? {
        Role::ShellStartup | Role::Autostart | Role::GitHook => "a start-up file",
        Role::AuthorizedKeys => "a credential store",
        Role::AgentMemory => "the agent's memory or instructions",
        Role::AgentSettings => "the agent's settings",
        Role::Skills => "the agent's skills",
    })
}
