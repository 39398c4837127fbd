use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use skillaudit::lineage::{Indexer, Tracer};
use skillaudit::{files, status, targets};

use crate::args::{AuditArgs, OwnerArgs};
use crate::{console, reporting};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Folders of known skills
    #[arg(value_name = "FOLDER", required = true, value_hint = clap::ValueHint::AnyPath)]
    folders: Vec<String>,

    /// The index to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    /// These skills came before any that will be compared with them, so a like one is a copy
    #[arg(long, help_heading = "Lineage")]
    originals: bool,

    #[command(flatten)]
    audit: AuditArgs,

    #[command(flatten)]
    owners: OwnerArgs,
}

/// Passes no judgement, so it exits 0 unless a skill had to be left out.
pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    files::check_writable(&args.output)?;
    let pipeline = args.audit.pipeline()?;
    let plan = pipeline.plan(&args.folders);
    let mut ownership = args.owners.resolve_for(&plan)?;
    ownership.originals = args.originals;
    let mut indexer = Indexer::new(&ownership, &args.folders)?;
    let (progress, mut ownerless) = (reporting::progress_bar(plan.audit_count()), 0);
    pipeline.with_tracer(Tracer::new(ownership, None)).run_traced(&plan, |audit, traced| {
        progress.inc(1);
        targets::failure(&audit).inspect(|failure| progress.suspend(|| console::error(failure)));
        ownerless += usize::from(traced.as_ref().is_some_and(|traced| !traced.has_owner()));
        traced.map_or(Ok(()), |traced| indexer.add(traced))
    })?;
    progress.finish_and_clear();
    let skills = indexer.skills();
    ensure!(skills > 0, "no skill could be indexed, so {} was not written", args.output.display());
    let kilobytes = indexer.write(&args.output)?.div_ceil(1000);
    if ownerless > 0 {
        console::note(format_args!(
            "skills with no known owner, whose own updates may look like copies: {ownerless}; give --layout, --catalog or --owner"
        ));
    }
    console::note(format_args!(
        "skills indexed: {skills}, in {kilobytes} kB; scan with --index {}",
        args.output.display()
    ));
    Ok(if skills == plan.audit_count() { ExitCode::SUCCESS } else { ExitCode::from(status::TROUBLE) })
}
