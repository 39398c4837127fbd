//! Gemini CLI. It always saves its chats and reads its home's `GEMINI.md`, so it gets a made-up home with the user's login.

use std::io;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use super::{Driver, had_tools, host_of, json_settings, lend, own_folder, settings, variable};
use crate::engines::Failure;
use crate::engines::llm::backend::Reply;
use crate::engines::llm::backend::process::{Finished, Scratch};

const ARGUMENTS: [&str; 4] =
    ["--skip-trust", "--extensions=none", "--allowed-mcp-server-names=none", "--output-format=json"];
const LOGINS: [&str; 3] = ["oauth_creds.json", "google_accounts.json", "gemini-credentials.json"];
/// For any tool that machine-wide settings bring back.
const POLICY: &str = "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n";

pub(super) struct Gemini {
    home: PathBuf,
    settings: Value,
    /// The text of the user's `.env`.
    variables: String,
}

impl Gemini {
    pub(super) fn new() -> Result<Self, Failure> {
        let home = own_folder("GEMINI_CLI_HOME", "");
        let file = [".gemini/.env", ".env"].into_iter().map(|name| home.join(name)).find(|file| file.is_file());
        let variables = file.map(|file| settings(&file, |text| Ok(text.to_owned()))).transpose()?.unwrap_or_default();
        Ok(Self { settings: json_settings(&home.join(".gemini/settings.json"))?, variables, home })
    }

    /// The environment outranks the `.env`.
    fn variable(&self, name: &str) -> Option<String> {
        let value = |line: &str| {
            let rest = line.trim_start().trim_start_matches("export ").trim_start().strip_prefix(name)?;
            let value = rest.trim_start().strip_prefix(['=', ':'])?.split_whitespace().next()?;
            Some(value.trim_matches(['"', '\'', '`']).to_owned()).filter(|value| !value.is_empty())
        };
        variable(name).or_else(|| self.variables.lines().rev().find_map(value))
    }

    /// Of the user's settings, only the way to log in and the model are kept.
    fn settings(&self) -> Value {
        let mut settings = json!({
            "context": {"includeDirectoryTree": false, "memoryBoundaryMarkers": []},
            "experimental": {"enableAgents": false},
            "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
            "hooksConfig": {"enabled": false},
            "privacy": {"usageStatisticsEnabled": false},
            "skills": {"enabled": false},
            "telemetry": {"enabled": false},
            "tools": {"core": []},
        });
        if let Some(login) = self.settings.pointer("/security/auth") {
            settings["security"] = json!({"auth": login});
        }
        if let Some(model) = self.model() {
            settings["model"] = json!({"name": model});
        }
        settings
    }
}

impl Driver for Gemini {
    fn destination(&self) -> String {
        let gateway =
            ["GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"].into_iter().find_map(|name| self.variable(name));
        gateway.map_or_else(|| "Google".to_owned(), |url| host_of(&url))
    }

    fn model(&self) -> Option<String> {
        self.variable("GEMINI_MODEL").or_else(|| self.settings["model"]["name"].as_str().map(str::to_owned))
    }

    /// `@PATH` loads that file.
    fn sigil(&self) -> Option<(&'static str, &'static str)> {
        Some(("@", "＠"))
    }

    fn prepare(&self, command: &mut Command, scratch: &Scratch, instructions: &str) -> io::Result<()> {
        let (theirs, ours) = (self.home.join(".gemini"), scratch.path().join(".gemini"));
        scratch.write(".gemini/settings.json", &self.settings().to_string())?;
        scratch.write(".gemini/policies/none.toml", POLICY)?;
        LOGINS.iter().try_for_each(|name| lend(&theirs.join(name), &ours.join(name)))?;
        // It takes the first `.env` above its folder. Without one here, that could be anyone's in the temporary folder.
        scratch.write(".gemini/.env", &self.variables)?;
        command.args(ARGUMENTS).env("GEMINI_CLI_HOME", scratch.path());
        command.env("GEMINI_SYSTEM_MD", scratch.write("instructions.md", instructions)?);
        command.envs([("GEMINI_CLI_NO_RELAUNCH", "true"), ("GEMINI_SANDBOX", "false"), ("NO_BROWSER", "true")]);
        // An editor's open files would be added to the prompt.
        command.env_remove("GEMINI_CLI_IDE_SERVER_PORT").env_remove("GEMINI_CLI_IDE_WORKSPACE_PATH");
        Ok(())
    }

    fn read(&self, run: &Finished) -> Result<Reply, Option<String>> {
        let result = last_object(&run.output).or_else(|| last_object(&run.errors)).ok_or(None)?;
        let Some(response) = result["response"].as_str().filter(|_| result["error"].is_null()) else {
            return Err(result["error"]["message"].as_str().map(str::to_owned));
        };
        if result["stats"]["tools"]["totalSuccess"] != 0 {
            return Err(had_tools());
        }
        let models = || result["stats"]["models"].as_object().into_iter().flat_map(|models| models.values());
        let total = |kind: &str| models().filter_map(|it| it["tokens"][kind].as_u64()).fold(0, u64::saturating_add);
        let usage = (total("prompt"), total("candidates").saturating_add(total("thoughts")));
        Ok(Reply { answer: Ok(response.to_owned()), usage: Some(usage) })
    }
}

/// It prints its result, indented, after any warnings.
fn last_object(text: &str) -> Option<Value> {
    let start = text.rfind("\n{").unwrap_or_default();
    serde_json::Deserializer::from_str(&text[start..]).into_iter().next()?.ok()
}
