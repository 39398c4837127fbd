use std::process::ExitCode;

use skillaudit::status;
use skillaudit_report::one_line;
use skillaudit_server::{Reaudited, Scope};

use crate::args::AuditArgs;
use crate::console;
use crate::service::{DatabaseArgs, Progress};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    database: DatabaseArgs,

    /// Also audit what is up to date, for the outside engines' newer answers
    #[arg(long)]
    all: bool,

    /// List the outcomes that would change, and store nothing
    #[arg(long)]
    preview: bool,

    #[command(flatten)]
    audit: AuditArgs,
}

#[derive(Default)]
struct Counts {
    audited: usize,
    changed: usize,
    failed: usize,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (options, auditor) = args.database.resolve(&args.audit)?;
    let mut scope = Scope::default();
    (scope.all, scope.preview) = (args.all, args.preview);
    let (mut counts, mut progress, mut printed) = (Counts::default(), None, Ok(()));
    let engine = auditor.engine().to_owned();
    skillaudit_server::reaudit(&options, scope, auditor, &mut |result| {
        let progress = progress.get_or_insert_with(|| Progress::new("Auditing", result.total));
        if let Err(error) = progress.above(|| counts.add(&result)) {
            printed = Err(error);
        }
        progress.advance();
    })?;
    drop(progress);
    printed?;
    let Counts { audited, changed, failed } = counts;
    console::note(match (audited + failed, args.preview) {
        (0, _) => format!("every audit is up to date with {engine}"),
        (_, true) => {
            format!("audited {audited} with {engine}: {changed} would change, {failed} failed; nothing was stored")
        }
        (_, false) => format!("audited {audited} with {engine}: {changed} changed, {failed} failed"),
    });
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::from(status::TROUBLE) })
}

impl Counts {
    /// Lists a changed outcome under each version that has it.
    fn add(&mut self, result: &Reaudited) -> anyhow::Result<()> {
        if let Some(cause) = &result.failure {
            self.failed += 1;
            console::error(format_args!("{} keeps its earlier audit: {cause}", result.releases.join(", ")));
            return Ok(());
        }
        self.audited += 1;
        if result.before == result.audit.outcome {
            return Ok(());
        }
        self.changed += 1;
        let (before, after, why) =
            (result.before.as_str(), result.audit.outcome.as_str(), one_line(&result.audit.summary));
        result
            .releases
            .iter()
            .try_for_each(|release| console::print(&format!("{release}: {before} -> {after}: {why}\n")))
    }
}
