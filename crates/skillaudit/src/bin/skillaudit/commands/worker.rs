use std::process::ExitCode;

use crate::args::AuditArgs;
use crate::service::QueueArgs;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    queue: QueueArgs,

    #[command(flatten)]
    audit: AuditArgs,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (options, auditor) = args.queue.resolve(&args.audit)?;
    skillaudit_server::work(&options, auditor)?;
    Ok(ExitCode::SUCCESS)
}
