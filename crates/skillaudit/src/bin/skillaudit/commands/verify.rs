use std::process::ExitCode;

use skillaudit::{lock, status};

use super::diff::Format;
use crate::args::LockArgs;
use crate::views::checks as report;
use crate::{console, reporting};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Pass skills that changed without gaining power, and those that are gone
    #[arg(long)]
    allow_no_new_power: bool,

    /// The report's format
    #[arg(short, long, value_enum, default_value_t, ignore_case = true)]
    format: Format,

    /// List unchanged skills too, and the power of those that were never approved
    #[arg(short, long)]
    verbose: bool,

    #[command(flatten)]
    lock: LockArgs,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let path = args.lock.path()?;
    let found = lock::verify(&args.lock.pipeline()?, &path, &args.lock.selection(), args.allow_no_new_power)?;
    found.troubles.iter().for_each(console::error);
    let mut options = reporting::terminal_options();
    options.verbose = args.verbose;
    match args.format {
        Format::Terminal => console::print(&report::terminal(&found, &options))?,
        Format::Markdown => console::print(&report::markdown(&found))?,
        Format::Json => console::print_json(&report::json(&found))?,
    }
    Ok(match (found.failed, !found.troubles.is_empty()) {
        (true, _) => ExitCode::from(status::FAILED),
        (false, true) => ExitCode::from(status::TROUBLE),
        (false, false) => ExitCode::SUCCESS,
    })
}
