//! What a skill can do, in plain words and gravest first.

use std::sync::LazyLock;

use skillaudit_model::Audit;

use super::phrases::{filled, joined, some_of};
use super::reasons;
use super::signs::Evidence;
use super::values::{by_domain, is_alike};

/// How many abilities the summary names.
const MOST_NAMED: usize = 4;
/// How many of the values behind an ability are kept from being named again.
const MOST_REMEMBERED: usize = 32;
const POWERLESS: &str =
    "It only instructs your agent, which acts with the tools that it already has: no command, host or key was found.";

static KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| parse(include_str!("../../../data/overview/abilities.txt")));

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
    /// It is only for what no graver ability has named.
    is_remainder: bool,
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
    /// Whether it rests only on the author's word.
    is_claim: bool,
    signs: Vec<String>,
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
            "remainder" => kind.is_remainder = value == "yes",
            _ => {}
        }
    }
    kinds
}

impl Kind {
    /// The ability, if the evidence shows it, without the keys that were named in those `said` before.
    fn find(&self, evidence: &Evidence<'_>, said: &[Ability]) -> Option<Ability> {
        let is_named =
            |sign: &String| !sign.is_empty() && said.iter().flat_map(|it| &it.signs).any(|it| is_alike(it, sign));
        let (mut signs, mut is_claim) = (Vec::new(), true);
        for tests in &self.when {
            let mut found = tests[0].bearing(evidence).unwrap_or_default();
            found.retain(|sign| !(self.is_remainder && is_named(sign)));
            if !found.is_empty() && tests[1..].iter().all(|test| test.bearing(evidence).is_some()) {
                is_claim &= matches!(tests[0].kind, "says" | "claims");
                signs.extend(found);
            }
        }
        if signs.is_empty() {
            return None;
        }
        let slot = |name: &str| match name {
            "" => some_of(by_domain(&signs)),
            "their keys" => evidence.keys_for(&signs).filter(|keys| !said.iter().any(|it| it.phrase.contains(keys))),
            _ => evidence.slot(name),
        };
        let fill = |template: &&str| filled(template, slot);
        let (phrase, advice) = (self.can.iter().find_map(fill)?, self.advice.iter().find_map(fill));
        Some(Ability { phrase, advice, is_claim, signs: signs.into_iter().take(MOST_REMEMBERED).collect() })
    }
}

impl Test {
    /// What bears it out, if it holds.
    fn bearing(&self, evidence: &Evidence<'_>) -> Option<Vec<String>> {
        evidence.test(self.kind, &self.wanted).filter(|found| found.is_empty() == self.is_negated)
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

/// The gravest alone, then the others that were seen, then those that are only claimed.
pub(super) fn sentences(audit: &Audit, abilities: &[Ability]) -> Vec<String> {
    let Some((gravest, rest)) = abilities.split_first() else {
        let is_whole = audit.coverage.complete && !reasons::is_partly_judged(audit);
        return Vec::from_iter(is_whole.then(|| POWERLESS.to_owned()));
    };
    let opening = |is_claim: bool| if is_claim { "Going by its manual, it can" } else { "It can" };
    let mut sentences = vec![format!("{} {}.", opening(gravest.is_claim), gravest.phrase)];
    for is_claim in [false, true] {
        let alike: Vec<_> = rest.iter().filter(|it| it.is_claim == is_claim).map(|it| it.phrase.clone()).collect();
        sentences.extend((!alike.is_empty()).then(|| format!("{} also {}.", opening(is_claim), joined(&alike))));
    }
    sentences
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
                for topic in test.wanted.iter().filter(|_| test.kind == "claims") {
                    assert!(super::super::claims::is_topic(topic), "{}: {topic}", kind.name);
                }
                for id in
                    test.wanted.iter().filter(|_| ["alarm", "block", "fault", "finding", "quoted"].contains(&test.kind))
                {
                    assert!(rules.iter().any(|rule| rule.id == *id), "{}: {id}", kind.name);
                }
            }
        }
    }
}
