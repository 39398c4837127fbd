use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::json;
use skillaudit::lineage::{Index, Survey, Tracer};
use skillaudit::{status, targets};
use skillaudit_model::SCHEMA;

use crate::args::{AuditArgs, OwnerArgs};
use crate::{console, reporting, views};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Folders of skills
    #[arg(value_name = "FOLDER", required = true, value_hint = clap::ValueHint::AnyPath)]
    folders: Vec<String>,

    /// A list to read, one JSON object, or one for each campaign
    #[arg(short, long, value_enum, default_value_t = Format::Terminal)]
    format: Format,

    /// Show every campaign with all its evidence and members
    #[arg(short, long)]
    verbose: bool,

    /// Also count what a copy adds to a skill of this index as planted
    #[arg(long, value_name = "FILE", help_heading = "Lineage")]
    index: Option<PathBuf>,

    #[command(flatten)]
    audit: AuditArgs,

    #[command(flatten)]
    owners: OwnerArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Terminal,
    Json,
    Jsonl,
}

/// It is no gate, so it exits 0 unless a skill had to be left out.
pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let index = args.index.as_deref().map(Index::open).transpose()?;
    let pipeline = args.audit.pipeline()?;
    let plan = pipeline.plan(&args.folders);
    index.iter().try_for_each(|index| index.check_for(plan.audit_count()))?;
    let tracer = Tracer::new(args.owners.resolve_for(&plan)?, index);
    let (progress, mut survey) = (reporting::progress_bar(plan.audit_count()), Survey::default());
    pipeline.with_tracer(tracer).run_traced(&plan, |audit, traced| {
        progress.inc(1);
        targets::failure(&audit).inspect(|failure| progress.suspend(|| console::error(failure)));
        traced.into_iter().for_each(|traced| survey.add(&audit, traced));
        Ok(())
    })?;
    progress.finish_and_clear();
    let skills = survey.skills();
    anyhow::ensure!(skills > 0, "no skill could be read");
    let campaigns = survey.campaigns();
    match args.format {
        Format::Terminal => {
            let mut options = reporting::terminal_options();
            options.verbose = args.verbose;
            console::print(&views::campaigns::terminal(&campaigns, skills, &options))?;
        }
        Format::Json => console::print_json(&json!({ "schema": SCHEMA, "skills": skills, "campaigns": campaigns }))?,
        Format::Jsonl => campaigns.iter().try_for_each(console::print_json)?,
    }
    Ok(if skills == plan.audit_count() { ExitCode::SUCCESS } else { ExitCode::from(status::TROUBLE) })
}
