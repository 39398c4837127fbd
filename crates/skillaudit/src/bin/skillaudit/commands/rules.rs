use std::process::ExitCode;

use skillaudit_model::RuleInfo;

use crate::console;
use crate::manual::{self, markdown, record, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A list to read, every rule's page as JSON, or the whole manual as Markdown
    #[arg(short, long, value_enum, default_value_t = Format::Terminal)]
    format: Format,

    /// Map other scanners' checks to the rules instead, as Markdown
    #[arg(long, conflicts_with = "format")]
    crosswalk: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Terminal,
    Json,
    Markdown,
}

#[derive(serde::Serialize)]
struct Page {
    #[serde(flatten)]
    rule: &'static RuleInfo,
    precision: Vec<record::Record>,
}

impl Page {
    fn of(rule: &'static RuleInfo) -> Self {
        Self { rule, precision: record::of(rule) }
    }
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    match args.format {
        _ if args.crosswalk => console::print(&markdown::crosswalk()),
        Format::Terminal => console::print(&terminal::list(&manual::by_category())),
        Format::Json => console::print_json(&manual::by_category().into_iter().map(Page::of).collect::<Vec<_>>()),
        Format::Markdown => console::print(&markdown::rules()),
    }?;
    Ok(ExitCode::SUCCESS)
}
