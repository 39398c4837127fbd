use std::process::ExitCode;

use anyhow::{Context, bail};
use skillaudit::lock::{Check, Lock, Status};
use skillaudit::{files, status, targets};
use skillaudit_model::{Audit, Outcome};
use skillaudit_report::{diff, one_line};

use crate::args::LockArgs;
use crate::{console, reporting};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Approve a skill even though its outcome is `block`
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    lock: LockArgs,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let path = args.lock.path()?;
    if let (true, Some(folder)) = (args.lock.is_user(), path.parent()) {
        std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    }
    files::check_writable(&path)?;
    let mut lock = if path.exists() { Lock::read(&path)? } else { Lock::empty(&path) };
    let survey = args.lock.survey(&lock)?;
    for audit in &survey.audits {
        if let Some(failure) = targets::failure(audit) {
            bail!("{failure}; nothing was approved");
        }
        if lock.lies_in(&audit.path) && audit.coverage.files.iter().any(is_instructions) {
            bail!("the lock would lie inside the skill {} and change it: give --lock a path outside", audit.path);
        }
    }

    let checks = lock.verify(&survey.targets, &survey.audits);
    let is_refused =
        |(audit, check): &(&Audit, &Check)| audit.outcome == Outcome::Block && check.status != Status::Unchanged;
    let refused: Vec<_> = survey.audits.iter().zip(&checks).filter(is_refused).collect();
    if !args.force && !refused.is_empty() {
        refused
            .iter()
            .for_each(|(audit, _)| console::error(format_args!("{} is blocked: {}", audit.path, audit.summary)));
        console::note("nothing was approved; read the findings with `skillaudit scan`, and accept them with --force");
        return Ok(ExitCode::from(status::FAILED));
    }

    checks.iter().for_each(|check| lock.forget_if_superseded(check));
    survey.audits.iter().try_for_each(|audit| lock.approve(audit))?;
    lock.write()?;
    console::print(&receipt(&survey.audits, &checks, &path.display().to_string()))?;
    Ok(ExitCode::SUCCESS)
}

/// Tells a skill from loose agent settings, whose digest covers only their own files.
fn is_instructions(file: &skillaudit_model::FileRecord) -> bool {
    let path = file.path.to_lowercase();
    matches!(path.as_str(), "skill.md" | "skills.md") || path.ends_with("plugin.json")
}

/// What the user has just agreed to.
fn receipt(audits: &[Audit], checks: &[Check], lock: &str) -> String {
    let options = reporting::terminal_options();
    let mut text = String::new();
    for (audit, check) in audits.iter().zip(checks).filter(|(_, check)| check.status != Status::Unchanged) {
        let accepted = match audit.findings.iter().filter(|finding| finding.outcome() > Outcome::Pass).count() {
            0 => String::new(),
            1 => ", 1 finding accepted".to_owned(),
            count => format!(", {count} findings accepted"),
        };
        let verb = if check.status == Status::NeverApproved { "approved" } else { "updated " };
        text += &format!(
            "{verb}  {}  ({}, {} risk{accepted})\n",
            one_line(&audit.path),
            audit.outcome.as_str(),
            audit.risk.as_str()
        );
        if let Some(changes) =
            check.diff.as_ref().filter(|_| check.status != Status::NeverApproved || audits.len() == 1)
        {
            text += &diff::terminal_changes(changes, &options);
        }
    }
    for gone in checks.iter().filter(|check| check.status == Status::Gone) {
        text += &format!("dropped   {}  (gone)\n", one_line(&gone.path));
    }
    let skills = if audits.len() == 1 { "skill" } else { "skills" };
    format!("{text}{} {skills} approved in {}\n", audits.len(), one_line(lock))
}
