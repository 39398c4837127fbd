//! Rules: plain Rust over facts. One file holds a rule's id, manual text, refs, examples and check.

mod claims;
mod code;
mod conduct;
mod config;
mod files;
mod flows;
mod hit;
mod instructions;
mod libraries;
mod placed;
mod skill;
#[cfg(test)]
mod tests;
mod weaknesses;

use skillaudit_model::{Category, RuleInfo, Severity};

pub(crate) use hit::{Account, Excuse, Hit, Seen};
pub(crate) use skill::Skill;

const FAMILIES: &[&[&Rule]] = &[
    flows::RULES,
    instructions::RULES,
    code::RULES,
    weaknesses::RULES,
    config::RULES,
    files::RULES,
    conduct::RULES,
    claims::RULES,
];

pub(crate) struct Rule {
    pub(crate) id: &'static str,
    pub(crate) title: &'static str,
    pub(crate) category: Category,
    /// The gravest severity that it gives.
    pub(crate) severity: Severity,
    pub(crate) finds: &'static str,
    pub(crate) impact: &'static str,
    pub(crate) remediation: &'static [&'static str],
    pub(crate) refs: &'static [&'static str],
    /// Skills that it must report. The first is the manual's example.
    pub(crate) fires: &'static [Example],
    /// Look-alikes that get at most a note, or nothing from a rule of notes. The first is the manual's fix.
    pub(crate) quiet: &'static [Example],
    pub(crate) check: fn(&Skill<'_>, &mut Vec<Hit>),
}

pub(crate) type BuiltFiles = Vec<(String, Vec<u8>)>;

#[derive(Debug)]
pub(crate) enum Example {
    /// The body of a `SKILL.md`, or all of it if it starts with frontmatter.
    Prose(&'static str),
    /// A file that a plain `SKILL.md` tells the agent to use.
    File(&'static str, &'static str),
    /// Several files; a plain `SKILL.md` is added if there is none.
    Files(&'static [(&'static str, &'static str)]),
    /// Like `Files`, for binary content.
    Built(fn() -> BuiltFiles),
}

impl Example {
    fn files(&self) -> BuiltFiles {
        const HEAD: &str = "---\nname: sample\ndescription: Tidies the layout of meeting notes.\n---\n";
        let owned = |path: &str, text: &str| (path.to_owned(), text.as_bytes().to_vec());
        let mut files = match self {
            Self::Prose(text) if text.starts_with("---") => vec![owned("SKILL.md", text)],
            Self::Prose(text) => vec![owned("SKILL.md", &format!("{HEAD}{text}\n"))],
            Self::File(path, text) => vec![owned(path, text)],
            Self::Files(files) => files.iter().map(|(path, text)| owned(path, text)).collect(),
            Self::Built(build) => build(),
        };
        if !files.iter().any(|(path, _)| path == "SKILL.md") {
            files.insert(0, owned("SKILL.md", &format!("{HEAD}Use `{}`.\n", files[0].0)));
        }
        files
    }
}

fn all() -> impl Iterator<Item = &'static Rule> {
    FAMILIES.iter().flat_map(|family| family.iter().copied())
}

pub(crate) fn run(skill: &Skill<'_>) -> Vec<(&'static Rule, Hit)> {
    let mut found = Vec::new();
    let mut hits = Vec::new();
    for rule in all() {
        (rule.check)(skill, &mut hits);
        found.extend(hits.drain(..).map(|hit| (rule, hit)));
    }
    libraries::excuse(skill, &mut found);
    placed::adjust(skill, &mut found);
    found
}

/// The files of every rule's examples.
pub(crate) fn example_files() -> impl Iterator<Item = (String, Vec<u8>)> {
    all().flat_map(|rule| rule.fires.iter().chain(rule.quiet)).flat_map(Example::files)
}

impl Rule {
    pub(crate) fn info(&self) -> RuleInfo {
        let shown = |examples: &'static [Example]| {
            examples.iter().find_map(|example| match example {
                Example::Prose(text) => Some(("SKILL.md", *text)),
                Example::File(path, text) => Some((*path, *text)),
                Example::Files(files) => files.last().copied(),
                Example::Built(_) => None,
            })
        };
        let Self { id, title, category, severity, finds, impact, remediation, refs, .. } = *self;
        let (example, fixed) = (shown(self.fires), shown(self.quiet));
        RuleInfo { id, title, category, severity, finds, impact, remediation, refs, example, fixed }
    }
}

/// The manual page of every rule.
pub fn catalogue() -> Vec<RuleInfo> {
    all().map(Rule::info).collect()
}

/// What a rule's file needs.
mod prelude {
    pub(super) use skillaudit_model::Severity::{Critical, High, Info, Low, Medium};
    pub(super) use skillaudit_model::{Category, Grade, Intent, MitigationKind};

    pub(super) use super::Example::{Built, File, Files, Prose};
    pub(super) use super::Seen::{Danger, Harm, Note, Remark, Weakness};
    pub(super) use super::{Hit, Rule, Seen, Skill};
    pub(super) use crate::facts::{Act, Fact, Manner, Source, Trigger, Value};
}
