//! The model behind a coding agent that the user has installed and logged in to.
//!
//! The prompt is hostile, so each agent is started with no tool, hook, skill, plugin, server, memory or history.

mod claude;
mod codex;
mod gemini;

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use semver::Version;
use serde_json::Value;

use super::process::{Finished, Scratch, without_keys};
use super::{Backend, Reply};
use crate::engines::evidence::tidy;
use crate::engines::health::Health;
use crate::engines::llm::prompt::Question;
use crate::engines::{Failure, Outgoing, user_file};

/// A program that can review with its user's login.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
}

impl Agent {
    /// In the order in which they are sought.
    const ALL: [Self; 3] = [Self::Claude, Self::Codex, Self::Gemini];

    /// Its command, its name, and the oldest version that was seen to turn everything off.
    fn particulars(self) -> (&'static str, &'static str, Version) {
        match self {
            Self::Claude => ("claude", "Claude Code", Version::new(2, 1, 358)),
            Self::Codex => ("codex", "Codex", Version::new(0, 177, 0)),
            Self::Gemini => ("gemini", "Gemini CLI", Version::new(0, 72, 0)),
        }
    }

    fn locate(self) -> Option<PathBuf> {
        let endings: &[&str] = if cfg!(windows) { &["exe", "cmd"] } else { &[""] };
        let stems = search_path().into_iter().map(|folder| folder.join(self.particulars().0));
        stems.flat_map(|stem| endings.iter().map(move |ending| stem.with_extension(ending))).find(|it| is_program(it))
    }
}

fn is_program(path: &Path) -> bool {
    #[cfg(unix)]
    if path.metadata().is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o111 == 0) {
        return false;
    }
    path.is_file()
}

/// `PATH`, less the folders that could be the skill's own: relative ones, and those that `npx` adds for the current folder.
fn search_path() -> Vec<PathBuf> {
    let here = std::env::current_dir().unwrap_or_default();
    let is_local = |folder: &Path| here.ancestors().any(|above| folder == above.join("node_modules/.bin"));
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).filter(|folder| folder.is_absolute() && !is_local(folder)).collect()
}

/// What differs from one agent to the next.
trait Driver: Send + Sync {
    /// Who receives the text, going by the user's settings.
    fn destination(&self) -> String;

    /// The model that the user's settings or variables name.
    fn model(&self) -> Option<String>;

    /// A sign with which a prompt makes it load something, and the wide twin that is sent instead.
    fn sigil(&self) -> Option<(&'static str, &'static str)> {
        None
    }

    /// Turns everything off, and puts `instructions` in place of its own.
    fn prepare(&self, command: &mut Command, scratch: &Scratch, instructions: &str) -> io::Result<()>;

    /// The reply, or the agent's own words for what went wrong, if it had any.
    fn read(&self, run: &Finished) -> Result<Reply, Option<String>>;
}

/// An agent's program.
struct Program {
    path: PathBuf,
    title: &'static str,
    timeout: Duration,
}

impl Program {
    fn failure(&self, cause: impl std::fmt::Display) -> Failure {
        Failure::new(format!("{} failed: {cause}", self.title))
    }

    /// It may be a script that looks up its own interpreter.
    fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.env("PATH", std::env::join_paths(search_path()).unwrap_or_default());
        command
    }

    /// What it prints about itself, in a home with nothing of the user's.
    fn query(&self, arguments: &[&str]) -> Result<String, Failure> {
        let run = Scratch::new().and_then(|scratch| {
            let homes = ["CODEX_HOME", "GEMINI_CLI_HOME"].map(|name| (name, scratch.path()));
            scratch.run(self.command().args(arguments).envs(homes), "", self.timeout)
        });
        let run = run.map_err(|error| self.failure(error))?;
        if run.status.success() { Ok(run.output) } else { Err(self.failure(run.last_words())) }
    }

    fn version(&self) -> Result<Version, Failure> {
        let said = self.query(&["--version"])?;
        let version = said.split_whitespace().find_map(|word| Version::parse(word).ok());
        version.ok_or_else(|| self.failure("`--version` gives no version"))
    }
}

pub(super) struct Installed {
    program: Program,
    version: Version,
    model: Option<String>,
    driver: Box<dyn Driver>,
    health: Health,
}

impl Installed {
    /// The agent that is asked for, or else the first that is installed.
    pub(super) fn find(wanted: Option<Agent>, model: Option<String>, timeout: Duration) -> Result<Self, Failure> {
        let mut candidates = Agent::ALL.into_iter().filter(|&agent| wanted.is_none_or(|wanted| wanted == agent));
        let (agent, path) = candidates.find_map(|it| Some((it, it.locate()?))).ok_or_else(|| missing(wanted))?;
        let (_, title, oldest) = agent.particulars();
        let program = Program { path, title, timeout };
        let version = program.version()?;
        if version < oldest {
            return Err(Failure::new(format!(
                "{title} {version} is not known to run with its tools, hooks and memory off, and a skill's text is \
                 hostile; update it to {oldest} or later"
            )));
        }
        let driver: Box<dyn Driver> = match agent {
            Agent::Claude => Box::new(claude::Claude::new()),
            Agent::Codex => Box::new(codex::Codex::new(&program)?),
            Agent::Gemini => Box::new(gemini::Gemini::new()?),
        };
        Ok(Self { program, version, model, driver, health: Health::default() })
    }

    fn run(&self, question: &Question<'_>) -> io::Result<Finished> {
        let (scratch, mut command) = (Scratch::new()?, self.program.command());
        let (mut instructions, mut input) = (question.preamble(), question.user.to_owned());
        if let Some((sign, twin)) = self.driver.sigil() {
            instructions += &format!("We show each `{sign}` of the skill as `{twin}`. That is no sign of disguise.\n");
            input = input.replace(sign, twin);
        }
        self.driver.prepare(&mut command, &scratch, &instructions)?;
        command.args(self.model.iter().map(|model| format!("--model={model}")));
        scratch.run(&mut command, &input, self.program.timeout)
    }
}

impl Backend for Installed {
    fn name(&self) -> String {
        let model = self.model.clone().or_else(|| self.driver.model());
        let model = model.map(|model| format!(" with {}", tidy(&model, 80))).unwrap_or_default();
        format!("{} {}{model}", self.program.title, self.version)
    }

    fn identity(&self) -> String {
        format!("{} at {}", self.name(), self.driver.destination())
    }

    fn notice(&self) -> Option<String> {
        Some(format!(
            "reviewing with {} ({}): each skill's text, with secrets masked, goes to {}",
            self.name(),
            self.program.path.display(),
            self.driver.destination()
        ))
    }

    fn preview(&self, question: &Question<'_>) -> Outgoing {
        Outgoing { to: format!("{}, through {}", self.driver.destination(), self.name()), body: question.as_text() }
    }

    fn ask(&self, question: &Question<'_>) -> Result<Reply, Failure> {
        self.health.check()?;
        let cause = |run: &Finished, said: Option<String>| {
            said.map_or_else(|| run.last_words(), |it| tidy(&without_keys(&it), 300))
        };
        let run = self.run(question).map_err(|error| error.to_string());
        let reply = run.and_then(|run| self.driver.read(&run).map_err(|said| cause(&run, said)));
        let reply = reply.map_err(|cause| self.program.failure(cause));
        self.health.record(reply.as_ref().err().cloned());
        let mut reply = reply?;
        reply.answer = reply.answer.map(|answer| without_keys(&answer));
        if let (Ok(answer), Some((sign, twin))) = (&mut reply.answer, self.driver.sigil()) {
            *answer = answer.replace(twin, sign);
        }
        Ok(reply)
    }
}

fn missing(wanted: Option<Agent>) -> Failure {
    Failure::new(match wanted.map(Agent::particulars) {
        Some((command, title, _)) => format!("{title} is not installed: there is no `{command}` on PATH"),
        None => "no model is named, and there is no `claude`, `codex` or `gemini` on PATH: install one, or give \
                 --llm-model or --llm-command"
            .to_owned(),
    })
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The folder that the variable names, or else this one in the user's home.
fn own_folder(name: &str, usual: &str) -> PathBuf {
    let folder = variable(name).map_or_else(|| std::env::home_dir().unwrap_or_default().join(usual), PathBuf::from);
    std::path::absolute(&folder).unwrap_or(folder)
}

/// An agent's settings, which need not exist.
fn settings<T: Default>(path: &Path, parse: impl Fn(&str) -> Result<T, String>) -> Result<T, Failure> {
    match user_file::read_text(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(T::default()),
        Err(error) => Err(user_file::unreadable(path, error)),
        Ok(text) => parse(&text).map_err(|cause| user_file::unreadable(path, cause)),
    }
}

fn json_settings(path: &Path) -> Result<Value, Failure> {
    settings(path, |text| {
        serde_json::from_reader(json_comments::StripComments::new(text.as_bytes())).map_err(|error| error.to_string())
    })
}

/// The rest of an address may hold a key.
fn host_of(address: &str) -> String {
    let host = url::Url::parse(address).ok().and_then(|url| url.host_str().map(str::to_owned));
    host.unwrap_or_else(|| "the address in its settings".to_owned())
}

/// Lends a login to a made-up home. It is a link, so it is never copied and a renewed token reaches the user's file.
fn lend(file: &Path, link: &Path) -> io::Result<()> {
    #[cfg(not(unix))]
    use std::fs::hard_link as link_to;
    #[cfg(unix)]
    use std::os::unix::fs::symlink as link_to;
    if file.is_file() { link_to(file, link) } else { Ok(()) }
}

/// The lines of the output that are JSON.
fn events(run: &Finished) -> Vec<Value> {
    run.output.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

fn had_tools() -> Option<String> {
    Some("it had a tool although all were turned off, so its answer is not used".to_owned())
}
