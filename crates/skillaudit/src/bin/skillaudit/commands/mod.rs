//! One module a subcommand, each with its arguments and a `run`.

mod approve;
mod baseline;
mod campaigns;
mod confine;
mod diff;
mod explain;
mod facts;
mod gate;
mod generate;
mod index;
mod installed;
mod left_out;
#[cfg(feature = "mcp")]
mod mcp;
mod policy;
#[cfg(feature = "service")]
mod reaudit;
mod rules;
mod run;
mod scan;
#[cfg(feature = "service")]
mod serve;
#[cfg(feature = "service")]
mod submit;
#[cfg(feature = "service")]
mod token;
mod verify;
#[cfg(feature = "service")]
mod webhook;
#[cfg(feature = "service")]
mod worker;

use std::process::ExitCode;

#[allow(unused_imports)]
use self::left_out::*;

// Deferred, so that a run builds only its own flags. A doc comment on an `Args` struct would replace the line here.
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Audit skills
    Scan(scan::Args),
    /// Print what skills read, write, run and contact
    Facts(facts::Args),
    /// Audit the skills and plugins installed for your agents
    Installed(installed::Args),
    /// Show the power that a skill gained or lost between two versions
    Diff(diff::Args),
    /// Record skills as approved in a lock file
    Approve(approve::Args),
    /// Check skills against a lock file
    Verify(verify::Args),
    /// Print the least sandbox policy under which skills work
    Confine(confine::Args),
    /// Audit a skill, then run one of its commands in a sandbox
    Run(run::Args),
    /// Accept today's findings, so that only new ones fail
    Baseline(baseline::Args),
    /// Build an index of known skills, against which `scan --index` tells copies
    Index(index::Args),
    /// Group skills by the links, addresses, payloads and passages that were planted in them
    Campaigns(campaigns::Args),
    /// Show the policy in force, test your own rules, or list the facts that they read
    Policy(policy::Args),
    /// List the rules
    Rules(rules::Args),
    /// Explain a rule, by its id or an outside id such as SC1
    Explain(explain::Args),
    /// Answer an agent's install policy or hook
    Gate(gate::Args),
    /// Serve audits to an agent over MCP on standard input and output
    Mcp(mcp::Args),
    /// Run the audit service for a registry
    Serve(serve::Args),
    /// Audit the service's queued uploads
    Worker(worker::Args),
    /// Send a folder of skills to the service
    Submit(submit::Args),
    /// Audit again what the service holds from older rules or settings
    Reaudit(reaudit::Args),
    /// Make, list and revoke the service's named tokens
    Token(token::Args),
    /// Add, list and remove the addresses that the service tells of each act
    Webhook(webhook::Args),
    /// Print shell completions, the man page or the JSON Schema
    Generate(generate::Args),
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Scan(args) => scan::run(args),
            Self::Facts(args) => facts::run(args),
            Self::Installed(args) => installed::run(args),
            Self::Diff(args) => diff::run(args),
            Self::Approve(args) => approve::run(args),
            Self::Verify(args) => verify::run(args),
            Self::Confine(args) => confine::run(args),
            Self::Run(args) => run::run(args),
            Self::Baseline(args) => baseline::run(args),
            Self::Index(args) => index::run(args),
            Self::Campaigns(args) => campaigns::run(args),
            Self::Policy(args) => policy::run(args),
            Self::Rules(args) => rules::run(args),
            Self::Explain(args) => explain::run(args),
            Self::Gate(args) => gate::run(args),
            Self::Mcp(args) => mcp::run(args),
            Self::Serve(args) => serve::run(args),
            Self::Worker(args) => worker::run(args),
            Self::Submit(args) => submit::run(args),
            Self::Reaudit(args) => reaudit::run(args),
            Self::Token(args) => token::run(args),
            Self::Webhook(args) => webhook::run(args),
            Self::Generate(args) => generate::run(args),
        }
    }
}
