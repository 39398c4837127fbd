//! The flags that turn outside engines on and tune them.

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use clap::value_parser;
use skillaudit_remote::engines::{Host, LlmOptions};

const ENGINES: &str = "Outside engines (off unless asked for)";
const MODEL: &str = "The model for --llm";

#[derive(Clone, Debug, Default, clap::Args)]
pub(crate) struct EngineArgs {
    /// Send the skill's text, with secrets masked, to a model for review: by default, your coding agent's
    #[arg(long, overrides_with = "no_llm", help_heading = ENGINES)]
    pub(super) llm: bool,

    /// Undo an earlier --llm
    #[arg(long, overrides_with = "llm", hide_short_help = true, help_heading = ENGINES)]
    pub(super) no_llm: bool,

    /// Look up the skill's pinned packages in OSV
    #[arg(long, help_heading = ENGINES)]
    pub(super) osv: bool,

    /// Look them up offline instead, in one of OSV's zips or a folder of them
    #[arg(long, value_name = "PATH", help_heading = ENGINES)]
    pub(super) osv_db: Option<PathBuf>,

    /// Another address for OSV's API
    #[arg(long, value_name = "URL", env = "SKILLAUDIT_OSV_URL", hide_env_values = true)]
    #[arg(hide_short_help = true, help_heading = ENGINES)]
    pub(super) osv_url: Option<String>,

    /// Look up the hashes of archives and programs on VirusTotal (needs VIRUSTOTAL_API_KEY; never uploads)
    #[arg(long, help_heading = ENGINES)]
    pub(super) virustotal: bool,

    /// Another address for VirusTotal's API
    #[arg(long, value_name = "URL", env = "SKILLAUDIT_VIRUSTOTAL_URL", hide_env_values = true)]
    #[arg(hide_short_help = true, help_heading = ENGINES)]
    pub(super) virustotal_url: Option<String>,

    /// Look-ups that your key allows in a minute [default: 4]
    #[arg(long, value_name = "N", hide_short_help = true, help_heading = ENGINES)]
    pub(super) virustotal_per_minute: Option<NonZeroUsize>,

    /// Look-ups that your key allows in a day [default: 500]
    #[arg(long, value_name = "N", hide_short_help = true, help_heading = ENGINES)]
    pub(super) virustotal_per_day: Option<NonZeroUsize>,

    /// Match your YARA rules, in a file or a folder, against files and decoded layers (repeatable)
    #[arg(long, value_name = "PATH", help_heading = ENGINES)]
    pub(super) yara: Vec<PathBuf>,

    /// Show another scanner's SARIF or SkillSpector JSON as an advisory section (repeatable)
    #[arg(long, value_name = "[SKILL=]FILE", help_heading = ENGINES)]
    pub(super) import: Vec<PathBuf>,

    /// Print what the engines would send, and to whom, on standard error, and send nothing
    #[arg(long, help_heading = ENGINES)]
    pub(super) dry_run: bool,

    /// The time for one request or one YARA scan [default: 60, or 300 for a model]
    #[arg(long, value_name = "SECONDS", hide_short_help = true, help_heading = ENGINES)]
    pub(super) engine_timeout: Option<NonZeroU64>,

    #[command(flatten)]
    pub(super) model: ModelArgs,
}

#[derive(Clone, Debug, Default, clap::Args)]
pub(super) struct ModelArgs {
    /// Review through this installed agent, with its login [default: the first found, if no model is named]
    #[arg(long, value_name = "AGENT", help_heading = MODEL)]
    pub(super) llm_agent: Option<Program>,

    /// The API that the model speaks [default: openai]
    #[arg(long, value_name = "API", env = "SKILLAUDIT_LLM_PROVIDER", help_heading = MODEL)]
    pub(super) llm_provider: Option<Api>,

    /// The model's name
    #[arg(long, value_name = "NAME", env = "SKILLAUDIT_LLM_MODEL", help_heading = MODEL)]
    pub(super) llm_model: Option<String>,

    /// The server, such as http://localhost:11434/v1; its key, if any, goes in SKILLAUDIT_LLM_API_KEY
    #[arg(long, value_name = "URL", env = "SKILLAUDIT_LLM_URL", hide_env_values = true, help_heading = MODEL)]
    pub(super) llm_url: Option<String>,

    /// Instead of a server, a command that reads the prompt and prints the answer
    #[arg(long, value_name = "COMMAND", env = "SKILLAUDIT_LLM_COMMAND", hide_env_values = true, help_heading = MODEL)]
    pub(super) llm_command: Option<String>,

    /// Ask no model: write each request to this folder
    #[arg(long, value_name = "DIR", hide_short_help = true, help_heading = MODEL)]
    pub(super) llm_requests: Option<PathBuf>,

    /// Ask no model: replay the answers saved in this folder
    #[arg(long, value_name = "DIR", conflicts_with = "llm_requests", hide_short_help = true, help_heading = MODEL)]
    pub(super) llm_answers: Option<PathBuf>,

    /// How closely the model looks [default: standard]
    #[arg(long, value_name = "DEPTH", env = "SKILLAUDIT_LLM_DEPTH", help_heading = MODEL)]
    pub(super) llm_depth: Option<Closeness>,

    /// Which skills to send [default: all]
    #[arg(long, value_name = "SCOPE", help_heading = MODEL)]
    pub(super) llm_scope: Option<Sent>,

    /// The tokens that the whole run may use, or 0 for no bound [default: 2000000]
    #[arg(long, value_name = "TOKENS", help_heading = MODEL)]
    pub(super) llm_budget: Option<u64>,

    /// The size of one prompt; a larger skill is sent in parts [default: 24000]
    #[arg(long, value_name = "TOKENS", hide_short_help = true, help_heading = MODEL)]
    #[arg(value_parser = value_parser!(u32).range(i64::from(LlmOptions::MIN_CHUNK_TOKENS)..))]
    pub(super) llm_chunk_tokens: Option<u32>,

    /// The longest answer, reasoning included [default: 8000]
    #[arg(long, value_name = "TOKENS", hide_short_help = true, help_heading = MODEL)]
    pub(super) llm_reply_tokens: Option<NonZeroU32>,

    /// Requests in flight at once [default: 4]
    #[arg(long, value_name = "N", hide_short_help = true, help_heading = MODEL)]
    pub(super) llm_jobs: Option<NonZeroUsize>,

    /// Keep answers here [default: skillaudit/llm in your cache folder]
    #[arg(long, value_name = "DIR", hide_short_help = true, help_heading = MODEL)]
    pub(super) llm_cache: Option<PathBuf>,

    /// Neither read nor keep answers
    #[arg(long, conflicts_with = "llm_cache", hide_short_help = true, help_heading = MODEL)]
    pub(super) no_llm_cache: bool,

    #[arg(skip)]
    pub(super) lent: Option<Host>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub(super) enum Program {
    /// Claude Code
    Claude,
    /// Codex
    Codex,
    /// Gemini CLI
    Gemini,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub(super) enum Api {
    #[default]
    Openai,
    Anthropic,
    Ollama,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub(super) enum Closeness {
    /// One pass, with short instructions
    Quick,
    /// One pass, with worked examples
    #[default]
    Standard,
    /// Three focused passes, at three times the cost
    Thorough,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub(super) enum Sent {
    /// Every skill
    #[default]
    All,
    /// Those for which the offline audit suggests a review
    Doubtful,
}
