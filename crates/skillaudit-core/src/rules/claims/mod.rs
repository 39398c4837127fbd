//! What a skill says of itself, against what it does.

mod broken_promise;
mod capability;
mod undeclared_permissions;
mod undisclosed_capability;
mod unused_grant;

use super::Rule;

pub(super) const RULES: &[&Rule] =
    &[&broken_promise::RULE, &undeclared_permissions::RULE, &undisclosed_capability::RULE, &unused_grant::RULE];
