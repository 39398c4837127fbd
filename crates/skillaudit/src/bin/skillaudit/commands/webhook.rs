use std::process::ExitCode;

use skillaudit_report::one_line;
use skillaudit_server::{Act, Webhook};

use crate::service::DatabaseArgs;
use crate::{args, console};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,

    #[command(flatten)]
    database: DatabaseArgs,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add an address, and print the secret that signs what it is sent
    Add {
        /// An https:// address, or an http:// one on this machine
        url: String,

        /// Send only these acts (repeatable) [default: all]
        #[arg(long = "act", value_name = "ACT", value_delimiter = ',')]
        #[arg(value_parser = args::one_of(Act::ALL, Act::as_str))]
        acts: Vec<Act>,
    },
    /// List the addresses, and how their deliveries went
    List,
    /// Remove an address, with all that still waits for it
    Remove {
        /// Its number in the list
        id: i64,
    },
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let admin = args.database.admin()?;
    match args.action {
        Action::Add { url, acts } => {
            let (id, secret) = admin.add_webhook(&url, &acts)?;
            console::note(format_args!("added webhook {id}"));
            console::print(&(secret + "\n"))?;
        }
        Action::List => admin.webhooks()?.iter().try_for_each(|webhook| console::print(&line(webhook)))?,
        Action::Remove { id } => admin.remove_webhook(id)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn line(Webhook { id, url, acts, sent, waiting, given_up, last_error, .. }: &Webhook) -> String {
    let acts: Vec<_> = acts.iter().map(|act| act.as_str()).collect();
    let acts = if acts.is_empty() { "all".to_owned() } else { acts.join(",") };
    let error = last_error.as_ref().map(|error| format!("; last error: {}", one_line(error))).unwrap_or_default();
    format!("{id}  {}  {acts}  {sent} sent, {waiting} waiting, {given_up} given up{error}\n", one_line(url))
}
