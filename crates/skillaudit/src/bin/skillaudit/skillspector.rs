//! Answers SkillSpector's `scan` call when the binary is linked under that name.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use skillaudit::status::{self, FailOn};
use skillaudit_model::Outcome;
use skillaudit_report::Format;

use crate::args::AuditArgs;
use crate::reporting::{ReportArgs, Reports};

const NAME: &str = "skillspector";

/// skillaudit, answering SkillSpector's calls
#[derive(clap::Parser)]
#[command(name = NAME, version = concat!("(skillaudit ", env!("CARGO_PKG_VERSION"), ")"))]
pub(crate) enum Call {
    /// Audit a skill. Exits 1 when it is blocked and 2 on an error
    Scan(Scan),
}

#[derive(clap::Args)]
#[command(mut_arg("yara", |flag| flag.visible_alias("yara-rules-dir")))]
pub(crate) struct Scan {
    /// A skill, a folder of skills, a Markdown file, an archive or a remote source
    target: String,

    /// The report's format; json is SkillSpector's
    #[arg(short, long, value_enum, ignore_case = true, default_value_t = TheirFormat::Terminal)]
    format: TheirFormat,

    /// Write the report here instead of standard output
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,

    /// Exit 1 when instructions or code went unread
    #[arg(long)]
    fail_on_incomplete: bool,

    /// Show notes too
    #[arg(long)]
    verbose: bool,

    /// Search the target for skills and audit each, in place of all of its files
    #[arg(short, long)]
    recursive: bool,

    /// Accepted; suppressed findings are always listed
    #[arg(long = "show-suppressed")]
    _show_suppressed: bool,

    #[command(flatten)]
    audit: AuditArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum TheirFormat {
    Terminal,
    Json,
    Markdown,
    Sarif,
}

pub(crate) fn is_called() -> bool {
    let program = std::env::args_os().next().unwrap_or_default();
    Path::new(&program).file_stem().is_some_and(|name| name.eq_ignore_ascii_case(NAME))
}

pub(crate) fn run(Call::Scan(mut scan): Call) -> anyhow::Result<ExitCode> {
    let format = match scan.format {
        TheirFormat::Terminal => Format::Terminal,
        TheirFormat::Json => Format::Skillspector,
        TheirFormat::Markdown => Format::Markdown,
        TheirFormat::Sarif => Format::Sarif,
    };
    // Its callers expect a status that agrees with the score, whatever the user's own settings say.
    let (fail_on, verbose) = (Some(FailOn::Block), scan.verbose);
    let wanted = ReportArgs { format: Some(format), output: scan.output, fail_on, verbose, ..ReportArgs::default() };
    scan.audit.settings.allow_incomplete = true;

    let pipeline = scan.audit.pipeline()?;
    let plan = if scan.recursive { pipeline.plan(&[scan.target]) } else { pipeline.plan_whole(&[scan.target]) };
    let mut reports = Reports::open(&wanted, &pipeline, plan.audit_count())?;
    let mut incomplete = false;
    pipeline.run(&plan, |audit| {
        incomplete |= audit.outcome != Outcome::Error && !audit.coverage.complete;
        reports.add(&audit)
    })?;
    let exit_code = reports.finish()?;
    Ok(if incomplete && scan.fail_on_incomplete { ExitCode::from(status::FAILED) } else { exit_code })
}
