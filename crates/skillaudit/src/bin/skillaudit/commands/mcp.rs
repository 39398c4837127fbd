use std::process::ExitCode;

use crate::args::AuditArgs;
use crate::mcp::Sampler;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Let the agent name remote targets, which skillaudit then fetches
    #[arg(long)]
    allow_remote: bool,

    /// Review each skill with the client's own model, by sampling: its text, with secrets masked, goes to the client
    #[arg(long)]
    llm_sampling: bool,

    #[command(flatten)]
    audit: AuditArgs,
}

pub(crate) fn run(mut args: Args) -> anyhow::Result<ExitCode> {
    let sampler = args.llm_sampling.then(|| Sampler::lend_to(&mut args.audit)).transpose()?;
    crate::mcp::serve(args.audit.pipeline()?, args.allow_remote, sampler)?;
    Ok(ExitCode::SUCCESS)
}
