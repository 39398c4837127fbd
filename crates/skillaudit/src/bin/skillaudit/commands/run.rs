use std::path::Path;
use std::process::ExitCode;

use anyhow::{bail, ensure};
use skillaudit::confine::{Engine, Error};
use skillaudit::{status, targets};

use crate::args::ConfineArgs;
use crate::console;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The skill's folder
    #[arg(value_name = "SKILL", value_hint = clap::ValueHint::DirPath)]
    skill: String,

    /// The program and its arguments
    #[arg(value_name = "COMMAND", last = true, required = true)]
    command: Vec<String>,

    #[command(flatten)]
    confine: ConfineArgs,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let skill = &args.skill;
    ensure!(!targets::is_remote(skill) && Path::new(skill).is_dir(), "{}: no such folder", targets::label(skill));
    let pipeline = args.confine.audit.pipeline()?;
    let confiner = args.confine.confiner(&pipeline)?;
    let audits = pipeline.audit_target(skill);
    let [audit] = audits.as_slice() else { bail!("{skill} holds {} skills: name one", audits.len()) };
    let permit = match confiner.permit(audit, &pipeline.policy_for(audit)) {
        Err(refusal @ Error::Refused { .. }) => {
            console::error(refusal);
            return Ok(ExitCode::from(status::FAILED));
        }
        permit => permit?,
    };
    if let Some(trouble) = pipeline.tally(None).trouble(audit) {
        bail!("nothing was run: {trouble}");
    }
    // Its workers need not outlast the audit.
    drop(pipeline);

    let ended = Engine::find(&permit)?.run(&permit, &confiner.site, &args.command)?;
    ended.refusals.iter().for_each(console::error);
    if ended.status != 0 && ended.refusals.is_empty() {
        permit.questions().for_each(console::question);
    }
    Ok(ExitCode::from(ended.status))
}
