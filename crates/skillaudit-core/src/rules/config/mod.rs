//! Declarations, configuration, dependencies and secrets in files.

use super::Rule;

pub(super) const RULES: &[&Rule] = &[];
