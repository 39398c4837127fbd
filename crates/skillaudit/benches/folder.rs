//! Times skillaudit on a folder of skills, by stage, and beside the other scanners that are on `PATH`.
//!
//! `cargo bench -p skillaudit --bench folder -- FOLDER`
#![allow(clippy::print_stdout)]

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use clap::Parser;
use wait4::Wait4;

#[derive(Parser)]
struct Args {
    /// A folder of skills. Cargo runs benchmarks in the crate's folder, so give an absolute path
    folder: Option<PathBuf>,

    /// The program to time
    #[arg(long, env = "SKILLAUDIT", default_value = env!("CARGO_BIN_EXE_skillaudit"))]
    binary: PathBuf,

    /// How often skillaudit audits the whole folder; the run with the median CPU time is shown
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,

    /// How many skills, evenly spread, are audited as a process each
    #[arg(long, default_value_t = 300)]
    sample: usize,

    /// The same for each other scanner
    #[arg(long, default_value_t = 10)]
    peer_sample: usize,

    /// Leave out this other scanner (repeatable)
    #[arg(long, value_name = "PROGRAM")]
    skip: Vec<String>,

    /// Run other scanners even where `unshare` cannot keep them off the network
    #[arg(long)]
    allow_network: bool,

    /// Passed by Cargo
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

/// A program and the arguments that come before a folder of skills, and before one skill.
struct Scanner {
    name: &'static str,
    launcher: Vec<String>,
    batch: Vec<String>,
    single: Vec<String>,
    /// The exit statuses that stand for a verdict. Any other run measured a failure.
    verdicts: &'static [i32],
}

struct Usage {
    wall: Duration,
    cpu: Duration,
    peak_bytes: u64,
}

fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    let Some(folder) = &args.folder else {
        println!("skipped: name a folder of skills after `--`");
        return Ok(());
    };
    let folder = folder.canonicalize().with_context(|| format!("cannot open {}", folder.display()))?;
    let scratch = tempfile::tempdir()?;
    let no_settings = scratch.path().join("empty.toml");
    std::fs::write(&no_settings, "")?;
    let scan = words(&["scan", "--format=jsonl", "--allow-incomplete", "--config", &no_settings.to_string_lossy()]);
    let launcher = vec![args.binary.to_string_lossy().into_owned()];
    let ours = Scanner { name: "skillaudit", launcher, batch: scan.clone(), single: scan, verdicts: &[0, 1, 2] };

    // This first run also brings the files into memory for every scanner.
    let first = ours.command(&ours.batch, &folder).arg("--timings").output().context("cannot run skillaudit")?;
    let (skills, stages) = (audited_paths(&first.stdout), String::from_utf8_lossy(&first.stderr).into_owned());
    drop(first);
    ensure!(!skills.is_empty(), "no skill was audited: {stages}");
    println!("{} skills in {}\n\n{stages}", skills.len(), folder.display());

    println!(
        "{:<20}{:>9}{:>9}{:>10}{:>14}{:>11}{:>8}",
        "", "CPU s", "wall s", "peak MiB", "median ms", "99th ms", "sample"
    );
    ours.print_row(&folder, args.runs, &spread(&skills, args.sample))?;
    let mut cached = Scanner { name: "skillaudit, cached", ..ours };
    cached.batch.push(format!("--cache={}", scratch.path().join("cache").display()));
    cached.measure(&cached.batch, &folder)?;
    cached.print_row(&folder, args.runs, &[])?;

    for peer in peers(&args, scratch.path())? {
        if let Err(error) = peer.print_row(&folder, 1, &spread(&skills, args.peer_sample)) {
            println!("{:<20}not measured: {error:#}", peer.name);
        }
    }
    Ok(())
}

impl Scanner {
    fn command(&self, arguments: &[String], target: &Path) -> Command {
        let mut command = Command::new(&self.launcher[0]);
        command.args(&self.launcher[1..]).args(arguments).arg(target).stdin(Stdio::null());
        command
    }

    fn measure(&self, arguments: &[String], target: &Path) -> anyhow::Result<Usage> {
        let start = Instant::now();
        let ended = self.command(arguments, target).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?.wait4()?;
        let wall = start.elapsed();
        if !ended.status.code().is_some_and(|code| self.verdicts.contains(&code)) {
            bail!("{} on {}", ended.status, target.display());
        }
        Ok(Usage { wall, cpu: ended.rusage.utime + ended.rusage.stime, peak_bytes: ended.rusage.maxrss })
    }

    fn print_row(&self, folder: &Path, runs: u16, skills: &[&PathBuf]) -> anyhow::Result<()> {
        let mut batches = (0..runs).map(|_| self.measure(&self.batch, folder)).collect::<Result<Vec<_>, _>>()?;
        batches.sort_by_key(|usage| usage.cpu);
        let batch = &batches[batches.len() / 2];
        let mut singles: Vec<_> =
            skills.iter().filter_map(|skill| Some(self.measure(&self.single, skill).ok()?.wall)).collect();
        singles.sort();
        let percentile = |percent: usize| match singles.get(singles.len() * percent / 100) {
            Some(time) => format!("{:.1}", time.as_secs_f64() * 1000.0),
            None => "-".to_owned(),
        };
        let (cpu, wall, peak) = (batch.cpu.as_secs_f64(), batch.wall.as_secs_f64(), batch.peak_bytes >> 20);
        let (median, slow, sample) = (percentile(50), percentile(99), singles.len());
        println!("{:<20}{cpu:>9.2}{wall:>9.2}{peak:>10}{median:>14}{slow:>11}{sample:>8}", self.name);
        Ok(())
    }
}

/// The other scanners that are installed and can be kept off the network.
fn peers(args: &Args, scratch: &Path) -> anyhow::Result<Vec<Scanner>> {
    let defaults = scratch.join("cc-audit.json");
    std::fs::write(&defaults, "{}")?;
    let check = words(&["check", "--format", "json", "--config", &defaults.to_string_lossy()]);
    let cisco = |mode: &[&str]| words(&[mode, &["--use-behavioral", "--format", "json"]].concat());
    let known =
        [("cc-audit", check.clone(), check), ("skill-scanner", cisco(&["scan-all", "--recursive"]), cisco(&["scan"]))];
    let offline = ["unshare", "--map-root-user", "--net"];
    let isolates =
        Command::new(offline[0]).args(&offline[1..]).arg("true").output().is_ok_and(|run| run.status.success());
    let mut peers = Vec::new();
    for (name, batch, single) in known {
        if args.skip.iter().any(|skipped| skipped == name) {
            continue;
        } else if !is_on_path(name) {
            println!("{name:<20}not on PATH");
        } else if isolates || args.allow_network {
            let launcher = words(&[if isolates { &offline[..] } else { &[] }, &[name]].concat());
            peers.push(Scanner { name, launcher, batch, single, verdicts: &[0, 1] });
        } else {
            println!("{name:<20}not run: `unshare` cannot keep it off the network here (see --allow-network)");
        }
    }
    Ok(peers)
}

fn is_on_path(program: &str) -> bool {
    let file = format!("{program}{}", std::env::consts::EXE_SUFFIX);
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(&file).is_file())
}

fn audited_paths(jsonl: &[u8]) -> Vec<PathBuf> {
    let audits = serde_json::Deserializer::from_slice(jsonl).into_iter::<serde_json::Value>().map_while(Result::ok);
    audits
        .filter(|audit| audit["error"].is_null())
        .filter_map(|audit| audit["path"].as_str().map(PathBuf::from))
        .collect()
}

fn spread<T>(items: &[T], count: usize) -> Vec<&T> {
    let count = count.min(items.len());
    (0..count).map(|index| &items[index * items.len() / count]).collect()
}

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| (*word).to_owned()).collect()
}
