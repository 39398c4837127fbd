//! From flags and the environment to engines.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::Path;
use std::time::Duration;

use anyhow::ensure;
use skillaudit::Builder;
use skillaudit_remote::engines::{
    Agent, Broken, Depth, Engine, Failure, Import, Key, Llm, LlmOptions, Osv, Provider, Quota, Scope, VirusTotal, Yara,
};

use super::engines::{Api, Closeness, EngineArgs, ModelArgs, Program, Sent};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const LLM_KEY: &str = "SKILLAUDIT_LLM_API_KEY";

impl EngineArgs {
    pub(super) fn add_to(&self, builder: Builder) -> anyhow::Result<Builder> {
        let sends = self.llm || self.osv || self.virustotal;
        ensure!(sends || !self.dry_run, "--dry-run needs an engine that sends something: --llm, --osv or --virustotal");
        let ModelArgs { llm_agent, llm_requests, llm_answers, .. } = &self.model;
        ensure!(
            self.llm || self.no_llm || llm_agent.is_none() && llm_requests.is_none() && llm_answers.is_none(),
            "--llm-agent, --llm-requests and --llm-answers need --llm"
        );
        Ok(engines(self).into_iter().fold(builder.dry_run(self.dry_run), Builder::engine))
    }

    /// Turns the review on, with a model that the program around us lends.
    #[cfg(feature = "mcp")]
    pub(crate) fn review_with(&mut self, host: skillaudit_remote::engines::Host) {
        (self.llm, self.model.lent) = (true, Some(host));
    }

    /// How long a model may take over one request.
    pub(crate) fn model_timeout(&self) -> Duration {
        self.timeout().unwrap_or(LlmOptions::DEFAULT.timeout)
    }

    fn timeout(&self) -> Option<Duration> {
        self.engine_timeout.map(|seconds| Duration::from_secs(seconds.get().min(86_400)))
    }
}

/// The engines asked for. The model comes after those whose findings it should see, and imports are matched to all.
fn engines(args: &EngineArgs) -> Vec<Box<dyn Engine>> {
    let timeout = args.timeout().unwrap_or(DEFAULT_TIMEOUT);
    let mut engines = Vec::new();
    if !args.yara.is_empty() {
        engines.push(or_broken(Yara::NAME, Yara::TITLE, Yara::compile(&args.yara, timeout)));
    }
    if args.osv || args.osv_db.is_some() {
        let online = || Osv::online(args.osv_url.as_deref().unwrap_or(Osv::DEFAULT_URL), timeout);
        engines.push(or_broken(Osv::NAME, Osv::TITLE, args.osv_db.as_deref().map_or_else(online, Osv::offline)));
    }
    if args.virustotal {
        engines.push(or_broken(VirusTotal::NAME, VirusTotal::TITLE, virustotal(args, timeout)));
    }
    if args.llm {
        let llm =
            provider(&args.model).and_then(|provider| Llm::new(provider, options(&args.model, args.model_timeout())));
        engines.push(or_broken(Llm::NAME, Llm::TITLE, llm));
    }
    for argument in &args.import {
        let (skill, file) = split_import(argument);
        let imports = match Import::read(file, skill, skillaudit_core::mask_secrets) {
            Ok(imports) => imports.into_iter().map(Ok).collect(),
            Err(failure) => vec![Err(failure)],
        };
        engines.extend(imports.into_iter().map(|import| or_broken(Import::NAME, "Imported report", import)));
    }
    engines
}

/// A failure to start must not cost the user the offline audit.
fn or_broken(name: &str, title: &str, engine: Result<impl Engine + 'static, Failure>) -> Box<dyn Engine> {
    match engine {
        Ok(engine) => Box::new(engine),
        Err(failure) => Box::new(Broken { engine: name.to_owned(), title: title.to_owned(), failure }),
    }
}

fn virustotal(args: &EngineArgs, timeout: Duration) -> Result<VirusTotal, Failure> {
    let quota = Quota {
        per_minute: args.virustotal_per_minute.map_or(Quota::PUBLIC.per_minute, NonZeroUsize::get),
        per_day: args.virustotal_per_day.map_or(Quota::PUBLIC.per_day, NonZeroUsize::get),
    };
    let url = args.virustotal_url.as_deref().unwrap_or(VirusTotal::DEFAULT_URL);
    VirusTotal::new(url, Key::from_env(&VirusTotal::KEY_VARIABLES), quota, timeout)
}

fn provider(args: &ModelArgs) -> Result<Provider, Failure> {
    let recorded =
        args.llm_requests.clone().map(Provider::Requests).or(args.llm_answers.clone().map(Provider::Answers));
    if let Some(provider) = recorded.or(args.lent.clone().map(Provider::Host)) {
        return Ok(provider);
    }
    let model = args.llm_model.clone().filter(|model| !model.is_empty());
    let agent = args.llm_agent.map(|program| match program {
        Program::Claude => Agent::Claude,
        Program::Codex => Agent::Codex,
        Program::Gemini => Agent::Gemini,
    });
    // Whoever has named any server has not agreed to the text going to an agent's vendor instead.
    let names_server = model.is_some() || args.llm_url.is_some() || args.llm_provider.is_some();
    match (agent, &args.llm_command) {
        (None, Some(command)) => return Ok(Provider::Command(command.clone())),
        (None, None) if names_server => {}
        _ => return Ok(Provider::Agent { agent, model }),
    }
    let model = model.ok_or_else(|| Failure::new("no model is named: give --llm-model or --llm-command"))?;
    // A vendor's key goes only where the vendor's own tools would send it.
    let locate = |url_variable, default: &str, key_variable| match &args.llm_url {
        Some(url) => (url.clone(), Key::from_env(&[LLM_KEY])),
        None => {
            let url = std::env::var(url_variable).ok().filter(|url| !url.is_empty());
            (url.unwrap_or_else(|| default.to_owned()), Key::from_env(&[LLM_KEY, key_variable]))
        }
    };
    Ok(match args.llm_provider.unwrap_or_default() {
        Api::Openai => {
            let (url, key) = locate("OPENAI_BASE_URL", Provider::OPENAI_URL, "OPENAI_API_KEY");
            Provider::OpenAi { url, model, key }
        }
        Api::Anthropic => {
            let (url, key) = locate("ANTHROPIC_BASE_URL", Provider::ANTHROPIC_URL, "ANTHROPIC_API_KEY");
            Provider::Anthropic { url, model, key }
        }
        Api::Ollama => {
            let url = args.llm_url.clone().unwrap_or_else(|| Provider::OLLAMA_URL.to_owned());
            Provider::Ollama { url, model, key: Key::from_env(&[LLM_KEY]) }
        }
    })
}

fn options(args: &ModelArgs, timeout: Duration) -> LlmOptions {
    let mut options = LlmOptions::DEFAULT;
    options.scope = match args.llm_scope.unwrap_or_default() {
        Sent::All => Scope::All,
        Sent::Doubtful => Scope::Doubtful,
    };
    options.depth = match args.llm_depth.unwrap_or_default() {
        Closeness::Quick => Depth::Quick,
        Closeness::Standard => Depth::Standard,
        Closeness::Thorough => Depth::Thorough,
    };
    options.budget = args.llm_budget.or(options.budget).filter(|&tokens| tokens > 0);
    options.chunk_tokens = args.llm_chunk_tokens.unwrap_or(options.chunk_tokens);
    options.reply_tokens = args.llm_reply_tokens.map_or(options.reply_tokens, NonZeroU32::get);
    options.jobs = args.llm_jobs.map_or(options.jobs, NonZeroUsize::get);
    options.timeout = timeout;
    if !args.no_llm_cache {
        options.cache = args.llm_cache.clone().or_else(|| Some(skillaudit::settings::cache_folder()?.join("llm")));
    }
    options
}

/// `SKILL=FILE`, unless the whole argument is a file.
fn split_import(argument: &Path) -> (Option<&str>, &Path) {
    match argument.to_str().and_then(|text| text.split_once('=')) {
        Some((skill, file)) if !argument.exists() => (Some(skill), Path::new(file)),
        _ => (None, argument),
    }
}
