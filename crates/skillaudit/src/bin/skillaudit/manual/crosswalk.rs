use skillaudit::rulebook;
use skillaudit_model::RuleInfo;

/// `# prefix: title` opens a taxonomy, and each check is `id | name` or `id | name | remark`.
const CHECKS: &str = include_str!("checks.txt");

/// A check in another tool or list.
pub(crate) struct Check {
    pub(crate) taxonomy: &'static str,
    prefix: &'static str,
    pub(crate) id: &'static str,
    pub(crate) name: &'static str,
    /// Why no rule answers it, or what else does.
    pub(crate) remark: Option<&'static str>,
}

impl Check {
    /// As in a finding's `refs`.
    pub(crate) fn reference(&self) -> String {
        format!("{}:{}", self.prefix, self.id)
    }

    pub(crate) fn rules(&self) -> Vec<&'static RuleInfo> {
        rulebook::matching(&self.reference()).collect()
    }
}

pub(crate) fn checks() -> impl Iterator<Item = Check> {
    CHECKS.split("\n\n").flat_map(|section| {
        let (heading, rows) = section.split_once('\n').unwrap_or_default();
        let (prefix, taxonomy) = heading.trim_start_matches("# ").split_once(": ").unwrap_or_default();
        rows.lines().filter_map(move |row| {
            let mut cells = row.split(" | ");
            Some(Check { taxonomy, prefix, id: cells.next()?, name: cells.next()?, remark: cells.next() })
        })
    })
}

#[cfg(test)]
mod tests {
    use super::{checks, rulebook};

    #[test]
    fn every_outside_check_has_a_rule_or_a_reason() {
        let unanswered = checks().filter(|check| check.rules().is_empty() && check.remark.is_none());
        assert_eq!(unanswered.map(|check| check.reference()).collect::<Vec<_>>(), [""; 0]);
    }

    #[test]
    fn every_ref_names_a_known_check() {
        let known: Vec<_> = checks().map(|check| check.reference()).collect();
        let refs = rulebook::all().iter().flat_map(|rule| rule.refs.iter().copied());
        let unknown = refs.filter(|name| !name.starts_with("cwe:") && !known.iter().any(|check| check == name));
        assert_eq!(unknown.collect::<Vec<_>>(), [""; 0]);
    }
}
