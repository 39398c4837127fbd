use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use skillaudit::confine::{self, Error, Format, Permit, declaration};
use skillaudit::files;
use skillaudit::installed::Machine;
use skillaudit::pipeline::Pipeline;
use skillaudit::status::{self, Tally};
use skillaudit_model::{Audit, ComponentKind};

use crate::args::ConfineArgs;
use crate::console;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A skill, a folder of skills or a remote source [default: the lock's skills, or else the current folder]
    #[arg(value_name = "TARGET", value_hint = clap::ValueHint::AnyPath)]
    targets: Vec<String>,

    /// What to print
    #[arg(long = "for", value_name = "FORMAT", value_enum, ignore_case = true)]
    output_for: For,

    /// Take every skill, plugin and command that `skillaudit installed` finds
    #[arg(long, conflicts_with = "targets")]
    installed: bool,

    /// Write the policy to this file, which it then keeps skills from changing
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,

    /// With --for declaration, change the frontmatter instead of printing a patch
    #[arg(long, conflicts_with = "output")]
    write: bool,

    #[command(flatten)]
    confine: ConfineArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum For {
    /// Settings for sandbox-runtime
    Srt,
    /// Settings for Claude Code
    Claude,
    /// A permission profile for Codex
    Codex,
    /// A policy for NVIDIA OpenShell
    Openshell,
    /// A patch that gives the skill's frontmatter its allowed-tools and requires
    Declaration,
    /// What each skill is allowed and what is asked about it, one skill a line
    Jsonl,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    ensure!(!args.write || args.output_for == For::Declaration, "--write goes with --for declaration");
    args.output.as_deref().map_or(Ok(()), files::check_writable)?;
    let pipeline = args.confine.audit.pipeline()?;
    let mut ending = Ending { tally: pipeline.tally(None), is_refused: false, is_troubled: false };
    let text = match args.output_for {
        For::Srt => policy(&args, &pipeline, Some(Format::Srt), &mut ending)?,
        For::Claude => policy(&args, &pipeline, Some(Format::Claude), &mut ending)?,
        For::Codex => policy(&args, &pipeline, Some(Format::Codex), &mut ending)?,
        For::Openshell => policy(&args, &pipeline, Some(Format::OpenShell), &mut ending)?,
        For::Jsonl => policy(&args, &pipeline, None, &mut ending)?,
        For::Declaration => declarations(&args, &pipeline, &mut ending)?,
    };
    match &args.output {
        Some(path) if !text.is_empty() => files::write_atomically(path, text.as_bytes())?,
        _ => console::print(&text)?,
    }
    Ok(match (ending.is_refused, ending.is_troubled) {
        (true, _) => ExitCode::from(status::FAILED),
        (false, true) => ExitCode::from(status::TROUBLE),
        (false, false) => ExitCode::SUCCESS,
    })
}

/// Reports each skill that gets nothing, and remembers it for the exit status.
struct Ending {
    tally: Tally,
    is_refused: bool,
    is_troubled: bool,
}

impl Ending {
    fn attempt<T>(&mut self, audit: &Audit, make: impl FnOnce() -> Result<T, Error>) -> anyhow::Result<Option<T>> {
        if let Some(trouble) = self.tally.trouble(audit) {
            console::error(trouble);
            self.is_troubled = true;
        }
        match audit.error.is_none().then(make).transpose() {
            Err(refusal @ Error::Refused { .. }) => {
                console::error(refusal);
                self.is_refused = true;
                Ok(None)
            }
            made => Ok(made?),
        }
    }
}

fn each_audit(
    args: &Args,
    pipeline: &Pipeline,
    mut each: impl FnMut(Audit) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    if args.installed {
        let mut skills = Machine::of_user(&args.confine.workdir).audit(pipeline, &[])?;
        skills.retain(|it| !matches!(it.kind(), Some(ComponentKind::Instructions | ComponentKind::Settings)));
        ensure!(!skills.is_empty(), "no skill is installed");
        return skills.into_iter().try_for_each(|skill| each(skill.audit));
    }
    let here = [".".to_owned()];
    pipeline.audit_targets(if args.targets.is_empty() { &here } else { &args.targets }, each)
}

/// One policy for all the skills; or, with no format, a line for each.
fn policy(args: &Args, pipeline: &Pipeline, format: Option<Format>, ending: &mut Ending) -> anyhow::Result<String> {
    let mut confiner = args.confine.confiner(pipeline)?;
    args.output.iter().for_each(|path| confiner.site.seal(path));
    let (mut all, mut lines, mut is_any) = (Permit::default(), String::new(), false);
    let mut add = |audit: Audit| {
        match ending.attempt(&audit, || confiner.permit(&audit, &pipeline.policy_for(&audit)))? {
            Some(permit) if format.is_none() => {
                lines += &(files::harmless_json(&permit.to_json(&audit, &confiner.site).to_string()) + "\n");
            }
            Some(permit) => {
                all.merge(permit);
                is_any = true;
            }
            None => all.shut_out(&audit.path),
        }
        anyhow::Ok(())
    };
    match confiner.lock.as_ref().filter(|_| args.targets.is_empty() && !args.installed) {
        Some(lock) => {
            let (present, absent) = confine::locked_skills(lock);
            ensure!(!present.is_empty() || !absent.is_empty(), "the lock approves no skill");
            pipeline.audit_targets(&present, &mut add)?;
            absent.into_iter().try_for_each(add)?;
        }
        None => each_audit(args, pipeline, add)?,
    }
    let Some(format) = format.filter(|_| is_any) else { return Ok(lines) };
    let rendered = all.render(format, &confiner.site)?;
    all.notes.iter().chain(&rendered.limits).for_each(console::note);
    all.set_up().for_each(console::note);
    all.questions().for_each(console::question);
    Ok(rendered.text)
}

fn declarations(args: &Args, pipeline: &Pipeline, ending: &mut Ending) -> anyhow::Result<String> {
    let (answers, mut patch) = (args.confine.answers(), String::new());
    each_audit(args, pipeline, |audit| {
        let mut declare = || {
            for declaration in ending.attempt(&audit, || declaration::declare(&audit, &answers))?.unwrap_or_default() {
                let file = declaration.file.display();
                declaration.notes.iter().for_each(|note| console::note(format_args!("{file}: {note}")));
                if declaration.changes_nothing() {
                    console::note(format_args!("{file} already declares what it needs"));
                } else if args.write {
                    declaration.write()?;
                    console::note(format_args!("changed {file}"));
                } else {
                    patch += &declaration.patch()?;
                }
            }
            anyhow::Ok(())
        };
        if let Err(error) = declare() {
            console::error(format_args!("{error:#}"));
            ending.is_troubled = true;
        }
        Ok(())
    })?;
    Ok(patch)
}
