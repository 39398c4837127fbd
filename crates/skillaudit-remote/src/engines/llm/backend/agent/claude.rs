//! Claude Code. Its safe mode keeps the login and drops the rest, so it runs in the user's own home.

use std::io;
use std::process::Command;

use serde_json::Value;

use super::{Driver, events, had_tools, host_of, json_settings, own_folder, variable};
use crate::engines::llm::backend::Reply;
use crate::engines::llm::backend::process::{Finished, Scratch};
use crate::engines::llm::backend::server::anthropic_usage;

const ARGUMENTS: [&str; 11] = [
    "--print",
    "--safe-mode",
    "--tools=",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--no-session-persistence",
    "--no-chrome",
    "--permission-mode=dontAsk",
    "--setting-sources=user",
    "--output-format=stream-json",
    "--verbose",
];

/// With no tool at all, `@PATH` in a prompt still reads that file into it. The first two stop that.
const TURNED_OFF: [&str; 6] = [
    "CLAUDE_CODE_DISABLE_ATTACHMENTS",
    "CLAUDE_CODE_DISABLE_FILE_MENTIONS",
    "CLAUDE_CODE_DISABLE_ADVISOR_TOOL",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY",
    "CLAUDE_CODE_DISABLE_ENVIRONMENT_INFO",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
];

const CLOUDS: [(&str, &str); 3] = [
    ("CLAUDE_CODE_USE_BEDROCK", "Amazon Bedrock"),
    ("CLAUDE_CODE_USE_VERTEX", "Google Vertex AI"),
    ("CLAUDE_CODE_USE_FOUNDRY", "Microsoft Foundry"),
];

pub(super) struct Claude {
    settings: Value,
}

impl Claude {
    /// It ignores settings that it cannot read, and so do we.
    pub(super) fn new() -> Self {
        let path = own_folder("CLAUDE_CONFIG_DIR", ".claude").join("settings.json");
        Self { settings: json_settings(&path).unwrap_or_default() }
    }

    /// Its settings outrank the environment.
    fn variable(&self, name: &str) -> Option<String> {
        self.settings["env"][name].as_str().map(str::to_owned).or_else(|| variable(name))
    }
}

impl Driver for Claude {
    fn destination(&self) -> String {
        let is_on = |name| self.variable(name).is_some_and(|value| !["", "0", "false"].contains(&value.as_str()));
        let cloud = CLOUDS.into_iter().find(|(name, _)| is_on(*name)).map(|(_, cloud)| cloud.to_owned());
        let gateway = || self.variable("ANTHROPIC_BASE_URL").map(|url| host_of(&url));
        cloud.or_else(gateway).unwrap_or_else(|| "Anthropic".to_owned())
    }

    fn model(&self) -> Option<String> {
        self.variable("ANTHROPIC_MODEL").or_else(|| self.settings["model"].as_str().map(str::to_owned))
    }

    /// The switches against `@PATH` are not flags, so a later version could drop them without a word.
    fn sigil(&self) -> Option<(&'static str, &'static str)> {
        Some(("@", "＠"))
    }

    fn prepare(&self, command: &mut Command, scratch: &Scratch, instructions: &str) -> io::Result<()> {
        // Given as settings, the switches outrank any that the user's own settings make.
        let switches: serde_json::Map<_, _> = TURNED_OFF.iter().map(|&name| (name.to_owned(), "1".into())).collect();
        let settings = serde_json::json!({"disableAllHooks": true, "env": switches});
        command.args(ARGUMENTS).envs(TURNED_OFF.map(|name| (name, "1")));
        command.arg("--settings").arg(scratch.write("settings.json", &settings.to_string())?);
        command.arg("--system-prompt-file").arg(scratch.write("instructions.txt", instructions)?);
        // By default it retries a refused login for minutes. It takes `CLAUDECODE` to mean that it is nested.
        command.env("CLAUDE_CODE_MAX_RETRIES", "3").env_remove("CLAUDECODE");
        Ok(())
    }

    fn read(&self, run: &Finished) -> Result<Reply, Option<String>> {
        let events = events(run);
        let result = events.iter().rfind(|event| event["type"] == "result").ok_or(None)?;
        let text = result["result"].as_str().or(result["errors"][0].as_str()).ok_or(None)?.to_owned();
        if result["is_error"] != false {
            return Err(Some(text));
        }
        let start = events.iter().find(|event| event["subtype"] == "init");
        if !start.and_then(|start| start["tools"].as_array()).is_some_and(Vec::is_empty) {
            return Err(had_tools());
        }
        Ok(Reply { answer: Ok(text), usage: anthropic_usage(&result["usage"]) })
    }
}
