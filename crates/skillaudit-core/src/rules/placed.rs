//! What the rules mean for an agent's own files, which are no skill that somebody published.

use skillaudit_model::ComponentKind;

use super::{Hit, Rule, Skill};

/// These set a skill's description and declarations against its conduct, and such a file has neither.
const ABOUT_DECLARATIONS: [&str; 5] =
    ["always-active", "manifest-lint", "undeclared-permissions", "undisclosed-capability", "unused-grant"];

pub(super) fn adjust(skill: &Skill<'_>, found: &mut Vec<(&'static Rule, Hit)>) {
    let Some(placement) = skill.bundle.placement.as_ref().filter(|it| it.leads_to_other_files()) else { return };
    let declares_nothing = placement.kind != ComponentKind::Subagent;
    let is_private = skill.bundle.is_private();
    found.retain(|(rule, _)| match rule.id {
        "hardcoded-secret" => !is_private,
        id => !(declares_nothing && ABOUT_DECLARATIONS.contains(&id)),
    });
    for (_, hit) in found.iter_mut().filter(|(_, hit)| is_private && hit.message.starts_with("Ships ")) {
        hit.message = hit.message.replacen("Ships", "Has", 1);
    }
}
