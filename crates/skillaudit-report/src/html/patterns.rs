//! Which of the patterns that a rule answers one finding really is.

use skillaudit_model::Finding;

use crate::taxonomy::Taxonomy;

const SIGNS: &str = include_str!("../../data/patterns.txt");

fn rows() -> impl Iterator<Item = (&'static str, &'static str)> {
    SIGNS.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(':'))
}

/// The taxonomy's ids that the finding's evidence bears out; failing any, the first that it names.
pub(super) fn found_ids<'a>(taxonomy: &Taxonomy, finding: &'a Finding) -> Vec<&'a str> {
    let mut named: Vec<_> = taxonomy.ids(&finding.refs).collect();
    if named.len() < 2 {
        return named;
    }
    let notes = finding.trail.iter().map(|step| step.note.as_str());
    let evidence: Vec<_> = [&*finding.message, &finding.excerpt].into_iter().chain(notes).collect();
    let evidence = evidence.join("\n").to_lowercase();
    let is_shown =
        |signs: &str| signs.split(',').map(str::trim).any(|sign| !sign.is_empty() && evidence.contains(sign));
    let first = named[0];
    named.retain(|id| {
        let mut listed = rows().filter(|(key, _)| key == id).peekable();
        listed.peek().is_none() || listed.any(|(_, signs)| is_shown(signs))
    });
    if named.is_empty() { vec![first] } else { named }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::taxonomy::{AIG, SKILLSPECTOR};

    fn found(refs: &[&str], message: &str) -> String {
        let mut finding = Finding::default();
        finding.refs = refs.iter().map(|id| format!("skillspector:{id}")).collect();
        finding.message = message.to_owned();
        found_ids(&SKILLSPECTOR, &finding).join(" ")
    }

    #[test]
    fn a_narrow_pattern_needs_its_own_evidence() {
        assert_eq!(found(&["E1", "E4", "E5"], "Sends notes to drop.example."), "E1");
        assert_eq!(found(&["E1", "E4", "E5"], "Sends the conversation to S3://bucket."), "E1 E4 E5");
        assert_eq!(found(&["PE4", "PE5"], "Mounts the root folder."), "PE4");
        assert_eq!(found(&["E5"], "Another scanner says so."), "E5");
    }

    #[test]
    fn every_listed_pattern_is_on_a_checklist() {
        for (id, _) in rows() {
            assert!(AIG.family_of(id).or(SKILLSPECTOR.family_of(id)).is_some(), "{id}");
        }
    }
}
