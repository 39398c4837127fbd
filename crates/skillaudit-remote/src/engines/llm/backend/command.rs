//! A model behind a command of the user's.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use super::process::{Scratch, without_keys};
use super::{Backend, Reply};
use crate::engines::llm::prompt::Question;
use crate::engines::{Failure, Outgoing};

pub(super) struct UserCommand {
    path: PathBuf,
    arguments: Vec<String>,
    timeout: Duration,
}

impl UserCommand {
    pub(super) fn parse(line: &str, timeout: Duration) -> Result<Self, Failure> {
        let mut words =
            shlex::split(line).ok_or_else(|| Failure::new("the command has an unclosed quote"))?.into_iter();
        let mut path = PathBuf::from(words.next().ok_or_else(|| Failure::new("the command is empty"))?);
        if path.components().count() > 1 {
            path = std::path::absolute(&path).unwrap_or(path);
        }
        Ok(Self { path, arguments: words.collect(), timeout })
    }
}

impl Backend for UserCommand {
    /// Its arguments may hold a key, so they are left out.
    fn name(&self) -> String {
        format!("the command {}", self.path.file_name().unwrap_or_default().display())
    }

    fn identity(&self) -> String {
        format!("{:?} {:?}", self.path, self.arguments)
    }

    fn preview(&self, question: &Question<'_>) -> Outgoing {
        Outgoing { to: format!("the standard input of {}", self.name()), body: question.as_text() }
    }

    fn ask(&self, question: &Question<'_>) -> Result<Reply, Failure> {
        let mut command = Command::new(&self.path);
        command.args(&self.arguments);
        let cause = match Scratch::new().and_then(|it| it.run(&mut command, &question.as_text(), self.timeout)) {
            Ok(run) if run.status.success() => return Ok(without_keys(&run.output).into()),
            Ok(run) => run.last_words(),
            Err(error) => error.to_string(),
        };
        Err(Failure::new(format!("{} failed: {cause}", self.name())))
    }
}
