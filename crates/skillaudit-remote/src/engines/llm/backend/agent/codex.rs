//! Codex. No flag keeps out the `AGENTS.md` and the skills of its home, so it gets a made-up one with the user's login.

use std::io;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use toml::Table;

use super::{Driver, Program, events, had_tools, host_of, lend, own_folder, settings, variable};
use crate::engines::Failure;
use crate::engines::llm::answer;
use crate::engines::llm::backend::Reply;
use crate::engines::llm::backend::process::{Finished, Scratch};

/// With `--strict-config`, a version that no longer knows one of our settings fails rather than ignores it.
const ARGUMENTS: [&str; 6] =
    ["exec", "--strict-config", "--skip-git-repo-check", "--ephemeral", "--ignore-rules", "--json"];

/// The user's settings that say which model, where, and under which account.
const KEPT: [&str; 8] = [
    "model",
    "model_provider",
    "model_providers",
    "model_reasoning_effort",
    "openai_base_url",
    "chatgpt_base_url",
    "forced_login_method",
    "forced_chatgpt_workspace_id",
];

const LOGIN: &str = "auth.json";

pub(super) struct Codex {
    home: PathBuf,
    settings: Table,
    catalogue: String,
}

impl Codex {
    pub(super) fn new(program: &Program) -> Result<Self, Failure> {
        let home = own_folder("CODEX_HOME", ".codex");
        let mut settings: Table = settings(&home.join("config.toml"), parse)?;
        settings.retain(|key, _| KEPT.contains(&key));
        let has_own_provider = settings.get("model_provider").is_some_and(|name| name.as_str() != Some("openai"));
        if !has_own_provider && !home.join(LOGIN).is_file() && variable("CODEX_API_KEY").is_none() {
            return Err(Failure::new(
                "Codex is not logged in, or keeps its login in a keyring, where it cannot be used without its memory \
                 files; run `codex login` with cli_auth_credentials_store = \"file\"",
            ));
        }
        let listed = |arguments: &[&str]| {
            let unreadable = |_| program.failure(format!("`codex {}` gives no JSON", arguments.join(" ")));
            serde_json::from_str::<Value>(&program.query(arguments)?).map_err(unreadable)
        };
        let servers = listed(&["mcp", "list", "--json"])?;
        if servers.as_array().is_none_or(|servers| servers.iter().any(|server| server["enabled"] != false)) {
            return Err(Failure::new(
                "Codex has an MCP server in its machine-wide settings, which cannot be turned off",
            ));
        }
        settings.extend(turned_off(&program.query(&["features", "list"])?));
        let catalogue = without_tools(listed(&["debug", "models", "--bundled"])?).to_string();
        Ok(Self { home, settings, catalogue })
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.settings.get(key)?.as_str()
    }
}

impl Driver for Codex {
    fn destination(&self) -> String {
        let provider = self.text("model_provider").filter(|&name| name != "openai");
        let address = match provider {
            Some(name) => self.settings.get("model_providers").and_then(|all| all.get(name)?.get("base_url")?.as_str()),
            None => self.text("openai_base_url").or(self.text("chatgpt_base_url")),
        };
        address.map_or_else(|| provider.unwrap_or("OpenAI").to_owned(), host_of)
    }

    fn model(&self) -> Option<String> {
        self.text("model").map(str::to_owned)
    }

    /// `$NAME` loads that skill, which may lie outside its home.
    fn sigil(&self) -> Option<(&'static str, &'static str)> {
        Some(("$", "＄"))
    }

    fn prepare(&self, command: &mut Command, scratch: &Scratch, instructions: &str) -> io::Result<()> {
        let mut settings = self.settings.clone();
        for (key, text) in [("model_catalog_json", &*self.catalogue), ("model_instructions_file", instructions)] {
            settings.insert(key.to_owned(), scratch.write(key, text)?.display().to_string().into());
        }
        scratch.write("config.toml", &settings.to_string())?;
        lend(&self.home.join(LOGIN), &scratch.path().join(LOGIN))?;
        command
            .args(ARGUMENTS)
            .arg("--output-schema")
            .arg(scratch.write("schema.json", &answer::schema().to_string())?);
        command.envs(["CODEX_HOME", "CODEX_SQLITE_HOME"].map(|name| (name, scratch.path())));
        Ok(())
    }

    fn read(&self, run: &Finished) -> Result<Reply, Option<String>> {
        let events = events(run);
        let last = |kind: &str| events.iter().rfind(|event| event["type"] == kind);
        let Some(end) = last("turn.completed") else {
            let said = last("turn.failed").map(|event| &event["error"]).or(last("error"));
            return Err(said.and_then(|error| error["message"].as_str()).map(str::to_owned));
        };
        let mut items = events.iter().filter_map(|event| event.get("item"));
        if items.clone().any(|item| !matches!(item["type"].as_str(), Some("agent_message" | "reasoning" | "error"))) {
            return Err(had_tools());
        }
        let message = items.rfind(|item| item["type"] == "agent_message").and_then(|item| item["text"].as_str());
        let usage = end["usage"]["input_tokens"].as_u64().zip(end["usage"]["output_tokens"].as_u64());
        Ok(Reply { answer: Ok(message.unwrap_or_default().to_owned()), usage })
    }
}

/// The parser's own message quotes the line, which may hold a key.
fn parse(text: &str) -> Result<Table, String> {
    text.parse().map_err(|error: toml::de::Error| {
        let before = text.get(..error.span().unwrap_or_default().start).unwrap_or_default();
        format!("line {}: {}", before.split('\n').count(), error.message())
    })
}

/// Every feature that this version has on is turned off too, so a tool that a later one adds stays out.
fn turned_off(features: &str) -> Table {
    let mut settings = toml::toml! {
        approval_policy = "never"
        sandbox_mode = "read-only"
        web_search = "disabled"
        notify = []
        project_doc_max_bytes = 0
        project_root_markers = []
        check_for_update_on_startup = false
        include_permissions_instructions = false
        include_environment_context = false
        include_collaboration_mode_instructions = false
        history.persistence = "none"
        analytics.enabled = false
        agents.enabled = false
        skills.include_instructions = false
        skills.bundled.enabled = false
        tools.update_plan.enabled = false
        tools.experimental_request_user_input.enabled = false
    };
    let rows = features.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let on =
        rows.filter(|row| matches!(row[..], [_, .., stage, "true"] if !["removed", "deprecated"].contains(&stage)));
    settings.insert("features".to_owned(), on.map(|row| (row[0].to_owned(), false.into())).collect::<Table>().into());
    settings
}

/// A model's entry in the catalogue brings tools that no setting removes.
fn without_tools(mut catalogue: Value) -> Value {
    let none = json!({
        "apply_patch_tool_type": null, "experimental_supported_tools": [], "multi_agent_version": null,
        "shell_type": "disabled", "supports_search_tool": false, "tool_mode": null,
    });
    let models = catalogue.get_mut("models").and_then(Value::as_array_mut).into_iter().flatten();
    for model in models.filter_map(Value::as_object_mut) {
        model.extend(none.as_object().cloned().unwrap_or_default());
    }
    catalogue
}
