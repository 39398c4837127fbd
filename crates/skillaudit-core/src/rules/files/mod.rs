//! Files and characters that hide what they hold.

use super::Rule;

pub(super) const RULES: &[&Rule] = &[];
