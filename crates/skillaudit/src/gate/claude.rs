//! A Claude Code hook: `PreToolUse` sees the skills and subagents that the model picks, `UserPromptExpansion` those that are typed.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use serde::Deserialize;
use serde_json::{Value, json};

use super::claude_names::{Call, Session};
use super::{Decision, Gate, GateOptions, Opener, Ruling, in_time, read_request};
use crate::rulebook::quote;

/// A broad matcher sends other tools' input too, and that can hold a whole file.
const MAX_REQUEST_KIB: u64 = 64 << 10;

/// Skills and prompts inside Claude Code itself, which have no file to audit. A file of the same name still is.
const BUILT_IN: [&str; 25] = [
    "batch",
    "claude-api",
    "code-review",
    "dataviz",
    "debug",
    "deep-research",
    "design-sync",
    "doctor",
    "fewer-permission-prompts",
    "init",
    "insights",
    "keybindings-help",
    "loop",
    "plugin-authoring",
    "review",
    "run",
    "run-skill-generator",
    "schedule",
    "security-review",
    "simplify",
    "statusline",
    "team-onboarding",
    "update-config",
    "verify",
    "workflow-authoring",
];

#[derive(Deserialize)]
struct Request {
    hook_event_name: String,
    cwd: Option<PathBuf>,
    tool_name: Option<String>,
    #[serde(default)]
    tool_input: Value,
    expansion_type: Option<String>,
    command_name: Option<String>,
    command_source: Option<String>,
}

/// No reply leaves the user's own permission rules in force, where `allow` would skip them.
/// An error becomes status 2, which Claude Code takes as a refusal whatever the event.
pub fn answer(options: GateOptions, opener: Opener, folders: Vec<PathBuf>) -> anyhow::Result<Option<Value>> {
    in_time("claude", options, opener, move |gate| decide(&gate, &folders))
        .context("skillaudit could not check the skill")
}

fn decide(gate: &Gate, folders: &[PathBuf]) -> anyhow::Result<Option<Value>> {
    let request: Request = read_request(MAX_REQUEST_KIB)?;
    let Some(call) = request.call()? else { return Ok(None) };
    let session = Session::at(request.cwd.as_deref().unwrap_or(Path::new(".")), folders);
    let (name, mut sources) = (call.name, Vec::new());
    let found = session.loaded_by(call);
    for (path, source) in found.iter().flat_map(|root| root.search(gate.pipeline.limits())) {
        let unreadable = |cause: String| anyhow!("{}: {}", quote(&path.to_string_lossy(), 200), quote(&cause, 160));
        sources.push(source.map_err(unreadable)?);
    }
    let is_built_in = match request.command_source.as_deref() {
        Some("builtin" | "bundled") => true,
        Some("plugin") => false,
        _ => BUILT_IN.contains(&name),
    };
    let ruling = if !sources.is_empty() {
        gate.judge(sources, false)?
    } else if call.is_subagent || is_built_in || gate.options.built_in.iter().any(|allowed| allowed == name) {
        Ruling { reason: "it is taken to be built into the agent".to_owned(), ..Ruling::default() }
    } else {
        let decision = if gate.options.require_approval { Decision::Deny } else { Decision::Ask };
        let reason = "its files were not found, so it was not audited (see --dir and --built-in)".to_owned();
        Ruling { decision, reason, ..Ruling::default() }
    };
    gate.log.decided(name, &ruling);
    Ok(reply(&request.hook_event_name, call, &ruling))
}

impl Request {
    /// The skill, command or subagent that is about to be used, if one is.
    fn call(&self) -> anyhow::Result<Option<Call<'_>>> {
        let (name, field) = match (self.hook_event_name.as_str(), self.tool_name.as_deref()) {
            ("PreToolUse", Some("Skill")) => {
                (["skill", "command", "name"].iter().find_map(|key| self.tool_input[key].as_str()), "tool_input.skill")
            }
            ("PreToolUse", Some("SlashCommand")) => (
                self.tool_input["command"].as_str().and_then(|line| line.split_whitespace().next()),
                "tool_input.command",
            ),
            ("PreToolUse", Some("Agent" | "Task")) => {
                // A file can replace the default subagent too.
                let name = self.tool_input["subagent_type"].as_str().map(str::trim).filter(|name| !name.is_empty());
                return Ok(Some(Call { name: name.unwrap_or("general-purpose"), is_subagent: true }));
            }
            ("PreToolUse", Some(_)) => return Ok(None),
            ("PreToolUse", None) => (None, "tool_name"),
            ("UserPromptExpansion", _) if self.expansion_type.as_deref() == Some("mcp_prompt") => return Ok(None),
            ("UserPromptExpansion", _) => (self.command_name.as_deref(), "command_name"),
            (other, _) => bail!("this hook is for PreToolUse and UserPromptExpansion, not {}", quote(other, 40)),
        };
        let name = name.map(|name| name.trim().trim_start_matches('/')).filter(|name| !name.is_empty());
        let call = name.map(|name| Some(Call { name, is_subagent: false }));
        call.with_context(|| format!("the request is malformed: it has no {field}"))
    }
}

fn reply(event: &str, call: Call<'_>, ruling: &Ruling) -> Option<Value> {
    let what = if call.is_subagent { "files loaded by the subagent" } else { "skill" };
    let mut reason = format!("skillaudit stopped the {what} {}: {}.", quote(call.name, 64), ruling.reason);
    if ruling.is_final {
        let path = quote(&ruling.path, 200);
        reason += &format!(" It is at {path}. `skillaudit scan` shows the user why, and no approval changes this.");
    } else if !ruling.path.is_empty() {
        let path = quote(&ruling.path, 200);
        reason += &format!(
            " It is at {path}. The user can read its audit with `skillaudit scan`, and only the user may accept it, \
             with `skillaudit approve --user`, or with the `--lock` that this gate was given."
        );
    }
    let decision = match ruling.decision {
        Decision::Allow => return None,
        Decision::Ask => "ask",
        Decision::Deny => "deny",
    };
    Some(match event {
        "PreToolUse" => json!({
            "hookSpecificOutput": { "hookEventName": event, "permissionDecision": decision, "permissionDecisionReason": reason }
        }),
        // A typed command cannot be held for a question, and its inline shell would run at once.
        _ => json!({ "decision": "block", "reason": reason }),
    })
}
