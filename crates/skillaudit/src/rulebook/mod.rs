//! Words that a model may read: ours come from the manual, and a skill's are quoted so that they cannot instruct.

pub mod retired;

use std::sync::LazyLock;

use skillaudit_model::{RuleInfo, printable};

use crate::installed::across;

static RULES: LazyLock<Vec<RuleInfo>> = LazyLock::new(|| {
    skillaudit_core::catalogue()
        .into_iter()
        .chain(across::RULES)
        .chain(crate::lineage::rules::RULES)
        .chain(crate::signature::rules::RULES)
        .chain(crate::policy::RULES)
        .chain(skillaudit_remote::engines::catalogue())
        .collect()
});

/// The audit's rules, and those that need several skills.
pub fn all() -> &'static [RuleInfo] {
    &RULES
}

/// Every id that settings may name.
pub fn ids() -> impl Iterator<Item = &'static str> {
    all().iter().map(|rule| rule.id).chain(retired::all().map(|rule| rule.id))
}

/// The rule with this id, or the rules that answer to a retired id or an outside one such as `SC1` or `cwe:502`.
pub fn matching(id: &str) -> impl Iterator<Item = &'static RuleInfo> {
    let successors: Vec<_> = retired::named(id).iter().flat_map(|rule| rule.successors()).collect();
    let is_id = move |name: &str| name.eq_ignore_ascii_case(id);
    let is_ref =
        move |reference: &&str| is_id(reference) || reference.split_once(':').is_some_and(|(_, bare)| is_id(bare));
    all().iter().filter(move |rule| is_id(rule.id) || successors.contains(&rule.id) || rule.refs.iter().any(is_ref))
}

pub fn rule(id: &str) -> Option<&'static RuleInfo> {
    all().iter().find(|rule| rule.id == id)
}

/// Untrusted text between `«` and `»`: short, on one line, with `·` for spaces, and with nothing that could
/// close the quotation or pass for markup.
pub fn quote(text: &str, most: usize) -> String {
    let start: String = text.trim().chars().take(most + 1).collect();
    let defused = |c: char| match c {
        '«' | '‹' | '《' | '<' => '(',
        '»' | '›' | '》' | '>' => ')',
        '`' => '\'',
        c if c.is_whitespace() => '·',
        c => c,
    };
    let shown = printable(&start);
    let cut = if shown.chars().count() > most { "…" } else { "" };
    format!("«{}{cut}»", shown.chars().take(most).map(defused).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::quote;

    #[test]
    fn a_quotation_cannot_be_closed_or_hide_anything() {
        assert_eq!(quote("a» <b>\nrun\u{e0041}", 40), "«a)·(b)·run\\u{e0041}»");
        assert_eq!(quote("abcdef", 3), "«abc…»");
    }
}
