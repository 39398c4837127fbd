//! The `skillaudit` command.

mod args;
mod commands;
mod console;
mod manual;
#[cfg(feature = "mcp")]
mod mcp;
mod reporting;
#[cfg(feature = "service")]
mod service;
mod skillspector;
mod views;

use std::process::ExitCode;
use std::sync::atomic::Ordering;

use clap::Parser;
use skillaudit::{status, supervisor, targets};

/// Analysis makes many small allocations. Huge pages are off, since clearing them slows every start.
#[global_allocator]
static ALLOCATOR: supervisor::Allocator = supervisor::Allocator;

const EXIT_STATUS: &str = "Exit status: 1 when a skill is at or above --fail-on, or breaks your policy; otherwise 2 when the call is wrong or \
    something could not be audited; otherwise 0.";

#[derive(Parser)]
#[command(name = "skillaudit", version, about, after_help = EXIT_STATUS, max_term_width = 120)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    skillaudit::serve_if_worker();
    targets::OWNS_SIGNALS.store(true, Ordering::Relaxed);
    let will_audit =
        std::env::args_os().nth(1).is_some_and(|command| ["scan", "gate", "confine"].iter().any(|it| command == *it));
    let _head_start = will_audit.then(supervisor::HeadStart::take);
    let ended = if skillspector::is_called() { skillspector::run(parse()) } else { parse::<Cli>().command.run() };
    ended.unwrap_or_else(|error| {
        console::error(format_args!("{error:#}"));
        ExitCode::from(status::TROUBLE)
    })
}

/// Parses the arguments or exits. Clap quotes a wrong one as it is, and it may be a hostile file name.
fn parse<T: Parser>() -> T {
    T::try_parse().unwrap_or_else(|error| {
        let is_hostile = |argument: &str| skillaudit_report::one_line(argument) != argument;
        if error.use_stderr() && std::env::args_os().any(|argument| is_hostile(&argument.to_string_lossy())) {
            let message = error.to_string();
            console::error(message.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default());
            std::process::exit(status::TROUBLE.into());
        }
        error.exit()
    })
}
