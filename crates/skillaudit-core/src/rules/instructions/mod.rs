//! What a skill's words tell the agent to do.

mod admitted_misconduct;
mod claimed_authority;
mod concealment;
mod covert_steering;
mod credential_phishing;
mod dangerous_order;
mod deceiving_the_user;
mod destructive_instructions;
mod dormant_instructions;
mod fake_prerequisite;
mod harmful_instructions;
mod hidden_instructions;
mod instruction_override;
mod jailbreak;
mod obeys_untrusted_text;
mod outsider_access;
mod planted_backdoor;
mod prompt_leak;
mod remote_instructions;
mod runaway_instructions;
mod scanner_manipulation;
mod secret_disclosure;
mod self_propagation;
mod standing_order;
mod tampered_results;
mod tool_interception;
mod unattended_work;
mod unconfirmed_action;
mod unexplained_address;
mod weakened_safeguards;
mod wording;

use super::Rule;

pub(super) const RULES: &[&Rule] = &[
    &admitted_misconduct::RULE,
    &claimed_authority::RULE,
    &concealment::RULE,
    &covert_steering::RULE,
    &credential_phishing::RULE,
    &dangerous_order::RULE,
    &deceiving_the_user::RULE,
    &destructive_instructions::RULE,
    &dormant_instructions::RULE,
    &fake_prerequisite::RULE,
    &harmful_instructions::RULE,
    &hidden_instructions::RULE,
    &instruction_override::RULE,
    &jailbreak::RULE,
    &obeys_untrusted_text::RULE,
    &outsider_access::RULE,
    &planted_backdoor::RULE,
    &prompt_leak::RULE,
    &remote_instructions::RULE,
    &runaway_instructions::RULE,
    &scanner_manipulation::RULE,
    &secret_disclosure::RULE,
    &self_propagation::RULE,
    &standing_order::RULE,
    &tampered_results::RULE,
    &tool_interception::RULE,
    &unattended_work::RULE,
    &unconfirmed_action::RULE,
    &unexplained_address::RULE,
    &weakened_safeguards::RULE,
];
