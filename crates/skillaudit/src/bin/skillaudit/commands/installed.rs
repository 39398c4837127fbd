use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::ensure;
use skillaudit::files;
use skillaudit::installed::{Agent, Machine, cyclonedx};
use skillaudit_report::{Format, Options};

use crate::args::AuditArgs;
use crate::console;
use crate::reporting::{self, ReportArgs, Reports};
use crate::views::installed as table;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only what this agent loads, such as claude, codex, cursor or openclaw (repeatable)
    #[arg(long, value_parser = parse_agent, value_delimiter = ',')]
    agent: Vec<Agent>,

    /// The project whose skills count beside your own
    #[arg(long, value_name = "DIR", default_value = ".", value_hint = clap::ValueHint::DirPath)]
    project: PathBuf,

    /// Also write the inventory as a CycloneDX 1.6 bill of materials; - writes it in place of the table
    #[arg(long, value_name = "PATH")]
    cyclonedx: Option<PathBuf>,

    #[command(flatten)]
    reports: ReportArgs,

    #[command(flatten)]
    audit: AuditArgs,
}

fn parse_agent(name: &str) -> Result<Agent, String> {
    let known = || Agent::all().map(Agent::as_str).collect::<Vec<_>>().join(", ");
    Agent::named(name).ok_or_else(|| format!("the agents are {}", known()))
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    ensure!(args.project.is_dir(), "--project {}: no such folder", args.project.display());
    let exports_to_stdout = args.cyclonedx.as_deref() == Some(Path::new("-"));
    let reports_to_stdout = args.reports.output.is_none() && (args.reports.format.is_some() || args.reports.verbose);
    ensure!(!(exports_to_stdout && reports_to_stdout), "two reports would both be written to standard output");
    args.cyclonedx.as_deref().filter(|_| !exports_to_stdout).map(files::check_writable).transpose()?;
    let pipeline = args.audit.pipeline()?;
    let machine = Machine::of_user(&args.project);
    let skills = machine.inventory(&pipeline, &args.agent)?;

    if let Some(path) = &args.cyclonedx {
        let bill = files::harmless_json(&format!("{:#}\n", cyclonedx(&skills)));
        if exports_to_stdout { console::print(&bill)? } else { files::write_atomically(path, bill.as_bytes())? }
    }

    let mut reports = args.reports;
    // The table takes the place of the brief terminal report.
    if reports.format.is_none_or(|format| format == Format::Terminal) && !reports.verbose {
        match reports.output.take() {
            Some(path) => {
                files::write_atomically(&path, table::render(&machine, &skills, &Options::default()).as_bytes())?
            }
            None if exports_to_stdout => {}
            None => console::print(&table::render(&machine, &skills, &reporting::terminal_options()))?,
        }
        let Some((format, path)) = reports.report.pop() else {
            let mut tally = pipeline.tally(reports.fail_on);
            for skill in &skills {
                tally.add(&skill.audit);
                tally.trouble(&skill.audit).into_iter().for_each(console::error);
            }
            tally.remark().into_iter().for_each(console::note);
            return Ok(tally.exit_code());
        };
        (reports.format, reports.output) = (Some(format), Some(path));
    }
    let mut reports = Reports::open(&reports, &pipeline, skills.len())?;
    skills.iter().try_for_each(|skill| reports.add(&skill.audit))?;
    reports.finish()
}
