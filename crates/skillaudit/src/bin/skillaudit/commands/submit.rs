use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{OnceLock, mpsc};
use std::thread;

use anyhow::{Context, bail, ensure};
use skillaudit::status;
use skillaudit::status::FailOn;
use skillaudit_core::Limits;
use skillaudit_model::Outcome;
use skillaudit_report::one_line;

use crate::console;
use crate::service::Progress;
use crate::service::client::{Failure, Release, Remote};
use crate::service::parcel::{Names, Parcel, is_checkout};

const SENDERS: usize = 4;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Folders to search for skills, or archives of one skill each
    #[arg(value_name = "TARGET", required = true)]
    targets: Vec<PathBuf>,

    /// The service's address
    #[arg(long, value_name = "URL", env = "SKILLAUDIT_SERVER", hide_env_values = true)]
    #[arg(default_value = "http://127.0.0.1:8080")]
    server: String,

    /// The token that allows writing
    #[arg(long, env = "SKILLAUDIT_TOKEN", hide_env_values = true)]
    token: Option<String>,

    #[command(flatten)]
    names: Names,

    /// End once the skills are accepted, without waiting for their audits
    #[arg(long)]
    no_wait: bool,

    /// Exit with 1 if a skill's outcome is this or worse, or it breaches the service's policy
    #[arg(long, value_name = "OUTCOME", conflicts_with = "no_wait")]
    #[arg(value_parser = crate::args::one_of(FailOn::ALL, FailOn::as_str))]
    fail_on: Option<FailOn>,
}

struct Delivery {
    label: String,
    release: Release,
    was_sent: bool,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let token =
        args.token.as_deref().context("set SKILLAUDIT_TOKEN to the token that `serve` showed on its first start")?;
    ensure!(args.server.contains("://"), "--server needs a scheme, as in http://127.0.0.1:8080");
    let remote = Remote::new(&args.server, token);
    let skills = find(&args.targets)?;
    ensure!(args.names.skill.is_none() || skills.len() == 1, "--skill names one skill, but there are {}", skills.len());

    let deliveries = deliver(&remote, &skills, &args.names)?;
    let (sent, refused) =
        (deliveries.iter().filter(|delivery| delivery.was_sent).count(), skills.len() - deliveries.len());
    console::note(format_args!("{sent} sent, {} already there, {refused} not accepted", deliveries.len() - sent));
    let (outcomes, is_in_breach) = if args.no_wait { Default::default() } else { report(&remote, deliveries)? };

    let fails = |limit: FailOn| {
        is_in_breach || outcomes.iter().any(|outcome| (limit.outcome()..Outcome::Error).contains(outcome))
    };
    Ok(if args.fail_on.is_some_and(fails) {
        ExitCode::FAILURE
    } else if refused > 0 || outcomes.contains(&Outcome::Error) {
        ExitCode::from(status::TROUBLE)
    } else {
        ExitCode::SUCCESS
    })
}

fn find(targets: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
    let mut skills = Vec::new();
    for target in targets {
        if target.is_file() {
            skills.push(target.clone());
            continue;
        }
        for source in skillaudit_core::discover(target, &Limits::default()).context(target.display().to_string())? {
            if source.is_configuration() {
                console::note(format_args!("{}: configuration outside any skill is not sent", source.label()));
                continue;
            }
            if is_checkout(source.path()) {
                console::note(format_args!("{}: its .git folder is not sent, and so not audited", source.label()));
            }
            skills.push(source.path().to_owned());
        }
    }
    ensure!(!skills.is_empty(), "no skill found");
    Ok(skills)
}

/// Sends every skill, and gives those that the service now holds, in order. It stops when the service fails.
fn deliver(remote: &Remote, skills: &[PathBuf], names: &Names) -> anyhow::Result<Vec<Delivery>> {
    let (progress, next, fatal) = (Progress::new("Sending", skills.len()), AtomicUsize::new(0), OnceLock::new());
    let deliver_one = |path| {
        let parcel = Parcel::of(path, names).map_err(|error| Failure::Skill(format!("{error:#}")))?;
        remote.deliver(&parcel).map(|(release, was_sent)| Delivery { label: parcel.label(), release, was_sent })
    };
    let (delivered, deliveries) = mpsc::channel();
    let send = || {
        let claim =
            || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&at| at < skills.len() && fatal.get().is_none());
        for at in std::iter::from_fn(claim) {
            match deliver_one(&skills[at]) {
                Ok(delivery) => drop(delivered.send((at, delivery))),
                Err(Failure::Service(cause)) => drop(fatal.set(cause)),
                Err(cause) => progress.above(|| console::error(format_args!("{}: {cause}", skills[at].display()))),
            }
            progress.advance();
        }
    };
    thread::scope(|scope| (0..SENDERS).for_each(|_| drop(scope.spawn(send))));
    let mut deliveries: Vec<_> = deliveries.try_iter().collect();
    match (fatal.get(), deliveries.len()) {
        (Some(cause), 0) => bail!("{cause}"),
        (Some(cause), done) => bail!("{cause}; {done} of {} are there, and the same command resumes", skills.len()),
        (None, _) => deliveries.sort_by_key(|(at, _)| *at),
    }
    Ok(deliveries.into_iter().map(|(_, delivery)| delivery).collect())
}

/// Waits for each audit and prints its outcome and page. Also says whether any breaches the policy.
fn report(remote: &Remote, deliveries: Vec<Delivery>) -> anyhow::Result<(Vec<Outcome>, bool)> {
    let (progress, mut outcomes) = (Progress::new("Auditing", deliveries.len()), Vec::new());
    let mut is_in_breach = false;
    for Delivery { label, release, .. } in deliveries {
        let release = match remote.wait(release) {
            Ok(release) => release,
            Err(cause) => bail!("{cause}; the skills are stored, and the same command resumes"),
        };
        let outcome = release.outcome().unwrap_or_default();
        let mut text = format!("{:<6}  {label}  {}\n", outcome.as_str(), one_line(&remote.page(&release)));
        if let Some(summary) = release.explanation() {
            text.push_str(&format!("        {}\n", one_line(&summary)));
        }
        progress.above(|| console::print(&text))?;
        progress.advance();
        outcomes.push(outcome);
        is_in_breach |= release.breaches > 0;
    }
    drop(progress);
    let counts = [Outcome::Pass, Outcome::Review, Outcome::Block, Outcome::Error]
        .map(|wanted| format!("{} {}", outcomes.iter().filter(|outcome| **outcome == wanted).count(), wanted.as_str()));
    console::note(counts.join(", "));
    Ok((outcomes, is_in_breach))
}
