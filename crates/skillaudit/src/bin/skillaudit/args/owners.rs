//! The flags that say whose skills are, and when they came.

use std::path::PathBuf;

use skillaudit::lineage::{Layout, Ownership, parse_date};
use skillaudit::pipeline::Plan;

use crate::console;

#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Lineage")]
pub(crate) struct OwnerArgs {
    /// How the folders beneath a target name each skill's owner, such as {owner}/{name}; `*` for not at all
    #[arg(long, value_name = "PATTERN")]
    layout: Option<Layout>,

    /// The owner of all these skills
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    owner: Option<String>,

    /// When all these skills were published: a day, a moment or `now`
    #[arg(long, value_name = "DATE", value_parser = parse_date)]
    published: Option<jiff::Timestamp>,

    /// A registry's list of each skill's `path`, `owner` and `published`, as JSON Lines
    #[arg(long, value_name = "FILE")]
    catalog: Option<PathBuf>,

    /// Believe this file in each skill, such as _meta.json, because the registry writes it and no author can
    #[arg(long, value_name = "NAME")]
    metadata: Option<PathBuf>,
}

impl OwnerArgs {
    pub(crate) fn resolve(self) -> anyhow::Result<Ownership> {
        let mut ownership = Ownership::default();
        (ownership.layout, ownership.metadata) = (self.layout, self.metadata);
        (ownership.owner, ownership.published) = (self.owner, self.published);
        self.catalog.map(|catalog| ownership.read_catalog(&catalog)).transpose()?;
        Ok(ownership)
    }

    /// For the operator's own folders, whose layout may be guessed.
    pub(crate) fn resolve_for(self, plan: &Plan) -> anyhow::Result<Ownership> {
        let mut ownership = self.resolve()?;
        if let Some(layout) = ownership.guess_layout(plan) {
            console::note(format_args!("owners are read from the folders as {layout}; --layout changes that"));
        }
        Ok(ownership)
    }
}
