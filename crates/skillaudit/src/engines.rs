//! The outside engines that the user turned on.

use skillaudit_model::{Audit, Material};

#[derive(Clone, Debug, Default, clap::Args)]
pub(crate) struct EngineArgs {}

/// Where a skill came from.
pub(crate) struct Origin<'a> {
    /// The archive file that holds it.
    pub(crate) archive: Option<&'a std::path::Path>,
    /// Whether it is the only skill of the run.
    pub(crate) alone: bool,
}

pub(crate) struct Engines {}

impl Engines {
    pub(crate) fn new(_args: &EngineArgs) -> anyhow::Result<Self> {
        Ok(Self {})
    }

    pub(crate) fn needs_materials(&self) -> bool {
        false
    }

    pub(crate) fn apply(&self, _audit: &mut Audit, _materials: &[Material], _origin: Origin) {}

    /// The settings that can change a result; empty when no engine is on.
    pub(crate) fn identity(&self) -> String {
        String::new()
    }
}
