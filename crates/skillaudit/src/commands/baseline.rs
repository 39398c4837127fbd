use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail};
use skillaudit_model::Outcome;

use crate::pipeline::{AuditArgs, Pipeline};
use crate::settings::baseline::Draft;
use crate::{console, files};

#[derive(clap::Args)]
#[command(mut_arg("baseline", |flag| flag.hide(true)))]
pub(crate) struct Args {
    /// The skills whose findings to accept
    #[arg(value_name = "TARGET", default_value = ".", value_hint = clap::ValueHint::AnyPath)]
    targets: Vec<String>,

    /// The baseline to write or bring up to date; `-` for standard output
    #[arg(short, long, value_name = "PATH", default_value = "skillaudit-baseline.json")]
    output: PathBuf,

    /// Why the findings are accepted. Those accepted before keep their reasons
    #[arg(long, value_name = "TEXT", default_value = "Present when the baseline was made")]
    reason: String,

    #[command(flatten)]
    audit: AuditArgs,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    if args.audit.settings.baseline.is_some() {
        bail!("`baseline` takes no --baseline; to bring one up to date, name it with --output");
    }
    if args.reason.trim().is_empty() {
        bail!("--reason is empty");
    }
    let file = Some(args.output.as_path()).filter(|path| *path != Path::new("-"));
    file.map(files::check_writable).transpose()?;
    let mut draft = Draft::new(args.reason, file).context("only a skillaudit baseline is replaced")?;
    let pipeline = Pipeline::new(&args.audit)?;
    let (tally, mut unused, mut troubled) = (pipeline.tally(None), pipeline.unused_settings(), false);
    pipeline.audit_targets(&args.targets, |audit| {
        troubled |= tally.trouble(&audit).inspect(|trouble| console::error(trouble)).is_some();
        unused.look_around(&audit);
        draft.add(&audit);
        Ok(())
    })?;
    unused.mention();
    if troubled {
        bail!("no baseline was written, since it would be incomplete");
    }
    let [blocks, reviews, notes] = [Outcome::Block, Outcome::Review, Outcome::Pass].map(|outcome| draft.count(outcome));
    if let count @ 1.. = draft.dropped() {
        console::note(format_args!("entries dropped, as mended, expired or outside these targets: {count}"));
    }
    let json = draft.into_json()?;
    let Some(file) = file else { return console::print(&json).map(|()| ExitCode::SUCCESS) };
    files::write_atomically(file, json.as_bytes())?;
    console::note(format_args!(
        "findings accepted: {blocks} blocking, {reviews} for review, {notes} minor; scan with --baseline {}",
        file.display()
    ));
    Ok(ExitCode::SUCCESS)
}
