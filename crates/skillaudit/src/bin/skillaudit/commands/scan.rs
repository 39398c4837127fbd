use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use skillaudit::lineage::{Index, Tracer};
use skillaudit::pipeline::Shard;

use crate::args::{AuditArgs, OwnerArgs};
use crate::reporting::{ReportArgs, Reports};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A skill, a folder of skills, a Markdown file, an archive or a remote source
    #[arg(value_name = "TARGET", default_value = ".", value_hint = clap::ValueHint::AnyPath)]
    targets: Vec<String>,

    #[command(flatten)]
    reports: ReportArgs,

    /// Audit only part I of N of the skills, counting from 1
    #[arg(long, value_name = "I/N", help_heading = "Speed")]
    shard: Option<Shard>,

    #[command(flatten)]
    audit: AuditArgs,

    /// Compare each skill with the known ones in this file, which `skillaudit index` wrote
    #[arg(long, value_name = "FILE", help_heading = "Lineage")]
    index: Option<PathBuf>,

    #[command(flatten)]
    owners: OwnerArgs,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut pipeline = args.audit.pipeline()?;
    if let Some(index) = &args.index {
        pipeline = pipeline.with_tracer(Tracer::new(args.owners.resolve()?, Some(Index::open(index)?)));
    } else {
        ensure!(args.owners == OwnerArgs::default(), "owners and dates only bear on lineage, which needs --index");
    }
    let mut plan = pipeline.plan(&args.targets);
    if let Some(shard) = args.shard {
        plan.keep_shard(shard);
    }
    let mut reports = Reports::open(&args.reports, &pipeline, plan.len())?;
    pipeline.run(&plan, |audit| reports.add(&audit))?;
    reports.finish()
}
