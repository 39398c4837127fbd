use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use skillaudit::files;
use skillaudit::installed::{Agent, Machine, Skill, across};
use skillaudit_report::{Format, Options};

use crate::args::AuditArgs;
use crate::console;
use crate::reporting::{self, ReportArgs, Reports};
use crate::views::installed as table;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only this agent's skills (repeatable)
    #[arg(long, value_parser = crate::args::one_of(Agent::ALL, Agent::as_str), value_delimiter = ',', ignore_case = true)]
    agent: Vec<Agent>,

    /// The project whose skills count beside your own
    #[arg(long, value_name = "DIR", default_value = ".", value_hint = clap::ValueHint::DirPath)]
    project: PathBuf,

    #[command(flatten)]
    reports: ReportArgs,

    #[command(flatten)]
    audit: AuditArgs,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    ensure!(args.project.is_dir(), "--project {}: no such folder", args.project.display());
    let pipeline = args.audit.pipeline()?;
    let machine = Machine::of_user(&args.project);
    let mut skills = machine.audit(&pipeline, &args.agent)?;
    across::judge(&machine, &mut skills);
    for skill in &mut skills {
        pipeline.settle(&mut skill.audit);
    }

    let mut reports = args.reports;
    // The table takes the place of the brief terminal report.
    if reports.format.is_none_or(|format| format == Format::Terminal) && !reports.verbose {
        match reports.output.take() {
            Some(path) => {
                files::write_atomically(&path, table::render(&machine, &skills, &Options::default()).as_bytes())?
            }
            None => console::print(&table::render(&machine, &skills, &reporting::terminal_options()))?,
        }
        let Some((format, path)) = reports.report.pop() else {
            let mut tally = pipeline.tally(reports.fail_on);
            for skill in &skills {
                tally.add(&skill.audit);
                tally.trouble(&skill.audit).into_iter().for_each(console::error);
            }
            return Ok(tally.exit_code());
        };
        (reports.format, reports.output) = (Some(format), Some(path));
    }
    let mut reports = Reports::open(&reports, &pipeline, skills.len())?;
    skills.into_iter().map(Skill::into_audit).try_for_each(|audit| reports.add(&audit))?;
    reports.finish()
}
