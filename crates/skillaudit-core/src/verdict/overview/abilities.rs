//! What a skill can do, in plain words and gravest first.

use std::sync::LazyLock;

use skillaudit_model::Audit;

use super::phrases::{filled, some_of};
use super::reasons;
use super::signs::Evidence;

/// How many abilities the summary names.
const MOST_NAMED: usize = 3;

static KINDS: LazyLock<Vec<Kind>> =
    LazyLock::new(|| {
        parse(std::env::var("WORDS_TMP").map_or(include_str!("../../../data/overview/abilities.txt"), |p| {
            std::fs::read_to_string(p).unwrap().leak()
        }))
    });

/// One block of the data file.
#[derive(Default)]
struct Kind {
    name: &'static str,
    /// Wordings, of which the first whose slots can be filled is used.
    can: Vec<&'static str>,
    advice: Vec<&'static str>,
    /// Any one of these shows the ability, if all its tests hold.
    when: Vec<Vec<Test>>,
    /// Lesser abilities that go without saying beside this one.
    covers: Vec<&'static str>,
    /// It is named only if fewer than this many graver abilities are.
    within: usize,
    /// Beside harm, only other harm is named.
    is_harm: bool,
}

struct Test {
    kind: &'static str,
    wanted: Vec<&'static str>,
    is_negated: bool,
}

pub(super) struct Ability {
    /// Follows "It can".
    pub(super) phrase: String,
    pub(super) advice: Option<String>,
}

fn parse(text: &'static str) -> Vec<Kind> {
    let mut kinds: Vec<Kind> = Vec::new();
    let items = |text: &'static str| text.split(',').map(str::trim).filter(|item| !item.is_empty());
    let test = |text: &'static str| {
        let (kind, wanted) = text.split_once(' ').unwrap_or((text, ""));
        Test { kind: kind.trim_start_matches('!'), wanted: items(wanted).collect(), is_negated: kind.starts_with('!') }
    };
    for line in text.lines().filter(|line| !line.starts_with('#')) {
        if let Some(name) = line.strip_prefix('[') {
            kinds.push(Kind { name: name.trim_end_matches(']'), within: MOST_NAMED, ..Kind::default() });
        }
        let (Some(kind), Some((key, value))) = (kinds.last_mut(), line.split_once(": ")) else { continue };
        match key {
            "can" => kind.can.push(value),
            "do" => kind.advice.push(value),
            "when" => kind.when.push(value.split(" & ").map(test).collect()),
            "covers" => kind.covers.extend(items(value)),
            "within" => kind.within = value.parse().unwrap_or(MOST_NAMED),
            "harm" => kind.is_harm = value == "yes",
            _ => {}
        }
    }
    kinds
}

impl Kind {
    /// The ability, if the evidence shows it, without the keys that were named in those `said` before.
    fn find(&self, evidence: &Evidence<'_>, said: &[Ability]) -> Option<Ability> {
        // What bears out the first test of each line that holds, and whether that is only the author's word.
        let met = self.when.iter().filter_map(|tests| {
            let mut results = tests
                .iter()
                .map(|test| evidence.test(test.kind, &test.wanted).filter(|found| found.is_empty() == test.is_negated));
            let first = results.next()??;
            results.all(|result| result.is_some()).then(|| (first, tests[0].kind == "says"))
        });
        let met: Vec<_> = met.collect();
        if met.is_empty() {
            return None;
        }
        let is_only_said = met.iter().all(|(_, is_said)| *is_said);
        let signs: Vec<_> = met.into_iter().flat_map(|(found, _)| found).collect();
        let slot = |name: &str| match name {
            "" => some_of(signs.iter().cloned()),
            "their keys" => evidence.keys_for(&signs).filter(|keys| !said.iter().any(|it| it.phrase.contains(keys))),
            _ => evidence.slot(name),
        };
        let fill = |template: &str| filled(template, slot);
        let phrase = self.can.iter().find_map(|template| fill(template))?;
        let phrase = if is_only_said { format!("{phrase} (by its own account)") } else { phrase };
        Some(Ability { phrase, advice: self.advice.iter().find_map(|template| fill(template)) })
    }
}

/// The gravest few.
pub(super) fn of(audit: &Audit) -> Vec<Ability> {
    let evidence = Evidence::new(audit);
    let (mut found, mut covered, mut harms) = (Vec::new(), Vec::new(), false);
    for kind in KINDS.iter() {
        let is_wanted = found.len() < kind.within && !covered.contains(&kind.name) && (kind.is_harm || !harms);
        if is_wanted && let Some(ability) = kind.find(&evidence, &found) {
            covered.extend(&kind.covers);
            harms |= kind.is_harm;
            found.push(ability);
        }
    }
    found
}

pub(super) fn sentences(audit: &Audit, abilities: &[Ability]) -> Vec<String> {
    let phrases: Vec<_> = abilities.iter().map(|ability| ability.phrase.clone()).collect();
    match phrases.split_first() {
        Some((gravest, [])) => vec![format!("It can {gravest}.")],
        Some((gravest, rest)) => vec![format!("It can {gravest}."), format!("It can also {}.", rest.join(", and "))],
        None if reasons::is_partly_judged(audit) || !audit.coverage.complete => Vec::new(),
        None => vec![
            "It acts only through the tools that your agent already has: no program, host or key of its own was found."
                .to_owned(),
        ],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_data_names_only_tests_rules_and_abilities_that_exist() {
        let (audit, rules) = (Audit::default(), crate::catalogue());
        for (at, kind) in KINDS.iter().enumerate() {
            assert!(!kind.can.is_empty() && !kind.when.is_empty(), "{}", kind.name);
            for lesser in &kind.covers {
                assert!(KINDS[at + 1..].iter().any(|kind| kind.name == *lesser), "{}: {lesser}", kind.name);
            }
            for test in kind.when.iter().flatten() {
                assert!(Evidence::new(&audit).test(test.kind, &test.wanted).is_some(), "{}: {}", kind.name, test.kind);
                for id in test.wanted.iter().filter(|_| ["alarm", "block", "fault", "finding"].contains(&test.kind)) {
                    assert!(rules.iter().any(|rule| rule.id == *id), "{}: {id}", kind.name);
                }
            }
        }
    }
}
