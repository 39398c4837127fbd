use std::path::PathBuf;
use std::process::ExitCode;

use skillaudit::{comparison, files, status};
use skillaudit_model::DiffVerdict;
use skillaudit_report::{Options, diff};

use crate::args::AuditArgs;
use crate::{console, reporting};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The version that you trust: any target that `scan` takes
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    old: String,

    /// The version to judge
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    new: String,

    /// The report's format
    #[arg(short, long, value_enum, default_value_t, ignore_case = true)]
    format: Format,

    /// Write the report here instead of standard output
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,

    /// Show every change, however many there are
    #[arg(short, long)]
    verbose: bool,

    #[command(flatten)]
    audit: AuditArgs,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub(super) enum Format {
    #[default]
    Terminal,
    Markdown,
    Json,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    args.output.as_deref().map(files::check_writable).transpose()?;
    let diffs = comparison::compare(&args.audit.pipeline()?, &args.old, &args.new)?;
    let mut options = if args.output.is_some() { Options::default() } else { reporting::terminal_options() };
    options.verbose = args.verbose;
    let report = match args.format {
        Format::Terminal => diff::terminal(&diffs, &options),
        Format::Markdown => diff::markdown(&diffs),
        Format::Json => diff::json(&diffs),
    };
    match &args.output {
        Some(path) => files::write_atomically(path, report.as_bytes())?,
        None => console::print(&report)?,
    }
    let gained = diffs.iter().any(|diff| diff.verdict == DiffVerdict::NewPower);
    Ok(if gained { ExitCode::from(status::FAILED) } else { ExitCode::SUCCESS })
}
