//! Servers that speak OpenAI's chat completions or Anthropic's messages.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use super::ollama::Ollama;
use super::{Backend, Provider, Reply, cut_off, refused};
use crate::engines::evidence::tidy;
use crate::engines::llm::answer;
use crate::engines::llm::prompt::Question;
use crate::engines::service::{Auth, Service};
use crate::engines::{Failure, Key, Outgoing};
use crate::http::{Request, Response};

const MAX_REPLY_BYTES: u64 = 4 << 20;

pub(super) struct OpenAi {
    service: Service,
    model: String,
    /// Set once the server has refused `json_schema` or `max_completion_tokens`.
    older: AtomicBool,
    /// The same server through its own API, and whether a reply has shown that it is Ollama.
    ollama: (Ollama, AtomicBool),
}

impl OpenAi {
    pub(super) fn new(url: &str, model: String, key: Option<Key>, timeout: Duration) -> Result<Self, Failure> {
        let url = url.trim_end_matches('/').trim_end_matches("/chat/completions");
        let ollama = (Ollama::new(url, model.clone(), key.clone(), timeout)?, AtomicBool::new(false));
        let service = Service::new(url, timeout)?.with_key(Auth::Bearer, key);
        Ok(Self { service, model, older: AtomicBool::new(false), ollama })
    }

    fn endpoint(&self) -> String {
        self.service.url("chat/completions")
    }

    fn body(&self, question: &Question<'_>, older: bool) -> Value {
        let Question { system, user, reply_tokens } = question;
        let messages = json!([{"role": "system", "content": system}, {"role": "user", "content": user}]);
        if older {
            let format = json!({"type": "json_object"});
            return json!({"model": self.model, "messages": messages, "max_tokens": reply_tokens, "response_format": format});
        }
        json!({
            "model": self.model, "messages": messages, "max_completion_tokens": reply_tokens,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "skill_review", "strict": true, "schema": answer::schema()},
            },
        })
    }
}

impl Backend for OpenAi {
    fn name(&self) -> String {
        format!("{} at {}", self.model, self.service.base())
    }

    fn identity(&self) -> String {
        self.name() + &self.endpoint()
    }

    /// A server of the user's own may need no key.
    fn fault(&self) -> Option<Failure> {
        (!self.service.has_key() && self.service.base() == Provider::OPENAI_URL).then(|| no_key("OPENAI"))
    }

    fn preview(&self, question: &Question<'_>) -> Outgoing {
        outline(&self.endpoint(), question, |blank| self.body(blank, false))
    }

    fn ask(&self, question: &Question<'_>) -> Result<Reply, Failure> {
        let (ollama, is_ollama) = &self.ollama;
        if is_ollama.load(Ordering::Relaxed) {
            return ollama.ask(question);
        }
        let send = |older| self.service.send(post(self.endpoint(), &self.body(question, older)));
        let was_older = self.older.load(Ordering::Relaxed);
        let mut response = send(was_older)?;
        if !was_older && refuses_newer_fields(&response) {
            response = send(true)?;
            self.older.fetch_or(response.is_success(), Ordering::Relaxed);
        }
        let reply: Value = response.success()?.json()?;
        if reply["system_fingerprint"] == "fp_ollama" {
            // This answer may be to a prompt that was cut.
            is_ollama.store(true, Ordering::Relaxed);
            return ollama.ask(question);
        }
        Ok(read_openai(&reply))
    }
}

pub(super) struct Anthropic {
    service: Service,
    model: String,
}

impl Anthropic {
    pub(super) fn new(url: &str, model: String, key: Option<Key>, timeout: Duration) -> Result<Self, Failure> {
        let url = url.trim_end_matches('/').trim_end_matches("/messages").trim_end_matches("/v1");
        Ok(Self { service: Service::new(url, timeout)?.with_key(Auth::Header("x-api-key"), key), model })
    }

    fn endpoint(&self) -> String {
        self.service.url("v1/messages")
    }

    fn body(&self, question: &Question<'_>) -> Value {
        json!({
            "model": self.model, "max_tokens": question.reply_tokens,
            "system": [{"type": "text", "text": question.system, "cache_control": {"type": "ephemeral"}}],
            "messages": [{"role": "user", "content": question.user}],
            "output_config": {"format": {"type": "json_schema", "schema": answer::schema()}},
        })
    }
}

impl Backend for Anthropic {
    fn name(&self) -> String {
        format!("{} at {}", self.model, self.service.base())
    }

    fn identity(&self) -> String {
        self.name() + &self.endpoint()
    }

    fn fault(&self) -> Option<Failure> {
        (!self.service.has_key()).then(|| no_key("ANTHROPIC"))
    }

    fn preview(&self, question: &Question<'_>) -> Outgoing {
        outline(&self.endpoint(), question, |blank| self.body(blank))
    }

    fn ask(&self, question: &Question<'_>) -> Result<Reply, Failure> {
        let request = post(self.endpoint(), &self.body(question)).header("anthropic-version", "2023-06-01");
        Ok(read_anthropic(&self.service.send(request)?.success()?.json()?))
    }
}

pub(super) fn post(url: String, body: &Value) -> Request {
    Request::post_json(url, body).max_bytes(MAX_REPLY_BYTES).retry_when(is_worth_retrying)
}

/// A request as a person can read it: the texts stand apart from the JSON around them.
pub(super) fn outline(url: &str, question: &Question<'_>, body: impl Fn(&Question<'_>) -> Value) -> Outgoing {
    let outline = body(&Question { system: "$SYSTEM", user: "$USER", ..*question });
    let body = format!("{outline}\n\n$SYSTEM is:\n{}\n\n$USER is:\n{}", question.system, question.user);
    Outgoing { to: format!("POST {url}"), body }
}

fn no_key(vendor: &str) -> Failure {
    Failure::new(format!("no key: set SKILLAUDIT_LLM_API_KEY, or {vendor}_API_KEY if there is no --llm-url"))
}

/// Waiting does not refill an empty account.
fn is_worth_retrying(response: &Response) -> bool {
    let error = &response.json::<Value>().unwrap_or_default()["error"];
    let out_of_money = error["code"] == "insufficient_quota"
        || error["type"] == "rate_limit_error" && response.retry_after().is_none();
    response.status == 409 || response.is_transient() && !out_of_money
}

fn refuses_newer_fields(response: &Response) -> bool {
    let body = String::from_utf8_lossy(&response.body);
    matches!(response.status, 400 | 422)
        && ["response_format", "json_schema", "max_completion_tokens"].iter().any(|field| body.contains(field))
}

fn read_openai(reply: &Value) -> Reply {
    let choice = &reply["choices"][0];
    let refusal = choice["message"]["refusal"].as_str().filter(|refusal| !refusal.is_empty());
    let answer = match (refusal, choice["finish_reason"].as_str(), choice["message"]["content"].as_str()) {
        (Some(_), ..) | (_, Some("content_filter"), _) => Err(refused(refusal)),
        (_, Some("length"), _) => Err(cut_off()),
        (.., Some(content)) => Ok(content.to_owned()),
        (.., None) => Err(no_answer(reply)),
    };
    let usage = &reply["usage"];
    Reply { answer, usage: usage["prompt_tokens"].as_u64().zip(usage["completion_tokens"].as_u64()) }
}

fn read_anthropic(reply: &Value) -> Reply {
    let blocks = reply["content"].as_array().into_iter().flatten();
    let text: String =
        blocks.filter(|block| block["type"] == "text").filter_map(|block| block["text"].as_str()).collect();
    let answer = match reply["stop_reason"].as_str() {
        Some("refusal") => Err(refused(reply["stop_details"]["explanation"].as_str())),
        Some("max_tokens" | "model_context_window_exceeded") => Err(cut_off()),
        _ if text.is_empty() => Err(no_answer(reply)),
        _ => Ok(text),
    };
    Reply { answer, usage: anthropic_usage(&reply["usage"]) }
}

pub(super) fn anthropic_usage(usage: &Value) -> Option<(u64, u64)> {
    let read = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
    let read = read.iter().filter_map(|field| usage[field].as_u64()).reduce(u64::saturating_add);
    read.zip(usage["output_tokens"].as_u64())
}

pub(super) fn no_answer(reply: &Value) -> Failure {
    let said = reply["error"]["message"].as_str().map(|message| format!(" ({})", tidy(message, 200)));
    Failure::new(format!("the reply is malformed: it holds no answer{}", said.unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_vendors_own_address_needs_a_key() {
        let missing_key = |url: &str| OpenAi::new(url, "m".into(), None, Duration::ZERO).unwrap().fault();
        assert!(missing_key(Provider::OPENAI_URL).unwrap().to_string().contains("OPENAI_API_KEY"));
        assert_eq!(missing_key("http://127.0.0.1:11434/v1"), None);
    }
}
