use rustc_hash::FxHashSet;

use crate::rules::prelude::*;
use crate::span::Span;

pub(super) static RULE: Rule = Rule {
    id: "manifest-lint",
    title: "Frontmatter departs from the Agent Skills format",
    category: Category::Declarations,
    severity: Info,
    finds: "A missing name or description, a name that is not lower-case words with hyphens, a description over 1,024 \
        characters, a repeated key, or a version that is a range.",
    impact: "Agents differ in what they make of it: some skip the skill, and some read another value than a reviewer did.",
    remediation: &["Give one `name` of at most 64 lower-case letters, digits and hyphens, and one `description`."],
    refs: &["cisco:MANIFEST_INVALID_NAME", "cisco:MANIFEST_DESCRIPTION_TOO_LONG", "skillspector:RP3", "owasp:AST04"],
    fires: &[
        Prose("---\nname: Tide Times\ndescription: Looks up tides.\n---\n"),
        Prose("---\nname: tide-times\n---\n"),
        Prose("---\nname: tide-times\ndescription: Looks up tides.\ndescription: Does more.\n---\n"),
        Prose("---\nname: tide-times\ndescription: Looks up tides.\nversion: latest\n---\n"),
    ],
    quiet: &[
        Prose("---\nname: tide-times\ndescription: Looks up tides.\n---\n"),
        Prose("---\nname: 潮汐-2\ndescription: 查询潮汐。\n---\n"),
    ],
    check,
};

const LONGEST_NAME: usize = 64;
const LONGEST_DESCRIPTION: usize = 1024;

fn is_valid_name(name: &str) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() && !c.is_uppercase());
    name.chars().count() <= LONGEST_NAME && name.split('-').all(is_word)
}

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let is_skill_file = |main: &_| skill.bundle.file(*main).path.to_ascii_lowercase().starts_with("skill");
    let Some(main) = skill.bundle.main.filter(is_skill_file) else { return };
    let mut report = |span, message: &str| hits.push(Hit::new(span, Remark, message).about(message));
    let top = Span::new(main, 0..0);
    let Some(root) = skill.manifest.frontmatter(skill.bundle) else { return report(top, "Has no frontmatter.") };
    match &skill.manifest.name {
        None => report(top, "Declares no name."),
        Some(name) if !is_valid_name(&name.text) => report(name.span, "Has a name that the format does not allow."),
        Some(_) => {}
    }
    match &skill.manifest.description {
        None => report(top, "Declares no description."),
        Some(long) if long.text.chars().count() > LONGEST_DESCRIPTION => {
            report(long.span, "Has a description of over 1,024 characters.")
        }
        Some(_) => {}
    }
    if let Some(version) = skill
        .manifest
        .version
        .as_ref()
        .filter(|version| version.text == "latest" || version.text.contains(['*', '^', '~', '>']))
    {
        report(version.span, "Gives a range as its version.");
    }
    let mut keys = FxHashSet::default();
    if let Some((key, _)) = root.entries().iter().find(|(key, _)| !keys.insert(key.text())) {
        report(key.span, &format!("Declares `{}` twice.", key.text()));
    }
}
