//! A model behind a command of the user's.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use crate::engines::evidence::tidy;
use crate::engines::{Failure, Key};

const MAX_OUTPUT_BYTES: u64 = 4 << 20;
const POLL: Duration = Duration::from_millis(10);

pub(super) struct Program {
    path: PathBuf,
    arguments: Vec<String>,
    timeout: Duration,
}

impl Program {
    pub(super) fn parse(line: &str, timeout: Duration) -> Result<Self, Failure> {
        let mut words =
            shlex::split(line).ok_or_else(|| Failure::new("the command has an unclosed quote"))?.into_iter();
        let mut path = PathBuf::from(words.next().ok_or_else(|| Failure::new("the command is empty"))?);
        if path.components().count() > 1 {
            path = std::path::absolute(&path).unwrap_or(path);
        }
        Ok(Self { path, arguments: words.collect(), timeout })
    }

    pub(super) fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub(super) fn identity(&self) -> String {
        format!("{:?} {:?}", self.path, self.arguments)
    }

    pub(super) fn run(&self, prompt: &str) -> Result<String, Failure> {
        self.exchange(prompt).map_err(|error| Failure::new(format!("the command {} failed: {error}", self.name())))
    }

    /// Files rather than pipes, so that neither a command that never reads nor a child that it leaves can stall us.
    fn exchange(&self, prompt: &str) -> io::Result<String> {
        // An agent started in the skill's folder would load the skill's hooks and instructions.
        let empty_folder = tempfile::tempdir()?;
        let (mut input, output, errors) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
        input.write_all(prompt.as_bytes())?;
        input.rewind()?;
        let mut child = self.start(empty_folder.path(), input, &output, &errors)?;
        let status = self.wait(&mut child, [&output, &errors]).inspect_err(|_| {
            let _ = child.kill();
            let _ = child.wait();
        })?;
        if status.success() {
            return read(output);
        }
        let errors = read(errors)?;
        let last_words = errors.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("no message");
        Err(io::Error::other(format!("{} ({status})", tidy(last_words, 300))))
    }

    fn start(&self, folder: &Path, input: File, output: &File, errors: &File) -> io::Result<Child> {
        let mut command = Command::new(&self.path);
        command.args(&self.arguments).current_dir(folder);
        command.stdin(input).stdout(output.try_clone()?).stderr(errors.try_clone()?).spawn()
    }

    fn wait(&self, child: &mut Child, outputs: [&File; 2]) -> io::Result<ExitStatus> {
        let started = Instant::now();
        loop {
            let status = child.try_wait()?;
            if outputs.iter().any(|file| file.metadata().is_ok_and(|file| file.len() > MAX_OUTPUT_BYTES)) {
                return Err(io::Error::other(format!("it printed more than {} MiB", MAX_OUTPUT_BYTES >> 20)));
            } else if let Some(status) = status {
                return Ok(status);
            } else if started.elapsed() > self.timeout {
                return Err(io::Error::other(format!("it did not finish within {:?}", self.timeout)));
            }
            std::thread::sleep(POLL);
        }
    }
}

/// The command inherits the user's keys and may print them.
fn read(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    let is_secret = |name: &str| ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|word| name.contains(word));
    let secrets = std::env::vars_os().filter(|(name, _)| is_secret(&name.to_string_lossy().to_uppercase()));
    let keys = secrets.filter_map(|(_, value)| Key::new(value.to_str()?));
    Ok(keys.fold(String::from_utf8_lossy(&bytes).into_owned(), |text, key| key.strike_from(&text)))
}
