//! Sends a run's audits to each report that was asked for, with progress and errors on standard error.

mod sink;

use std::io::{IsTerminal, stderr};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressStyle};
use skillaudit::paths;
use skillaudit::pipeline::Pipeline;
use skillaudit::settings::UnusedSettings;
use skillaudit::status::{FailOn, Tally};
use skillaudit_model::Audit;
use skillaudit_report::{Format, Options};

use self::sink::Sink;
use crate::{args, console};

#[derive(Clone, Debug, Default, clap::Args)]
pub(crate) struct ReportArgs {
    /// The report's format [default: terminal]
    #[arg(short, long, ignore_case = true, value_parser = format_parser())]
    pub(crate) format: Option<Format>,

    /// Write the report here instead of standard output; a folder for many HTML pages
    #[arg(short, long, value_name = "PATH")]
    pub(crate) output: Option<PathBuf>,

    /// Write a further report from the same run (repeatable)
    #[arg(long, value_name = "FORMAT=PATH", value_parser = parse_report)]
    pub(crate) report: Vec<(Format, PathBuf)>,

    /// Leave suppressed findings out of SARIF, for GitHub, which shows them as open alerts
    #[arg(long, env = "SKILLAUDIT_SARIF_OPEN_ONLY", value_parser = clap::builder::FalseyValueParser::new())]
    pub(crate) sarif_open_only: bool,

    /// Exit 1 when a skill is at or above this outcome [default: block]
    #[arg(long, value_name = "OUTCOME", value_parser = args::one_of(FailOn::ALL, FailOn::as_str))]
    pub(crate) fail_on: Option<FailOn>,

    /// Show notes too, and every skill of a batch in full
    #[arg(short, long)]
    pub(crate) verbose: bool,
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::ALL.iter().map(|format| format.as_str())).try_map(|name| parse_format(&name))
}

fn parse_format(name: &str) -> Result<Format, String> {
    name.to_ascii_lowercase().parse().map_err(|error| format!("{error}"))
}

fn parse_report(text: &str) -> Result<(Format, PathBuf), String> {
    let (format, path) = text.split_once('=').filter(|(_, path)| !path.is_empty()).ok_or("expected FORMAT=PATH")?;
    Ok((parse_format(format)?, path.into()))
}

/// How to draw for standard output.
pub(crate) fn terminal_options() -> Options {
    let mut options = Options::default();
    options.color = console::stdout_has_colour();
    if let Some((width, _)) = terminal_size::terminal_size_of(std::io::stdout()) {
        options.width = usize::from(width.0).clamp(40, 120);
    }
    options
}

/// Every report of one run, and its exit status.
pub(crate) struct Reports {
    sinks: Vec<Sink>,
    /// Whether the first sink is the terminal report of a single audit, on standard output.
    shows_one: bool,
    /// The files and folders that reports go to, less those already found inside a skill.
    outputs: Vec<PathBuf>,
    tally: Tally,
    unused: UnusedSettings,
    progress: ProgressBar,
}

impl Reports {
    /// Prepares for `count` audits. A path that cannot be written fails here, before any work.
    pub(crate) fn open(args: &ReportArgs, pipeline: &Pipeline, count: usize) -> anyhow::Result<Self> {
        let main =
            (args.format.unwrap_or(Format::Terminal), args.output.clone().unwrap_or_else(|| sink::STDOUT.into()));
        let shows_one = count == 1 && main == (Format::Terminal, sink::STDOUT.into());
        let wanted: Vec<_> = std::iter::once(main).chain(args.report.iter().cloned()).collect();
        let progress = progress_bar(count);
        let mut sinks = Vec::new();
        for (index, (format, path)) in wanted.iter().enumerate() {
            if wanted[..index].iter().any(|(_, earlier)| earlier == path) {
                anyhow::bail!("two reports would both be written to {}", sink::describe(path));
            }
            sinks.push(Sink::open(*format, path, args, count, &progress)?);
        }
        let outputs = wanted.into_iter().map(|(_, path)| path).filter(|path| path != Path::new(sink::STDOUT)).collect();
        Ok(Self {
            sinks,
            shows_one,
            outputs,
            tally: pipeline.tally(args.fail_on),
            unused: pipeline.unused_settings(),
            progress,
        })
    }

    pub(crate) fn add(&mut self, audit: &Audit) -> anyhow::Result<()> {
        self.tally.add(audit);
        self.unused.look_around(audit);
        self.mention_outputs_inside(audit);
        if let Some(trouble) = self.tally.trouble(audit) {
            self.progress.suspend(|| console::error(trouble));
        }
        // It would only repeat the line on standard error.
        if audit.error.is_some() && std::mem::take(&mut self.shows_one) {
            self.sinks.remove(0);
        }
        for sink in &mut self.sinks {
            sink.add(audit)?;
        }
        self.progress.inc(1);
        Ok(())
    }

    fn mention_outputs_inside(&mut self, audit: &Audit) {
        let is_inside = |output: &mut PathBuf| {
            audit.source.is_none() && paths::absolute(output).starts_with(paths::absolute(audit.path.as_ref()))
        };
        for output in self.outputs.extract_if(.., is_inside) {
            let output = output.display();
            self.progress.suspend(|| {
                console::note(format_args!(
                    "{output} lies inside the skill, so the next audit will read it as part of it"
                ));
            });
        }
    }

    pub(crate) fn finish(self) -> anyhow::Result<ExitCode> {
        self.progress.finish_and_clear();
        // One report that cannot be written does not cost the others.
        let finished: Vec<_> = self.sinks.into_iter().map(Sink::finish).collect();
        self.unused.mention();
        self.tally.remark().into_iter().for_each(console::note);
        finished.into_iter().collect::<anyhow::Result<()>>()?;
        Ok(self.tally.exit_code())
    }
}

pub(crate) fn progress_bar(count: usize) -> ProgressBar {
    if count < 2 || !stderr().is_terminal() {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("Auditing [{bar:30}] {pos}/{len} skills, {eta} left");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
    ProgressBar::new(count as u64).with_style(style).with_finish(indicatif::ProgressFinish::AndClear)
}
