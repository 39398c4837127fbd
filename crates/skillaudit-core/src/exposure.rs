//! What the engine knows of a host or a path, for those who decide whether a sandbox may open it.

use skillaudit_model::DataClass;

use crate::knowledge::hosts::{self, HostKind};
use crate::knowledge::paths::{self, Holds, Role};
use crate::knowledge::{classes, clients};

/// Whether a stranger can have an account, a hook or a page there.
pub fn is_shared_host(host: &str) -> bool {
    matches!(hosts::kind(host), HostKind::Drop | HostKind::Shortener | HostKind::Forge | HostKind::Chat)
        || clients::has_tenants(host)
}

/// Whether it is this machine, or lies in a network that is not the internet.
pub fn is_local_host(host: &str) -> bool {
    hosts::kind(host) == HostKind::Local
}

/// Whether a path holds another program's credentials, or the user's private records.
pub fn is_private_path(path: &str) -> bool {
    paths::holds(path).is_some_and(|(kind, _)| kind != Holds::Keys)
}

/// Whether writing to a path has effects after the command has ended.
pub fn has_lasting_role(path: &str) -> bool {
    paths::role(path).is_some()
}

/// Whether a path lies among an agent's skills.
pub fn is_among_skills(path: &str) -> bool {
    paths::role(path) == Some(Role::Skills)
}

/// The class that a sheet would give a variable, if it is a secret.
pub fn class_of_variable(name: &str) -> Option<DataClass> {
    classes::holds_secret(name).then(|| classes::of_secret(name))
}

/// The class that a sheet would give a path, if it holds secrets or private data.
pub fn class_of_path(path: &str) -> Option<DataClass> {
    let holds_keys = paths::holds(path).is_some_and(|(kind, _)| kind >= Holds::Keys);
    if holds_keys { Some(classes::of_key_file(path)) } else { classes::of_private_path(path) }
}
