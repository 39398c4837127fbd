//! In a build without the engines, the flags that turn them on say what they need.

use std::path::PathBuf;

use anyhow::ensure;
use skillaudit::{Builder, left_out};

#[derive(Clone, Debug, Default, clap::Args)]
pub(crate) struct EngineArgs {
    #[arg(long, overrides_with = "no_llm", hide = true)]
    llm: bool,

    #[arg(long, aliases = ["virustotal", "dry-run"], overrides_with = "osv", hide = true)]
    osv: bool,

    #[arg(long, hide = true)]
    no_llm: bool,

    #[arg(long, aliases = ["osv-db", "import", "llm-agent", "llm-command", "llm-model", "llm-provider", "llm-url"], hide = true)]
    yara: Vec<PathBuf>,
}

impl EngineArgs {
    pub(super) fn add_to(&self, builder: Builder) -> anyhow::Result<Builder> {
        ensure!(!self.llm && !self.osv && self.yara.is_empty(), left_out("an outside engine", "engines"));
        Ok(builder)
    }
}
