//! The three ways to reach a model. None offers it a tool.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use super::command::Program;
use super::prompt;
use crate::engines::evidence::tidy;
use crate::engines::service::{Auth, Service};
use crate::engines::{Failure, Key, Outgoing};
use crate::http::{Request, Response};

const MAX_REPLY_BYTES: u64 = 4 << 20;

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
}

impl Provider {
    pub const OPENAI_URL: &str = "https://api.openai.com/v1";
    pub const ANTHROPIC_URL: &str = "https://api.anthropic.com";
}

pub(super) enum Backend {
    /// `older` is set once the server has refused `json_schema` or `max_completion_tokens`.
    OpenAi {
        service: Service,
        model: String,
        older: AtomicBool,
    },
    Anthropic {
        service: Service,
        model: String,
    },
    Command(Program),
}

pub(super) struct Question<'a> {
    pub(super) system: &'a str,
    pub(super) user: &'a str,
    pub(super) reply_tokens: u32,
}

/// A reply that was paid for, even if it holds no usable answer.
pub(super) struct Reply {
    pub(super) answer: Result<String, Failure>,
    /// Tokens read and written, if the server says.
    pub(super) usage: Option<(u64, u64)>,
}

impl Backend {
    pub(super) fn new(provider: Provider, timeout: Duration) -> Result<Self, Failure> {
        Ok(match provider {
            Provider::OpenAi { url, model, key } => {
                let url = url.trim_end_matches('/').trim_end_matches("/chat/completions");
                let service = Service::new(url, timeout)?.with_key(Auth::Bearer, key);
                Self::OpenAi { service, model, older: AtomicBool::new(false) }
            }
            Provider::Anthropic { url, model, key } => {
                let url = url.trim_end_matches('/').trim_end_matches("/messages").trim_end_matches("/v1");
                Self::Anthropic { service: Service::new(url, timeout)?.with_key(Auth::Header("x-api-key"), key), model }
            }
            Provider::Command(line) => Self::Command(Program::parse(&line, timeout)?),
        })
    }

    /// A server of the user's own may need no key.
    pub(super) fn missing_key(&self) -> Option<Failure> {
        let variable = match self {
            Self::OpenAi { service, .. } if !service.has_key() && service.base() == Provider::OPENAI_URL => "OPENAI",
            Self::Anthropic { service, .. } if !service.has_key() => "ANTHROPIC",
            _ => return None,
        };
        Some(Failure::new(format!(
            "no key: set SKILLAUDIT_LLM_API_KEY, or {variable}_API_KEY if there is no --llm-url"
        )))
    }

    /// For reports. A command's arguments may hold a key, so they are left out.
    pub(super) fn name(&self) -> String {
        match self {
            Self::OpenAi { service, model, .. } | Self::Anthropic { service, model } => {
                format!("{model} at {}", service.base())
            }
            Self::Command(program) => format!("the command {}", program.name()),
        }
    }

    /// Tells one model from another, for the cache.
    pub(super) fn identity(&self) -> String {
        match self {
            Self::Command(program) => program.identity(),
            _ => self.name() + &self.endpoint(),
        }
    }

    pub(super) fn preview(&self, question: &Question<'_>) -> Outgoing {
        if let Self::Command(_) = self {
            return Outgoing { to: format!("the standard input of {}", self.name()), body: question.as_text() };
        }
        let outline = self.body(&Question { system: "$SYSTEM", user: "$USER", ..*question }, false);
        let body = format!("{outline}\n\n$SYSTEM is:\n{}\n\n$USER is:\n{}", question.system, question.user);
        Outgoing { to: format!("POST {}", self.endpoint()), body }
    }

    pub(super) fn ask(&self, question: &Question<'_>) -> Result<Reply, Failure> {
        let request = |older| {
            Request::post_json(self.endpoint(), &self.body(question, older))
                .max_bytes(MAX_REPLY_BYTES)
                .retry_when(is_worth_retrying)
        };
        match self {
            Self::Command(program) => Ok(Reply { answer: Ok(program.run(&question.as_text())?), usage: None }),
            Self::Anthropic { service, .. } => {
                let response = service.send(request(false).header("anthropic-version", "2023-06-01"))?;
                Ok(read_anthropic(&response.success()?.json()?))
            }
            Self::OpenAi { service, older, .. } => {
                let was_older = older.load(Ordering::Relaxed);
                let mut response = service.send(request(was_older))?;
                if !was_older && refuses_newer_fields(&response) {
                    response = service.send(request(true))?;
                    older.fetch_or(response.is_success(), Ordering::Relaxed);
                }
                Ok(read_openai(&response.success()?.json()?))
            }
        }
    }

    fn endpoint(&self) -> String {
        match self {
            Self::OpenAi { service, .. } => service.url("chat/completions"),
            Self::Anthropic { service, .. } => service.url("v1/messages"),
            Self::Command(_) => String::new(),
        }
    }

    fn body(&self, question: &Question<'_>, older: bool) -> Value {
        let Question { system, user, reply_tokens } = question;
        let user = json!({"role": "user", "content": user});
        let messages = || json!([{"role": "system", "content": system}, user]);
        match self {
            Self::OpenAi { model, .. } if older => json!({
                "model": model, "messages": messages(), "max_tokens": reply_tokens,
                "response_format": {"type": "json_object"},
            }),
            Self::OpenAi { model, .. } => json!({
                "model": model, "messages": messages(), "max_completion_tokens": reply_tokens,
                "response_format": {
                    "type": "json_schema",
                    "json_schema": {"name": "skill_review", "strict": true, "schema": prompt::schema()},
                },
            }),
            Self::Anthropic { model, .. } => json!({
                "model": model, "system": system, "messages": [user], "max_tokens": reply_tokens,
                "output_config": {"format": {"type": "json_schema", "schema": prompt::schema()}},
            }),
            Self::Command(_) => Value::Null,
        }
    }
}

impl Question<'_> {
    fn as_text(&self) -> String {
        format!("{}\n\nThe answer's JSON Schema: {}\n\n{}\n", self.system, prompt::schema(), self.user)
    }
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
    let usage = &reply["usage"];
    let read = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
    let read = read.iter().filter_map(|field| usage[field].as_u64()).reduce(u64::saturating_add);
    Reply { answer, usage: read.zip(usage["output_tokens"].as_u64()) }
}

fn refused(reason: Option<&str>) -> Failure {
    let reason = reason.map(|reason| format!(" (a model's words: {})", tidy(reason, 200)));
    Failure::new(format!("the model refused to answer{}", reason.unwrap_or_default()))
}

fn cut_off() -> Failure {
    Failure::new("the model's answer was cut off; raise --llm-reply-tokens or lower --llm-chunk-tokens")
}

fn no_answer(reply: &Value) -> Failure {
    let said = reply["error"]["message"].as_str().map(|message| format!(" ({})", tidy(message, 200)));
    Failure::new(format!("the reply is malformed: it holds no answer{}", said.unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_vendors_own_address_needs_a_key() {
        let missing_key = |url: &str| {
            let provider = Provider::OpenAi { url: url.into(), model: "m".into(), key: None };
            Backend::new(provider, Duration::ZERO).unwrap().missing_key()
        };
        assert!(missing_key(Provider::OPENAI_URL).unwrap().to_string().contains("OPENAI_API_KEY"));
        assert_eq!(missing_key("http://127.0.0.1:11434/v1"), None);
    }
}
