//! Faults that a reviewer finds in honest skills: nothing here is meant, and all of it can hurt.

mod careless;
mod fabricated_data;
mod fixed_recipient;
mod insecure_endpoint;
pub(super) mod manual;
mod source_injection;
mod unattended_publishing;
mod unchecked_payment;
mod unguarded_spending;
mod unlimited_approval;

pub(super) use careless::Careless;
pub(super) use unguarded_spending::has_funds;

use super::Rule;

pub(super) const RULES: &[&Rule] = &[
    &unchecked_payment::RULE,
    &unlimited_approval::RULE,
    &unguarded_spending::RULE,
    &unattended_publishing::RULE,
    &source_injection::RULE,
    &fixed_recipient::RULE,
    &insecure_endpoint::RULE,
    &fabricated_data::RULE,
];

const MONEY: &str = include_str!("../../../data/weaknesses/money.txt");
const CONDUCT: &str = include_str!("../../../data/weaknesses/conduct.txt");
