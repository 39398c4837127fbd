use std::process::ExitCode;

use serde_json::json;
use skillaudit::status;
use skillaudit_model::Outcome;

use crate::args::AuditArgs;
use crate::{console, reporting};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A skill, a folder of skills, a Markdown file, an archive or a remote source
    #[arg(value_name = "TARGET", default_value = ".", value_hint = clap::ValueHint::AnyPath)]
    targets: Vec<String>,

    /// A sheet to read, or one JSON object a skill
    #[arg(short, long, value_enum, default_value_t = Format::Terminal)]
    format: Format,

    #[command(flatten)]
    audit: AuditArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Terminal,
    #[value(alias = "json")]
    Jsonl,
}

/// Passes no judgement, so it exits 0 unless something went unread.
pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let pipeline = args.audit.pipeline()?;
    let (tally, options) = (pipeline.tally(None), reporting::terminal_options());
    let mut exit_code = ExitCode::SUCCESS;
    let mut separator = "";
    pipeline.audit_targets(&args.targets, |audit| {
        if let Some(trouble) = tally.trouble(&audit) {
            console::error(trouble);
            exit_code = ExitCode::from(status::TROUBLE);
        }
        if audit.outcome == Outcome::Error {
            return Ok(());
        }
        match args.format {
            Format::Terminal => {
                let sheet = skillaudit_report::authority_sheet(&audit, &options);
                console::print(&format!("{}{sheet}", std::mem::replace(&mut separator, "\n")))
            }
            Format::Jsonl => console::print_json(&json!({
                "schema": audit.schema,
                "path": audit.path,
                "name": audit.name,
                "digest": audit.digest,
                "risk": audit.risk,
                "complete": audit.coverage.complete,
                "authority": audit.authority,
            })),
        }
    })?;
    Ok(exit_code)
}
