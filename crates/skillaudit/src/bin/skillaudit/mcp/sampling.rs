//! The client's own model as the reviewer.
//!
//! Newer clients take no request from a server: they are told what is needed, and call again with the answers.
//! So a call is audited twice, once to learn the questions and once with their answers, whatever the client's age.
#![expect(deprecated, reason = "the protocol means to drop sampling, and has nothing in its place")]

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rmcp::model::{
    ContextInclusion, CreateMessageRequest, CreateMessageRequestParams, CreateMessageResult, InputRequest,
    InputRequests, InputResponses, SamplingMessage,
};
use rmcp::service::RequestContext;
use rmcp::{Peer, RoleServer};
use skillaudit_model::fingerprint::digest;

/// The user may have to approve each one.
const MOST_QUESTIONS: usize = 32;

/// Stands between the review and the client.
#[derive(Clone)]
pub(crate) struct Sampler {
    timeout: Duration,
    round: Arc<Mutex<Round>>,
    /// The review cannot say which call it is working for, so calls take turns.
    turn: Arc<Mutex<()>>,
}

/// What the client has said so far, by the hash of each question.
#[derive(Default)]
pub(super) struct Round {
    answers: InputResponses,
    /// Why a question with no answer will get none. Without this it is noted, to be asked.
    dead_end: Option<String>,
    questions: InputRequests,
}

impl Round {
    /// `answers` are those that a newer client sends with its second call.
    pub(super) fn of(context: &RequestContext<RoleServer>, answers: Option<InputResponses>) -> Self {
        let dead_end = if context.client_capabilities().is_none_or(|offers| offers.sampling.is_none()) {
            Some("the MCP client does not offer sampling; use --llm instead")
        } else {
            answers.as_ref().map(|_| "the MCP client gave no answer, or the skill changed meanwhile")
        };
        Self { answers: answers.unwrap_or_default(), dead_end: dead_end.map(str::to_owned), ..Self::default() }
    }
}

impl Sampler {
    #[cfg(feature = "engines")]
    pub(crate) fn lend_to(args: &mut crate::args::AuditArgs) -> anyhow::Result<Self> {
        use skillaudit_remote::engines::{Failure, Host};
        let sampler = Self { timeout: args.engines.model_timeout(), round: Arc::default(), turn: Arc::default() };
        let asked = sampler.clone();
        let ask = move |system: &str, user: &str, tokens| asked.answer(system, user, tokens).map_err(Failure::new);
        args.engines.review_with(Host::new("the MCP client's model", ask));
        Ok(sampler)
    }

    #[cfg(not(feature = "engines"))]
    pub(crate) fn lend_to(_: &mut crate::args::AuditArgs) -> anyhow::Result<Self> {
        anyhow::bail!(skillaudit::left_out("--llm-sampling", "engines"))
    }

    /// Does the work with the round's answers, and gives the questions that are still open.
    pub(super) fn during<T>(&self, round: Round, work: impl FnOnce() -> T) -> (T, InputRequests) {
        let _turn = lock(&self.turn);
        *lock(&self.round) = round;
        let done = work();
        (done, std::mem::take(&mut *lock(&self.round)).questions)
    }

    /// Asks an older client directly. After one refusal it is left in peace.
    pub(super) async fn put(&self, client: &Peer<RoleServer>, questions: InputRequests) -> Round {
        let mut round = Round { dead_end: Some("the skill changed during its review".to_owned()), ..Round::default() };
        for (key, question) in questions {
            let InputRequest::CreateMessage(question) = question else { continue };
            let cause = match tokio::time::timeout(self.timeout, client.create_message(question.params)).await {
                Ok(Ok(answer)) => {
                    round.answers.insert(key, serde_json::json!(answer));
                    continue;
                }
                Ok(Err(error)) => format!("the MCP client declined: {error}"),
                Err(_) => format!("the MCP client did not answer within {:?}", self.timeout),
            };
            round.dead_end = Some(cause);
            break;
        }
        round
    }

    #[cfg_attr(not(feature = "engines"), expect(dead_code))]
    fn answer(&self, system: &str, user: &str, tokens: u32) -> Result<String, String> {
        let (key, mut round) = (digest(&[system, user]), lock(&self.round));
        if let Some(answer) = round.answers.get(&key) {
            return text_of(answer);
        }
        if round.answers.len() >= MOST_QUESTIONS {
            return Err(format!("one call puts at most {MOST_QUESTIONS} requests to the client; audit fewer skills"));
        }
        if let Some(cause) = &round.dead_end {
            return Err(cause.clone());
        }
        if round.questions.len() < MOST_QUESTIONS {
            let question = CreateMessageRequestParams::new(vec![SamplingMessage::user_text(user)], tokens)
                .with_system_prompt(system)
                .with_include_context(ContextInclusion::None);
            round.questions.insert(key, InputRequest::CreateMessage(CreateMessageRequest::new(question)));
        }
        Err("the MCP client has not been asked yet".to_owned())
    }
}

fn text_of(answer: &serde_json::Value) -> Result<String, String> {
    let answer: CreateMessageResult = serde_json::from_value(answer.clone())
        .map_err(|error| format!("the MCP client's answer is malformed: {error}"))?;
    if answer.stop_reason.as_deref() == Some(CreateMessageResult::STOP_REASON_END_MAX_TOKEN) {
        return Err("the model's answer was cut off; raise --llm-reply-tokens".to_owned());
    }
    Ok(answer.message.content.iter().filter_map(|block| Some(block.as_text()?.text.as_str())).collect())
}

/// Each round starts afresh, so one that panicked leaves nothing wrong behind.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
