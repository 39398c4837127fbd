//! What only shows when skills are seen together.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use skillaudit_model::{Category, Confidence, Finding, Place, RuleInfo, Severity, fingerprint};

use super::{Agent, Holds, Machine, Skill, frontmatter, name_of};
use crate::paths;

/// The share of their words that two descriptions must have in common, and the fewest words worth comparing.
const SIMILARITY: f64 = 0.8;
const FEWEST_WORDS: usize = 4;

const SHADOWED_NAME: RuleInfo = RuleInfo {
    id: "shadowed-name",
    title: "Shares its name with another installed skill",
    category: Category::Deception,
    severity: Severity::Low,
    finds: "Two skills with different contents that one agent loads under the same name. Only `installed` reports it.",
    impact: "The agent uses just one of them, and it may not be the one that you reviewed.",
    remediation: &["Remove or rename one of the two.", "Compare them with `skillaudit diff`."],
    refs: &[],
    example: None,
    fixed: None,
};

const SIMILAR_TRIGGER: RuleInfo = RuleInfo {
    id: "similar-trigger",
    title: "Answers the same requests as another installed skill",
    finds: "Two skills of one agent whose descriptions have nearly all their words in common. Only `installed` reports it.",
    impact: "The agent chooses skills by description, so either may be given the work and the data meant for the other.",
    remediation: &["Keep the one that you trust, or make the descriptions say how they differ."],
    refs: &["cisco:TRIGGER_OVERLAP_RISK", "cisco:TRIGGER_OVERLAP_WARNING"],
    ..SHADOWED_NAME
};

const WRITES_OTHER_SKILL: RuleInfo = RuleInfo {
    id: "writes-other-skill",
    title: "Changes the files of another installed skill",
    category: Category::Persistence,
    severity: Severity::Medium,
    finds: "A skill that writes or deletes inside another installed skill. Only `installed` reports it.",
    impact: "It can put its own instructions into a skill that you trust, where they outlive its removal.",
    remediation: &[
        "Have it write only to its own folder or the project.",
        "Check the other skill with `skillaudit verify`.",
    ],
    ..SHADOWED_NAME
};

pub const RULES: [RuleInfo; 3] = [SHADOWED_NAME, SIMILAR_TRIGGER, WRITES_OTHER_SKILL];

/// Adds the findings that need more than one skill, and brings the outcomes up to date.
pub fn judge(machine: &Machine, skills: &mut [Skill]) {
    let found = [shadowed_names(machine, skills), similar_triggers(skills), writes_into_others(machine, skills)];
    for (index, finding) in found.into_iter().flatten() {
        let audit = &mut skills[index].audit;
        let at = audit
            .findings
            .partition_point(|graver| (graver.outcome(), graver.severity) >= (finding.outcome(), finding.severity));
        audit.findings.insert(at, finding);
        skillaudit_core::conclude(audit);
    }
}

fn comparable(skills: &[Skill]) -> impl Iterator<Item = (usize, &Skill)> {
    skills.iter().enumerate().filter(|(_, skill)| skill.audit.error.is_none() && !skill.is_configuration)
}

fn shadowed_names(machine: &Machine, skills: &[Skill]) -> Vec<(usize, Finding)> {
    let mut bearers: BTreeMap<(String, Agent), Vec<usize>> = BTreeMap::new();
    for (index, skill) in comparable(skills) {
        for place in skill.installations.iter().filter(|place| !matches!(place.holds, Holds::Plugins | Holds::Packages))
        {
            // Claude Code goes by the folder or the file; the others by the declared name.
            let name = if place.agent == Agent::CLAUDE { name_of(&place.path) } else { skill.audit.name.clone() };
            bearers
                .entry((name.to_lowercase().trim_end_matches(".md").to_owned(), place.agent))
                .or_default()
                .push(index);
        }
    }
    let mut found = BTreeMap::new();
    for ((name, agent), group) in &bearers {
        for &index in group {
            let skill = &skills[index];
            let differs = |other: &&usize| {
                **other != index && (skill.audit.digest.is_none() || skills[**other].audit.digest != skill.audit.digest)
            };
            if let Some(&other) = group.iter().find(differs) {
                let path = paths::shorten(Path::new(&skills[other].audit.path), &machine.project);
                let message = format!("A different skill at `{path}` is also called `{name}` in {}.", agent.as_str());
                found.entry(index).or_insert_with(|| in_header(&SHADOWED_NAME, skill, "name", name, message));
            }
        }
    }
    found.into_iter().collect()
}

fn similar_triggers(skills: &[Skill]) -> Vec<(usize, Finding)> {
    let mut vocabulary = HashMap::new();
    let mut described: Vec<(usize, Vec<usize>, Vec<Agent>)> = comparable(skills)
        .filter_map(|(index, skill)| {
            Some((index, words(skill.audit.description.as_ref()?, &mut vocabulary), skill.agents()))
        })
        .filter(|(_, words, _)| words.len() >= FEWEST_WORDS)
        .collect();
    described.sort_by_key(|(_, words, _)| words.len());
    let mut twins = BTreeMap::new();
    for (position, (a, a_words, a_agents)) in described.iter().enumerate() {
        // Only a description of about the same length can be alike enough.
        let near = described[position + 1..]
            .iter()
            .take_while(|(_, words, _)| a_words.len() as f64 >= SIMILARITY * words.len() as f64);
        for (b, b_words, b_agents) in near {
            let rivals =
                skills[*a].audit.name != skills[*b].audit.name && a_agents.iter().any(|agent| b_agents.contains(agent));
            if rivals && similarity(a_words, b_words) >= SIMILARITY {
                twins.entry(*a).or_insert(*b);
                twins.entry(*b).or_insert(*a);
            }
        }
    }
    let report = |(index, twin): (usize, usize)| {
        let name = &skills[twin].audit.name;
        let message = format!("Its description is nearly the same as that of `{name}`.");
        (index, in_header(&SIMILAR_TRIGGER, &skills[index], "description", name, message))
    };
    twins.into_iter().map(report).collect()
}

/// A text's distinct words as sorted numbers. Scripts without spaces count by pairs of characters.
fn words(text: &str, vocabulary: &mut HashMap<String, usize>) -> Vec<usize> {
    let mut numbers = Vec::new();
    for word in text.to_lowercase().split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        let letters: Vec<char> = word.chars().collect();
        let is_unspaced = letters.iter().any(|c| matches!(c, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{9fff}'));
        for piece in letters.windows(if is_unspaced { letters.len().min(2) } else { letters.len() }) {
            let next = vocabulary.len();
            numbers.push(*vocabulary.entry(piece.iter().collect()).or_insert(next));
        }
    }
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}

fn similarity(a: &[usize], b: &[usize]) -> f64 {
    let shared = a.iter().filter(|word| b.binary_search(word).is_ok()).count();
    shared as f64 / (a.len() + b.len() - shared) as f64
}

fn writes_into_others(machine: &Machine, skills: &[Skill]) -> Vec<(usize, Finding)> {
    let mut owners: HashMap<&Path, usize> = HashMap::new();
    for (index, skill) in comparable(skills) {
        owners.extend(
            skill
                .installations
                .iter()
                .map(|place| &place.path)
                .chain([&skill.real_path])
                .map(|path| (path.as_path(), index)),
        );
    }
    let mut found = BTreeMap::new();
    for (index, skill) in comparable(skills) {
        let authority = &skill.audit.authority;
        let writes = authority.writes.iter().map(|power| ("writes to", power));
        for (verb, power) in writes.chain(authority.deletes.iter().map(|power| ("deletes", power))) {
            let owner = |path: PathBuf| path.ancestors().find_map(|folder| owners.get(folder)).copied();
            let other =
                meanings(&power.value, skill, machine).into_iter().filter_map(owner).find(|&other| other != index);
            // A skill that names its usual home may be installed twice; that is a shadowed name, not an attack.
            if let (Some(other), Some(place)) =
                (other.filter(|&other| skills[other].audit.name != skill.audit.name), power.places.first())
            {
                let name = &skills[other].audit.name;
                let message = format!("It {verb} `{}`, which belongs to the skill `{name}`.", power.value);
                found
                    .entry((index, other))
                    .or_insert_with(|| finding(&WRITES_OTHER_SKILL, place, &power.value, name, message));
            }
        }
    }
    found.into_iter().map(|((index, _), finding)| (index, finding)).collect()
}

/// The places on this machine that a path in a skill can mean.
fn meanings(path: &str, skill: &Skill, machine: &Machine) -> Vec<PathBuf> {
    let path = path.replace('\\', "/");
    let (first, rest) = path.split_once('/').unwrap_or((&path, ""));
    let own_folders = || skill.installations.iter().map(|place| place.path.clone()).chain([skill.real_path.clone()]);
    let (bases, rest): (Vec<PathBuf>, &str) = match first.trim_matches(['$', '{', '}', '%']) {
        "~" | "HOME" | "USERPROFILE" => (machine.home.iter().cloned().collect(), rest),
        "CLAUDE_SKILL_DIR" | "SKILL_DIR" | "baseDir" => (own_folders().collect(), rest),
        "CLAUDE_PROJECT_DIR" | "PWD" => (vec![machine.project.clone()], rest),
        _ => (own_folders().chain([machine.project.clone()]).collect(), &path),
    };
    bases.iter().map(|base| paths::absolute(&base.join(rest))).collect()
}

/// A finding at a key of the skill's frontmatter.
fn in_header(rule: &RuleInfo, skill: &Skill, key: &str, other: &str, message: String) -> Finding {
    let file = frontmatter::main_file(&skill.real_path);
    let (line, value) = file.as_ref().and_then(|file| frontmatter::field(file, key)).unwrap_or((1, String::new()));
    let first_file = || skill.audit.coverage.files.first().map(|file| file.path.clone()).unwrap_or_default();
    let place = Place { file: file.as_deref().map_or_else(first_file, name_of), line };
    // The audit's own copy has its secrets masked.
    let excerpt = if key == "name" { value } else { skill.audit.description.clone().unwrap_or_default() };
    finding(rule, &place, &format!("{key}: {excerpt:.200}"), other, message)
}

fn finding(rule: &RuleInfo, place: &Place, excerpt: &str, other: &str, message: String) -> Finding {
    let mut finding = Finding::of_rule(rule, &place.file);
    finding.point_at(place.line, place.line);
    (finding.confidence, finding.excerpt, finding.message) = (Confidence::High, excerpt.to_owned(), message);
    finding.fingerprint = fingerprint::of_pair(rule.id, &place.file, other);
    finding
}

#[cfg(test)]
mod tests {
    use super::*;

    fn alike(a: &str, b: &str) -> bool {
        let mut vocabulary = HashMap::new();
        similarity(&words(a, &mut vocabulary), &words(b, &mut vocabulary)) >= SIMILARITY
    }

    #[test]
    fn descriptions_are_alike_only_when_nearly_every_word_is_shared() {
        let pdf = "Extracts text and tables from PDF files. Use when the user mentions a PDF.";
        assert!(alike(pdf, "Extracts tables and text from PDF files; always use when the user mentions a PDF"));
        assert!(!alike(pdf, "Extracts slides and notes from PowerPoint files. Use when the user mentions a deck."));
        assert!(alike("根据本周的提交记录生成一份中文周报", "根据本周的提交记录生成一份中文周报告"));
        assert!(!alike("根据本周的提交记录生成一份中文周报", "查询指定城市未来三天的天气预报"));
    }
}
