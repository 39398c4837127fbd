use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use clap::CommandFactory;
use clap_complete::Shell;
use skillaudit::files;

use crate::{Cli, console};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    product: Product,
}

#[derive(clap::Subcommand)]
enum Product {
    /// Print a shell's completion script
    Completions { shell: Shell },
    /// Print the man page
    Man {
        /// Write a page for every command into this folder instead
        #[arg(short, long, value_name = "DIR")]
        output: Option<PathBuf>,
    },
    /// Print the JSON Schema of the json and jsonl reports
    Schema,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    match args.product {
        Product::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command, "skillaudit", &mut script);
            console::print(str::from_utf8(&script)?)?;
        }
        Product::Man { output: None } => console::print(&man_page(&command)?.1)?,
        Product::Man { output: Some(folder) } => {
            std::fs::create_dir_all(&folder).with_context(|| format!("cannot write {}", folder.display()))?;
            write_man_pages(&command, &folder)?;
        }
        Product::Schema => console::print(&skillaudit_report::json_schema())?,
    }
    Ok(ExitCode::SUCCESS)
}

/// The page's file name and text.
fn man_page(command: &clap::Command) -> anyhow::Result<(String, String)> {
    let page = clap_mangen::Man::new(command.clone()).source(concat!("skillaudit ", env!("CARGO_PKG_VERSION")));
    let mut roff = Vec::new();
    page.render(&mut roff)?;
    Ok((page.get_filename(), String::from_utf8(roff)?))
}

fn write_man_pages(command: &clap::Command, folder: &Path) -> anyhow::Result<()> {
    let (name, roff) = man_page(command)?;
    files::write_atomically(&folder.join(name), roff.as_bytes())?;
    command.get_subcommands().filter(|inner| !inner.is_hide_set()).try_for_each(|inner| write_man_pages(inner, folder))
}
