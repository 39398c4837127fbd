use std::process::ExitCode;

use skillaudit::policy::{self, Outline};
use skillaudit::status;
use skillaudit_model::policy::Fact;
use skillaudit_report::{one_line, path_in};

use crate::args::AuditArgs;
use crate::console;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    task: Task,
}

#[derive(clap::Subcommand)]
enum Task {
    /// Check the settings, and list each clause, rule and exception with its place
    Show {
        /// Write JSON
        #[arg(long)]
        json: bool,

        #[command(flatten)]
        audit: AuditArgs,
    },
    /// Try each rule of your own on its examples
    Test(AuditArgs),
    /// List the facts of skills, as a rule's condition reads them
    Facts {
        /// A skill, a folder of skills or a remote source
        #[arg(value_name = "TARGET", default_value = ".", value_hint = clap::ValueHint::AnyPath)]
        targets: Vec<String>,

        #[command(flatten)]
        audit: AuditArgs,
    },
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    match args.task {
        Task::Show { json, audit } => {
            let outline = policy::outline(&audit.pipeline()?);
            if json { console::print_json(&outline) } else { console::print(&table(&outline)) }?;
            Ok(ExitCode::SUCCESS)
        }
        Task::Test(audit) => test(&audit),
        Task::Facts { targets, audit } => facts(&targets, &audit),
    }
}

fn table(outline: &Outline) -> String {
    let mut lines: Vec<String> = outline.files.iter().map(|file| format!("read     {}", file.display())).collect();
    for entry in &outline.entries {
        let (values, managed) = (entry.values.join(", "), if entry.managed { "managed, " } else { "" });
        lines.push(format!("{:<8} {}: [{values}]  ({managed}{})", entry.effect, entry.name, entry.origin));
    }
    lines.extend(outline.entries.is_empty().then(|| "No policy is in force.".to_owned()));
    lines.iter().map(|line| format!("{}\n", one_line(line))).collect()
}

fn test(audit: &AuditArgs) -> anyhow::Result<ExitCode> {
    let trials = policy::test_rules(&audit.pipeline()?)?;
    let mut text = String::new();
    for (trial, fault) in trials.iter().filter_map(|trial| Some((trial, trial.fault?))) {
        text += &format!("{}: {}: {fault}\n", one_line(&trial.origin), trial.rule);
        text.extend(trial.facts.iter().map(|fact| format!("  {}\n", line("", fact))));
    }
    let failed = trials.iter().filter(|trial| trial.fault.is_some()).count();
    console::print(&format!("{text}{} passed, {failed} failed\n", trials.len() - failed))?;
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::from(status::FAILED) })
}

fn facts(targets: &[String], audit: &AuditArgs) -> anyhow::Result<ExitCode> {
    let pipeline = audit.pipeline()?.keeping_facts();
    let (tally, mut troubled) = (pipeline.tally(None), false);
    pipeline.audit_targets(targets, |audit| {
        troubled |= tally.trouble(&audit).inspect(|trouble| console::error(trouble)).is_some();
        console::print(&audit.facts.iter().map(|fact| line(&audit.path, fact) + "\n").collect::<String>())
    })?;
    Ok(if troubled { ExitCode::from(status::TROUBLE) } else { ExitCode::SUCCESS })
}

fn line(skill: &str, fact: &Fact) -> String {
    let fields = fact.fields().into_iter().filter(|(name, text)| *name != "file" && !text.is_empty());
    let fields: String = fields.map(|(name, text)| format!(" {name}={text:?}")).collect();
    one_line(&format!("{}:{}:{fields}", path_in(skill, &fact.file), fact.line)).to_string()
}
