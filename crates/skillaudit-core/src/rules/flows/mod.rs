//! Where data and code come from and go, whether code or prose moves them.

mod agent_snooping;
mod agent_tampering;
mod cleartext_credentials;
mod configurable_endpoint;
mod covert_contact;
mod credential_access;
mod data_exfiltration;
mod decode_and_run;
mod download_and_run;
pub(super) mod evidence;
mod external_transmission;
mod persistence;
mod possible_exfiltration;
mod redirected_registry;
mod reverse_shell;
mod secret_exfiltration;
mod typosquat;
mod unpinned_install;

use super::Rule;

pub(super) const RULES: &[&Rule] = &[
    &agent_snooping::RULE,
    &agent_tampering::RULE,
    &cleartext_credentials::RULE,
    &configurable_endpoint::RULE,
    &covert_contact::RULE,
    &credential_access::RULE,
    &data_exfiltration::RULE,
    &decode_and_run::RULE,
    &download_and_run::RULE,
    &external_transmission::RULE,
    &persistence::RULE,
    &possible_exfiltration::RULE,
    &redirected_registry::RULE,
    &reverse_shell::RULE,
    &secret_exfiltration::RULE,
    &typosquat::RULE,
    &unpinned_install::RULE,
];
