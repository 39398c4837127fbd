//! The rules' manual, for terminals and as Markdown, and the map from other tools' checks to the rules.

pub(crate) mod crosswalk;
pub(crate) mod markdown;
pub(crate) mod record;
pub(crate) mod terminal;

use skillaudit::rulebook;
use skillaudit_model::RuleInfo;

/// Every rule, by category and then by id.
pub(crate) fn by_category() -> Vec<&'static RuleInfo> {
    let mut rules: Vec<_> = rulebook::all().iter().collect();
    rules.sort_by_key(|rule| (rule.category, rule.id));
    rules
}

/// Where a rule runs, if not in every scan.
fn scope(rule: &RuleInfo) -> Option<&'static str> {
    if skillaudit::installed::across::RULES.iter().any(|other| other.id == rule.id) {
        Some("only in `skillaudit installed`")
    } else {
        skillaudit_remote::engines::catalogue()
            .iter()
            .any(|other| other.id == rule.id)
            .then_some("needs an outside engine")
    }
}
