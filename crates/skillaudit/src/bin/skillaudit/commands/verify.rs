use std::process::ExitCode;

use anyhow::bail;
use skillaudit::lock::{Lock, Status};
use skillaudit::{status, targets};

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
    if !path.exists() {
        bail!("there is no lock at {}: `skillaudit approve` writes one", path.display());
    }
    let lock = Lock::read(&path)?;
    let survey = args.lock.survey(&lock)?;
    survey.audits.iter().filter_map(targets::failure).for_each(console::error);
    let checks = lock.verify(&survey.targets, &survey.audits);

    let failed = checks.iter().any(|check| match check.status {
        Status::Unchanged | Status::Error => false,
        Status::NoNewPower | Status::Gone => !args.allow_no_new_power,
        Status::NewPower | Status::NeverApproved => true,
    });
    let troubled = checks.iter().any(|check| check.status == Status::Error);
    let mut options = reporting::terminal_options();
    options.verbose = args.verbose;
    match args.format {
        Format::Terminal => console::print(&report::terminal(&checks, &options))?,
        Format::Markdown => console::print(&report::markdown(&checks))?,
        Format::Json => console::print_json(&report::json(&checks, !failed && !troubled))?,
    }
    Ok(match (failed, troubled) {
        (true, _) => ExitCode::from(status::FAILED),
        (false, true) => ExitCode::from(status::TROUBLE),
        (false, false) => ExitCode::SUCCESS,
    })
}
