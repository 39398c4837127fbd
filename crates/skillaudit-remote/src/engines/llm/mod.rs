//! A model's review. The skill is hostile to it, so the model is trusted only to point at text that is there.

mod answer;
mod backend;
mod cache;
mod claims;
mod dossier;
mod meter;
mod prompt;
mod weighing;

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use skillaudit_model::{Audit, EngineReport, EngineStatus};

use self::answer::Review;
pub use self::backend::{Agent, Host, Provider};
use self::backend::{Backend, Recording};
use self::cache::Cache;
use self::meter::Meter;
pub use self::prompt::Depth;
use self::prompt::Question;
use super::{Engine, Failure, Opinion, Outgoing, Subject, count, evidence, map_in_parallel, section};

/// Prose has about four bytes a token and code about three.
const BYTES_PER_TOKEN: usize = 3;

/// Which skills the model is asked about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scope {
    #[default]
    All,
    /// Those that the offline audit leaves in doubt: see [`Audit::unjudged`].
    Doubtful,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LlmOptions {
    pub scope: Scope,
    pub depth: Depth,
    /// The size of one prompt; a larger skill is sent in parts.
    pub chunk_tokens: u32,
    /// The longest answer, reasoning included.
    pub reply_tokens: u32,
    /// Tokens for the whole life of the engine.
    pub budget: Option<u64>,
    /// Requests in flight at once.
    pub jobs: usize,
    /// For each request, retries included.
    pub timeout: Duration,
    /// The folder for answers.
    pub cache: Option<PathBuf>,
}

impl LlmOptions {
    pub const MIN_CHUNK_TOKENS: u32 = 2000;
    pub const DEFAULT: Self = Self {
        scope: Scope::All,
        depth: Depth::Standard,
        chunk_tokens: 24_000,
        reply_tokens: 8000,
        budget: Some(2_000_000),
        jobs: 4,
        timeout: Duration::from_secs(300),
        cache: None,
    };
}

pub struct Llm {
    backend: Box<dyn Backend>,
    /// Takes the requests in place of the backend.
    recording: Option<Recording>,
    options: LlmOptions,
    instructions: String,
    meter: Meter,
    cache: Option<Cache>,
}

/// What came of one part of a skill.
struct Exchange {
    review: Result<Review, Failure>,
    /// `None` if no request was answered.
    usage: Option<Usage>,
    cache_error: Option<String>,
}

#[derive(Clone, Copy)]
struct Usage {
    read: u64,
    written: u64,
    estimated: bool,
}

impl Llm {
    pub const NAME: &str = "llm";
    pub const TITLE: &str = "A model's review";

    pub fn new(provider: Provider, mut options: LlmOptions) -> Result<Self, Failure> {
        if matches!(provider, Provider::Requests(_) | Provider::Answers(_)) {
            (options.cache, options.budget) = (None, None);
        }
        // Nothing tells which model a host has today.
        options.cache = options.cache.filter(|_| !matches!(provider, Provider::Host(_)));
        options.chunk_tokens = options.chunk_tokens.max(LlmOptions::MIN_CHUNK_TOKENS);
        let recording = match &provider {
            Provider::Requests(folder) => Some(Recording { folder: folder.clone() }),
            _ => None,
        };
        // In a small prompt the examples would leave little room for the skill.
        let has_room = 2 * estimate(&prompt::instructions(true)) <= options.chunk_tokens.into();
        Ok(Self {
            backend: provider.open(options.timeout)?,
            recording,
            instructions: prompt::instructions(has_room && options.depth != Depth::Quick),
            meter: Meter::new(options.jobs, options.budget),
            cache: options.cache.clone().map(|folder| Cache { folder }),
            options,
        })
    }

    /// What follows the instructions in each request: every pass over every part.
    fn parts(&self, subject: &Subject<'_>) -> Vec<String> {
        let room = self.options.chunk_tokens as usize * BYTES_PER_TOKEN - self.instructions.len();
        dossier::parts(subject, room).iter().flat_map(|part| self.options.depth.passes(part)).collect()
    }

    fn wants(&self, audit: &Audit) -> bool {
        self.options.scope == Scope::All || audit.unjudged.as_ref().is_some_and(|it| it.review_suggested)
    }

    fn record(&self, recording: &Recording, subject: &Subject<'_>, opinion: &mut Opinion) {
        for part in self.parts(subject) {
            match recording.write(&self.question(&part)) {
                Ok(name) => opinion.detail("Request", name),
                Err(failure) => return opinion.fail(&failure),
            }
        }
        opinion.report.summary =
            format!("No model was asked: {} written.", count(opinion.report.details.len(), "request"));
    }

    fn question<'a>(&'a self, part: &'a str) -> Question<'a> {
        Question { system: &self.instructions, user: part, reply_tokens: self.options.reply_tokens }
    }

    fn cache_key(&self, part: &str) -> String {
        evidence::digest(&[&self.backend.identity(), &self.instructions, &answer::schema().to_string(), part])
    }

    fn cached(&self, part: &str) -> Option<Review> {
        answer::parse(&self.cache.as_ref()?.get(&self.cache_key(part))?).ok()
    }

    /// `halt` is set when a request gets no reply; the skill's remaining parts are then not sent.
    fn exchange(&self, part: &str, halt: &OnceLock<Failure>) -> Exchange {
        let unsent = |review| Exchange { review, usage: None, cache_error: None };
        if let Some(review) = self.cached(part) {
            return unsent(Ok(review));
        }
        if let Some(failure) = halt.get() {
            return unsent(Err(failure.clone()));
        }
        self.ask(part).unwrap_or_else(|failure| {
            unsent(Err(if self.backend.fails_as_a_whole() { halt.get_or_init(|| failure).clone() } else { failure }))
        })
    }

    fn ask(&self, part: &str) -> Result<Exchange, Failure> {
        let prompt_tokens = estimate(&self.instructions) + estimate(part);
        let mut permit = self.meter.admit(prompt_tokens + u64::from(self.options.reply_tokens))?;
        let reply = self.backend.ask(&self.question(part))?;
        let usage = match reply.usage {
            Some((read @ 1.., written)) => Usage { read, written, estimated: false },
            _ => Usage { read: prompt_tokens, written: reply.answer.as_deref().map_or(0, estimate), estimated: true },
        };
        permit.spent = usage.read.saturating_add(usage.written);

        // Some servers drop what does not fit and answer anyway. No tokenizer needs less than a token a word.
        let words = part.split_whitespace().count() as u64;
        let mut answer = reply.answer;
        if !usage.estimated && usage.read < words {
            answer = Err(Failure::new(format!(
                "the server read only {} tokens of a prompt of {words} words; enlarge its context or lower \
                 --llm-chunk-tokens",
                usage.read
            )));
        }
        let mut cache_error = None;
        let review = answer.and_then(|answer| {
            let review = answer::parse(&answer)?;
            let stored = self.cache.as_ref().map(|cache| cache.put(&self.cache_key(part), &answer));
            cache_error = stored.and_then(Result::err).map(|error| error.to_string());
            Ok(review)
        });
        Ok(Exchange { review, usage: Some(usage), cache_error })
    }
}

impl Engine for Llm {
    fn report(&self, status: EngineStatus, summary: String) -> EngineReport {
        section(Self::NAME, Self::TITLE, status, summary)
    }

    fn fault(&self) -> Option<Failure> {
        self.backend.fault()
    }

    fn opening_note(&self) -> Option<String> {
        self.backend.notice()
    }

    fn identity(&self) -> String {
        let LlmOptions { scope, depth, chunk_tokens, .. } = &self.options;
        format!("{} {} {scope:?} {depth:?} {chunk_tokens} {}", Self::NAME, self.cache_key(""), self.recording.is_some())
    }

    fn examine(&self, subject: &Subject<'_>) -> Opinion {
        let summary = "The offline audit leaves little doubt, so the skill was not sent.".to_owned();
        let mut opinion = Opinion::from(self.report(EngineStatus::Skipped, summary));
        if let Some(failure) = self.fault() {
            opinion.fail(&failure);
            return opinion;
        }
        if !self.wants(subject.audit) {
            return opinion;
        }
        if let Some(recording) = &self.recording {
            self.record(recording, subject, &mut opinion);
            return opinion;
        }
        let halt = OnceLock::new();
        let exchanges = map_in_parallel(&self.parts(subject), self.options.jobs, |part| self.exchange(part, &halt));
        let reviews: Vec<&Review> = exchanges.iter().filter_map(|exchange| exchange.review.as_ref().ok()).collect();

        opinion.report.status = EngineStatus::Ran;
        weighing::weigh(subject, &reviews, reviews.len() == exchanges.len(), &mut opinion);
        opinion.detail("Model", self.backend.name());
        if exchanges.len() > 1 {
            opinion.detail("Requests answered", format!("{} of {}", reviews.len(), exchanges.len()));
        }
        opinion.detail("Usage", describe_usage(&exchanges));
        if let Some(error) = exchanges.iter().find_map(|exchange| exchange.cache_error.as_ref()) {
            opinion.detail("Cache", format!("The answer could not be stored: {error}"));
        }
        if let Some(failure) = exchanges.iter().find_map(|exchange| exchange.review.as_ref().err()) {
            opinion.fail(failure);
        }
        opinion
    }

    fn closing_note(&self) -> Option<String> {
        let spent = Some(self.meter.spent()).filter(|&tokens| tokens > 0)?;
        let budget = self.options.budget.map(|budget| format!(" of a budget of {budget}")).unwrap_or_default();
        Some(format!("the model used {spent} tokens{budget}"))
    }

    fn preview(&self, subject: &Subject<'_>) -> Option<Vec<Outgoing>> {
        let parts = if self.wants(subject.audit) { self.parts(subject) } else { Vec::new() };
        let uncached = parts.iter().filter(|part| self.cached(part).is_none());
        Some(uncached.map(|part| self.backend.preview(&self.question(part))).collect())
    }
}

fn estimate(text: &str) -> u64 {
    text.len().div_ceil(BYTES_PER_TOKEN) as u64
}

fn describe_usage(exchanges: &[Exchange]) -> String {
    let usages: Vec<Usage> = exchanges.iter().filter_map(|exchange| exchange.usage).collect();
    let total = |tokens: fn(&Usage) -> u64| usages.iter().map(tokens).fold(0, u64::saturating_add);
    let about = if usages.iter().any(|usage| usage.estimated) { "about " } else { "" };
    let cached = exchanges.iter().filter(|exchange| exchange.usage.is_none() && exchange.review.is_ok()).count();
    format!(
        "{about}{} tokens in and {} out, in {}; {cached} from the cache",
        total(|usage| usage.read),
        total(|usage| usage.written),
        count(usages.len(), "answered request"),
    )
}
