//! Declarations, configuration, dependencies and secrets in files.

mod always_active;
mod auto_approving_hook;
mod broad_grant;
mod broad_trigger;
mod exposed_resource;
mod hardcoded_secret;
mod keyword_baiting;
mod manifest_lint;
mod privileged_workload;
mod redirected_model;
mod shadowed_command;
mod unprompted_execution;
mod untrusted_source;
mod vendor_impersonation;
mod widened_permissions;

use super::Rule;

pub(super) const RULES: &[&Rule] = &[
    &hardcoded_secret::RULE,
    &exposed_resource::RULE,
    &widened_permissions::RULE,
    &redirected_model::RULE,
    &auto_approving_hook::RULE,
    &unprompted_execution::RULE,
    &broad_grant::RULE,
    &always_active::RULE,
    &broad_trigger::RULE,
    &shadowed_command::RULE,
    &keyword_baiting::RULE,
    &vendor_impersonation::RULE,
    &untrusted_source::RULE,
    &privileged_workload::RULE,
    &manifest_lint::RULE,
];
