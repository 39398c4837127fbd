use serde::Serialize;

use crate::{Category, Severity};

/// A rule's page in the manual.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct RuleInfo {
    pub id: &'static str,
    pub title: &'static str,
    pub category: Category,
    /// The gravest severity that the rule gives.
    pub severity: Severity,
    pub finds: &'static str,
    pub impact: &'static str,
    pub remediation: &'static [&'static str],
    pub refs: &'static [&'static str],
    /// A file name and text that the rule reports.
    pub example: Option<(&'static str, &'static str)>,
    /// A file name and text that does the like without being reported.
    pub fixed: Option<(&'static str, &'static str)>,
}
