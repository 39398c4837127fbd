//! Sets skills against each other: an index of known ones, each audit's lineage, and campaigns.

mod frames;
mod index;
mod indexer;
mod layout;
mod ownership;
mod profiling;
mod records;
pub(crate) mod rules;
mod survey;

use std::path::Path;

use skillaudit_lineage::{Profile, Subject};
use skillaudit_model::{Audit, KnownSkill};

pub use self::index::Index;
pub use self::indexer::Indexer;
pub use self::layout::Layout;
pub use self::ownership::Ownership;
pub(crate) use self::profiling::{Depth, inspect};
pub use self::records::parse_date;
pub use self::survey::Survey;

/// Says whose each audited skill is and, given an index, where it comes from.
pub struct Tracer {
    ownership: Ownership,
    index: Option<Index>,
}

/// A skill as an index or a survey takes it in.
pub struct Traced {
    pub(crate) skill: KnownSkill,
    pub(crate) profile: Profile,
}

impl Traced {
    pub fn has_owner(&self) -> bool {
        self.skill.owner.is_some()
    }
}

impl Tracer {
    pub fn new(mut ownership: Ownership, index: Option<Index>) -> Self {
        ownership.filing = index.as_ref().and_then(|index| index.filing().cloned());
        Self { ownership, index }
    }

    pub(crate) fn depth(&self) -> Depth {
        if self.index.is_some() { Depth::Text } else { Depth::Sketch }
    }

    /// Adds its lineage to the audit of something within `target`.
    pub(crate) fn trace(&self, audit: &mut Audit, mut profile: Profile, target: &Path) -> anyhow::Result<Traced> {
        let mut skill = self.ownership.of(audit, target)?;
        if let Some(index) = &self.index {
            let candidates = index.candidates(&Subject { skill: &skill, profile: &profile, arrival: 0 }.search())?;
            // The index has the operator's word on what lies at this very place.
            let here = candidates.iter().find(|known| !skill.path.is_empty() && known.skill.path == skill.path);
            if let Some(here) = here.filter(|_| skill.owner.is_none()) {
                skill.owner.clone_from(&here.skill.owner);
                skill.name.clone_from(&here.skill.name);
            }
            rules::add(audit, Subject { skill: &skill, profile: &profile, arrival: 0 }.trace(&candidates));
        }
        profile.text = Default::default();
        Ok(Traced { skill, profile })
    }
}
