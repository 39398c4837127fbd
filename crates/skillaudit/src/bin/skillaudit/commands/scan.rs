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

    /// Audit every file of each target, whether or not it belongs to a skill
    #[arg(long)]
    whole: bool,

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
    let index = args.index.as_deref().map(Index::open).transpose()?;
    ensure!(
        index.is_some() || args.owners == OwnerArgs::default(),
        "owners and dates only bear on lineage, which needs --index"
    );
    let (mut pipeline, ownership) = (args.audit.pipeline()?, args.owners.resolve()?);
    let mut plan = if args.whole { pipeline.plan_whole(&args.targets) } else { pipeline.plan(&args.targets) };
    if let Some(shard) = args.shard {
        plan.keep_shard(shard);
    }
    if let Some(index) = index {
        index.check_for(plan.audit_count())?;
        pipeline = pipeline.with_tracer(Tracer::new(ownership, Some(index)));
    }
    let mut reports = Reports::open(&args.reports, &pipeline, plan.audit_count())?;
    pipeline.run(&plan, |audit| reports.add(&audit))?;
    reports.finish()
}
