//! What the rules mean inside a package that a package manager installed beside the skill's own code.

use skillaudit_model::{Grade, MitigationKind};

use super::hit::{Excuse, Seen};
use super::{Hit, Rule, Skill};
use crate::facts::{Act, Trigger};
use crate::knowledge::Marks;

static METADATA_HOSTS: Marks = Marks::named("metadata-hosts");
/// Where a cluster puts the identity of the program that runs in it.
const WORKLOAD_SECRETS: &str = "/run/secrets/";

/// Excuses what any client library holds, as long as nothing is seen to run it.
pub(super) fn excuse(skill: &Skill<'_>, found: &mut [(&'static Rule, Hit)]) {
    for (rule, hit) in found {
        let file = skill.bundle.file(hit.span.file);
        let is_library = file.path.split('/').any(|folder| matches!(folder, "node_modules" | "site-packages"));
        if !is_library || !skill.is_in_script(hit.span) || hit.reach > Trigger::Unreferenced || !hit.intent.is_empty() {
            continue;
        }
        let signs_in = match rule.id {
            "internal-request" => true,
            "credential-access" => hit.subject.contains(WORKLOAD_SECRETS),
            _ => false,
        };
        let line = file.text.get(..hit.span.range().start + 1).and_then(|before| before.rsplit('\n').next());
        let is_comment =
            line.is_some_and(|line| ["*", "/*", "//", "#"].iter().any(|it| line.trim_start().starts_with(it)));
        let note = if signs_in && hit.seen < Seen::Harm && !sends_elsewhere(skill, hit) {
            "A bundled library offers this way to sign in, and nothing is seen to use it."
        } else if hit.grade == Grade::Worded && is_comment {
            "It is a comment in a bundled library."
        } else {
            continue;
        };
        hit.excuses.push(Excuse { kind: MitigationKind::Unreached, span: hit.span, note: note.to_owned() });
    }
}

fn sends_elsewhere(skill: &Skill<'_>, hit: &Hit) -> bool {
    skill.facts.iter().filter(|fact| fact.span.file == hit.span.file).any(|fact| match &fact.act {
        Act::Send(transfer) => !transfer.to.host.as_deref().is_some_and(|host| METADATA_HOSTS.has(host)),
        _ => false,
    })
}
