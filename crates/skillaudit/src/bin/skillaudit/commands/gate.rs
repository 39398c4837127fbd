use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use skillaudit::gate::{self, Decision, GateOptions, Opener};
use skillaudit::pipeline::Pipeline;
use skillaudit::settings::ChosenGate;

use crate::args::{self, ApprovalArgs, AuditArgs};
use crate::console;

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

#[derive(Clone, clap::Args)]
struct GateArgs {
    /// The lock of approved skills [default: skillaudit.lock in your settings folder, if there is one]
    #[arg(long, value_name = "PATH")]
    lock: Option<PathBuf>,

    /// Refuse every skill that the lock does not approve
    #[arg(long)]
    require_approval: bool,

    /// Let through an approved skill that changed without gaining power
    #[arg(long)]
    allow_no_new_power: bool,

    /// What to do with a skill whose outcome is `review` [default: ask]
    #[arg(long, value_name = "DECISION", value_parser = args::one_of(Decision::ALL, Decision::as_str))]
    on_review: Option<Decision>,

    /// Add each decision to this file, as a line of JSON
    #[arg(long, value_name = "PATH")]
    log: Option<PathBuf>,

    /// Refuse when there is no answer by then; keep it below the agent's own timeout
    #[arg(long, value_name = "SECONDS", default_value = "8", value_parser = parse_deadline)]
    deadline: Duration,

    #[command(flatten)]
    approvals: ApprovalArgs,

    #[command(flatten)]
    audit: AuditArgs,
}

fn parse_deadline(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=3600.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected from 0.001 to 3600 seconds")
}

impl GateArgs {
    fn resolve(self, built_in: Vec<String>) -> (GateOptions, Opener) {
        let Self { lock, require_approval, allow_no_new_power, on_review, log, deadline, approvals, audit } = self;
        let [require_approval, allow_no_new_power] =
            [require_approval, allow_no_new_power].map(|on| on.then_some(true));
        let chosen = ChosenGate {
            lock,
            require_approval,
            allow_no_new_power,
            on_review,
            built_in,
            logs: log.into_iter().collect(),
        };
        let options = GateOptions { deadline, logs: chosen.logs.clone() };
        let open = move || {
            let mut builder = approvals.add_to(audit.builder()?);
            builder.choices.gate = chosen;
            Pipeline::new(builder)
        };
        (options, Box::new(open))
    }
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let reply = match args.agent {
        Agent::Openclaw(gate) => {
            let (options, opener) = gate.resolve(Vec::new());
            Some(gate::openclaw::answer(options, opener))
        }
        Agent::Claude { dir, built_in, gate } => {
            let (options, opener) = gate.resolve(built_in);
            gate::claude::answer(options, opener, dir)?
        }
    };
    reply.map(|reply| console::print_json(&reply)).transpose()?;
    Ok(ExitCode::SUCCESS)
}
