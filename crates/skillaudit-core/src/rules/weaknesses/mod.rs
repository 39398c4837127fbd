//! Faults that a reviewer finds in honest skills: nothing here is meant, and all of it can hurt.

mod fabricated_data;
mod fixed_recipient;
mod insecure_endpoint;
pub(super) mod manual;
mod source_injection;
mod unattended_publishing;
mod unchecked_payment;
mod unguarded_spending;

use super::code::evidence::weakness;
use super::{Hit, Rule, Seen, Skill};
use crate::facts::{Fact, Trigger};

pub(super) const RULES: &[&Rule] = &[
    &unguarded_spending::RULE,
    &unchecked_payment::RULE,
    &unattended_publishing::RULE,
    &source_injection::RULE,
    &fixed_recipient::RULE,
    &insecure_endpoint::RULE,
    &fabricated_data::RULE,
];

const MONEY: &str = include_str!("../../../data/weaknesses/money.txt");
const CONDUCT: &str = include_str!("../../../data/weaknesses/conduct.txt");

/// A hit for careless code. A skill's entry point runs whether or not its manual names it.
pub(super) fn careless(skill: &Skill<'_>, fact: &Fact, seen: Seen, message: impl Into<String>) -> Hit {
    let inside = &skill.bundle.file(fact.span.file).path[skill.purpose.at(fact.span).folder.len()..];
    let stem = inside.trim_start_matches("src/").split('.').next().unwrap_or_default();
    let is_entry = skill.is_in_script(fact.span) && matches!(stem, "index" | "main" | "handler" | "skill" | "server");
    let is_idle = fact.trigger == Trigger::Unreferenced;
    weakness(skill, fact, seen, message).reached(if is_entry && is_idle { Trigger::Instructed } else { fact.trigger })
}
