//! Ollama's own API. Its OpenAI-compatible one cannot set the context, and drops what does not fit without a word.

use std::sync::OnceLock;
use std::time::Duration;

use serde_json::{Value, json};

use super::server::{no_answer, outline, post};
use super::{Backend, Reply, cut_off};
use crate::engines::llm::prompt::Question;
use crate::engines::llm::{answer, estimate};
use crate::engines::service::{Auth, Service};
use crate::engines::{Failure, Key, Outgoing};

const USUAL_PORT: u16 = 11434;
/// Each new size of context makes Ollama load the model again, so sizes go up in steps.
const CONTEXT_STEP: u64 = 8192;

pub(super) struct Ollama {
    service: Service,
    model: String,
    /// The longest context that the model was trained for. Ollama lowers a larger one to it.
    longest: OnceLock<Option<u64>>,
}

pub(super) fn is_usual_address(url: &str) -> bool {
    url::Url::parse(url).is_ok_and(|url| url.port() == Some(USUAL_PORT))
}

impl Ollama {
    pub(super) fn new(url: &str, model: String, key: Option<Key>, timeout: Duration) -> Result<Self, Failure> {
        let ends = ["/", "/chat/completions", "/v1", "/api/chat", "/api"];
        let url = ends.iter().fold(url, |url, end| url.trim_end_matches(end));
        Ok(Self { service: Service::new(url, timeout)?.with_key(Auth::Bearer, key), model, longest: OnceLock::new() })
    }

    fn longest_context(&self) -> Result<Option<u64>, Failure> {
        if let Some(known) = self.longest.get() {
            return Ok(*known);
        }
        let shown: Value = self.service.post("api/show", &json!({"model": self.model}))?.json()?;
        let info = &shown["model_info"];
        let family = info["general.architecture"].as_str().unwrap_or_default();
        Ok(*self.longest.get_or_init(|| info[format!("{family}.context_length")].as_u64()))
    }

    fn body(&self, question: &Question<'_>, context: u64) -> Value {
        json!({
            "model": self.model, "stream": false, "format": answer::schema(),
            "messages": [{"role": "system", "content": question.system}, {"role": "user", "content": question.user}],
            "options": {"num_ctx": context, "num_predict": question.reply_tokens},
            "truncate": false, "shift": false,
        })
    }
}

impl Backend for Ollama {
    fn name(&self) -> String {
        format!("{} at {}", self.model, self.service.base())
    }

    fn preview(&self, question: &Question<'_>) -> Outgoing {
        outline(&self.service.url("api/chat"), question, |blank| self.body(blank, wanted_context(question)))
    }

    fn ask(&self, question: &Question<'_>) -> Result<Reply, Failure> {
        let context = wanted_context(question).min(self.longest_context()?.unwrap_or(u64::MAX));
        let too_small = || {
            Failure::new(format!(
                "the context of {} holds {context} tokens, too few for the prompt and its answer; lower \
                 --llm-chunk-tokens or use a larger model",
                self.model
            ))
        };
        if prompt_tokens(question) >= context {
            return Err(too_small());
        }
        let request = post(self.service.url("api/chat"), &self.body(question, context));
        let reply: Value = self.service.send(request)?.success()?.json()?;
        let usage = reply["prompt_eval_count"].as_u64().zip(reply["eval_count"].as_u64());
        let answer = match reply["message"]["content"].as_str() {
            // Versions that do not know `truncate` and `shift` fill the context and drop the rest.
            _ if usage.is_some_and(|(read, written)| read.saturating_add(written) >= context) => Err(too_small()),
            _ if reply["done_reason"] == "length" => Err(cut_off()),
            Some(content) => Ok(content.to_owned()),
            None => Err(no_answer(&reply)),
        };
        Ok(Reply { answer, usage })
    }
}

fn prompt_tokens(question: &Question<'_>) -> u64 {
    estimate(question.system) + estimate(question.user)
}

fn wanted_context(question: &Question<'_>) -> u64 {
    (prompt_tokens(question) + u64::from(question.reply_tokens)).next_multiple_of(CONTEXT_STEP)
}
