//! A model that the program around us lends.

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use super::{Backend, Reply};
use crate::engines::Failure;
use crate::engines::llm::prompt::Question;

type Ask = dyn Fn(&str, &str, u32) -> Result<String, Failure> + Send + Sync;

/// A function that asks a model.
#[derive(Clone)]
pub struct Host {
    name: String,
    ask: Arc<Ask>,
}

// `Provider` was released with these, and a `Host` has no state of its own for a panic to spoil.
impl UnwindSafe for Host {}
impl RefUnwindSafe for Host {}

impl Host {
    /// `ask` is given the system prompt, the user's message and the most tokens for the answer. It must offer the model no tool.
    pub fn new(
        name: impl Into<String>,
        ask: impl Fn(&str, &str, u32) -> Result<String, Failure> + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.into(), ask: Arc::new(ask) }
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.name)
    }
}

impl Backend for Host {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn fails_as_a_whole(&self) -> bool {
        false
    }

    fn ask(&self, question: &Question<'_>) -> Result<Reply, Failure> {
        (self.ask)(&question.preamble(), question.user, question.reply_tokens).map(Reply::from)
    }
}
