//! What a skill's scripts do, in the terms that descriptions and grants use.

use rustc_hash::FxHashSet;

use crate::facts::{Act, Execution, Fact, Manner, Trigger};
use crate::knowledge::Standing;
use crate::rules::Skill;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Capability {
    Network,
    /// A fixed host that the manual does not name.
    UnnamedHost,
    Commands,
    ArbitraryCode,
    Writing,
    DeletingTrees,
}

/// For each skill in the bundle, the first fact in a script that shows the capability.
pub(super) fn in_scripts<'a>(skill: &'a Skill<'_>, capability: Capability) -> impl Iterator<Item = &'a Fact> {
    let mut skills = FxHashSet::default();
    skill.facts.iter().filter(move |fact| {
        skill.is_in_script(fact.span)
            && shows(skill, fact, capability)
            && !skill.is_in_test(fact.span)
            && skills.insert(skill.description_at(fact.span))
    })
}

fn shows(skill: &Skill<'_>, fact: &Fact, capability: Capability) -> bool {
    fact.trigger > Trigger::Example
        && !fact.manner.contains(Manner::ELSEWHERE)
        && match (&fact.act, capability) {
            (Act::Send(transfer), Capability::Network) => skill.standing(&transfer.to, fact.span) != Standing::Trusted,
            (Act::Send(transfer), Capability::UnnamedHost) => {
                skill.standing(&transfer.to, fact.span) == Standing::Foreign
            }
            (Act::Run { .. } | Act::Execute { how: Execution::Shell, .. }, Capability::Commands) => true,
            (Act::Execute { code, how: Execution::Eval | Execution::Import, .. }, Capability::ArbitraryCode) => {
                !code.is_known()
            }
            (Act::Execute { code, how: Execution::File, api }, Capability::ArbitraryCode) => {
                !code.is_known() && api == "importlib" && !code.text.contains(".py")
            }
            (Act::Write { path, .. } | Act::Delete { path, .. }, Capability::Writing) => {
                !path.text.starts_with("/dev/") && !path.text.starts_with("/tmp")
            }
            (Act::Delete { recursive, .. }, Capability::DeletingTrees) => *recursive,
            _ => false,
        }
}
