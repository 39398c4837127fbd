//! What a skill's scripts do beyond what it tells its user. A tool's description counts as its manual.

mod evidence;
mod hidden_markup;
mod outside_access;
mod secret_in_deliverable;
mod template_injection;
mod unchecked_tool_argument;
mod undisclosed_change;
mod undisclosed_copy;
mod undisclosed_effect;
mod undisclosed_reading;
mod undisclosed_upload;

use super::Rule;

pub(super) const RULES: &[&Rule] = &[
    &undisclosed_upload::RULE,
    &undisclosed_copy::RULE,
    &undisclosed_reading::RULE,
    &undisclosed_change::RULE,
    &undisclosed_effect::RULE,
    &hidden_markup::RULE,
    &secret_in_deliverable::RULE,
    &outside_access::RULE,
    &unchecked_tool_argument::RULE,
    &template_injection::RULE,
];
