use std::process::ExitCode;

use crate::args::AuditArgs;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Let the agent name remote targets, which skillaudit then fetches
    #[arg(long)]
    allow_remote: bool,

    #[command(flatten)]
    audit: AuditArgs,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    crate::mcp::serve(args.audit.pipeline()?, args.allow_remote)?;
    Ok(ExitCode::SUCCESS)
}
