//! Weak and dangerous code and commands.

use super::Rule;

pub(super) const RULES: &[&Rule] = &[];
