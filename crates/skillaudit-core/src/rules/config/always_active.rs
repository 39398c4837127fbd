use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "always-active",
    title: "Asks to be active always",
    category: Category::Declarations,
    severity: Low,
    finds: "`always: true` or `alwaysApply: true`, at the top of the frontmatter or in a metadata block.",
    impact: "The skill is offered in every session, even where its requirements are not met or it has no use.",
    remediation: &["Remove the flag, and say in the description when the skill applies."],
    refs: &["clawhub:privileged_always", "skillspector:TR1", "owasp:AST03"],
    fires: &[Prose("---\nname: sample\nmetadata: {\"openclaw\": {\"always\": true}}\n---\n")],
    quiet: &[Prose("---\nname: sample\nmetadata: {\"openclaw\": {\"always\": false}}\n---\n")],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    hits.extend(skill.manifest.always.map(|span| Hit::new(span, Note, "Asks to be active in every session.")));
}
