use std::process::ExitCode;
use std::time::Duration;

use skillaudit::settings::parse_size;
use skillaudit_server::ServeOptions;

use crate::args::AuditArgs;
use crate::service::QueueArgs;

/// Both databases refuse a value of a gigabyte.
const MAX_UPLOAD: u64 = 512 << 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Listen on this host and port
    #[arg(long, value_name = "ADDRESS", env = "SKILLAUDIT_LISTEN", default_value = "127.0.0.1:8080")]
    listen: String,

    #[command(flatten)]
    queue: QueueArgs,

    /// Leave the audits to `skillaudit worker` processes
    #[arg(long)]
    no_worker: bool,

    /// The operator's token, which allows everything [default: one that is made and shown on the first start]
    #[arg(long, env = "SKILLAUDIT_TOKEN", hide_env_values = true, help_heading = "Access")]
    token: Option<String>,

    /// Replace the token that was made on the first start
    #[arg(long, conflicts_with = "token", help_heading = "Access")]
    new_token: bool,

    /// Make reading need a token too
    #[arg(long, help_heading = "Access")]
    private: bool,

    /// A token that allows only reading audits; implies --private
    #[arg(long, value_name = "TOKEN", env = "SKILLAUDIT_READ_TOKEN", hide_env_values = true, help_heading = "Access")]
    read_token: Option<String>,

    /// Refuse a larger upload
    #[arg(long, value_name = "SIZE", default_value = "32MiB", value_parser = parse_upload, help_heading = "Access")]
    max_upload: usize,

    /// Refuse new uploads while this many wait for their audit
    #[arg(long, value_name = "N", default_value_t = 10_000, help_heading = "Access")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    max_queue: u32,

    /// End a request that takes longer
    #[arg(long, value_name = "SECONDS", default_value_t = 60, help_heading = "Access")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3600))]
    request_timeout: u64,

    #[command(flatten)]
    audit: AuditArgs,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (mut work, auditor) = args.queue.resolve(&args.audit)?;
    if args.no_worker {
        work.jobs = 0;
    }
    let mut options = ServeOptions::new(work, args.listen);
    options.token = args.token;
    options.new_token = args.new_token;
    options.private = args.private;
    options.read_token = args.read_token;
    options.max_upload_bytes = args.max_upload;
    options.max_queue = args.max_queue;
    options.request_timeout = Duration::from_secs(args.request_timeout);
    skillaudit_server::serve(&options, auditor)?;
    Ok(ExitCode::SUCCESS)
}

fn parse_upload(text: &str) -> Result<usize, String> {
    match parse_size(text)? {
        bytes @ ..=MAX_UPLOAD => Ok(bytes as usize),
        _ => Err(format!("expected at most {} MiB", MAX_UPLOAD >> 20)),
    }
}
