use std::process::ExitCode;

use skillaudit_server::Role;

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
    /// Make a token, and print its secret this once
    Add {
        /// The name under which its acts are logged
        name: String,

        /// What it allows
        #[arg(long, value_parser = args::one_of(Role::ALL, Role::as_str))]
        role: Role,

        /// The one owner that it acts for, with --role owner
        #[arg(long)]
        owner: Option<String>,
    },
    /// List the tokens
    List,
    /// Revoke a token, and end its sessions
    Revoke {
        /// The token's name
        name: String,
    },
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let admin = args.database.admin()?;
    match args.action {
        Action::Add { name, role, owner } => console::print(&(admin.add_token(&name, role, owner.as_deref())? + "\n"))?,
        Action::Revoke { name } => admin.revoke_token(&name)?,
        Action::List => {
            for token in admin.tokens()? {
                let owner = token.owner.map(|owner| format!(" of {owner}")).unwrap_or_default();
                let state = token.revoked_at.map_or(format!("made {}", token.created_at), |at| format!("revoked {at}"));
                console::print(&format!("{}  {}{owner}  {state}\n", token.name, token.role))?;
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}
