//! The `skillaudit` command.

mod commands;
mod console;
mod engines;
mod files;
mod pipeline;
mod platform;
mod reporting;
mod settings;
mod status;
mod supervisor;
mod targets;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(name = "skillaudit", version, about)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    if supervisor::is_worker() {
        return supervisor::serve();
    }
    Cli::parse().command.run().unwrap_or_else(|error| {
        console::error(format_args!("{error:#}"));
        ExitCode::from(status::TROUBLE)
    })
}
