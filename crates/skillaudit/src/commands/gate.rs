use std::path::PathBuf;
use std::process::ExitCode;

use crate::gate::{self, GateArgs};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    agent: Agent,
}

#[derive(clap::Subcommand)]
enum Agent {
    /// Answer one request of OpenClaw's install policy, on standard input
    Openclaw(GateArgs),
    /// Check a skill before Claude Code uses it, as a PreToolUse and UserPromptExpansion hook
    Claude {
        /// Also look for skills here: a folder given to Claude Code with --add-dir or --plugin-dir (repeatable)
        #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
        dir: Vec<PathBuf>,

        /// Let this name through when no file has it, as for a skill built into the agent (repeatable)
        #[arg(long, value_name = "NAME")]
        built_in: Vec<String>,

        #[command(flatten)]
        gate: GateArgs,
    },
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    match args.agent {
        Agent::Openclaw(gate) => gate::openclaw::answer(gate),
        Agent::Claude { dir, built_in, gate } => gate::claude::answer(gate, dir, built_in),
    }
}
