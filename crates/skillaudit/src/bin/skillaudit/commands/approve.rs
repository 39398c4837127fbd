use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use jiff::civil::Date;
use skillaudit::lock::{self, Approved, Approving, Check, Status};
use skillaudit::{settings, status};
use skillaudit_model::{Audit, Outcome};
use skillaudit_report::{diff, one_line};

use crate::args::LockArgs;
use crate::{console, reporting};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Approve a skill even though its outcome is `block`
    #[arg(long)]
    force: bool,

    /// Why you approve, for the lock
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,

    /// Who approves [default: your login name]
    #[arg(long, value_name = "NAME")]
    by: Option<String>,

    /// The last day on which the approval holds, in UTC
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = settings::parse_date)]
    expires: Option<Date>,

    /// Sign the lock with this SSH key; a public key names one in your agent
    #[arg(long, value_name = "KEY", value_hint = clap::ValueHint::FilePath)]
    sign: Option<PathBuf>,

    #[command(flatten)]
    lock: LockArgs,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let path = args.lock.path()?;
    if let (true, Some(folder)) = (args.lock.is_user(), path.parent()) {
        std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    }
    let mut how = Approving::default();
    (how.force, how.reason, how.by, how.expires, how.key) = (args.force, args.reason, args.by, args.expires, args.sign);
    match lock::approve(&args.lock.pipeline()?, &path, &args.lock.selection(), &how)? {
        Approved::Written { audits, checks, signer } => {
            let signed = signer.map(|signer| format!(", signed by {signer}")).unwrap_or_default();
            console::print(&receipt(&audits, &checks, &format!("{}{signed}", path.display())))?;
            Ok(ExitCode::SUCCESS)
        }
        Approved::Refused(refusals) => {
            refusals.iter().for_each(|it| console::error(format_args!("{} {}", it.path, it.cause)));
            let way = if refusals.iter().all(|it| it.is_forcible) { ", and accept them with --force" } else { "" };
            console::note(format_args!("nothing was approved; read the findings with `skillaudit scan`{way}"));
            Ok(ExitCode::from(status::FAILED))
        }
    }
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
