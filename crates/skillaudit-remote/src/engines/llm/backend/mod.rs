//! The ways to reach a model. None offers it a tool.

mod agent;
mod command;
mod host;
mod ollama;
mod process;
mod recording;
mod server;

use std::path::PathBuf;
use std::time::Duration;

pub use self::agent::Agent;
pub use self::host::Host;
pub(super) use self::recording::Recording;
use super::prompt::Question;
use crate::engines::evidence::tidy;
use crate::engines::{Failure, Key, Outgoing};

/// Where a model is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Provider {
    /// Any server with OpenAI's chat completions. `url` usually ends in `/v1`.
    OpenAi {
        url: String,
        model: String,
        key: Option<Key>,
    },
    Anthropic {
        url: String,
        model: String,
        key: Option<Key>,
    },
    /// A command line, split as a POSIX shell would but not run by one. It reads the prompt and prints the answer.
    Command(String),
    /// Ollama's own API, in which the context can be set.
    Ollama {
        url: String,
        model: String,
        key: Option<Key>,
    },
    /// A coding agent that the user is logged in to: this one, or else the first that is installed.
    Agent {
        agent: Option<Agent>,
        /// In place of the one in its settings.
        model: Option<String>,
    },
    /// The model of the program that we serve, such as an MCP client's.
    Host(Host),
    /// Nobody is asked: each request is written to this folder.
    Requests(PathBuf),
    /// The answers that were saved in this folder, each beside its request.
    Answers(PathBuf),
}

impl Provider {
    pub const OPENAI_URL: &str = "https://api.openai.com/v1";
    pub const ANTHROPIC_URL: &str = "https://api.anthropic.com";
    pub const OLLAMA_URL: &str = "http://localhost:11434";

    pub(super) fn open(self, timeout: Duration) -> Result<Box<dyn Backend>, Failure> {
        Ok(match self {
            Self::Agent { .. } | Self::Command(_) if std::env::var_os(process::IN_REVIEW).is_some() => {
                return Err(Failure::new("this audit was started from within a review, so it starts no further one"));
            }
            Self::Agent { agent, model } => Box::new(agent::Installed::find(agent, model, timeout)?),
            Self::OpenAi { url, model, key } if !ollama::is_usual_address(&url) => {
                Box::new(server::OpenAi::new(&url, model, key, timeout)?)
            }
            Self::OpenAi { url, model, key } | Self::Ollama { url, model, key } => {
                Box::new(ollama::Ollama::new(&url, model, key, timeout)?)
            }
            Self::Anthropic { url, model, key } => Box::new(server::Anthropic::new(&url, model, key, timeout)?),
            Self::Command(line) => Box::new(command::UserCommand::parse(&line, timeout)?),
            Self::Host(host) => Box::new(host),
            Self::Requests(folder) | Self::Answers(folder) => Box::new(Recording { folder }),
        })
    }
}

pub(super) trait Backend: Send + Sync {
    /// For reports, so it holds no key.
    fn name(&self) -> String;

    /// Tells one model from another, for the cache.
    fn identity(&self) -> String {
        self.name()
    }

    /// Why every request will fail, if that is known before the first.
    fn fault(&self) -> Option<Failure> {
        None
    }

    /// What the user should be told before anything is sent.
    fn notice(&self) -> Option<String> {
        None
    }

    /// Whether a request that gets no reply makes the skill's other requests pointless.
    fn fails_as_a_whole(&self) -> bool {
        true
    }

    fn preview(&self, question: &Question<'_>) -> Outgoing {
        Outgoing { to: self.name(), body: question.as_text() }
    }

    fn ask(&self, question: &Question<'_>) -> Result<Reply, Failure>;
}

/// A reply that was paid for, even if it holds no usable answer.
pub(super) struct Reply {
    pub(super) answer: Result<String, Failure>,
    /// Tokens read and written, if the server says.
    pub(super) usage: Option<(u64, u64)>,
}

impl From<String> for Reply {
    fn from(answer: String) -> Self {
        Self { answer: Ok(answer), usage: None }
    }
}

fn refused(reason: Option<&str>) -> Failure {
    let reason = reason.map(|reason| format!(" (a model's words: {})", tidy(reason, 200)));
    Failure::new(format!("the model refused to answer{}", reason.unwrap_or_default()))
}

fn cut_off() -> Failure {
    Failure::new("the model's answer was cut off; raise --llm-reply-tokens or lower --llm-chunk-tokens")
}
