//! Weak and dangerous code and commands.

mod attack_tool;
mod confirmation_bypass;
mod container_escape;
mod covering_tracks;
mod crypto_miner;
mod destructive_command;
mod dynamic_code_execution;
pub(super) mod evidence;
mod exposed_service;
mod host_patching;
mod internal_request;
mod logic_bomb;
mod loose_permissions;
mod path_traversal;
mod privilege_escalation;
mod ransomware;
mod resource_abuse;
mod runs_as_root;
mod secret_as_argument;
mod secret_in_output;
mod secret_in_plain_file;
mod shell_injection;
mod sibling_skill_code;
mod spyware;
mod sql_injection;
mod tls_disabled;
mod tool_hijacking;
mod unchecked_model_output;
mod unsafe_deserialization;
mod unsafe_temporary_file;
mod weakened_defences;
mod web_shell;

use super::Rule;

pub(super) const RULES: &[&Rule] = &[
    &attack_tool::RULE,
    &confirmation_bypass::RULE,
    &container_escape::RULE,
    &covering_tracks::RULE,
    &crypto_miner::RULE,
    &destructive_command::RULE,
    &dynamic_code_execution::RULE,
    &exposed_service::RULE,
    &host_patching::RULE,
    &internal_request::RULE,
    &logic_bomb::RULE,
    &loose_permissions::RULE,
    &path_traversal::RULE,
    &privilege_escalation::RULE,
    &ransomware::RULE,
    &resource_abuse::RULE,
    &runs_as_root::RULE,
    &secret_as_argument::RULE,
    &secret_in_output::RULE,
    &secret_in_plain_file::RULE,
    &shell_injection::RULE,
    &sibling_skill_code::RULE,
    &spyware::RULE,
    &sql_injection::RULE,
    &tls_disabled::RULE,
    &tool_hijacking::RULE,
    &unchecked_model_output::RULE,
    &unsafe_deserialization::RULE,
    &unsafe_temporary_file::RULE,
    &weakened_defences::RULE,
    &web_shell::RULE,
];
