use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail};
use skillaudit::files;
use skillaudit::settings::baseline::{Choice, Draft, Wanted};
use skillaudit_model::Outcome;

use crate::args::AuditArgs;
use crate::console;

const DEFAULT_REASON: &str = "Present when the baseline was made";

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
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,

    /// Add only the findings named by RULE, FILE:LINE, RULE@FILE[:LINE] or a fingerprint (repeatable)
    #[arg(long, value_name = "FINDING[=REASON]", value_parser = Choice::parse)]
    accept: Vec<Choice>,

    /// Accept notes too. They never fail a scan, so they are otherwise left out
    #[arg(long, conflicts_with = "accept")]
    notes: bool,

    #[command(flatten)]
    audit: AuditArgs,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    if args.audit.settings.baseline.is_some() {
        bail!("`baseline` takes no --baseline; to bring one up to date, name it with --output");
    }
    let wanted = wanted(args.accept, args.reason, args.notes)?;
    let file = Some(args.output.as_path()).filter(|path| *path != Path::new("-"));
    file.map(files::check_writable).transpose()?;
    let mut draft = Draft::new(wanted, file).context("only a skillaudit baseline is replaced")?;
    let pipeline = args.audit.pipeline()?;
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
    if let Some(choice) = draft.unmet_choice() {
        bail!("no finding matches `{choice}`, so no baseline was written; `skillaudit scan --verbose` lists them");
    }
    let [blocks, reviews, notes] = [Outcome::Block, Outcome::Review, Outcome::Pass].map(|outcome| draft.count(outcome));
    if let count @ 1.. = draft.dropped() {
        console::note(format_args!("entries dropped, as mended, expired or outside these targets: {count}"));
    }
    if let count @ 1.. = draft.alarms_left() {
        console::note(format_args!("findings that still count: {count}"));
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

fn wanted(choices: Vec<Choice>, reason: Option<String>, notes: bool) -> anyhow::Result<Wanted> {
    if reason.as_ref().is_some_and(|reason| reason.trim().is_empty()) {
        bail!("--reason is empty");
    }
    if choices.is_empty() {
        return Ok(Wanted::All { reason: reason.unwrap_or(DEFAULT_REASON.to_owned()), notes });
    }
    let with_reason = |choice: Choice| match choice.reason.clone().or(reason.clone()) {
        Some(reason) => Ok((choice, reason)),
        None => bail!("`{choice}` needs a reason: write --accept '{choice}=REASON', or give --reason"),
    };
    choices.into_iter().map(with_reason).collect::<anyhow::Result<_>>().map(Wanted::Chosen)
}
