//! Runs a program on a prompt, within a time and a size.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use crate::engines::Key;
use crate::engines::evidence::tidy;

/// Set for every program that we start, so that a hook of its own which calls us starts no further one.
pub(super) const IN_REVIEW: &str = "SKILLAUDIT_IN_REVIEW";
const MAX_OUTPUT_BYTES: u64 = 4 << 20;
const POLL: Duration = Duration::from_millis(10);

/// What it printed may hold a key: see [`without_keys`].
pub(super) struct Finished {
    pub(super) status: ExitStatus,
    pub(super) output: String,
    pub(super) errors: String,
}

impl Finished {
    /// The last that it said on standard error, and its status.
    pub(super) fn last_words(&self) -> String {
        let line = self.errors.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("no message");
        format!("{} ({})", tidy(&without_keys(line), 300), self.status)
    }
}

/// A private folder for one run, removed afterwards.
pub(super) struct Scratch(tempfile::TempDir);

impl Scratch {
    pub(super) fn new() -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        builder.tempdir().map(Self)
    }

    pub(super) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(super) fn write(&self, name: &str, text: &str) -> io::Result<PathBuf> {
        let path = self.path().join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(&path, text)?;
        Ok(path)
    }

    /// Files rather than pipes, so that neither a command that never reads nor a child that it leaves can stall us.
    pub(super) fn run(&self, command: &mut Command, prompt: &str, timeout: Duration) -> io::Result<Finished> {
        // An agent started in the skill's folder would load the skill's hooks and instructions.
        let empty_folder = self.path().join("empty");
        fs::create_dir(&empty_folder)?;
        let (mut input, output, errors) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
        input.write_all(prompt.as_bytes())?;
        input.rewind()?;
        command.current_dir(&empty_folder).env("PWD", &empty_folder).env(IN_REVIEW, "1");
        let mut child = command.stdin(input).stdout(output.try_clone()?).stderr(errors.try_clone()?).spawn()?;
        let status = wait(&mut child, &[&output, &errors], timeout).inspect_err(|_| stop(&mut child))?;
        Ok(Finished { status, output: read(output)?, errors: read(errors)? })
    }
}

fn wait(child: &mut Child, outputs: &[&File], timeout: Duration) -> io::Result<ExitStatus> {
    let started = Instant::now();
    loop {
        let status = child.try_wait()?;
        if outputs.iter().any(|file| file.metadata().is_ok_and(|file| file.len() > MAX_OUTPUT_BYTES)) {
            return Err(io::Error::other(format!("it printed more than {} MiB", MAX_OUTPUT_BYTES >> 20)));
        } else if let Some(status) = status {
            return Ok(status);
        } else if started.elapsed() > timeout {
            return Err(io::Error::other(format!("it did not finish within {timeout:?}")));
        }
        std::thread::sleep(POLL);
    }
}

/// Asks first, because a launcher passes that on to the program behind it, and could not pass on a kill.
fn stop(child: &mut Child) {
    #[cfg(unix)]
    if matches!(child.try_wait(), Ok(None)) {
        let _ = rustix::process::kill_process(rustix::process::Pid::from_child(child), rustix::process::Signal::TERM);
        let _ = wait(child, &[], Duration::from_secs(2));
    }
    let _ = child.kill();
    let _ = child.wait();
}

fn read(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// A program inherits the user's keys and may print them.
pub(super) fn without_keys(text: &str) -> String {
    let is_secret = |name: &str| ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|word| name.contains(word));
    let secrets = std::env::vars_os().filter(|(name, _)| is_secret(&name.to_string_lossy().to_uppercase()));
    let keys = secrets.filter_map(|(_, value)| Key::new(value.to_str()?));
    keys.fold(text.to_owned(), |text, key| key.strike_from(&text))
}
